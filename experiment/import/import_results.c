#include "experiment/import/import_results.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/words.h"
#include "dataset/export/plan.h"
#include "dataset/load.h"
#include "db/photo_names.h"
#include "experiment/import/numbering.h"
#include "experiment/runs/runs.h"
#include "formats/class_suffix.h"
#include "formats/read_labels.h"
#include "formats/yolo_results.h"
#include "ingest/scan.h"

// How far two sizes' shapes may differ, as rounding makes them, and still be one picture.
#define SHAPE_TOLERANCE 0.02

static bool is_folder(const ImportRequest *request)
{
    return g_file_test(request->results, G_FILE_TEST_IS_DIR);
}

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
            g_ptr_array_add(labelled, (Photo *)&dataset->photos[i]);
    g_autoptr(Split) no_split = split_new(dataset);
    g_auto(ExportPlan) plan = export_plan_make(no_split, labelled, &(ExportRequest){0});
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
        return fail(error, "%s: none of its images, such as '%s', is a photo of this dataset%s",
                    names->path, stranger,
                    entries[0].id ? "" : "; if they are COCO's ids, add --coco to name them");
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
    if (run_knows_a_class(run, dataset))
        return true;
    if (dataset->class_count == 0)
        return fail(error, "the dataset has no labelled fruit to score against; see `cit-status`");
    return fail(
        error,
        "%s: none of its categories, such as '%s', is a class of this dataset, such as '%s'; "
        "rename them there",
        truth, run->classes[0], dataset->classes[0]);
}

