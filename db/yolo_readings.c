#include "db/yolo_readings.h"

#include "db/revisions.h"
#include "db/sql.h"

YoloReading db_yolo_reading(Db *db, int64_t photo_id)
{
    YoloReading reading = {0};
    for (Row *row =
             db_query(db, "SELECT file_hash, list_hash FROM yolo_readings WHERE photo_id = ?",
                      sql_int(photo_id));
         db_next(db, row);)
        reading = (YoloReading){(uint64_t)row_int(row, 0), (uint64_t)row_int(row, 1)};
    return reading;
}

GBytes *db_yolo_reading_names(Db *db, int64_t photo_id)
{
    GString *lines = g_string_new(NULL);
    for (Row *row = db_query(db,
                             "SELECT bytes FROM yolo_readings JOIN originals ON hash = names_hash"
                             " WHERE photo_id = ?",
                             sql_int(photo_id));
         db_next(db, row);)
        g_string_append(lines, row_text(row, 0));
    return g_string_free_to_bytes(lines);
}

void db_set_yolo_reading(Db *db, int64_t photo_id, YoloReading reading, const char *lines)
{
    g_autoptr(GBytes) names = g_bytes_new_static(lines, strlen(lines));
    const uint64_t names_hash = db_keep_original(db, names);
    db_run(db, "INSERT OR REPLACE INTO yolo_readings VALUES (?, ?, ?, ?)", sql_int(photo_id),
           sql_int(reading.file_hash), sql_int(reading.list_hash), sql_int(names_hash));
}

void db_outdate_yolo_reading(Db *db, int64_t photo_id)
{
    db_run(db, "UPDATE yolo_readings SET list_hash = NULL WHERE photo_id = ?", sql_int(photo_id));
}

void db_forget_yolo_reading(Db *db, int64_t photo_id)
{
    db_run(db, "DELETE FROM yolo_readings WHERE photo_id = ?", sql_int(photo_id));
}
