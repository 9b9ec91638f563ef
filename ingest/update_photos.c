// Reads the photo files, and tells which known photo each one is.
#include "base/digest.h"
#include "base/files.h"
#include "base/paths.h"
#include "ingest/update.h"

// Each commit writes the whole index of hashes again, so their number must not grow with the job.
enum { FEWEST_PER_COMMIT = 1024, MOST_COMMITS = 16 };

GBytes *update_read_file(Update *update, const char *path, size_t max_size, Error *error)
{
    g_autofree char *file = db_file_path(update->db, path);
    GBytes *bytes = file_read(file, max_size, error);
    if (bytes)
        return bytes;
    update->unsettled = true;
    const Error named = *error;
    const char *cause = strrchr(named.message, ':');
    if (named.kind == ERROR_MEMORY)
        error_set(error, ERROR_MEMORY, "not enough memory to read it; try again with more");
    else
        error_set(error, ERROR_FAILURE, "cannot be read (%s); check the file",
                  cause ? cause + 2 : named.message);
    return NULL;
}

// Gives the DecodedPhoto, which the caller frees, if the content is new and can be decoded.
static DecodedPhoto *read_photo(Update *update, Found *found, Error *error)
{
    g_autoptr(GBytes) bytes = update_read_file(update, found->file->path, MAX_PHOTO_BYTES, error);
    DecodedPhoto picture = {.hash = bytes ? content_hash(bytes) : 0};
    if (bytes && g_hash_table_contains(update->pictures, &picture.hash)) {
        found->hash = picture.hash;
        return NULL;
    }
    g_auto(Image) image = {0};
    if (!bytes || !photo_decode_draft(bytes, QUALITY_LONG_SIDE, &image, &picture.info, error)) {
        found->fault = g_strdup(error->message);
        return NULL;
    }
    const Grey grey = grey_of_image(&image);
    quality_measure(&grey, &picture.quality, &picture.signature);
    thumbnail_make(&grey, &picture.thumbnail);
    g_free(grey.pixels);
    found->hash = picture.hash;
    return g_memdup2(&picture, sizeof picture);
}

static bool store_pictures(Update *update, DecodedPhoto **pictures, int count, Error *error)
{
    const bool begun = db_begin(update->db, error);
    for (int i = 0; i < count; i++) {
        g_autofree DecodedPhoto *picture = pictures[i];
        if (!picture || !begun || g_hash_table_contains(update->pictures, &picture->hash))
            continue;
        db_add_picture(update->db, picture);
        g_hash_table_insert(update->pictures, g_memdup2(&picture->hash, sizeof picture->hash),
                            g_memdup2(&picture->info, sizeof picture->info));
    }
    return begun && db_commit(update->db, error);
}

// Only damage is a lasting verdict: what failed for the machine's sake is tried at every refresh.
static void read_batch(Update *update, Found **batch, DecodedPhoto **pictures, int count, int first,
                       int total)
{
    _Atomic int done = first;
    g_autofree ErrorKind *kinds = g_new(ErrorKind, count);
#pragma omp parallel for schedule(dynamic) if (count > 1)
    for (int i = 0; i < count; i++) {
        Error error = {.kind = ERROR_FAILURE};
        const bool cancelled = progress_is_cancelled(update->progress);
        pictures[i] = cancelled ? NULL : read_photo(update, batch[i], &error);
        kinds[i] = error.kind;
        progress_advance(update->progress, "Reading photos", (double)done++ / total, NULL);
    }
    for (int i = 0; i < count; i++) {
        if (!batch[i]->fault || kinds[i] == ERROR_DAMAGED || kinds[i] == ERROR_FAILURE)
            continue;
        // Alone, it has the memory of all the threads.
        Error error;
        g_clear_pointer(&batch[i]->fault, g_free);
        pictures[i] = read_photo(update, batch[i], &error);
        if (batch[i]->fault)
            update->unsettled = true;
    }
}

static bool read_photos(Update *update, const GPtrArray *unread, Error *error)
{
    const int total = (int)unread->len;
    const int per_commit = MAX(FEWEST_PER_COMMIT, total / MOST_COMMITS + 1);
    g_autofree DecodedPhoto **pictures = g_new(DecodedPhoto *, per_commit);
    for (int first = 0; first < total; first += per_commit) {
        const int count = MIN(per_commit, total - first);
        read_batch(update, (Found **)unread->pdata + first, pictures, count, first, total);
        if (!store_pictures(update, pictures, count, error) ||
            !progress_go_on(update->progress, error))
            return false;
    }
    progress_advance(update->progress, "Reading photos", 1, NULL);
    return true;
}

// Where a missing photo and one that is there share a path, the latter has it.
static GHashTable *records_by_path(const GPtrArray *records)
{
    GHashTable *by_path = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < records->len; i++) {
        PhotoRecord *record = records->pdata[i];
        if (!record->missing || !g_hash_table_contains(by_path, record->path))
            g_hash_table_insert(by_path, record->path, record);
    }
    return by_path;
}

