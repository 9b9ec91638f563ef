// Which columns of a table hold what, by the titles that tools and people give them.
#pragma once

#include "formats/csv.h"

typedef enum {
    BOX_UNKNOWN,
    BOX_CORNERS,     // xmin, ymin, xmax, ymax
    BOX_CORNER_SIZE, // left, top, width, height
    BOX_CENTRE_SIZE,
    BOX_CENTRE_RADIUS,
    BOX_CENTRE_DIAMETER,
    BOX_POINTS, // x1, y1, x2, y2 and so on: two corners, or a polygon
} BoxForm;

enum { MAX_BOX_COLUMNS = 128 };

// A column that is not there is -1.
typedef struct {
    BoxForm form;
    int box[MAX_BOX_COLUMNS], box_count; // in the order of the form
    bool bare_x_y;                       // the titles do not say which point of the box x and y are
    int photo, class_name, photo_width, photo_height;
    int degrees, angle; // the second in a unit that nobody states
    int score;
    bool has_fractions;
} BoxColumns;

// The csv_key()s of which a table of boxes has at least one in its header. NULL-terminated.
extern const char *const BOX_TITLES[];

// `of_one_photo` says that the file is named after a photo, and so needs no column for it.
BoxColumns box_columns(const Csv *csv, bool of_one_photo);

// Whether the titles speak of boxes, though in no form that cit reads.
bool box_columns_hinted(const Csv *csv);
