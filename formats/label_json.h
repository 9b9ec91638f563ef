// What the readers of JSON label files share.
#pragma once

#include "formats/read_labels.h"

#include <jansson.h>

enum { JSON_LABEL_TEXT_BYTES = 32 };

// A number, string or truth value as text, in `buffer` if need be; otherwise "".
const char *json_label_text(const json_t *value, char buffer[static JSON_LABEL_TEXT_BYTES]);

// A number, or a string that holds one; otherwise NaN.
double json_label_number(const json_t *value);

// label_box_set for each member of the object, which may be NULL.
void json_take_attributes(json_t *object, LabelBox *box, Labels *labels);
