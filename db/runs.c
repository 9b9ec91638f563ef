#include "db/runs.h"

#include "db/sql.h"
#include "formats/class_name.h"
#include "image/exif.h"
#include "model/starter/starter.h"

#include <string.h>

enum { BOX_NUMBERS = sizeof(RunBox) / sizeof(double) };
_Static_assert(BOX_NUMBERS == 6 && G_BYTE_ORDER == G_LITTLE_ENDIAN, "as run_detections holds them");

// Raise it when the same weights would give other detections.
enum { DETECTOR_VERSION = 2 };

#define CHOSEN "(SELECT value FROM settings WHERE name = 'chosen_run')"
enum { CHOSEN_STARTER = -1 };

int64_t run_add(Db *db, const Run *run)
{
    g_autofree char *source = run->source ? db_stored_path(db, run->source) : NULL;
    g_autofree char *out = run->out ? db_stored_path(db, run->out) : NULL;
    const int64_t id = db_insert(
        db,
        "INSERT INTO runs (name, imported, split_id, source, subset, asked, out, fold, study,"
        " study_kind, arm, starter, start_digest, self_training)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        sql_text(run->name), sql_int(run->imported), sql_id(run->split), sql_text(source),
        sql_text(run->subset == SUBSET_NONE ? NULL : SUBSET_NAMES[run->subset]),
        sql_text(run->asked), sql_text(out), sql_int(run->fold), sql_text(run->study),
        sql_text(run->study_kind), sql_text(run->arm), sql_int(run->starter),
        sql_int(run->start_digest), sql_int(run->self_training));
    for (int i = 0; run->classes[i]; i++) {
        g_autofree char *key = class_name_key(run->classes[i]);
        db_run(db, "INSERT INTO run_classes VALUES (?, ?, ?, ?)", sql_int(id), sql_int(i),
               sql_text(key), sql_text(run->classes[i]));
    }
    return id;
}

void run_update(Db *db, int64_t run, const char *settled, const RunOutcome *outcome,
                const GArray *points)
{
    db_run(db,
           "UPDATE runs SET settled = ?, cit_version = ?, device = ?, epochs_done = ?,"
           " best_epoch = ?, val_map50 = ?, val_map50_95 = ? WHERE id = ?",
           sql_text(settled), sql_text(outcome->version), sql_text(outcome->device),
           sql_int(outcome->epochs), sql_int(outcome->best_epoch), sql_real(outcome->map50),
           sql_real(outcome->map50_95), sql_int(run));
    for (guint i = 0; i < points->len; i++) {
        const RunPoint point = g_array_index(points, RunPoint, i);
        if (i == 0)
            db_run(db, "DELETE FROM run_points WHERE run_id = ? AND epoch >= ?", sql_int(run),
                   sql_int(point.epoch));
        db_run(db, "INSERT INTO run_points VALUES (?, ?, ?, ?, ?, ?, ?, ?)", sql_int(run),
               sql_int(point.epoch), sql_real(point.seconds), sql_real(point.box_loss),
               sql_real(point.object_loss), sql_real(point.class_loss), sql_real(point.map50),
               sql_real(point.map50_95));
    }
}

void run_finish(Db *db, int64_t run, int pseudo_labelled)
{
    db_run(db,
           "UPDATE runs SET pseudo_labelled = ?,"
           " finish_order = (SELECT coalesce(max(finish_order), 0) + 1 FROM runs) WHERE id = ?",
           sql_int(pseudo_labelled), sql_int(run));
}

void run_set_job(Db *db, int64_t run, const char *slurm_job, const char *slurm_options)
{
    db_run(db, "UPDATE runs SET slurm_job = ?, slurm_options = ? WHERE id = ?", sql_text(slurm_job),
           sql_text(slurm_options), sql_int(run));
}

void run_remove(Db *db, int64_t run)
{
    db_run(db, "DELETE FROM runs WHERE id = ?", sql_int(run));
    db_run(db, "DELETE FROM settings WHERE name = 'chosen_run' AND value = ?", sql_int(run));
}

void run_set_chosen(Db *db, const Run *run)
{
    db_run(db, "DELETE FROM settings WHERE name = 'chosen_run'");
    if (run)
        db_run(db, "INSERT INTO settings VALUES ('chosen_run', ?)",
               sql_int(run->built_in ? CHOSEN_STARTER : run->id));
}

static void *own(Run *run, void *memory)
{
    g_ptr_array_add(run->owned, memory);
    return memory;
}

static const char *own_path(Db *db, Run *run, const char *stored)
{
    return stored ? own(run, db_file_path(db, stored)) : NULL;
}

