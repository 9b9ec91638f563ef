// cit-review's requests and answers, with no socket. docs/architecture.md lists the requests.
#pragma once

#include "base/error.h"
#include "base/progress.h"

enum { MAX_REQUEST_BYTES = 8 << 20 };

typedef struct Review Review;

// Brings the dataset up to date, and draws a new token.
Review *review_open(const char *db_path, Progress *progress, Error *error);
void review_close(Review *review);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Review, review_close)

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
