#include "split/videos.h"

#include "base/paths.h"
#include "split/forest.h"

static int by_video_and_number(const void *left, const void *right)
{
    const SavedFrame *a = left, *b = right;
    if (a->video != b->video)
        return a->video < b->video ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

GArray *saved_frames(const Dataset *dataset)
{
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(SavedFrame));
    for (int i = 0; i < dataset->photo_count; i++) {
        SavedFrame frame = {.photo = i};
        if (video_frame_parse(path_name(dataset->photos[i].path), &frame.video, &frame.number))
            g_array_append_val(frames, frame);
    }
    g_array_sort(frames, by_video_and_number);
    return frames;
}

void saved_frames_join(const Split *split, const GArray *frames, int *parent)
{
    for (guint i = 1; i < frames->len; i++) {
        const SavedFrame *frame = &g_array_index(frames, SavedFrame, i), *before = frame - 1;
        if (frame->video == before->video && !is_at_cut(split, frame->photo) &&
            !is_at_cut(split, before->photo))
            forest_join(parent, before->photo, frame->photo);
    }
}
