#include "ingest/screen.h"

#include "ingest/duplicates.h"
#include "ingest/likeness.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

// Stricter than for keeping two photos in one part of a split, which loses neither.
#define REDUNDANT_LIKENESS 0.7

static int by_value(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(const Dataset *dataset, size_t field, double share)
{
    g_autofree double *values = g_new0(double, dataset->photo_count + 1);
    size_t count = 0;
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++)
        if (photo->hash && photo->state != STATE_MISSING)
            values[count++] = G_STRUCT_MEMBER(double, &photo->quality, field);
    qsort(values, count, sizeof *values, by_value);
    return values[(size_t)(share * (double)count)];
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
static bool is_better(const Photo *a, const Photo *b)
{
    const double margins[] = {
        (double)b->state - a->state,
        (a->part == PART_TRAIN) - (b->part == PART_TRAIN),
        a->fruit_count - b->fruit_count,
        (double)a->width * a->height - (double)b->width * b->height,
        a->quality.sharpness - b->quality.sharpness,
        (double)strlen(b->path) - (double)strlen(a->path), // "a.jpg" before "a (copy).jpg"
    };
    for (size_t i = 0; i < G_N_ELEMENTS(margins); i++)
        if (margins[i] != 0)
            return margins[i] > 0;
    return false;
}

static bool look_alike(const Photo *a, const Photo *b)
{
    Look a_look, b_look;
    look_of(&a->signature, &a_look);
    look_of(&b->signature, &b_look);
    return likeness_aligned(&a_look, &b_look) >= REDUNDANT_LIKENESS;
}

// A photo yields to the best of its group if it is like that very one, else to its best copy.
static void judge_duplicates(const Dataset *dataset, const bool *spared, Exclusion *verdicts)
{
    g_auto(Duplicates) duplicates = duplicates_find(dataset);
    const int *groupings[] = {duplicates.near, duplicates.exact};
    for (size_t pass = 0; pass < G_N_ELEMENTS(groupings); pass++) {
        const int *group = groupings[pass];
        g_autofree const Photo **best = g_new0(const Photo *, dataset->photo_count + 1);
        for (int i = 0; i < dataset->photo_count; i++)
            if (is_in_play(&dataset->photos[i]) && !verdicts[i].photo &&
                (!best[group[i]] || is_better(&dataset->photos[i], best[group[i]])))
                best[group[i]] = &dataset->photos[i];
        for (int i = 0; i < dataset->photo_count; i++) {
            const Photo *photo = &dataset->photos[i], *keeper = best[group[i]];
            if (!is_in_play(photo) || verdicts[i].photo || spared[i] || photo == keeper ||
                !look_alike(photo, keeper))
                continue;
            verdicts[i] = (Exclusion){
                photo, EXCLUDED_DUPLICATE,
                g_strdup_printf("%s of %s",
                                photo->hash == keeper->hash ? "duplicate" : "near-duplicate",
                                keeper->path),
                keeper};
        }
    }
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

GArray *screen_photos(const Dataset *dataset, const ScreenRules *rules, int *passed_over)
{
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
        judge_duplicates(dataset, rules->spared, verdicts);
    GArray *exclusions = exclusions_new();
    for (int i = 0; i < dataset->photo_count; i++)
        if (verdicts[i].photo)
            g_array_append_val(exclusions, verdicts[i]);
    return exclusions;
}
