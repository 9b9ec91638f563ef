#include "count/drawings.h"

#include "base/files.h"
#include "base/parallel.h"
#include "base/paths.h"
#include "image/decode.h"
#include "image/draw.h"
#include "image/encode.h"
#include "image/heat.h"
#include "ingest/scan.h"

// In each drawing's JPEG comment, which is near the start of the file.
#define DRAWING_MARK "Drawn by cit-detect"

enum { DRAWING_QUALITY = 90 };

static bool check_folder(const char *folder, const GPtrArray *files, Error *error)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    if (entries && g_dir_read_name(entries) && !scan_is_output(folder))
        return fail(error, "%s: holds files that cit did not write; draw in a new folder", folder);
    g_autofree char *home = realpath(folder, NULL);
    for (guint i = 0; home && i < files->len; i++) {
        g_autofree char *file = realpath(files->pdata[i], NULL);
        if (file && path_is_within(file, home))
            return fail(error, "%s: a drawing could replace it; draw in another folder",
                        (char *)files->pdata[i]);
    }
    return folder_check_writable(folder, error);
}

// The deepest folder that holds every file, as an absolute path.
static char *common_folder(const GPtrArray *files)
{
    char *common = g_canonicalize_filename(files->pdata[0], NULL);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *file = g_canonicalize_filename(files->pdata[i], NULL);
        while (g_str_equal(file, common) || !path_is_within(file, common)) {
            g_autofree char *deeper = common;
            common = g_path_get_dirname(deeper);
        }
    }
    return common;
}

struct DrawingFolder {
    const char *path;
    char *common;
    GMutex mutex;
    bool marked;
};

DrawingFolder *drawing_folder_new(const char *path, const GPtrArray *files, Error *error)
{
    if (!check_folder(path, files, error))
        return NULL;
    DrawingFolder *folder = g_new(DrawingFolder, 1);
    *folder = (DrawingFolder){path, .common = common_folder(files)};
    g_mutex_init(&folder->mutex);
    return folder;
}

void drawing_folder_free(DrawingFolder *folder)
{
    g_mutex_clear(&folder->mutex);
    g_free(folder->common);
    g_free(folder);
}

static bool mark_once(DrawingFolder *folder, Error *error)
{
    g_mutex_lock(&folder->mutex);
    const bool marked = folder->marked = folder->marked || scan_mark_output(folder->path, error);
    g_mutex_unlock(&folder->mutex);
    return marked;
}

// Where the drawing of `file` may be written. a.png becomes a.png.jpg, which cannot clash with
// a.jpg beside it.
static char *prepare_path(DrawingFolder *folder, const char *file, bool video, Error *error)
{
    g_autofree char *whole = g_canonicalize_filename(file, NULL);
    g_autofree char *relative = path_relative(whole, folder->common);
    const char *ending = video ? ".mp4" : ".jpg";
    const bool has_ending = g_ascii_strcasecmp(path_extension(file), ending + 1) == 0;
    g_autofree char *path =
        g_strconcat(folder->path, "/", relative, has_ending ? "" : ending, NULL);
    if (!(video ? video_may_be_replaced(path) : picture_may_be_replaced(path, DRAWING_MARK))) {
        error_set(error, ERROR_FAILURE,
                  "%s: cit did not write this file; move it, or draw in another folder", path);
        return NULL;
    }
    g_autofree char *parent = g_path_get_dirname(path);
    return mark_once(folder, error) && folder_make(parent, error) ? g_steal_pointer(&path) : NULL;
}

bool drawing_save_photo(DrawingFolder *folder, const char *file, const Image *image, Error *error)
{
    g_autofree char *path = prepare_path(folder, file, false, error);
    g_autoptr(GBytes) jpeg =
        path ? image_encode_jpeg(image, DRAWING_QUALITY, DRAWING_MARK, error) : NULL;
    return jpeg && file_write(path, g_bytes_get_data(jpeg, NULL), g_bytes_get_size(jpeg), error);
}

VideoWriter *drawing_create_video(DrawingFolder *folder, const char *file, const Image *first,
                                  double rate, Error *error)
{
    g_autofree char *path = prepare_path(folder, file, true, error);
    return path ? video_create(path, first->width, first->height, rate, true, error) : NULL;
}

// The colour tells the class too, so a caption that finds no room is no loss.
static void draw_detections(Image *image, Detections found, const char *const *classes)
{
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    g_autofree DrawnBox *boxes = g_new(DrawnBox, found.count);
    for (int i = 0; i < found.count; i++) {
        const Detection *one = &found.items[i];
        char *label = !classes ? NULL
                      : classes[1]
                          ? g_strdup_printf("%s %.2f", classes[one->class_index], one->score)
                          : g_strdup_printf("%.2f", one->score);
        g_ptr_array_add(labels, label);
        boxes[i] = (DrawnBox){one->box, label, one->class_index};
    }
    image_draw_boxes_sparsely(image, boxes, found.count);
}

bool draw_frame(DrawingFolder *folder, const VideoJob *video, const VideoFrame *frame,
                Detections found, const char *const *classes, VideoWriter **writer, Error *error)
{
    g_auto(Image) image = {0};
    if (!video_frame_image(frame, 0, &image, error))
        return false;
    draw_detections(&image, found, classes);
    if (!*writer)
        *writer = drawing_create_video(folder, video->path, &image, video->info.rate / video->step,
                                       error);
    return *writer && video_write(*writer, &image, error);
}

typedef struct {
    DrawingFolder *folder;
    const GArray *photos, *heatmaps;
    const char *const *classes;
} Drawings;

static bool draw_one(void *context, int index, Error *error)
{
    const Drawings *drawings = context;
    const DetectedPhoto *photo = &g_array_index(drawings->photos, DetectedPhoto, index);
    if (!photo->ok)
        return true;
    g_auto(Image) image = {0};
    PhotoInfo info;
    if (!photo_load(photo->file, 0, &image, &info, error))
        return false;
    const Heatmap *heatmap =
        drawings->heatmaps ? &g_array_index(drawings->heatmaps, Heatmap, index) : NULL;
    if (heatmap)
        image_draw_heat(&image, heatmap->values, heatmap->width, heatmap->height);
    draw_detections(&image, photo->found, heatmap ? NULL : drawings->classes);
    return drawing_save_photo(drawings->folder, photo->file, &image, error);
}

bool drawings_write(DrawingFolder *folder, const GArray *photos, const GArray *heatmaps,
                    const char *const *classes, Progress *progress, Error *error)
{
    return parallel_run(draw_one, &(Drawings){folder, photos, heatmaps, classes}, (int)photos->len,
                        "Drawing", progress, error);
}
