#include "count/totals/records.h"

#include "base/files.h"
#include "formats/table.h"

#include <string.h>

// How every map starts, by which cit knows its own.
#define GEOJSON_START "{\"type\": \"FeatureCollection\", \"generator\": \"cit\", \"features\": [\n"

void record_put(json_t *record, const char *first, const char *second, double value, int decimals)
{
    g_autofree char *key = g_strconcat(first, second, NULL);
    g_autofree char *valid = g_utf8_make_valid(key, -1);
    json_object_set_new(record, valid, json_rounded(value, decimals));
}

static void put_names(json_t *record, char *const names[LEVELS], Level deepest)
{
    for (Level level = 0; level <= deepest; level++)
        json_object_set_new(record, LEVEL_NAMES[level], json_text(names[level]));
}

static void put_sum(json_t *record, const Totals *totals, const GPtrArray *inputs)
{
    g_auto(Sum) sum = totals_sum(totals, inputs);
    record_put(record, "frames", "", sum.frames, 0);
    record_put(record, "fruit", "", sum.fruit, 0);
    for (guint i = 0; totals->classes->len > 1 && i < totals->classes->len; i++) {
        record_put(record, totals->classes->pdata[i], "_fruit", sum.by_class[i], 0);
        record_put(record, totals->classes->pdata[i], "_fraction", sum.by_class[i] / sum.fruit, 4);
    }
    record_put(record, "measured", "", sum.diameters->len, 0);
    record_put(record, "diameter_p10_", totals->unit, sum_diameter(&sum, 0.1), 1);
    record_put(record, "diameter_median_", totals->unit, sum_diameter(&sum, 0.5), 1);
    record_put(record, "diameter_p90_", totals->unit, sum_diameter(&sum, 0.9), 1);
    record_put(record, "latitude", "", sum.position.known ? sum.position.latitude : NAN, 7);
    record_put(record, "longitude", "", sum.position.known ? sum.position.longitude : NAN, 7);
}

json_t *plot_records(const Totals *totals, const GPtrArray *plots)
{
    Level deepest = LEVEL_BLOCK;
    for (guint i = 0; i < plots->len; i++)
        deepest = MAX(deepest, ((const Plot *)plots->pdata[i])->level);
    json_t *records = json_array();
    for (guint i = 0; i < plots->len; i++) {
        const Plot *plot = plots->pdata[i];
        json_t *record = json_object();
        put_names(record, plot->names, deepest);
        record_put(record, "inputs", "", plot->inputs->len, 0);
        put_sum(record, totals, plot->inputs);
        if (deepest == LEVEL_TREE)
            json_object_set_new(record, "filmed_apart", json_boolean(plot->apart));
        if (totals->has_harvest && deepest == LEVEL_TREE)
            record_put(record, "hand_count", "", plot->hand_count, 2);
        if (totals->has_harvest && deepest != LEVEL_BLOCK)
            record_put(record, "predicted", "", plot->predicted, 1);
        json_array_append_new(records, record);
    }
    return records;
}

static void add_inputs(const Totals *totals, json_t *records)
{
    for (guint i = 0; i < totals->orchard->inputs->len; i++) {
        Input *input = totals->orchard->inputs->pdata[i];
        json_t *record = json_pack("{so}", "path", json_text(input->path));
        put_names(record, input->place.names, LEVEL_TREE);
        put_sum(record, totals, &(GPtrArray){(void *[]){input}, 1});
        json_object_set_new(record, "damaged", json_boolean(input->tally->damaged));
        json_array_append_new(records, record);
    }
}

static void add_share(json_t *records, json_t *record, double fruit, double of)
{
    record_put(record, "fruit", "", fruit, 0);
    record_put(record, "fraction", "", fruit / of, 4);
    json_array_append_new(records, record);
}

json_t *totals_records(const Totals *totals, TotalsBy by)
{
    if (by < BY_INPUT)
        return plot_records(totals, totals->orchard->plots[by]);
    json_t *records = json_array();
    if (by == BY_INPUT)
        add_inputs(totals, records);
    for (guint i = 0; by == BY_CLASS && i < totals->classes->len; i++)
        add_share(records, json_pack("{so}", "class", json_text(totals->classes->pdata[i])),
                  totals->all.by_class[i], totals->all.fruit);
    const Histogram bins = by == BY_DIAMETER ? sum_histogram(&totals->all) : (Histogram){0};
    for (int i = 0; i < bins.count; i++) {
        json_t *record = json_object();
        record_put(record, "from_", totals->unit, bins.first + i * bins.step, 4);
        record_put(record, "below_", totals->unit, bins.first + (i + 1) * bins.step, 4);
        add_share(records, record, bins.fruit[i], totals->all.diameters->len);
    }
    return records;
}

static bool holds_text(const json_t *records, const char *key)
{
    for (size_t i = 0; i < json_array_size(records); i++)
        if (json_is_string(json_object_get(json_array_get(records, i), key)))
            return true;
    return false;
}

void records_print_csv(const json_t *records, FILE *to)
{
    g_autoptr(Table) table = table_new();
    const char *key = NULL;
    json_t *value = NULL;
    if (!json_array_size(records))
        return;
    json_object_foreach(json_array_get(records, 0), key, value)
        table_column(table, key, holds_text(records, key) ? ALIGN_LEFT : ALIGN_RIGHT);
    for (size_t i = 0; i < json_array_size(records); i++)
        json_object_foreach(json_array_get(records, i), key, value)
        {
            const bool plain = json_is_string(value) || json_is_null(value);
            g_autofree char *written = plain ? NULL : json_line(json_incref(value));
            table_text(table, plain ? json_string_value(value) : written);
        }
    table_print_csv(table, to);
}

bool geojson_check_path(const char *path, Error *error)
{
    return file_check_own(path, GEOJSON_START, "--geojson", "map.geojson", error);
}

bool geojson_write(const json_t *records, const char *path, Progress *progress, Error *error)
{
    g_autoptr(GString) text = g_string_new(GEOJSON_START);
    const size_t count = json_array_size(records);
    size_t placed = 0;
    for (size_t i = 0; i < count; i++) {
        json_t *record = json_array_get(records, i), *north = json_object_get(record, "latitude");
        json_t *point = json_is_null(north)
                            ? json_null()
                            : json_pack("{ss s[OO]}", "type", "Point", "coordinates",
                                        json_object_get(record, "longitude"), north);
        placed += !json_is_null(point);
        g_autofree char *feature = json_line(
            json_pack("{ss so sO}", "type", "Feature", "geometry", point, "properties", record));
        g_string_append_printf(text, "%s%s\n", feature, i + 1 < count ? "," : "]}");
    }
    if (!placed)
        return fail(error,
                    "%s was not written, since no input has a GPS position; let the camera use the "
                    "location, and copy the original files, as messengers remove it",
                    path);
    if (placed < count)
        progress_note(progress, "%s: %zu of its %zu features have no GPS position.", path,
                      count - placed, count);
    g_autofree char *folder = g_path_get_dirname(path);
    return geojson_check_path(path, error) && folder_make(folder, error) &&
           file_write(path, text->str, text->len, error);
}
