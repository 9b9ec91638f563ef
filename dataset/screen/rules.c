#include "dataset/screen/rules.h"

#include "base/order.h"
#include "ingest/duplicates.h"
#include "ingest/likeness.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

// Stricter than for keeping two photos in one part of a split, which loses neither.
#define REDUNDANT_LIKENESS 0.7

enum { MAX_VIEWS = 64 }; // that a photo is compared with: a fixed camera makes huge groups

static double quantile(const Dataset *dataset, size_t field, double fraction)
{
    g_autofree double *values = g_new0(double, dataset->photo_count + 1);
    size_t count = 0;
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++)
        if (photo->hash && photo->state != STATE_MISSING)
            values[count++] = G_STRUCT_MEMBER(double, &photo->quality, field);
    qsort(values, count, sizeof *values, doubles_ascending);
    return values[(size_t)(fraction * (double)count)];
}

// Each is set from the better photos, so that it holds even if most are bad, and is bounded, so
// that a set of good photos loses none.
Thresholds screen_thresholds(const Dataset *dataset)
{
    return (Thresholds){
        .min_sharpness = fmin(0.75, 0.42 * quantile(dataset, offsetof(Quality, sharpness), 0.75)),
        .min_highlights = fmin(0.35, 0.4 * quantile(dataset, offsetof(Quality, highlights), 0.75)),
        .max_blown = 0.4 + quantile(dataset, offsetof(Quality, blown), 0.25),
        .max_shadows = 0.4 + quantile(dataset, offsetof(Quality, shadows), 0.25),
    };
}

// Exposure comes first, since a black or white photo has no sharpness to speak of.
static Exclusion judge_quality(const Photo *photo, const ScreenRules *rules)
{
    const Quality *is = &photo->quality;
    const Thresholds *limit = &rules->thresholds;
    const bool exposure = rules->kinds >> EXCLUDED_EXPOSURE & 1;
    if (exposure && is->highlights < limit->min_highlights)
        return (Exclusion){photo, EXCLUDED_EXPOSURE,
                           g_strdup_printf("too dark: highlights of %.2f, under %.2f",
                                           is->highlights, limit->min_highlights),
                           NULL};
    if (exposure && is->blown > limit->max_blown && is->shadows > limit->max_shadows)
        return (Exclusion){photo, EXCLUDED_EXPOSURE,
                           g_strdup_printf("overexposed: %.0f%% is white, over %.0f%%",
                                           100 * is->blown, 100 * limit->max_blown),
                           NULL};
    if (rules->kinds >> EXCLUDED_BLUR & 1 && is->sharpness < limit->min_sharpness)
        return (Exclusion){photo, EXCLUDED_BLUR,
                           g_strdup_printf("blurred: sharpness of %.2f, under %.2f", is->sharpness,
                                           limit->min_sharpness),
                           NULL};
    return (Exclusion){0};
}

static bool is_in_play(const Photo *photo)
{
    return photo->state <= STATE_UNLABELLED;
}

// Of two duplicates, a person's work comes first; then the one in train, which the weights may have
// seen; then the fuller labels, the larger photo and the sharper one.
static int by_merit(const void *left, const void *right, void *split)
{
    const Photo *a = *(const Photo *const *)left, *b = *(const Photo *const *)right;
    const double margins[] = {
        (double)b->state - a->state,
        (part_of(split, a) == PART_TRAIN) - (part_of(split, b) == PART_TRAIN),
        a->fruit_count - b->fruit_count,
        (double)a->width * a->height - (double)b->width * b->height,
        a->quality.sharpness - b->quality.sharpness,
        (double)strlen(b->path) - (double)strlen(a->path), // "a.jpg" before "a (copy).jpg"
        (double)(b - a),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(margins); i++)
        if (margins[i] != 0)
            return margins[i] > 0 ? -1 : 1;
    return 0;
}

static const Photo *first_alike(const Photo *photo, const GSList *keepers)
{
    if (!keepers)
        return NULL;
    Descriptor own, other;
    descriptor_of(&photo->signature, &own);
    for (; keepers; keepers = keepers->next) {
        descriptor_of(&((const Photo *)keepers->data)->signature, &other);
        if (likeness_aligned(&own, &other) >= REDUNDANT_LIKENESS)
            return keepers->data;
    }
    return NULL;
}

// A group may hold several views, such as a photo and its mirror image. From the best photo down,
// each yields to a kept one of its own view, or else is kept.
static void judge_duplicates(const Split *split, const bool *spared, Exclusion *verdicts)
{
    const Dataset *dataset = split->dataset;
    const int count = dataset->photo_count;
    g_auto(Duplicates) duplicates = duplicates_find(dataset);
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    for (int i = 0; i < count; i++)
        if (is_in_play(&dataset->photos[i]) && !verdicts[i].photo)
            g_ptr_array_add(ranked, (Photo *)&dataset->photos[i]);
    g_ptr_array_sort_with_data(ranked, by_merit, (void *)split);
    g_autofree GSList **kept_views = g_new0(GSList *, count + 1);
    g_autofree const Photo **kept_copies = g_new0(const Photo *, count + 1);
    for (guint place = 0; place < ranked->len; place++) {
        const Photo *photo = ranked->pdata[place];
        const ptrdiff_t i = photo - dataset->photos;
        GSList **views = &kept_views[duplicates.near[i]];
        const Photo **copy = &kept_copies[duplicates.exact[i]];
        const Photo *keeper = *copy ? *copy : first_alike(photo, *views);
        if (keeper && !spared[i]) {
            const char *what = keeper == *copy ? "duplicate" : "near-duplicate";
            verdicts[i] = (Exclusion){photo, EXCLUDED_DUPLICATE,
                                      g_strdup_printf("%s of %s", what, keeper->path), keeper};
        } else if (!*copy) {
            *copy = photo;
            if (g_slist_length(*views) < MAX_VIEWS)
                *views = g_slist_append(*views, (Photo *)photo);
        }
    }
    for (int i = 0; i < count; i++)
        g_slist_free(kept_views[i]);
}

static void exclusion_clear(void *exclusion)
{
    g_free(((Exclusion *)exclusion)->reason);
}

GArray *exclusions_new(void)
{
    GArray *exclusions = g_array_new(FALSE, FALSE, sizeof(Exclusion));
    g_array_set_clear_func(exclusions, exclusion_clear);
    return exclusions;
}

GArray *screen_photos(const Split *split, const ScreenRules *rules, int *passed_over)
{
    const Dataset *dataset = split->dataset;
    g_autofree Exclusion *verdicts = g_new0(Exclusion, dataset->photo_count + 1);
    *passed_over = 0;
    for (int i = 0; i < dataset->photo_count; i++) {
        const Photo *photo = &dataset->photos[i];
        if (is_in_play(photo) && !rules->spared[i])
            verdicts[i] = judge_quality(photo, rules);
        if (verdicts[i].photo && photo->state == STATE_LABELLED && !rules->judge_labelled) {
            exclusion_clear(&verdicts[i]);
            verdicts[i] = (Exclusion){0};
            ++*passed_over;
        }
    }
    if (rules->kinds >> EXCLUDED_DUPLICATE & 1)
        judge_duplicates(split, rules->spared, verdicts);
    GArray *exclusions = exclusions_new();
    for (int i = 0; i < dataset->photo_count; i++)
        if (verdicts[i].photo)
            g_array_append_val(exclusions, verdicts[i]);
    return exclusions;
}
