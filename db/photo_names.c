#include "db/photo_names.h"

#include "base/paths.h"

const char *const PHOTO_COLUMN[] = {
    "photo",  "path",   "filepath",  "imagepath", "photopath", "filename", "file", "image",
    "photos", "images", "imagename", "photoname", "picture",   "stem",     "name", NULL};

typedef struct {
    const Dataset *dataset;
    char **paths;       // by photo, folded
    int *next;          // by photo: another with its key, or -1
    GHashTable *firsts; // from a key to the entry of `paths` of a photo that has it
    char *home;         // folded
} Index;

static char *folded(const char *path)
{
    return g_strdelimit(path_folded(path), "\\", '/');
}

// A spreadsheet turns the stem 0042 into 42.
static const char *key_of(const char *stem)
{
    return stem[strspn(stem, "0123456789")] ? stem : stem + strspn(stem, "0");
}

// How many folders the two paths have in common, counted back from their names.
static int common_folders(const char *a, const char *b)
{
    int count = 0;
    const char *slash_a = strrchr(a, '/'), *slash_b = strrchr(b, '/');
    ptrdiff_t i = slash_a ? slash_a - a : 0, j = slash_b ? slash_b - b : 0;
    while (i > 0 && j > 0 && a[i - 1] == b[j - 1]) {
        i--;
        j--;
        count += (i == 0 || a[i - 1] == '/') && (j == 0 || b[j - 1] == '/');
    }
    return count;
}

// Higher for a better fit. Each term outweighs all that follow it.
static int64_t fit(const Index *index, int photo, const char *typed, const char *name)
{
    const char *path = index->paths[photo], *real = index->dataset->photos[photo].path;
    const size_t length = strlen(path_name(name));
    const bool present = index->dataset->photos[photo].state != STATE_MISSING;
    const bool same_name = g_str_equal(path_name(path), path_name(name));
    const bool same_stem = strncmp(path_name(path), path_name(name), length) == 0;
    const bool same_case = strlen(typed) >= length &&
                           strncmp(path_name(real), typed + strlen(typed) - length, length) == 0;
    g_autofree char *from_home = path_join(index->home, name);
    const size_t folder = path_name(path) - path;
    const bool at_home =
        (size_t)(path_name(from_home) - from_home) == folder && !strncmp(from_home, path, folder);
    return (int64_t)common_folders(path, name) << 5 | present << 4 | same_name << 3 |
           same_stem << 2 | at_home << 1 | same_case;
}

// Returns whether the name gives a folder that is not the photo's.
static bool find(const Index *index, PhotoName *entry)
{
    g_autofree char *whole = folded(entry->name);
    const char *name = whole + (g_str_has_prefix(whole, "./") ? 2 : 0);
    g_autofree char *stem = path_stem(name);
    char **first = g_hash_table_lookup(index->firsts, key_of(path_name(name)));
    // What follows a dot is an extension only if it has a letter: 1.5 is not photo 1.
    if (!first && strpbrk(path_extension(name), "abcdefghijklmnopqrstuvwxyz"))
        first = g_hash_table_lookup(index->firsts, key_of(stem));
    *entry = (PhotoName){.name = entry->name};
    if (!first || !*path_name(name))
        return false;
    g_assert(index->dataset->photos);
    int best = (int)(first - index->paths);
    int64_t best_fit = -1;
    const bool alone = index->next[best] < 0;
    for (int photo = best; photo >= 0 && !alone; photo = index->next[photo]) {
        const int64_t its_fit = fit(index, photo, entry->name, name);
        if (its_fit < best_fit)
            continue;
        entry->ambiguous = its_fit == best_fit;
        best_fit = its_fit;
        best = photo;
    }
    entry->photo = entry->ambiguous ? NULL : &index->dataset->photos[best];
    return strchr(name, '/') && common_folders(index->paths[best], name) == 0;
}

void photo_names_find(const Dataset *dataset, const char *home, PhotoName *names, int count)
{
    g_auto(GStrv) paths = g_new0(char *, dataset->photo_count + 1);
    g_autofree int *next = g_new(int, dataset->photo_count);
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *folded_home = folded(home);
    for (int i = 0; i < dataset->photo_count; i++) {
        paths[i] = folded(dataset->photos[i].path);
        g_autofree char *stem = path_stem(paths[i]);
        char **other = g_hash_table_lookup(firsts, key_of(stem));
        next[i] = other ? (int)(other - paths) : -1;
        g_hash_table_insert(firsts, g_strdup(key_of(stem)), &paths[i]);
    }
    const Index index = {dataset, paths, next, firsts, folded_home};
    g_autofree bool *elsewhere = g_new(bool, count);
    g_autofree bool *claimed = g_new0(bool, dataset->photo_count);
    for (int i = 0; i < count; i++) {
        elsewhere[i] = find(&index, &names[i]);
        if (names[i].photo && !elsewhere[i])
            claimed[names[i].photo - dataset->photos] = true;
    }
    // Beside row1/IMG_1, row2/IMG_1 is another photo, and not the same one from another machine.
    for (int i = 0; i < count; i++)
        if (names[i].photo && elsewhere[i] && claimed[names[i].photo - dataset->photos])
            names[i].photo = NULL;
}

const char *photo_name_problem(const PhotoName *name)
{
    return name->ambiguous ? "fits several photos; add its folder" : "is no photo of the dataset";
}
