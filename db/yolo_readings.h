// The class names by which each photo's YOLO file was last read. These run inside the caller's
// transaction, whose db_commit reports their failure.
#pragma once

#include "db/db.h"

typedef struct {
    uint64_t file_hash; // of the label file; 0 if the photo has had none
    uint64_t list_hash; // of the list's file; 0 once that has been rewritten
} YoloReading;

YoloReading db_yolo_reading(Db *db, int64_t photo_id);

// A name on each line. The caller unrefs them.
GBytes *db_yolo_reading_names(Db *db, int64_t photo_id);

void db_set_yolo_reading(Db *db, int64_t photo_id, YoloReading reading, const char *lines);
void db_outdate_yolo_reading(Db *db, int64_t photo_id);
void db_forget_yolo_reading(Db *db, int64_t photo_id);
