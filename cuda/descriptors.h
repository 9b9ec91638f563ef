// Building the descriptors of cuDNN's graph API. A set of them is freed together, and remembers
// its first failure, after which it makes no more calls: a caller checks once, at the end.
#pragma once

#include "base/error.h"

#include <cudnn.h>

typedef cudnnBackendDescriptor_t Descriptor;

typedef struct {
    GPtrArray *made;
    cudnnStatus_t status;
    Error error; // set with a status other than success
} Descriptors;

// Counted references: the last one destroys the descriptors.
Descriptors *descriptors_new(void);
Descriptors *descriptors_ref(Descriptors *set);
void descriptors_unref(Descriptors *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Descriptors, descriptors_unref)

// Whether every call so far has succeeded.
bool descriptors_ok(const Descriptors *set, Error *error);

typedef struct {
    cudnnBackendAttributeName_t name;
    cudnnBackendAttributeType_t type;
    int64_t count; // 0 leaves the attribute out
    const void *elements;
} DescriptorAttribute;

// One value of a C type, or one descriptor, which is left out if NULL.
#define VALUE(name, tag, type, value)                                                              \
    {                                                                                              \
        CUDNN_ATTR_##name, CUDNN_TYPE_##tag, 1, &(type)                                            \
        {                                                                                          \
            value                                                                                  \
        }                                                                                          \
    }
#define LINK(name, descriptor)                                                                     \
    {                                                                                              \
        CUDNN_ATTR_##name, CUDNN_TYPE_BACKEND_DESCRIPTOR, (descriptor) != NULL, &(descriptor)      \
    }
#define ARRAY(name, tag, count, elements)                                                          \
    {                                                                                              \
        CUDNN_ATTR_##name, CUDNN_TYPE_##tag, count, elements                                       \
    }

// A descriptor for cuDNN to fill.
Descriptor descriptor_blank(Descriptors *set, cudnnBackendDescriptorType_t type);

// A finalised descriptor with these attributes.
Descriptor descriptor_new(Descriptors *set, cudnnBackendDescriptorType_t type,
                          const DescriptorAttribute *attributes, size_t count);
#define DESCRIBE(set, type, ...)                                                                   \
    descriptor_new(set, CUDNN_BACKEND_##type##_DESCRIPTOR, (DescriptorAttribute[]){__VA_ARGS__},   \
                   sizeof((DescriptorAttribute[]){__VA_ARGS__}) / sizeof(DescriptorAttribute))

// Reads up to `room` elements and returns how many there are; 0 on failure.
int64_t descriptor_read(Descriptors *set, Descriptor descriptor, cudnnBackendAttributeName_t name,
                        cudnnBackendAttributeType_t type, int64_t room, void *elements);

// Turns a status into an error with cuDNN's reason; a failed allocation is ERROR_MEMORY.
bool cudnn_ok(cudnnStatus_t status, const char *doing, Error *error);
// For calls that release something: a failure is only logged.
void cudnn_released(cudnnStatus_t status);
