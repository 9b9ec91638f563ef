#include "ingest/scan.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/note_limit.h"
#include "base/paths.h"
#include "formats/marker_list.h"
#include "image/video.h"
#include "ingest/video_names.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

static const char OUTPUT_MARKER[] = ".cit-output";

typedef struct {
    Scan scan;
    const char *base;
    GHashTable *folders_seen; // by device and inode, so that links cannot loop
    bool of_dataset, labels_only;
    bool skips_frames; // their videos are taken, and show the same fruit
    int64_t now_ns;
} Walk;

static int64_t nanoseconds(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

// The change time catches a file replaced by one of equal size and date. A file written within the
// clock's last tick could be written again with no sign of it.
static uint64_t stamp_of(const Walk *walk, const struct stat *status)
{
    const int64_t values[] = {status->st_size, nanoseconds(status->st_mtim),
                              nanoseconds(status->st_ctim)};
    const double tick_ns = status->st_ctim.tv_nsec ? 2e7 : 2e9;
    if (ABS((double)walk->now_ns - (double)values[2]) < tick_ns)
        return 0;
    return digest_bytes(0, values, sizeof values);
}

// What such a link leads to is in the dataset already.
static bool is_link_to_pick(const Walk *walk, const char *path)
{
    g_autofree char *real =
        walk->of_dataset && path_is_within(path, PICKS_FOLDER) ? path_join(walk->base, path) : NULL;
    return real && g_file_test(real, G_FILE_TEST_IS_SYMLINK);
}

// No list of extensions is complete, and downloads often lose theirs.
static bool starts_like_a_picture(const Walk *walk, const char *path)
{
    g_autofree char *real = path_join(walk->base, path);
    return photo_has_signature(real);
}

static void add_file(Walk *walk, const char *path, FileKind kind, const struct stat *status)
{
    if (kind == FILE_IGNORED && S_ISREG(status->st_mode) && !walk->labels_only &&
        starts_like_a_picture(walk, path))
        kind = FILE_OTHER_PICTURE;
    const bool picture = kind == FILE_PHOTO || kind == FILE_OTHER_PICTURE;
    if (kind == FILE_IGNORED || !S_ISREG(status->st_mode) || (picture && walk->labels_only) ||
        is_link_to_pick(walk, path))
        return;
    const ScannedFile file = {g_string_chunk_insert(walk->scan.paths, path), kind,
                              .stamp = stamp_of(walk, status)};
    g_array_append_val(walk->scan.files, file);
}

static void add_remark(Walk *walk, const char *path, int cause, const char *remedy)
{
    const Remark remark = {
        .path = g_strdup(path),
        .message = g_strdup_printf("cannot be read (%s); %s", g_strerror(cause), remedy),
        .set_aside = true,
    };
    g_array_append_val(walk->scan.remarks, remark);
}

static bool is_new_folder(Walk *walk, DIR *folder)
{
    struct stat status = {0};
    fstat(dirfd(folder), &status);
    return g_hash_table_add(walk->folders_seen, g_strdup_printf("%ju %ju", (uintmax_t)status.st_dev,
                                                                (uintmax_t)status.st_ino));
}

static void visit_entry(Walk *walk, const char *parent, DIR *folder, const struct dirent *entry,
                        GPtrArray *subfolders)
{
    const FileKind kind = file_kind(entry->d_name);
    if (entry->d_name[0] == '.')
        return;
    g_autofree char *path = path_join(parent, entry->d_name);
    struct stat status;
    if (fstatat(dirfd(folder), entry->d_name, &status, 0) != 0) {
        if (kind != FILE_IGNORED || entry->d_type == DT_DIR)
            add_remark(walk, path, errno, "check its permissions, or where the link leads");
    } else if (!S_ISDIR(status.st_mode)) {
        add_file(walk, path, kind, &status);
    } else if (!is_skipped_folder(entry->d_name) &&
               !(walk->skips_frames && g_str_equal(entry->d_name, FRAMES_FOLDER))) {
        g_autofree char *real = path_join(walk->base, path);
        if (!scan_is_output(real))
            g_ptr_array_add(subfolders, g_steal_pointer(&path));
    }
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void visit_folder(Walk *walk, const char *path)
{
    g_autofree char *real = path_join(walk->base, path);
    DIR *folder = opendir(real);
    if (!folder) {
        add_remark(walk, path, errno, "check the folder's permissions");
        return;
    }
    g_autoptr(GPtrArray) subfolders = g_ptr_array_new_with_free_func(g_free);
    if (is_new_folder(walk, folder))
        for (const struct dirent *entry; (entry = readdir(folder));)
            visit_entry(walk, path, folder, entry, subfolders);
    closedir(folder);
    g_ptr_array_sort(subfolders, by_text); // so that the same of two links to one folder wins
    for (guint i = 0; i < subfolders->len; i++)
        visit_folder(walk, subfolders->pdata[i]);
}

static void add_if_there(Walk *walk, const char *folder, const char *name)
{
    g_autofree char *path = path_join(folder, name);
    g_autofree char *real = path_join(walk->base, path);
    struct stat status;
    if (stat(real, &status) == 0)
        add_file(walk, path, file_kind(name), &status);
}

// A photo named by itself has its labels beside it, and YOLO's class names lie above its labels.
static void add_companions(Walk *walk, const char *path, bool is_folder)
{
    static const char *const endings[] = {
        ".xml", ".XML", ".txt", ".json", ".csv", ("." MARKER_EXTENSION), NULL};
    static const char *const lists[] = {"classes.txt", "obj.names", "data.yaml", "dataset.yaml",
                                        NULL};
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *grandparent = g_path_get_dirname(parent);
    g_autofree char *stem = path_stem(path);
    for (const char *const *end = endings; !is_folder && *end; end++) {
        g_autofree char *name = g_strconcat(stem, *end, NULL);
        add_if_there(walk, parent, name);
    }
    if (!is_folder)
        add_if_there(walk, parent, MARKER_LIST_NAME);
    for (const char *const *name = lists; *name; name++) {
        add_if_there(walk, parent, *name);
        if (is_folder)
            add_if_there(walk, grandparent, *name);
    }
}

static void visit_root(Walk *walk, const Root *root)
{
    g_autofree char *real = path_join(walk->base, root->path);
    struct stat status;
    walk->labels_only = root->labels_only;
    if (stat(real, &status) != 0) {
        if (!path_is_video(root->path)) // the dataset holds its frames
            add_remark(
                walk, root->path, errno,
                "nothing is lost. Mount it; or, if it has moved, ingest it at its new place and "
                "drop the old one with `cit-ingest --forget`");
        return;
    }
    if (S_ISDIR(status.st_mode))
        visit_folder(walk, root->path);
    else
        add_file(walk, root->path, file_kind(root->path), &status);
    if (S_ISDIR(status.st_mode) || !path_is_video(root->path))
        add_companions(walk, root->path, S_ISDIR(status.st_mode));
}

static bool holds_own_label_files(DIR *folder)
{
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_type != DT_LNK && entry->d_name[0] != '.' &&
            file_kind(entry->d_name) <= FILE_JSON &&
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode))
            return true;
    return false;
}

