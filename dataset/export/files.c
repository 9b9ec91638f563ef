#include "dataset/export/files.h"

#include "base/files.h"
#include "base/output_folder.h"
#include "base/parallel.h"
#include "formats/marker_list.h"
#include "formats/table.h"
#include "image/decode.h"
#include "image/encode.h"
#include "ingest/scan.h"

#include <stdlib.h>

typedef struct {
    const ExportPlan *plan;
    const ExportSummary *summary;
    ExportFormat format;
    GPtrArray *names, *texts; // the files about many photos, and their GStrings, come first
    const char *path;
    OutputFolder *folder;
} Job;

static GString *add_file(const Job *job, const char *folder, const char *stem,
                         const char *extension)
{
    GString *text = g_string_new(NULL);
    g_ptr_array_add(job->names, g_strconcat(folder, stem, extension, NULL));
    g_ptr_array_add(job->texts, text);
    return text;
}

static void add_voc_lists(const Job *job)
{
    static const char folder[] = "ImageSets/Main/";
    GString *trainval = add_file(job, folder, "trainval", ".txt");
    for (int part = 0; part < EXPORT_PARTS; part++) {
        if (!job->summary->photos[part])
            continue;
        GString *list = add_file(job, folder, EXPORT_PART_NAMES[part], ".txt");
        for (int i = 0; i < job->plan->count; i++)
            if (job->plan->photos[i].part == part)
                g_string_append_printf(list, "%s\n", job->plan->photos[i].stem);
        if (part == PART_TRAIN || part == PART_VAL)
            g_string_append(trainval, list->str);
    }
}

static void add_yolo_yaml(const Job *job)
{
    static const char *const folders[] = {"images/train", "images/val", "images/test"};
    const char *parts[2 * PART_COUNT + 1] = {0};
    for (int part = 0; part < PART_COUNT; part++) {
        parts[2 * part] = PART_NAMES[part];
        parts[2 * part + 1] = job->summary->photos[part] ? folders[part] : "null";
    }
    write_yolo_yaml(add_file(job, "", "data", ".yaml"), parts, job->plan->classes,
                    job->plan->class_count);
}

static void add_coco_files(const Job *job)
{
    g_autofree const PhotoToWrite **photos = g_new(const PhotoToWrite *, job->plan->count);
    for (int part = 0; part < EXPORT_PARTS; part++) {
        int count = 0;
        for (int i = 0; i < job->plan->count; i++)
            if (job->plan->photos[i].part == part && job->plan->photos[i].source->revision)
                photos[count++] = &job->plan->photos[i].written;
        if (count)
            write_coco(add_file(job, "annotations/instances_", EXPORT_PART_NAMES[part], ".json"),
                       photos, count, job->plan->classes, job->plan->class_count);
    }
}

static void add_marker_lists(const Job *job)
{
    g_autoptr(GHashTable) lists = marker_lists_new();
    for (const ExportedPhoto *photo = job->plan->photos;
         photo < job->plan->photos + job->plan->count; photo++)
        if (photo->written.model && photo->label_path) {
            const Marker marker = marker_of(&photo->written, job->plan->classes, 0);
            marker_lists_set(lists, photo->label_path, &marker);
        }
    GHashTableIter each;
    g_hash_table_iter_init(&each, lists);
    for (void *path, *list; g_hash_table_iter_next(&each, &path, &list);)
        marker_list_write(add_file(job, "", path, ""), list);
}

// What no format has a place for: where each photo came from, its subset and its tags.
static void add_photo_table(const Job *job)
{
    static const char *const titles[] = {"photo", "source", "split", "subset", NULL};
    const ExportedPhoto *photos = job->plan->photos, *end = photos + job->plan->count;
    g_autoptr(Table) table = table_new();
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *const *title = titles; *title; title++) {
        table_column(table, *title, ALIGN_LEFT);
        g_hash_table_add(seen, g_strdup(*title));
    }
    for (const ExportedPhoto *photo = photos; photo < end; photo++) {
        for (const Tag *tag = photo->source->tags;
             tag < photo->source->tags + photo->source->tag_count; tag++) {
            if (g_hash_table_add(seen, g_ascii_strdown(tag->key, -1))) {
                g_ptr_array_add(keys, (char *)tag->key);
                table_column(table, tag->key, ALIGN_LEFT);
            }
        }
    }
    for (const ExportedPhoto *photo = photos; photo < end; photo++) {
        // Read back as a person's choice, `unknown` would hold even once the fractions are known.
        const Subset subset = photo->source->subset == SUBSET_UNKNOWN ? photo->source->given_subset
                                                                      : photo->source->subset;
        table_text(table, photo->written.path);
        table_text(table, photo->source->path);
        table_text(table, photo->part == PART_UNSPLIT ? NULL : PART_NAMES[photo->part]);
        table_text(table, subset == SUBSET_NONE ? NULL : SUBSET_NAMES[subset]);
        for (guint i = 0; i < keys->len; i++)
            table_text(table, photo_tag(photo->source, keys->pdata[i]));
    }
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    table_print_csv(table, stream);
    fclose(stream);
    g_string_append_len(add_file(job, "", "photos", ".csv"), text, (gssize)size);
    free(text);
}

