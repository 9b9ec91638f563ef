// What the server gives, to whom, and what it refuses.
#include "annotate/review/review.h"
#include "image/decode.h"
#include "tests/ingest/folder.h"
#include "tests/review/client.h"

TestSuite(review_server, .init = sandbox_enter, .fini = sandbox_leave);

static void start(void)
{
    write_labelled("p/a", 1, "ripe 20 10 60 50");
    shell_ok("cit-ingest p");
    review_start();
}

static int status_of(const char *path, const char *host, const char *origin)
{
    g_autofree char *line = origin ? g_strdup_printf("Origin: %s\r\n", origin) : g_strdup("");
    return review_send("GET %s HTTP/1.0\r\nHost: %s\r\n%s\r\n", path, host, line).status;
}

Test(review_server, only_its_token_host_and_origin_are_admitted)
{
    start();
    g_autofree char *path = g_strdup_printf("/%s/photos", review_secret());
    g_autofree char *host = g_strdup_printf("localhost:%d", review_port());
    g_autofree char *origin = g_strconcat("http://", host, NULL);
    g_autofree char *rebound = g_strdup_printf("localhost.invalid:%d", review_port());
    g_autofree char *longer = g_strconcat(origin, "0", NULL);
    cr_assert_eq(status_of(path, host, NULL), 200);
    cr_assert_eq(status_of(path, host, origin), 200);
    cr_assert_eq(status_of(path, rebound, NULL), 403);
    cr_assert_eq(status_of(path, "localhost", NULL), 403);
    cr_assert_eq(status_of(path, host, "null"), 403);
    cr_assert_eq(status_of(path, host, longer), 403);
    cr_assert_eq(review_send("GET %s HTTP/1.0\r\n\r\n", path).status, 403);
    cr_assert_eq(status_of("/", host, NULL), 403);
    cr_assert_eq(status_of("/photos", host, NULL), 403);
    path[32] ^= 1;
    cr_assert_eq(status_of(path, host, NULL), 403);

    g_autofree char *first = g_strdup(review_secret());
    shell_ok("grep -q ' 0100007F:%04X 00000000:0000 0A' /proc/net/tcp", review_port());
    const Outcome taken = shell("cit-review --port %d", review_port());
    cr_assert_eq(taken.status, 1);
    assert_contains(taken.err, "already in use");
    review_stop();
    review_start();
    cr_assert_str_neq(review_secret(), first);
    review_stop();
}

static char *picture_path(const char *photo, const char *size)
{
    g_autoptr(json_t) current = review_labels(photo);
    return g_strdup_printf("photos/%.0f/%s-%s.jpg", number_at(current, "id"),
                           text_at(current, "picture"), size);
}

