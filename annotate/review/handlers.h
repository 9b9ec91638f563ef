// What answers each kind of request, and what those share.
#pragma once

#include "annotate/review/candidates.h"
#include "annotate/review/review.h"
#include "db/db.h"
#include "formats/json_values.h"

enum {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_CONFLICT = 409,
    HTTP_TOO_LARGE = 413,
    HTTP_FAILURE = 500,
};

struct Review {
    char *db_path, *token;
    GAsyncQueue *idle; // Dbs. None closes before the end, which would drop the others' file locks
    GMutex saving, remembering;
    GHashTable *ingested; // digests of a photo's files that an ingest is known to have seen
    Preparer *preparer;
    double least_score; // where the page's slider starts
};

// One request that was admitted.
typedef struct {
    Review *review;
    Db *db; // its own while it lasts
    int64_t photo_id;
    const json_t *body;
} Exchange;

// Takes the reference.
ReviewAnswer answer_json(int status, json_t *value);
ReviewAnswer answer_message(int status, const char *message);
ReviewAnswer answer_error(const Error *error); // a usage error is the request's fault
ReviewAnswer answer_no_photo(void);

// A hash as the text that paths and JSON carry: JavaScript's numbers are too short for one.
json_t *json_hash(uint64_t hash);

// The name that the body gives, else the user's who started cit-review; NULL if it is no name.
const char *request_reviewer(const Exchange *call, Error *error);

ReviewAnswer answer_gallery(const Exchange *call);
ReviewAnswer answer_labels(const Exchange *call);
ReviewAnswer answer_save(const Exchange *call);
ReviewAnswer answer_tag(const Exchange *call);
ReviewAnswer answer_prepare(const Exchange *call);
ReviewAnswer answer_box(const Exchange *call);
ReviewAnswer answer_tighten(const Exchange *call);
ReviewAnswer answer_claims(const Exchange *call);
ReviewAnswer answer_mistakes(const Exchange *call);
ReviewAnswer answer_dismiss(const Exchange *call);

// `name` is HASH-SIZE.jpg, where the size is thumb, screen or full.
ReviewAnswer answer_picture(const Exchange *call, const char *name);
