// Serves a Review over HTTP, on 127.0.0.1 alone.
#pragma once

#include "annotate/review/review.h"

typedef struct ReviewServer ReviewServer;

// Serves from threads of its own until it is stopped. Port 0 takes any free one.
ReviewServer *review_server_start(Review *review, int port, Error *error);

// Waits for the requests that are being handled, so that no save is cut short.
void review_server_stop(ReviewServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReviewServer, review_server_stop)

// With the token. The caller frees it.
char *review_server_address(const ReviewServer *server);
