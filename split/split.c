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
    split_settings_clear(&outcome->settings);
    grouping_clear(&outcome->grouping);
}

static double sum_of(const double *sizes)
{
    return sizes[PART_TRAIN] + sizes[PART_VAL] + sizes[PART_TEST];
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
static bool follow_lists(Db *db, Dataset *dataset, const char *from, LeftOut *left_out,
                         SplitOutcome *outcome, Progress *progress, Error *error)
{
    g_autofree Part *parts = g_new0(Part, dataset->photo_count);
    if (!split_given_read(db, dataset, from, parts, &outcome->skipped_names, progress, error))
        return false;
    double sizes[PART_COUNT] = {0};
    for (int i = 0; i < dataset->photo_count; i++) {
        Photo *photo = &dataset->photos[i];
        const bool matters = photo->state == STATE_LABELLED || parts[i] != PART_NONE;
        if (matters && photo->part != PART_NONE && photo->part != parts[i])
            return fail_to_change("--from", error);
        if (parts[i] == PART_NONE) {
            left_out[i] = photo_awaits_part(photo, left_out[i]) ? LEFT_UNLISTED : left_out[i];
            continue;
        }
        photo->part = parts[i];
        sizes[parts[i]] += photo->state == STATE_LABELLED;
    }
    if (sum_of(sizes) == 0)
        return fail(error, "%s: names no labelled photo of this dataset", from);
    if (sizes[PART_TRAIN] == 0)
        progress_note(progress, "%s: names no labelled photo for train", from);
    if (outcome->is_new)
        memcpy(outcome->settings.sizes, sizes, sizeof sizes);
    return true;
}

// `was_placed` and `was_left` are by photo, as things stood before.
static bool store(Db *db, Dataset *dataset, int64_t old_split, const bool *was_placed,
                  const LeftOut *was_left, const LeftOut *left_out, SplitOutcome *outcome,
                  Error *error)
{
    int placed_before = 0;
    bool changed = outcome->is_new;
    for (int i = 0; i < dataset->photo_count; i++) {
        placed_before += was_placed[i];
        changed |=
            was_placed[i] != (dataset->photos[i].part != PART_NONE) || was_left[i] != left_out[i];
    }
    if (!changed)
        return true;
    if (!db_begin(db, error))
        return false;
    if (db_split_is_newer(db, old_split, outcome->is_new ? G_MAXINT : placed_before)) {
        db_rollback(db);
        return fail(error, "another cit changed the split meanwhile; run this again");
    }
    if (outcome->is_new)
        dataset->split = db_add_split(db, &outcome->settings);
    for (int i = 0; i < dataset->photo_count; i++) {
        const Photo *photo = &dataset->photos[i];
        if (photo->part != PART_NONE && !was_placed[i]) {
            db_place_photo(db, dataset->split, photo);
            outcome->placed += photo->state == STATE_LABELLED;
        } else if (left_out[i] != was_left[i]) {
            db_leave_out_photo(db, dataset->split, photo, left_out[i]);
        }
    }
    if (outcome->grouping.overlap)
        overlaps_store(dataset, outcome->grouping.overlap, outcome->grouping.near);
    return db_commit(db, error);
}

static void count_left_out(const Dataset *dataset, const LeftOut *left_out, SplitOutcome *outcome,
                           Progress *progress)
{
    LimitedNotes bridges = {.progress = progress};
    for (int i = 0; i < dataset->photo_count; i++) {
        const Photo *photo = &dataset->photos[i];
        if (photo->state != STATE_LABELLED || photo->part != PART_NONE)
            continue;
        outcome->left_out[left_out[i]]++;
        if (left_out[i] == LEFT_BRIDGE)
            limited_note(&bridges,
                         "%s is left out of the split: it belongs with photos of two "
                         "parts or folds, and would leak between them",
                         photo->path);
    }
    limited_notes_end(&bridges);
}

// Whoever sorted photos into train and test may well expect cit to follow that.
static void note_own_folders(const Db *db, const Dataset *dataset, Progress *progress)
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
    g_autofree char *above = db_file_path(db, stored), *word = shell_word(above);
    progress_note(progress,
                  "This split ignores the folders named train, val or test. To follow them: "
                  "`cit-split --new --from %s`",
                  word);
}

// A pick may have been converted or shrunk for labelling, and itself never labelled.
static void extend_picks_to_near_copies(Dataset *dataset, const int *near)
{
    for (int i = 0; i < dataset->photo_count; i++)
        dataset->photos[near[i]].train_only |= dataset->photos[i].train_only;
    for (int i = 0; i < dataset->photo_count; i++)
        dataset->photos[i].train_only = dataset->photos[near[i]].train_only;
}

