#include "pipeline/scoring/import_results.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/words.h"
#include "db/photo_names.h"
#include "formats/class_suffix.h"
#include "formats/read_labels.h"
#include "formats/yolo_results.h"
#include "ingest/scan.h"
#include "pipeline/export_plan.h"
#include "pipeline/runs/runs.h"

// How far two sizes' shapes may differ, as rounding makes them, and still be one picture.
#define SHAPE_TOLERANCE 0.02

// One of the annotation file's images.
typedef struct {
    const Photo *photo; // NULL if the dataset lacks it
    double scale_x, scale_y;
    GArray *boxes; // of RunBox
} Imported;

static void imported_clear(void *image)
{
    g_array_unref(((Imported *)image)->boxes);
}

// A detector that was run on a resized export gives boxes at that size.
static bool set_scale(Imported *image, const CocoEntry *entry, const char *truth, Error *error)
{
    const Photo *photo = image->photo;
    image->scale_x = entry->width ? photo->width / entry->width : 1;
    image->scale_y = entry->height ? photo->height / entry->height : 1;
    if (fabs(image->scale_x / image->scale_y - 1) > SHAPE_TOLERANCE)
        return fail(error,
                    "%s: '%s' is %gx%g, but %s is %dx%d upright; run the detector on photos that "
                    "keep their shape",
                    truth, entry->name, entry->width, entry->height, photo->path, photo->width,
                    photo->height);
    return true;
}

// cit-export renames photos that share a stem, and results for its files bear those names.
static void find_by_exported_name(const Dataset *dataset, PhotoName *names, int count)
{
    g_autoptr(GPtrArray) labelled = g_ptr_array_new();
    for (int i = 0; i < dataset->photo_count; i++)
        if (dataset->photos[i].state == STATE_LABELLED)
            g_ptr_array_add(labelled, &dataset->photos[i]);
    g_auto(ExportPlan) plan = export_plan_make(dataset, labelled, &(ExportRequest){0});
    g_autoptr(GHashTable) by_stem = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < plan.count; i++)
        g_hash_table_insert(by_stem, (char *)plan.photos[i].stem, (Photo *)plan.photos[i].source);
    for (int i = 0; i < count; i++) {
        g_autofree char *stem = path_stem(names[i].name);
        // With a folder, the name was turned down for being another folder's photo.
        if (!names[i].photo && !strpbrk(names[i].name, "/\\"))
            names[i].photo = g_hash_table_lookup(by_stem, stem);
    }
}

static bool find_photos(Db *db, const Dataset *dataset, const CocoNames *names, GArray *images,
                        Progress *progress, Error *error)
{
    const CocoEntry *entries = (const CocoEntry *)names->images->data;
    const int count = (int)names->images->len;
    g_autofree PhotoName *found = g_new(PhotoName, count);
    for (int i = 0; i < count; i++)
        found[i].name = entries[i].name;
    g_autofree char *stored = db_stored_path(db, names->path);
    g_autofree char *home = g_path_get_dirname(stored);
    photo_names_find(dataset, home, found, count);
    find_by_exported_name(dataset, found, count);

    g_autofree const char **named_by = g_new0(const char *, dataset->photo_count);
    const char *stranger = NULL;
    int strangers = 0, resized = 0;
    for (int i = 0; i < count; i++) {
        const Photo *photo = found[i].photo;
        if (found[i].ambiguous)
            return fail(error, "%s: '%s' %s", names->path, entries[i].name,
                        photo_name_problem(&found[i]));
        Imported image = {photo && photo->hash ? photo : NULL, 1, 1, NULL};
        if (image.photo) {
            const char **earlier = &named_by[photo - dataset->photos];
            if (*earlier)
                return fail(error, "%s: both '%s' and '%s' stand for %s", names->path, *earlier,
                            entries[i].name, photo->path);
            *earlier = entries[i].name;
            if (!set_scale(&image, &entries[i], names->path, error))
                return false;
            resized += image.scale_x != 1;
        } else if (strangers++ == 0) {
            stranger = entries[i].name;
        }
        image.boxes = g_array_new(FALSE, FALSE, sizeof(RunBox));
        g_array_append_val(images, image);
    }
    if (strangers == count)
        return fail(error, "%s: none of its images, such as '%s', is a photo of this dataset",
                    names->path, stranger);
    if (strangers)
        progress_note(progress, "Skipped %d of %s's images, such as '%s': not in the dataset.",
                      strangers, names->path, stranger);
    if (resized)
        progress_note(progress, "Scaled the boxes of %s to their photos' size.",
                      counted(resized, "image"));
    return true;
}

