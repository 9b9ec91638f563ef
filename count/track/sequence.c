#include "count/track/sequence.h"

// A photo is also tried on the ends of earlier runs, so that a stray photo does not break its run.
enum { MOST_OPEN_RUNS = 3 };

// So long may a video show fruit in frames that fit nowhere, as in a jolt, before it starts afresh.
#define PATIENCE_SECONDS 0.4

struct Sequence {
    TrackerSettings settings;
    Census *census;
    GPtrArray *runs; // of Tracker, the latest first; a video has one
    int passed_over; // frames with fruit, since the last that fitted
};

Sequence *sequence_new(TrackerSettings settings, Census *census)
{
    const Sequence sequence = {settings, census,
                               g_ptr_array_new_with_free_func((GDestroyNotify)tracker_free), 0};
    return g_memdup2(&sequence, sizeof sequence);
}

void sequence_free(Sequence *sequence)
{
    g_ptr_array_unref(sequence->runs);
    g_free(sequence);
}

static void close_last_run(Sequence *sequence)
{
    tracker_finish(sequence->runs->pdata[sequence->runs->len - 1]);
    g_ptr_array_remove_index(sequence->runs, sequence->runs->len - 1);
}

void sequence_finish(Sequence *sequence)
{
    while (sequence->runs->len)
        close_last_run(sequence);
}

static bool start_run(Sequence *sequence, TrackedFrame *frame, int *ids)
{
    if (sequence->runs->len == MOST_OPEN_RUNS)
        close_last_run(sequence);
    Tracker *tracker = tracker_new(sequence->settings, sequence->census);
    g_ptr_array_insert(sequence->runs, 0, tracker);
    tracker_add(tracker, frame, NULL, ids);
    return sequence->runs->len == 1;
}

static bool shows_fruit(const TrackedFrame *frame, double threshold)
{
    return frame->found.count > 0 && frame->found.items[0].score >= threshold;
}

// A blurred or covered frame is passed over, so that a later one can fit the last good one.
static bool add_blindly(Sequence *sequence, TrackedFrame *frame, int *ids)
{
    Tracker *tracker = sequence->runs->pdata[0];
    const bool at_risk = tracker_sees_fruit(tracker);
    if (at_risk && (!shows_fruit(frame, sequence->settings.threshold) ||
                    ++sequence->passed_over < PATIENCE_SECONDS * sequence->settings.rate))
        return true;
    sequence->passed_over = 0;
    tracker_add(tracker, frame, NULL, ids);
    return !at_risk;
}

bool sequence_add(Sequence *sequence, TrackedFrame *frame, int *ids)
{
    GPtrArray *runs = sequence->runs;
    for (guint i = 0; i < runs->len; i++) {
        Motion motion;
        if (!tracker_locate(runs->pdata[i], &frame->pyramid, &motion))
            continue;
        Tracker *tracker = g_ptr_array_steal_index(runs, i);
        g_ptr_array_insert(runs, 0, tracker);
        tracker_add(tracker, frame, &motion, ids);
        sequence->passed_over = 0;
        return true;
    }
    return runs->len && sequence->settings.rate ? add_blindly(sequence, frame, ids)
                                                : start_run(sequence, frame, ids);
}
