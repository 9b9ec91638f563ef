#include "model/sample.h"

static void sample_clear(void *sample)
{
    g_free((Truth *)((Sample *)sample)->truths);
    g_free((Box *)((Sample *)sample)->ignored);
}

GArray *samples_new(void)
{
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(Sample));
    g_array_set_clear_func(samples, sample_clear);
    return samples;
}
