#include "base/words.h"
#include "db/revisions.h"
#include "image/video.h"
#include "ingest/update.h"

static Update update_new(Db *db, Progress *progress)
{
    return (Update){
        .db = db,
        .progress = progress,
        .renames_unused = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .sources = g_array_new(FALSE, FALSE, sizeof(LabelSource)),
        .lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
    };
}

static void update_clear(Update *update)
{
    for (int i = 0; i < update->found_count; i++) {
        g_free(update->found[i].fault);
        g_free(update->found[i].pairing_fault);
    }
    g_free(update->found);
    g_clear_pointer(&update->roots, g_array_unref);
    g_clear_pointer(&update->renames, g_hash_table_unref);
    g_clear_pointer(&update->records, g_ptr_array_unref);
    g_clear_pointer(&update->markers, g_hash_table_unref);
    g_clear_pointer(&update->stored_markers, g_hash_table_unref);
    g_clear_pointer(&update->pictures, g_hash_table_unref);
    g_hash_table_unref(update->renames_unused);
    g_array_unref(update->sources);
    g_ptr_array_unref(update->lists);
    scan_clear(&update->scan);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Update, update_clear)

bool ingest_check_for_photos(const char *const *paths, Error *error)
{
    ScanRest rest;
    g_autoptr(GPtrArray) photos =
        scan_photos_and_rest(paths, (int)g_strv_length((char **)paths), &rest, NULL, error);
    if (photos && photos->len == 0)
        *error = rest.why_none;
    return photos && photos->len;
}

// Where every video is unreadable, the error says why the last one is.
static bool holds_readable_video(const char *const *paths, Error *error)
{
    g_autoptr(GPtrArray) files =
        scan_media(paths, (int)g_strv_length((char **)paths), &(ScanRest){0}, NULL, error);
    for (guint i = 0; files && i < files->len; i++)
        if (video_probe_recording(files->pdata[i], &(VideoInfo){0}, error))
            return true;
    return false;
}

static bool check_paths(const char *const *paths, Error *error)
{
    for (; names_any(paths); paths++)
        if (!g_file_test(*paths, G_FILE_TEST_EXISTS))
            return fail_as(
                error, ERROR_NOT_FOUND,
                "%s: no such file or folder; check the name, and that its disk is mounted", *paths);
    return true;
}

Db *ingest_open(const char *db_path, const IngestRequest *request, Error *error)
{
    if (!check_paths(request->photos, error) || !check_paths(request->labels, error))
        return NULL;
    if (!names_any(request->photos))
        return db_open(db_path, DB_EXISTING, error);
    if (!g_file_test(db_path, G_FILE_TEST_EXISTS) &&
        !ingest_check_for_photos(request->photos, error) &&
        !(request->saves_frames && holds_readable_video(request->photos, error)))
        return NULL;
    return db_open(db_path, DB_CREATE, error);
}

static void store_remarks(Update *update, const GArray *earlier)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < earlier->len; i++)
        if (g_array_index(earlier, Remark, i).set_aside)
            g_hash_table_add(known, g_array_index(earlier, Remark, i).path);
    db_clear_remarks(update->db, 0);
    for (guint i = 0; i < update->scan.remarks->len; i++) {
        Remark *remark = &g_array_index(update->scan.remarks, Remark, i);
        db_add_remark(update->db, remark);
        update->changes.set_aside += remark->set_aside && g_hash_table_add(known, remark->path);
    }
}

static bool store(Update *update, Error *error)
{
    g_autoptr(GArray) earlier_remarks = db_remarks(update->db, error);
    if (!earlier_remarks || !db_begin(update->db, error))
        return false;
    db_set_class_renames(update->db, update->renames);
    update_store_photos(update);
    update_store_labels(update);
    db_set_roots(update->db, update->roots);
    db_set_scan_stamp(update->db, update->unsettled ? 0 : update->scan.stamp);
    store_remarks(update, earlier_remarks);
    if (update_check_renames(update, error))
        return db_commit(update->db, error);
    db_rollback(update->db);
    return false;
}

// A shell's * names all sorts of files, so among the photos only folders are worth a word.
static const char *first_without_files(const Update *update, const IngestRequest *request)
{
    for (int labels = 1; labels >= 0; labels--)
        for (const char *const *file = labels ? request->labels : request->photos; names_any(file);
             file++) {
            if (!labels && !g_file_test(*file, G_FILE_TEST_IS_DIR))
                continue;
            g_autofree char *path = db_stored_path(update->db, *file);
            if (!scan_holds(&update->scan, path))
                return *file;
        }
    return NULL;
}

