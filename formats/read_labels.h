// Label files to boxes, as written: nothing here knows the photo. Any other shape becomes the
// upright box around it.
// Errors give the cause and the remedy, and leave it to the caller to name the file.
#pragma once

#include "base/box.h"
#include "base/error.h"

#include <stdint.h>

enum {
    MAX_LABEL_BYTES = 16 << 20,    // of a VOC, YOLO or class-name file
    MAX_LISTING_BYTES = 900 << 20, // of a file that lists many photos, or embeds one
    MAX_BOXES = 20000,             // on one photo
    MAX_CLASS_NUMBERS = 100000,
    MAX_CLASS_NAME_BYTES = 255,
};

// The attributes that may hold a person's fractions.
enum { LABEL_FRACTIONS = 3 };
extern const char *const LABEL_FRACTION_NAMES[LABEL_FRACTIONS];

// VOC's, in the order of a Box.
extern const char *const CORNER_NAMES[4];

typedef enum {
    SHAPE_BOX,
    SHAPE_OUTLINE, // a polygon or a mask
    SHAPE_CROWD,   // a COCO mask with iscrowd, which some tools set for every mask
    SHAPE_MARK,    // a point or a line; no reader hands one out
} ShapeKind;

// Of a box that a detector drew, in a file that keeps no scores.
#define UNKNOWN_SCORE 1e-9

typedef struct {
    const char *class_name; // tidy and interned, so it lasts, and equal names are equal pointers
    Box box;
    bool difficult;
    ShapeKind shape;
    int group;                         // shared by the pieces of one fruit; 0 if it has none
    int occluded;                      // 1, 0, or -1 if the file does not say
    double fractions[LABEL_FRACTIONS]; // NaN if it does not say
    double score;                      // a detector's confidence; 0 if it has none
    int place;                         // among the file's boxes, from 0
    const char *class_number;          // in YOLO and COCO, which keep the names elsewhere; interned
} LabelBox;

// One photo's labels.
typedef struct {
    GArray *boxes;            // of LabelBox
    double width, height;     // of the picture that was labelled; 0 if the file does not say
    bool fractions;           // coordinates are fractions of the width and height, not pixels
    char *folder, *file_name; // what the file says of its photo, or NULL
    bool verified, in_progress;
    bool drawn_upright; // whatever the size says, which may be the stored picture's
    bool states_frame;  // in a <frame>, as cit-review writes
    bool as_stored;     // drawn before the photo's EXIF rotation: as stated, or as labels_fit found
    const char *marked_model; // from a pre-label's marker, interned; NULL if there is none
    uint64_t marked_digest, marked_numbered; // the second is 0 in VOC; see formats/marker.h
    bool all_detected;  // they have no box, in a file whose other boxes are all a detector's
    bool foreign;       // the file is no label file at all, and so says nothing about fruit
    GPtrArray *remarks; // strings: what was repaired or assumed
} Labels;

Labels *labels_new(void);
Labels *labels_copy(const Labels *labels);
void labels_free(Labels *labels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Labels, labels_free)

static inline Box label_box_in_pixels(const Labels *labels, const LabelBox *box, int width,
                                      int height)
{
    return labels->fractions ? box_transform(box->box, width, height, 0, 0) : box->box;
}

// Whether the file says that another tool's detector drew every box. A box keeps its score when a
// person looks at it, so this holds until they add one.
bool labels_are_detections(const Labels *labels);

// Adds a remark, unless the same one is there or there are many already.
void labels_remark(Labels *labels, const char *format, ...) G_GNUC_PRINTF(2, 3);

// A file for each photo. These are safe to call from several threads.
Labels *read_voc(GBytes *file, Error *error);
Labels *read_labelme(GBytes *file, Error *error);

// A LabelMe file with null in place of the photo that it may embed. The caller unrefs it.
GBytes *labelme_without_photo(GBytes *file);

// `names` comes from read_class_names; without it, classes are named by their numbers.
// `keypoint_numbers` follow the box on each line of a pose set; with 0, the lines have to show it.
Labels *read_yolo(GBytes *file, const GPtrArray *names, int keypoint_numbers, Error *error);

// The numbers after the box, if all long lines of a YOLO file have as many and one is plainly a
// pose. Otherwise 0, or -1 if no line is longer than a box.
int yolo_keypoint_numbers_shown(const char *text);

// Interned names by class number, from a list of lines or from Ultralytics' YAML. A blank line or a
// skipped number is NULL. A YAML file without `names` gives an empty list. The caller unrefs it.
GPtrArray *read_class_names(GBytes *file, bool yaml, Error *error);

// From the `kpt_shape` of Ultralytics' YAML; 0 if there is none.
int read_keypoint_numbers(GBytes *yaml);

// One photo's part of a file that lists many.
typedef struct {
    char *path;     // as the file names it, with forward slashes
    Labels *labels; // NULL if they cannot be trusted
    char *fault;    // and then why not
} ListedImage;

// Each gives the file's ListedImage pointers, which the caller unrefs. Other JSON than COCO has
// none.
GPtrArray *read_coco(GBytes *file, Error *error);
GPtrArray *read_cvat(GBytes *file, Error *error);
// A table that names no photos is about `own_photo`, which may be NULL.
GPtrArray *read_box_table(GBytes *file, const char *own_photo, Error *error);

typedef enum {
    BOX_TABLE_NONE,           // a table of something else
    BOX_TABLE_PLAIN,          // read_box_table reads it, or says why it cannot
    BOX_TABLE_WITH_FRACTIONS, // as cit-tag takes them, for all fruit or only for some
} BoxTableKind;

// By the first few thousand bytes of a CSV file.
BoxTableKind box_table_kind(GBytes *start);
