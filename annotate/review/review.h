// cit-review's requests and answers, with no socket. docs/architecture.md lists the requests.
//
// A save takes these steps, under one lock for all requests:
//
//     load      the photo's LabelState; ingest first if its files are not what the dataset read
//     compare   the change names the `version` that it replaces; any other gets 409 and the state,
//               with which the page merges its change if the two touch different boxes
//     edit      the XML is made afresh from the change's `base`, the file that editing began with
//     keep      the old bytes are committed to the database
//     write     the file is replaced atomically, if it still has those bytes
//     ingest    ingest_edited_labels() reads the file back; a whole ingest follows only where other
//               photos have its name, or a file was restored or replaced
//
// What always holds:
//
// 1. The file is the truth. If a save is cut short after `write`, the next ingest completes it.
// 2. No bytes are lost: each replaced file is in the database before it is replaced.
// 3. Nobody's newer work is overwritten. `version` covers the photo, its label files, its revision
//    and people's occlusion values.
// 4. What is written reads back as the boxes that were sent, and keeps the elements that cit does
//    not know. Only VOC files are written; labels in another format get an XML file beside them.
// 5. A save makes a photo in-progress, unless it is accepted or was labelled before.
// 6. A request is answered only with the token, and with this machine's own Host and Origin.
#pragma once

#include "base/error.h"
#include "base/progress.h"
#include "experiment/runs/weights.h"

enum { MAX_REQUEST_BYTES = 8 << 20 };

typedef struct Review Review;

// Brings the dataset up to date, and draws a new token.
Review *review_open(const char *db_path, Progress *progress, Error *error);
void review_close(Review *review);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Review, review_close)

// Chooses the model that helps to box fruit, before any request. Its threshold, if one is asked
// for, is where the page's slider starts. Fails only if a model that was named cannot be had. The
// review borrows `progress`.
bool review_use_model(Review *review, const ModelChoice *choice, Progress *progress, Error *error);

// What every path must start with, after its first slash.
const char *review_token(const Review *review);

// Borrows everything.
typedef struct {
    const char *method, *path; // the path has no query
    const char *host, *origin; // the headers, or NULL
    int port;                  // on which it arrived
    const void *body;
    size_t body_size;
} ReviewRequest;

typedef struct {
    int status;
    const char *type; // static
    GBytes *body;     // the receiver unrefs it
    bool lasting;     // this path will always give these bytes
} ReviewAnswer;

// Whether the token, Host and Origin are right, so that a body is worth reading.
bool review_admits(const Review *review, const ReviewRequest *request);

// Answers any request at all; a body past MAX_REQUEST_BYTES is refused unread. Safe to call from
// several threads.
ReviewAnswer review_answer(Review *review, const ReviewRequest *request);
