// A photo that was begun in cit-review is no ground truth until it is accepted.
#include "tests/prelabel/labelimg.h"
#include "tests/review/client.h"

#define TWO "ripe 20 10 60 50, ripe 70 60 110 100"
#define NUDGED "ripe 21 10 60 50, ripe 70 60 110 100"

static void enter(void)
{
    sandbox_enter();
    write_photo("p/a.jpg", (PatternView){.seed = 1});
    write_prelabel("p/a.xml", "starter", TWO);
    write_labelled("p/own", 2, TWO);
    shell_ok("cit-ingest p");
}

TestSuite(in_progress, .init = enter, .fini = sandbox_leave);

static void nudge(void)
{
    review_start();
    review_correct("p/a.jpg", NUDGED, false);
    review_stop();
}

static void assert_saved_as(json_t *current, const char *state)
{
    cr_assert_str_eq(text_at(review_save(current, 200), "state"), state);
}

Test(in_progress, accepting_and_undoing_lead_there_and_back)
{
    review_start();
    const char *photos[][2] = {{"p/a.jpg", "in-progress"}, {"p/own.jpg", "labelled"}};
    for (size_t i = 0; i < G_N_ELEMENTS(photos); i++) {
        g_autoptr(json_t) current = review_labels(photos[i][0]);
        g_autofree char *first = g_strdup(text_at(current, "state"));
        labels_set_boxes(current, NUDGED);
        assert_saved_as(current, photos[i][1]);
        json_object_set_new(current, "verified", json_true());
        assert_saved_as(current, "labelled");
        json_object_set_new(current, "verified", json_false());
        assert_saved_as(current, photos[i][1]);
        labels_set_boxes(current, TWO);
        json_object_set_new(current, "restore", json_true());
        assert_saved_as(current, first);
    }
    review_stop();
}

Test(in_progress, no_command_takes_it_for_labelled_or_replaces_it)
{
    nudge();
    cr_assert_str_eq(shell_ok("cit-list --paths --state in-progress").out, "p/a.jpg\n");
    assert_contains(shell_ok("cit-status").out, "1 labelled, 1 in-progress");
    assert_contains(shell_ok("cit-status").out, "finish the 1 photo in progress");
    assert_contains(shell_ok("cit-split --ratio 1:0:0").err, "until accepted: 1");
    cr_assert_str_eq(shell_ok("cit-list --paths --split train").out, "p/own.jpg\n");
    shell_ok("cp p/a.xml before && cit-prelabel && cmp before p/a.xml");
    cr_assert_str_eq(shell_ok("cit-export --format voc --out out >&2 && ls out/Annotations").out,
                     "own.xml\n");
}

Test(in_progress, an_export_keeps_the_state_in_every_format)
{
    nudge();
    const char *formats[] = {"voc", "yolo", "coco"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        shell_ok("cit-export --state in-progress --format %s --out out && rm -f new.db"
                 " && cit-ingest --db new.db out",
                 formats[i]);
        assert_contains(shell_ok("cit-list --db new.db --paths --state in-progress").out, "/a.jpg");
    }
}

Test(in_progress, it_outlasts_labelimg_until_space_is_pressed_there)
{
    nudge();
    const Save saves[] = {SAVE_UNTOUCHED, SAVE_WITH_NEW_BOX, SAVE_VERIFIED};
    for (size_t i = 0; i < G_N_ELEMENTS(saves); i++) {
        save_in_labelimg("p/a.xml", saves[i]);
        shell_ok("cit-ingest");
        assert_photo("p/a.jpg", saves[i] == SAVE_VERIFIED ? "labelled" : "in-progress", NULL);
    }
}

Test(in_progress, the_command_accepts_it_in_its_file)
{
    nudge();
    shell_ok("cit-prelabel --accept p/a.jpg");
    assert_photo("p/a.jpg", "labelled", NUDGED);
    shell_ok("rm cit.db && cit-ingest p");
    assert_photo("p/a.jpg", "labelled", NUDGED);
}

Test(in_progress, the_command_accepts_another_tools_file_in_the_dataset)
{
    nudge();
    save_in_labelimg("p/a.xml", SAVE_UNTOUCHED);
    shell_ok("cp p/a.xml before && cit-prelabel --accept p && cmp before p/a.xml && touch p/* && "
             "cit-ingest");
    assert_photo("p/a.jpg", "labelled", NUDGED);
}
