// VOC, YOLO and COCO files to boxes, exactly as written: nothing here knows the photo.
// Errors give the cause and the remedy, and leave it to the caller to name the file.
#pragma once

#include "base/box.h"
#include "base/error.h"

#include <stdint.h>

enum {
    MAX_LABEL_BYTES = 16 << 20, // of a VOC, YOLO or class-name file
    MAX_LISTING_BYTES = 900 << 20,
    MAX_BOXES = 20000, // on one photo
    MAX_XML_DEPTH = 32,
    MAX_CLASS_NAME_BYTES = 255,
};

// The attributes that may hold a person's shares.
enum { LABEL_SHARES = 3 };
extern const char *const LABEL_SHARE_NAMES[LABEL_SHARES];

// VOC's, in the order of a Box.
extern const char *const CORNER_NAMES[4];

typedef struct {
    const char *class_name; // tidy and interned, so it lasts, and equal names are equal pointers
    Box box;
    bool difficult;
    int occluded;                // 1, 0, or -1 if the file does not say
    double shares[LABEL_SHARES]; // NaN if it does not say
    int place;                   // among the file's boxes, from 0
    const char *class_number;    // in YOLO and COCO, which keep the names elsewhere; interned
} LabelBox;

// One photo's labels.
typedef struct {
    GArray *boxes;            // of LabelBox
    double width, height;     // of the picture that was labelled; 0 if the file does not say
    bool fractions;           // coordinates are shares of the width and height, not pixels
    char *folder, *file_name; // what the file says of its photo, or NULL
    bool verified;
    bool states_frame; // in a <frame>, as cit-review writes
    bool as_stored;    // drawn before the photo's EXIF rotation: as stated, or as labels_fit found
    const char *marked_model; // from a pre-label's marker, interned; NULL if there is none
    uint64_t marked_digest, marked_numbered; // the second is 0 in VOC; see formats/marker.h
    bool foreign;       // the file is no label file at all, and so says nothing about fruit
    GPtrArray *remarks; // strings: what was repaired or assumed
} Labels;

Labels *labels_new(void);
Labels *labels_copy(const Labels *labels);
void labels_free(Labels *labels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Labels, labels_free)

// Adds a remark, unless the same one is there or there are many already.
void labels_remark(Labels *labels, const char *format, ...) G_GNUC_PRINTF(2, 3);

// These two are safe to call from several threads. XML never reads another file or the network.
Labels *read_voc(GBytes *file, Error *error);
// `names` comes from read_class_names; without it, classes are named by their numbers.
Labels *read_yolo(GBytes *file, const GPtrArray *names, Error *error);

// Interned names by class number, from a list of lines or from Ultralytics' YAML. A YAML file
// without `names` gives an empty list. The caller unrefs it.
GPtrArray *read_class_names(GBytes *file, bool yaml, Error *error);

typedef struct {
    char *path;     // the image's "file_name", with forward slashes
    Labels *labels; // NULL if they cannot be trusted
    char *fault;    // and then why not
} ListedImage;

// The ListedImage pointers of an annotation file; none if it is some other JSON. The caller unrefs.
GPtrArray *read_coco(GBytes *file, Error *error);
