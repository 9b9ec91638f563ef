#include "model/detect/tiling.h"

#include "model/contents.h"

#include <math.h>

// Photos that take several looks go through all of them in groups, so that progress is steady.
enum { GROUP_PHOTOS = 64 };

// For sizes that the weights were not trained at, where they record no tile.
enum { LARGEST_WHOLE = 1280, USUAL_TILE = 640 };

enum { LARGEST_SEARCHED = 4096, LARGEST_FRAME = 1280 };

// What a nearer look must gain, since it has more room for mistakes.
#define CLEAR_GAIN 1.25

typedef struct {
    Detector *detector;
    const Model *model;
    DetectOptions options;
    int tiling;
    DetectedPhoto *photos;
    int count;
    Progress *progress;
} Job;

// One run of the detector, over those of a job's photos that have these indices.
typedef struct {
    const Job *job;
    DetectOptions look;
    const int *indices;
} Pass;

static bool takes_one_look(const Job *job)
{
    return job->tiling == TILING_DEFAULT || job->tiling == TILING_NONE;
}

static DetectOptions look_at_size(const Job *job, int size)
{
    const PhotoScale own = job->model->scale;
    DetectOptions look = job->options;
    look.size = size;
    if (job->tiling == TILING_NONE)
        look.tile = size;
    else if (job->options.tile)
        look.tile = job->options.tile;
    else if (job->tiling > 0 || size == own.size || own.tile < own.size)
        look.tile = own.tile;
    else
        look.tile = size <= MAX(own.tile, LARGEST_WHOLE) ? size : MAX(own.tile, USUAL_TILE);
    if (job->tiling == TILING_AUTO)
        look.threshold = MIN(look.threshold, job->model->threshold);
    return look;
}

static int long_side(const DetectedPhoto *photo)
{
    return MAX(photo->width, photo->height);
}

// How large a fruit is in a look of this size, where 1 is what the network is trained for.
static double apparent_size(const Job *job, const DetectedPhoto *photo, Box fruit, int size)
{
    return sqrt(box_area(fruit)) * size / long_side(photo) /
           architecture_fruit_side(&job->model->architecture);
}

static double margin(const Job *job, const Detection *fruit)
{
    return MAX(0, fruit->score - job->model->threshold);
}

// Whether a photo needs a look at its full size, after one at `size`: whether most of the fruit
// found so far were small there. Video frames come by the thousand and often hold none, so a photo
// of their size needs stronger signs.
static bool needs_full_size(const Job *job, const DetectedPhoto *photo, int size)
{
    const bool is_frame = long_side(photo) <= LARGEST_FRAME;
    const double small = is_frame ? 0.8 : 1;
    const Detections found = photo->found;
    double balance = 0;
    for (int i = 0; i < found.count; i++)
        balance += margin(job, &found.items[i]) *
                   (apparent_size(job, photo, found.items[i].box, size) < small ? 1 : -1);
    return is_frame ? balance > 0 : balance >= 0;
}

// The search halves the photo, which JPEG decodes fastest, and takes the halvings smallest first.
static int next_searched_size(const Job *job, const DetectedPhoto *photo, int size)
{
    const int side = long_side(photo);
    const bool in_full = needs_full_size(job, photo, size);
    int next = 0;
    for (int part = in_full ? side : side / 2; 3 * part >= 4 * size; part /= 2)
        next = part / SIDE_MULTIPLE * SIDE_MULTIPLE;
    return next > size && next <= LARGEST_SEARCHED ? next : 0;
}

// The size of the look that a photo needs after one at `size`, or 0.
static int next_size(const Job *job, const DetectedPhoto *photo, int size)
{
    if (!photo->ok || takes_one_look(job))
        return 0;
    if (job->tiling == TILING_AUTO)
        return next_searched_size(job, photo, size);
    const int next = (int)((int64_t)long_side(photo) * job->model->scale.tile / job->tiling);
    return next > size ? next : 0;
}

static bool is_among(Box box, Detections found)
{
    for (int i = 0; i < found.count; i++)
        if (box_iou(box, found.items[i].box) > 0.5)
            return true;
    return false;
}

