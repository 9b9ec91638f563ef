#include "dataset/synth_walk.h"

#include "base/files.h"
#include "base/output_folder.h"
#include "dataset/synth.h"
#include "image/video.h"
#include "image/walk.h"

#include <unistd.h>

typedef struct {
    GString *csv;
    GHashTable *half_seen; // the numbers of such fruit
    WalkSummary *summary;
} WalkTruth;

static void record_frame(const WalkTruth *truth, int frame, const GArray *all)
{
    static const char *const places[] = {"near", "behind", "ground"};
    WalkSummary *summary = truth->summary;
    int *const counts[] = {&summary->near_row, &summary->row_behind, &summary->on_ground};
    for (guint i = 0; i < all->len; i++) {
        const WalkFruit *fruit = &g_array_index(all, WalkFruit, i);
        g_string_append_printf(truth->csv, "%d,%d,%s,%s,%.1f,%.1f,%.1f,%.1f,%.2f\n", frame,
                               fruit->number, places[fruit->place], fruit->ripe ? "ripe" : "unripe",
                               fruit->box.xmin, fruit->box.ymin, fruit->box.xmax, fruit->box.ymax,
                               fruit->visible);
        if (fruit->visible >= 0.5)
            *counts[fruit->place] +=
                g_hash_table_add(truth->half_seen, GINT_TO_POINTER(fruit->number));
    }
}

static bool film(const char *path, WalkSettings settings, const WalkTruth *truth,
                 Progress *progress, Error *error)
{
    g_autoptr(Walk) walk =
        walk_new(settings.width, settings.height, settings.seconds, settings.seed);
    g_autoptr(VideoWriter) writer =
        video_create(path, settings.width, settings.height, settings.rate, false, error);
    g_auto(Image) image = {0};
    if (!writer || !image_new(&image, settings.width, settings.height, error))
        return false;
    const int frames = truth->summary->frames;
    for (int frame = 0; frame < frames; frame++) {
        g_autoptr(GArray) fruit = walk_render(walk, frame / settings.rate, &image);
        record_frame(truth, frame, fruit);
        if (!video_write(writer, &image, error))
            return false;
        progress_advance(progress, "Rendering", (frame + 1.0) / frames, NULL);
    }
    return video_save(writer, error);
}

// The output folder takes bytes, so that it can tell its own files later.
static GBytes *film_as_bytes(WalkSettings settings, const WalkTruth *truth, Progress *progress,
                             Error *error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "cit-walk-XXXXXX.mp4", NULL);
    const int file = g_mkstemp(path);
    if (file < 0) {
        error_set(error, ERROR_STORAGE, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    close(file);
    GBytes *video =
        film(path, settings, truth, progress, error) ? file_read(path, G_MAXINT, error) : NULL;
    unlink(path);
    return video;
}

bool synth_write_walk(const char *folder, WalkSettings settings, WalkSummary *summary,
                      Progress *progress, Error *error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names, g_strdup(SYNTH_WALK_VIDEO));
    g_ptr_array_add(names, g_strdup(SYNTH_WALK_TRUTH));
    g_autoptr(OutputFolder) output = output_folder_open(folder, SYNTH_LIST, names, error);
    if (!output)
        return false;
    *summary = (WalkSummary){.frames = (int)lround(settings.seconds * settings.rate)};
    g_autoptr(GString) csv = g_string_new("frame,fruit,place,class,xmin,ymin,xmax,ymax,visible\n");
    g_autoptr(GHashTable) half_seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GBytes) video =
        film_as_bytes(settings, &(WalkTruth){csv, half_seen, summary}, progress, error);
    return video &&
           output_folder_write(output, SYNTH_WALK_VIDEO, g_bytes_get_data(video, NULL),
                               g_bytes_get_size(video), error) &&
           output_folder_write(output, SYNTH_WALK_TRUTH, csv->str, csv->len, error);
}
