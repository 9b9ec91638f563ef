// Finds photo and label files. Hidden files, desktop litter and folders that cit wrote are skipped.
#pragma once

#include "base/error.h"
#include "base/progress.h"
#include "db/photos.h"
#include "ingest/file_kind.h"

// The photo files under `paths`, which are files or folders, sorted and each once. A path that does
// not exist is an error. A folder that cannot be read is noted, and so is a picture or video of
// another format. The caller unrefs the strings.
GPtrArray *scan_photos(const char *const *paths, int count, Progress *progress, Error *error);

typedef struct {
    int set_aside;  // how many of those noted may hide a photo
    Error why_none; // for a caller that needs photos, and got none
} ScanRest;

GPtrArray *scan_photos_and_rest(const char *const *paths, int count, ScanRest *rest,
                                Progress *progress, Error *error);

// The same with the videos among the photos; path_is_video() tells them apart. The clip that a
// phone saves beside a still is left out, and noted.
GPtrArray *scan_media(const char *const *paths, int count, ScanRest *rest, Progress *progress,
                      Error *error);

// Makes the folder if need be and marks it as cit's output, which a scan of any folder above it
// skips. Naming the folder itself, or one inside it, still scans it.
bool scan_mark_output(const char *folder, Error *error);
bool scan_is_output(const char *folder);

typedef struct {
    const char *path; // starts with its root's path
    FileKind kind;
    uint64_t stamp; // changes when the file does; 0 if it is too freshly written to be sure of that
    bool is_video;  // and no clip beside a still
} ScannedFile;

typedef struct {
    GArray *files;   // of ScannedFile, by path
    GArray *remarks; // of Remark: what could not be looked at
    uint64_t stamp;  // of all the files; 0 if any one's is
    GStringChunk *paths;
} Scan;

// Beside the database. It holds cit-prelabel's folders of links to the dataset's own files.
#define PICKS_FOLDER "cit-picks"

// `roots` holds Roots, whose paths are relative to the dataset's folder `base`. Videos get no
// remark.
Scan scan_roots(const char *base, const GArray *roots);
void scan_clear(Scan *scan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, scan_clear)

// The file with this path, or NULL.
const ScannedFile *scan_find(const Scan *scan, const char *path);

// Whether the scan found any file at this path or under it.
bool scan_holds(const Scan *scan, const char *path);