static void load_classes(Db *db, Run *run)
{
    GPtrArray *names = g_ptr_array_new(), *names_now = g_ptr_array_new();
    for (Row *row = db_query(db,
                             "SELECT name, coalesce(new_name, name) FROM run_classes"
                             " LEFT JOIN class_renames ON old_key = key"
                             " WHERE run_id = ? ORDER BY position",
                             sql_int(run->id));
         db_next(db, row);) {
        g_ptr_array_add(names, own(run, g_strdup(row_text(row, 0))));
        g_ptr_array_add(names_now, own(run, g_strdup(row_text(row, 1))));
    }
    g_ptr_array_add(names, NULL);
    g_ptr_array_add(names_now, NULL);
    run->classes = own(run, g_ptr_array_free(names, FALSE));
    run->classes_now = own(run, g_ptr_array_free(names_now, FALSE));
}

static const char *own_text(Run *run, Row *row, int column)
{
    return own(run, g_strdup(row_text(row, column)));
}

#define SELECT_RUNS                                                                                \
    "SELECT id, imported, finish_order, split_id, subset, fold, starter, start_digest,"            \
    " self_training, pseudo_labelled, id IS " CHOSEN ", name, source, out, study,"                 \
    " study_kind, arm, asked, settled, slurm_job, slurm_options, cit_version, device,"             \
    " epochs_done, best_epoch, val_map50, val_map50_95 FROM runs"

static Run *run_from_row(Db *db, Row *row)
{
    Run *run = g_new(Run, 1);
    *run = (Run){.id = row_int(row, 0),
                 .imported = row_int(row, 1),
                 .finished = !row_is_null(row, 2),
                 .split = row_int(row, 3),
                 .subset = row_choice(row, 4, SUBSET_NAMES),
                 .fold = (int)row_int(row, 5),
                 .starter = row_int(row, 6),
                 .start_digest = (uint64_t)row_int(row, 7),
                 .self_training = row_int(row, 8),
                 .pseudo_labelled = (int)row_int(row, 9),
                 .chosen = row_int(row, 10),
                 .owned = g_ptr_array_new_with_free_func(g_free)};
    run->name = own_text(run, row, 11);
    run->source = own_path(db, run, row_text(row, 12));
    run->out = own_path(db, run, row_text(row, 13));
    run->study = own_text(run, row, 14);
    run->study_kind = own_text(run, row, 15);
    run->arm = own_text(run, row, 16);
    run->asked = own_text(run, row, 17);
    run->settled = own_text(run, row, 18);
    run->slurm_job = own_text(run, row, 19);
    run->slurm_options = own_text(run, row, 20);
    run->outcome = (RunOutcome){.version = own_text(run, row, 21),
                                .device = own_text(run, row, 22),
                                .epochs = (int)row_int(row, 23),
                                .best_epoch = (int)row_int(row, 24),
                                .map50 = row_real(row, 25),
                                .map50_95 = row_real(row, 26)};
    load_classes(db, run);
    return run;
}

static Run *starter_run(bool chosen)
{
    static const char *const classes[] = {STARTER_CLASS, NULL};
    const Run run = {.name = STARTER_RUN,
                     .finished = true,
                     .built_in = true,
                     .chosen = chosen,
                     .subset = SUBSET_NONE,
                     .outcome = {.map50 = NAN, .map50_95 = NAN},
                     .classes = classes,
                     .classes_now = classes,
                     .owned = g_ptr_array_new()};
    return g_memdup2(&run, sizeof run);
}

bool run_find(Db *db, RunChoice choice, const char *name, Run **run, Error *error)
{
    static const char *const conditions[] = {
        [RUN_NAMED] = "name = wanted",
        [RUN_CURRENT] = ("id IS " CHOSEN " OR " CHOSEN " IS NULL AND finish_order"
                         " AND subset IS NULL AND NOT fold AND study IS NULL"
                         " ORDER BY imported, finish_order DESC"),
        [RUN_UNFINISHED] = "finish_order IS NULL AND study IS NULL ORDER BY id DESC",
        [RUN_TRAINED] = "NOT imported AND study IS NULL ORDER BY id DESC",
    };
    g_autofree char *sql =
        g_strdup_printf(SELECT_RUNS ", (SELECT ? AS wanted) WHERE %s LIMIT 1", conditions[choice]);
    *run = NULL;
    for (Row *row = db_query(db, sql, sql_text(name)); db_next(db, row);)
        *run = run_from_row(db, row);
    const bool starter_chosen = db_run(db, "SELECT " CHOSEN) == CHOSEN_STARTER;
    if (!*run && (choice == RUN_NAMED ? g_ascii_strcasecmp(name, STARTER_RUN) == 0
                                      : choice == RUN_CURRENT && starter_chosen))
        *run = starter_run(starter_chosen);
    return db_ok(db, error);
}

