#include "occlusion/picture_files.h"

#include "base/files.h"
#include "base/paths.h"
#include "db/photo_names.h"
#include "image/encode.h"
#include "ingest/scan.h"
#include "occlusion/pictures.h"

#include <errno.h>
#include <unistd.h>

#define EXPLANATIONS "cit-explain"
#define MARK "Drawn by cit-tag"

enum { QUALITY = 92 };

static bool ends_as(const char *path, const char *extension)
{
    return g_ascii_strcasecmp(path_extension(path), extension) == 0;
}

bool is_picture_name(const char *path)
{
    return ends_as(path, "jpg") || ends_as(path, "jpeg") || ends_as(path, "png");
}

bool tag_check_picture_path(const char *path, Error *error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (access(folder, W_OK) != 0)
        return fail(error, "%s: cannot write in %s (%s); name a file in another folder", path,
                    folder, g_strerror(errno));
    return picture_may_be_replaced(path, MARK) ||
           fail(error, "%s: cit-tag did not draw this file; move it, or name another", path);
}

bool tag_check_sheet_place(Db *db, const char *path, Error *error)
{
    g_autofree char *root = NULL, *folder = g_path_get_dirname(path);
    if (!db_photo_root_of(db, path, &root, error))
        return false;
    return !root || scan_is_output(folder) ||
           fail(error,
                "%s: there it would be taken for one of the photos; name a file outside "
                "the folder '%s'",
                path, root);
}

static bool write_picture(const char *path, const Image *image, Error *error)
{
    if (!tag_check_picture_path(path, error))
        return false;
    g_autoptr(GBytes) file = ends_as(path, "png") ? image_encode_png(image, MARK, error)
                                                  : image_encode_jpeg(image, QUALITY, MARK, error);
    return file && file_write(path, g_bytes_get_data(file, NULL), g_bytes_get_size(file), error);
}

bool tag_write_sheet(const char *path, const GPtrArray *photos, Settings settings,
                     Progress *progress, Error *error)
{
    g_auto(Image) image = {0};
    return picture_of_bands(photos, settings, &image, progress, error) &&
           write_picture(path, &image, error);
}

const Photo *tag_find_photo(const Db *db, const Dataset *dataset, const char *name, Error *error)
{
    g_autofree char *here = db_stored_path(db, ".");
    g_autofree char *stored =
        g_file_test(name, G_FILE_TEST_EXISTS) ? db_stored_path(db, name) : NULL;
    PhotoName found = {.name = stored ? stored : name};
    photo_names_find(dataset, stored ? "." : here, &found, 1);
    if (!found.photo)
        error_set(error, ERROR_FAILURE, "'%s' %s; `cit-list` shows their paths", name,
                  photo_name_problem(&found));
    else if (!found.photo->revision)
        error_set(error, ERROR_FAILURE,
                  "%s: it is %s, and so has no fractions; `cit-status` says what to do next",
                  found.photo->path, STATE_NAMES[found.photo->state]);
    else
        return found.photo;
    return NULL;
}

char *tag_write_explanation(const Db *db, const Photo *photo, Settings settings, Error *error)
{
    g_autofree char *folder = path_join(db_folder(db), EXPLANATIONS);
    g_autofree char *stem = path_stem(photo->path);
    g_autofree char *path = g_strconcat(folder, "/", stem, ".jpg", NULL);
    g_auto(Image) image = {0};
    if (!picture_of_fractions(photo, settings, &image, error) || !scan_mark_output(folder, error))
        return NULL;
    return write_picture(path, &image, error) ? g_steal_pointer(&path) : NULL;
}