bool update_read_photos(Update *update, Error *error)
{
    g_autoptr(GHashTable) by_path = records_by_path(update->records);
    g_autoptr(GPtrArray) unread = g_ptr_array_new();
    update->found = g_new0(Found, update->scan.files->len + 1);
    for (guint i = 0; i < update->scan.files->len; i++) {
        const ScannedFile *file = &g_array_index(update->scan.files, ScannedFile, i);
        if (file->kind != FILE_PHOTO)
            continue;
        Found *found = &update->found[update->found_count++];
        found->file = file;
        const PhotoRecord *record = g_hash_table_lookup(by_path, file->path);
        const bool unchanged = record && file->stamp && file->stamp == record->file_stamp;
        // A file that failed is tried again, since the cause may have been the disk's.
        if (unchanged && !record->photo_fault &&
            g_hash_table_contains(update->pictures, &record->hash))
            found->hash = record->hash;
        else
            g_ptr_array_add(unread, found);
    }
    if (!read_photos(update, unread, error))
        return false;
    for (Found *found = update->found; found < update->found + update->found_count; found++)
        found->info = g_hash_table_lookup(update->pictures, &found->hash);
    return true;
}

// The ways to recognise a photo, the surest first. Content beats path, so that photos keep their
// tags when a folder is renumbered.
typedef enum { BY_PATH_AND_CONTENT, BY_NAME_AND_CONTENT, BY_CONTENT, BY_PATH, CLUE_COUNT } Clue;

// 0 if the clue does not apply.
static uint64_t clue_key(Clue clue, const char *path, uint64_t hash)
{
    if (clue == BY_PATH)
        return digest_text(0, path);
    const char *texts[] = {path, path_name(path), ""};
    return hash ? digest_text(hash, texts[clue]) : 0;
}

// Takes the records that it recognises out of `unclaimed`.
static void recognise_photos(Update *update, GPtrArray *unclaimed, Clue clue)
{
    // Each key leads to the first of a chain of records, linked by their indices plus one.
    g_autofree uint64_t *keys = g_new(uint64_t, unclaimed->len + 1);
    g_autofree guint *next = g_new(guint, unclaimed->len + 1);
    g_autoptr(GHashTable) chains = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (int missing = 1; missing >= 0; missing--) // those that were there last time come first
        for (guint i = unclaimed->len; i-- > 0;) {
            const PhotoRecord *record = unclaimed->pdata[i];
            if (!record || record->missing != missing)
                continue;
            keys[i] = clue_key(clue, record->path, record->hash);
            next[i] = GPOINTER_TO_UINT(g_hash_table_lookup(chains, &keys[i]));
            g_hash_table_insert(chains, &keys[i], GUINT_TO_POINTER(i + 1));
        }
    for (Found *found = update->found; found < update->found + update->found_count; found++) {
        const uint64_t key = found->record ? 0 : clue_key(clue, found->file->path, found->hash);
        const guint link = key ? GPOINTER_TO_UINT(g_hash_table_lookup(chains, &key)) : 0;
        if (!link)
            continue;
        found->record = g_steal_pointer(&unclaimed->pdata[link - 1]);
        g_hash_table_insert(chains, &keys[link - 1], GUINT_TO_POINTER(next[link - 1]));
    }
}

static void update_record(Update *update, Found *found)
{
    PhotoRecord *record = found->record;
    const bool moved = g_strcmp0(record->path, found->file->path) != 0;
    const bool fault_changed = g_strcmp0(record->photo_fault, found->fault) != 0;
    const bool edited = fault_changed || (found->hash && found->hash != record->hash);
    IngestChanges *changes = &update->changes;
    changes->added += found->is_new;
    changes->moved += !found->is_new && moved;
    changes->returned += record->missing && !moved;
    changes->edited += !found->is_new && edited;
    changes->set_aside += fault_changed && found->fault;
    found->moved = moved;
    found->record_changed =
        moved || edited || record->missing || record->file_stamp != found->file->stamp;

    g_free(record->path);
    g_free(record->photo_fault);
    record->path = g_strdup(found->file->path);
    record->photo_fault = g_strdup(found->fault);
    record->missing = false;
    record->file_stamp = found->file->stamp;
    if (found->hash)
        record->hash = found->hash;
}

void update_recognise_photos(Update *update)
{
    g_autoptr(GPtrArray) unclaimed = g_ptr_array_new();
    g_ptr_array_extend(unclaimed, update->records, NULL, NULL);
    for (Clue clue = 0; clue < CLUE_COUNT; clue++)
        recognise_photos(update, unclaimed, clue);
}

static void store_gone_photos(Update *update)
{
    g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < update->found_count; i++)
        g_hash_table_add(present, update->found[i].record);
    for (guint i = 0; i < update->records->len; i++) {
        PhotoRecord *record = update->records->pdata[i];
        if (!record->missing && !g_hash_table_contains(present, record)) {
            record->missing = true;
            update->changes.gone++;
            db_save_photo(update->db, record);
        }
    }
}

void update_store_photos(Update *update)
{
    store_gone_photos(update);
    Found *end = update->found + update->found_count;
    for (Found *found = update->found; found < end; found++)
        if (found->record && !g_str_equal(found->record->path, found->file->path))
            db_vacate_path(update->db, found->record->id);
    for (Found *found = update->found; found < end; found++) {
        found->is_new = !found->record;
        if (found->is_new)
            g_ptr_array_add(update->records, found->record = g_new0(PhotoRecord, 1));
        update_record(update, found);
        if (found->record_changed)
            db_save_photo(update->db, found->record);
    }
}
