// A stand-in for cuDNN's graph API. Whether real cuDNN accepts the same graphs is for the planner
// to show; this one computes what they say, so that the results can be checked.
#include "tests/cuda/harness/harness.h"
#include "tests/cuda/harness/program.h"

#include <csignal>
#include <cstdio>
#include <cstring>
#include <glib.h>
#include <string>

extern "C" {
#include "cuda/libraries.h"
}

struct cudnnContext {
    cudaStream_t stream;
};

namespace
{

// The engines of a bare convolution, in the order offered. Other graphs have only the last.
enum { UNREPEATABLE, UNBUILDABLE, FIRST_CHOICE, QUICKEST, ENGINES };
constexpr int64_t WORKSPACE_BYTES = 131;

struct Object {
    cudnnBackendDescriptorType_t type;
    std::map<int, std::string> attributes;
    bool finalised;
    Program program; // of a graph and all that is made from it

    template <typename T> size_t count(int name) const
    {
        return attributes.count(name) ? attributes.at(name).size() / sizeof(T) : 0;
    }

    template <typename T> T get(int name, size_t index = 0) const
    {
        REQUIRE(index < count<T>(name));
        T value;
        memcpy(&value, attributes.at(name).data() + index * sizeof(T), sizeof(T));
        return value;
    }

    const Object &link(int name, size_t index = 0) const
    {
        const Object *linked = static_cast<Object *>(get<void *>(name, index));
        REQUIRE(linked->finalised);
        return *linked;
    }
};

TensorForm form_of(const Object &tensor)
{
    TensorForm form = {tensor.get<int64_t>(CUDNN_ATTR_TENSOR_UNIQUE_ID),
                       tensor.get<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE)};
    for (int i = 0; i < 4; i++) {
        form.sides[i] = tensor.get<int64_t>(CUDNN_ATTR_TENSOR_DIMENSIONS, i);
        form.strides[i] = tensor.get<int64_t>(CUDNN_ATTR_TENSOR_STRIDES, i);
    }
    form.alignment = tensor.get<int64_t>(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT);
    form.is_virtual = tensor.get<bool>(CUDNN_ATTR_TENSOR_IS_VIRTUAL);
    REQUIRE(form.type != CUDNN_DATA_BFLOAT16 || standin.capability >= 80);
    return form;
}

