#include "dataset/check/check.h"

#include "occlusion/overlap.h"
#include "split/given.h"
#include "split/place.h"

static bool take_parts_from_folders(Split *split)
{
    const Dataset *dataset = split->dataset;
    const size_t common = folders_in_common(dataset);
    bool any = false;
    for (int i = 0; i < dataset->photo_count; i++) {
        split->placements[i].part = part_of_folders(dataset->photos[i].path + common);
        any |= split->placements[i].part != PART_NONE;
    }
    return any;
}

// The closest tie is named: a copy before a near-copy before the rest of a group.
static void add_leaks(const Split *split, const Duplicates *duplicates, const Grouping *grouping,
                      Findings *findings)
{
    const Dataset *dataset = split->dataset;
    const Grouping ties[] = {{.group = duplicates->exact}, {.group = duplicates->near}, *grouping};
    const char *const words[] = {"a copy of", "nearly the same as",
                                 "from the same video, source photo or group as"};
    g_autofree bool *named = g_new0(bool, dataset->photo_count + 1);
    for (size_t tie = 0; tie < G_N_ELEMENTS(ties); tie++) {
        g_autoptr(GArray) leaks = leaks_find(split, &ties[tie]);
        for (guint i = 0; i < leaks->len; i++) {
            const Leak *leak = &g_array_index(leaks, Leak, i);
            if (named[leak->photo - dataset->photos])
                continue;
            named[leak->photo - dataset->photos] = true;
            findings->copies_of_train += tie == 0 && leak->source_part == PART_TRAIN;
            problem_add(findings->problems, PROBLEM_LEAK, leak->photo->path, leak->source,
                        "in %s, but %s %s, in %s", PART_NAMES[leak->part], words[tie],
                        leak->source->path, PART_NAMES[leak->source_part]);
        }
    }
}

// Fills `duplicates` on the way.
static bool find_leaks(const Dataset *dataset, Duplicates *duplicates, Findings *findings,
                       Error *error)
{
    g_autoptr(Split) split = split_load(dataset, 0, error);
    if (!split)
        return false;
    findings->split_by_folders = !split->id && take_parts_from_folders(split);
    if (!split->id && !findings->split_by_folders) {
        *duplicates = duplicates_find(dataset);
        return true;
    }
    g_auto(Grouping) grouping = {0};
    if (!grouping_for_leaks(split, duplicates, &grouping, NULL, error))
        return false;
    add_leaks(split, duplicates, &grouping, findings);
    for (int i = 0; i < dataset->photo_count; i++)
        findings->held_out +=
            dataset->photos[i].state == STATE_LABELLED && split->placements[i].part > PART_TRAIN;
    return true;
}

static int by_kind_and_path(const void *left, const void *right)
{
    const Problem *a = left, *b = right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : g_strcmp0(a->path, b->path);
}

bool check_dataset(Db *db, const Dataset *dataset, Findings *findings, Error *error)
{
    *findings = (Findings){.problems = problems_new()};
    g_auto(Duplicates) duplicates = {0};
    if (!problems_of_files(db, dataset, findings->problems, error) ||
        !find_leaks(dataset, &duplicates, findings, error))
        return false;
    problems_of_duplicates(dataset, &duplicates, findings->problems);
    problems_of_labels(dataset, SLIP_IOU, findings->problems);
    g_array_sort(findings->problems, by_kind_and_path);
    for (guint i = 0; i < findings->problems->len; i++)
        findings->counts[g_array_index(findings->problems, Problem, i).kind]++;
    return true;
}

void findings_clear(Findings *findings)
{
    g_clear_pointer(&findings->problems, g_array_unref);
}

json_t *findings_json(const Findings *findings)
{
    json_t *counts = json_object(), *problems = json_array();
    for (int kind = 0; kind < PROBLEM_KINDS; kind++)
        json_object_set_new(counts, PROBLEM_INFO[kind].name, json_integer(findings->counts[kind]));
    for (guint i = 0; i < findings->problems->len; i++) {
        const Problem *problem = &g_array_index(findings->problems, Problem, i);
        json_array_append_new(
            problems,
            json_pack("{ss so so so ss?}", "kind", PROBLEM_INFO[problem->kind].name, "path",
                      json_text(problem->path), "message", json_text(problem->message), "photo",
                      json_text(problem->other ? problem->other->path : NULL), "remedy",
                      PROBLEM_INFO[problem->kind].remedy));
    }
    return json_pack("{so so}", "counts", counts, "problems", problems);
}
