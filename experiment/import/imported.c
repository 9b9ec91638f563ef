#include "experiment/import/imported.h"

#include "base/box_pairs.h"
#include "base/words.h"

enum { SAMPLED_PHOTOS = 200, FEWEST_TO_JUDGE = 5 };

static int best_first(const void *a, const void *b)
{
    const double first = ((const RunBox *)a)->score, second = ((const RunBox *)b)->score;
    return (first < second) - (first > second);
}

void fit_add(Fit *fit, const Imported *image, const GArray *boxes, const int *classes)
{
    const Photo *photo = image->photo;
    if (!photo || photo->state != STATE_LABELLED || !photo->fruit_count || !boxes->len)
        return;
    g_autoptr(GArray) sorted = g_array_copy((GArray *)boxes);
    g_array_sort(sorted, best_first);
    const RunBox *surest = (const RunBox *)sorted->data;
    const int count = MIN((int)sorted->len, photo->fruit_count);
    g_autofree Box *found = g_new(Box, count), *labelled = g_new(Box, photo->fruit_count);
    for (int i = 0; i < count; i++)
        found[i] = box_transform(surest[i].box, image->scale_x, image->scale_y, 0, 0);
    for (int i = 0; i < photo->fruit_count; i++)
        labelled[i] = photo->fruit[i].box;
    g_autoptr(GArray) pairs = box_pairs(found, count, labelled, photo->fruit_count, 0.5);
    box_pairs_keep_best(pairs);
    fit->boxes += count;
    fit->placed += (int)pairs->len;
    for (guint i = 0; classes && i < pairs->len; i++) {
        const BoxPair pair = g_array_index(pairs, BoxPair, i);
        const int given = classes[(int)surest[pair.a].class_index];
        if (given == photo->fruit[pair.b].class_index)
            fit->named++;
        else
            fit->misnamed += given >= 0;
    }
}

// What all of the boxes have in common.
typedef struct {
    int64_t boxes, outside, over_a_pixel;
    double lowest, highest; // scores
    Fit fit;
} Survey;

static Survey survey_of(const GArray *images, const int *classes)
{
    Survey survey = {.lowest = INFINITY, .highest = -INFINITY};
    int sampled = 0;
    for (guint i = 0; i < images->len; i++) {
        const Imported *image = &g_array_index(images, Imported, i);
        for (guint k = 0; k < image->boxes->len; k++) {
            const RunBox *one = &g_array_index(image->boxes, RunBox, k);
            survey.boxes++;
            survey.outside += one->box.xmin + one->box.xmax > 2 * image->photo->width ||
                              one->box.ymin + one->box.ymax > 2 * image->photo->height;
            survey.over_a_pixel += box_width(one->box) > 1;
            survey.lowest = fmin(survey.lowest, one->score);
            survey.highest = fmax(survey.highest, one->score);
        }
        const int before = survey.fit.boxes;
        if (sampled < SAMPLED_PHOTOS)
            fit_add(&survey.fit, &(Imported){image->photo, 1, 1, NULL}, image->boxes, classes);
        sampled += survey.fit.boxes > before;
    }
    return survey;
}

// Track ids are whole numbers that never repeat in a photo. Whole percentages soon do.
static bool are_track_ids(const GArray *images)
{
    for (guint i = 0; i < images->len; i++) {
        const GArray *boxes = g_array_index(images, Imported, i).boxes;
        g_autoptr(GHashTable) seen = g_hash_table_new(g_double_hash, g_double_equal);
        for (guint k = 0; k < boxes->len; k++) {
            double *score = &g_array_index(boxes, RunBox, k).score;
            if (*score != floor(*score) || !g_hash_table_add(seen, score))
                return false;
        }
    }
    return true;
}

static bool check_scores(GArray *images, const Survey *survey, const char *path, Progress *progress,
                         Error *error)
{
    if (survey->highest > 1 && survey->lowest < survey->highest && are_track_ids(images))
        return fail(error,
                    "%s: its scores are whole numbers up to %g, and may be track ids; give "
                    "confidences from 0 to 1",
                    path, survey->highest);
    if (survey->lowest < 0 || survey->highest > 100)
        return fail(error, "%s: its scores run from %g to %g; give confidences from 0 to 1", path,
                    survey->lowest, survey->highest);
    if (survey->highest <= 1)
        return true;
    progress_note(progress, "Took the scores, which reach %g, for percent.", survey->highest);
    for (guint i = 0; i < images->len; i++) {
        const GArray *boxes = g_array_index(images, Imported, i).boxes;
        for (guint k = 0; k < boxes->len; k++)
            g_array_index(boxes, RunBox, k).score /= 100;
    }
    return true;
}

static bool check_places(const Survey *survey, Assumed assumed, const char *path,
                         Progress *progress, Error *error)
{
    const Fit fit = survey->fit;
    if (4 * survey->outside > survey->boxes && 2 * fit.placed < fit.boxes)
        return fail(error,
                    "%s: %.0f%% of its boxes lie outside their photos; give x, y, width and height "
                    "on the upright photo, not two corners, and not for a photo of another size",
                    path, 100.0 * (double)survey->outside / (double)survey->boxes);
    if (10 * fit.placed >= fit.boxes)
        return true;
    if (assumed.photos)
        return fail(error,
                    "%s: with its image ids taken for the photos' names, its boxes miss the fruit; "
                    "add --coco with the annotation file that gives the ids",
                    path);
    if (fit.boxes >= FEWEST_TO_JUDGE)
        progress_note(progress,
                      "Only %d of its %d surest boxes lie on a labelled fruit. Are these the "
                      "results for these photos, and in this order of numbers?",
                      fit.placed, fit.boxes);
    return true;
}

static bool check_classes(Fit fit, Assumed assumed, const char *path, Progress *progress,
                          Error *error)
{
    if (fit.misnamed < FEWEST_TO_JUDGE || fit.named >= fit.misnamed)
        return true;
    if (assumed.classes)
        return fail(error,
                    "%s: its classes seem to be numbered in another order; add --classes FILE, "
                    "with the data.yaml or classes.txt that the detector was trained with",
                    path);
    progress_note(progress,
                  "Of %s that it finds, %d get another class than their label's. Are the classes "
                  "listed in the detector's order?",
                  counted(fit.placed, "sampled box"), fit.misnamed);
    return true;
}

bool imported_check(GArray *images, const int *classes, Assumed assumed, const char *path,
                    Progress *progress, Error *error)
{
    const Survey survey = survey_of(images, classes);
    if (survey.boxes && !survey.over_a_pixel)
        return fail(error,
                    "%s: no box is wider than a pixel; a \"bbox\" is in pixels, not fractions",
                    path);
    return check_scores(images, &survey, path, progress, error) &&
           check_places(&survey, assumed, path, progress, error) &&
           check_classes(survey.fit, assumed, path, progress, error);
}