static void add_box(const CocoResult *result, void *images)
{
    const Imported *image = &g_array_index((GArray *)images, Imported, result->image);
    const RunBox box = {box_transform(result->box, image->scale_x, image->scale_y, 0, 0),
                        result->score, result->category};
    if (image->photo)
        g_array_append_val(image->boxes, box);
}

static bool check_classes(const Run *run, const Dataset *dataset, const char *truth, Error *error)
{
    if (run_shares_a_class(run, dataset))
        return true;
    if (dataset->class_count == 0)
        return fail(error, "the dataset has no labelled fruit to score against; see `cit-status`");
    return fail(
        error,
        "%s: none of its categories, such as '%s', is a class of this dataset, such as '%s'; "
        "rename them there",
        truth, run->classes[0], dataset->classes[0]);
}

// What a run of the same name already holds.
typedef struct {
    GHashTable *fresh; // from a photo's id to its Imported, unless the run has that photo
    int count;
    bool differs;
} Earlier;

static void compare_with_earlier(const RunPhoto *stored, void *context)
{
    Earlier *earlier = context;
    const Imported *image = g_hash_table_lookup(earlier->fresh, &stored->photo);
    earlier->count++;
    if (!image || image->photo->hash != stored->hash)
        return;
    const size_t size = image->boxes->len * sizeof(RunBox);
    earlier->differs |= (int)image->boxes->len != stored->box_count ||
                        (size && memcmp(image->boxes->data, stored->boxes, size) != 0);
    g_hash_table_remove(earlier->fresh, &stored->photo);
}

static bool store(Db *db, const Run *run, const GArray *images, Progress *progress, Error *error)
{
    g_autoptr(GHashTable) fresh = g_hash_table_new(g_int64_hash, g_int64_equal);
    Imported *const all = (Imported *)images->data;
    for (guint i = 0; i < images->len; i++)
        if (all[i].photo)
            g_hash_table_insert(fresh, (void *)&all[i].photo->id, &all[i]);
    Earlier earlier = {fresh, 0, false};
    g_autoptr(Run) existing = NULL;
    if (!run_find(db, RUN_NAMED, run->name, &existing, error) ||
        (existing && !run_visit_photos(db, existing->id, compare_with_earlier, &earlier, error)))
        return false;
    if (existing &&
        (!existing->imported || earlier.differs || !g_strv_equal(existing->classes, run->classes)))
        return fail(error,
                    "there is already a run '%s', with other detections; choose another --name",
                    existing->name);
    if (existing && g_hash_table_size(fresh))
        progress_note(progress, "Added %s to run %s.", counted(g_hash_table_size(fresh), "photo"),
                      existing->name);

    const int64_t id = existing ? existing->id : run_add(db, run);
    for (guint i = 0; i < images->len; i++)
        if (all[i].photo && g_hash_table_contains(fresh, &all[i].photo->id))
            run_add_photo(db, id,
                          &(RunPhoto){.photo = all[i].photo->id,
                                      .hash = all[i].photo->hash,
                                      .revision = all[i].photo->revision,
                                      .tie_rank = earlier.count + (int)i,
                                      .boxes = (const RunBox *)all[i].boxes->data,
                                      .box_count = (int)all[i].boxes->len});
    run_finish(db, id, NULL);
    return true;
}