static void note_picks(const Dataset *dataset, const SplitSettings *settings, Progress *progress)
{
    const int picks = count_train_only(dataset);
    int sizes[PART_COUNT] = {0}, held_out = 0;
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++)
        if (photo->state == STATE_LABELLED && photo->part != PART_NONE) {
            sizes[photo->part]++;
            held_out += photo->train_only && photo->part != PART_TRAIN;
        }
    const double train_share = settings->sizes[PART_TRAIN] / sum_of(settings->sizes);
    const int lacking = train_share > 0 ? (int)(picks / train_share) - sizes[PART_TRAIN] -
                                              sizes[PART_VAL] - sizes[PART_TEST]
                                        : 0;
    if (held_out)
        progress_note(progress,
                      "Photos of val or test that were picked for a model's doubts, and so are no "
                      "fair sample: %d.",
                      held_out);
    else if (lacking > 0)
        progress_note(progress,
                      "With %s picked for a model's doubts in train only, val has %d "
                      "and test %d. To fill those, label `cit-prelabel --next %d --random`.",
                      counted(picks, "photo"), sizes[PART_VAL], sizes[PART_TEST], lacking);
}

static bool choose_settings(Db *db, Dataset *dataset, const SplitRequest *request,
                            LeftOut *left_out, SplitOutcome *outcome, Error *error)
{
    outcome->is_new = request->replace || !dataset->split;
    if (!outcome->is_new) {
        if (!db_load_split(db, dataset, &outcome->settings, left_out, error))
            return false;
        const char *option = differing_option(request, &outcome->settings);
        return !option || fail_to_change(option, error);
    }
    outcome->settings = settings_for(request);
    dataset_drop_split(dataset);
    bool labelled = false;
    for (int i = 0; i < dataset->photo_count; i++)
        labelled |= dataset->photos[i].state == STATE_LABELLED;
    return labelled || fail(error, "no photo is labelled, so there is nothing to split; "
                                   "`cit-status` names the next step");
}

static bool find_groups(Dataset *dataset, LeftOut *left_out, SplitOutcome *outcome,
                        Progress *progress, Error *error)
{
    const SplitSettings *settings = &outcome->settings;
    g_auto(Duplicates) copies = duplicates_stored_or_found(dataset);
    extend_picks_to_near_copies(dataset, copies.near);
    if (!grouping_find(dataset, copies.exact, copies.near, settings->group_by, &outcome->grouping,
                       progress, error))
        return false;
    if (!outcome->is_new || settings->method == SPLIT_FROM_USER)
        return true;
    if (!stretches_cut(dataset, copies.exact, copies.near, settings, &outcome->grouping, error))
        return false;
    for (int i = 0; i < dataset->photo_count; i++)
        left_out[i] = dataset->photos[i].at_cut ? LEFT_CUT : left_out[i];
    return true;
}

bool split_run(Db *db, Dataset *dataset, const SplitRequest *request, SplitOutcome *outcome,
               Progress *progress, Error *error)
{
    const int count = dataset->photo_count;
    const int64_t old_split = dataset->split;
    g_autofree LeftOut *left_out = g_new0(LeftOut, count);
    if (!choose_settings(db, dataset, request, left_out, outcome, error))
        return false;
    g_autofree LeftOut *was_left = g_memdup2(left_out, count * sizeof *left_out);
    g_autofree bool *was_placed = g_new0(bool, count);
    for (int i = 0; i < count; i++)
        was_placed[i] = dataset->photos[i].part != PART_NONE;
    if (request->from &&
        !follow_lists(db, dataset, request->from, left_out, outcome, progress, error))
        return false;
    if (!find_groups(dataset, left_out, outcome, progress, error) ||
        !place_photos(dataset, &outcome->grouping, &outcome->settings, left_out, error) ||
        !store(db, dataset, old_split, was_placed, was_left, left_out, outcome, error))
        return false;
    count_left_out(dataset, left_out, outcome, progress);
    note_picks(dataset, &outcome->settings, progress);
    if (outcome->is_new && !request->from)
        note_own_folders(db, dataset, progress);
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

bool split_update(Db *db, Dataset *dataset, Progress *progress, Error *error)
{
    g_auto(SplitSettings) settings = {0};
    g_autofree LeftOut *left_out = g_new0(LeftOut, dataset->photo_count);
    if (!db_load_split(db, dataset, &settings, left_out, error))
        return false;
    bool waiting = !dataset->split;
    for (int i = 0; i < dataset->photo_count; i++)
        waiting |= photo_awaits_part(&dataset->photos[i], left_out[i]);
    if (!waiting)
        return true;
    g_auto(SplitOutcome) outcome = {0};
    if ((!dataset->split && !check_enough_photos(dataset, error)) ||
        !split_run(db, dataset, &(SplitRequest){0}, &outcome, progress, error))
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
