#include "dataset/check/problems.h"

#include "base/box_pairs.h"
#include "base/words.h"
#include "dataset/check/class_slips.h"
#include "dataset/check/doubtful_labels.h"
#include "db/photos.h"
#include "formats/class_name.h"
#include "ingest/likeness.h"

// From this likeness up two photos show things at the same places, and their boxes can be compared.
#define SAME_VIEW_LIKENESS 0.97

const ProblemKindInfo PROBLEM_INFO[PROBLEM_KINDS] = {
    {"leak", "Leaks between the parts of the split",
     "Scores on these photos flatter the model. `cit-split --new` makes a split without leaks."},
    {"unusable", "Files that cannot be used", NULL},
    {"missing", "Missing photos",
     "Restore them, or ingest the folder that they moved to. Their tags and split return with "
     "them."},
    {"disagreement", "Duplicates whose labels disagree",
     "Correct the labels, or set the worse photo aside with `cit-screen --exclude REASON PHOTO`."},
    {"class-slip", "Class names one slip apart", NULL},
    {"double-box", "Fruit that may be labelled twice", "Delete one box of each pair."},
    {"remark", "Label files that were repaired, not used or in doubt", NULL},
    {"duplicate", "Duplicates", "`cit-screen --only duplicates` keeps one of each."},
    {"near-duplicate", "Near-duplicates",
     "`cit-split` keeps them together, and `cit-screen --only duplicates` keeps the best of each."},
};

static void problem_clear(void *problem)
{
    g_free(((Problem *)problem)->path);
    g_free(((Problem *)problem)->message);
}

GArray *problems_new(void)
{
    GArray *problems = g_array_new(FALSE, FALSE, sizeof(Problem));
    g_array_set_clear_func(problems, problem_clear);
    return problems;
}

void problem_add(GArray *problems, ProblemKind kind, const char *path, const Photo *other,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const Problem problem = {kind, g_strdup(path), g_strdup_vprintf(format, arguments), other};
    va_end(arguments);
    g_array_append_val(problems, problem);
}

// The message without the stretch from its first number or file name to its last.
static char *cause_of(const char *message)
{
    g_auto(GStrv) words = g_strsplit(message, " ", -1);
    g_autoptr(GString) ending = g_string_new(NULL);
    GString *cause = g_string_new(NULL), *current = cause;
    for (char **word = words; *word; word++) {
        const char *dot = strchr(*word, '.');
        if (strpbrk(*word, "0123456789/") || (dot && dot[1]))
            current = g_string_truncate(ending, 0);
        else
            g_string_append_printf(current, "%s ", *word);
    }
    return g_string_free(g_string_append(cause, ending->str), FALSE);
}

static int larger_first(const void *left, const void *right)
{
    return (int)(*(GPtrArray *const *)right)->len - (int)(*(GPtrArray *const *)left)->len;
}

GPtrArray *problems_by_cause(const Problem *problems, int count)
{
    GPtrArray *findings = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_cause = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const Problem *problem = problems; problem < problems + count; problem++) {
        g_autofree char *cause =
            cause_of(PROBLEM_INFO[problem->kind].remedy ? "" : problem->message);
        GPtrArray *finding = g_hash_table_lookup(by_cause, cause);
        if (!finding) {
            finding = g_ptr_array_new();
            g_ptr_array_add(findings, finding);
            g_hash_table_insert(by_cause, g_steal_pointer(&cause), finding);
        }
        g_ptr_array_add(finding, (void *)problem);
    }
    g_ptr_array_sort(findings, larger_first);
    return findings;
}

static bool is_in_use(const Photo *photo)
{
    return photo->state != STATE_EXCLUDED && photo->state != STATE_MISSING;
}

bool problems_of_files(Db *db, const Dataset *dataset, GArray *problems, Error *error)
{
    g_autoptr(GArray) remarks = db_remarks(db, error);
    if (!remarks)
        return false;
    for (guint i = 0; i < remarks->len; i++) {
        const Remark *remark = &g_array_index(remarks, Remark, i);
        problem_add(problems, remark->set_aside ? PROBLEM_UNUSABLE : PROBLEM_REMARK, remark->path,
                    NULL, "%s", remark->message);
    }
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++)
        if (photo->state == STATE_MISSING)
            problem_add(problems, PROBLEM_MISSING, photo->path, NULL, "the file is gone");
    return true;
}

