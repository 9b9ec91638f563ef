// Another detector's COCO results, and the names that their ids stand for. Both files are streamed,
// so memory does not grow with their size.
#pragma once

#include "base/box.h"
#include "base/error.h"

typedef struct {
    char *id, *name;      // an id may be a number or a string; it is kept as text
    double width, height; // of an image; 0 if not given
} CocoEntry;

typedef struct {
    char *path;
    GArray *images;     // of CocoEntry, by rising id: the order in which pycocotools breaks ties
    GArray *categories; // likewise
} CocoNames;

// With no entries yet. Its arrays own their entries' strings.
CocoNames *coco_names_new(const char *path);

// Reads the "images" and "categories" of a COCO annotation file, and nothing else.
CocoNames *coco_names_read(const char *path, Error *error);
void coco_names_free(CocoNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CocoNames, coco_names_free)

typedef struct {
    int image, category; // indices into CocoNames
    Box box;
    double score;
} CocoResult;

typedef void (*CocoResultSink)(const CocoResult *result, void *context);

// Hands over each detection in file order. The file is a list of them, or an object that has the
// list as "annotations". Their indices are into the result, which lists the ids as they were met,
// each image with the "file_name" of its first detection, or NULL.
CocoNames *coco_results_read(const char *path, CocoResultSink sink, void *context, Error *error);