static GPtrArray *runs_from_rows(Db *db, Row *row, Error *error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    while (db_next(db, row))
        g_ptr_array_add(runs, run_from_row(db, row));
    return db_ok(db, error) ? g_steal_pointer(&runs) : NULL;
}

GPtrArray *runs_of_study(Db *db, const char *study, Error *error)
{
    Row *row =
        db_query(db, SELECT_RUNS " WHERE study = ? ORDER BY min(id) OVER (PARTITION BY arm), id",
                 sql_text(study));
    return runs_from_rows(db, row, error);
}

GPtrArray *runs_all(Db *db, Error *error)
{
    return runs_from_rows(db, db_query(db, SELECT_RUNS " ORDER BY id"), error);
}

void run_free(Run *run)
{
    if (run)
        g_ptr_array_unref(run->owned);
    g_free(run);
}

char *run_names(Db *db, Error *error)
{
    GString *names = g_string_new(NULL);
    for (Row *row = db_query(db, "SELECT name FROM runs ORDER BY id"); db_next(db, row);)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", row_text(row, 0));
    return g_string_free(names, !db_ok(db, error));
}

void run_add_sample(Db *db, int64_t run, int position, Part part, int64_t revision)
{
    db_run(db, "INSERT INTO run_samples VALUES (?, ?, ?, ?)", sql_int(run), sql_int(position),
           sql_text(PART_NAMES[part]), sql_int(revision));
}

GArray *run_load_samples(Db *db, int64_t run, Error *error)
{
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(RunSample));
    for (Row *row = db_query(db,
                             "SELECT part, revision_id, photo_id, picture_hash FROM run_samples"
                             " JOIN revisions ON id = revision_id"
                             " WHERE run_id = ? ORDER BY position",
                             sql_int(run));
         db_next(db, row);) {
        const RunSample sample = {row_choice(row, 0, PART_NAMES), row_int(row, 1), row_int(row, 2),
                                  (uint64_t)row_int(row, 3)};
        g_array_append_val(samples, sample);
    }
    return db_ok(db, error) ? g_steal_pointer(&samples) : NULL;
}

GArray *run_load_points(Db *db, int64_t run, Error *error)
{
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(RunPoint));
    for (Row *row = db_query(db,
                             "SELECT epoch, seconds, box_loss, object_loss, class_loss, map50,"
                             " map50_95 FROM run_points WHERE run_id = ? ORDER BY epoch",
                             sql_int(run));
         db_next(db, row);) {
        const RunPoint point = {.epoch = (int)row_int(row, 0),
                                .seconds = row_real(row, 1),
                                .box_loss = row_real(row, 2),
                                .object_loss = row_real(row, 3),
                                .class_loss = row_real(row, 4),
                                .map50 = row_real(row, 5),
                                .map50_95 = row_real(row, 6)};
        g_array_append_val(points, point);
    }
    return db_ok(db, error) ? g_steal_pointer(&points) : NULL;
}

// Boxes as the tables hold them.
typedef struct {
    void *bytes; // owned
    size_t size, number_bytes;
} Packed;

static Packed pack_boxes(const RunPhoto *photo)
{
    const size_t count = (size_t)photo->box_count * BOX_NUMBERS;
    const double *wide = (const double *)photo->boxes;
    g_autofree float *narrow = g_new(float, count);
    for (size_t i = 0; i < count; i++) {
        narrow[i] = (float)wide[i];
        if (narrow[i] != wide[i])
            return (Packed){g_memdup2(wide, count * sizeof *wide), count * sizeof *wide,
                            sizeof *wide};
    }
    return (Packed){g_steal_pointer(&narrow), count * sizeof(float), sizeof(float)};
}

void run_add_photo(Db *db, int64_t run, const RunPhoto *photo)
{
    const Packed boxes = pack_boxes(photo);
    db_run(db, "INSERT OR REPLACE INTO run_detections VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           sql_int(run), sql_int(photo->photo), sql_int(photo->hash), sql_id(photo->revision),
           sql_int(photo->trained_on), sql_int(photo->tie_rank), sql_int(boxes.number_bytes),
           sql_blob(boxes.bytes, boxes.size), sql_text(photo->computed_in),
           sql_int(DETECTOR_VERSION));
    g_free(boxes.bytes);
}

void run_add_count(Db *db, int64_t run, double threshold, bool own, const RunPhoto *photo)
{
    const Packed boxes = pack_boxes(photo);
    db_run(db, "INSERT OR REPLACE INTO run_counts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", sql_int(run),
           sql_real(threshold), sql_int(own), sql_int(photo->photo), sql_int(photo->hash),
           sql_int(boxes.number_bytes), sql_blob(boxes.bytes, boxes.size),
           sql_text(photo->computed_in));
    g_free(boxes.bytes);
}

