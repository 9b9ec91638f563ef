// The sharpest frame of each half second is a candidate. It is kept unless the candidates around it
// are much sharper, or a kept frame shows most of it. Parallax soon hides that from a comparison
// of two pictures, so the camera's motion is also added up, in small steps.
#include "ingest/video_frames.h"

#include "image/quality.h"
#include "image/view.h"

#include <stdlib.h>

#define CANDIDATES_A_SECOND 2.0
#define LEAST_RELATIVE_SHARPNESS 0.7
// A frame that shares more with a kept one is not new.
#define MOST_SHARED 0.6
#define STEPS_A_SECOND 8.0
// In views. Before a camera that has moved less, it is the fruit that may change.
#define FIXED_CAMERA_PATH 0.02
// Under these, the lens is covered or points at the sky.
#define LEAST_SHARPNESS 0.05
#define LEAST_HIGHLIGHTS 0.1

enum {
    SAMPLES_A_SECOND = 30,
    AROUND = 4, // candidates on each side that one is compared with
    RING = 2 * AROUND + 1,
    REMEMBERED = 256, // kept frames, for a camera that comes back
    // Of those, the ones that the sum of the motion places. It cannot tell a step back from a turn
    // to the other row, so this limits what such a turn loses.
    PLACED = 16,
};

// Where the camera has got to.
typedef struct {
    Motion total;
    double path; // the sum of the steps' lengths
    int losses;  // steps that could not be measured
} Travel;

typedef struct {
    Travel travel;
    Signature signature;
    PhotoView view;
} Look;

typedef struct {
    VideoFrame frame; // dropped once it is judged
    Quality quality;
    Look look;
} Candidate;

typedef struct {
    KeptFrameSink *sink;
    void *context;
    Candidate candidates[RING]; // by their number, modulo the size; likewise `kept`
    int opened, judged;
    Look kept[REMEMBERED];
    int kept_count;
    Travel travel;
    Keypoints last_step;
    double next_step; // its time
} Chooser;

static void chooser_free(Chooser *chooser)
{
    for (int i = 0; i < RING; i++)
        video_frame_clear(&chooser->candidates[i].frame);
    g_free(chooser);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chooser, chooser_free)

int video_frames_step(const VideoInfo *info)
{
    return video_step(info, SAMPLES_A_SECOND);
}

// For pictures with too little texture to be aligned.
static bool look_the_same(const Signature *a, const Signature *b)
{
    enum { NOISE = 4 };
    for (size_t i = 0; i < sizeof a->grey; i++)
        if (abs(a->grey[i] - b->grey[i]) > NOISE)
            return false;
    return true;
}

static double shared_after(Motion motion)
{
    return fmax(0, 1 - fabs(motion.across)) * fmax(0, 1 - fabs(motion.down)) *
           exp(-fabs(motion.zoom));
}

static bool has_moved_too_little(Travel from, Travel to)
{
    const Motion motion = {to.total.across - from.total.across, to.total.down - from.total.down,
                           to.total.zoom - from.total.zoom};
    return to.path - from.path > FIXED_CAMERA_PATH && shared_after(motion) > MOST_SHARED;
}

static bool is_new(const Chooser *chooser, const Look *look)
{
    for (int back = 1; back <= MIN(chooser->kept_count, REMEMBERED); back++) {
        const Look *kept = &chooser->kept[(chooser->kept_count - back) % REMEMBERED];
        Motion motion;
        // A lost step may be a change of scene.
        const bool is_placed =
            back == 1 ? kept->travel.losses == look->travel.losses : back <= PLACED;
        if ((is_placed && has_moved_too_little(kept->travel, look->travel)) ||
            look_the_same(&kept->signature, &look->signature) ||
            (views_overlap(&kept->view, &look->view, &motion) &&
             shared_after(motion) > MOST_SHARED))
            return false;
    }
    return true;
}

