#include "cli/ingesting.h"
#include "cli/json.h"
#include "dataset/open.h"
#include "db/photos.h"
#include "db/prelabels.h"
#include "db/runs.h"
#include "experiment/next_step.h"
#include "formats/table.h"
#include "reports/fraction_table.h"

#include <stdlib.h>

enum { ROOTS_SHOWN = 8 };

typedef struct {
    Dataset *dataset;
    Split *split;
    GArray *roots;
    Run *run; // NULL if there is none
    bool due; // files have changed since the last ingest
    int states[STATE_COUNT], parts[PART_COUNT];
    int unplaced;        // labelled photos without a part
    int *boxes;          // of labelled photos, by class
    GPtrArray *labelled; // of Photo
    FractionCensus census;
    Corrections corrections;
    char *next;
} Status;

static void status_clear(Status *status)
{
    split_free(status->split);
    dataset_free(status->dataset);
    g_clear_pointer(&status->roots, g_array_unref);
    g_clear_pointer(&status->run, run_free);
    g_clear_pointer(&status->labelled, g_ptr_array_unref);
    g_free(status->boxes);
    g_free(status->next);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Status, status_clear)

static const struct argp parser = {
    .doc = "Say what the dataset holds, by state, class, subset and part, and what to do next."
           "\vExample:\n  cit-status",
};

static void count(Status *status)
{
    const Dataset *dataset = status->dataset;
    status->labelled = g_ptr_array_new();
    status->boxes = g_new0(int, dataset->class_count + 1);
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++) {
        status->states[photo->state]++;
        if (photo->state != STATE_LABELLED)
            continue;
        g_ptr_array_add(status->labelled, (Photo *)photo);
        const Part part = part_of(status->split, photo);
        ++*(part == PART_NONE ? &status->unplaced : &status->parts[part]);
        for (int i = 0; i < photo->fruit_count; i++)
            status->boxes[photo->fruit[i].class_index]++;
    }
    status->census = fraction_census(status->labelled);
}

// cit-prelabel and cit-review leave no stamp by which to tell that files have changed since, so the
// folders are read again. A dataset that cannot be written is shown as it is.
static Db *open_dataset(const char *db_path, Error *error)
{
    g_autoptr(Db) db = db_open(db_path, DB_EXISTING, error);
    uint64_t stamp = 0;
    if (!db || !db_scan_stamp(db, &stamp, error))
        return NULL;
    Db *refreshed = stamp ? NULL : dataset_open(db_path, terminal_progress(), error);
    if (!stamp && !refreshed)
        progress_note(terminal_progress(), "This is as of the last ingest. %s", error->message);
    return refreshed ? refreshed : g_steal_pointer(&db);
}

static bool gather(const char *db_path, Status *status, Error *error)
{
    g_autoptr(Db) db = open_dataset(db_path, error);
    status->dataset =
        db ? dataset_load(db, LOAD_QUICK_ESTIMATES, terminal_progress(), error) : NULL;
    status->split = status->dataset ? split_load(status->dataset, 0, error) : NULL;
    status->roots = status->split ? db_roots(db, error) : NULL;
    if (!status->roots || !ingest_is_due(db, &status->due, error) ||
        !db_corrections(db, &status->corrections, error) ||
        !run_find(db, RUN_CURRENT, NULL, &status->run, error))
        return false;
    dataset_note_unestimated(status->dataset, terminal_progress());
    count(status);
    status->next = status->due ? g_strdup("`cit-ingest`, since files have changed")
                               : next_step(db, status->split, error);
    return status->next;
}

static json_t *corrections_json(Corrections made)
{
    return json_pack("{si si si si si si}", "photos", made.photos, "kept", made.kept, "moved",
                     made.moved, "deleted", made.deleted, "added", made.added, "reclassed",
                     made.reclassed);
}

static void print_json(const Status *status)
{
    const Dataset *dataset = status->dataset;
    json_t *folders = json_array();
    for (guint i = 0; i < status->roots->len; i++)
        json_array_append_new(folders, json_text(g_array_index(status->roots, Root, i).path));
    json_print_line(json_pack(
        "{si si so so so si so so so so sb so}", "photos", dataset->photo_count, "fruit",
        status->census.fruit, "states", json_counts(STATE_NAMES, status->states, STATE_COUNT),
        "classes", json_counts(dataset->classes, status->boxes, dataset->class_count), "subsets",
        json_counts(SUBSET_NAMES, status->census.subsets, SUBSET_COUNT), "untagged",
        status->census.untagged, "split",
        status->split->id ? json_counts(PART_NAMES, status->parts, PART_COUNT) : json_null(),
        "corrections", corrections_json(status->corrections), "folders", folders, "run",
        json_text(status->run ? status->run->name : NULL), "changed", status->due, "next",
        json_text(status->next)));
}

static void print_roots(const GArray *roots)
{
    for (guint i = 0; i < MIN(roots->len, ROOTS_SHOWN); i++) {
        const Root *root = &g_array_index(roots, Root, i);
        print_line(stdout, "%s from %s", root->labels_only ? "Labels" : "Photos", root->path);
    }
    if (roots->len > ROOTS_SHOWN)
        printf("... and from %u more places\n", roots->len - ROOTS_SHOWN);
}

static void print_classes(const Status *status)
{
    g_autoptr(Table) table = table_new();
    table_column(table, "class", ALIGN_LEFT);
    table_column(table, "boxes", ALIGN_RIGHT);
    for (int i = 0; i < status->dataset->class_count; i++) {
        table_text(table, status->dataset->classes[i]);
        table_number(table, status->boxes[i], 0);
    }
    table_print(table, stdout);
}

static void print_status(const Status *status)
{
    g_autofree char *states = describe_states(status->states);
    print_roots(status->roots);
    printf("%s.%s\n\n", states,
           status->states[STATE_BROKEN] || status->states[STATE_MISSING]
               ? " `cit-check` names the files at fault."
               : "");
    if (status->states[STATE_LABELLED]) {
        print_classes(status);
        putchar('\n');
        fraction_census_print(&status->census, status->labelled, status->split, stdout);
        putchar('\n');
    }
    if (status->split->id && status->unplaced)
        printf("Labelled photos in no part: %d. `cit-split` places them, or says why not.\n",
               status->unplaced);
    const Corrections made = status->corrections;
    if (made.photos)
        printf("Labelled photos that began as pre-labels: %d.\n"
               "Their boxes: %d kept, %d moved, %d deleted, %d added; %d given another class.\n",
               made.photos, made.kept, made.moved, made.deleted, made.added, made.reclassed);
    if (status->run)
        print_line(stdout, "Current run: %s", status->run->name);
    print_line(stdout, "Next: %s.", status->next);
}

static int run(int argc, char **argv)
{
    const CommonOptions common = command_parse(&parser, TAKES_DB | TAKES_JSON, argc, argv, NULL);
    Error error;
    g_auto(Status) status = {0};
    if (!gather(common.db, &status, &error))
        return command_failed(&error);
    (common.json ? print_json : print_status)(&status);
    return EXIT_SUCCESS;
}

const Command status_command = {"status", 22, "Say what the dataset holds, and what to do next",
                                run};
