// Makes photos and label files in the sandbox, and looks at what cit made of them.
#pragma once

#include "image/image.h"
#include "tests/support/json_output.h"

#include <math.h>

// A view of an endless blotchy pattern. Zeros give a plain sharp photo of 160 x 120.
typedef struct {
    int seed;          // picks the pattern
    int width, height; // another size shows the same view
    double pan;        // to the right, in widths of the view
    double gain;       // of brightness
    bool blurred;
    bool mirrored, upside_down, transposed;
    int quality;
} PatternView;

void write_photo(const char *path, PatternView view);

// `boxes` is as "ripe 20 10 60 50, unripe 70 60 110 100". `size` is as "160 120".
void write_voc_file(const char *path, const char *size, const char *boxes);

// STEM.jpg and STEM.xml.
void write_labelled(const char *stem, int seed, const char *boxes);

// What `cit-list --json` says of the photo, which must be there. The caller releases it.
json_t *listed(const char *path);

// The photo must have this state and, unless `boxes` is NULL, these boxes, written as above.
void assert_photo(const char *path, const char *state, const char *boxes);

// The first column of the first row of a query on cit.db.
int64_t query_number(const char *sql);
