#include "cli/split_summary.h"

#include "base/words.h"
#include "cli/json.h"
#include "reports/split_table.h"

enum { LEAKS_SHOWN = 5 };

// By LinkKind.
static const struct {
    const char *key, *words;
} links[] = {
    {"copies", "as exact copies"},
    {"near_copies", "as copies or near-copies"},
    {"overlaps", "in all by their pixels or video: also as frames, tiles or altered copies"},
    {"families", "in all, with the photos named after the same source"},
    {"folders", "by their folder"},
    {"patterns", "by the pattern"},
};

// By LeftOut.
static const struct {
    const char *key, *words;
} reasons[] = {
    [LEFT_BRIDGE] = {"bridge", "that would leak between two parts"},
    [LEFT_SPARE] = {"spare", "beyond --counts"},
    [LEFT_UNLISTED] = {"unlisted", "that your split does not name"},
    [LEFT_PICKED] = {"picked", "picked for train only, but grouped with val or test"},
    [LEFT_CUT] = {"cut", "between the stretches of a long video, which they would join"},
};

static const Tally *totals_of(const GArray *rows)
{
    return g_array_index(rows, SplitRow, rows->len - 1).parts;
}

static void print_sizes(const SplitOutcome *outcome, const Tally *totals)
{
    const double *wanted = outcome->split->settings.sizes;
    const int photos = MAX(1, totals[0].photos + totals[1].photos + totals[2].photos);
    printf("Split %" G_GINT64_FORMAT, outcome->split->id);
    if (!outcome->is_new && outcome->placed)
        printf(", with %s", counted(outcome->placed, "new photo"));
    else if (!outcome->is_new)
        printf(", unchanged");
    bool missed = false;
    for (int part = 0; part < PART_COUNT; part++) {
        const double fraction = wanted[part] / (wanted[0] + wanted[1] + wanted[2]);
        printf("%s %d %s (%.1f%%)", part ? "," : ":", totals[part].photos, PART_NAMES[part],
               100.0 * totals[part].photos / photos);
        missed |= fabs(totals[part].photos - fraction * photos) >= 1;
    }
    printf(".\n");
    if (missed && outcome->is_new)
        printf("That is as near to %g:%g:%g as whole groups%s allow.\n", wanted[0], wanted[1],
               wanted[2],
               count_train_only(outcome->split) ? ", and the picks that join train only," : "");
    for (int reason = LEFT_BRIDGE; reason < LEFT_KINDS; reason++)
        if (outcome->left_out[reason])
            printf("Left out: %s %s.\n", counted(outcome->left_out[reason], "labelled photo"),
                   reasons[reason].words);
}

static void print_grouping(const Grouping *grouping)
{
    if (grouping->largest <= 1)
        printf("Grouping: %s, each on its own.\n", counted(grouping->count, "photo"));
    else
        printf("Grouping: %s of up to %d photos. Photos tied to another:\n",
               counted(grouping->count, "group"), grouping->largest);
    for (int kind = 0; kind < LINK_KINDS; kind++) {
        const bool includes_last = kind > LINK_COPIES && kind <= LINK_FAMILIES;
        if (grouping->linked[kind] > (includes_last ? grouping->linked[kind - 1] : 0))
            printf("  %d %s\n", grouping->linked[kind], links[kind].words);
    }
    if (grouping->unmatched)
        printf("The pattern does not match the stems of %s.\n",
               counted(grouping->unmatched, "photo"));
}

static void print_leaks(const GArray *leaks)
{
    int by_part[PART_COUNT] = {0};
    for (guint i = 0; i < leaks->len; i++)
        by_part[g_array_index(leaks, Leak, i).part]++;
    printf("\nLeaks: %d val and %d test photos share a group with a photo of an earlier part, and "
           "will flatter the scores.\n",
           by_part[PART_VAL], by_part[PART_TEST]);
    for (guint i = 0; i < MIN(leaks->len, LEAKS_SHOWN); i++) {
        const Leak leak = g_array_index(leaks, Leak, i);
        printf("  %s (%s) %s %s (%s)\n", leak.photo->path, PART_NAMES[leak.part],
               leak.photo->hash == leak.source->hash ? "is a copy of" : "belongs with",
               leak.source->path, PART_NAMES[leak.source_part]);
    }
    printf(
        "`cit-split --json` lists them all, and `cit-split --new` makes a split without leaks.\n");
}

