// cit-review's requests, with no socket, on a rendered photo. An input is "METHOD PATH HOST ORIGIN"
// and then, from the next line, the body. $T stands for the token, and $V, $B and $P for the
// label state's version, base and picture, which no mutation would guess.
#include "annotate/review/review.h"
#include "base/files.h"
#include "formats/read_labels.h"
#include "fuzz/fuzz.h"

#include <jansson.h>
#include <unistd.h>
#include <utime.h>

#define PHOTO_FILE "photos/scene0001.jpg"
#define LABEL_FILE "photos/scene0001.xml"

static Review *review;
static GBytes *first_labels;

// Takes the place of the system's, so that the token is the same in each run.
int getentropy(void *buffer, size_t length)
{
    memset(buffer, 0xa5, length);
    return 0;
}

static GBytes *labels_now(void)
{
    return file_read(LABEL_FILE, MAX_LABEL_BYTES, &(Error){0});
}

void start_review(void)
{
    Error error;
    db_close(fuzz_scenes(1));
    review = review_open("cit.db", NULL, &error);
    if (!review)
        g_error("%s", error.message);
    first_labels = labels_now();
}

static json_t *json_of(ReviewAnswer answer)
{
    json_t *json =
        json_loadb(g_bytes_get_data(answer.body, NULL), g_bytes_get_size(answer.body), 0, NULL);
    g_assert(json || !strstr(answer.type, "json"));
    g_bytes_unref(answer.body);
    return json;
}

static void fill_in(GString *text)
{
    static const char *const keys[][2] = {{"$V", "version"}, {"$B", "base"}, {"$P", "picture"}};
    g_autofree char *path = g_strdup_printf("/%s/photos/1", review_token(review));
    const ReviewRequest request = {.method = "GET", .path = path, .host = "localhost", .port = 80};
    json_auto_t *current = json_of(review_answer(review, &request));
    g_string_replace(text, "$T", review_token(review), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        g_string_replace(text, keys[i][0], json_string_value(json_object_get(current, keys[i][1])),
                         0);
}

void fuzz_review(GBytes *input)
{
    // Ingest reads very young files again, so their age would steer the run.
    g_assert(utime(PHOTO_FILE, NULL) == 0 && utime(LABEL_FILE, NULL) == 0);
    g_autofree char *given = fuzz_text(input);
    g_autoptr(GString) text = g_string_new(given);
    fill_in(text);
    char *body = text->str, *line = strsep(&body, "\n");
    const char *method = strsep(&line, " "), *path = strsep(&line, " "), *host = strsep(&line, " ");
    const ReviewRequest request = {.method = method,
                                   .path = path ? path : "",
                                   .host = host,
                                   .origin = line,
                                   .port = 80,
                                   .body = body,
                                   .body_size = body ? strlen(body) : 0};
    const ReviewAnswer answer = review_answer(review, &request);
    json_auto_t *json = json_of(answer);
    if (answer.status >= 500) // nothing is wrong with this dataset
        g_error("%d: %s", answer.status, json_dumps(json, 0));
    g_assert(answer.status == 403 || strstr(request.path, review_token(review)));

    g_autoptr(GBytes) file = labels_now();
    g_assert(file);
    if (g_bytes_equal(file, first_labels))
        return;
    g_autoptr(Labels) labels = read_voc(file, &(Error){0});
    g_assert(answer.status == 200 && g_str_equal(method, "POST") && labels);
    file_write(LABEL_FILE, g_bytes_get_data(first_labels, NULL), g_bytes_get_size(first_labels),
               &(Error){0});
}
