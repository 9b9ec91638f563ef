#include "split/stretches.h"

#include "base/paths.h"
#include "db/thumbnails.h"
#include "split/assign.h"
#include "split/neighbours.h"

// A part may lie this far from its wanted fraction of the photos before a video is cut.
#define ALLOWED_MISS 0.15

enum { FEWEST_FRAMES = 12, MOST_LOST_FRAMES = 3, MOST_WIDENING = 16 };

// The largest difference between a part's fraction and the wanted one; 1 if one would be empty.
static double miss_of(const Split *split, const Grouping *grouping)
{
    const Dataset *dataset = split->dataset;
    const SplitSettings *settings = &split->settings;
    g_autofree SplitItem *items = g_new(SplitItem, dataset->photo_count + 1);
    int count = 0, sizes[PART_COUNT] = {0};
    for (int i = 0; i < dataset->photo_count; i++)
        if (dataset->photos[i].state == STATE_LABELLED && !is_at_cut(split, i))
            items[count++] = (SplitItem){.group = grouping->group[i], .part = NO_PART};
    const double *wanted = settings->sizes;
    assign_parts(items, count, wanted, PART_COUNT, 0);
    for (int i = 0; i < count; i++)
        sizes[items[i].part]++;
    double miss = grouping->count < settings->folds + (wanted[PART_TEST] > 0);
    for (Part part = 0; part < PART_COUNT; part++) {
        const double fraction = wanted[part] / (wanted[0] + wanted[1] + wanted[2]);
        miss = fmax(
            miss, fraction > 0 && !sizes[part] ? 1 : fabs((double)sizes[part] / count - fraction));
    }
    return miss;
}

static int by_time_and_name(const void *left, const void *right)
{
    const Photo *a = *(const Photo *const *)left, *b = *(const Photo *const *)right;
    if (a->taken_ms != b->taken_ms)
        return a->taken_ms < b->taken_ms ? -1 : 1;
    const int order = names_compare(path_name(a->path), path_name(b->path));
    return order ? order : names_compare(a->path, b->path);
}

typedef struct {
    Split *split;
    const Photo **frames; // in order
    int count, labelled;
} Video;

// The chain of overlaps with the most labelled photos. The caller frees `frames`.
static Video longest_video(Split *split, const int *overlap)
{
    const Dataset *dataset = split->dataset;
    g_autofree int *labelled = g_new0(int, dataset->photo_count + 1);
    int leader = 0;
    for (int i = 0; i < dataset->photo_count; i++) {
        labelled[overlap[i]] += dataset->photos[i].state == STATE_LABELLED;
        leader = labelled[overlap[i]] > labelled[leader] ? overlap[i] : leader;
    }
    Video video = {split, g_new(const Photo *, dataset->photo_count + 1), 0, labelled[leader]};
    for (int i = 0; i < dataset->photo_count; i++)
        if (overlap[i] == leader && !is_at_cut(split, i))
            video.frames[video.count++] = &dataset->photos[i];
    qsort(video.frames, (size_t)video.count, sizeof(Photo *), by_time_and_name);
    return video;
}

static bool motion_between(const Video *video, int from, int to, Motion *motion)
{
    g_autoptr(PhotoView) a = view_load(video->split->dataset, video->frames[from]);
    g_autoptr(PhotoView) b = view_load(video->split->dataset, video->frames[to]);
    if (!a || !b)
        return false;
    view_prepare(a);
    view_prepare(b);
    return views_overlap(a, b, motion);
}

// A little more than one view, since far fruit stay in sight longer.
static bool has_left_the_view(Motion motion)
{
    return fmax(fabs(motion.across), fabs(motion.down)) > 1.05 || fabs(motion.zoom) > log(3);
}

// The first frame that shares nothing with `start`. A small overlap cannot be seen, so the motion
// is added up from frame to frame instead.
static int first_clear_frame(const Video *video, int start)
{
    Motion total = {0}, step;
    int frame = start + 1;
    for (int last = start; frame < video->count && frame - last <= MOST_LOST_FRAMES; frame++) {
        if (!motion_between(video, last, frame, &step))
            continue;
        total = motion_sum(total, step);
        if (has_left_the_view(total))
            break;
        last = frame;
    }
    return frame;
}

// The frame after so many labelled ones from `frame` on.
static int skip_labelled(const Video *video, int frame, int labelled)
{
    for (; frame < video->count && labelled > 0; frame++)
        labelled -= video->frames[frame]->state == STATE_LABELLED;
    return frame;
}

