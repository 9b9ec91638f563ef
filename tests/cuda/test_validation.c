// Validation on a GPU scores the weights where they are.
#include "model/contents.h"
#include "model/starter/starter.h"
#include "model/train/validate.h"
#include "tests/cuda/harness_device.h"

TestSuite(cuda_validation, .init = harness_enter, .fini = sandbox_leave);

static void keep_best_box(G_GNUC_UNUSED int index, PhotoResult *result, void *truth)
{
    cr_assert(result->ok && result->found.count > 0);
    *(Truth *)truth =
        (Truth){result->found.items[0].box, .class_index = result->found.items[0].class_index};
    g_free(result->found.items);
}

Test(cuda_validation, takes_the_moving_average_on_the_device_and_not_the_hosts_copy)
{
    shell_ok("cit-synth photos --count 1 --size 96");
    g_autoptr(Device) device = harness_open(86, PRECISION_AUTO);
    Error error;
    g_autoptr(Model) model = starter_load(&error);
    model->scale = (PhotoScale){96, 96};
    Truth truth;
    const Sample sample = {"photos/scene0001.jpg", 96, 96, .truths = &truth, .truth_count = 1};
    g_autoptr(Detector) detector = detector_new(device, model, &error);
    cr_assert(detector_run(detector, &sample.path, 1,
                           (DetectOptions){.purpose = DETECT_FOR_SCORING}, keep_best_box, &truth,
                           &error));

    g_autoptr(Graph) params = agyolo_params(&model->spec);
    g_autoptr(Weights) trained =
        device->backend->weights_new(device, &params->layout, true, &error);
    cr_assert(device->backend->write(trained, BUFFER_AVERAGE, model->values, &error));
    memset(model->values, 0, layout_floats(&params->layout) * sizeof(float));
    Validator validator = validator_new(device, model, &sample, 1, 1 << 20);
    ScoreSummary on_device, on_host;
    validator.trained = trained;
    cr_assert(validator_score(&validator, model, INFINITY, &on_device, &error), "%s",
              error.message);
    validator_use(&validator, device);
    cr_assert(validator_score(&validator, model, INFINITY, &on_host, &error), "%s", error.message);
    validator_clear(&validator);
    cr_assert_gt(on_device.map50_95, 0.85, "%g", on_device.map50_95);
    cr_assert_lt(on_host.map50_95, 0.5);
}
