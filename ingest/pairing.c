// Each round sorts the files that are still in play by a key, such as their stem with their first
// two folders and their last, and pairs those whose keys are equal. No two paths are ever compared,
// so a thousand folders that each hold an IMG_1 cost no more than a thousand other files.
#include "ingest/pairing.h"

#include "base/digest.h"
#include "base/paths.h"
#include "ingest/file_kind.h"

#include <stdlib.h>

enum { MAX_FOLDERS_COMPARED = 12 }; // at the end of a path

typedef struct {
    uint64_t key;
    int file;
    bool is_label, keyed, paired;
} Single;

typedef struct {
    uint64_t folder, name, exact_stem, stem;
    int depth;
    uint64_t *heads, *tails; // digests of the first and the last 0, 1, 2... folder names
} Names;

typedef struct {
    const PairingFile *files;
    Names *names;
    Single *singles;
    int single_count;
    GPtrArray *pairings;
} Pairer;

char *pairing_stem(const char *path)
{
    g_autofree char *stem = path_stem(path);
    // Some tools write a.jpg.xml, and one LabelImg wrote a.xml.xml.
    const FileKind inner = file_kind(stem);
    if (file_kind(path) != FILE_PHOTO && (inner == FILE_PHOTO || inner == FILE_XML))
        *strrchr(stem, '.') = '\0';
    return path_folded(stem);
}

bool is_named_after(const char *label_path, const char *photo_path)
{
    g_autofree char *label_stem = pairing_stem(label_path), *photo_stem = pairing_stem(photo_path);
    return g_str_equal(label_stem, photo_stem);
}

static Names names_of(const PairingFile *file)
{
    g_autofree char *exact_stem = path_stem(file->path), *stem = pairing_stem(file->path);
    const char *name = path_name(file->path);
    return (Names){
        .folder = digest_bytes(0, file->path, (size_t)(name - file->path)),
        .name = digest_text(0, file_kind(name) == FILE_PHOTO ? name : exact_stem),
        .exact_stem = digest_text(0, exact_stem),
        .stem = digest_text(0, stem),
    };
}

static void digest_folders(const PairingFile *file, Names *names)
{
    const char *implied = file->implied_folder;
    g_autofree char *path = g_strdup_printf("%.*s%s%s", (int)(path_name(file->path) - file->path),
                                            file->path, implied ? implied : "", implied ? "/" : "");
    g_autoptr(GArray) folders = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autofree char *lower = g_ascii_strdown(path, -1);
    for (const char *start = lower, *end; (end = strchr(start, '/')); start = end + 1)
        g_array_append_vals(folders, &(uint64_t){digest_bytes(0, start, (size_t)(end - start))}, 1);
    const uint64_t *parts = (const uint64_t *)folders->data;
    const int depth = (int)folders->len;
    names->depth = depth;
    names->heads = g_new0(uint64_t, 2 * (depth + 1));
    names->tails = names->heads + depth + 1;
    for (int i = 0; i < depth; i++) {
        names->heads[i + 1] = digest_number(names->heads[i], parts[i]);
        names->tails[i + 1] = digest_number(names->tails[i], parts[depth - 1 - i]);
    }
}

static int by_key(const void *left, const void *right)
{
    const Single *a = left, *b = right;
    return a->key != b->key ? (a->key < b->key ? -1 : 1) : a->file - b->file;
}

static void pairing_free(void *pointer)
{
    Pairing *pairing = pointer;
    g_array_unref(pairing->photos);
    g_array_unref(pairing->labels);
    g_free(pairing);
}

typedef enum { PAIR_BESIDE, PAIR_MIRRORED, PAIR_APART, DROP_HOPELESS } Action;

static void add_pairing(Pairer *pairer, Single *first, const Single *end, Action action)
{
    const bool beside = action == PAIR_BESIDE;
    Pairing *pairing = g_new(Pairing, 1);
    *pairing = (Pairing){g_array_new(FALSE, FALSE, sizeof(int)),
                         g_array_new(FALSE, FALSE, sizeof(int)), beside, action == PAIR_MIRRORED};
    for (; first < end; first++) {
        if (first->is_label || !first->paired || !beside)
            g_array_append_val(first->is_label ? pairing->labels : pairing->photos, first->file);
        first->paired = true;
    }
    g_ptr_array_add(pairer->pairings, pairing);
}

