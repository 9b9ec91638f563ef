// Each step that cit-status names works, and leads to another.
#include "tests/prelabel/labelimg.h"
#include "tests/review/client.h"

#define ONE "ripe 20 10 60 50"

TestSuite(next_step, .init = sandbox_enter, .fini = sandbox_leave);

static void assert_next(const char *words)
{
    assert_contains(shell_ok("cit-status | grep '^Next: '").out, words);
}

static void write_photos(int count, const char *boxes)
{
    for (int i = 0; i < count; i++) {
        g_autofree char *stem = g_strdup_printf("photos/%02d", i);
        g_autofree char *photo = g_strconcat(stem, ".jpg", NULL);
        if (boxes)
            write_labelled(stem, i, boxes);
        else
            write_photo(photo, (PatternView){.seed = i});
    }
}

Test(next_step, leads_from_bare_photos_through_two_rounds)
{
    shell_ok("cit-synth photos --count 14 --size 160x120 && mkdir truth && mv photos/*.xml truth");
    shell_ok("cit-ingest photos");
    assert_next("`cit-prelabel`");
    shell_ok("cit-prelabel --class ripe --next 11 --random");
    assert_next("correct the 11 picked photos that are left");
    shell_ok("cit-prelabel --accept $(ls cit-picks/1/*.jpg | head -10)");
    assert_next("the 1 picked photo that is left, with `cit-review` or LabelImg; then `cit-train`");
    shell_ok("cit-prelabel --accept cit-picks/1");
    assert_next("`cit-split");
    shell_ok("cit-split");
    assert_next("Next: `cit-train`.");
    shell_ok("cit-train --epochs 1 --size 96 --batch 4");
    assert_next("`cit-report");
    shell_ok("cit-report");
    assert_next("`cit-detect PHOTOS`, to use the run; to improve it, `cit-prelabel --next");
    shell_ok("cit-prelabel --next 60 --random");
    assert_next("correct the 3 picked photos");
    shell_ok("cit-prelabel --accept cit-picks/2");
    assert_next("`cit-train`, since the current run has not learnt from the labels of 3 photos");
    shell_ok("cit-train --epochs 1 --size 96 --batch 4 && cit-report");
    assert_next("Next: `cit-detect PHOTOS`, to use the run.");
    shell_ok("cp truth/* photos && cit-ingest");
    assert_next("`cit-train`, since");
    shell_ok("rm -r runs");
    assert_next("has lost its weights");
}

Test(next_step, is_no_split_while_too_few_photos_are_labelled)
{
    write_photos(1, ONE);
    shell_ok("cit-ingest photos");
    assert_next("too few to split");
    assert_contains(shell_ok("cit-status").out, "1 fruit on 1 labelled photo:");
    write_photos(3, ONE);
    shell_ok("cit-ingest");
    assert_next("`cit-split");
    write_photo("photos/new.jpg", (PatternView){.seed = 9});
    shell_ok("cit-ingest");
    assert_next("`cit-prelabel`");
    shell_ok("cit-prelabel");
    assert_next("correct the pre-labels");
}

Test(next_step, is_a_sample_of_many_prelabels)
{
    write_photos(61, NULL);
    shell_ok("cit-prelabel photos");
    assert_next("`cit-prelabel --next 60` picks a fair sample");
}

Test(next_step, is_a_report_on_val_where_there_is_no_test)
{
    write_photos(4, ONE);
    shell_ok("cit-ingest photos && cit-split --ratio 3:1 && cit-train --epochs 1 --size 64");
    assert_next("`cit-report --by-occlusion --split val`");
    shell_ok("cit-report --by-occlusion --split val");
    assert_next("`cit-detect");
}

Test(next_step, is_no_training_without_fruit)
{
    write_photos(3, "");
    shell_ok("cit-ingest photos");
    assert_next("no fruit is labelled");
}

Test(next_step, follows_cit_review_and_a_save_in_labelimg_after_it)
{
    write_photos(2, NULL);
    write_prelabel("photos/00.xml", "older", ONE);
    write_prelabel("photos/01.xml", "older", ONE);
    shell_ok("cit-ingest photos");
    review_start();
    review_correct("photos/00.jpg", NULL, true);
    review_stop();
    assert_contains(shell_ok("cat review.log").out,
                    "1 labelled, 1 prelabelled.\nNext: correct the pre-labels");
    save_in_labelimg("photos/01.xml", SAVE_WITH_NEW_BOX);
    assert_contains(shell_ok("cit-status").out, "2 photos: 2 labelled.");
}
