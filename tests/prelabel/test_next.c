// Which photos --next picks, and where in the split they land.
#include "annotate/prelabel/sampling.h"
#include "tests/support/listing.h"
#include "tests/prelabel/labelimg.h"

enum { POOL = 6 };

typedef struct {
    Photo photos[POOL];
    Candidate candidates[POOL];
    int near[POOL], group[POOL];
} Pool;

// Photos that look unlike each other, with doubts that fall from the first to the last.
static void fill(Pool *pool)
{
    for (int i = 0; i < POOL; i++) {
        const double a = i & 1, b = i >> 1 & 1, c = i >> 2;
        pool->photos[i] =
            (Photo){.state = STATE_UNLABELLED, .hash = i + 1, .quality = {a, b, c, a != b}};
        pool->candidates[i] =
            (Candidate){&pool->photos[i], .doubt = 1 << (POOL - i), .likelihood = 1};
        pool->near[i] = pool->group[i] = i;
    }
}

static void assert_picks(Pool *pool, const char *expected)
{
    const Dataset dataset = {pool->photos, .photo_count = POOL};
    const Picking picking = {&dataset, pool->near, pool->group, .threshold = 0.5};
    g_autoptr(GPtrArray) picks = next_pick(&picking, pool->candidates, POOL, POOL);
    char order[POOL + 1] = "";
    for (guint i = 0; i < picks->len; i++)
        order[i] = (char)('0' + ((Candidate *)picks->pdata[i] - pool->candidates));
    cr_assert_str_eq(order, expected);
}

Test(next_order, doubt_peaks_at_the_models_threshold)
{
    Detection one = {.score = 0.3};
    const double at = next_doubt((Detections){&one, 1}, 0.3);
    cr_assert_gt(at, next_doubt((Detections){&one, 1}, 0.1));
    cr_assert_gt(at, next_doubt((Detections){&one, 1}, 0.6));
    cr_assert_eq(next_doubt((Detections){0}, 0.3), 0);
}

Test(next_order, doubt_leads_and_lookalikes_and_group_mates_wait)
{
    Pool pool;
    fill(&pool);
    assert_picks(&pool, "012345");
    pool.candidates[1].doubt = 20;
    pool.group[1] = 0;
    assert_picks(&pool, "021345");
    pool.photos[1].quality = pool.photos[0].quality;
    assert_picks(&pool, "023451");
}

Test(next_order, near_duplicates_of_picked_or_labelled_photos_are_passed_over)
{
    Pool pool;
    fill(&pool);
    pool.near[1] = 0;
    pool.near[5] = 2;
    pool.photos[5].state = STATE_LABELLED;
    assert_picks(&pool, "034");
}

Test(next_order, a_likely_subset_comes_before_doubt)
{
    Pool pool;
    fill(&pool);
    const double likelihoods[POOL] = {0, 0.2, 0.2, 0, 0.9, 1};
    for (int i = 0; i < POOL; i++)
        pool.candidates[i].likelihood = likelihoods[i];
    assert_picks(&pool, "4512");
}

