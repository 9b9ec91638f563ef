// Stores another detector's results as a run, or adds them to one.
#include "base/words.h"
#include "experiment/import/imported.h"

#include <string.h>

// What a run of the same name already holds.
typedef struct {
    GHashTable *fresh; // from a photo's id to its Imported, unless the run has that photo
    int count;
    bool differs;
} Earlier;

static void compare_with_earlier(const RunPhoto *stored, void *context)
{
    Earlier *earlier = context;
    const Imported *image = g_hash_table_lookup(earlier->fresh, &stored->photo);
    earlier->count++;
    if (!image || image->photo->hash != stored->hash)
        return;
    const size_t size = image->boxes->len * sizeof(RunBox);
    earlier->differs |= (int)image->boxes->len != stored->box_count ||
                        (size && memcmp(image->boxes->data, stored->boxes, size) != 0);
    g_hash_table_remove(earlier->fresh, &stored->photo);
}

static bool add_to_run(Db *db, const Run *run, const GArray *images, Progress *progress,
                       Error *error)
{
    g_autoptr(GHashTable) fresh = g_hash_table_new(g_int64_hash, g_int64_equal);
    Imported *const all = (Imported *)images->data;
    for (guint i = 0; i < images->len; i++)
        if (all[i].photo)
            g_hash_table_insert(fresh, (void *)&all[i].photo->id, &all[i]);
    Earlier earlier = {fresh, 0, false};
    g_autoptr(Run) existing = NULL;
    if (!run_find(db, RUN_NAMED, run->name, &existing, error) ||
        (existing && !run_visit_photos(db, existing->id, compare_with_earlier, &earlier, error)))
        return false;
    if (existing &&
        (!existing->imported || earlier.differs || !g_strv_equal(existing->classes, run->classes)))
        return fail(error,
                    "there is already a run '%s', with other detections; choose another --name",
                    existing->name);
    if (existing && g_hash_table_size(fresh))
        progress_note(progress, "Added %s to run %s.", counted(g_hash_table_size(fresh), "photo"),
                      existing->name);

    const int64_t id = existing ? existing->id : run_add(db, run);
    for (guint i = 0; i < images->len; i++)
        if (all[i].photo && g_hash_table_contains(fresh, &all[i].photo->id))
            run_add_photo(db, id,
                          &(RunPhoto){.photo = all[i].photo->id,
                                      .hash = all[i].photo->hash,
                                      .revision = all[i].photo->revision,
                                      .tie_rank = earlier.count + (int)i,
                                      .boxes = (const RunBox *)all[i].boxes->data,
                                      .box_count = (int)all[i].boxes->len});
    run_finish(db, id, 0);
    return true;
}

bool imported_store(Db *db, const Run *run, const GArray *images, Progress *progress, Error *error)
{
    if (!db_begin(db, error))
        return false;
    if (add_to_run(db, run, images, progress, error))
        return db_commit(db, error);
    db_rollback(db);
    return false;
}
