#include "model/detect/suppress.h"

#include "model/score/score.h"

int detections_best_first(const void *a, const void *b)
{
    const double first = ((const Detection *)a)->score, second = ((const Detection *)b)->score;
    return (first < second) - (first > second);
}

// The guesses at one fruit: the best, and the sum of all their boxes by weight.
typedef struct {
    Detection best;
    Box sum;
    double weight;
} Cluster;

static void join(Cluster *cluster, const Detection *guess)
{
    const double weight = guess->score;
    cluster->sum.xmin += weight * guess->box.xmin;
    cluster->sum.ymin += weight * guess->box.ymin;
    cluster->sum.xmax += weight * guess->box.xmax;
    cluster->sum.ymax += weight * guess->box.ymax;
    cluster->weight += weight;
}

Detections suppress(GArray *candidates, int class_count, DetectPurpose purpose)
{
    g_array_sort(candidates, detections_best_first);
    const bool scoring = purpose == DETECT_FOR_SCORING;

    g_autofree int *kept_of_class = g_new0(int, class_count);
    g_autoptr(GArray) clusters = g_array_new(FALSE, FALSE, sizeof(Cluster));
    for (guint i = 0; i < MIN(candidates->len, MAX_CANDIDATES); i++) {
        const Detection *guess = &g_array_index(candidates, Detection, i);
        guint k = 0;
        for (; k < clusters->len; k++) {
            Cluster *cluster = &g_array_index(clusters, Cluster, k);
            if ((!scoring || cluster->best.class_index == guess->class_index) &&
                box_iou(cluster->best.box, guess->box) > SAME_FRUIT_IOU) {
                join(cluster, guess);
                break;
            }
        }
        if (k < clusters->len || (scoring && kept_of_class[guess->class_index]++ >= MAX_DETECTIONS))
            continue;
        Cluster cluster = {.best = *guess};
        join(&cluster, guess);
        g_array_append_val(clusters, cluster);
    }
    const Detections found = {g_new(Detection, clusters->len), (int)clusters->len};
    for (int i = 0; i < found.count; i++) {
        const Cluster *cluster = &g_array_index(clusters, Cluster, i);
        found.items[i] = cluster->best;
        found.items[i].box =
            box_transform(cluster->sum, 1 / cluster->weight, 1 / cluster->weight, 0, 0);
    }
    return found;
}
