#include "model/contents.h"
#include "model/nets/nextvit.h"
#include "tests/support/sandbox.h"

TestSuite(model_file, .init = sandbox_enter, .fini = sandbox_leave);

static Error error;

static void save(const Model *model)
{
    g_autoptr(SafetensorsWriter) writer = safetensors_writer_new();
    model_add_to(model, writer);
    cr_assert(safetensors_write(writer, "model", &error));
}

static Model *saved_with_head(bool anchor_free)
{
    Architecture architecture = *architecture_named("n");
    architecture.anchor_free = anchor_free;
    architecture.neck[0] += 32; // the file, not the name, gives the shape
    Model *model = model_new(&architecture, (const char *[]){"成熟", "a \"b\"", "c", NULL});
    model->values = agyolo_initial_values(&model->spec, 7);
    model->scale = (PhotoScale){1280, 640};
    model->threshold = 0.37;
    model->trained = (TrainedScale){20, 45, 90, .photo_side = 4000};
    model->spec.head.anchors[1][2] = (Anchor){12.3F, 45.6F};
    model_add_trained_on(model, (uint64_t[]){G_MAXUINT64, 5, 9, 5}, 4);
    save(model);
    return model;
}

static Model *saved_model(void)
{
    return saved_with_head(true);
}

Test(model_file, keeps_what_int8_needs_and_refuses_unsound_ranges)
{
    g_autoptr(Model) saved = saved_model();
    g_autoptr(Graph) graph = agyolo_params(&saved->spec);
    const size_t count = graph_range_count(graph);
    saved->ranges = g_new0(ChannelRange, count);
    saved->ranges[count - 1] = (ChannelRange){-2, 3};
    saved->int8_losses[1] = 0.002;
    save(saved);
    g_autoptr(Model) loaded = model_load("model", &error);
    cr_assert_arr_eq(loaded->ranges, saved->ranges, count * sizeof(ChannelRange));
    cr_assert(isnan(loaded->int8_losses[0]) && loaded->int8_losses[1] == 0.002);

    const ChannelRange unsound[] = {{NAN, 1}, {0, INFINITY}, {1, 2}, {-3e38F, 3e38F}};
    for (size_t i = 0; i < G_N_ELEMENTS(unsound); i++) {
        saved->ranges[5] = unsound[i];
        save(saved);
        cr_assert_null(model_load("model", &error));
        assert_contains(error.message, "ranges for int8");
    }
}

Test(model_file, keeps_the_trained_scale_and_does_without_it)
{
    g_autoptr(Model) saved = saved_model(), loaded = model_load("model", &error);
    const TrainedScale kept = model_trained_scale(loaded);
    cr_assert(kept.small_fruit == 20 && kept.fruit == 45 && kept.large_fruit == 90);
    cr_assert(kept.photo_side == 4000 && !kept.guessed);

    saved->trained.small_fruit = 46;
    save(saved);
    cr_assert_null(model_load("model", &error));

    saved->trained = (TrainedScale){0};
    save(saved);
    g_autoptr(Model) older = model_load("model", &error);
    cr_assert(model_trained_scale(older).guessed && model_trained_scale(older).fruit == 28);
}

Test(model_file, keeps_everything)
{
    g_autoptr(Model) saved = saved_model();
    g_autoptr(Model) loaded = model_load("model", &error);
    cr_assert(loaded, "%s", error.message);
    cr_assert(g_strv_equal(model_classes(loaded), model_classes(saved)));
    cr_assert_eq(loaded->architecture.neck[0], saved->architecture.neck[0]);
    cr_assert(loaded->architecture.anchor_free && loaded->spec.head.anchor_free);
    cr_assert(loaded->scale.size == 1280 && loaded->scale.tile == 640 && loaded->threshold == 0.37);
    cr_assert_eq(loaded->trained_on->len, 3);
    cr_assert(model_trained_on(loaded, G_MAXUINT64) && !model_trained_on(loaded, 6));
    g_autoptr(Graph) graph = agyolo_params(&saved->spec);
    cr_assert_arr_eq(loaded->values, saved->values, layout_floats(&graph->layout) * sizeof(float));
}