Program convolution_of(const Object &operation)
{
#define NAMES(type, written, prefix, x, w, y)                                                      \
    {                                                                                              \
        CUDNN_BACKEND_OPERATION_CONVOLUTION_##type##_DESCRIPTOR,                                   \
        {                                                                                          \
            Program::written, {prefix##x, prefix##w, prefix##y}, prefix##CONV_DESC, prefix##ALPHA, \
                prefix##BETA                                                                       \
        }                                                                                          \
    }
    struct Names {
        Program::Role written;
        int tensors[3], settings, alpha, beta;
    };
    const Names names =
        std::map<int, Names>{
            NAMES(FORWARD, Y, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_, X, W, Y),
            NAMES(BACKWARD_DATA, X, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_, DX, W, DY),
            NAMES(BACKWARD_FILTER, W, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_, X, DW, DY)}
            .at(operation.type);
    const Object &settings = operation.link(names.settings);
    Program program = {names.written};
    for (int role = 0; role < 3; role++)
        program.of[role] = form_of(operation.link(names.tensors[role]));
    for (int i = 0; i < 2; i++) {
        program.stride[i] = settings.get<int64_t>(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, i);
        program.padding[i] = settings.get<int64_t>(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, i);
        REQUIRE(settings.get<int64_t>(CUDNN_ATTR_CONVOLUTION_DILATIONS, i) == 1);
    }
    program.beta = operation.get<float>(names.beta);
    REQUIRE(operation.get<float>(names.alpha) == 1 && (program.beta == 0 || program.beta == 1));
    REQUIRE(settings.get<int>(CUDNN_ATTR_CONVOLUTION_CONV_MODE) == CUDNN_CROSS_CORRELATION);
    return program;
}

Program program_of(const Object &graph)
{
    Program program = convolution_of(graph.link(CUDNN_ATTR_OPERATIONGRAPH_OPS));
    program.step_count = (int)graph.count<void *>(CUDNN_ATTR_OPERATIONGRAPH_OPS) - 1;
    for (int i = 0; i < program.step_count; i++) {
        const Object &operation = graph.link(CUDNN_ATTR_OPERATIONGRAPH_OPS, i + 1);
        const bool binary = operation.count<void *>(CUDNN_ATTR_OPERATION_POINTWISE_BDESC);
        program.steps[i] = {operation.link(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR)
                                .get<cudnnPointwiseMode_t>(CUDNN_ATTR_POINTWISE_MODE),
                            form_of(operation.link(CUDNN_ATTR_OPERATION_POINTWISE_XDESC)),
                            binary ? form_of(operation.link(CUDNN_ATTR_OPERATION_POINTWISE_BDESC))
                                   : TensorForm{},
                            form_of(operation.link(CUDNN_ATTR_OPERATION_POINTWISE_YDESC))};
    }
    return program;
}

bool is_bare(const Program &program)
{
    return program.step_count == 0 && program.beta == 0;
}

cudnnStatus_t finalise_plan(Object &plan)
{
    REQUIRE(plan.get<void *>(CUDNN_ATTR_EXECUTION_PLAN_HANDLE));
    if (plan.count<char>(CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION)) {
        if (plan.count<char>(CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION) != sizeof(Program))
            return CUDNN_STATUS_BAD_PARAM;
        plan.program = plan.get<Program>(CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION);
        return CUDNN_STATUS_SUCCESS;
    }
    plan.program = plan.link(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).program;
    standin.engines_built++;
    return plan.program.engine == UNBUILDABLE ? CUDNN_STATUS_NOT_SUPPORTED : CUDNN_STATUS_SUCCESS;
}

void fill(void *descriptors, int64_t index, Program program, int engine)
{
    Object *object = static_cast<Object **>(descriptors)[index];
    object->program = program;
    object->program.engine = engine;
    object->finalised = true;
}

int64_t offer(const Object &heuristic, int64_t room, void *configurations)
{
    const Program &program = heuristic.link(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH).program;
    const int count = is_bare(program) ? ENGINES : standin.fault == FAULT_NO_FUSION ? 0 : 1;
    for (int i = 0; i < count && i < room; i++)
        fill(configurations, i, program, ENGINES - count + i);
    return room ? count : count + 2; // as with cuDNN, the first answer is only a bound
}

size_t element_bytes(cudnnBackendAttributeType_t type)
{
    if (type == CUDNN_TYPE_CHAR || type == CUDNN_TYPE_BOOLEAN)
        return 1;
    return type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_VOID_PTR || type == CUDNN_TYPE_HANDLE ||
                   type == CUDNN_TYPE_BACKEND_DESCRIPTOR
               ? 8
               : 4;
}

Flaw flaw_of(const Program &program, bool loaded)
{
    const bool first = program.engine == FIRST_CHOICE;
    switch (standin.fault) {
    case FAULT_WRONG_CONVOLUTION:
        return Flaw::MANY_WRONG;
    case FAULT_WRONG_WHEN_LOADED:
        return loaded ? Flaw::MANY_WRONG : Flaw::NONE;
    case FAULT_WRONG_FUSION:
        return is_bare(program) ? Flaw::NONE : Flaw::MANY_WRONG;
    case FAULT_WRONG_FIRST:
        return first ? Flaw::MANY_WRONG : Flaw::NONE;
    case FAULT_FIRST_SLIPS:
        return first ? Flaw::ONE_WRONG : Flaw::NONE;
    case FAULT_FIRST_LEAVES_GAP:
        return first ? Flaw::ONE_UNWRITTEN : Flaw::NONE;
    default:
        return Flaw::NONE;
    }
}

} // namespace

