#include "annotate/review/target.h"

#include "base/files.h"
#include "base/paths.h"
#include "ingest/pairing.h"
#include "ingest/scan.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

void target_clear(SaveTarget *target)
{
    g_clear_pointer(&target->path, g_free);
}

static bool stem_is_shared(const GPtrArray *records, const PhotoRecord *photo)
{
    g_autofree char *stem = pairing_stem(photo->path);
    for (guint i = 0; i < records->len; i++) {
        const PhotoRecord *other = records->pdata[i];
        g_autofree char *other_stem = pairing_stem(other->path);
        if (other->id != photo->id && g_str_equal(stem, other_stem))
            return true;
    }
    return false;
}

static bool lies_in(const char *path, const char *folder)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return g_str_equal(parent, folder);
}

// The one labels folder that holds the XML of all the photo's neighbours, where LabelImg would look
// for its too. NULL if there is none. The caller frees it.
static char *labels_folder(const GPtrArray *records, const GArray *roots, const PhotoRecord *photo)
{
    g_autofree char *own = g_path_get_dirname(photo->path), *folder = NULL;
    for (guint i = 0; i < records->len; i++) {
        const PhotoRecord *other = records->pdata[i];
        if (!other->revision || file_kind(other->label_path) != FILE_XML ||
            !lies_in(other->path, own))
            continue;
        if (!folder)
            folder = g_path_get_dirname(other->label_path);
        if (!lies_in(other->label_path, folder))
            return NULL;
    }
    for (guint i = 0; folder && i < records->len; i++)
        if (lies_in(((const PhotoRecord *)records->pdata[i])->path, folder))
            return NULL;
    for (guint i = 0; folder && i < roots->len; i++)
        if (path_is_within(folder, g_array_index(roots, Root, i).path))
            return g_steal_pointer(&folder);
    return NULL;
}

bool target_choose(Db *db, const LabelState *state, SaveTarget *target, Error *error)
{
    const PhotoRecord *photo = &state->photo->record;
    if (state->xml) {
        *target = (SaveTarget){g_strdup(photo->label_path), false};
        return true;
    }
    g_autoptr(GPtrArray) records = db_photo_records(db, error);
    g_autoptr(GArray) roots = records ? db_roots(db, error) : NULL;
    if (!roots)
        return false;
    // Beside a YOLO or LabelMe file, an XML file labels the same photos and leaves that one to no
    // other.
    const bool follows = state->owns_file && file_kind(photo->label_path) != FILE_XML;
    g_autofree char *beside = xml_path_for(follows ? photo->label_path : photo->path);
    target->ambiguous = stem_is_shared(records, photo);
    g_autofree char *folder =
        target->ambiguous || photo->label_path ? NULL : labels_folder(records, roots, photo);
    target->path = folder ? path_join(folder, path_name(beside)) : g_steal_pointer(&beside);
    g_autofree char *file = db_file_path(db, target->path);
    return lstat(file, &(struct stat){0}) != 0 ||
           fail(error,
                "%s: it cannot be read, or is not this photo's alone; move it away, or give "
                "the photo a name of its own",
                target->path);
}

// A link is followed, and permissions and owner stay, as if the file were written in place.
static bool write_in_place(const char *path, GBytes *xml, Error *error)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *folder = g_path_get_dirname(real ? real : path);
    struct stat status;
    const bool existed = real && stat(real, &status) == 0;
    if (existed && (!(status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) || access(real, W_OK) != 0))
        return fail(error, "%s: it is read-only; allow writing to it, then try again", path);
    if (access(folder, W_OK) != 0)
        return fail(error, "%s: cannot write in this folder (%s); allow that, then try again",
                    folder, g_strerror(errno));
    if (!file_write(real ? real : path, g_bytes_get_data(xml, NULL), g_bytes_get_size(xml), error))
        return false;
    if (!existed)
        return true;
    // Only root may keep another's ownership, and some file systems have none of these to keep.
    const uid_t owner = geteuid() == 0 ? status.st_uid : (uid_t)-1;
    G_GNUC_UNUSED const int refused = chown(real, owner, status.st_gid);
    chmod(real, status.st_mode & ACCESSPERMS);
    return true;
}

bool target_replace(Db *db, const LabelState *state, const SaveTarget *target, GBytes *xml,
                    bool *stale, Error *error)
{
    if (!db_begin(db, error))
        return false;
    db_review_keep(db, state->photo->record.id, target->path, state->xml);
    if (!db_commit(db, error))
        return false;
    g_autoptr(GBytes) now = label_file_at(db, target->path);
    *stale = now && state->xml ? !g_bytes_equal(now, state->xml) : now != state->xml;
    if (*stale)
        return true;
    g_autofree char *file = db_file_path(db, target->path);
    if (xml)
        return write_in_place(file, xml, error);
    return !now || unlink(file) == 0 ||
           fail(error, "%s: cannot remove it: %s", file, g_strerror(errno));
}
