#include "db/census.h"

#include "db/sql.h"

bool db_count_states(Db *db, int counts[STATE_COUNT], Error *error)
{
    for (int state = 0; state < STATE_COUNT; state++)
        counts[state] = 0;
    for (Row *row = db_query(db, "SELECT state FROM photo_states"); db_next(db, row);)
        counts[row_choice(row, 0, STATE_NAMES)]++;
    return db_ok(db, error);
}

GPtrArray *db_unusable_files(Db *db, Error *error)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    // A label fault starts with its file's path.
    for (Row *row = db_query(
             db, "SELECT coalesce(path || ': ' || photo_fault, label_fault) FROM photos"
                 " JOIN photo_states ON photo_id = id"
                 " WHERE (photo_fault NOT NULL OR label_fault NOT NULL) AND state = 'broken'"
                 " UNION SELECT path || ': ' || message FROM remarks WHERE set_aside ORDER BY 1");
         db_next(db, row);)
        g_ptr_array_add(lines, g_strdup(row_text(row, 0)));
    return db_ok(db, error) ? g_steal_pointer(&lines) : NULL;
}
