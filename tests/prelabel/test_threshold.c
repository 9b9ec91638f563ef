// From which score a box is written.
#include "model/contents.h"
#include "model/starter/starter.h"
#include "tests/prelabel/labelimg.h"

static void enter(void)
{
    sandbox_enter();
    shell_ok("cit-synth photos --count 5 --size 320 && rm photos/*.xml");
}

TestSuite(prelabel_threshold, .init = enter, .fini = sandbox_leave);

static void write_weights(double threshold)
{
    g_autoptr(Model) model = starter_load(&(Error){0});
    model->threshold = threshold;
    g_autoptr(SafetensorsWriter) writer = safetensors_writer_new();
    model_add_to(model, writer);
    cr_assert(safetensors_write(writer, "own.safetensors", &(Error){0}));
}

static size_t count_boxes(const char *command)
{
    const Outcome outcome = shell_ok("%s photos --weights own.safetensors --json", command);
    g_auto(GStrv) pieces = g_strsplit(outcome.out, "\"score\"", 0);
    return g_strv_length(pieces) - 1;
}

Test(prelabel_threshold, a_trained_model_adds_the_boxes_from_half_of_its_threshold)
{
    write_weights(0.8);
    const size_t counted = count_boxes("cit-detect --thorough");
    const size_t written = count_boxes("cit-prelabel");
    cr_assert_gt(written, counted);
    cr_assert_eq(written, count_boxes("cit-detect --thorough --conf 0.4"));
    cr_assert_eq(count_boxes("cit-prelabel --conf 0.8"), counted);
    assert_contains(shell_ok("cit-prelabel --next 1 --weights own.safetensors").out,
                    "scoring 0.4 or more");
}

Test(prelabel_threshold, the_starter_keeps_its_own)
{
    g_autoptr(Model) starter = starter_load(&(Error){0});
    g_autofree char *words = g_strdup_printf("scoring %.3g or more", starter->threshold);
    assert_contains(shell_ok("cit-prelabel photos").out, words);
}

Test(prelabel_threshold, a_poor_model_does_not_bury_the_photo_in_boxes)
{
    write_weights(0.002);
    assert_contains(shell_ok("cit-prelabel photos --weights own.safetensors").out,
                    "scoring 0.01 or more");
}