Test(model_file, keeps_the_anchors_of_a_head_that_has_them)
{
    g_autoptr(Model) saved = saved_with_head(false);
    g_autoptr(Model) loaded = model_load("model", &error);
    cr_assert(loaded && !loaded->architecture.anchor_free);
    cr_assert_arr_eq(loaded->spec.head.anchors, saved->spec.head.anchors, sizeof standard_anchors);
}

static void assert_refused(const char *damage, const char *cause)
{
    shell_ok("export LC_ALL=C; (%s) <model >bad", damage);
    cr_assert_null(model_load("bad", &error), "%s", damage);
    assert_contains(error.message, "bad: ");
    assert_contains(error.message, cause);
}

Test(model_file, refuses_what_is_cut_foreign_newer_or_unsound)
{
    model_free(saved_model());
    assert_refused("true", "not a safetensors file");
    assert_refused("head -c 1000", "cut short");
    assert_refused("head -c -4", "cut short");
    assert_refused("sed '1s/\"cit\"/\"cat\"/'", "not a detector");
    assert_refused("sed '1s/version\\\\\":2/version\\\\\":3/'", "newer");
    assert_refused("sed '1s/tile\\\\\":640/tile\\\\\":641/'", "damaged");
    assert_refused("sed '1s/repeats\\\\\":1/repeats\\\\\":0/'", "damaged");
    assert_refused("sed '1s/repeats\\\\\":1/repeats\\\\\":9/'", "cut short");
    assert_refused("sed '1s/head.0.bias/head.0.bios/'", "no tensor head.0.bias");
    assert_refused("sed '1s/F32/F16/'", "is F16");
    assert_refused("head -c -4; printf '\\377\\377\\377\\177'", "not finite");
    cr_assert_null(model_load(".", &error));
}

Test(model_file, every_built_in_architecture_would_load)
{
    cr_assert(architecture_is_sound(architecture_named("n")));
    cr_assert(architecture_is_sound(architecture_named("s")));
}

Test(model_file, the_backbone_of_s_has_timms_tensors_and_parameters)
{
    const NetworkSpec spec = {architecture_named("s"), {.classes = 2}};
    g_autoptr(Graph) graph = agyolo_params(&spec);
    size_t tensors = 0, backbone = 0, rest = 0;
    for (int i = 0; i < (int)graph->params->len; i++) {
        const Param *param = graph_param(graph, i);
        if (!param->name)
            continue;
        tensors += is_nextvit_param(param->name);
        if (param->kind != PARAM_STATISTIC)
            *(is_nextvit_param(param->name) ? &backbone : &rest) += param_stored_floats(param);
    }
    cr_assert_eq(tensors, 405);
    cr_assert_eq(backbone, 30736320);
    const size_t neck_and_head = 4510399;
    const size_t gcfm = 2 * (128 * 128 + 256 * 256 + 512 * 512) + 9 * (128 + 256 + 512) / 2 + 3;
    cr_assert_eq(rest, neck_and_head + gcfm, "%zu", rest);
}

Test(model_file, the_baseline_has_the_published_number_of_parameters)
{
    Architecture baseline = *architecture_named("s");
    architecture_use_darknet(&baseline);
    baseline.no_gcfm = true;
    g_autoptr(Graph) graph = agyolo_params(&(NetworkSpec){&baseline, {.classes = 80}});
    size_t count = 0;
    for (int i = 0; i < (int)graph->params->len; i++) {
        const Param *param = graph_param(graph, i);
        if (param->name && param->kind != PARAM_STATISTIC)
            count += param_stored_floats(param);
    }
    cr_assert_eq(count, 7235389, "%zu", count); // YOLOv5s
}
