// Decides which photos get a pre-label, and where each one's file goes.
#include "annotate/prelabel/prelabel_file.h"
#include "annotate/prelabel/steps.h"
#include "base/note_limit.h"
#include "base/paths.h"
#include "ingest/file_kind.h"
#include "ingest/pairing.h"
#include "split/given.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    char *out;     // as stored; NULL is beside the photos
    bool mirrored; // `out` gets sub-folders like the photos'
    size_t common; // the length of the folders that are left out of those
} Layout;

static bool awaits_labels(const Photo *photo)
{
    return photo->state == STATE_UNLABELLED || photo->state == STATE_PRELABELLED;
}

// Whether any of `photos` that awaits labels shares its stem with another of the dataset.
static bool any_stem_is_shared(const Dataset *dataset, const GPtrArray *photos)
{
    g_autoptr(GHashTable) stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < dataset->photo_count; i++)
        if (!g_hash_table_add(stems, pairing_stem(dataset->photos[i].path)))
            g_hash_table_add(shared, pairing_stem(dataset->photos[i].path));
    for (guint i = 0; i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        g_autofree char *stem = pairing_stem(photo->path);
        if (awaits_labels(photo) && g_hash_table_contains(shared, stem))
            return true;
    }
    return false;
}

static char *path_for(const Layout *layout, const Photo *photo)
{
    if (photo->state == STATE_PRELABELLED &&
        (!layout->out || path_is_within(photo->label_path, layout->out)))
        return g_strdup(photo->label_path);
    const char *name = path_name(photo->path);
    const char *way = !layout->out       ? photo->path
                      : layout->mirrored ? photo->path + layout->common
                                         : name;
    while (layout->out && (*way == '/' || g_str_has_prefix(way, "../")))
        way = strchr(way, '/') + 1;
    g_autofree char *stem = path_stem(name);
    g_autofree char *path = g_strdup_printf("%.*s%s.xml", (int)(name - way), way, stem);
    return layout->out ? path_join(layout->out, path) : g_steal_pointer(&path);
}

// Better known before the detection than after it. --out is no way round an earlier pre-label,
// which has to move.
static bool check_folders(const Prelabelling *job, Error *error)
{
    for (guint i = 0; i < job->drafts->len; i++) {
        const Draft *draft = &g_array_index(job->drafts, Draft, i);
        g_autofree char *folder = g_path_get_dirname(draft->file);
        g_autofree char *earlier =
            draft->photo->revision ? db_file_path(job->db, draft->photo->label_path) : NULL;
        g_autofree char *earlier_folder = earlier ? g_path_get_dirname(earlier) : NULL;
        if (earlier && access(earlier_folder, W_OK) != 0)
            return fail(error,
                        "%s: cannot replace the earlier pre-labels there (%s); allow writing in "
                        "it, or work on a copy",
                        earlier_folder, g_strerror(errno));
        if (access(folder, W_OK) != 0 && errno != ENOENT)
            return fail(error, "%s: cannot write there (%s); name another folder with --out",
                        folder, g_strerror(errno));
    }
    return true;
}

// By photo: whether it has a pre-label that somebody has saved again, or said something about.
static bool *find_touched(const Prelabelling *job, const GPtrArray *photos)
{
    bool *touched = g_new0(bool, photos->len + 1);
#pragma omp parallel for schedule(dynamic, 16)
    for (guint i = 0; i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        if (photo->state != STATE_PRELABELLED)
            continue;
        g_autofree char *file = db_file_path(job->db, photo->label_path);
        touched[i] = prelabel_file_examine(file) == PRELABEL_NOT_OURS;
        for (const Fruit *fruit = photo->fruit; fruit < photo->fruit + photo->fruit_count; fruit++)
            for (int kind = 0; kind < FRACTION_KINDS; kind++)
                touched[i] |= !isnan(fruit->given[kind]) || fruit->flags[kind] != FLAG_UNSET;
    }
    return touched;
}

// `claims` leads from each path that is taken to its photo.
static void add_draft(Prelabelling *job, const Photo *photo, const Layout *layout,
                      GHashTable *claims, LimitedNotes *notes)
{
    g_autofree char *path = path_for(layout, photo);
    g_autofree char *file = db_file_path(job->db, path);
    const Photo *rival = g_hash_table_lookup(claims, path);
    if (rival && rival->hash == photo->hash)
        return; // copies share one file
    const bool is_own = photo->revision && g_str_equal(path, photo->label_path);
    if (rival || (!is_own && prelabel_file_examine(file) != PRELABEL_ABSENT)) {
        limited_note(notes,
                     "%s is not pre-labelled: %s is another photo's, or is no label file; rename "
                     "the photo, or move that file",
                     photo->file, file);
        job->set_aside++;
        return;
    }
    g_hash_table_insert(claims, path, (Photo *)photo);
    const Draft draft = {.photo = photo,
                         .path = g_steal_pointer(&path),
                         .file = g_steal_pointer(&file),
                         .likelihood = NAN};
    g_array_append_val(job->drafts, draft);
}

bool prelabel_place(const PrelabelRequest *request, Prelabelling *job, const GPtrArray *photos,
                    Progress *progress, Error *error)
{
    g_autofree char *out = request->out ? db_stored_path(job->db, request->out) : NULL;
    const Layout layout = {out, out && any_stem_is_shared(job->dataset, photos),
                           folders_in_common(job->dataset)};
    g_autofree bool *touched = find_touched(job, photos);
    g_autoptr(GHashTable) claims = g_hash_table_new(g_str_hash, g_str_equal);
    LimitedNotes notes = {.progress = progress}, left_alone = {.progress = progress};
    int broken = 0;
    bool only_xml = true; // a COCO file may hold people's labels too
    job->drafts = drafts_new();
    for (guint i = 0; i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        if (touched[i])
            limited_note(&left_alone, "%s keeps its earlier pre-label", photo->file);
        only_xml &= !touched[i] || file_kind(photo->label_path) == FILE_XML;
        broken += photo->state == STATE_BROKEN;
        if (awaits_labels(photo) && !touched[i])
            add_draft(job, photo, &layout, claims, &notes);
    }
    limited_notes_end(&notes);
    limited_notes_end(&left_alone);
    job->set_aside += broken;
    if (broken)
        progress_note(progress, "Broken photos, left out: %d. `cit-check` names them.", broken);
    if (left_alone.count)
        progress_note(
            progress,
            "Pre-labels that were exported, saved again or tagged, left as they are: %d. Correct "
            "them, or pass them to --accept%s.",
            left_alone.count, only_xml ? "; for new boxes, delete their XML files" : "");
    return check_folders(job, error);
}
