#include "model/detect/files.h"

#include "model/workload.h"
static void photo_clear(void *photo)
{
    g_free(((DetectedPhoto *)photo)->found.items);
}

typedef struct {
    GArray *photos;
    guint done;
    Progress *progress;
} Gathered;

static void gather(int index, PhotoResult *result, void *context)
{
    Gathered *gathered = context;
    DetectedPhoto *photo = &g_array_index(gathered->photos, DetectedPhoto, index);
    *photo = (DetectedPhoto){.file = photo->file,
                             .ok = result->ok,
                             .width = result->width,
                             .height = result->height,
                             .found = result->found,
                             .size = result->size,
                             .tile = result->tile};
    if (!result->ok)
        progress_note(gathered->progress, "Set aside %s", result->error.message);
    progress_advance(gathered->progress, "Detecting",
                     (double)++gathered->done / gathered->photos->len, NULL);
}

DetectOptions detect_options_searching(DetectOptions options)
{
    if (options.tiling == TILING_FIXED && !options.size)
        options.tiling = TILING_AUTO;
    return options;
}

double detect_files_cpu_seconds(const Model *model, const GPtrArray *files, DetectOptions options)
{
    return detection_cpu_seconds(model, detect_options_searching(options),
                                 (const char *const *)files->pdata, (int)files->len);
}

GArray *detect_files(Device *device, const Model *model, const GPtrArray *files,
                     DetectOptions options, Progress *progress, Error *error)
{
    g_autoptr(Detector) detector = detector_new(device, model, error);
    return detector ? detect_files_with(detector, files, options, progress, error) : NULL;
}

GArray *detect_files_with(Detector *detector, const GPtrArray *files, DetectOptions options,
                          Progress *progress, Error *error)
{
    g_autoptr(GArray) photos =
        g_array_set_size(g_array_new(FALSE, TRUE, sizeof(DetectedPhoto)), files->len);
    g_array_set_clear_func(photos, photo_clear);
    for (guint i = 0; i < files->len; i++)
        g_array_index(photos, DetectedPhoto, i).file = files->pdata[i];
    options.progress = progress;
    Gathered gathered = {photos, .progress = progress};
    const bool ok = detector_run(detector, (const char *const *)files->pdata, (int)files->len,
                                 detect_options_searching(options), gather, &gathered, error);
    return ok ? g_steal_pointer(&photos) : NULL;
}

static void heatmap_clear(void *heatmap)
{
    g_free(((Heatmap *)heatmap)->values);
}

GArray *explain_photos(Device *device, const Model *model, const GArray *photos, double threshold,
                       Progress *progress, Error *error)
{
    g_autoptr(GArray) heatmaps =
        g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Heatmap)), photos->len);
    g_array_set_clear_func(heatmaps, heatmap_clear);
    g_autoptr(Explainer) explainer = explainer_new(device, model, error);
    for (guint i = 0; explainer && i < photos->len; i++) {
        const DetectedPhoto *photo = &g_array_index(photos, DetectedPhoto, i);
        const DetectOptions pass = {
            .threshold = threshold, .size = photo->size, .tile = photo->tile};
        if (photo->ok && !explainer_heatmap(explainer, photo->file, pass,
                                            &g_array_index(heatmaps, Heatmap, i), error))
            return NULL;
        progress_advance(progress, "Explaining", (i + 1.0) / photos->len, NULL);
    }
    return explainer ? g_steal_pointer(&heatmaps) : NULL;
}
