#include "dataset/screen/screen.h"

#include "dataset/load.h"
#include "dataset/photo_paths.h"
#include "db/census.h"

#include <string.h>

static ScreenRules rules_for(const ScreenRequest *request, const Dataset *dataset,
                             const bool *spared)
{
    Thresholds limits = screen_thresholds(dataset);
    if (!isnan(request->sharpness))
        limits.min_sharpness = request->sharpness;
    if (!isnan(request->highlights))
        limits.min_highlights = request->highlights;
    if (!isnan(request->blown))
        limits = (Thresholds){limits.min_sharpness, limits.min_highlights, request->blown, -1};
    return (ScreenRules){limits, request->kinds ? request->kinds : ~0U, request->labelled, spared};
}

static GArray *screen(Db *db, const Dataset *dataset, const GPtrArray *picked,
                      const ScreenRequest *request, Progress *progress, Error *error)
{
    g_autofree bool *spared = g_new(bool, dataset->photo_count + 1);
    memset(spared, true, (size_t)dataset->photo_count);
    for (guint i = 0; i < picked->len; i++)
        spared[(const Photo *)picked->pdata[i] - dataset->photos] = false;
    g_autoptr(Split) split = split_load(dataset, 0, error);
    if (!split || !db_kept_photos(db, dataset, spared, error))
        return NULL;
    const ScreenRules rules = rules_for(request, dataset, spared);
    int passed_over = 0;
    GArray *exclusions = screen_photos(split, &rules, &passed_over);
    if (rules.kinds != 1U << EXCLUDED_DUPLICATE)
        progress_note(progress,
                      "Thresholds: --min-sharpness %.2f --min-highlights %.2f --max-white %.2f",
                      rules.thresholds.min_sharpness, rules.thresholds.min_highlights,
                      fmin(rules.thresholds.max_blown, 1));
    if (passed_over)
        progress_note(
            progress,
            "Blurred or badly exposed, but labelled and so kept: %d. Hard cases belong in "
            "the test; --labelled sets them aside too.",
            passed_over);
    return exclusions;
}

static GArray *exclude_by_hand(const GPtrArray *picked, const char *reason)
{
    GArray *exclusions = exclusions_new();
    for (guint i = 0; i < picked->len; i++)
        g_array_append_vals(
            exclusions, &(Exclusion){picked->pdata[i], EXCLUDED_MANUAL, g_strdup(reason), NULL}, 1);
    return exclusions;
}

// A dry run does the same, then rolls back. `returned` counts the photos no longer excluded.
static bool apply(Db *db, const GArray *exclusions, const GPtrArray *picked,
                  const ScreenRequest *request, int *returned, Error *error)
{
    int before[STATE_COUNT], after[STATE_COUNT];
    if (!db_begin(db, error) || !db_count_states(db, before, error))
        return false;
    db_exclude(db, exclusions);
    for (guint i = 0; request->action == SCREEN_KEEP && i < picked->len; i++)
        db_keep_photo(db, picked->pdata[i]);
    if (request->action >= SCREEN_UNDO)
        db_undo_exclusions(db, request->action == SCREEN_UNDO_ALL);
    if (!db_count_states(db, after, error))
        return false;
    *returned = MAX(before[STATE_EXCLUDED] - after[STATE_EXCLUDED], 0);
    if (request->dry_run)
        db_rollback(db);
    return request->dry_run || db_commit(db, error);
}

bool screen_run(Db *db, const ScreenRequest *request, ScreenOutcome *outcome, Progress *progress,
                Error *error)
{
    // A second cit-screen would set the same photos aside again, and --undo would not free them.
    if (!db_take_turn(db, progress, error))
        return false;
    const Dataset *dataset = outcome->dataset = dataset_load(db, LOAD_LABELS, progress, error);
    g_autoptr(GPtrArray) picked = dataset ? photos_at(db, dataset, request->paths, error) : NULL;
    if (!picked)
        return false;
    if (request->action == SCREEN_BY_RULES)
        outcome->exclusions = screen(db, dataset, picked, request, progress, error);
    else if (request->action == SCREEN_EXCLUDE)
        outcome->exclusions = exclude_by_hand(picked, request->reason);
    else
        outcome->exclusions = exclusions_new();
    return outcome->exclusions &&
           apply(db, outcome->exclusions, picked, request, &outcome->returned, error);
}

void screen_outcome_clear(ScreenOutcome *outcome)
{
    g_clear_pointer(&outcome->exclusions, g_array_unref);
    g_clear_pointer(&outcome->dataset, dataset_free);
}
