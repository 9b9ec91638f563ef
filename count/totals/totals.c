#include "count/totals/totals.h"

#include "base/order.h"

const char *const TOTALS_BY_NAMES[] = {"block", "row", "tree", "input", "class", "diameter", NULL};

enum { MOST_CLASSES = 1000 };

static void add_tally(const Totals *totals, const Tally *tally, Sum *sum)
{
    sum->frames += tally->frames;
    sum->fruit += tally_fruit(tally);
    for (int i = 0; tally->classes[i]; i++)
        sum->by_class[GPOINTER_TO_INT(
            g_hash_table_lookup(totals->class_index, tally->classes[i]))] += tally->by_class[i];
    for (guint i = 0; i < tally->diameters->len; i++) {
        const double diameter = totals->scale * g_array_index(tally->diameters, double, i);
        g_array_append_val(sum->diameters, diameter);
    }
}

Sum totals_sum(const Totals *totals, const GPtrArray *inputs)
{
    Sum sum = {(int)inputs->len, .by_class = g_new0(double, totals->classes->len + 1),
               .diameters = g_array_new(FALSE, FALSE, sizeof(double))};
    Position *mean = &sum.position;
    int placed = 0;
    for (guint i = 0; i < inputs->len; i++) {
        const Input *input = inputs->pdata[i];
        add_tally(totals, input->tally, &sum);
        const Position at = input->position.known ? input->position : input->tally->position;
        if (!at.known)
            continue;
        placed++;
        const double east = remainder(at.longitude - mean->longitude, 360);
        *mean = (Position){true, mean->latitude + (at.latitude - mean->latitude) / placed,
                           remainder(mean->longitude + east / placed, 360)};
    }
    g_array_sort(sum.diameters, doubles_ascending);
    return sum;
}

void sum_clear(Sum *sum)
{
    g_clear_pointer(&sum->by_class, g_free);
    g_clear_pointer(&sum->diameters, g_array_unref);
}

double sum_diameter(const Sum *sum, double fraction)
{
    if (!sum->diameters->len)
        return NAN;
    const double *sorted = (const double *)sum->diameters->data;
    const double at = fraction * (sum->diameters->len - 1);
    const double below = sorted[(int)at], above = sorted[(int)ceil(at)];
    return below + (at - floor(at)) * (above - below);
}

static int bin_of(double diameter, double step)
{
    return (int)(diameter / step + 1e-9);
}

Histogram sum_histogram(const Sum *sum)
{
    if (!sum->diameters->len)
        return (Histogram){0};
    const double least = sum_diameter(sum, 0), most = sum_diameter(sum, 1);
    const double rough = fmax((most - least) / 20, most / 1000),
                 unit = pow(10, floor(log10(rough)));
    const double step = unit * (rough > 5 * unit ? 10 : rough > 2 * unit ? 5 : 2);
    const int first = bin_of(least, step);
    Histogram histogram = {first * step, step, .count = bin_of(most, step) - first + 1};
    for (guint i = 0; i < sum->diameters->len; i++)
        histogram.fruit[bin_of(g_array_index(sum->diameters, double, i), step) - first]++;
    return histogram;
}

static bool check_frames(const GPtrArray *inputs, Error *error)
{
    const Tally *first = ((const Input *)inputs->pdata[0])->tally;
    for (guint i = 1; i < inputs->len; i++) {
        const Tally *other = ((const Input *)inputs->pdata[i])->tally;
        if (MAX(other->width, other->height) != MAX(first->width, first->height))
            return fail(error,
                        "one --mm-per-pixel cannot hold for both %s (%d x %d) and %s (%d x %d); "
                        "total them apart",
                        first->path, first->width, first->height, other->path, other->width,
                        other->height);
    }
    return true;
}

static bool gather_classes(Totals *totals, Error *error)
{
    const GPtrArray *inputs = totals->orchard->inputs;
    for (guint i = 0; i < inputs->len; i++)
        for (char **name = ((const Input *)inputs->pdata[i])->tally->classes; *name; name++)
            if (!g_hash_table_contains(totals->class_index, *name)) {
                g_hash_table_insert(totals->class_index, *name,
                                    GINT_TO_POINTER(totals->classes->len));
                g_ptr_array_add(totals->classes, *name);
            }
    return totals->classes->len <= MOST_CLASSES ||
           fail(error, "the counts have %u classes, and cit totals at most %d",
                totals->classes->len, MOST_CLASSES);
}

Totals *totals_new(const Orchard *orchard, double mm_per_pixel, Error *error)
{
    g_autoptr(Totals) totals = g_new(Totals, 1);
    *totals =
        (Totals){orchard, g_ptr_array_new(), g_hash_table_new(g_str_hash, g_str_equal),
                 .scale = mm_per_pixel ? mm_per_pixel : 1, .unit = mm_per_pixel ? "mm" : "px"};
    if (!gather_classes(totals, error) || (mm_per_pixel && !check_frames(orchard->inputs, error)))
        return NULL;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    const GPtrArray *blocks = orchard->plots[LEVEL_BLOCK];
    for (guint i = 0; i < blocks->len; i++)
        g_ptr_array_extend(inputs, ((const Plot *)blocks->pdata[i])->inputs, NULL, NULL);
    totals->all = totals_sum(totals, inputs);
    return g_steal_pointer(&totals);
}

void totals_free(Totals *totals)
{
    sum_clear(&totals->all);
    g_ptr_array_unref(totals->classes);
    g_hash_table_unref(totals->class_index);
    g_free(totals);
}