// The look with more fruit, and surer ones, wins. But from too near, a network takes leaves and
// parts of fruit for fruit, so a box counts against its look if the farther one should have seen
// it.
static bool nearer_is_better(const Job *job, const DetectedPhoto *near, const DetectedPhoto *far)
{
    double balance = 0;
    for (int i = 0; i < far->found.count; i++)
        balance -= CLEAR_GAIN * margin(job, &far->found.items[i]);
    for (int i = 0; i < near->found.count; i++) {
        const Detection *one = &near->found.items[i];
        const bool doubtful = margin(job, one) > 0 &&
                              apparent_size(job, near, one->box, near->size) > 2 &&
                              !is_among(one->box, far->found);
        balance += margin(job, one) * (doubtful ? -1 : 1);
    }
    return balance > 0;
}

static void keep_better(int index, PhotoResult *result, void *context)
{
    const Pass *pass = context;
    const Job *job = pass->job;
    DetectedPhoto *kept = &job->photos[pass->indices[index]];
    const DetectedPhoto other = {kept->file,    result->ok,      result->width,  result->height,
                                 result->found, pass->look.size, pass->look.tile};
    if (job->tiling != TILING_AUTO || !kept->size || !result->ok ||
        nearer_is_better(job, &other, kept)) {
        g_free(kept->found.items);
        *kept = other;
    } else {
        g_free(result->found.items);
    }
    if (!result->ok)
        progress_note(job->progress, "Set aside %s", result->error.message);
    if (takes_one_look(job))
        progress_advance(job->progress, "Detecting", (index + 1.0) / job->count, NULL);
}

// Gives `count` photos from `first` on all of their looks, one size at a time.
static bool look_at_group(const Job *job, int first, int count, Error *error)
{
    g_autofree int *wanted = g_new(int, count), *indices = g_new(int, count);
    g_autofree const char **paths = g_new(const char *, count);
    int size = job->options.size ? job->options.size : job->model->scale.size;
    for (int i = 0; i < count; i++)
        wanted[i] = size;
    while (size) {
        int taken = 0;
        for (int i = 0; i < count; i++) {
            indices[taken] = first + i;
            paths[taken] = job->photos[first + i].file;
            taken += wanted[i] == size;
        }
        if (size > MAX_SIZE)
            return fail_usage(error,
                              "%s: tiles of %d px would scale it to %d px, over the limit of %d; "
                              "use a larger --tile",
                              paths[0], job->tiling, size, MAX_SIZE);
        Pass pass = {job, look_at_size(job, size), indices};
        if (!detector_run(job->detector, paths, taken, pass.look, keep_better, &pass, error))
            return false;
        int least = 0;
        for (int i = 0; i < count; i++) {
            if (wanted[i] == size)
                wanted[i] = next_size(job, &job->photos[first + i], size);
            if (wanted[i] && (!least || wanted[i] < least))
                least = wanted[i];
        }
        size = least;
    }
    return true;
}

// The search judges by the model's threshold, which may be lower than the caller's.
static void drop_unsure(Detections *found, DetectOptions options)
{
    while (options.purpose == DETECT_FOR_COUNTING && found->count &&
           found->items[found->count - 1].score < options.threshold)
        found->count--;
}

bool detector_run_tiled(Detector *detector, const Model *model, DetectedPhoto *photos, int count,
                        DetectOptions options, int tiling, Progress *progress, Error *error)
{
    const bool unasked = tiling == TILING_DEFAULT && model->for_any_photos && !options.size;
    const Job job = {detector, model, options, unasked ? TILING_AUTO : tiling,
                     photos,   count, progress};
    const int group = takes_one_look(&job) ? count : GROUP_PHOTOS;
    for (int first = 0; first < count; first += group) {
        const int end = MIN(first + group, count);
        if (!look_at_group(&job, first, end - first, error))
            return false;
        for (int i = first; i < end; i++)
            drop_unsure(&photos[i].found, options);
        if (!takes_one_look(&job))
            progress_advance(progress, "Detecting", (double)end / count, NULL);
    }
    return true;
}
