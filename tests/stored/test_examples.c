// Each folder here is a project as one release wrote it, and every later cit must open it whole.
#include "db/dataset.h"
#include "db/schema.h"
#include "db/sql.h"
#include "model/contents.h"
#include "occlusion/estimate.h"
#include "tests/ingest/folder.h"

#include <unistd.h>

TestSuite(stored, .init = sandbox_enter, .fini = sandbox_leave);

#define NEEDS_A_VERSION                                                                            \
    "A stored format has changed: see \"Releasing\" in docs/architecture.md. Before a release, "   \
    "remove its folder in tests/stored/ and run `make stored-example`."

#define EVAL_FINISHED "cit-eval --run finished --split train --json"

static Error error;

// Calls `check` in a copy of each, oldest first.
static void with_examples(bool newest_only, void (*check)(void))
{
    g_auto(GStrv) folders =
        g_strsplit(shell_ok("ls -dv '%s'/*.*.*/", source_path("tests/stored")).out, "\n", 0);
    for (char **folder = folders; **folder; folder++) {
        if (newest_only && *folder[1])
            continue;
        shell_ok("rm -rf copy && cp -r '%s' copy", *folder);
        cr_assert(chdir("copy") == 0);
        check();
        cr_assert(chdir("..") == 0);
    }
}

// Without the comments, spaces and quotes, which a migration need not reproduce.
static char *schema_of(const char *path, DbMode mode)
{
    g_autoptr(Db) db = db_open(path, mode, &error);
    cr_assert(db, "%s", error.message);
    g_autoptr(GRegex) noise = g_regex_new("--.*|[\\s\"]", 0, 0, NULL);
    GString *all = g_string_new(NULL);
    for (Row *row = db_query(db, "SELECT sql FROM sqlite_master WHERE sql NOT NULL ORDER BY name");
         db_next(db, row);) {
        g_autofree char *bare =
            g_regex_replace_literal(noise, row_text(row, 0), -1, 0, "", 0, NULL);
        g_string_append_printf(all, "%s\n", bare);
    }
    return g_string_free(all, FALSE);
}

static void check_schema(void)
{
    g_autofree char *migrated = schema_of("cit.db", DB_EXISTING),
                    *fresh = schema_of("new.db", DB_CREATE);
    write_text("migrated", migrated);
    write_text("fresh", fresh);
    cr_assert_str_eq(migrated, fresh, "%s" NEEDS_A_VERSION, shell("diff migrated fresh").out);
}

Test(stored, the_schema_changes_only_with_a_migration)
{
    with_examples(false, check_schema);
}

static void check_full_and_current(void)
{
    shell_ok("cp cit.db before");
    g_autoptr(Db) db = db_open("cit.db", DB_EXISTING, &error);
    cr_assert(db, "%s", error.message);
    cr_assert_eq(shell("cmp cit.db before").status, 0,
                 "This version has no example. " NEEDS_A_VERSION);
    for (Row *row = db_query(db, "SELECT name FROM sqlite_master WHERE type = 'table'");
         db_next(db, row);) {
        g_autofree char *count = g_strconcat("SELECT count(*) FROM ", row_text(row, 0), NULL);
        cr_expect_gt(db_run(db, count), 0, "make-example leaves %s empty", row_text(row, 0));
    }
}

Test(stored, the_newest_dataset_is_of_this_version_and_fills_every_table)
{
    with_examples(true, check_full_and_current);
}

// Whether `now` says all that `then` did. It may say more.
static bool includes(json_t *now, json_t *then)
{
    bool all =
        json_typeof(now) == json_typeof(then) && json_array_size(now) == json_array_size(then);
    const char *key;
    size_t index;
    json_t *part;
    json_object_foreach(then, key, part) all =
        all && json_object_get(now, key) && includes(json_object_get(now, key), part);
    json_array_foreach(then, index, part) all = all && includes(json_array_get(now, index), part);
    return json_is_object(then) || json_is_array(then) ? all : json_equal(now, then);
}

static void assert_says_again(const char *command, const char *file)
{
    g_auto(GStrv) now = g_strsplit(shell_ok("%s", command).out, "\n", 0);
    g_auto(GStrv) then = g_strsplit(shell_ok("cat %s", file).out, "\n", 0);
    cr_assert(g_strv_length(then) > 1 && g_strv_length(now) == g_strv_length(then));
    for (int i = 0; *then[i]; i++) {
        json_auto_t *is = json_loads(now[i], 0, NULL), *was = json_loads(then[i], 0, NULL);
        cr_assert(is && was && includes(is, was), "was %s\nis  %s", then[i], now[i]);
    }
}

// A newer leaf network would replace them, and hide whether the stored ones were kept.
static void take_estimates_as_current(void)
{
    g_autoptr(Db) db = db_open("cit.db", DB_EXISTING, &error);
    cr_assert(db, "%s", error.message);
    db_run(db, "UPDATE estimators SET estimator = ? WHERE kind <> 'overlap'",
           sql_text(occlusion_estimator_name()));
}

