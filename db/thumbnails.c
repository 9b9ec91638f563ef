#include "db/thumbnails.h"

#include "db/sql.h"

#include <string.h>

bool thumbnail_load(const Dataset *dataset, uint64_t hash, Thumbnail *thumbnail)
{
    bool found = false;
    for (Row *row =
             db_query(dataset->db, "SELECT pixels FROM thumbnails WHERE hash = ?", sql_int(hash));
         db_next(dataset->db, row);) {
        const void *bytes = sqlite3_column_blob(row, 0);
        found = sqlite3_column_bytes(row, 0) == sizeof *thumbnail && thumbnail_is_sound(bytes);
        if (found)
            memcpy(thumbnail, bytes, sizeof *thumbnail);
    }
    return found;
}

PhotoView *view_load(const Dataset *dataset, const Photo *photo)
{
    g_autofree PhotoView *view = g_new(PhotoView, 1);
    if (!thumbnail_load(dataset, photo->hash, &view->thumbnail))
        return NULL;
    view->box_count = photo->fruit_count;
    view->boxes = g_new(Box, photo->fruit_count);
    for (int i = 0; i < photo->fruit_count; i++)
        view->boxes[i] =
            box_transform(photo->fruit[i].box, 1.0 / photo->width, 1.0 / photo->height, 0, 0);
    return g_steal_pointer(&view);
}

bool thumbnails_ok(const Dataset *dataset, Error *error)
{
    return db_ok(dataset->db, error);
}
