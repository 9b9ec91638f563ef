#include "experiment/evaluation/cuts.h"

// Detectors keep scores down to 0.001 when they validate, and from 0.25 or so when they predict.
#define LOWEST_CUT 0.05

// Their limits on a photo's detections are round numbers, such as 100 and 300.
enum { ROUND_COUNT = 100 };

void find_cuts(Evaluation *evaluation)
{
    evaluation->cut_score = 0;
    evaluation->cut_count = 0;
    double lowest = INFINITY;
    int most = 0;
    for (int photo = 0; photo < evaluation->count; photo++) {
        const Detections found = evaluation->counted[photo];
        most = MAX(most, found.count);
        for (int i = 0; i < found.count; i++)
            lowest = fmin(lowest, found.items[i].score);
    }
    evaluation->lowest_score = most ? lowest : 0;
    if (!(score_slice(evaluation->matches, (Slice){0}, -INFINITY).recall < 1))
        return;
    if (most > 0 && lowest >= LOWEST_CUT)
        evaluation->cut_score = lowest;
    for (int photo = 0; photo < evaluation->count && most % ROUND_COUNT == 0; photo++)
        if (evaluation->counted[photo].count == most &&
            2 * evaluation->samples[photo].truth_count > most)
            evaluation->cut_count = most;
}
