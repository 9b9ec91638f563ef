// Runs cit-review in the sandbox, and makes the requests that its page makes.
#pragma once

#include "tests/support/json_output.h"

// On cit.db, one at a time. Stopping checks that it ends cleanly.
void review_start(void);
void review_stop(void);

// Gives the photo these boxes, written as "ripe 20 10 60 50, unripe 70 60 110 100", each in the
// place of the box that had its position. NULL keeps its boxes. `accept` is the page's Space.
void review_correct(const char *photo_path, const char *boxes, bool accept);

// The photo's label state. Edited, it serves as a change. The caller releases it.
json_t *review_labels(const char *photo_path);
void labels_set_boxes(json_t *current, const char *boxes);

// Posts the change, which must get this status, and gives the answer. After a 200 the change has
// the new version, so it can be edited and saved again. The answer lasts until the next request.
const json_t *review_save(json_t *change, int status);

// All of it lasts until the next request.
typedef struct {
    int status;
    const char *headers;
    GBytes *body;
    const json_t *json; // NULL unless the body is JSON
} Reply;

// `path` follows the token. With a body it is a POST.
Reply review_request(const char *path, const char *body);

// Sends exactly this request to the server.
Reply review_send(const char *format, ...) G_GNUC_PRINTF(1, 2);
int review_port(void);
const char *review_secret(void);
