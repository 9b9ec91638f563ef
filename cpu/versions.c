#include "cpu/versions.h"

#include <glib.h>

#if DNNL_VERSION_MAJOR >= 3

dnnl_status_t describe(Description **description, int rank, const dnnl_dims_t dims,
                       dnnl_data_type_t type, dnnl_format_tag_t tag)
{
    return dnnl_memory_desc_create_with_tag(description, rank, dims, type, tag);
}

void description_free(Description *description)
{
    if (description)
        dnnl_memory_desc_destroy(description);
}

dnnl_status_t convolution_create(dnnl_primitive_desc_t *created, dnnl_engine_t engine,
                                 dnnl_prop_kind_t kind, const ConvShape *s,
                                 const_dnnl_primitive_desc_t hint,
                                 const_dnnl_primitive_attr_t attributes)
{
    const dnnl_alg_kind_t direct = dnnl_convolution_direct;
    const dnnl_dims_t no_dilation = {0};
    if (kind == dnnl_backward_data)
        return dnnl_convolution_backward_data_primitive_desc_create(
            created, engine, direct, s->x, s->weight, s->y, s->stride, no_dilation, s->padding,
            s->padding, hint, attributes);
    if (kind == dnnl_backward_weights)
        return dnnl_convolution_backward_weights_primitive_desc_create(
            created, engine, direct, s->x, s->weight, s->bias, s->y, s->stride, no_dilation,
            s->padding, s->padding, hint, attributes);
    return dnnl_convolution_forward_primitive_desc_create(
        created, engine, kind, direct, s->x, s->weight, s->bias, s->y, s->stride, no_dilation,
        s->padding, s->padding, attributes);
}

dnnl_status_t append_sum(dnnl_post_ops_t post_ops)
{
    return dnnl_post_ops_append_sum(post_ops, 1, 0, dnnl_data_type_undef);
}

dnnl_status_t append_eltwise(dnnl_post_ops_t post_ops, dnnl_alg_kind_t algorithm, float alpha,
                             float beta)
{
    return dnnl_post_ops_append_eltwise(post_ops, algorithm, alpha, beta);
}

dnnl_status_t set_scales(dnnl_primitive_attr_t attributes, int groups, int channels G_GNUC_UNUSED,
                         const float *scales G_GNUC_UNUSED, float *bias G_GNUC_UNUSED)
{
    return dnnl_primitive_attr_set_scales_mask(attributes, DNNL_ARG_WEIGHTS, groups > 1 ? 3 : 1);
}

#else

dnnl_status_t describe(Description **description, int rank, const dnnl_dims_t dims,
                       dnnl_data_type_t type, dnnl_format_tag_t tag)
{
    *description = g_new(Description, 1);
    return dnnl_memory_desc_init_by_tag(*description, rank, dims, type, tag);
}

void description_free(Description *description)
{
    g_free(description);
}

dnnl_status_t convolution_create(dnnl_primitive_desc_t *created, dnnl_engine_t engine,
                                 dnnl_prop_kind_t kind, const ConvShape *s,
                                 const_dnnl_primitive_desc_t hint,
                                 const_dnnl_primitive_attr_t attributes)
{
    const dnnl_alg_kind_t direct = dnnl_convolution_direct;
    dnnl_convolution_desc_t operation;
    dnnl_status_t status;
    if (kind == dnnl_backward_data)
        status = dnnl_convolution_backward_data_desc_init(&operation, direct, s->x, s->weight, s->y,
                                                          s->stride, s->padding, s->padding);
    else if (kind == dnnl_backward_weights)
        status = dnnl_convolution_backward_weights_desc_init(
            &operation, direct, s->x, s->weight, s->bias, s->y, s->stride, s->padding, s->padding);
    else
        status =
            dnnl_convolution_forward_desc_init(&operation, kind, direct, s->x, s->weight, s->bias,
                                               s->y, s->stride, s->padding, s->padding);
    if (status != dnnl_success)
        return status;
    return dnnl_primitive_desc_create(created, &operation, attributes, engine, hint);
}

dnnl_status_t append_sum(dnnl_post_ops_t post_ops)
{
    return dnnl_post_ops_append_sum(post_ops, 1);
}

dnnl_status_t append_eltwise(dnnl_post_ops_t post_ops, dnnl_alg_kind_t algorithm, float alpha,
                             float beta)
{
    return dnnl_post_ops_append_eltwise(post_ops, 1, algorithm, alpha, beta);
}

// This version adds the bias first.
dnnl_status_t set_scales(dnnl_primitive_attr_t attributes, int groups G_GNUC_UNUSED, int channels,
                         const float *scales, float *bias)
{
    for (int c = 0; c < channels; c++)
        bias[c] /= scales[c];
    return dnnl_primitive_attr_set_output_scales(attributes, channels, 1 << 1, scales);
}

#endif