// On a photo of side 1, so that a resized copy's boxes are the same. The caller frees them.
static Box *unit_boxes(const Photo *photo)
{
    Box *boxes = g_new(Box, photo->fruit_count + 1);
    for (int i = 0; i < photo->fruit_count; i++)
        boxes[i] =
            box_transform(photo->fruit[i].box, 1.0 / photo->width, 1.0 / photo->height, 0, 0);
    return boxes;
}

static bool show_the_same_view(const Photo *a, const Photo *b)
{
    Descriptor a_descriptor, b_descriptor;
    descriptor_of(&a->signature, &a_descriptor);
    descriptor_of(&b->signature, &b_descriptor);
    return likeness(&a_descriptor, &b_descriptor) >= SAME_VIEW_LIKENESS;
}

static void compare_boxes(const Photo *photo, const Photo *other, GArray *problems)
{
    g_autofree Box *own = unit_boxes(photo), *others = unit_boxes(other);
    g_autoptr(GArray) pairs = box_pairs(own, photo->fruit_count, others, other->fruit_count, 0.5);
    box_pairs_keep_best(pairs);
    int reclassed = 0;
    for (guint i = 0; i < pairs->len; i++) {
        const BoxPair *pair = &g_array_index(pairs, BoxPair, i);
        reclassed += photo->fruit[pair->a].class_index != other->fruit[pair->b].class_index;
    }
    const int only_here = photo->fruit_count - (int)pairs->len;
    const int only_there = other->fruit_count - (int)pairs->len;
    if (only_here || only_there || reclassed)
        problem_add(problems, PROBLEM_DISAGREEMENT, photo->path, other,
                    "its labels differ from those of %s: %d only here, %d only there, %d of "
                    "another class",
                    other->path, only_here, only_there, reclassed);
}

static int class_difference(const Photo *a, const Photo *b, int class_index)
{
    int difference = 0;
    for (int i = 0; i < a->fruit_count; i++)
        difference += a->fruit[i].class_index == class_index;
    for (int i = 0; i < b->fruit_count; i++)
        difference -= b->fruit[i].class_index == class_index;
    return difference;
}

// Where the camera has moved, only the numbers of fruit can be compared.
static void compare_counts(const Photo *photo, const Photo *other, GArray *problems)
{
    bool differ = photo->fruit_count != other->fruit_count;
    for (int i = 0; i < photo->fruit_count && !differ; i++)
        if (i == 0 || photo->fruit[i].class_index != photo->fruit[i - 1].class_index)
            differ = class_difference(photo, other, photo->fruit[i].class_index) != 0;
    if (differ)
        problem_add(problems, PROBLEM_DISAGREEMENT, photo->path, other,
                    "its labels differ from those of %s: %s against %d%s", other->path,
                    counted(photo->fruit_count, "box"), other->fruit_count,
                    photo->fruit_count == other->fruit_count ? ", of other classes" : "");
}

// The first photo of its group that was offered so far, or NULL if that is this one.
static const Photo *earlier_in_group(const Photo **firsts, int group, const Photo *photo)
{
    if (!firsts[group])
        firsts[group] = photo;
    return firsts[group] == photo ? NULL : firsts[group];
}

void problems_of_duplicates(const Dataset *dataset, const Duplicates *duplicates, GArray *problems)
{
    const int count = dataset->photo_count;
    g_autofree const Photo **firsts = g_new0(const Photo *, 4 * count + 1);
    const Photo **labelled_firsts = firsts + 2 * count;
    for (int i = 0; i < count; i++) {
        const Photo *photo = &dataset->photos[i];
        if (!is_in_use(photo))
            continue;
        const int exact = duplicates->exact[i], near = count + duplicates->near[i];
        const Photo *original = earlier_in_group(firsts, exact, photo);
        const Photo *alike = earlier_in_group(firsts, near, photo);
        if (original)
            problem_add(problems, PROBLEM_DUPLICATE, photo->path, original, "a copy of %s",
                        original->path);
        else if (alike)
            problem_add(problems, PROBLEM_NEAR_DUPLICATE, photo->path, alike,
                        "nearly the same as %s", alike->path);
        if (photo->state != STATE_LABELLED)
            continue;
        original = earlier_in_group(labelled_firsts, exact, photo);
        alike = earlier_in_group(labelled_firsts, near, photo);
        if (original || (alike && show_the_same_view(photo, alike)))
            compare_boxes(photo, original ? original : alike, problems);
        else if (alike)
            compare_counts(photo, alike, problems);
    }
}