static bool run_steps(Update *update, const IngestRequest *request, Error *error)
{
    if (!update_load_roots(update, request, error) ||
        !update_load_renames(update, request->renames, error) ||
        !update_scan(update, request, error))
        return false;
    update->records = db_photo_records(update->db, error);
    update->pictures = update->records ? db_pictures(update->db, error) : NULL;
    if (!update->pictures || !update_read_photos(update, error))
        return false;
    update_recognise_photos(update);
    update_find_sources(update);
    update_read_markers(update);
    update_pair_labels(update);
    update_forget_moved_roots(update);
    update->changes.empty_path = first_without_files(update, request);
    return store(update, error);
}

static bool run_update(Db *db, const IngestRequest *request, IngestChanges *changes,
                       Progress *progress, Error *error)
{
    g_auto(Update) update = update_new(db, progress);
    update.rereads_classes = request->reread_classes;
    const bool done = run_steps(&update, request, error);
    *changes = update.changes;
    return done;
}

// A video that an earlier ingest only named may still have frames to give.
static uint64_t stamp_now(const Db *db, const GArray *roots, bool saves_frames)
{
    g_auto(Scan) scan = scan_roots(db_folder(db), roots);
    for (guint i = 0; saves_frames && i < scan.files->len; i++)
        if (g_array_index(scan.files, ScannedFile, i).is_video)
            return 0;
    return scan.stamp;
}

// The usual case, which needs neither the photos' records nor the right to write.
static bool check_up_to_date(Db *db, const IngestRequest *request, bool *up_to_date, Error *error)
{
    uint64_t stamp = 0;
    g_autoptr(GArray) roots = db_roots(db, error);
    if (!roots || !db_scan_stamp(db, &stamp, error))
        return false;
    *up_to_date = stamp && !names_any(request->renames) && !request->reread_classes &&
                  request_keeps_roots(db, roots, request) &&
                  stamp_now(db, roots, request->saves_frames) == stamp;
    return true;
}

bool ingest(Db *db, const IngestRequest *request, IngestChanges *changes, Progress *progress,
            Error *error)
{
    *changes = (IngestChanges){0};
    bool up_to_date = false;
    if (!check_up_to_date(db, request, &up_to_date, error))
        return false;
    if (up_to_date)
        return true;
    if (!db_take_turn(db, progress, error))
        return false;
    const bool updated = run_update(db, request, changes, progress, error);
    db_end_turn(db);
    return updated;
}

bool ingest_edited_labels(Db *db, PhotoRecord *record, const PhotoInfo *info,
                          const EditedLabels *edited, Error *error)
{
    g_auto(Update) update = update_new(db, NULL);
    if (!update_load_renames(&update, NULL, error) || !db_begin(db, error))
        return false;
    const ScannedFile photo_file = {.path = record->path, .kind = FILE_PHOTO};
    const ScannedFile label_file = {.path = edited->path, .kind = FILE_XML};
    const LabelSource source = {.file = &label_file, .format = LABELS_VOC};
    Found found = {.file = &photo_file,
                   .hash = record->hash,
                   .info = info,
                   .record = record,
                   .source = &source};
    update_store_edited_labels(&update, &found, edited);
    db_set_scan_stamp(db, 0); // the folders as last scanned no longer match the dataset
    return db_commit(db, error);
}

bool ingest_is_due(Db *db, bool *due, Error *error)
{
    uint64_t stamp = 0;
    g_autoptr(GArray) roots = db_roots(db, error);
    if (!roots || !db_scan_stamp(db, &stamp, error))
        return false;
    *due = stamp && stamp_now(db, roots, false) != stamp;
    return true;
}

char *ingest_describe(const IngestChanges *changes)
{
    const struct {
        int count;
        const char *what;
    } parts[] = {{changes->added, "new"},           {changes->edited, "edited"},
                 {changes->moved, "moved"},         {changes->gone, "missing"},
                 {changes->returned, "back again"}, {changes->relabelled, "with changed labels"}};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i].count && text->len)
            g_string_append_printf(text, ", %d %s", parts[i].count, parts[i].what);
        else if (parts[i].count)
            g_string_append_printf(text, "%s %s", counted(parts[i].count, "photo"), parts[i].what);
    if (changes->set_aside)
        g_string_append_printf(text, "%s%s set aside", text->len ? "; " : "",
                               counted(changes->set_aside, "file"));
    return g_string_free(text, text->len == 0);
}