#define MAY_FAIL()                                                                                 \
    if (call_fails())                                                                              \
    return CUDNN_STATUS_INTERNAL_ERROR

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t descriptorType,
                                           cudnnBackendDescriptor_t *descriptor)
{
    MAY_FAIL();
    *descriptor = new Object{descriptorType};
    standin.objects++;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor)
{
    delete static_cast<Object *>(descriptor);
    standin.objects--;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t attributeName,
                                       cudnnBackendAttributeType_t attributeType,
                                       int64_t elementCount, const void *arrayOfElements)
{
    Object &object = *static_cast<Object *>(descriptor);
    REQUIRE(!object.finalised);
    object.attributes[attributeName].assign(static_cast<const char *>(arrayOfElements),
                                            elementCount * element_bytes(attributeType));
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor)
{
    MAY_FAIL();
    Object &object = *static_cast<Object *>(descriptor);
    if (object.type == CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
        object.program = program_of(object);
    const cudnnStatus_t status = object.type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR
                                     ? finalise_plan(object)
                                     : CUDNN_STATUS_SUCCESS;
    object.finalised = status == CUDNN_STATUS_SUCCESS;
    return status;
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t attributeName,
                                       cudnnBackendAttributeType_t, int64_t requestedElementCount,
                                       int64_t *elementCount, void *arrayOfElements)
{
    MAY_FAIL();
    const Object &object = *static_cast<Object *>(descriptor);
    REQUIRE(object.finalised);
    *elementCount = 1;
    switch (attributeName) {
    case CUDNN_ATTR_ENGINEHEUR_RESULTS:
        *elementCount = offer(object, requestedElementCount, arrayOfElements);
        break;
    case CUDNN_ATTR_ENGINECFG_ENGINE:
        fill(arrayOfElements, 0, object.program, object.program.engine);
        break;
    case CUDNN_ATTR_ENGINE_GLOBAL_INDEX:
        *static_cast<int64_t *>(arrayOfElements) = object.program.engine;
        break;
    case CUDNN_ATTR_ENGINE_NUMERICAL_NOTE:
        *static_cast<cudnnBackendNumericalNote_t *>(arrayOfElements) =
            CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC;
        *elementCount = object.program.engine == UNREPEATABLE;
        break;
    case CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE:
        *static_cast<cudnnBackendBehaviorNote_t *>(arrayOfElements) =
            CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION;
        *elementCount = object.program.engine == UNBUILDABLE;
        break;
    case CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE:
        *static_cast<int64_t *>(arrayOfElements) = WORKSPACE_BYTES;
        break;
    case CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION:
        *elementCount = sizeof(Program);
        if (requestedElementCount >= *elementCount)
            memcpy(arrayOfElements, &object.program, sizeof(Program));
        break;
    default:
        harness_misuse("the stand-in knows the attribute");
    }
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t executionPlan,
                                  cudnnBackendDescriptor_t variantPack)
{
    MAY_FAIL();
    const Object &plan = *static_cast<Object *>(executionPlan),
                 &pack = *static_cast<Object *>(variantPack);
    REQUIRE(plan.finalised && pack.finalised && plan.program.engine >= FIRST_CHOICE);
    Bindings bindings;
    for (size_t i = 0; i < pack.count<int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS); i++)
        bindings[pack.get<int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, i)] =
            pack.get<void *>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, i);
    void *workspace = pack.get<void *>(CUDNN_ATTR_VARIANT_PACK_WORKSPACE);
    const Program program = plan.program;
    const bool loaded = plan.count<char>(CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION);
    const Flaw flaw = flaw_of(program, loaded);
    const bool first = program.engine == FIRST_CHOICE;
    standin.first_choice_runs += first;
    standin.crashed |= first && standin.fault == FAULT_FIRST_CRASHES;
    if (first && standin.fault == FAULT_FIRST_KILLS)
        raise(SIGKILL);
    (is_bare(program)     ? standin.bare_runs
     : program.step_count ? standin.fused_runs
                          : standin.onto_runs)++;
    // A kernel of ours costs 1, so fusing wins; adding onto the result beats that.
    stream_add(handle->stream,
               program.beta == 1 ? 4
               : first           ? 6
                                 : 5,
               [=] {
                   program_run(program, bindings, flaw);
                   REQUIRE(is_on_device(workspace, WORKSPACE_BYTES));
                   memset(workspace, 0xff, WORKSPACE_BYTES);
               });
    return CUDNN_STATUS_SUCCESS;
}

// The real one is tested with the planner. Real cuDNN would abort where this one does.
static bool libraries_loaded;

bool cudnn_libraries_load(Error *error)
{
    libraries_loaded = standin.fault != FAULT_NO_CUBLAS;
    return libraries_loaded || fail(error, "cuDNN cannot load libcublasLt.so");
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle)
{
    MAY_FAIL();
    *handle = new cudnnContext{};
    standin.objects++;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle)
{
    delete handle;
    standin.objects--;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t streamId)
{
    MAY_FAIL();
    handle->stream = streamId;
    return CUDNN_STATUS_SUCCESS;
}

size_t cudnnGetVersion()
{
    REQUIRE(libraries_loaded);
    return CUDNN_VERSION;
}

const char *cudnnGetErrorString(cudnnStatus_t)
{
    return "a status of the stand-in";
}

void cudnnGetLastErrorString(char *message, size_t max_size)
{
    snprintf(message, max_size, "a failure that the test asked for");
}
