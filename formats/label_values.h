// What the label readers share.
#pragma once

#include "formats/read_labels.h"

// NaN unless the text, apart from outer spaces, is one finite decimal number. A comma may stand for
// the point, except where it could as well separate thousands.
double label_number(const char *text);

// A box of which nothing is known yet.
LabelBox label_box_blank(void);

// Takes an attribute that cit knows, such as "difficult" or "occlusion", and ignores any other.
void label_box_set(LabelBox *box, const char *attribute, const char *value, Labels *labels);

bool label_box_knows(const char *attribute);

// A LabelBox's `group`, from a file's number for it.
int label_group(double number);

// The tidy, interned name; NULL, with an error, if it is empty or too long.
const char *label_class_name(const char *text, Error *error);

// Fails past MAX_BOXES.
bool labels_add(Labels *labels, const LabelBox *box, Error *error);

// With empty labels and no path yet.
ListedImage *listed_image_new(void);
void listed_image_free(void *image);

// A size that is not positive is unknown.
void listed_image_name(ListedImage *image, const char *path, double width, double height);

// Drops the image's labels, and keeps the cause.
void listed_image_distrust(ListedImage *image, const Error *cause);

// Where a detector drew every box of a file, the images without one are its verdict too.
void listed_images_settle_detections(const GPtrArray *images);

// The file's bytes after any UTF-8 byte order mark.
const char *label_text(GBytes *file, size_t *size);

// The same as a string, which must be UTF-8. The caller frees it.
char *label_string(GBytes *file, Error *error);

// Cuts the next line off `*rest`, whichever way lines end, without its outer spaces; NULL at the
// end.
char *label_next_line(char **rest);
