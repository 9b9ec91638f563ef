#include "experiment/runs/record.h"

#include "base/files.h"
#include "base/paths.h"
#include "experiment/runs/folder.h"
#include "formats/json_values.h"
#include "formats/table.h"

#include <stdlib.h>

enum { MAX_RECORD_BYTES = 256 << 20, DECIMALS = 6 };

// A point's numbers after its epoch, as both files name them.
static const struct {
    const char *name;
    size_t offset;
} COLUMNS[] = {
    {"seconds", offsetof(RunPoint, seconds)},
    {"box_loss", offsetof(RunPoint, box_loss)},
    {"object_loss", offsetof(RunPoint, object_loss)},
    {"class_loss", offsetof(RunPoint, class_loss)},
    {"val_map50", offsetof(RunPoint, map50)},
    {"val_map50_95", offsetof(RunPoint, map50_95)},
};

static double *number_in(RunPoint *point, size_t column)
{
    return (double *)((char *)point + COLUMNS[column].offset);
}

RunRecord record_new(void)
{
    return (RunRecord){.outcome = {.map50 = NAN, .map50_95 = NAN},
                       .points = g_array_new(FALSE, FALSE, sizeof(RunPoint))};
}

void record_clear(RunRecord *record)
{
    g_clear_pointer(&record->points, g_array_unref);
}

void record_add_point(RunRecord *record, RunPoint point)
{
    GArray *points = record->points;
    while (points->len && g_array_index(points, RunPoint, points->len - 1).epoch >= point.epoch)
        g_array_set_size(points, points->len - 1);
    g_array_append_val(points, point);
}

static double number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static int count_at(const json_t *object, const char *key)
{
    return (int)CLAMP(json_integer_value(json_object_get(object, key)), 0, G_MAXINT);
}

static const char *text_at(const json_t *object, const char *key)
{
    return g_intern_string(json_string_value(json_object_get(object, key)));
}

bool record_read(const char *folder, RunRecord *record, Error *error)
{
    if (!run_folder_has(folder, RUN_RECORD_FILE))
        return true;
    g_autofree char *path = path_join(folder, RUN_RECORD_FILE);
    g_autoptr(GBytes) file = file_read(path, MAX_RECORD_BYTES, error);
    if (!file)
        return false;
    g_autoptr(json_t) all =
        json_loadb(g_bytes_get_data(file, NULL), g_bytes_get_size(file), 0, NULL);
    const json_t *points = json_object_get(all, "points");
    if (!json_is_array(points))
        return fail_as(error, ERROR_DAMAGED, "%s: damaged; delete it, and cit writes a new one",
                       path);
    record->settings = settings_from_json(json_object_get(all, "settings"));
    record->outcome = (RunOutcome){.version = text_at(all, "cit"),
                                   .device = text_at(all, "device"),
                                   .epochs = count_at(all, "epochs"),
                                   .best_epoch = count_at(all, "best_epoch"),
                                   .map50 = number_at(all, "val_map50"),
                                   .map50_95 = number_at(all, "val_map50_95")};
    record->pseudo_labelled = count_at(all, "pseudo_labelled");
    record->trained = fmin(fmax(number_at(all, "trained"), 0), 1);
    record->finished = json_is_true(json_object_get(all, "finished"));
    record->failure = text_at(all, "failure");
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *object = json_array_get(points, i);
        RunPoint point = {.epoch = count_at(object, "epoch")};
        for (size_t column = 0; column < G_N_ELEMENTS(COLUMNS); column++)
            *number_in(&point, column) = number_at(object, COLUMNS[column].name);
        point.seconds = fmax(point.seconds, 0);
        record_add_point(record, point);
    }
    return true;
}

static json_t *points_json(const GArray *points)
{
    json_t *list = json_array();
    for (guint i = 0; i < points->len; i++) {
        RunPoint *point = &g_array_index(points, RunPoint, i);
        json_t *object = json_pack("{si}", "epoch", point->epoch);
        for (size_t column = 0; column < G_N_ELEMENTS(COLUMNS); column++)
            json_object_set_new(object, COLUMNS[column].name,
                                json_rounded(*number_in(point, column), DECIMALS));
        json_array_append_new(list, object);
    }
    return list;
}

static char *curves_text(const GArray *points)
{
    g_autoptr(Table) table = table_new();
    table_column(table, "epoch", ALIGN_RIGHT);
    for (size_t column = 0; column < G_N_ELEMENTS(COLUMNS); column++)
        table_column(table, COLUMNS[column].name, ALIGN_RIGHT);
    for (guint i = 0; i < points->len; i++) {
        RunPoint *point = &g_array_index(points, RunPoint, i);
        table_number(table, point->epoch, 0);
        for (size_t column = 0; column < G_N_ELEMENTS(COLUMNS); column++)
            table_number(table, *number_in(point, column), column ? DECIMALS : 1);
    }
    char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    table_print_csv(table, memory);
    fclose(memory);
    return text;
}

static bool write_text(const char *folder, const char *name, const char *text, Error *error)
{
    g_autofree char *path = path_join(folder, name);
    return file_write(path, text, strlen(text), error);
}

bool record_write(const char *folder, const RunRecord *record, Error *error)
{
    const RunOutcome *outcome = &record->outcome;
    g_autofree char *curves = curves_text(record->points);
    g_autofree char *all = json_line(json_pack(
        "{so so sb so so si si so so si so so}", "cit", json_text(outcome->version), "device",
        json_text(outcome->device), "finished", record->finished, "trained",
        json_real(record->trained), "failure", json_text(record->failure), "epochs",
        outcome->epochs, "best_epoch", outcome->best_epoch, "val_map50",
        json_rounded(outcome->map50, DECIMALS), "val_map50_95",
        json_rounded(outcome->map50_95, DECIMALS), "pseudo_labelled", record->pseudo_labelled,
        "settings", settings_to_json(&record->settings), "points", points_json(record->points)));
    return write_text(folder, RUN_CURVES_FILE, curves, error) &&
           write_text(folder, RUN_RECORD_FILE, all, error);
}

bool record_store(Db *db, const Run *run, const RunRecord *record, Error *error)
{
    g_autofree char *text = settings_to_text(&record->settings);
    if (!db_begin(db, error))
        return false;
    run_update(db, run->id, text, &record->outcome, record->points);
    if (record->finished)
        run_finish(db, run->id, record->pseudo_labelled);
    return db_commit(db, error);
}
