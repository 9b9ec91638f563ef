// The few calls in which oneDNN 2 and 3 differ, behind one spelling.
#pragma once

#include <dnnl.h>

#if DNNL_VERSION_MAJOR >= 3
typedef struct dnnl_memory_desc Description;
enum { SCALES_ARGUMENT = DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS };
#else
typedef dnnl_memory_desc_t Description;
enum { SCALES_ARGUMENT = 0 };
#endif

// The caller frees the description, even after a failure.
dnnl_status_t describe(Description **description, int rank, const dnnl_dims_t dims,
                       dnnl_data_type_t type, dnnl_format_tag_t tag);
void description_free(Description *description);

typedef struct {
    Description *x, *weight, *bias, *y; // bias may be NULL
    dnnl_dims_t stride, padding;
} ConvShape;

// `hint` is the forward convolution, for the two backward kinds.
dnnl_status_t convolution_create(dnnl_primitive_desc_t *created, dnnl_engine_t engine,
                                 dnnl_prop_kind_t kind, const ConvShape *shape,
                                 const_dnnl_primitive_desc_t hint,
                                 const_dnnl_primitive_attr_t attributes);

dnnl_status_t append_sum(dnnl_post_ops_t post_ops);
dnnl_status_t append_eltwise(dnnl_post_ops_t post_ops, dnnl_alg_kind_t algorithm, float alpha,
                             float beta);

// Makes a convolution of bytes give scales * the sum of products + bias, by channel. It may rewrite
// `bias`. Where SCALES_ARGUMENT is not 0, each run must be given `scales` in that role too.
dnnl_status_t set_scales(dnnl_primitive_attr_t attributes, int groups, int channels,
                         const float *scales, float *bias);