// A copy by zip or scp, or an editor that replaces its file, cuts the links. What is saved there
// afterwards is not read, since by its name alone it could go to a namesake of its photo.
static void name_cut_links(Walk *walk)
{
    g_autofree char *above = path_join(walk->base, PICKS_FOLDER);
    g_autoptr(GDir) rounds = g_dir_open(above, 0, NULL);
    for (const char *name; rounds && (name = g_dir_read_name(rounds));) {
        g_autofree char *real = path_join(above, name);
        DIR *folder = opendir(real);
        if (!folder)
            continue;
        if (is_new_folder(walk, folder) && holds_own_label_files(folder)) {
            const Remark remark = {
                .path = path_join(PICKS_FOLDER, name),
                .message = g_strdup("has label files in place of links, so what is saved there is "
                                    "not read; copy those that you corrected over the photos' own "
                                    "label files, then delete this folder"),
                .set_aside = true,
            };
            g_array_append_val(walk->scan.remarks, remark);
        }
        closedir(folder);
    }
}

static void sort_and_stamp(Scan *scan)
{
    g_array_sort(scan->files, by_text); // a ScannedFile starts with its path
    ScannedFile *files = (ScannedFile *)scan->files->data;
    guint count = 0;
    bool settled = true;
    for (guint i = 0; i < scan->files->len; i++) {
        if (count && g_str_equal(files[i].path, files[count - 1].path))
            continue;
        scan->stamp = digest_number(digest_text(scan->stamp, files[i].path), files[i].stamp);
        settled &= files[i].stamp != 0;
        files[count++] = files[i];
    }
    g_array_set_size(scan->files, count);
    for (guint i = 0; i < scan->remarks->len; i++)
        scan->stamp += digest_text(0, g_array_index(scan->remarks, Remark, i).path);
    if (!settled)
        scan->stamp = 0;
}

