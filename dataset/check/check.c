#include "dataset/check/check.h"

#include "occlusion/overlap.h"
#include "split/given.h"
#include "split/place.h"

static bool take_parts_from_folders(Dataset *dataset)
{
    const size_t common = folders_in_common(dataset);
    bool any = false;
    for (Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count; photo++) {
        photo->part = part_of_folders(photo->path + common);
        any |= photo->part != PART_NONE;
    }
    return any;
}

// The closest tie is named: a copy before a near-copy before the rest of a group.
static void add_leaks(const Dataset *dataset, const Duplicates *duplicates,
                      const Grouping *grouping, Findings *findings)
{
    const Grouping ties[] = {{.group = duplicates->exact}, {.group = duplicates->near}, *grouping};
    const char *const words[] = {"a copy of", "nearly the same as",
                                 "from the same video, source photo or group as"};
    g_autofree bool *named = g_new0(bool, dataset->photo_count + 1);
    for (size_t tie = 0; tie < G_N_ELEMENTS(ties); tie++) {
        g_autoptr(GArray) leaks = leaks_find(dataset, &ties[tie]);
        for (guint i = 0; i < leaks->len; i++) {
            const Leak *leak = &g_array_index(leaks, Leak, i);
            if (named[leak->photo - dataset->photos])
                continue;
            named[leak->photo - dataset->photos] = true;
            findings->copies_of_train += tie == 0 && leak->source->part == PART_TRAIN;
            problem_add(findings->problems, PROBLEM_LEAK, leak->photo->path, leak->source,
                        "in %s, but %s %s, in %s", PART_NAMES[leak->photo->part], words[tie],
                        leak->source->path, PART_NAMES[leak->source->part]);
        }
    }
}

static bool find_leaks(Db *db, Dataset *dataset, const Duplicates *duplicates, Findings *findings,
                       Error *error)
{
    g_auto(SplitSettings) settings = {0};
    g_autofree LeftOut *left_out = g_new0(LeftOut, dataset->photo_count + 1);
    findings->split_by_folders = !dataset->split && take_parts_from_folders(dataset);
    if (!dataset->split && !findings->split_by_folders)
        return true;
    if (dataset->split && !db_load_split(db, dataset, &settings, left_out, error))
        return false;
    // A split made with --group-by none still leaks by the default rules.
    const bool own_rules = settings.group_by && !g_str_equal(settings.group_by, "none");
    g_auto(Grouping) grouping = {0};
    if (!grouping_find(dataset, duplicates->exact, duplicates->near,
                       own_rules ? settings.group_by : "", &grouping, NULL, error))
        return false;
    add_leaks(dataset, duplicates, &grouping, findings);
    for (Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count; photo++)
        findings->held_out += photo->state == STATE_LABELLED && photo->part > PART_TRAIN;
    return true;
}

static int by_kind_and_path(const void *left, const void *right)
{
    const Problem *a = left, *b = right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : g_strcmp0(a->path, b->path);
}

bool check_dataset(Db *db, Dataset *dataset, Findings *findings, Error *error)
{
    *findings = (Findings){.problems = problems_new()};
    g_auto(Duplicates) duplicates = duplicates_find(dataset);
    if (!problems_of_files(db, dataset, findings->problems, error) ||
        !find_leaks(db, dataset, &duplicates, findings, error))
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
