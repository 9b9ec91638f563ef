// What ingest knows of folders and photo files. Functions without an Error run inside the caller's
// transaction, whose db_commit reports their failure.
#pragma once

#include "db/db.h"
#include "image/decode.h"
#include "image/quality.h"
#include "image/thumbnail.h"

// Which picture the boxes of a photo with an EXIF rotation were drawn on.
typedef enum { FRAME_UNKNOWN = -1, FRAME_STORED, FRAME_UPRIGHT } LabelFrame;
extern const char *const FRAME_NAMES[];

// A folder or file that cit-ingest was given.
typedef struct {
    char *path;
    bool labels_only;
    LabelFrame frame;
} Root;

// The Roots by path, each of which owns its path. The caller unrefs the array.
GArray *db_roots(Db *db, Error *error);
void db_set_roots(Db *db, const GArray *roots);

// A digest of every file as the last finished ingest saw it; 0 if they must be looked at again.
bool db_scan_stamp(Db *db, uint64_t *stamp, Error *error);
void db_set_scan_stamp(Db *db, uint64_t stamp);

typedef struct {
    uint64_t hash;
    PhotoInfo info;
    Quality quality;
    Signature signature;
    Thumbnail thumbnail;
} DecodedPhoto;

// Raise it with any change to what a file's bytes give as a DecodedPhoto, and have that release's
// migration delete the scan's stamp. Photos are then decoded again.
enum { PICTURE_READER_VERSION = 2 };

void db_add_picture(Db *db, const DecodedPhoto *picture);

// Every content that this version has decoded: from a pointer to its hash, to its PhotoInfo. The
// caller unrefs it.
GHashTable *db_pictures(Db *db, Error *error);

// A row of `photos`. It owns its strings, which are NULL where the row's are.
typedef struct {
    int64_t id; // 0 until it is saved
    char *path;
    bool missing;
    uint64_t hash; // 0 if it was never decoded
    char *photo_fault, *label_fault, *label_path;
    char *last_label_path; // as loaded: label_path, or else where its latest labels came from
    int64_t revision;
    uint64_t file_stamp, label_stamp;
} PhotoRecord;

// PhotoRecord pointers by id. The caller unrefs the array, which frees them and any that it gains.
GPtrArray *db_photo_records(Db *db, Error *error);
void db_save_photo(Db *db, PhotoRecord *photo);

// Frees the photo's path for another, until the photo is saved again.
void db_vacate_path(Db *db, int64_t photo_id);

typedef struct {
    int64_t photo_id; // 0 for a file that belongs to no photo, and in what db_remarks gives
    char *path, *message;
    bool set_aside; // the file could not be used
} Remark;

void db_clear_remarks(Db *db, int64_t photo_id);
void db_add_remark(Db *db, const Remark *remark);

// Every Remark by path, with the faults of broken photos as files set aside, and with nothing about
// excluded or missing photos. The caller unrefs the array, which frees the strings.
GArray *db_remarks(Db *db, Error *error);
GArray *remarks_new(void);

// Sets `*root` to a known folder of photos that holds `file`, or to NULL. The caller frees it.
bool db_photo_root_of(Db *db, const char *file, char **root, Error *error);