// Acts on each run of files with one key. A photo stays after it is paired, so that the labels that
// it has no need of are spent on it, and do not go to a photo that they fit less well.
static void run_round(Pairer *pairer, Action action)
{
    Single *singles = pairer->singles;
    qsort(singles, (size_t)pairer->single_count, sizeof *singles, by_key);
    int kept = 0;
    for (int first = 0, end = 0; first < pairer->single_count; first = end) {
        int labels = 0, free_photos = 0;
        for (; end < pairer->single_count && singles[end].key == singles[first].key; end++) {
            labels += singles[end].is_label;
            free_photos += !singles[end].is_label && !singles[end].paired;
        }
        const bool meet = singles[first].keyed && labels > 0 && labels < end - first;
        if (meet && free_photos && action != DROP_HOPELESS)
            add_pairing(pairer, singles + first, singles + end, action);
        for (int i = first; i < end; i++)
            if (action == DROP_HOPELESS ? meet && free_photos : !meet || !singles[i].is_label)
                singles[kept++] = singles[i];
    }
    pairer->single_count = kept;
}

static void pair_beside(Pairer *pairer)
{
    // a.jpg.xml names its photo best, and a.xml is a.jpg's before it is A.jpg's.
    for (int round = 0; round < 3; round++) {
        for (Single *at = pairer->singles; at < pairer->singles + pairer->single_count; at++) {
            const Names *names = &pairer->names[at->file];
            const bool listed =
                at->is_label && file_kind(pairer->files[at->file].path) == FILE_PHOTO;
            const uint64_t choices[] = {names->name, names->exact_stem, names->stem};
            at->keyed = round > 0 || !listed; // it must not take the photo from a.xml
            at->key = at->keyed ? digest_number(names->folder, choices[round]) : 0;
        }
        run_round(pairer, PAIR_BESIDE);
    }
}

// Keys the singles by their stem, their first `head` folders and their last `tail`.
static void key_by_folders(Pairer *pairer, int head, int tail)
{
    for (Single *at = pairer->singles; at < pairer->singles + pairer->single_count; at++) {
        const Names *names = &pairer->names[at->file];
        at->keyed = head + tail <= names->depth;
        at->key = at->keyed ? digest_number(digest_number(names->stem, names->heads[head]),
                                            names->tails[tail])
                            : 0;
    }
}

static void pair_apart(Pairer *pairer)
{
    for (Single *at = pairer->singles; at < pairer->singles + pairer->single_count; at++) {
        at->keyed = true;
        at->key = pairer->names[at->file].stem;
    }
    run_round(pairer, DROP_HOPELESS);
    int deepest[2] = {0}; // of photos, and of labels
    for (Single *at = pairer->singles; at < pairer->singles + pairer->single_count; at++) {
        digest_folders(&pairer->files[at->file], &pairer->names[at->file]);
        deepest[at->is_label] = MAX(deepest[at->is_label], pairer->names[at->file].depth);
    }
    for (int common = MIN(deepest[0], deepest[1]); common >= 0; common--)
        for (int tail = MIN(common, MAX_FOLDERS_COMPARED); tail >= 0 && pairer->single_count;
             tail--) {
            key_by_folders(pairer, common - tail, tail);
            run_round(pairer, tail ? PAIR_MIRRORED : PAIR_APART);
        }
}

GPtrArray *pair_files(const PairingFile *files, int count)
{
    g_autofree Names *names = g_new0(Names, count + 1);
    g_autofree Single *singles = g_new0(Single, count + 1);
    for (int i = 0; i < count; i++) {
        names[i] = names_of(&files[i]);
        singles[i] = (Single){.file = i, .is_label = files[i].is_label};
    }
    Pairer pairer = {files, names, singles, count, g_ptr_array_new_with_free_func(pairing_free)};
    pair_beside(&pairer);
    pair_apart(&pairer);
    for (int i = 0; i < count; i++)
        g_free(names[i].heads);
    return pairer.pairings;
}
