#include "pipeline/refresh.h"

#include "ingest/ingest.h"
#include "pipeline/tag.h"

Db *refresh_open(const char *db_path, Progress *progress, Error *error)
{
    g_autoptr(Db) db = db_open(db_path, DB_EXISTING, error);
    IngestChanges changes;
    if (!db || !ingest(db, &(IngestRequest){0}, &changes, progress, error))
        return NULL;
    g_autofree char *what = ingest_describe(&changes);
    if (what)
        progress_note(progress, "Since the last ingest: %s.%s", what,
                      changes.set_aside || changes.gone ? " `cit-check` names them." : "");
    return g_steal_pointer(&db);
}

Dataset *refresh_snapshot(Db *db, Progress *progress, Error *error)
{
    g_autoptr(Dataset) dataset = dataset_load(db, error);
    return dataset && tag_update(db, dataset, progress, error) ? g_steal_pointer(&dataset) : NULL;
}
