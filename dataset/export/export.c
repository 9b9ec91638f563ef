#include "dataset/export/export.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/words.h"
#include "dataset/export/files.h"
#include "dataset/load.h"

// Scans skip an export's folder and the next export clears it, so it must hold nothing else.
static bool check_folder(const Db *db, const Dataset *dataset, const char *path, Error *error)
{
    if (!folder_check_writable(path, error))
        return false;
    g_autofree char *list = path_join(path, EXPORT_LIST_NAME);
    g_autoptr(GDir) entries =
        g_file_test(list, G_FILE_TEST_EXISTS) ? NULL : g_dir_open(path, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (name[0] != '.')
            return fail(error,
                        "%s: holds files that are not an earlier export, such as %s; name a "
                        "new or empty folder",
                        path, name);
    g_autofree char *inside = db_stored_path(db, list);
    g_autofree char *stored = g_path_get_dirname(inside);
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++)
        if (photo->state != STATE_MISSING && path_is_within(photo->path, stored))
            return fail(error, "%s: the dataset's own photos are there; name another folder", path);
    return true;
}

static bool check_fold(const Split *split, int fold, Error *error)
{
    return fold <= split->settings.folds ||
           fail(error,
                "the dataset has %d folds, so no fold %d; `cit-split --new --folds K` makes them",
                split->settings.folds, fold);
}

// The Photo pointers, of which there is at least one. The caller unrefs the array.
static GPtrArray *pick_photos(const Split *split, const PhotoFilter *filter, Error *error)
{
    g_autoptr(GPtrArray) picked = photo_filter_apply(filter, split, error);
    if (picked && picked->len == 0)
        error_set(
            error, ERROR_FAILURE,
            "no photo to export: none is in a state asked for (labelled, unless --state names "
            "others) and passes the filters; `cit-status` says what the dataset holds");
    return picked && picked->len ? g_steal_pointer(&picked) : NULL;
}

// Subsets and parts are not known yet, but the rest of the filter can fail before they are made.
static bool check_filter(const Split *split, PhotoFilter filter, Error *error)
{
    if (filter.states & (1U << STATE_BROKEN | 1U << STATE_MISSING))
        return fail_usage(error, "broken and missing photos cannot be exported; `cit-check` says "
                                 "how to mend them");
    filter.subsets = filter.parts = 0;
    g_autoptr(GPtrArray) picked = pick_photos(split, &filter, error);
    return picked;
}

// What can be checked before the estimates and the split are made.
static bool check_request(Db *db, const ExportRequest *request, PhotoFilter filter, bool *has_split,
                          Error *error)
{
    g_autoptr(Dataset) dataset =
        dataset_load(db, filter.classes ? LOAD_LABELS : LOAD_PHOTOS, NULL, error);
    g_autoptr(Split) split = dataset ? split_load(dataset, 0, error) : NULL;
    if (!split)
        return false;
    *has_split = split->id;
    return check_filter(split, filter, error) &&
           check_folder(db, dataset, request->folder, error) &&
           check_fold(split, request->fold, error);
}

// A handful of photos that cannot fill three parts can still be exported.
static Split *split_to_export(const Dataset *dataset, bool has_split, Progress *progress,
                              Error *error)
{
    Split *split = dataset_split(dataset, true, progress, error);
    if (split || has_split || error->kind != ERROR_FAILURE)
        return split;
    progress_note(progress, "Exporting without a split: %s", error->message);
    return split_new(dataset);
}

static void summarise(const ExportPlan *plan, ExportFormat format, ExportSummary *summary,
                      Progress *progress)
{
    int stretched = 0, difficult = 0, by_model = 0, with_regions = 0;
    *summary = (ExportSummary){0};
    for (const ExportedPhoto *photo = plan->photos; photo < plan->photos + plan->count; photo++) {
        const Photo *source = photo->source;
        summary->photos[photo->part]++;
        summary->boxes[photo->part] += source->fruit_count;
        const double shape = (double)source->width / source->height;
        stretched += fabs(log(shape * photo->written.height / photo->written.width)) > 0.02;
        with_regions += source->ignored_count > 0;
        by_model += photo->written.model != NULL;
        for (int i = 0; i < source->fruit_count; i++)
            difficult += source->fruit[i].difficult;
    }
    if (stretched)
        progress_note(progress,
                      "Stretching %s of another shape to this size; one number, as "
                      "in --size 1280, keeps their shape",
                      counted(stretched, "photo"));
    if (difficult && format == EXPORT_YOLO)
        progress_note(progress, "YOLO cannot mark a box as difficult: %d become ordinary ones",
                      difficult);
    if (with_regions && format == EXPORT_YOLO)
        progress_note(progress,
                      "YOLO has no regions to ignore: those of %s are lost, so it will take the "
                      "fruit in them for background. COCO and VOC keep them",
                      counted(with_regions, "photo"));
    if (by_model)
        progress_note(progress,
                      "Photos that are prelabelled or in progress: %d. cit reads their markers; "
                      "other tools will take the boxes for finished labels",
                      by_model);
}

bool export_dataset(Db *db, const ExportRequest *request, ExportSummary *summary,
                    Progress *progress, Error *error)
{
    PhotoFilter filter = request->filter;
    filter.states = filter.states ? filter.states : 1U << STATE_LABELLED;
    bool has_split = false;
    if (!check_request(db, request, filter, &has_split, error))
        return false;
    g_autoptr(Dataset) dataset = dataset_load(db, LOAD_ESTIMATES, progress, error);
    g_autoptr(Split) split = dataset ? split_to_export(dataset, has_split, progress, error) : NULL;
    if (!split)
        return false;
    if (request->fold)
        split_use_fold(split, request->fold);
    g_autoptr(GPtrArray) picked = pick_photos(split, &filter, error);
    if (!picked)
        return false;
    for (guint i = 0; i < picked->len; i++)
        if (!((const Photo *)picked->pdata[i])->width)
            return fail(error, "%s: cannot be read; `cit-check` says why",
                        ((const Photo *)picked->pdata[i])->path);
    g_auto(ExportPlan) plan = export_plan_make(split, picked, request);
    summarise(&plan, request->format, summary, progress);
    return export_write_files(&plan, summary, request, progress, error);
}
