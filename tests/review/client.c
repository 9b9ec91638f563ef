#include "tests/review/client.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static GPid server;
static int port;
static char secret[64];
static Reply last;

static void forget_reply(void)
{
    g_free((char *)last.headers);
    g_bytes_unref(last.body);
    json_decref((json_t *)last.json);
    last = (Reply){0};
}

static void end_with_the_test(void *unused)
{
    (void)unused;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void review_start(void)
{
    const char *argv[] = {"cit-review", NULL};
    int out = -1;
    FILE *log = fopen("review.log", "we");
    cr_assert(log && g_spawn_async_with_pipes_and_fds(
                         NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                         end_with_the_test, NULL, -1, -1, fileno(log), NULL, NULL, 0, &server, NULL,
                         &out, NULL, NULL));
    fclose(log);
    FILE *output = fdopen(out, "r");
    char digits[8];
    cr_assert(fscanf(output, "http://127.0.0.1:%7[0-9]/%63[0-9a-f]/", digits, secret) == 2, "%s",
              shell("cat review.log").out);
    port = (int)g_ascii_strtoll(digits, NULL, 10);
    fclose(output);
}

void review_stop(void)
{
    int status = -1;
    forget_reply();
    cr_assert(kill(server, SIGINT) == 0 && waitpid(server, &status, 0) == server);
    cr_assert(status == 0, "%s", shell("cat review.log").out);
}

int review_port(void)
{
    return port;
}

const char *review_secret(void)
{
    return secret;
}

Reply review_send(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *request = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const int connection = socket(AF_INET, SOCK_STREAM, 0);
    cr_assert(connect(connection, (const struct sockaddr *)&address, sizeof address) == 0);
    cr_assert(send(connection, request, strlen(request), MSG_NOSIGNAL) == (ssize_t)strlen(request));
    g_autoptr(GString) text = g_string_new(NULL);
    char piece[1 << 16];
    for (ssize_t size; (size = read(connection, piece, sizeof piece)) > 0;)
        g_string_append_len(text, piece, size);
    close(connection);

    const char *blank_line = strstr(text->str, "\r\n\r\n");
    cr_assert(blank_line, "no reply to %.200s\n%s", request, shell("cat review.log").out);
    const size_t start = blank_line + 4 - text->str;
    forget_reply();
    last = (Reply){(int)g_ascii_strtoll(text->str + strlen("HTTP/1.1"), NULL, 10),
                   g_strndup(text->str, start), g_bytes_new(text->str + start, text->len - start),
                   json_loadb(text->str + start, text->len - start, 0, NULL)};
    return last;
}

Reply review_request(const char *path, const char *body)
{
    return review_send("%s /%s/%s HTTP/1.0\r\nHost: 127.0.0.1:%d\r\nOrigin: http://127.0.0.1:%d\r\n"
                       "Content-Length: %zu\r\n\r\n%s",
                       body ? "POST" : "GET", secret, path, port, port, body ? strlen(body) : 0,
                       body ? body : "");
}

static Reply request_photo(const json_t *photo, const char *body, int status)
{
    g_autofree char *path = g_strdup_printf("photos/%.0f", number_at(photo, "id"));
    const Reply reply = review_request(path, body);
    cr_assert_eq(reply.status, status, "%s gave %d: %.*s", path, reply.status,
                 (int)g_bytes_get_size(reply.body), (char *)g_bytes_get_data(reply.body, NULL));
    return reply;
}

json_t *review_labels(const char *photo_path)
{
    const json_t *photos = json_object_get(review_request("photos", NULL).json, "photos");
    size_t i = 0;
    while (i < json_array_size(photos) &&
           !g_str_equal(text_at(json_array_get(photos, i), "path"), photo_path))
        i++;
    cr_assert(i < json_array_size(photos), "the gallery has no %s", photo_path);
    return json_deep_copy(request_photo(json_array_get(photos, i), NULL, 200).json);
}

void labels_set_boxes(json_t *current, const char *boxes)
{
    static const char *const corners[] = {"xmin", "ymin", "xmax", "ymax"};
    g_auto(GStrv) items = g_strsplit(boxes, ", ", 0);
    const json_t *earlier = json_object_get(current, "boxes");
    json_t *list = json_array();
    for (size_t i = 0; items[i]; i++) {
        g_auto(GStrv) words = g_strsplit(items[i], " ", 0);
        json_t *box =
            i < json_array_size(earlier) ? json_copy(json_array_get(earlier, i)) : json_object();
        json_object_set_new(box, "class", json_string(words[0]));
        for (int n = 0; n < 4; n++)
            json_object_set_new(box, corners[n], json_real(g_ascii_strtod(words[n + 1], NULL)));
        json_array_append_new(list, box);
    }
    json_object_set_new(current, "boxes", list);
}

const json_t *review_save(json_t *change, int status)
{
    g_autofree char *body = json_dumps(change, 0);
    const json_t *answer = request_photo(change, body, status).json;
    if (status == 200)
        json_object_set(change, "version", json_object_get(answer, "version"));
    return answer;
}

void review_correct(const char *photo_path, const char *boxes, bool accept)
{
    g_autoptr(json_t) current = review_labels(photo_path);
    if (boxes)
        labels_set_boxes(current, boxes);
    if (accept)
        json_object_set_new(current, "verified", json_true());
    review_save(current, 200);
}
