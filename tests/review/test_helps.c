// Offers, scores, regions and work for two people, as the server has them. test_tools.py tries them
// in the page.
#include "tests/prelabel/labelimg.h"
#include "tests/review/client.h"

#define TWO "ripe 20 10 60 50, ripe 70 60 110 100"
#define BOX "{\"xmin\": 20, \"ymin\": 10, \"xmax\": 60, \"ymax\": 50}"

static void enter(void)
{
    sandbox_enter();
    write_labelled("p/a", 1, TWO);
    write_labelled("p/b", 2, TWO);
    write_labelled("p/c", 3, TWO);
    shell_ok("cit-ingest p");
}

TestSuite(review_helps, .init = enter, .fini = sandbox_leave);

static const json_t *post(const char *path, const char *body)
{
    const Reply reply = review_request(path, body);
    cr_assert_eq(reply.status, 200, "%s %s gave %d", path, body, reply.status);
    return reply.json;
}

static void assert_within(const json_t *box, double xmin, double ymin, double xmax, double ymax)
{
    cr_assert(xmin <= number_at(box, "xmin") && number_at(box, "xmin") < number_at(box, "xmax") &&
              number_at(box, "xmax") <= xmax);
    cr_assert(ymin <= number_at(box, "ymin") && number_at(box, "ymin") < number_at(box, "ymax") &&
              number_at(box, "ymax") <= ymax);
}

Test(review_helps, offers_stay_on_the_photo_and_in_the_loose_box_and_save_nothing)
{
    shell_ok("cp p/a.xml before");
    review_start();
    const json_t *answer = post("photos/1/box", "{\"x\": 160, \"y\": 0, \"boxes\": [" BOX "]}");
    assert_within(json_object_get(answer, "box"), 100, 0, 160, 60);
    answer = post("photos/1/tighten", "{\"loose\": [" BOX "], \"boxes\": []}");
    assert_within(json_array_get(json_object_get(answer, "boxes"), 0), 20, 10, 60, 50);
    review_stop();
    shell_ok("cmp before p/a.xml");
}

Test(review_helps, bad_requests_are_refused)
{
    static const char *const requests[][2] = {
        {"photos/1/box", "{\"x\": 161, \"y\": 0, \"boxes\": []}"},
        {"photos/1/box", "{\"x\": 1, \"boxes\": []}"},
        {"photos/1/box", "{\"x\": 1, \"y\": 1, \"boxes\": [{}]}"},
        {"photos/9/box", "{\"x\": 1, \"y\": 1, \"boxes\": []}"},
        {"photos/1/tighten", "{\"boxes\": []}"},
        {"photos/1/dismiss", "[]"},
        {"photos/claims", "{\"page\": 1}"},
        {"photos/claims", "{\"page\": 1, \"photos\": [], \"reviewer\": 7}"},
    };
    review_start();
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++)
        cr_assert_eq(review_request(requests[i][0], requests[i][1]).status, 400, "%s",
                     requests[i][1]);
    review_stop();
    assert_contains(shell("cit-review --run first").err, "no run yet");
}

static size_t count_taken(int page, const char *photos)
{
    g_autofree char *body = g_strdup_printf("{\"page\": %d, \"photos\": [%s]}", page, photos);
    return json_array_size(json_object_get(post("photos/claims", body), "taken"));
}

Test(review_helps, a_claim_holds_two_photos_and_outlasts_the_server)
{
    const char *all = "[1, false], [2, false], [3, false]";
    review_start();
    cr_assert_eq(count_taken(1, all), 0);
    review_stop();
    review_start();
    cr_assert_eq(count_taken(2, all), 2);
    cr_assert_eq(count_taken(1, "[3, false]"), 1);
    cr_assert_eq(count_taken(2, all), 0);
    review_stop();
}

Test(review_helps, a_revision_keeps_its_author)
{
    review_start();
    const char *changes[][2] = {{"Ana", "ripe 21 10 60 50"}, {"Bo", "ripe 22 10 60 50"}};
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autoptr(json_t) current = review_labels("p/a.jpg");
        labels_set_boxes(current, changes[i][1]);
        json_object_set_new(current, "reviewer", json_string(changes[i][0]));
        cr_assert_str_eq(text_at(review_save(current, 200), "author"), changes[i][0]);
    }
    review_stop();
    cr_assert_eq(query_number("SELECT count(DISTINCT name) FROM reviewers"), 2);
}

Test(review_helps, a_region_keeps_its_place_among_the_fruit)
{
    write_voc_file("p/a.xml", "160 120", "ripe 20 10 60 50, Ignore 0 0 80 80, ripe 70 60 110 100");
    review_start();
    g_autoptr(json_t) current = review_labels("p/a.jpg");
    const json_t *boxes = json_object_get(current, "boxes");
    cr_assert_str_eq(text_at(json_array_get(boxes, 1), "class"), "ignore");
    json_object_set_new(json_array_get(boxes, 2), "occlusion", json_real(0.7));
    boxes = json_object_get(review_save(current, 200), "boxes");
    cr_assert(isnan(number_at(json_array_get(boxes, 0), "occlusion")));
    cr_assert_float_eq(number_at(json_array_get(boxes, 2), "occlusion"), 0.7, 1e-9);
    review_stop();
    assert_photo("p/a.jpg", "labelled", TWO);
}

Test(review_helps, a_changed_box_loses_its_score)
{
    shell_ok("sed -i 's|</object>|<score>0.4</score></object>|g' p/a.xml");
    review_start();
    g_autoptr(json_t) current = review_labels("p/a.jpg");
    labels_set_boxes(current, "ripe 25 10 60 50, ripe 70 60 110 100");
    json_object_del(json_array_get(json_object_get(current, "boxes"), 0), "score");
    const json_t *boxes = json_object_get(review_save(current, 200), "boxes");
    cr_assert(isnan(number_at(json_array_get(boxes, 0), "score")));
    cr_assert_float_eq(number_at(json_array_get(boxes, 1), "score"), 0.4, 1e-6);
    review_stop();
    cr_assert_str_eq(shell_ok("grep -o '<score>' p/a.xml").out, "<score>\n");
}
