#include "split/split.h"

#include "base/note_limit.h"
#include "base/words.h"
#include "ingest/duplicates.h"
#include "split/given.h"
#include "split/overlaps.h"
#include "split/stretches.h"

static const double default_sizes[PART_COUNT] = {7, 2, 1};

void split_outcome_clear(SplitOutcome *outcome)
{
    g_clear_pointer(&outcome->split, split_free);
    grouping_clear(&outcome->grouping);
}

static double sum_of(const double *sizes)
{
    return sizes[PART_TRAIN] + sizes[PART_VAL] + sizes[PART_TEST];
}

bool split_check(const SplitRequest *request, Error *error)
{
    for (Part part = 0; part < PART_COUNT; part++)
        if (!isfinite(request->sizes[part]) || request->sizes[part] < 0)
            return fail_usage(error, "the size of %s cannot be %g", PART_NAMES[part],
                              request->sizes[part]);
    if (request->folds && (request->folds < 2 || request->folds > MOST_FOLDS))
        return fail_usage(error, "a split has 2 to %d folds, not %d", MOST_FOLDS, request->folds);
    if (request->from && sum_of(request->sizes) > 0)
        return fail_usage(error, "give either the parts' sizes or your own split, not both");
    return !request->from || g_file_test(request->from, G_FILE_TEST_EXISTS) ||
           fail_as(error, ERROR_NOT_FOUND,
                   "%s: no such file or folder; --from takes the folder that holds your lists, or "
                   "a CSV file",
                   request->from);
}

static SplitSettings settings_for(const SplitRequest *request)
{
    SplitSettings settings = {.method = request->method,
                              .group_by = g_strdup(request->group_by ? request->group_by : ""),
                              .folds = request->folds,
                              .seed = request->has_seed ? request->seed : 0};
    memcpy(settings.sizes, sum_of(request->sizes) > 0 ? request->sizes : default_sizes,
           sizeof settings.sizes);
    return settings;
}

// The first option that asks for something other than the current split, or NULL.
static const char *differing_option(const SplitRequest *request, const SplitSettings *current)
{
    if (request->method == SPLIT_FROM_USER && current->method != SPLIT_FROM_USER)
        return "--from";
    const bool counts = request->method == SPLIT_BY_COUNTS;
    const double scale = counts ? 1 : sum_of(request->sizes) / sum_of(current->sizes);
    for (int part = 0; part < PART_COUNT && sum_of(request->sizes) > 0; part++)
        if (current->method != request->method ||
            fabs(request->sizes[part] - scale * current->sizes[part]) > 1e-9)
            return counts ? "--counts" : "--ratio";
    if (request->group_by && !g_str_equal(request->group_by, current->group_by))
        return "--group-by";
    if (request->folds && request->folds != current->folds)
        return "--folds";
    return request->has_seed && request->seed != current->seed ? "--seed" : NULL;
}

static bool fail_to_change(const char *option, Error *error)
{
    return fail(error,
                "the dataset has a split, and this %s would give another. A split never "
                "changes, since earlier scores rest on it; add --new to start a new one",
                option);
}

// Labelled photos that the lists do not name stay out, and do not count as new later on.
static bool follow_lists(const char *from, SplitOutcome *outcome, Progress *progress, Error *error)
{
    Split *split = outcome->split;
    const Dataset *dataset = split->dataset;
    g_autofree Part *parts = g_new0(Part, dataset->photo_count);
    if (!split_given_read(dataset->db, dataset, from, parts, &outcome->skipped_names, progress,
                          error))
        return false;
    double sizes[PART_COUNT] = {0};
    for (int i = 0; i < dataset->photo_count; i++) {
        const Photo *photo = &dataset->photos[i];
        Placement *placement = &split->placements[i];
        const bool matters = photo->state == STATE_LABELLED || parts[i] != PART_NONE;
        if (matters && placement->part != PART_NONE && placement->part != parts[i])
            return fail_to_change("--from", error);
        if (parts[i] != PART_NONE) {
            placement->part = parts[i];
            sizes[parts[i]] += photo->state == STATE_LABELLED;
        } else if (awaits_part(split, photo)) {
            placement->left_out = LEFT_UNLISTED;
        }
    }
    if (sum_of(sizes) == 0)
        return fail(error, "%s: names no labelled photo of this dataset", from);
    if (sizes[PART_TRAIN] == 0)
        progress_note(progress, "%s: names no labelled photo for train", from);
    if (outcome->is_new)
        memcpy(split->settings.sizes, sizes, sizeof sizes);
    return true;
}

