// Which label files go with which photos, by their paths alone.
//
// Files pair by stem. Those beside each other pair first; then, of what is left, those whose
// folders have the most names in common at their start and end, as images/train and labels/train
// have; and last any two of one stem.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *path;
    bool is_label;
    // A folder name that the file's path lacks, such as "train" for an image in
    // instances_train.json. It counts when folders are compared. May be NULL.
    const char *implied_folder;
} PairingFile;

// Photos and labels that fit each other equally well. There is at least one of each. Photos that an
// earlier pairing has are listed too, as rivals, but at least one is new.
typedef struct {
    GArray *photos, *labels; // of int: indices into the files, rising
    bool beside;
    bool mirrored; // apart, in folders that end in the same names
} Pairing;

// The Pairing pointers; the best fits first. The caller unrefs the array.
GPtrArray *pair_files(const PairingFile *files, int count);

// Whether the label file has the photo's name, as one that lists many photos seldom has.
bool is_named_after(const char *label_path, const char *photo_path);

// Equal for files that can pair: the stem without letter case. The caller frees it.
char *pairing_stem(const char *path);