static bool is_jpeg_or_png(GBytes *file)
{
    gsize size = 0;
    const char *bytes = g_bytes_get_data(file, &size);
    return size >= 4 && (memcmp(bytes, "\xff\xd8", 2) == 0 || memcmp(bytes, "\x89PNG", 4) == 0);
}

// Readers disagree about EXIF orientation and few know HEIC, so such photos become upright JPEGs.
static GBytes *photo_bytes(const ExportedPhoto *photo, Error *error)
{
    const Photo *source = photo->source;
    const int width = photo->written.width, height = photo->written.height;
    g_autoptr(GBytes) file = file_read(source->file, MAX_PHOTO_BYTES, error);
    if (!file)
        return NULL;
    if (content_hash(file) != source->hash) {
        error_set(error, ERROR_FAILURE, "%s: changed during the export; run it again",
                  source->file);
        return NULL;
    }
    if (!export_changes_pixels(photo) && is_jpeg_or_png(file))
        return g_steal_pointer(&file);
    const double scale = fmax((double)width / source->width, (double)height / source->height);
    const int long_side = scale < 1 ? (int)lround(scale * MAX(source->width, source->height)) : 0;
    g_auto(Image) decoded = {0}, scaled = {0};
    if (!photo_decode(file, long_side, &decoded, &(PhotoInfo){0}, error)) {
        error_prefix(error, source->file);
        return NULL;
    }
    if (decoded.width != width || decoded.height != height) {
        if (!image_new(&scaled, width, height, error))
            return NULL;
        image_scale(&decoded, &scaled);
    }
    return image_encode_jpeg(scaled.pixels ? &scaled : &decoded, 95, NULL, error);
}

static bool write_labels(const Job *job, const ExportedPhoto *photo, Error *error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (job->format == EXPORT_VOC)
        write_voc(text, &photo->written, job->plan->classes);
    else
        write_yolo(text, &photo->written, job->plan->classes);
    if (!output_folder_write(job->folder, photo->label_path, text->str, text->len, error))
        return false;
    if (job->format == EXPORT_VOC && photo->written.model) {
        g_autofree char *file = g_build_filename(job->path, photo->label_path, NULL);
        set_marker_attribute(file, marker_of(&photo->written, job->plan->classes, 0));
    }
    return true;
}

static bool write_photo(void *context, int index, Error *error)
{
    const Job *job = context;
    const ExportedPhoto *photo = &job->plan->photos[index];
    g_autoptr(GBytes) bytes = photo_bytes(photo, error);
    return bytes &&
           output_folder_write(job->folder, photo->written.path, g_bytes_get_data(bytes, NULL),
                               g_bytes_get_size(bytes), error) &&
           (!photo->label_path || write_labels(job, photo, error));
}

static void free_text(void *text)
{
    g_string_free(text, TRUE);
}

bool export_write_files(const ExportPlan *plan, const ExportSummary *summary,
                        const ExportRequest *request, Progress *progress, Error *error)
{
    const char *path = request->folder;
    Job job = {.plan = plan, .summary = summary, .format = request->format, .path = path};
    static void (*const add_index[])(const Job *) = {add_voc_lists, add_yolo_yaml, add_coco_files};
    g_autoptr(GPtrArray) names = job.names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) texts = job.texts = g_ptr_array_new_with_free_func(free_text);
    add_index[job.format](&job);
    add_marker_lists(&job);
    add_photo_table(&job);
    for (int i = 0; i < plan->count; i++) {
        const ExportedPhoto *photo = &plan->photos[i];
        const char *paths[] = {photo->written.path, photo->label_path, NULL};
        for (const char **name = paths; *name; name++)
            g_ptr_array_add(names, g_strdup(*name));
    }
    g_autoptr(OutputFolder) folder = job.folder =
        output_folder_open(path, EXPORT_LIST_NAME, names, error);
    if (!folder || !scan_mark_output(path, error) ||
        !parallel_run(write_photo, &job, plan->count, "Exporting", progress, error))
        return false;
    // Last, so that no tool takes an unfinished export for a whole one.
    for (guint i = 0; i < texts->len; i++) {
        const GString *text = texts->pdata[i];
        if (!output_folder_write(folder, names->pdata[i], text->str, text->len, error))
            return false;
    }
    return true;
}
