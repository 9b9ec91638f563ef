#include "reports/report.h"

#include "reports/bands.h"

#include <string.h>

#define UNTAGGED "(none)"

const Scores NO_SCORES = {0, NAN, NAN, NAN, NAN, NAN, NAN, {NAN, NAN, NAN, NAN}};

// Some of the evaluation's photos and fruit, on the way to becoming a row.
typedef struct {
    const Matches *matches;
    const Photo *const *photos;
    const int64_t *groups;
    Slice slice;
} Selection;

// A row in the making: its key, the keys still to be crossed with it, and its values so far.
typedef struct {
    Report *report;
    ReportOptions options;
    const char *by;
    char *const *keys_left;
    const char *name;
} Breakdown;

static GStrv crossed_keys(const char *by)
{
    GStrv keys = g_strsplit(by, ",", -1);
    for (int i = 0; keys[i]; i++)
        g_strstrip(keys[i]);
    return keys;
}

static bool is_key(const char *key, const char *name)
{
    return g_ascii_strcasecmp(key, name) == 0;
}

static bool check_key(const Dataset *dataset, const char *key, Error *error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    static const char *const built_in[] = {"subset", "class", "size"};
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        g_ptr_array_add(known, (char *)built_in[i]);
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++)
        for (int i = 0; i < photo->tag_count; i++)
            if (!g_ptr_array_find_with_equal_func(known, photo->tags[i].key, g_str_equal, NULL))
                g_ptr_array_add(known, (char *)photo->tags[i].key);
    for (guint i = 0; i < known->len; i++)
        if (is_key(key, known->pdata[i]))
            return true;
    for (FractionKind kind = 0; kind < FRACTION_KINDS; kind++) {
        if (is_key(key, FRACTION_NAMES[kind]))
            return fail_usage(
                error,
                "--by %s is of each fruit, and cannot be crossed; give it alone, or cross subset",
                key);
        g_ptr_array_add(known, (char *)FRACTION_NAMES[kind]);
    }
    g_ptr_array_add(known, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)known->pdata);
    return fail_usage(error, "--by takes one of %s, not '%s'; `cit-tag --set KEY=VALUE` adds a tag",
                      list, key);
}

bool report_check_keys(const Dataset *dataset, const char *const *keys, Error *error)
{
    for (; keys && *keys; keys++) {
        g_auto(GStrv) crossed = crossed_keys(**keys ? *keys : ",");
        for (int i = 0; crossed[i]; i++) {
            if (!check_key(dataset, crossed[i], error))
                return false;
            for (int j = 0; j < i; j++)
                if (is_key(crossed[i], crossed[j]))
                    return fail_usage(error, "--by cannot cross '%s' with itself", crossed[i]);
        }
    }
    return true;
}

bool report_keys_have_subset(const char *const *keys)
{
    for (; keys && *keys; keys++) {
        g_auto(GStrv) crossed = crossed_keys(*keys);
        for (int i = 0; crossed[i]; i++)
            if (is_key(crossed[i], "subset"))
                return true;
    }
    return false;
}

static void add_row(Breakdown breakdown, Selection selection)
{
    Report *report = breakdown.report;
    const int count = matches_photo_count(selection.matches);
    const bool some_fruit = selection.slice.one_class || selection.slice.size != SIZE_ANY;
    ReportRow row = {
        .by = g_strdup(breakdown.by),
        .slice = g_strdup(breakdown.name),
        .scores = score_slice(selection.matches, selection.slice, report->evaluation->threshold),
    };
    g_autofree int *fruit = matches_fruit_by_photo(selection.matches, selection.slice);
    for (int photo = 0; photo < count; photo++)
        row.photos += !some_fruit || fruit[photo];
    const Population population = {selection.groups, count, breakdown.options.seed};
    row.groups = population_groups(population, some_fruit ? fruit : NULL);
    if (report->has_intervals)
        row.resampled = resample_maps(population, selection.matches, selection.slice);
    for (MapKind kind = 0; kind < MAP_KINDS; kind++)
        row.interval[kind] = resampled_interval(row.resampled, kind);
    double curve[RECALL_POINTS];
    if (breakdown.options.curves && precision_curve(selection.matches, selection.slice, curve))
        row.curve = g_memdup2(curve, sizeof curve);
    g_array_append_val(report->rows, row);
}

