// What the ids in a COCO results file stand for. COCO means those of the annotation file, but
// Ultralytics writes each photo's stem, and its classes' places from 0 or, in later versions,
// from 1. Where several readings are possible, the labels show which is meant.
#pragma once

#include "experiment/import/imported.h"
#include "formats/coco_results.h"

typedef struct {
    const CocoNames *met;   // the ids that the results use
    const GPtrArray *boxes; // for each of those images, of RunBox in those categories
    const CocoNames *names; // the images and categories that they may stand for
    const Imported *images; // for each of those images
    const int *classes;     // for each of those categories, the dataset's class or -1
} Numbered;

typedef struct {
    int *images, *categories; // from `met` to `names`
    bool by_name;             // the image ids are not the annotation file's
} Numbering;

bool numbering_find(const Numbered *results, Numbering *numbering, Progress *progress,
                    Error *error);

void numbering_clear(Numbering *numbering);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Numbering, numbering_clear)