// SQLite does not align blobs, hence the copies.
static void unpack_boxes(const char *bytes, size_t size, bool narrow, GArray *boxes)
{
    g_array_set_size(boxes, size / (narrow ? sizeof(float) : sizeof(double)) / BOX_NUMBERS);
    double *numbers = (double *)boxes->data;
    for (size_t i = 0; i < (size_t)boxes->len * BOX_NUMBERS; i++) {
        float number = 0;
        if (narrow) {
            memcpy(&number, bytes + i * sizeof number, sizeof number);
            numbers[i] = number;
        } else {
            memcpy(&numbers[i], bytes + i * sizeof *numbers, sizeof *numbers);
        }
    }
}

// `row` is a query for the columns of run_detections from photo_id on.
static bool visit_rows(Db *db, Row *row, void (*visit)(const RunPhoto *photo, void *context),
                       void *context, Error *error)
{
    g_autoptr(GArray) boxes = g_array_new(FALSE, FALSE, sizeof(RunBox));
    while (db_next(db, row)) {
        const char *bytes = sqlite3_column_blob(row, 6);
        unpack_boxes(bytes, sqlite3_column_bytes(row, 6), row_int(row, 5) == sizeof(float), boxes);
        visit(&(RunPhoto){.photo = row_int(row, 0),
                          .hash = (uint64_t)row_int(row, 1),
                          .revision = row_int(row, 2),
                          .trained_on = row_int(row, 3),
                          .tie_rank = (int)row_int(row, 4),
                          .boxes = (const RunBox *)boxes->data,
                          .box_count = (int)boxes->len,
                          .computed_in = row_text(row, 7),
                          .outdated = row_int(row, 8)},
              context);
    }
    return db_ok(db, error);
}

bool run_visit_photos(Db *db, int64_t run, void (*visit)(const RunPhoto *photo, void *context),
                      void *context, Error *error)
{
    Row *row = db_query(db,
                        "SELECT photo_id, picture_hash, revision_id, trained_on, tie_rank,"
                        " number_bytes, boxes, computed_in, detector_version < ?"
                        " FROM run_detections WHERE run_id = ?",
                        sql_int(DETECTOR_VERSION), sql_int(run));
    return visit_rows(db, row, visit, context, error);
}

bool run_visit_counts(Db *db, int64_t run, double threshold,
                      void (*visit)(const RunPhoto *photo, void *context), void *context,
                      Error *error)
{
    Row *row =
        db_query(db,
                 "SELECT photo_id, picture_hash, 0, 0, 0, number_bytes, boxes, computed_in, 0"
                 " FROM run_counts WHERE run_id = ? AND threshold = ?",
                 sql_int(run), sql_real(threshold));
    return visit_rows(db, row, visit, context, error);
}

// The hash has no index, but few pictures ever turn.
void runs_turn_picture(Db *db, uint64_t hash, const PhotoInfo *upright)
{
    db_run(db, "DELETE FROM run_counts WHERE picture_hash = ?", sql_int(hash));
    db_run(db,
           "DELETE FROM run_detections WHERE picture_hash = ?"
           " AND run_id IN (SELECT id FROM runs WHERE NOT imported)",
           sql_int(hash));
    g_autoptr(GArray) boxes = g_array_new(FALSE, FALSE, sizeof(RunBox));
    for (Row *row = db_query(
             db, "SELECT rowid, number_bytes, boxes FROM run_detections WHERE picture_hash = ?",
             sql_int(hash));
         db_next(db, row);) {
        const char *bytes = sqlite3_column_blob(row, 2);
        unpack_boxes(bytes, sqlite3_column_bytes(row, 2), row_int(row, 1) == sizeof(float), boxes);
        RunBox *each = (RunBox *)boxes->data;
        for (guint i = 0; i < boxes->len; i++)
            each[i].box = orientation_turn_box(each[i].box, upright);
        const Packed turned = pack_boxes(&(RunPhoto){.boxes = each, .box_count = (int)boxes->len});
        db_run(db, "UPDATE run_detections SET number_bytes = ?, boxes = ? WHERE rowid = ?",
               sql_int(turned.number_bytes), sql_blob(turned.bytes, turned.size),
               sql_int(row_int(row, 0)));
        g_free(turned.bytes);
    }
}

bool run_own_threshold(Db *db, int64_t run, double *threshold, Error *error)
{
    *threshold = NAN;
    for (Row *row = db_query(
             db, "SELECT threshold FROM run_counts WHERE run_id = ? AND own LIMIT 1", sql_int(run));
         db_next(db, row);)
        *threshold = row_real(row, 0);
    return db_ok(db, error);
}
