#include "count/track/frame_scale.h"

#include "model/contents.h"

#include <stdlib.h>

// Between searches, at the start and later.
#define FIRST_SECONDS 1.0
#define LATER_SECONDS 4.0

// The network is compiled for each size, so they are this far apart.
#define SIZE_RATIO 1.2

// The median by area lies this far above the plain one, by which weights record their scale.
#define MEDIAN_BY_AREA 1.15

static int by_area(const void *a, const void *b)
{
    const double more =
        box_area(((const Detection *)a)->box) - box_area(((const Detection *)b)->box);
    return (more > 0) - (more < 0);
}

// The median by area, so that the many small fruit of a far row cannot outvote the near one. One
// large box has no more say than the next two.
static double near_side(Detections found)
{
    qsort(found.items, found.count, sizeof(Detection), by_area);
    const double largest = box_area(found.items[MAX(0, found.count - 3)].box);
    double left = 0;
    for (int i = 0; i < found.count; i++)
        left += MIN(box_area(found.items[i].box), largest) / 2;
    const Detection *one = found.items;
    while ((left -= MIN(box_area(one->box), largest)) > 0)
        one++;
    return sqrt(box_area(one->box));
}

static int size_for(const Model *model, const PhotoResult *result)
{
    const int frame = MAX(result->width, result->height), own = model->scale.size;
    const double wanted =
        frame * MEDIAN_BY_AREA * model_trained_scale(model).fruit / near_side(result->found);
    const double size = own * pow(SIZE_RATIO, round(log(wanted / own) / log(SIZE_RATIO)));
    const double allowed = CLAMP(size, 2 * SIDE_MULTIPLE, MIN(MAX(2 * frame, own), MAX_SIZE));
    return (int)lround(allowed / SIDE_MULTIPLE) * SIDE_MULTIPLE;
}

static void keep_result(int index G_GNUC_UNUSED, PhotoResult *result, void *kept)
{
    *(PhotoResult *)kept = *result;
}

static void remember(FrameScale *scale, int size)
{
    int *sizes = scale->sizes;
    if (scale->searches == 0)
        sizes[1] = sizes[2] = size;
    sizes[scale->searches++ % REMEMBERED_SIZES] = size;
    scale->options.size = CLAMP(sizes[0], MIN(sizes[1], sizes[2]), MAX(sizes[1], sizes[2]));
    scale->options.tiling = TILING_FIXED;
}

bool frame_scale_follow(FrameScale *scale, const VideoFrame *frame, Error *error)
{
    if (scale->search.size || frame->time < scale->next_time)
        return true;
    DetectOptions options = scale->search;
    options.threshold = model_threshold(scale->model);
    PhotoResult result = {0};
    const bool ok = detector_run_on(scale->detector, (PhotoSource){video_frames_load, frame, 1},
                                    options, keep_result, &result, error);
    const int size = result.found.count >= 3 ? size_for(scale->model, &result) : 0;
    g_free(result.found.items);
    if (size)
        remember(scale, size);
    const bool settled =
        scale->searches >= REMEMBERED_SIZES && size && abs(size - scale->options.size) < 0.3 * size;
    scale->next_time = frame->time + (settled ? LATER_SECONDS : FIRST_SECONDS);
    return ok;
}