static char *folded_stem_path(const char *path)
{
    return g_ascii_strdown(path, path_extension(path) - path);
}

static bool is_short_clip(const char *base, const char *path)
{
    enum { LONGEST_CLIP = 5 }; // a Live Photo lasts 3 seconds
    g_autofree char *real = path_join(base, path);
    return mp4_seconds(real) <= LONGEST_CLIP;
}

// A RAW file or a Live Photo's clip beside the photo of its name is no loss.
static void name_other_pictures(Scan *scan, const char *base, bool takes_videos)
{
    ScannedFile *files = (ScannedFile *)scan->files->data;
    g_autoptr(GHashTable) photos = NULL;
    for (guint i = 0; i < scan->files->len; i++) {
        if (files[i].kind != FILE_OTHER_PICTURE)
            continue;
        if (!photos) {
            photos = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
            for (guint j = 0; j < scan->files->len; j++)
                if (files[j].kind == FILE_PHOTO)
                    g_hash_table_add(photos, folded_stem_path(files[j].path));
        }
        const char *path = files[i].path, *cause = file_unread_cause(path);
        g_autofree char *stem = cause ? folded_stem_path(path) : NULL;
        const bool video = path_is_video(path);
        const bool has_twin =
            stem && g_hash_table_contains(photos, stem) && (!video || is_short_clip(base, path));
        files[i].is_video = video && !has_twin;
        if (files[i].is_video && takes_videos)
            continue;
        if (has_twin && video)
            cause = "a short video beside a photo of the same name, which cit takes instead";
        else if (has_twin)
            cause = "cit does not read this format, and takes the photo of the same name instead";
        const Remark remark = {
            .path = g_strdup(path),
            .message = g_strdup(cause ? cause : "a picture without a photo's extension; rename it"),
            .set_aside = !has_twin,
        };
        g_array_append_val(scan->remarks, remark);
    }
}

static Scan walk_roots(const char *base, const GArray *roots, bool of_dataset, bool takes_videos)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Walk walk = {
        .scan = {g_array_new(FALSE, FALSE, sizeof(ScannedFile)), remarks_new(), 1,
                 g_string_chunk_new(1 << 16)},
        .base = base,
        .folders_seen = seen,
        .of_dataset = of_dataset,
        .skips_frames = takes_videos && !of_dataset,
        .now_ns = g_get_real_time() * 1000,
    };
    // Photos first: a folder is visited once, and one given for its labels may hold photos too.
    for (int labels_only = 0; labels_only < 2; labels_only++)
        for (guint i = 0; i < roots->len; i++)
            if (g_array_index(roots, Root, i).labels_only == labels_only)
                visit_root(&walk, &g_array_index(roots, Root, i));
    if (of_dataset)
        name_cut_links(&walk);
    sort_and_stamp(&walk.scan);
    name_other_pictures(&walk.scan, base, takes_videos);
    return walk.scan;
}

Scan scan_roots(const char *base, const GArray *roots)
{
    return walk_roots(base, roots, true, true);
}

static const ScannedFile *search(const Scan *scan, const char *key, GCompareFunc compare)
{
    const GArray *files = scan->files;
    return files->len ? bsearch(&key, files->data, files->len, sizeof(ScannedFile), compare) : NULL;
}

const ScannedFile *scan_find(const Scan *scan, const char *path)
{
    return search(scan, path, by_text);
}

static int by_start(const void *start, const void *file)
{
    const char *text = *(const char *const *)start;
    return strncmp(text, ((const ScannedFile *)file)->path, strlen(text));
}