// The names, and then a NULL. The caller unrefs them.
static GPtrArray *list_classes(const Dataset *dataset, const ImportRequest *request, Error *error)
{
    g_autofree char *beside = path_join(request->results, "classes.txt");
    const char *list =
        request->classes || !g_file_test(beside, G_FILE_TEST_EXISTS) ? request->classes : beside;
    if (!list && dataset->class_count > 1) {
        error_set(error, ERROR_USAGE,
                  "%s: only numbers its classes; add --classes FILE, with the data.yaml or "
                  "classes.txt that the detector was trained with%s",
                  request->results, is_folder(request) ? "" : ", or --coco");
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
    return g_steal_pointer(&classes);
}

// Sets, for each part from PART_NONE, whether the results have a labelled photo of it.
static void find_parts(const Split *split, const GArray *images, bool with_boxes,
                       bool parts[PART_COUNT + 1])
{
    for (guint i = 0; i < images->len; i++) {
        const Imported *image = &g_array_index(images, Imported, i);
        if (image->photo && image->photo->state == STATE_LABELLED &&
            (!with_boxes || image->boxes->len))
            parts[part_of(split, image->photo) - PART_NONE] = true;
    }
}

// An annotation file may list the whole dataset, of which the detector was run on one part.
static void drop_unseen_parts(const Split *split, GArray *images, Progress *progress)
{
    bool listed[PART_COUNT + 1] = {0}, seen[PART_COUNT + 1] = {0};
    find_parts(split, images, false, listed);
    find_parts(split, images, true, seen);
    for (Part part = PART_TRAIN; part < PART_COUNT; part++)
        if (listed[part - PART_NONE] && !seen[part - PART_NONE])
            progress_note(progress, "It has no detection in %s, so it was not run there.",
                          PART_NAMES[part]);
    for (Imported *image = (Imported *)images->data; image < (Imported *)images->data + images->len;
         image++)
        if (image->photo && part_of(split, image->photo) != PART_NONE && !image->boxes->len &&
            !seen[part_of(split, image->photo) - PART_NONE])
            image->photo = NULL;
}

// YOLO does not mention a photo in which it finds nothing, so it is taken to have seen every
// labelled photo of a part in which it found anything. Without a split, a few photos are more
// likely somebody's test photos.
static bool add_silent_photos(const Split *split, const ImportRequest *request, GArray *images,
                              Progress *progress, Error *error)
{
    const Dataset *dataset = split->dataset;
    g_autofree bool *has_file = g_new0(bool, dataset->photo_count);
    bool seen[PART_COUNT + 1] = {0}; // from PART_NONE
    const guint files = images->len;
    find_parts(split, images, false, seen);
    for (guint i = 0; i < files; i++) {
        const Photo *photo = g_array_index(images, Imported, i).photo;
        if (photo)
            has_file[photo - dataset->photos] = true;
    }
    guint labelled = 0;
    for (int i = 0; i < dataset->photo_count; i++) {
        const Photo *photo = &dataset->photos[i];
        labelled += photo->state == STATE_LABELLED;
        if (photo->state == STATE_LABELLED && !has_file[i] &&
            seen[part_of(split, photo) - PART_NONE])
            g_array_append_vals(
                images, &(Imported){photo, 1, 1, g_array_new(FALSE, FALSE, sizeof(RunBox))}, 1);
    }
    const guint lacking = images->len - files;
    const bool folder = is_folder(request);
    if (!split->id && 2 * lacking > labelled)
        return fail(error,
                    "%s: has no %s for %u of the %u labelled photos, and no split says which the "
                    "detector saw; run `cit-split --from` with its lists first, or %s",
                    request->results, folder ? "file" : "detection", lacking, labelled,
                    folder ? "give an empty file for each photo in which it found nothing"
                           : "add --coco");
    if (lacking)
        progress_note(progress, "It does not mention %s, which counts as no detections.",
                      counted(lacking, "photo"));
    return true;
}

static bool same_box(const RunBox *a, const RunBox *b)
{
    return a->score == b->score && a->class_index == b->class_index && box_iou(a->box, b->box) == 1;
}

// YOLO adds to a file that is there, so predicting twice into one folder repeats every line.
static bool drop_repeats(GArray *boxes)
{
    const RunBox *all = (const RunBox *)boxes->data;
    guint period = 1;
    while (period < boxes->len && !same_box(&all[period], all))
        period++;
    if (period >= boxes->len || boxes->len % period)
        return false;
    for (guint i = period; i < boxes->len; i++)
        if (!same_box(&all[i], &all[i - period]))
            return false;
    g_array_set_size(boxes, period);
    return true;
}

// Its boxes are fractions of the photo.
static bool read_yolo_folder(const CocoNames *names, GArray *images, Progress *progress,
                             Error *error)
{
    Imported *const first = (Imported *)images->data, *const end = first + images->len;
    for (Imported *image = first; image < end; image++) {
        image->scale_x = image->photo ? image->photo->width : 1;
        image->scale_y = image->photo ? image->photo->height : 1;
    }
    if (!yolo_results_read(names, add_box, images, error))
        return false;
    int repeated = 0;
    for (Imported *image = first; image < end; image++)
        repeated += drop_repeats(image->boxes);
    if (repeated)
        progress_note(progress, "Read %s once, whose lines are all repeated.",
                      counted(repeated, "file"));
    return true;
}

// A COCO results file as it stands.
typedef struct {
    CocoNames *met;
    GPtrArray *boxes; // as in Numbered
} CocoFile;

static void coco_file_clear(CocoFile *file)
{
    g_clear_pointer(&file->met, coco_names_free);
    g_clear_pointer(&file->boxes, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CocoFile, coco_file_clear)

static void keep_box(const CocoResult *result, void *context)
{
    GPtrArray *boxes = context;
    if (result->image == (int)boxes->len)
        g_ptr_array_add(boxes, g_array_new(FALSE, FALSE, sizeof(RunBox)));
    const RunBox box = {result->box, result->score, result->category};
    g_array_append_val((GArray *)boxes->pdata[result->image], box);
}

// Moves the file's boxes to `images`.
static bool place_coco_boxes(CocoFile *file, const CocoNames *names, GArray *images,
                             const int *classes, bool *by_name, Progress *progress, Error *error)
{
    const Numbered results = {file->met, file->boxes, names, (Imported *)images->data, classes};
    g_auto(Numbering) numbering = {0};
    if (!numbering_find(&results, &numbering, progress, error))
        return false;
    *by_name = numbering.by_name;
    for (guint i = 0; i < file->boxes->len; i++) {
        GArray *boxes = file->boxes->pdata[i];
        for (guint k = 0; k < boxes->len; k++) {
            const RunBox *box = &g_array_index(boxes, RunBox, k);
            add_box(&(CocoResult){numbering.images[i], numbering.categories[(int)box->class_index],
                                  box->box, box->score},
                    images);
        }
        g_free(g_array_steal(boxes, NULL));
    }
    return true;
}

// The images that the detector saw and its classes. `met` is NULL for a folder.
static CocoNames *find_names(const Dataset *dataset, const ImportRequest *request,
                             const CocoNames *met, Error *error)
{
    g_autoptr(CocoNames) names = request->truth ? coco_names_read(request->truth, error) : NULL;
    if (request->truth && (!names || !request->classes))
        return g_steal_pointer(&names);
    g_autoptr(GPtrArray) classes = list_classes(dataset, request, error);
    if (!classes)
        return NULL;
    if (!met)
        return yolo_results_list(request->results, (const char *const *)classes->pdata, error);
    if (!names)
        names = coco_names_new(request->results);
    for (guint i = 0; !request->truth && i < met->images->len; i++) {
        const CocoEntry *image = &g_array_index(met->images, CocoEntry, i);
        // A stem may hold dots, so it gets an extension to lose.
        const bool whole = image->name || file_kind(image->id) == FILE_PHOTO;
        const CocoEntry entry = {
            .name = g_strconcat(image->name ? image->name : image->id, whole ? "" : ".txt", NULL)};
        g_array_append_val(names->images, entry);
    }
    g_array_set_size(names->categories, 0);
    for (guint i = 0; classes->pdata[i]; i++)
        g_array_append_vals(names->categories, &(CocoEntry){.name = g_strdup(classes->pdata[i])},
                            1);
    return g_steal_pointer(&names);
}

// Whether the image ids could as well be those of an annotation file.
static bool has_only_numbers(const CocoNames *met)
{
    for (guint i = 0; i < met->images->len; i++) {
        const CocoEntry *image = &g_array_index(met->images, CocoEntry, i);
        if (image->name || image->id[strspn(image->id, "0123456789")])
            return false;
    }
    return true;
}

static bool read_boxes(const Split *split, const ImportRequest *request, const Run *run,
                       CocoFile *file, const CocoNames *names, GArray *images, Progress *progress,
                       Error *error)
{
    const Dataset *dataset = split->dataset;
    g_autofree int *classes = run_classes_in(run, dataset);
    bool by_name = false;
    if (file->met ? !place_coco_boxes(file, names, images, classes, &by_name, progress, error)
                  : !read_yolo_folder(names, images, progress, error))
        return false;
    const Assumed assumed = {.classes = by_name && request->truth && !request->classes &&
                                        names->categories->len > 1,
                             .photos = file->met && !request->truth && has_only_numbers(file->met)};
    if (!imported_check(images, classes, assumed, request->results, progress, error))
        return false;
    if (request->truth)
        drop_unseen_parts(split, images, progress);
    return request->truth || add_silent_photos(split, request, images, progress, error);
}

bool results_import(Db *db, const Dataset *dataset, const ImportRequest *request,
                    Progress *progress, Error *error)
{
    g_autoptr(Split) split = dataset_split(dataset, false, progress, error);
    if (!split)
        return false;
    g_auto(CocoFile)
        file = {.boxes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    if (!is_folder(request) &&
        !(file.met = coco_results_read(request->results, keep_box, file.boxes, error)))
        return false;
    g_autoptr(CocoNames) names = find_names(dataset, request, file.met, error);
    if (!names)
        return false;
    g_autofree const char **classes = g_new0(const char *, names->categories->len + 1);
    for (guint i = 0; i < names->categories->len; i++)
        classes[i] = class_without_suffixes(g_array_index(names->categories, CocoEntry, i).name);
    const Run run = {.name = request->name,
                     .imported = true,
                     .split = split->id,
                     .source = request->results,
                     .subset = SUBSET_NONE,
                     .classes = classes,
                     .classes_now = classes};
    g_autoptr(GArray) images = g_array_new(FALSE, FALSE, sizeof(Imported));
    g_array_set_clear_func(images, imported_clear);
    if (!find_photos(db, dataset, names, images, progress, error) ||
        !check_classes(&run, dataset, request->classes ? request->classes : names->path, error) ||
        !read_boxes(split, request, &run, &file, names, images, progress, error))
        return false;
    return imported_store(db, &run, images, progress, error);
}
