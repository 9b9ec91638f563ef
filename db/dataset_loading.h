// The steps of loading a Dataset. Only its loaders include this, which keeps it constant elsewhere.
#pragma once

#include "db/dataset.h"

// What is stored, with no subsets but people's own. Leaving out the fruit is several times faster.
Dataset *db_read_dataset(Db *db, bool with_fruit, Error *error);

// The same for one photo, or none if there is no such photo. Its cost does not grow with the rest.
Dataset *db_read_one_photo(Db *db, int64_t id, bool with_fruit, Error *error);

// To fill in what is computed.
Photo *loading_photos(Dataset *dataset);
Fruit *loading_fruit(Photo *photo);
