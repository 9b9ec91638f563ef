// Stored paths are relative to the database's folder, so that the two can move together.
#include "base/paths.h"
#include "db/db.h"

#include <stdlib.h>

static char *without_links(const char *path)
{
    char *real = realpath(path, NULL);
    return real ? real : g_canonicalize_filename(path, NULL);
}

char *db_stored_path(const Db *db, const char *file)
{
    g_autofree char *home = without_links(db_folder(db));
    g_autofree char *here = without_links(".");
    g_autofree char *typed = g_canonicalize_filename(file, here);
    // A link inside the dataset's folder keeps its name, since it moves with the folder.
    if (path_is_within(typed, home))
        return path_relative(typed, home);
    g_autofree char *parent = g_path_get_dirname(typed);
    g_autofree char *real_parent = without_links(parent);
    g_autofree char *real = path_join(real_parent, path_name(typed));
    return path_relative(real, home);
}

char *db_file_path(const Db *db, const char *stored)
{
    return path_join(db_folder(db), stored);
}