Test(review_server, nothing_is_served_but_the_page_and_the_datasets_photos)
{
    start();
    const Reply page = review_request("", NULL);
    cr_assert_eq(page.status, 200);
    assert_contains(page.headers, "Content-Security-Policy: default-src 'self'");
    const char *paths[] = {"cit.db",    "p/a.jpg",   "../cit.db",        "photos/1/../../cit.db",
                           "photos/2",  "photos/-1", "photos/1/a.xml",   "photos/1/0-full.jpg",
                           "photos/1x", "photos/1/", "%2e%2e/p%2fa.jpg", "photos/"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        cr_assert_eq(review_request(paths[i], NULL).status, 404, "%s", paths[i]);
    g_autofree char *picture = picture_path("p/a.jpg", "full");
    cr_assert_eq(review_request(picture, NULL).status, 200);
    write_photo("private.jpg", (PatternView){.seed = 9});
    shell_ok("ln -sf ../private.jpg p/a.jpg");
    cr_assert_eq(review_request(picture, NULL).status, 404);
    review_stop();
}

// The picture must be a JPEG without a rotation, of this width, that looks like the upright photo.
static void assert_picture(const char *photo, const char *size, int width)
{
    g_autofree char *path = picture_path(photo, size);
    const Reply reply = review_request(path, NULL);
    g_auto(Image) served = {0}, own = {0};
    PhotoInfo info;
    Error error;
    cr_assert(photo_decode(reply.body, 32, &served, &info, &error), "%s", error.message);
    cr_assert(memcmp(g_bytes_get_data(reply.body, NULL), "\xff\xd8", 2) == 0);
    cr_assert(info.orientation == 1 && info.width == width, "%s is %d wide", photo, info.width);
    cr_assert_null(
        memmem(g_bytes_get_data(reply.body, NULL), g_bytes_get_size(reply.body), "Exif", 4));
    cr_assert(photo_load(photo, 32, &own, &info, &error) && own.height == served.height);
    double difference = 0;
    const size_t count = image_bytes(own.width, own.height);
    for (size_t i = 0; i < count; i++)
        difference += i % PIXEL_BYTES < 3 ? abs(own.pixels[i] - served.pixels[i]) : 0;
    cr_assert_lt(difference / (double)count, 8, "%s", photo);
}

Test(review_server, pictures_are_upright_jpegs_of_the_size_asked_for)
{
    write_photo("p/large.jpg", (PatternView){.width = 2600, .height = 200});
    shell_ok("cd '%s' && cp orientation-[16].jpg turned.* palette.bmp $OLDPWD/p",
             source_path("tests/image/pictures"));
    start();
    const char *turned[] = {"p/orientation-1.jpg", "p/orientation-6.jpg", "p/turned.heic",
                            "p/turned.png",        "p/turned.tif",        "p/turned.webp",
                            "p/palette.bmp"};
    for (size_t i = 0; i < G_N_ELEMENTS(turned); i++) {
        g_autoptr(json_t) photo = listed(turned[i]);
        assert_picture(turned[i], "screen", (int)number_at(photo, "width"));
    }
    assert_picture("p/large.jpg", "thumb", 325);
    assert_picture("p/large.jpg", "screen", 1300);
    assert_picture("p/large.jpg", "full", 2600);
    review_stop();
}

Test(review_server, the_gallery_puts_each_problem_on_its_photo)
{
    write_labelled("p/b", 2, "ripe 20 10 60 50, ripe 20 10 60 51");
    write_labelled("p/c", 3, "ripe 20 10 20 50");
    write_labelled("p/d", 2, "");
    write_text("p/e\xff.jpg", "no picture");
    start();
    const json_t *photos = json_object_get(review_request("photos", NULL).json, "photos");
    g_autoptr(GString) seen = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(photos); i++) {
        const json_t *problems = json_object_get(json_array_get(photos, i), "problems");
        g_string_append_printf(seen, "%s:", text_at(json_array_get(photos, i), "path"));
        for (size_t n = 0; n < json_array_size(problems); n++)
            g_string_append_printf(seen, " %s", text_at(json_array_get(problems, n), "kind"));
        g_string_append_c(seen, '\n');
    }
    cr_assert_str_eq(seen->str, "p/a.jpg:\np/b.jpg: disagreement double-box\np/c.jpg: remark\n"
                                "p/d.jpg: disagreement duplicate\np/e\uFFFD.jpg: unusable\n");
    review_stop();
}

#define CORNERS "\"xmin\": 1, \"ymin\": 1, \"ymax\": 9, "

Test(review_server, a_faulty_change_is_refused_and_writes_nothing)
{
    start();
    const char *before = shell_ok("cat p/a.xml").out;
    const char *boxes[] = {
        "7",
        "[7]",
        "[{" CORNERS "\"class\": \"a\"}]",
        "[{" CORNERS "\"class\": \"a\", \"xmax\": 1}]",
        "[{" CORNERS "\"class\": \"a\", \"xmax\": 161}]",
        "[{" CORNERS "\"class\": \" \", \"xmax\": 9}]",
        "[{" CORNERS "\"class\": \"a\\uffff\", \"xmax\": 9}]",
        "[{" CORNERS "\"class\": \"a\", \"xmax\": 9, \"occlusion\": 70}]",
        "[{" CORNERS "\"class\": \"a\", \"xmax\": 9, \"from\": -2}]",
        "[{" CORNERS "\"class\": \"a\", \"xmax\": 9}, {" CORNERS
        "\"class\": \"a\", \"xmax\": 8, \"from\": 0}]",
    };
    g_autoptr(json_t) current = review_labels("p/a.jpg");
    for (size_t i = 0; i < G_N_ELEMENTS(boxes); i++) {
        json_object_set_new(current, "boxes", json_loads(boxes[i], JSON_DECODE_ANY, NULL));
        review_save(current, 400);
    }
    const char *bodies[] = {"", "{", "[]", "{}",
                            "{\"version\": \"x\", \"base\": \"\", \"boxes\": []}"};
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++)
        cr_assert_eq(review_request("photos/1", bodies[i]).status, 400, "%s", bodies[i]);
    cr_assert_eq(review_send("POST /%s/photos/1 HTTP/1.0\r\nHost: localhost:%d\r\n"
                             "Content-Length: %d\r\n\r\n",
                             review_secret(), review_port(), MAX_REQUEST_BYTES + 1)
                     .status,
                 413);
    cr_assert_str_eq(shell_ok("cat p/a.xml").out, before);
    review_stop();
}

Test(review_server, requests_are_answered_without_a_socket)
{
    write_labelled("p/a", 1, "");
    shell_ok("cit-ingest p");
    Error error;
    g_autoptr(Review) review = review_open("cit.db", NULL, &error);
    g_autofree char *path = g_strdup_printf("/%s/photos/1", review_token(review));
    const ReviewAnswer answer =
        review_answer(review, &(ReviewRequest){"GET", path, "localhost", .port = 80});
    cr_assert_eq(answer.status, 200);
    g_bytes_unref(answer.body);
}
