// A dataset with imported detections whose scores can be worked out by hand.
//
// Photos 1 to 4 are train, 5 and 6 val, and 7 to 18 test. Each has a small ripe fruit, which is
// found with a score of 0.9, and a medium unripe one, which is found with 0.6 in even photos only.
// Each also has a false ripe detection at 0.4.
#pragma once

#include "tests/support/json_output.h"

#include <math.h>

enum { PHOTOS = 18 };

#define IMPORT "cit-eval --detections found.json --coco truth.json --name other"
#define assert_near(actual, expected) cr_assert_float_eq(actual, expected, 1e-8)
#define OBJECT(name, xmin, ymin, xmax, ymax)                                                       \
    "<object><name>" name "</name><bndbox><xmin>" #xmin "</xmin><ymin>" #ymin                      \
    "</ymin><xmax>" #xmax "</xmax><ymax>" #ymax "</ymax></bndbox></object>"

void write_labels(int photo, const char *objects);

// found.json and truth.json, as if the detector had seen photos `scale` times the size.
void write_coco_truth(int first_photo, int scale);

// A suite's .init. The photos are ingested, but not yet split by lists/ or scored.
void make_scored_dataset(void);
