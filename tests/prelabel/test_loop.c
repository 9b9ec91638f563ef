// From unlabelled photos to a trained model's pre-labels, as in docs/tutorial.md.
#include "tests/prelabel/labelimg.h"
#include "tests/review/client.h"
#include "tests/support/listing.h"

TestSuite(prelabel_loop, .init = sandbox_enter, .fini = sandbox_leave);

Test(prelabel_loop, only_corrected_photos_reach_training_and_scores)
{
    shell_ok("cit-synth photos --count 16 --size 160x120 && mkdir truth && mv photos/*.xml truth");
    shell_ok("cit-ingest photos && cit-prelabel --class ripe");
    cr_assert_eq(count_listed("--state prelabelled"), 16);
    assert_contains(shell("cit-train").err, "no photo is labelled");

    review_start();
    review_correct("photos/scene0001.jpg", "ripe 20 10 60 50, unripe 70 60 110 100", true);
    review_correct("photos/scene0002.jpg", NULL, true);
    review_stop();
    shell_ok("cp truth/scene000[3-7].xml photos");
    save_in_labelimg("photos/scene0008.xml", SAVE_WITH_NEW_BOX);
    save_in_labelimg("photos/scene0009.xml", SAVE_VERIFIED);
    shell_ok("cit-prelabel --accept photos/scene0010.jpg");
    save_in_labelimg("photos/scene0011.xml", SAVE_UNTOUCHED);
    assert_contains(shell_ok("cit-ingest").out, "10 labelled, 6 prelabelled");
    assert_contains(shell_ok("cit-status").out, "began as pre-labels: 10.");

    shell_ok("cit-train --epochs 2 --size 96 --batch 4");
    cr_assert_eq(count_listed("--split train,val,test"), 10);
    cr_assert_eq(query_number("SELECT count(*) FROM run_samples"), 9);
    assert_contains(shell_ok("cit-report").out, "1 photo whose labels began as a model's");
    g_autoptr(json_t) scores = parsed(shell_ok("cit-eval --split val --json"));
    cr_assert_eq(number_at(scores, "from_prelabels"), 2);

    shell_ok("cp -r photos before");
    assert_contains(shell_ok("cit-prelabel").out, "Pre-labelled 5 photos");
    cr_assert_str_eq(shell_ok("diff -rq before photos | grep -c xml").out, "5\n");
    shell_ok("grep -q run-1 photos/scene0016.xml");
    cr_assert_eq(count_listed("--state prelabelled"), 6);
    assert_contains(shell_ok("rm cit.db && cit-prelabel photos").out,
                    "add --weights runs/run-1/best.safetensors.");
}
