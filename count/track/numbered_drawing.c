#include "count/track/numbered_drawing.h"

#include "base/paths.h"
#include "image/draw.h"

// Each fruit keeps its colour, so that a change of number catches the eye.
static void draw_numbers(Image *image, const NumberedFrame *frame)
{
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    g_autofree DrawnBox *boxes = g_new(DrawnBox, frame->found.count);
    for (int i = 0; i < frame->found.count; i++) {
        if (!frame->fruit[i])
            continue;
        char *label = g_strdup_printf("%d", frame->fruit[i]);
        boxes[labels->len] = (DrawnBox){frame->found.items[i].box, label, frame->fruit[i]};
        g_ptr_array_add(labels, label);
    }
    image_draw_boxes(image, boxes, (int)labels->len);
    g_autofree char *total = g_strdup_printf("%d fruit so far", frame->total);
    image_add_footer(image, total);
}

typedef struct {
    DrawingFolder *folder;
    const VideoJob *video;
    VideoReader *reader; // NULL for photos
    VideoWriter *writer;
    VideoFrame frame;
} Drawing;

static void drawing_clear(Drawing *drawing)
{
    g_clear_pointer(&drawing->reader, video_close);
    g_clear_pointer(&drawing->writer, video_writer_free);
    video_frame_clear(&drawing->frame);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Drawing, drawing_clear)

static bool draw_photo(const Drawing *drawing, const NumberedFrame *numbered, Error *error)
{
    g_auto(Image) image = {0};
    PhotoInfo info;
    if (!photo_load(numbered->file, 0, &image, &info, error))
        return false;
    draw_numbers(&image, numbered);
    return drawing_save_photo(drawing->folder, numbered->file, &image, error);
}

static bool draw_video_frame(Drawing *drawing, const NumberedFrame *numbered, Error *error)
{
    const VideoJob *video = drawing->video;
    if (!video_read(drawing->reader, &drawing->frame) || drawing->frame.number != numbered->number)
        return fail(error, "%s: it could not be read again as it was counted", video->path);
    g_auto(Image) image = {0};
    if (!video_frame_image(&drawing->frame, 0, &image, error))
        return false;
    draw_numbers(&image, numbered);
    if (!drawing->writer)
        drawing->writer = drawing_create_video(drawing->folder, video->path, &image,
                                               video->info.rate / video->step, error);
    return drawing->writer && video_write(drawing->writer, &image, error);
}

bool draw_numbered(DrawingFolder *folder, const CountInput *input, FrameLog *log,
                   const Census *census, Progress *progress, Error *error)
{
    const VideoJob *video = &input->video;
    g_auto(Drawing) drawing = {.folder = folder, .video = video};
    if (!input->photos) {
        drawing.reader = video_open(video->path, &video->info, video->step, error);
        if (!drawing.reader)
            return false;
    }
    const int frames = frame_log_rewind(log);
    for (int i = 0; i < frames; i++) {
        g_auto(NumberedFrame) frame = {0};
        if (!progress_go_on(progress, error) || !frame_log_read(log, census, &frame, error) ||
            !(input->photos ? draw_photo(&drawing, &frame, error)
                            : draw_video_frame(&drawing, &frame, error)))
            return false;
        progress_advance(progress, "Drawing", (i + 1.0) / frames, path_name(input->path));
    }
    return !drawing.writer || video_save(drawing.writer, error);
}
