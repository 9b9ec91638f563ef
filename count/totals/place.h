// Which block, row and tree an input shows, from the names in its path.
#pragma once

#include "base/error.h"

typedef enum { LEVEL_BLOCK, LEVEL_ROW, LEVEL_TREE, LEVELS } Level;
extern const char *const LEVEL_NAMES[];

typedef struct {
    char *names[LEVELS]; // NULL where nothing names it; with a row and no tree, it is the whole row
    char *folder;        // in which its tree, or else its row, is named; "" for the current one
    char *view;          // the same for the parts of one long video
    bool block_is_folder; // nothing names the block, so the folder above the other names stands in
    bool tree_is_stem;    // nothing names a row or a tree, so the file's own name stands in
} Place;

void place_clear(Place *place);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, place_clear)

// From words, as in block-a/row3/tree07-east.mp4 or B1_R3_T07.mp4.
Place place_from_words(const char *path);

// Gives it the names that are not NULL. With a row and no tree, it becomes the whole row.
void place_rename(Place *place, const char *const names[LEVELS]);

// A pattern such as {block}/{row}/{tree}-*, for the end of a path without its extension.
GRegex *place_pattern_new(const char *pattern, Error *error);

// False if the pattern does not fit.
bool place_from_pattern(const char *path, const GRegex *pattern, Place *place);

// Without empty and "." steps, as valid UTF-8. The caller frees it.
char *place_tidy_path(const char *path);

// The same, and without an extension.
char *place_bare_path(const char *path);

// The same for every spelling of a name, such as 7, 07, 7.0, T07 and "Tree 7". The caller frees it.
char *place_key(const char *name, Level level);

// "block a, row 3, tree 07". The caller frees it.
char *place_words(char *const names[LEVELS]);