static int labelled_between(const Video *video, int first, int end)
{
    int labelled = 0;
    for (int frame = first; frame < end; frame++)
        labelled += video->frames[frame]->state == STATE_LABELLED;
    return labelled;
}

static int end_of_gap(const Video *video, int first, int widening)
{
    return MIN(video->count, first + widening * (first_clear_frame(video, first - 1) - first));
}

// A stretch for each part, in its proportion; with folds, train gets several. Of double.
static GArray *stretch_weights(const SplitSettings *settings)
{
    GArray *weights = g_array_new(FALSE, FALSE, sizeof(double));
    for (Part part = 0; part < PART_COUNT; part++) {
        const int for_folds = settings->folds - (settings->sizes[PART_VAL] > 0);
        const int pieces = part == PART_TRAIN ? MAX(1, for_folds) : 1;
        const double weight = settings->sizes[part] / pieces;
        for (int i = 0; i < pieces && weight > 0; i++)
            g_array_append_val(weights, weight);
    }
    return weights;
}

static void mark_frame(const Video *video, int frame, LeftOut left_out)
{
    video->split->placements[video->frames[frame] - video->split->dataset->photos].left_out =
        left_out;
}

// False, marking nothing, if the video is too short: the gaps would take half of it.
static bool mark_gaps(const Video *video, const GArray *weights, int widening)
{
    const int cuts = (int)weights->len - 1, sample = video->count / 3;
    const int lost = cuts * labelled_between(video, sample, end_of_gap(video, sample, widening));
    if (2 * lost > video->labelled)
        return false;
    g_autofree int *sizes = g_new(int, cuts + 1), *bounds = g_new(int, 2 * cuts + 1);
    apportion(video->labelled - lost, (const double *)weights->data, cuts + 1, sizes);
    for (int cut = 0, frame = 0; cut < cuts; cut++) {
        bounds[2 * cut] = skip_labelled(video, frame, MAX(1, sizes[cut]));
        bounds[2 * cut + 1] = frame = end_of_gap(video, bounds[2 * cut], widening);
        if (!labelled_between(video, frame, video->count))
            return false;
    }
    for (int cut = 0; cut < cuts; cut++)
        for (int frame = bounds[2 * cut]; frame < bounds[2 * cut + 1]; frame++)
            mark_frame(video, frame, LEFT_CUT);
    return true;
}

static void mark_near_copies(Split *split, const int *near)
{
    for (int i = 0; i < split->dataset->photo_count; i++)
        if (is_at_cut(split, i))
            split->placements[near[i]].left_out = LEFT_CUT;
    for (int i = 0; i < split->dataset->photo_count; i++)
        split->placements[i].left_out = split->placements[near[i]].left_out;
}

// Stretches may still be joined, as the rows of one photo's tiles are; wider gaps are tried then.
// `miss` gets smaller only if a cut was made.
static bool cut_longest(Split *split, const Duplicates *duplicates, Grouping *grouping,
                        double *miss, Error *error)
{
    const Video video = longest_video(split, grouping->overlap);
    G_GNUC_UNUSED g_autofree const Photo **frames = video.frames;
    g_autoptr(GArray) weights = stretch_weights(&split->settings);
    const GroupingRequest request = {split, duplicates, .rules = split->settings.group_by};
    for (int widening = 1; video.labelled >= FEWEST_FRAMES && widening <= MOST_WIDENING &&
                           mark_gaps(&video, weights, widening);
         widening *= 2) {
        mark_near_copies(split, duplicates->near);
        g_auto(Grouping) tried = {0};
        if (!grouping_find(&request, &tried, NULL, error))
            return false;
        const double now = miss_of(split, &tried);
        if (tried.count >= grouping->count + (int)weights->len - 1 && now < *miss) {
            grouping_clear(grouping);
            *grouping = tried;
            tried = (Grouping){0};
            *miss = now;
            return true;
        }
        for (int i = 0; i < video.count; i++)
            mark_frame(&video, i, LEFT_IN);
    }
    return thumbnails_ok(split->dataset, error);
}

bool stretches_cut(Split *split, const Duplicates *duplicates, Grouping *grouping, Error *error)
{
    if (!grouping->overlap || grouping->largest < FEWEST_FRAMES)
        return true;
    double miss = miss_of(split, grouping);
    for (double before = INFINITY; miss > ALLOWED_MISS && miss < before;) {
        before = miss;
        if (!cut_longest(split, duplicates, grouping, &miss, error))
            return false;
    }
    return true;
}
