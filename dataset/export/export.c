#include "dataset/export/export.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/words.h"
#include "dataset/export/files.h"
#include "dataset/open.h"
#include "split/split.h"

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

static bool check_fold(const Dataset *dataset, int fold, Error *error)
{
    int folds = 0;
    for (int i = 0; i < dataset->photo_count; i++)
        folds = MAX(folds, dataset->photos[i].fold);
    return fold <= folds ||
           fail(error,
                "the dataset has %d folds, so no fold %d; `cit-split --new --folds K` makes them",
                folds, fold);
}

// The Photo pointers, of which there is at least one. The caller unrefs the array.
static GPtrArray *pick_photos(const Dataset *dataset, const PhotoFilter *filter, Error *error)
{
    g_autoptr(GPtrArray) picked = photo_filter_apply(filter, dataset, error);
    if (picked && picked->len == 0)
        error_set(
            error, ERROR_FAILURE,
            "no photo to export: none is in a state asked for (labelled, unless --state names "
            "others) and passes the filters; `cit-status` says what the dataset holds");
    return picked && picked->len ? g_steal_pointer(&picked) : NULL;
}

// Subsets and parts are not known yet, but the rest of the filter can fail before they are made.
static bool check_filter(const Dataset *dataset, PhotoFilter filter, Error *error)
{
    if (filter.states & (1U << STATE_BROKEN | 1U << STATE_MISSING))
        return fail_usage(error, "broken and missing photos cannot be exported; `cit-check` says "
                                 "how to mend them");
    filter.subsets = filter.parts = 0;
    g_autoptr(GPtrArray) picked = pick_photos(dataset, &filter, error);
    return picked;
}

// A handful of photos that cannot fill three parts can still be exported.
static bool prepare_split(Db *db, Dataset *dataset, int fold, Progress *progress, Error *error)
{
    const bool had_split = dataset->split;
    if (!split_update(db, dataset, progress, error)) {
        if (had_split)
            return false;
        progress_note(progress, "Exporting without a split: %s", error->message);
        dataset_drop_split(dataset);
    }
    if (fold)
        dataset_use_fold(dataset, fold);
    return true;
}

static void summarise(const ExportPlan *plan, ExportFormat format, ExportSummary *summary,
                      Progress *progress)
{
    int stretched = 0, difficult = 0, by_model = 0;
    *summary = (ExportSummary){0};
    for (const ExportedPhoto *photo = plan->photos; photo < plan->photos + plan->count; photo++) {
        const Photo *source = photo->source;
        summary->photos[photo->part]++;
        summary->boxes[photo->part] += source->fruit_count;
        const double shape = (double)source->width / source->height;
        stretched += fabs(log(shape * photo->written.height / photo->written.width)) > 0.02;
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
    g_autoptr(Dataset) dataset = dataset_load(db, error);
    if (!dataset || !check_filter(dataset, filter, error) ||
        !check_folder(db, dataset, request->folder, error) ||
        !check_fold(dataset, request->fold, error) ||
        !refresh_subsets(db, dataset, progress, error) ||
        !prepare_split(db, dataset, request->fold, progress, error))
        return false;
    g_autoptr(GPtrArray) picked = pick_photos(dataset, &filter, error);
    if (!picked)
        return false;
    for (guint i = 0; i < picked->len; i++)
        if (!((const Photo *)picked->pdata[i])->width)
            return fail(error, "%s: cannot be read; `cit-check` says why",
                        ((const Photo *)picked->pdata[i])->path);
    g_auto(ExportPlan) plan = export_plan_make(dataset, picked, request);
    summarise(&plan, request->format, summary, progress);
    return export_write_files(dataset, &plan, summary, request, progress, error);
}