static CocoNames *list_yolo_results(const Dataset *dataset, const ImportRequest *request,
                                    Error *error)
{
    g_autofree char *beside = path_join(request->results, "classes.txt");
    const char *list =
        request->classes || !g_file_test(beside, G_FILE_TEST_EXISTS) ? request->classes : beside;
    if (!list && dataset->class_count > 1) {
        error_set(error, ERROR_USAGE,
                  "%s: YOLO's files only number their classes; add --classes FILE, with the "
                  "data.yaml or classes.txt that the detector was trained with",
                  request->results);
        return NULL;
    }
    g_autoptr(GBytes) file = list ? file_read(list, MAX_LABEL_BYTES, error) : NULL;
    if (list && !file)
        return NULL;
    g_autoptr(GPtrArray) classes =
        list ? read_class_names(file, file_kind(list) == FILE_YAML, error) : g_ptr_array_new();
    if (!classes) {
        error_prefix(error, list);
        return NULL;
    }
    for (int i = 0; !list && i < dataset->class_count; i++)
        g_ptr_array_add(classes, (char *)dataset->classes[i]);
    if (classes->len == 0 || g_ptr_array_find(classes, NULL, NULL)) {
        error_set(error, ERROR_FAILURE,
                  "%s: does not name every class from 0 up; give --classes the list that the "
                  "detector was trained with",
                  list ? list : "the dataset");
        return NULL;
    }
    g_ptr_array_add(classes, NULL);
    return yolo_results_list(request->results, (const char *const *)classes->pdata, error);
}

// YOLO's boxes are shares of the photo. It writes no file where it finds nothing, so it is taken to
// have seen every labelled photo of a part in which it found anything. Without a split, a few
// files are more likely those of somebody's test photos.
static bool complete_yolo_images(const Dataset *dataset, const char *folder, GArray *images,
                                 Progress *progress, Error *error)
{
    g_autofree bool *has_file = g_new0(bool, dataset->photo_count);
    bool seen[PART_COUNT + 1] = {0}; // from PART_NONE
    const guint files = images->len;
    for (Imported *image = (Imported *)images->data; image < (Imported *)images->data + files;
         image++) {
        if (!image->photo)
            continue;
        image->scale_x = image->photo->width;
        image->scale_y = image->photo->height;
        has_file[image->photo - dataset->photos] = true;
        seen[image->photo->part - PART_NONE] |= image->photo->state == STATE_LABELLED;
    }
    guint labelled = 0;
    for (int i = 0; i < dataset->photo_count; i++) {
        const Photo *photo = &dataset->photos[i];
        labelled += photo->state == STATE_LABELLED;
        if (photo->state == STATE_LABELLED && !has_file[i] && seen[photo->part - PART_NONE])
            g_array_append_vals(
                images, &(Imported){photo, 1, 1, g_array_new(FALSE, FALSE, sizeof(RunBox))}, 1);
    }
    const guint lacking = images->len - files;
    if (!dataset->split && 2 * lacking > labelled)
        return fail(error,
                    "%s: has no file for %u of the %u labelled photos, and no split says which the "
                    "detector saw; run `cit-split --from` with its lists first, or give an empty "
                    "file for each photo in which it found nothing",
                    folder, lacking, labelled);
    if (lacking)
        progress_note(progress, "There is no file for %s, which counts as no detections.",
                      counted(lacking, "photo"));
    return true;
}

bool results_import(Db *db, const Dataset *dataset, const ImportRequest *request,
                    Progress *progress, Error *error)
{
    g_autoptr(CocoNames) names = request->truth ? coco_names_read(request->truth, error)
                                                : list_yolo_results(dataset, request, error);
    if (!names)
        return false;
    g_autofree const char **classes = g_new0(const char *, names->categories->len + 1);
    for (guint i = 0; i < names->categories->len; i++)
        classes[i] = class_without_suffixes(g_array_index(names->categories, CocoEntry, i).name);
    const Run run = {.name = request->name,
                     .imported = true,
                     .split = dataset->split,
                     .source = request->results,
                     .subset = SUBSET_NONE,
                     .classes = classes,
                     .classes_now = classes};
    g_autoptr(GArray) images = g_array_new(FALSE, FALSE, sizeof(Imported));
    g_array_set_clear_func(images, imported_clear);
    if (!find_photos(db, dataset, names, images, progress, error) ||
        !check_classes(&run, dataset, request->classes ? request->classes : names->path, error))
        return false;
    if (!request->truth &&
        !complete_yolo_images(dataset, request->results, images, progress, error))
        return false;
    if (!(request->truth ? coco_results_read(request->results, names, add_box, images, error)
                         : yolo_results_read(names, add_box, images, error)))
        return false;
    if (!db_begin(db, error))
        return false;
    if (store(db, &run, images, progress, error))
        return db_commit(db, error);
    db_rollback(db);
    return false;
}
