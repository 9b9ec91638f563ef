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
