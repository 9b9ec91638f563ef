// A small rendered dataset, and what cit-list says of it.
#pragma once

#include "tests/support/sandbox.h"

#include <jansson.h>

// Renders and ingests photos/scene0001.jpg and on, of 128 x 96.
void ingest_scenes(int count);

// Paints three ripe fruit on photos/scene0001.jpg and labels them; the first two overlap by 39%:
// (0, 0, 40, 40), (20, 0, 60, 40) and (80, 50, 120, 90).
void label_first_scene(void);

// cit-list's lines by their paths. The caller releases it.
json_t *listing(const char *options);

// How many photos cit-list picks.
int count_listed(const char *options);

// The string under `key` in the photo's line, or "null". It lasts.
const char *listed_text(const char *path, const char *key);

// The number under `key` in one of the photo's boxes, or NaN.
double listed_number(const char *path, int box, const char *key);