bool scan_holds(const Scan *scan, const char *path)
{
    g_autofree char *inside = path_join(path, "");
    return scan_find(scan, path) || search(scan, inside, by_start);
}

void scan_clear(Scan *scan)
{
    g_clear_pointer(&scan->files, g_array_unref);
    g_clear_pointer(&scan->remarks, g_array_unref);
    g_clear_pointer(&scan->paths, g_string_chunk_free);
}

// The same however the way to its folder is spelt.
static char *real_place(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *real = realpath(parent, NULL);
    return path_join(real ? real : parent, path_name(path));
}

// Gives how many files or folders are set aside.
static int note_remarks(const GArray *remarks, Progress *progress)
{
    LimitedNotes harmless = {progress, 0};
    for (guint i = 0; i < remarks->len; i++) {
        const Remark *remark = &g_array_index(remarks, Remark, i);
        if (remark->set_aside)
            progress_note(progress, "%s: %s", remark->path, remark->message);
    }
    for (guint i = 0; i < remarks->len; i++) {
        const Remark *remark = &g_array_index(remarks, Remark, i);
        if (!remark->set_aside)
            limited_note(&harmless, "%s: %s", remark->path, remark->message);
    }
    limited_notes_end(&harmless);
    return (int)remarks->len - harmless.count;
}

GPtrArray *scan_photos(const char *const *paths, int count, Progress *progress, Error *error)
{
    return scan_photos_and_rest(paths, count, &(ScanRest){0}, progress, error);
}

static GPtrArray *scan_paths(const char *const *paths, int count, bool takes_videos, ScanRest *rest,
                             Progress *progress, Error *error)
{
    g_autoptr(GArray) roots = g_array_new(FALSE, FALSE, sizeof(Root));
    g_autoptr(GPtrArray) photos = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < count; i++) {
        if (!g_file_test(paths[i], G_FILE_TEST_EXISTS)) {
            error_set(error, ERROR_FAILURE, "%s: no such file or folder", paths[i]);
            return NULL;
        }
        g_array_append_vals(roots, &(Root){.path = (char *)paths[i]}, 1);
    }
    g_auto(Scan) scan = walk_roots(".", roots, false, takes_videos);
    rest->set_aside = note_remarks(scan.remarks, progress);
    if (scan.remarks->len) {
        const Remark *first = &g_array_index(scan.remarks, Remark, 0);
        error_set(&rest->why_none, ERROR_FAILURE, "%s: %s", first->path, first->message);
    } else {
        error_set(&rest->why_none, ERROR_FAILURE,
                  "%s: no photos there; name the folder that has them. cit reads " PHOTO_FORMATS,
                  count ? paths[0] : ".");
    }
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < scan.files->len; i++) {
        const ScannedFile *file = &g_array_index(scan.files, ScannedFile, i);
        const bool wanted = file->kind == FILE_PHOTO || (takes_videos && file->is_video);
        if (wanted && g_hash_table_add(places, real_place(file->path)))
            g_ptr_array_add(photos, g_strdup(file->path));
    }
    return g_steal_pointer(&photos);
}

GPtrArray *scan_photos_and_rest(const char *const *paths, int count, ScanRest *rest,
                                Progress *progress, Error *error)
{
    return scan_paths(paths, count, false, rest, progress, error);
}

GPtrArray *scan_media(const char *const *paths, int count, ScanRest *rest, Progress *progress,
                      Error *error)
{
    return scan_paths(paths, count, true, rest, progress, error);
}

bool scan_mark_output(const char *folder, Error *error)
{
    static const char text[] = "cit wrote this folder, and skips it when it looks for photos.\n";
    g_autofree char *marker = path_join(folder, OUTPUT_MARKER);
    g_autoptr(GError) cause = NULL;
    // In place: a temporary file that a kill left behind would make the folder somebody else's.
    return folder_make(folder, error) &&
           (g_file_set_contents_full(marker, text, -1, G_FILE_SET_CONTENTS_DURABLE, 0666, &cause) ||
            fail(error, "%s", cause->message));
}

bool scan_is_output(const char *folder)
{
    g_autofree char *marker = path_join(folder, OUTPUT_MARKER);
    return g_file_test(marker, G_FILE_TEST_EXISTS);
}