// Boxes too small for the leaf network, so that no pixels are needed.
Test(next_order, a_subset_is_as_likely_as_the_boxes_that_make_it)
{
    g_autoptr(OcclusionJudge) judge = occlusion_judge_new(&(Error){0});
    Detection items[] = {{{0, 0, 10, 10}, 0, 1}, {{2, 0, 12, 10}, 0, 1}};
    Photo photo = {.hash = 1, .given_subset = SUBSET_NONE};
    Candidate candidate = {&photo, .found = {items, 2}};
    const struct {
        double score, shift, low, high;
    } cases[] = {{1, 0, 1, 1}, {0.5, 0, 0.2, 0.8}, {1, 30, 0, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        items[1].score = cases[i].score;
        items[1].box = box_transform(items[1].box, 1, 1, cases[i].shift, 0);
        cr_assert(next_weigh_subset(judge, &candidate, 0.5, SUBSET_SEVERE_OVERLAP,
                                    (Settings){0.1, 0.6, 0.3}, &(Error){0}));
        cr_assert(candidate.likelihood >= cases[i].low && candidate.likelihood <= cases[i].high);
    }
}

static void enter(void)
{
    sandbox_enter();
    for (int i = 0; i < 14; i++) {
        g_autofree char *path = g_strdup_printf("photos/%c.jpg", 'a' + i);
        write_photo(path, (View){.seed = i + 1});
    }
}

TestSuite(next, .init = enter, .fini = sandbox_leave);

Test(next, only_picks_are_written_and_none_twice_or_with_its_copy)
{
    write_photo("photos/a-large.jpg", (View){.seed = 1, .width = 320, .height = 240});
    write_photo("photos/b-done.jpg", (View){.seed = 2, .quality = 50});
    write_voc_file("photos/b-done.xml", "160 120", "ripe 5 5 30 30");
    assert_contains(shell_ok("cit-prelabel photos --next 3").out, "labelImg cit-picks/1 ");
    cr_assert_eq(count_listed("--state prelabelled"), 3);
    const Outcome rest = shell_ok("cit-prelabel --next 20");
    assert_contains(rest.err, "still to be corrected: 3.");
    assert_contains(rest.err, "Picked 10 of the 20");
    cr_assert_eq(count_listed("--tag picked=1"), 3);
    assert_photo("photos/b.jpg", "unlabelled", NULL);
}

Test(next, saving_through_the_folder_of_links_labels_the_photo)
{
    shell_ok("mkdir photos/sub && mv photos/b.jpg photos/sub/a.jpg");
    shell_ok("cit-prelabel photos/a.jpg photos/sub --next 2");
    shell_ok("for f in cit-picks/1/*.jpg; do real=$(readlink -f $f); cmp ${f%%jpg}xml "
             "${real%%jpg}xml; done");
    write_voc_file("saved", "160 120", "ripe 5 5 30 30");
    shell_ok("cat saved > cit-picks/1/a-2.xml && cit-ingest");
    cr_assert_eq(count_listed("--state labelled"), 1);
    assert_contains(shell_ok("cit-prelabel --accept cit-picks/1").out, "of 1 photo.");
    cr_assert_eq(count_listed(""), 2);
}

Test(next, a_persons_subset_steers_the_picks)
{
    shell_ok("cit-ingest photos && cit-tag --set subset=clear");
    shell_ok("cit-tag photos/e.jpg --set subset=severe-occlusion");
    const Outcome outcome = shell_ok("cit-prelabel --next 2 --subset severe-occlusion --json");
    g_autoptr(json_t) line = parsed(outcome);
    cr_assert_str_eq(text_at(line, "path"), "photos/e.jpg");
    assert_contains(outcome.err, "Picked 1 of the 2");
}

Test(next, picks_join_train_only_and_a_random_sample_fills_the_rest)
{
    shell_ok("cit-prelabel photos --next 7 && cit-prelabel --accept photos");
    assert_contains(shell_ok("cit-split").err, "`cit-prelabel --next 3 --random`");
    shell_ok("cit-prelabel --next 3 --random && cit-prelabel --accept photos && cit-split");
    cr_assert_eq(count_listed("--tag picked=2 --split val"), 2);
    cr_assert_eq(count_listed("--tag picked=2 --split test"), 1);
    shell_ok(
        "cit-prelabel && cit-prelabel --accept photos && cit-split --new --ratio 1:1:1 --folds 2");
    cr_assert_eq(count_listed("--tag picked=1 --split train"), 7);
    for (int fold = 1; fold <= 2; fold++) {
        shell_ok("cit-export --format voc --tag picked=1 --fold %d --out fold%d", fold, fold);
        shell_ok("test ! -s fold%d/ImageSets/Main/val.txt", fold);
    }
}

Test(next, a_pick_never_shares_a_group_with_val_or_test)
{
    shell_ok("cd photos && mkdir one two && mv a.jpg b.jpg one && mv c.jpg d.jpg two");
    shell_ok("cit-prelabel photos/one/a.jpg --next 1");
    write_voc_file("photos/one/b.xml", "160 120", "");
    write_voc_file("photos/two/c.xml", "160 120", "");
    write_voc_file("photos/e.xml", "160 120", "");
    write_text("parts.csv", "photo,split\nb,val\nc,test\ne,train\n");
    shell_ok("cit-ingest photos && cit-split --from parts.csv --group-by folder");
    assert_contains(shell_ok("cit-prelabel photos/two --next 1").err, "Picked 0 of the 1");
    assert_contains(shell_ok("cit-prelabel --accept photos/one && cit-split").out,
                    "Left out: 1 labelled photo picked for train only");
}

Test(next, a_pick_that_is_labelled_as_a_copy_joins_train_too)
{
    shell_ok("cit-prelabel photos/[ab].jpg --next 2 && mkdir done && cp photos/a.jpg done/x.jpg");
    write_photo("done/y.jpg", (View){.seed = 2, .quality = 60});
    write_voc_file("done/x.xml", "160 120", "ripe 5 5 30 30");
    write_voc_file("done/y.xml", "160 120", "ripe 5 5 30 30");
    shell_ok("cit-ingest done && cit-split --ratio 1:4:4");
    cr_assert_eq(count_listed("--split train"), 2);
}

Test(next, the_folder_of_links_adds_no_photos_and_is_named_once_it_is_cut_off)
{
    shell_ok("cit-prelabel photos --next 2 && cit-prelabel --next 2");
    shell_ok("cit-ingest cit-picks/1 --strict");
    cr_assert_eq(count_listed(""), 14);
    shell_ok("cp -rL cit-picks/2 away && rm -r cit-picks/2 && mv away cit-picks/2");
    assert_contains(shell_ok("cit-ingest 2>&1").out,
                    "cit-picks/2: has label files in place of links");
}