// `before` is by photo. `old_id` is that of the split which was current then.
static bool store(int64_t old_id, const Placement *before, SplitOutcome *outcome, Error *error)
{
    Split *split = outcome->split;
    const Dataset *dataset = split->dataset;
    const Placement *now = split->placements;
    Db *db = dataset->db;
    int placed_before = 0;
    bool changed = outcome->is_new;
    for (int i = 0; i < dataset->photo_count; i++) {
        placed_before += before[i].part != PART_NONE;
        changed |= before[i].part != now[i].part || before[i].left_out != now[i].left_out;
    }
    if (!changed)
        return true;
    if (!db_begin(db, error))
        return false;
    if (db_split_is_newer(db, old_id, outcome->is_new ? G_MAXINT : placed_before)) {
        db_rollback(db);
        return fail_as(error, ERROR_BUSY,
                       "another cit changed the split meanwhile; run this again");
    }
    if (outcome->is_new)
        split->id = db_add_split(db, &split->settings);
    for (int i = 0; i < dataset->photo_count; i++) {
        const Photo *photo = &dataset->photos[i];
        if (now[i].part != before[i].part) {
            db_place_photo(split, photo);
            outcome->placed += photo->state == STATE_LABELLED;
        } else if (now[i].left_out != before[i].left_out) {
            db_leave_out_photo(split, photo);
        }
    }
    if (outcome->grouping.overlap)
        overlaps_store(split, outcome->grouping.overlap, outcome->grouping.near);
    return db_commit(db, error);
}

static void count_left_out(SplitOutcome *outcome, Progress *progress)
{
    const Dataset *dataset = outcome->split->dataset;
    LimitedNotes bridges = {.progress = progress};
    for (int i = 0; i < dataset->photo_count; i++) {
        const Photo *photo = &dataset->photos[i];
        const Placement *placement = &outcome->split->placements[i];
        if (photo->state != STATE_LABELLED || placement->part != PART_NONE)
            continue;
        outcome->left_out[placement->left_out]++;
        if (placement->left_out == LEFT_BRIDGE)
            limited_note(&bridges,
                         "%s is left out of the split: it belongs with photos of two "
                         "parts or folds, and would leak between them",
                         photo->path);
    }
    limited_notes_end(&bridges);
}

// Whoever sorted photos into train and test may well expect cit to follow that.
static void note_own_folders(const Dataset *dataset, Progress *progress)
{
    const size_t common = folders_in_common(dataset);
    unsigned parts = 0;
    for (int i = 0; i < dataset->photo_count; i++) {
        const Part part = part_of_folders(dataset->photos[i].path + common);
        if (part != PART_NONE && dataset->photos[i].state == STATE_LABELLED)
            parts |= 1U << part;
    }
    if (__builtin_popcount(parts) < 2)
        return;
    g_autofree char *stored = common ? g_strndup(dataset->photos[0].path, common) : g_strdup(".");
    g_autofree char *above = db_file_path(dataset->db, stored), *word = shell_word(above);
    progress_note(progress,
                  "This split ignores the folders named train, val or test. To follow them: "
                  "`cit-split --new --from %s`",
                  word);
}

// A pick may have been converted or shrunk for labelling, and itself never labelled.
static void extend_picks_to_near_copies(Split *split, const int *near)
{
    for (int i = 0; i < split->dataset->photo_count; i++)
        split->placements[near[i]].train_only |= split->placements[i].train_only;
    for (int i = 0; i < split->dataset->photo_count; i++)
        split->placements[i].train_only = split->placements[near[i]].train_only;
}

static void note_picks(const Split *split, Progress *progress)
{
    const SplitSettings *settings = &split->settings;
    const int picks = count_train_only(split);
    int sizes[PART_COUNT] = {0}, held_out = 0;
    for (int i = 0; i < split->dataset->photo_count; i++) {
        const Placement *placement = &split->placements[i];
        if (split->dataset->photos[i].state == STATE_LABELLED && placement->part != PART_NONE) {
            sizes[placement->part]++;
            held_out += placement->train_only && placement->part != PART_TRAIN;
        }
    }
    const double train_fraction = settings->sizes[PART_TRAIN] / sum_of(settings->sizes);
    const int lacking = train_fraction > 0 ? (int)(picks / train_fraction) - sizes[PART_TRAIN] -
                                                 sizes[PART_VAL] - sizes[PART_TEST]
                                           : 0;
    if (held_out)
        progress_note(progress,
                      "Photos of val or test that a model picked, and so are no "
                      "fair sample: %d.",
                      held_out);
    else if (lacking > 0)
        progress_note(progress,
                      "With %s that a model picked in train only, val has %d "
                      "and test %d. To fill those, label `cit-prelabel --next %d`.",
                      counted(picks, "photo"), sizes[PART_VAL], sizes[PART_TEST], lacking);
}

