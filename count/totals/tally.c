#include "count/tally.h"

Tally *tally_new(const char *path, const char *weights, const char *const *classes)
{
    Tally *tally = g_new0(Tally, 1);
    tally->path = g_strdup(path);
    tally->weights = g_strdup(weights);
    tally->classes = g_strdupv((char **)classes);
    tally->by_class = g_new0(int, g_strv_length(tally->classes));
    tally->diameters = g_array_new(false, false, sizeof(double));
    return tally;
}

void tally_free(Tally *tally)
{
    if (!tally)
        return;
    g_free(tally->path);
    g_free(tally->weights);
    g_strfreev(tally->classes);
    g_free(tally->by_class);
    g_array_unref(tally->diameters);
    g_free(tally);
}

void tally_add_fruit(Tally *tally, int class_index, double diameter)
{
    tally->by_class[class_index]++;
    // As it is saved, so that saved results give the same figures.
    const double rounded = round(10 * diameter) / 10;
    if (rounded > 0)
        g_array_append_val(tally->diameters, rounded);
}

int tally_fruit(const Tally *tally)
{
    int fruit = 0;
    for (int i = 0; tally->classes[i]; i++)
        fruit += tally->by_class[i];
    return fruit;
}

// By more than the rounding of saved results.
static bool differ(double a, double b)
{
    return fabs(a - b) >= 1e-6;
}

const char *tally_difference(const Tally *a, const Tally *b)
{
    const CountMethod *one = &a->method, *other = &b->method;
    if (g_strcmp0(a->weights, b->weights))
        return "weights";
    if (differ(a->threshold, b->threshold))
        return "thresholds";
    if (one->near_row != other->near_row)
        return "choices of --near-row";
    if (differ(one->ground, other->ground))
        return "values of --ground";
    if (one->fps && other->fps && differ(one->fps, other->fps))
        return "values of --fps";
    return one->size != other->size ? "values of --size" : NULL;
}
