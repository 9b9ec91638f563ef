// What a file or folder is, by its name alone.
#pragma once

#include <stdbool.h>

// Label files come first.
typedef enum {
    FILE_XML,
    FILE_YOLO,
    FILE_JSON,
    FILE_CSV,
    FILE_CLASS_LIST,
    FILE_YAML,
    FILE_MARKER, // a list of the pre-labels beside it
    FILE_PHOTO,
    FILE_OTHER_PICTURE, // a video, or of a format that cit does not read
    FILE_IGNORED,
} FileKind;

// The list that cit-prelabel hands to LabelImg. As classes.txt it would renumber YOLO labels.
#define LABELIMG_CLASS_LIST "cit-classes.txt"

FileKind file_kind(const char *path);

// Why a picture or video of this name is no photo, and the remedy. NULL for any other name.
const char *file_unread_cause(const char *path);

// Systems' own folders, and those of the VOC layout whose masks and lists look like photos and
// labels.
bool is_skipped_folder(const char *name);