static bool is_sharp(const Chooser *chooser, int number)
{
    const Quality *own = &chooser->candidates[number % RING].quality;
    double best = 0;
    for (int i = MAX(0, number - AROUND); i < chooser->opened; i++)
        best = fmax(best, chooser->candidates[i % RING].quality.sharpness);
    return own->sharpness >= fmax(LEAST_SHARPNESS, LEAST_RELATIVE_SHARPNESS * best) &&
           own->highlights >= LEAST_HIGHLIGHTS;
}

// Judges the candidates that have at least so many after them.
static bool judge(Chooser *chooser, int later, Error *error)
{
    for (; chooser->judged + later < chooser->opened; chooser->judged++) {
        Candidate *candidate = &chooser->candidates[chooser->judged % RING];
        view_prepare(&candidate->look.view);
        if (is_sharp(chooser, chooser->judged) && is_new(chooser, &candidate->look)) {
            chooser->kept[chooser->kept_count++ % REMEMBERED] = candidate->look;
            if (!chooser->sink(chooser->context, &candidate->frame, error))
                return false;
        }
        video_frame_clear(&candidate->frame);
    }
    return true;
}

static double end_of_interval(double time, double intervals_a_second)
{
    return (floor(time * intervals_a_second) + 1) / intervals_a_second;
}

static void follow_camera(Chooser *chooser, const Thumbnail *thumbnail)
{
    Keypoints keypoints;
    keypoints_find(thumbnail, &keypoints);
    Travel *travel = &chooser->travel;
    Affine map;
    if (keypoints_match(&chooser->last_step, &keypoints, &map)) {
        const Motion step = motion_of_map(&map, thumbnail, thumbnail);
        travel->total = motion_sum(travel->total, step);
        travel->path += hypot(step.across, step.down);
    } else {
        travel->losses++;
    }
    chooser->last_step = keypoints;
}

// If the frame is the sharper, it changes places with the newest candidate's.
static bool offer(Chooser *chooser, VideoFrame *frame, Error *error)
{
    Candidate *candidate = &chooser->candidates[(chooser->opened - 1) % RING];
    g_auto(Image) image = {0};
    const int side = MIN(QUALITY_LONG_SIDE, MAX(frame->info.width, frame->info.height));
    if (!video_frame_image(frame, side, &image, error))
        return false;
    const Grey grey = grey_of_image(&image);
    Quality quality;
    Signature signature;
    quality_measure(&grey, &quality, &signature);
    Thumbnail thumbnail;
    thumbnail_make(&grey, &thumbnail);
    g_free(grey.pixels);
    if (frame->time >= chooser->next_step) {
        follow_camera(chooser, &thumbnail);
        chooser->next_step = end_of_interval(frame->time, STEPS_A_SECOND);
    }
    if (!candidate->frame.planes || quality.sharpness > candidate->quality.sharpness) {
        const VideoFrame spare = candidate->frame;
        candidate->frame = *frame;
        *frame = spare;
        candidate->quality = quality;
        candidate->look = (Look){chooser->travel, signature, {.thumbnail = thumbnail}};
    }
    return true;
}

bool video_frames_choose(VideoReader *reader, const char *name, KeptFrameSink *sink, void *context,
                         Progress *progress, Error *error)
{
    static const char task[] = "Choosing frames";
    g_autoptr(Chooser) chooser = g_new0(Chooser, 1);
    chooser->sink = sink;
    chooser->context = context;
    g_auto(VideoFrame) frame = {0};
    for (double end = -INFINITY; video_read(reader, &frame);) {
        if (frame.time >= end) {
            if (!progress_go_on(progress, error) || !judge(chooser, AROUND, error))
                return false;
            progress_advance(progress, task, video_fraction_done(&frame), name);
            end = end_of_interval(frame.time, CANDIDATES_A_SECOND);
            chooser->opened++;
        }
        if (!offer(chooser, &frame, error))
            return false;
    }
    progress_advance(progress, task, 1, NULL);
    return judge(chooser, 0, error);
}
