// Reads the labels that may have changed, on all cores, and stores those that have.
#include "base/digest.h"
#include "db/prelabels.h"
#include "db/revisions.h"
#include "formats/class_suffix.h"
#include "ingest/class_memory.h"
#include "ingest/fit.h"
#include "ingest/update.h"

enum { LABELS_AT_ONCE = 256 };

// A folder's photos that have an EXIF rotation and labels. Those whose labels show their frame
// speak for those whose labels cannot, so all are read again when one changes.
typedef struct {
    GPtrArray *photos;
    uint64_t stamp;
    bool counted;
    LabelFrame verdict;
} Folder;

typedef struct {
    Found *found;
    uint64_t stamp;
    LabelSource source; // the photo's, with the class names to read it by
    LabelFrame frame;
    const EditedLabels *edited; // NULL unless cit-review has just written them
    GArray *prelabels;          // that the photo has had, or NULL
    Labels *labels;             // fitted to the photo
    LabelOrigin origin;
    GBytes *bytes;
    char *fault;
} Job;

typedef struct {
    Update *update;
    GHashTable *folders;           // Folders by path
    GHashTable *class_names;       // from a name as written to the name to use; both interned
    GHashTable *listing_originals; // from a ScannedFile to a pointer to its hash
    ClassMemory class_memory;
} Labeller;

static void folder_free(void *folder)
{
    g_ptr_array_unref(((Folder *)folder)->photos);
    g_free(folder);
}

static bool frame_matters(const Found *found)
{
    return found->source && found->info && found->info->orientation != 1;
}

static Folder *folder_of(const Labeller *labeller, const Found *found)
{
    g_autofree char *path = g_path_get_dirname(found->file->path);
    Folder *folder = g_hash_table_lookup(labeller->folders, path);
    if (!folder) {
        folder = g_memdup2(&(Folder){.photos = g_ptr_array_new()}, sizeof *folder);
        g_hash_table_insert(labeller->folders, g_steal_pointer(&path), folder);
    }
    return folder;
}

// The frame that all who can tell agree on.
static LabelFrame folder_verdict(Update *update, Folder *folder)
{
    if (folder->counted)
        return folder->verdict;
    int stored = 0, upright = 0;
#pragma omp parallel for schedule(dynamic, 16) reduction(+ : stored, upright)
    for (guint i = 0; i < folder->photos->len; i++) {
        const Found *found = folder->photos->pdata[i];
        g_autoptr(Labels) labels = update_peek_labels(update, found->source);
        // cit's own files say nothing of how people drew.
        const LabelFrame frame = labels && !labels->marked_model && !labels->states_frame
                                     ? labels_frame(labels, found->info)
                                     : FRAME_UNKNOWN;
        stored += frame == FRAME_STORED;
        upright += frame == FRAME_UPRIGHT;
    }
    folder->counted = true;
    folder->verdict = !stored == !upright ? FRAME_UNKNOWN : stored ? FRAME_STORED : FRAME_UPRIGHT;
    return folder->verdict;
}

// Of everything that the photo's labels follow from. 0 if unsure.
static uint64_t label_stamp(const Labeller *labeller, const Found *found, uint64_t renames)
{
    if (!found->source)
        return digest_text(0, found->pairing_fault ? found->pairing_fault : "");
    const bool turned = frame_matters(found);
    const uint64_t values[] = {found->source->stamp,
                               found->hash,
                               found->among_other_photos,
                               renames,
                               turned ? folder_of(labeller, found)->stamp : 0,
                               turned ? (uint64_t)update_frame_given(labeller->update, found) : 0};
    return found->source->stamp
               ? digest_bytes(digest_text(0, found->source->file->path), values, sizeof values)
               : 0;
}

