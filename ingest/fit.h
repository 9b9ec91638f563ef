// From boxes as a file has them to boxes on the upright photo.
#pragma once

#include "db/photos.h"
#include "formats/read_labels.h"

// Whether the labels give a size, and it is the photo's, upright or as stored.
bool labels_have_size_of(const Labels *labels, const PhotoInfo *photo);

// The frame that the labels' size shows them to be in; FRAME_UNKNOWN if it fits both, or neither.
LabelFrame labels_frame(const Labels *labels, const PhotoInfo *photo);

// Scales, turns, orders and clips the boxes, and drops those that have no area or repeat another,
// with a remark for what a person should know. Where the size cannot tell the frame it is
// `fallback`. Fails if the labels as a whole cannot be this photo's.
bool labels_fit(Labels *labels, const PhotoInfo *photo, LabelFrame fallback, Error *error);