void split_print_text(const SplitOutcome *outcome, const GArray *leaks)
{
    g_autoptr(GArray) rows = split_rows(outcome->split);
    print_sizes(outcome, totals_of(rows));
    const int fold_count = outcome->split->settings.folds;
    g_autofree Tally *folds = g_new0(Tally, fold_count);
    fold_tallies(outcome->split, folds, fold_count);
    for (int i = 0; i < fold_count; i++)
        printf("%s %d%s", i ? "," : "Folds of train and val:", folds[i].photos,
               i + 1 < fold_count ? "" : " photos.\n");
    print_grouping(&outcome->grouping);
    printf("\n");
    split_rows_print(rows, outcome->split->dataset, stdout);
    if (leaks->len)
        print_leaks(leaks);
}

static json_t *json_tally(Tally tally)
{
    return json_pack("{si si}", "photos", tally.photos, "fruit", tally.fruit);
}

static json_t *json_rows(const GArray *rows, const Dataset *dataset)
{
    json_t *list = json_array();
    for (guint i = 0; i < rows->len; i++) {
        const SplitRow *row = &g_array_index(rows, SplitRow, i);
        json_t *object = json_pack(
            "{so so}", "subset",
            json_text(row->subset == SUBSET_NONE ? NULL : SUBSET_NAMES[row->subset]), "class",
            json_text(row->class_index < 0 ? NULL : dataset->classes[row->class_index]));
        for (int part = 0; part < PART_COUNT; part++) {
            json_t *cell = json_tally(row->parts[part]);
            json_object_set_new(cell, "too_small",
                                json_boolean(split_cell_is_small(rows, row, part)));
            json_object_set_new(object, PART_NAMES[part], cell);
        }
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *json_leaks(const GArray *leaks)
{
    json_t *list = json_array();
    for (guint i = 0; i < leaks->len; i++) {
        const Leak leak = g_array_index(leaks, Leak, i);
        json_array_append_new(list, json_pack("{so ss so ss}", "path", json_text(leak.photo->path),
                                              "split", PART_NAMES[leak.part], "with",
                                              json_text(leak.source->path), "with_split",
                                              PART_NAMES[leak.source_part]));
    }
    return list;
}

void split_print_json(const SplitOutcome *outcome, const GArray *leaks)
{
    g_autoptr(GArray) rows = split_rows(outcome->split);
    const Tally *totals = totals_of(rows);
    json_t *linked = json_object(), *left_out = json_object(), *fold_list = json_array();
    for (int kind = 0; kind < LINK_KINDS; kind++)
        json_object_set_new(linked, links[kind].key, json_integer(outcome->grouping.linked[kind]));
    for (int reason = LEFT_BRIDGE; reason < LEFT_KINDS; reason++)
        json_object_set_new(left_out, reasons[reason].key, json_integer(outcome->left_out[reason]));
    g_autofree Tally *folds = g_new0(Tally, outcome->split->settings.folds);
    fold_tallies(outcome->split, folds, outcome->split->settings.folds);
    for (int i = 0; i < outcome->split->settings.folds; i++)
        json_array_append_new(fold_list, json_tally(folds[i]));
    json_print_line(json_pack(
        "{sI sb si si si si so so si si so so so}", "id", (json_int_t)outcome->split->id, "new",
        outcome->is_new, "placed", outcome->placed, "train", totals[PART_TRAIN].photos, "val",
        totals[PART_VAL].photos, "test", totals[PART_TEST].photos, "left_out", left_out, "folds",
        fold_list, "groups", outcome->grouping.count, "largest_group", outcome->grouping.largest,
        "linked", linked, "rows", json_rows(rows, outcome->split->dataset), "leaks",
        json_leaks(leaks)));
}
