// The classes that are read under another name.
#include "base/digest.h"
#include "db/revisions.h"
#include "formats/class_name.h"
#include "ingest/update.h"

// The new renames apply at once, so that two can swap names, and also to what earlier ones made.
bool update_load_renames(Update *update, const char *const *texts, Error *error)
{
    update->renames = db_class_renames(update->db, error);
    if (!update->renames)
        return false;
    g_autoptr(GHashTable) fresh = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (; texts && *texts; texts++) {
        g_auto(GStrv) sides = g_strsplit(*texts, "=", 2);
        char *key = class_name_key(sides[0] ? sides[0] : "");
        char *name = class_name_tidy(sides[0] && sides[1] ? sides[1] : "");
        const bool valid = *key && *name && strlen(name) <= MAX_CLASS_NAME_BYTES;
        if (!g_hash_table_contains(update->renames, key))
            g_hash_table_add(update->renames_unused, g_strdup(key));
        g_hash_table_insert(fresh, key, name);
        if (!valid)
            return fail_usage(error, "--rename-class takes OLD=NEW, not '%s'", *texts);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, update->renames);
    for (void *name; g_hash_table_iter_next(&each, NULL, &name);) {
        g_autofree char *key = class_name_key(name);
        if (g_hash_table_contains(fresh, key))
            g_hash_table_iter_replace(&each, g_strdup(g_hash_table_lookup(fresh, key)));
        g_hash_table_remove(update->renames_unused, key);
    }
    g_hash_table_iter_init(&each, fresh);
    for (void *key, *name; g_hash_table_iter_next(&each, &key, &name);)
        g_hash_table_insert(update->renames, g_strdup(key), g_strdup(name));
    return true;
}

uint64_t update_renames_stamp(const Update *update)
{
    uint64_t sum = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, update->renames);
    for (void *old_key, *name; g_hash_table_iter_next(&each, &old_key, &name);)
        sum += digest_text(digest_text(0, old_key), name);
    return sum;
}

const char *update_class_name(Update *update, const char *written)
{
    g_autofree char *key = class_name_key(written);
    const char *renamed = g_hash_table_lookup(update->renames, key);
    g_hash_table_remove(update->renames_unused, key);
    return renamed ? g_intern_string(renamed) : written;
}

bool update_check_renames(const Update *update, Error *error)
{
    GHashTableIter each;
    void *key = NULL;
    g_hash_table_iter_init(&each, update->renames_unused);
    return !g_hash_table_iter_next(&each, &key, NULL) ||
           fail_usage(error,
                      "--rename-class: no box has the class '%s'; `cit-status` lists the classes",
                      (char *)key);
}
