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

bool drawings_check(const char *folder, const GPtrArray *files, Error *error)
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

// The deepest folder that holds every photo, as an absolute path.
static char *common_folder(const GArray *photos)
{
    char *common = g_canonicalize_filename(g_array_index(photos, DetectedPhoto, 0).file, NULL);
    for (guint i = 0; i < photos->len; i++) {
        g_autofree char *file =
            g_canonicalize_filename(g_array_index(photos, DetectedPhoto, i).file, NULL);
        while (g_str_equal(file, common) || !path_is_within(file, common)) {
            g_autofree char *deeper = common;
            common = g_path_get_dirname(deeper);
        }
    }
    return common;
}

static bool draw_photo(const DetectedPhoto *photo, const Heatmap *heatmap,
                       const char *const *classes, const char *path, Error *error)
{
    g_auto(Image) image = {0};
    PhotoInfo info;
    if (!photo_load(photo->file, 0, &image, &info, error))
        return false;
    if (heatmap)
        image_draw_heat(&image, heatmap->values, heatmap->width, heatmap->height);
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    g_autofree DrawnBox *boxes = g_new(DrawnBox, photo->found.count);
    for (int i = 0; i < photo->found.count; i++) {
        const Detection *one = &photo->found.items[i];
        g_ptr_array_add(labels, g_strdup_printf("%s %.2f", classes[one->class_index], one->score));
        boxes[i] = (DrawnBox){one->box, heatmap ? NULL : labels->pdata[i], one->class_index};
    }
    image_draw_boxes(&image, boxes, photo->found.count);
    g_autoptr(GBytes) jpeg = image_encode_jpeg(&image, DRAWING_QUALITY, DRAWING_MARK, error);
    g_autofree char *folder = g_path_get_dirname(path);
    return jpeg && folder_make(folder, error) &&
           file_write(path, g_bytes_get_data(jpeg, NULL), g_bytes_get_size(jpeg), error);
}

// a.png becomes a.png.jpg, which cannot clash with a.jpg beside it.
static char *drawing_path(const char *folder, const char *common, const char *file)
{
    g_autofree char *whole = g_canonicalize_filename(file, NULL);
    g_autofree char *relative = path_relative(whole, common);
    const bool jpeg = g_ascii_strcasecmp(path_extension(file), "jpg") == 0;
    return g_strconcat(folder, "/", relative, jpeg ? "" : ".jpg", NULL);
}

static bool may_replace(const char *path, Error *error)
{
    return picture_may_be_replaced(path, DRAWING_MARK) ||
           fail(error, "%s: cit did not write this file; move it, or draw in another folder", path);
}

typedef struct {
    const char *folder, *common;
    const GArray *photos, *heatmaps;
    const char *const *classes;
} Drawings;

static bool draw_one(void *context, int index, Error *error)
{
    const Drawings *drawings = context;
    const DetectedPhoto *photo = &g_array_index(drawings->photos, DetectedPhoto, index);
    g_autofree char *path = drawing_path(drawings->folder, drawings->common, photo->file);
    const Heatmap *heatmap =
        drawings->heatmaps ? &g_array_index(drawings->heatmaps, Heatmap, index) : NULL;
    return !photo->ok ||
           (may_replace(path, error) && draw_photo(photo, heatmap, drawings->classes, path, error));
}

bool drawings_write(const char *folder, const GArray *photos, const GArray *heatmaps,
                    const char *const *classes, Progress *progress, Error *error)
{
    g_autofree char *common = common_folder(photos);
    return scan_mark_output(folder, error) &&
           parallel_run(draw_one, &(Drawings){folder, common, photos, heatmaps, classes},
                        (int)photos->len, "Drawing", progress, error);
}
