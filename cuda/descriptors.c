#include "cuda/descriptors.h"

bool cudnn_ok(cudnnStatus_t status, const char *doing, Error *error)
{
    if (status == CUDNN_STATUS_SUCCESS)
        return true;
    char reason[512] = "";
    cudnnGetLastErrorString(reason, sizeof reason);
    const bool memory = status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED;
    return fail_as(error, memory ? ERROR_MEMORY : ERROR_FAILURE, "cuDNN failed while %s: %s %s",
                   doing, cudnnGetErrorString(status), g_strstrip(reason));
}

void cudnn_released(cudnnStatus_t status)
{
    Error error;
    if (!cudnn_ok(status, "releasing the GPU", &error))
        g_debug("%s", error.message);
}

Descriptors *descriptors_new(void)
{
    Descriptors *set = g_rc_box_new0(Descriptors);
    set->made = g_ptr_array_new();
    return set;
}

Descriptors *descriptors_ref(Descriptors *set)
{
    return g_rc_box_acquire(set);
}

static void destroy_all(void *set)
{
    GPtrArray *made = ((Descriptors *)set)->made;
    // Newest first, since a descriptor may refer to older ones.
    for (guint i = made->len; i-- > 0;)
        cudnn_released(cudnnBackendDestroyDescriptor(made->pdata[i]));
    g_ptr_array_unref(made);
}

void descriptors_unref(Descriptors *set)
{
    if (set)
        g_rc_box_release_full(set, destroy_all);
}

bool descriptors_ok(const Descriptors *set, Error *error)
{
    if (set->status != CUDNN_STATUS_SUCCESS)
        *error = set->error;
    return set->status == CUDNN_STATUS_SUCCESS;
}

static bool record(Descriptors *set, cudnnStatus_t status, const char *doing, int number)
{
    set->status = status;
    if (status == CUDNN_STATUS_SUCCESS)
        return true;
    g_autofree char *what = g_strdup_printf("%s %d", doing, number);
    return cudnn_ok(status, what, &set->error);
}

Descriptor descriptor_blank(Descriptors *set, cudnnBackendDescriptorType_t type)
{
    Descriptor descriptor = NULL;
    if (!set->status && record(set, cudnnBackendCreateDescriptor(type, &descriptor),
                               "creating a descriptor of type", type))
        g_ptr_array_add(set->made, descriptor);
    return descriptor;
}

Descriptor descriptor_new(Descriptors *set, cudnnBackendDescriptorType_t type,
                          const DescriptorAttribute *attributes, size_t count)
{
    Descriptor descriptor = descriptor_blank(set, type);
    for (const DescriptorAttribute *a = attributes; !set->status && a < attributes + count; a++)
        if (a->count > 0)
            record(set,
                   cudnnBackendSetAttribute(descriptor, a->name, a->type, a->count, a->elements),
                   "setting attribute", a->name);
    if (!set->status)
        record(set, cudnnBackendFinalize(descriptor), "finalising a descriptor of type", type);
    return descriptor;
}

int64_t descriptor_read(Descriptors *set, Descriptor descriptor, cudnnBackendAttributeName_t name,
                        cudnnBackendAttributeType_t type, int64_t room, void *elements)
{
    int64_t count = 0;
    if (!set->status)
        record(set, cudnnBackendGetAttribute(descriptor, name, type, room, &count, elements),
               "reading attribute", name);
    return set->status ? 0 : count;
}