static GArray *list_jobs(Labeller *labeller)
{
    Update *update = labeller->update;
    Found *end = update->found + update->found_count;
    for (Found *found = update->found; found < end; found++)
        if (frame_matters(found)) {
            Folder *folder = folder_of(labeller, found);
            g_ptr_array_add(folder->photos, found);
            folder->stamp += digest_number(found->source->stamp, found->hash);
        }
    GArray *jobs = g_array_new(FALSE, FALSE, sizeof(Job));
    const uint64_t renames = update_renames_stamp(update);
    const bool any_prelabels = db_has_prelabels(update->db);
    for (Found *found = update->found; found < end; found++) {
        Job job = {found, label_stamp(labeller, found, renames), .frame = FRAME_UNKNOWN};
        const bool unchanged = job.stamp && job.stamp == found->record->label_stamp;
        if (unchanged && !found->record->label_fault && !update->rereads_classes)
            continue;
        if (found->source)
            job.source = class_memory_source(&labeller->class_memory, found);
        if (frame_matters(found))
            job.frame = update_frame_given(update, found);
        if (frame_matters(found) && job.frame == FRAME_UNKNOWN)
            job.frame = folder_verdict(update, folder_of(labeller, found));
        if (any_prelabels && found->source)
            job.prelabels = db_prelabels(update->db, found->record->id, found->hash);
        g_array_append_val(jobs, job);
    }
    return jobs;
}

static void read_job(Update *update, Job *job)
{
    const Found *found = job->found;
    if (found->pairing_fault)
        job->fault = g_strdup(found->pairing_fault);
    if (!found->source || !found->info)
        return;
    Error error;
    g_autoptr(Labels) labels = update_read_labels(update, &job->source, &job->bytes, &error);
    if (labels)
        job->origin =
            update_label_origin(update, found->source, labels, found->info, job->prelabels);
    const LabelFrame frame = job->origin.drawn_by_cit ? FRAME_UPRIGHT : job->frame;
    if (!labels || (!labels->foreign && !labels_fit(labels, found->info, frame, &error))) {
        job->fault = g_strdup(error.message);
        return;
    }
    labels_take_suffixes(labels);
    if (job->source.classes.is_earlier)
        labels_remark(labels, "its list of class names has been rewritten, as LabelImg does, so it "
                              "keeps the classes that it had; if the new list is right for it, run "
                              "`cit-ingest --reread-classes`");
    if (labels->foreign)
        labels_remark(labels, "it has a photo's name but holds no labels, and was ignored");
    else if (found->among_other_photos)
        labels_remark(labels,
                      "it lies among other photos, but was paired by its name with %s; "
                      "move it there, or remove it if it is not that photo's",
                      found->file->path);
    job->labels = g_steal_pointer(&labels);
}

static void rename_classes(const Labeller *labeller, Labels *labels)
{
    for (guint i = 0; i < labels->boxes->len; i++) {
        LabelBox *box = &g_array_index(labels->boxes, LabelBox, i);
        const char *name = g_hash_table_lookup(labeller->class_names, box->class_name);
        if (!name) {
            name = update_class_name(labeller->update, box->class_name);
            g_hash_table_insert(labeller->class_names, (char *)box->class_name, (char *)name);
        }
        box->class_name = name;
    }
}

static uint64_t keep_original(const Labeller *labeller, const Job *job)
{
    Update *update = labeller->update;
    const ScannedFile *file = job->found->source->file;
    if (job->bytes)
        return db_keep_original(update->db, job->bytes);
    const uint64_t *kept = g_hash_table_lookup(labeller->listing_originals, file);
    if (kept)
        return *kept;
    Error error;
    g_autoptr(GBytes) bytes = update_read_file(update, file->path, MAX_LISTING_BYTES, &error);
    const uint64_t hash = bytes ? db_keep_original(update->db, bytes) : 0;
    g_hash_table_insert(labeller->listing_originals, (void *)file, g_memdup2(&hash, sizeof hash));
    return hash;
}

static const char *source_of_revision(const Job *job)
{
    if (job->origin.untouched.model)
        return "prelabel";
    return job->edited ? "review" : LABEL_FORMAT_NAMES[job->source.format];
}

