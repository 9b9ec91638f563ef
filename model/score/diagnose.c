#include "model/score/diagnose.h"

#include "model/ignored.h"
#include "model/score/matches.h"

#include <math.h>

static int best_first(const void *a, const void *b)
{
    const double first = ((const Detection *)a)->score, second = ((const Detection *)b)->score;
    return (first < second) - (first > second);
}

// `unclaimed` marks the missed fruit that no detection of another class yet stands for.
static Finding explain_false_alarm(const Sample *sample, const Detection *detection, double fits,
                                   bool *unclaimed)
{
    double own = 0, other = 0, best_unclaimed = fits;
    int mistaken = -1;
    for (int i = 0; i < sample->truth_count; i++) {
        const Truth *truth = &sample->truths[i];
        const double iou = box_iou(detection->box, truth->box);
        if (truth->class_index == detection->class_index) {
            own = fmax(own, iou);
            continue;
        }
        other = fmax(other, iou);
        if (unclaimed[i] && iou >= best_unclaimed) {
            best_unclaimed = iou;
            mistaken = i;
        }
    }
    Finding finding = {detection->box, MATCH_WRONG_CLASS, -1, detection->class_index,
                       detection->score};
    if (mistaken >= 0) {
        unclaimed[mistaken] = false;
        finding.labelled_as = sample->truths[mistaken].class_index;
    } else if (own >= fits) {
        finding.type = MATCH_DUPLICATE;
    } else if (other < fits) {
        finding.type = fmax(own, other) >= LOWEST_IOU ? MATCH_BADLY_PLACED : MATCH_BACKGROUND;
    }
    return finding;
}

GArray *diagnose_photo(const Sample *sample, Detections found, int class_count, MatchRules rules,
                       double threshold)
{
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(Detection));
    for (int i = 0; i < found.count; i++)
        if (found.items[i].score >= threshold)
            g_array_append_val(kept, found.items[i]);
    g_array_sort(kept, best_first); // stable, so the verdicts come in the same order
    const Detections shown = {(Detection *)kept->data, (int)kept->len};
    g_autoptr(Matches) matches = matches_by(rules, sample, &shown, 1, class_count);
    g_autofree bool *unclaimed = g_new0(bool, sample->truth_count + 1);
    for (int i = 0; i < sample->truth_count; i++)
        unclaimed[i] = !sample->truths[i].difficult && !matches_found(matches, 0, i, threshold);

    GArray *findings = g_array_new(FALSE, FALSE, sizeof(Finding));
    for (int i = 0; i < shown.count; i++) {
        const Detection *one = &shown.items[i];
        if (!(matches->verdicts[i].counted & 1) && is_mostly_ignored(sample, one->box))
            continue;
        Finding finding = {one->box, MATCH_FOUND, one->class_index, one->class_index, one->score};
        if (!(matches->verdicts[i].counted & 1))
            finding = (Finding){one->box, MATCH_IGNORED, -1, -1, one->score};
        else if (!(matches->verdicts[i].hit & 1))
            finding = explain_false_alarm(sample, one, rules.iou, unclaimed);
        g_array_append_val(findings, finding);
    }
    for (int i = 0; i < sample->truth_count; i++) {
        const Truth *truth = &sample->truths[i];
        const Finding finding = {truth->box, truth->difficult ? MATCH_IGNORED : MATCH_MISSED,
                                 unclaimed[i] ? truth->class_index : -1, -1, NAN};
        if (truth->difficult || !matches_found(matches, 0, i, threshold))
            g_array_append_val(findings, finding);
    }
    return findings;
}