static void check_dataset(void)
{
    cr_assert_eq(query_number("SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
    cr_assert_eq(query_number("SELECT count(*) FROM pragma_foreign_key_check"), 0);
    take_estimates_as_current();
    assert_says_again("cit-list --json", "photos.json");
    // The files' times have changed, so they are all read again, and must be known by their hashes.
    static const char rows[] = "SELECT (SELECT count(*) FROM pictures) + count(*) FROM revisions";
    const int64_t before = query_number(rows);
    shell_ok("cit-ingest");
    cr_assert_eq(query_number(rows), before);
    // With its weights, an older run would detect again.
    json_auto_t *now = parsed(shell_ok("rm runs/finished/best.safetensors && " EVAL_FINISHED));
    json_auto_t *then = parsed(shell_ok("cat finished.json"));
    cr_assert_float_eq(number_at(now, "map50_95"), number_at(then, "map50_95"), 1e-6);
}

Test(stored, datasets_keep_their_photos_labels_tags_and_scores)
{
    with_examples(false, check_dataset);
}

// As if it had detected at a wrong scale.
Test(stored, detections_of_0_1_0_are_made_again_unless_the_weights_are_gone)
{
    shell_ok("cp -r '%s'/. .", source_path("tests/stored/0.1.0"));
    g_autoptr(Db) db = db_open("cit.db", DB_EXISTING, &error);
    cr_assert(db, "%s", error.message);
    db_run(db, "UPDATE run_detections SET boxes = x''");

    const Outcome kept = shell_ok("mv runs/finished aside && " EVAL_FINISHED);
    assert_contains(kept.err, "keeps the detections of an older cit");
    json_auto_t *before = parsed(kept);
    cr_assert_eq(number_at(before, "map50"), 0);
    json_auto_t *after = parsed(shell_ok("mv aside runs/finished && " EVAL_FINISHED));
    cr_assert_gt(number_at(after, "map50"), 0.3);
    const Outcome stored = shell_ok("rm -r runs/finished && " EVAL_FINISHED);
    cr_assert_null(strstr(stored.err, "older cit"));
    json_auto_t *again = parsed(stored);
    cr_assert_eq(number_at(again, "map50"), number_at(after, "map50"));
}

static void check_weights(void)
{
    json_auto_t *then = parsed(shell_ok("cat finished.json"));
    json_auto_t *now = parsed(
        shell_ok("cit-eval --run finished --split train --precision fp32 --device cpu --json"));
    cr_assert_gt(number_at(then, "map50"), 0.3);
    cr_assert_float_eq(number_at(now, "map50"), number_at(then, "map50"), 0.05);
}

Test(stored, weights_find_what_they_found)
{
    with_examples(false, check_weights);
}

// The file's header, with the JSON in its metadata parsed.
static json_t *header_of(const char *path)
{
    g_autofree char *bytes = NULL;
    gsize size;
    cr_assert(g_file_get_contents(path, &bytes, &size, NULL));
    json_t *header = json_loadb(bytes + 8, size - 8, JSON_DISABLE_EOF_CHECK, NULL), *text;
    json_t *metadata = json_object_get(header, "__metadata__");
    const char *key;
    json_object_foreach(metadata, key, text)
        json_object_set_new(metadata, key, json_loads(json_string_value(text), 0, NULL));
    cr_assert(json_object_size(metadata) > 0);
    return header;
}

static void check_written_again(void)
{
    const char *path = "runs/finished/best.safetensors";
    g_autoptr(Safetensors) file = safetensors_open(path, &error);
    g_autoptr(Model) model = file ? model_read(file, path, &error) : NULL;
    cr_assert(model, "%s", error.message);
    cr_assert(model_has_ranges(model) && model->trained_on->len > 0);
    g_autoptr(SafetensorsWriter) writer = safetensors_writer_new();
    model_add_to(model, writer);
    cr_assert(safetensors_write(writer, "again", &error));
    json_auto_t *then = header_of(path), *now = header_of("again");
    cr_assert(json_equal(now, then), NEEDS_A_VERSION);
    const size_t size = safetensors_data_bytes(file);
    shell_ok("tail -c %zu again >now && tail -c %zu %s | cmp - now", size, size, path);
}

Test(stored, the_newest_weights_are_written_again_as_they_were)
{
    with_examples(true, check_written_again);
}

static const json_t *state_in(const json_t *header)
{
    return json_object_get(json_object_get(header, "__metadata__"), "cit_training");
}

static void check_checkpoint(void)
{
    const char *path = "runs/stopped/last.safetensors";
    json_auto_t *then = header_of(path);
    const double steps = number_at(state_in(then), "steps");
    cr_assert(steps > 0 && steps < number_at(state_in(then), "epochs"));
    json_auto_t *result =
        parsed(shell_ok("OMP_NUM_THREADS=1 cit-train --resume --device cpu --json"));
    cr_assert_str_eq(text_at(result, "run"), "stopped");
    json_auto_t *now = header_of(path);
    cr_assert_eq(number_at(state_in(now), "steps"), number_at(state_in(then), "epochs"));
}

Test(stored, a_stopped_run_resumes)
{
    with_examples(false, check_checkpoint);
}
