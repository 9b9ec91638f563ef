#include "annotate/review/server.h"

#include "base/threads.h"

#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>

enum { MAX_CONNECTIONS = 64, IDLE_SECONDS = 60 };

struct ReviewServer {
    Review *review;
    struct MHD_Daemon *daemon;
    _Atomic int port;
};

// With trusted types the browser itself refuses to turn any text into markup.
static const char *const HEADERS[][2] = {
    {"Content-Security-Policy",
     "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
};

static enum MHD_Result send_answer(struct MHD_Connection *connection, ReviewAnswer answer)
{
    g_autoptr(GBytes) body = answer.body;
    struct MHD_Response *response = MHD_create_response_from_buffer(
        g_bytes_get_size(body), (void *)g_bytes_get_data(body, NULL), MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", answer.type);
    MHD_add_response_header(response, "Cache-Control",
                            answer.lasting ? "private, max-age=86400, immutable" : "no-store");
    for (size_t i = 0; i < G_N_ELEMENTS(HEADERS); i++)
        MHD_add_response_header(response, HEADERS[i][0], HEADERS[i][1]);
    const enum MHD_Result result = MHD_queue_response(connection, answer.status, response);
    MHD_destroy_response(response);
    return result;
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

// Called with the headers, then with each piece of the body, then once more.
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *piece, size_t *piece_size, void **state)
{
    (void)version;
    threads_fit_limits(); // each connection has a thread of its own
    const ReviewServer *server = context;
    ReviewRequest request = {.method = method,
                             .path = path,
                             .host = header(connection, "Host"),
                             .origin = header(connection, "Origin"),
                             .port = server->port};
    GString *body = *state;
    if (!body) {
        const char *length = header(connection, "Content-Length");
        request.body_size = length ? g_ascii_strtoull(length, NULL, 10) : 0;
        if (!review_admits(server->review, &request) || request.body_size > MAX_REQUEST_BYTES)
            return send_answer(connection, review_answer(server->review, &request));
        *state = g_string_new(NULL);
        return MHD_YES;
    }
    if (*piece_size) {
        g_string_append_len(body, piece, (gssize)*piece_size);
        *piece_size = 0;
        return body->len <= MAX_REQUEST_BYTES ? MHD_YES : MHD_NO;
    }
    request.body = body->str;
    request.body_size = body->len;
    return send_answer(connection, review_answer(server->review, &request));
}

static void on_end(void *context, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode cause)
{
    (void)context, (void)connection, (void)cause;
    if (*state)
        g_string_free(*state, TRUE);
    *state = NULL;
}

ReviewServer *review_server_start(Review *review, int port, Error *error)
{
    g_autofree ReviewServer *server = g_new0(ReviewServer, 1);
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    server->review = review;
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_AUTO_INTERNAL_THREAD, port, NULL, NULL, on_request,
        server, MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_NOTIFY_COMPLETED, on_end, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!server->daemon) {
        error_set(error, ERROR_FAILURE,
                  "cannot listen on port %d: %s; choose another with --port, or leave that out",
                  port, g_strerror(errno));
        return NULL;
    }
    server->port = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    return g_steal_pointer(&server);
}

void review_server_stop(ReviewServer *server)
{
    MHD_stop_daemon(server->daemon);
    g_free(server);
}

char *review_server_address(const ReviewServer *server)
{
    return g_strdup_printf("http://127.0.0.1:%d/%s/", server->port, review_token(server->review));
}
