#include "dataset/open.h"

#include "db/census.h"
#include "ingest/ingest.h"

Db *dataset_open(const char *db_path, Progress *progress, Error *error)
{
    g_autoptr(Db) db = db_open(db_path, DB_EXISTING, error);
    IngestChanges changes;
    int counts[STATE_COUNT];
    if (!db || !ingest(db, &(IngestRequest){0}, &changes, progress, error) ||
        !db_count_states(db, counts, error))
        return NULL;
    g_autofree char *what = ingest_describe(&changes);
    if (what)
        progress_note(progress, "Since the last ingest: %s.%s", what,
                      changes.set_aside || changes.gone ? " `cit-check` names them." : "");
    // Said every time: a disk that is not mounted would otherwise shrink a training set in silence.
    if (counts[STATE_MISSING] && !changes.gone)
        progress_note(progress, "Photos that are missing, and left out: %d.",
                      counts[STATE_MISSING]);
    // Their owner has worked on them, and may well take them for labelled.
    if (counts[STATE_IN_PROGRESS])
        progress_note(progress, "Photos that are in progress, and not labelled until accepted: %d.",
                      counts[STATE_IN_PROGRESS]);
    return g_steal_pointer(&db);
}
