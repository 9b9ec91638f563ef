// Saves each video's frames in a folder of their own, where they are photos like any other. A
// hidden record there is written last, so a video that was cut off by a kill is read again. No file
// is ever replaced: it may have been labelled.
#include "base/files.h"
#include "base/paths.h"
#include "base/words.h"
#include "image/encode.h"
#include "ingest/update.h"
#include "ingest/video_frames.h"
#include "ingest/video_names.h"
#include "ingest/video_source.h"

#include <inttypes.h>

// It is empty, or holds the stamp of a damaged video, a space, and what is wrong with it.
#define RECORD_NAME ".cit-video"

enum { FRAME_QUALITY = 95, MOST_RECORD_BYTES = 1 << 16 };

typedef struct {
    Update *update;
    char *home;          // FRAMES_FOLDER, to open
    GHashTable *folders; // from a VideoId to the name of its folder there
    GArray *remarks;
    bool any_frames; // of the videos that are there now
} Videos;

static void videos_clear(Videos *videos)
{
    g_free(videos->home);
    g_hash_table_unref(videos->folders);
    g_array_unref(videos->remarks);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Videos, videos_clear)

static void list_folders(Videos *videos)
{
    g_autoptr(GDir) entries = g_dir_open(videos->home, 0, NULL);
    VideoId id;
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (video_folder_parse(name, &id))
            g_hash_table_insert(videos->folders, g_memdup2(&id, sizeof id), g_strdup(name));
}

// A video that was renamed or moved keeps its folder.
static char *folder_for(Videos *videos, const char *path, VideoId id)
{
    if (!g_hash_table_contains(videos->folders, &id))
        g_hash_table_insert(videos->folders, g_memdup2(&id, sizeof id),
                            video_folder_name(path, id));
    return path_join(videos->home, g_hash_table_lookup(videos->folders, &id));
}

// The reader's messages start with the file's name, and a remark has that apart.
static const char *without_name(const char *message, const char *file)
{
    return g_str_has_prefix(message, file) ? message + strlen(file) + strlen(": ") : message;
}

static void add_remark(Videos *videos, const ScannedFile *video, const char *message)
{
    const Remark remark = {
        .path = g_strdup(video->path), .message = g_strdup(message), .set_aside = true};
    g_array_append_val(videos->remarks, remark);
}

typedef struct {
    const char *folder;
    int count;
} Saving;

static bool save_frame(void *context, const VideoFrame *frame, Error *error)
{
    Saving *saving = context;
    g_autofree char *name = video_frame_name(path_name(saving->folder), frame->number);
    g_autofree char *path = path_join(saving->folder, name);
    saving->count++;
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_auto(Image) image = {0};
    g_autoptr(GBytes) jpeg = video_frame_image(frame, 0, &image, error)
                                 ? image_encode_jpeg(&image, FRAME_QUALITY, NULL, error)
                                 : NULL;
    return jpeg && folder_make(saving->folder, error) &&
           file_write(path, g_bytes_get_data(jpeg, NULL), g_bytes_get_size(jpeg), error);
}

// Fails only if the frames cannot be saved. Otherwise `*fault` is NULL, or says why the video gave
// none; the caller frees it.
static bool save_frames(Update *update, const ScannedFile *video, const char *folder, char **fault,
                        Error *error)
{
    g_autofree char *file = db_file_path(update->db, video->path);
    VideoInfo info;
    g_autoptr(VideoReader) reader = video_probe_recording(file, &info, error)
                                        ? video_open(file, &info, video_frames_step(&info), error)
                                        : NULL;
    Saving saving = {folder, 0};
    if (reader &&
        !video_frames_choose(reader, path_name(file), save_frame, &saving, update->progress, error))
        return false;
    const char *flaw = NULL;
    if (!reader || !video_finish(reader, &flaw, error)) {
        *fault = g_strdup(without_name(error->message, file));
        return true;
    }
    if (saving.count)
        progress_note(update->progress, "%s: kept %s, in %s", file, counted(saving.count, "frame"),
                      folder);
    const char *wrong = flaw           ? without_name(flaw, file)
                        : saving.count ? NULL
                                       : "every frame of this video is dark or blank";
    g_autofree char *text =
        wrong ? g_strdup_printf("%" PRIu64 " %s", video->stamp, wrong) : g_strdup("");
    g_autofree char *record = path_join(folder, RECORD_NAME);
    return folder_make(folder, error) && file_write(record, text, strlen(text), error);
}

// NULL if the video was never read to its end.
static char *read_record(const char *folder)
{
    g_autofree char *path = path_join(folder, RECORD_NAME);
    Error missing;
    g_autoptr(GBytes) bytes = file_read(path, MOST_RECORD_BYTES, &missing);
    const size_t size = bytes ? g_bytes_get_size(bytes) : 0;
    return bytes ? g_strndup(size ? g_bytes_get_data(bytes, NULL) : "", size) : NULL;
}

// A sound copy of a video that was damaged in the middle has the same id, but another stamp.
static bool is_due(const char *record, const ScannedFile *video)
{
    return !record ||
           (*record && (!video->stamp || g_ascii_strtoull(record, NULL, 10) != video->stamp));
}

static bool take_video(Videos *videos, const ScannedFile *video, bool may_save, Error *error)
{
    g_autofree char *file = db_file_path(videos->update->db, video->path);
    VideoId id;
    if (!video_id_of(file, &id)) {
        videos->update->unsettled = true;
        add_remark(videos, video, "the video cannot be read; check its permissions and its disk");
        return true;
    }
    g_autofree char *folder = folder_for(videos, video->path, id);
    g_autofree char *record = read_record(folder), *fault = NULL;
    if (may_save && is_due(record, video)) {
        if (!save_frames(videos->update, video, folder, &fault, error))
            return false;
        g_free(record);
        record = read_record(folder);
    }
    const bool has_frames = g_file_test(folder, G_FILE_TEST_IS_DIR);
    if (may_save && has_frames && !video_source_save(folder, video->path, error))
        return false;
    videos->any_frames |= has_frames;
    if (fault || !record)
        add_remark(videos, video, fault ? fault : file_unread_cause(video->path));
    else if (strchr(record, ' '))
        add_remark(videos, video, strchr(record, ' ') + 1);
    return true;
}

bool update_scan(Update *update, const IngestRequest *request, Error *error)
{
    update->scan = scan_roots(db_folder(update->db), update->roots);
    g_auto(Videos) videos = {update, db_file_path(update->db, FRAMES_FOLDER),
                             g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
                             remarks_new(), false};
    list_folders(&videos);
    for (guint i = 0; i < update->scan.files->len; i++) {
        const ScannedFile *file = &g_array_index(update->scan.files, ScannedFile, i);
        if (file->is_video && !take_video(&videos, file, request->saves_frames, error))
            return false;
    }
    if (request->saves_frames && videos.any_frames) {
        update_add_root(update, videos.home);
        scan_clear(&update->scan);
        update->scan = scan_roots(db_folder(update->db), update->roots);
    }
    for (guint i = 0; i < videos.remarks->len; i++) {
        const Remark *remark = &g_array_index(videos.remarks, Remark, i);
        update_remark(update, remark->path, true, "%s", remark->message);
    }
    return true;
}