static void find_double_boxes(const Dataset *dataset, const Photo *photo, double max_iou,
                              GArray *problems)
{
    g_autofree Box *boxes = unit_boxes(photo);
    g_autoptr(GArray) pairs =
        box_pairs(boxes, photo->fruit_count, boxes, photo->fruit_count, max_iou);
    int last_named = -1;
    for (guint i = 0; i < pairs->len; i++) {
        const BoxPair *pair = &g_array_index(pairs, BoxPair, i);
        const Fruit *a = &photo->fruit[pair->a], *b = &photo->fruit[pair->b];
        if (pair->a <= pair->b || pair->a == last_named || box_iou(a->box, b->box) <= max_iou)
            continue;
        last_named = pair->a;
        problem_add(problems, PROBLEM_DOUBLE_BOX, photo->label_path, photo,
                    "two boxes (%s, %s) near %.0f, %.0f on %s have an IoU of %.2f",
                    dataset->classes[b->class_index], dataset->classes[a->class_index], a->box.xmin,
                    a->box.ymin, photo->path, pair->score);
    }
}

typedef struct {
    int boxes;
    int likely_meant; // a commoner class that is one slip away, or -1
} ClassUse;

static void find_class_slips(const Dataset *dataset, ClassUse *uses)
{
    for (int a = 0; a < dataset->class_count; a++)
        for (int b = 0; b < a; b++) {
            const int rare = uses[a].boxes <= uses[b].boxes ? a : b, common = a + b - rare;
            if (!class_is_slip_for(dataset->classes[rare], uses[rare].boxes,
                                   dataset->classes[common], uses[common].boxes))
                continue;
            if (uses[rare].likely_meant < 0 ||
                uses[common].boxes > uses[uses[rare].likely_meant].boxes)
                uses[rare].likely_meant = common;
        }
}

static void name_class_slips(const Dataset *dataset, const Photo *photo, const ClassUse *uses,
                             GArray *problems)
{
    for (int i = 0; i < photo->fruit_count; i++) {
        const int class = photo->fruit[i].class_index, meant = uses[class].likely_meant;
        bool named = meant < 0;
        for (int earlier = 0; earlier < i && !named; earlier++)
            named = photo->fruit[earlier].class_index == class;
        if (named)
            continue;
        g_autofree char *rename =
            g_strdup_printf("%s=%s", dataset->classes[class], dataset->classes[meant]);
        g_autofree char *quoted = g_shell_quote(rename);
        problem_add(problems, PROBLEM_CLASS_SLIP, photo->label_path, photo,
                    "'%s' (%d in all) looks like '%s' (%d); if it is, run `cit-ingest "
                    "--rename-class %s`",
                    dataset->classes[class], uses[class].boxes, dataset->classes[meant],
                    uses[meant].boxes, quoted);
    }
}

// Such as `ignored` or `ignore region`, which would be learnt as one more fruit.
static void name_regions_in_other_words(const Dataset *dataset, const ClassUse *uses,
                                        const Photo *photo, GArray *problems)
{
    for (int i = 0; i < photo->fruit_count; i++) {
        const char *name = dataset->classes[photo->fruit[i].class_index];
        if (g_ascii_strncasecmp(name, IGNORE_CLASS, strlen(IGNORE_CLASS)) != 0)
            continue;
        g_autofree char *rename = g_strconcat(name, "=" IGNORE_CLASS, NULL);
        g_autofree char *quoted = g_shell_quote(rename);
        problem_add(problems, PROBLEM_CLASS_SLIP, photo->label_path, photo,
                    "'%s' (%d in all) is learnt as a fruit; if it marks regions to ignore, run "
                    "`cit-ingest --rename-class %s`",
                    name, uses[photo->fruit[i].class_index].boxes, quoted);
        return;
    }
}

void problems_of_labels(const Dataset *dataset, double max_iou, GArray *problems)
{
    problems_of_turned_photos(dataset, problems);
    problems_of_empty_sets(dataset, problems);
    const Photo *end = dataset->photos + dataset->photo_count;
    g_autofree ClassUse *uses = g_new0(ClassUse, dataset->class_count + 1);
    for (int i = 0; i < dataset->class_count; i++)
        uses[i].likely_meant = -1;
    for (const Photo *photo = dataset->photos; photo < end; photo++)
        for (int i = 0; i < photo->fruit_count && photo->state == STATE_LABELLED; i++)
            uses[photo->fruit[i].class_index].boxes++;
    find_class_slips(dataset, uses);
    for (const Photo *photo = dataset->photos; photo < end; photo++)
        if (photo->state == STATE_LABELLED) {
            name_class_slips(dataset, photo, uses, problems);
            name_regions_in_other_words(dataset, uses, photo, problems);
            find_double_boxes(dataset, photo, max_iou, problems);
        }
}