// Keeps the current split, which `outcome` holds, or puts a new one in its place.
static bool choose_settings(const SplitRequest *request, SplitOutcome *outcome, Error *error)
{
    const Dataset *dataset = outcome->split->dataset;
    outcome->is_new = request->replace || !outcome->split->id;
    if (!outcome->is_new) {
        const char *option = differing_option(request, &outcome->split->settings);
        return !option || fail_to_change(option, error);
    }
    split_free(outcome->split);
    outcome->split = split_new(dataset);
    g_free(outcome->split->settings.group_by);
    outcome->split->settings = settings_for(request);
    bool labelled = false;
    for (int i = 0; i < dataset->photo_count; i++)
        labelled |= dataset->photos[i].state == STATE_LABELLED;
    return labelled || fail(error, "no photo is labelled, so there is nothing to split; "
                                   "`cit-status` names the next step");
}

static bool find_groups(SplitOutcome *outcome, Progress *progress, Error *error)
{
    Split *split = outcome->split;
    g_auto(Duplicates) duplicates = duplicates_stored_or_found(split);
    extend_picks_to_near_copies(split, duplicates.near);
    const GroupingRequest request = {split, &duplicates, .rules = split->settings.group_by};
    if (!grouping_find(&request, &outcome->grouping, progress, error))
        return false;
    if (!outcome->is_new || split->settings.method == SPLIT_FROM_USER)
        return true;
    return stretches_cut(split, &duplicates, &outcome->grouping, error);
}

bool split_run(const Dataset *dataset, const SplitRequest *request, SplitOutcome *outcome,
               Progress *progress, Error *error)
{
    outcome->split = split_load(dataset, 0, error);
    if (!outcome->split)
        return false;
    const int64_t old_id = outcome->split->id;
    if (!choose_settings(request, outcome, error))
        return false;
    g_autofree Placement *before =
        g_memdup2(outcome->split->placements, dataset->photo_count * sizeof *before);
    if (request->from && !follow_lists(request->from, outcome, progress, error))
        return false;
    if (!find_groups(outcome, progress, error) ||
        !place_photos(outcome->split, &outcome->grouping, error) ||
        !store(old_id, before, outcome, error))
        return false;
    count_left_out(outcome, progress);
    note_picks(outcome->split, progress);
    if (outcome->is_new && !request->from)
        note_own_folders(dataset, progress);
    return true;
}

// A command that splits by itself has no option for fewer parts.
static bool check_enough_photos(const Dataset *dataset, Error *error)
{
    int labelled = 0;
    for (int i = 0; i < dataset->photo_count; i++)
        labelled += dataset->photos[i].state == STATE_LABELLED;
    return labelled == 0 || labelled >= PART_COUNT ||
           fail(error,
                "train, val and test need a photo each, and the dataset has %s; label more, "
                "or find fruit without training, with `cit-detect PHOTOS`",
                counted(labelled, "labelled photo"));
}

bool split_update(const Dataset *dataset, Progress *progress, Error *error)
{
    g_autoptr(Split) current = split_load(dataset, 0, error);
    if (!current || (!current->id && !check_enough_photos(dataset, error)))
        return false;
    g_auto(SplitOutcome) outcome = {0};
    if (!split_run(dataset, &(SplitRequest){0}, &outcome, progress, error))
        return false;
    if (outcome.is_new && outcome.left_out[LEFT_CUT])
        progress_note(progress, "Cut a long video into stretches, and left out %s between them",
                      counted(outcome.left_out[LEFT_CUT], "frame"));
    if (outcome.is_new)
        progress_note(progress, "Split %d photos 7:2:1, in %d groups; `cit-split` shows how",
                      outcome.placed, outcome.grouping.count);
    else
        progress_note(progress, "Placed %s in the split", counted(outcome.placed, "new photo"));
    return true;
}
