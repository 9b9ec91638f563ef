#include "base/paths.h"

#include <glib.h>
#include <string.h>

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path)
{
    const char *dot = strrchr(path_name(path), '.');
    return dot ? dot + 1 : "";
}

char *path_stem(const char *path)
{
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return dot ? g_strndup(name, (gsize)(dot - name)) : g_strdup(name);
}

char *path_join(const char *folder, const char *name)
{
    if (g_str_equal(folder, ".") || name[0] == '/')
        return g_strdup(name);
    if (g_str_equal(name, "."))
        return g_strdup(folder);
    return g_strconcat(folder, g_str_has_suffix(folder, "/") ? "" : "/", name, NULL);
}

static bool climbs(const char *path)
{
    return g_str_equal(path, "..") || g_str_has_prefix(path, "../");
}

bool path_is_within(const char *path, const char *folder)
{
    if (g_str_equal(folder, "."))
        return path[0] != '/' && !climbs(path);
    const size_t length = strlen(folder) - g_str_has_suffix(folder, "/");
    if (strncmp(path, folder, length) != 0)
        return false;
    return path[length] == '\0' || (path[length] == '/' && !climbs(path + length + 1));
}

char *path_relative(const char *path, const char *folder)
{
    GString *way = g_string_new(NULL);
    g_autofree char *common = g_strdup(folder);
    while (!path_is_within(path, common)) {
        char *slash = strrchr(common, '/');
        slash[slash == common] = '\0';
        g_string_append(way, way->len ? "/.." : "..");
    }
    const char *rest = path + strlen(common);
    rest += *rest == '/';
    if (*rest)
        g_string_append_printf(way, "%s%s", way->len ? "/" : "", rest);
    return g_string_free(way->len ? way : g_string_append(way, "."), FALSE);
}

char *path_folded(const char *path)
{
    if (g_str_is_ascii(path) || !g_utf8_validate(path, -1, NULL))
        return g_ascii_strdown(path, -1);
    g_autofree char *folded = g_utf8_casefold(path, -1);
    return g_utf8_normalize(folded, -1, G_NORMALIZE_NFC);
}

const char *path_place(GHashTable *places, const char *path)
{
    void *key = NULL;
    if (g_hash_table_lookup_extended(places, path, &key, NULL))
        return key;
    g_autofree char *parent = g_path_get_dirname(path);
    const bool at_top = g_str_equal(parent, path) || g_str_equal(path_name(path), "..");
    return at_top ? NULL : path_place(places, parent);
}

char *name_claim(GHashTable *taken, const char *wanted)
{
    GString *name = g_string_new(wanted);
    for (int number = 2; !g_hash_table_add(taken, path_folded(name->str)); number++)
        g_string_printf(name, "%s-%d", wanted, number);
    return g_string_free(name, FALSE);
}
