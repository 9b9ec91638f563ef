// Tables of how many fruit were detected, by photo, folder and class.
#pragma once

#include "model/sample.h"

#include <glib.h>
#include <stdio.h>

typedef struct Counts Counts;

// What a row stands for. A folder counts the photos that lie directly in it.
typedef enum { COUNTS_BY_PHOTO, COUNTS_BY_FOLDER, COUNTS_BY_CLASS } CountsBy;

// It borrows `classes`, which end with NULL. `with_frames` gives CSV by photo the columns that a
// frame needs.
Counts *counts_new(const char *const *classes, bool with_frames);
void counts_free(Counts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Counts, counts_free)

void counts_add(Counts *counts, const char *photo, Detections found);

// The same fruit stand in many frames, so these are in no sum.
void counts_add_frame(Counts *counts, const char *video, Detections found);

int counts_photos(const Counts *counts);
int counts_folders(const Counts *counts);

// Several rows end with their totals.
void counts_print(const Counts *counts, CountsBy by, FILE *to);

// A row for each video, with the fruit in its mean frame.
void counts_print_videos(const Counts *counts, FILE *to);

// With no row of totals, so that a spreadsheet can sort and sum the columns.
void counts_print_csv(const Counts *counts, CountsBy by, FILE *to);

// One more row under the CSV by photo, so that no frame has to be kept.
void counts_print_frame_csv(const Counts *counts, const char *video, int frame, double time,
                            Detections found, FILE *to);
