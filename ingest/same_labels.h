// Whether two label files say the same of a photo, whatever their formats.
#pragma once

#include "ingest/update.h"

// The order of the boxes and the rounding of their corners do not count. False if either file
// cannot be read or does not fit the photo. Safe to call from several threads.
bool sources_agree(Update *update, const LabelSource *a, const LabelSource *b, const Found *photo);