static void break_down(Breakdown breakdown, Selection selection);

// Settles the next key at `value`, and goes on to the one after.
static void descend(Breakdown breakdown, const char *value, Selection selection)
{
    g_autofree char *name =
        breakdown.name ? g_strconcat(breakdown.name, ", ", value, NULL) : g_strdup(value);
    breakdown.name = name;
    breakdown.keys_left++;
    break_down(breakdown, selection);
}

static const char *photo_value(const Photo *photo, const char *key)
{
    if (is_key(key, "subset"))
        return SUBSET_NAMES[scored_subset(photo)];
    const char *value = photo_tag(photo, key);
    return value ? value : UNTAGGED;
}

// Subsets in the paper's order; otherwise numbers by value, as in row-2 before row-10.
static int by_value(const void *a, const void *b, void *key)
{
    for (int i = 0; is_key(key, "subset") && SUBSET_NAMES[i] && a != b; i++)
        if (a == SUBSET_NAMES[i] || b == SUBSET_NAMES[i])
            return a == SUBSET_NAMES[i] ? -1 : 1;
    return strverscmp(a, b);
}

static void break_down_photos(Breakdown breakdown, Selection selection)
{
    char *key = *breakdown.keys_left;
    const int count = matches_photo_count(selection.matches);
    g_autoptr(GTree) members = g_tree_new_full(by_value, key, NULL, (GDestroyNotify)g_array_unref);
    // The paper's five subsets have a row even when they are empty.
    const bool alone = !breakdown.name && !breakdown.keys_left[1];
    for (int i = 0; alone && is_key(key, "subset") && i < SUBSET_UNKNOWN; i++)
        g_tree_insert(members, (char *)SUBSET_NAMES[i], g_array_new(FALSE, FALSE, sizeof(int)));
    for (int photo = 0; photo < count; photo++) {
        char *value = (char *)photo_value(selection.photos[photo], key);
        if (!g_tree_lookup(members, value))
            g_tree_insert(members, value, g_array_new(FALSE, FALSE, sizeof(int)));
        g_array_append_val(g_tree_lookup(members, value), photo);
    }

    // The photos and their groups again, part after part.
    g_autofree int *part_of_photo = g_new(int, count);
    g_autofree const Photo **photos = g_new(const Photo *, count + 1);
    g_autofree int64_t *groups = g_new(int64_t, count + 1);
    int part = 0, at = 0;
    for (GTreeNode *node = g_tree_node_first(members); node;
         node = g_tree_node_next(node), part++) {
        const GArray *indices = g_tree_node_value(node);
        for (guint i = 0; i < indices->len; i++, at++) {
            const int photo = g_array_index(indices, int, i);
            part_of_photo[photo] = part;
            photos[at] = selection.photos[photo];
            groups[at] = selection.groups[photo];
        }
    }
    g_autoptr(GPtrArray) parts =
        matches_divide(selection.matches, selection.slice, part_of_photo, part);
    part = at = 0;
    for (GTreeNode *node = g_tree_node_first(members); node; node = g_tree_node_next(node)) {
        const Matches *matches = parts->pdata[part++];
        descend(breakdown, g_tree_node_key(node),
                (Selection){matches, photos + at, groups + at, selection.slice});
        at += matches_photo_count(matches);
    }
}

