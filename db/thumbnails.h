// Reads a snapshot's thumbnails one at a time, since they would not all fit in memory. One thread
// calls these. They give nothing for a photo that was never decoded, or last decoded by a cit that
// kept no thumbnails, or after a failure, which thumbnails_ok() or the next query reports.
#pragma once

#include "db/dataset.h"
#include "image/view.h"

bool thumbnail_load(const Dataset *dataset, uint64_t hash, Thumbnail *thumbnail);

// The thumbnail with the photo's boxes, not yet prepared; or NULL.
PhotoView *view_load(const Dataset *dataset, const Photo *photo);

bool thumbnails_ok(const Dataset *dataset, Error *error);