static int64_t store_revision(const Labeller *labeller, Job *job)
{
    const Found *found = job->found;
    rename_classes(labeller, job->labels);
    NewRevision revision = {
        .photo_id = found->record->id,
        .picture_hash = found->hash,
        .width = found->info->width,
        .height = found->info->height,
        .labels = job->labels,
        .source = source_of_revision(job),
        .path = found->source->file->path,
        .origin = job->origin,
        .fruit = job->edited ? job->edited->fruit : NULL,
        .other_file =
            !found->moved && g_strcmp0(found->record->label_path, found->source->file->path) != 0,
    };
    const int64_t same = found->is_new ? 0 : db_same_revision(labeller->update->db, &revision);
    if (same)
        return same;
    revision.original = keep_original(labeller, job);
    return db_add_revision(labeller->update->db, &revision);
}

static void store_job(Labeller *labeller, Job *job)
{
    Update *update = labeller->update;
    const Found *found = job->found;
    PhotoRecord *record = found->record;
    g_autoptr(Labels) labels = job->labels;
    const int64_t revision = labels && !labels->foreign ? store_revision(labeller, job) : 0;
    if (revision)
        db_keep_scores(update->db, revision, labels);
    class_memory_store(&labeller->class_memory, record->id, &job->source, job->bytes);
    g_bytes_unref(job->bytes);
    g_clear_pointer(&job->prelabels, g_array_unref);
    label_origin_clear(&job->origin);
    const bool fault_changed = g_strcmp0(record->label_fault, job->fault) != 0;
    const bool lost_with_photo = !found->info;
    update->changes.relabelled +=
        !found->is_new && !lost_with_photo && (revision != record->revision || fault_changed);
    update->changes.set_aside += fault_changed && job->fault;

    g_free(record->label_fault);
    g_free(record->label_path);
    record->label_fault = job->fault;
    record->label_path =
        g_strdup(found->source ? found->source->file->path : found->pairing_fault_path);
    record->revision = revision;
    record->label_stamp = job->stamp;
    db_save_photo(update->db, record);
    if (!found->is_new)
        db_clear_remarks(update->db, record->id);
    for (guint i = 0; labels && i < labels->remarks->len; i++)
        db_add_remark(update->db,
                      &(Remark){record->id, record->label_path, labels->remarks->pdata[i], false});
}

static Labeller labeller_new(Update *update)
{
    return (Labeller){.update = update,
                      .folders =
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, folder_free),
                      .class_names = g_hash_table_new(NULL, NULL),
                      .listing_originals = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                      .class_memory = class_memory_new(update)};
}

static void labeller_clear(Labeller *labeller)
{
    g_hash_table_unref(labeller->folders);
    g_hash_table_unref(labeller->class_names);
    g_hash_table_unref(labeller->listing_originals);
    class_memory_clear(&labeller->class_memory);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Labeller, labeller_clear)

void update_store_edited_labels(Update *update, Found *found, const EditedLabels *edited)
{
    g_auto(Labeller) labeller = labeller_new(update);
    Job job = {.found = found,
               .source = *found->source,
               .frame = frame_matters(found) ? edited->frame : FRAME_UNKNOWN,
               .edited = edited,
               .prelabels = db_prelabels(update->db, found->record->id, found->hash)};
    read_job(update, &job);
    store_job(&labeller, &job);
}

void update_store_labels(Update *update)
{
    g_auto(Labeller) labeller = labeller_new(update);
    g_autoptr(GArray) list = list_jobs(&labeller);
    Job *jobs = (Job *)list->data;
    const int count = (int)list->len;
    // One thread stores a batch, then joins the others in reading the next.
    for (int first = 0; first < count + LABELS_AT_ONCE; first += LABELS_AT_ONCE) {
#pragma omp parallel if (count > 16)
        {
#pragma omp master
            for (int i = MAX(first - LABELS_AT_ONCE, 0); i < MIN(first, count); i++)
                store_job(&labeller, &jobs[i]);
#pragma omp for schedule(dynamic, 4)
            for (int i = first; i < MIN(first + LABELS_AT_ONCE, count); i++)
                read_job(update, &jobs[i]);
        }
        progress_advance(update->progress, "Reading labels",
                         first < count ? (double)first / count : 1, NULL);
    }
}