static void break_down(Breakdown breakdown, Selection selection)
{
    static const char *const size_names[SIZE_COUNT] = {NULL, "small", "medium", "large"};
    const Dataset *dataset = breakdown.report->evaluation->dataset;
    const char *key = *breakdown.keys_left;
    if (!key) {
        add_row(breakdown, selection);
    } else if (is_key(key, "class")) {
        selection.slice.one_class = true;
        for (int i = 0; i < dataset->class_count; i++) {
            selection.slice.class_index = i;
            descend(breakdown, dataset->classes[i], selection);
        }
    } else if (is_key(key, "size")) {
        for (FruitSize size = SIZE_SMALL; size < SIZE_COUNT; size++) {
            selection.slice.size = size;
            descend(breakdown, size_names[size], selection);
        }
    } else {
        break_down_photos(breakdown, selection);
    }
}

static void row_clear(void *row)
{
    g_free(((ReportRow *)row)->by);
    g_free(((ReportRow *)row)->slice);
    g_free(((ReportRow *)row)->resampled);
    g_free(((ReportRow *)row)->curve);
}

static void band_clear(void *band)
{
    row_clear(&((ReportBand *)band)->row);
}

// The rows without the grouped photos come in the same order, but some may be missing.
static void link_ungrouped_rows(Report *report)
{
    const GArray *others = (report->ungrouped ? report->ungrouped : report)->rows;
    for (guint i = 0, at = 0; i < report->rows->len; i++) {
        ReportRow *row = &g_array_index(report->rows, ReportRow, i);
        const ReportRow *other = &g_array_index(others, ReportRow, at);
        row->grouped = row->photos;
        if (at < others->len && g_str_equal(other->by, row->by) &&
            g_str_equal(other->slice, row->slice)) {
            row->ungrouped = other;
            row->grouped -= other->photos;
            at++;
        }
    }
    for (guint i = 0; i < report->bands->len; i++) {
        ReportRow *row = &g_array_index(report->bands, ReportBand, i).row;
        row->ungrouped = &ungrouped_band(report, i)->row;
        row->grouped = row->photos - row->ungrouped->photos;
    }
    // It also counts those that were left out.
    g_array_index(report->rows, ReportRow, 0).grouped = report->evaluation->grouped_with_train;
}

Report *report_new(const Evaluation *evaluation, ReportOptions options)
{
    Report *report = g_new(Report, 1);
    *report = (Report){.evaluation = evaluation,
                       .rows = g_array_new(FALSE, FALSE, sizeof(ReportRow)),
                       .bands = g_array_new(FALSE, FALSE, sizeof(ReportBand)),
                       .has_intervals = options.intervals,
                       .has_subsets = report_keys_have_subset(options.keys)};
    g_array_set_clear_func(report->rows, row_clear);
    g_array_set_clear_func(report->bands, band_clear);
    const Selection all = {evaluation->matches, evaluation->photos, evaluation->groups, {0}};
    add_row((Breakdown){report, options, "all", NULL, "all"}, all);
    for (const char *const *by = options.keys; by && *by; by++) {
        g_auto(GStrv) keys = crossed_keys(*by);
        break_down((Breakdown){report, options, *by, keys, NULL}, all);
    }
    for (FractionKind kind = FRACTION_OCCLUSION; options.bands && kind < FRACTION_KINDS; kind++) {
        for (int i = 0; i < BAND_COUNT; i++) {
            const ReportBand band = band_measure(evaluation, kind, i, options.seed);
            g_array_append_val(report->bands, band);
        }
    }
    options.curves = false;
    if (evaluation->ungrouped)
        report->ungrouped = report_new(evaluation->ungrouped, options);
    link_ungrouped_rows(report);
    return report;
}

void report_free(Report *report)
{
    g_clear_pointer(&report->ungrouped, report_free);
    g_array_unref(report->rows);
    g_array_unref(report->bands);
    g_free(report);
}

const char *report_part_name(const Report *report)
{
    return report->evaluation->part == PART_NONE ? "all" : PART_NAMES[report->evaluation->part];
}
