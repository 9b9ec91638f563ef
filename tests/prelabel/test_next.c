// Which photos --next picks, and where in the split they land.
#include "annotate/prelabel/sampling.h"
#include "tests/prelabel/labelimg.h"
#include "tests/support/listing.h"

enum { POOL = 6 };

typedef struct {
    Photo photos[POOL];
    Candidate candidates[POOL];
    int near[POOL], group[POOL];
} Pool;

static void fill(Pool *pool)
{
    for (int i = 0; i < POOL; i++) {
        pool->photos[i] = (Photo){.state = STATE_UNLABELLED, .hash = i + 1};
        pool->candidates[i] = (Candidate){&pool->photos[i], .likelihood = 1};
        pool->near[i] = pool->group[i] = i;
    }
}

// The picks' indices as digits. The caller frees them.
static char *picks_of(Pool *pool, int wanted, uint64_t seed)
{
    const Dataset dataset = {pool->photos, .photo_count = POOL};
    g_autoptr(GPtrArray) picks =
        candidates_sample(&dataset, pool->near, pool->group, pool->candidates, POOL, wanted, seed);
    char *order = g_malloc0(POOL + 1);
    for (guint i = 0; i < picks->len; i++)
        order[i] = (char)('0' + ((Candidate *)picks->pdata[i] - pool->candidates));
    return order;
}

Test(next_order, every_photo_is_as_likely_as_another)
{
    enum { SEEDS = 1200 };
    Pool pool;
    fill(&pool);
    int first[POOL] = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        g_autofree char *pick = picks_of(&pool, 1, seed);
        first[*pick - '0']++;
    }
    for (int i = 0; i < POOL; i++)
        cr_assert_leq(abs(first[i] - SEEDS / POOL), 50, "photo %d: %d times", i, first[i]);
}

Test(next_order, each_group_gets_its_share_and_each_photo_the_same_chance)
{
    enum { SEEDS = 1200 };
    Pool pool;
    fill(&pool);
    memcpy(pool.group, (int[]){0, 0, 0, 0, 1, 1}, sizeof pool.group);
    int times[POOL] = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        g_autofree char *picks = picks_of(&pool, 3, seed);
        cr_assert_eq(!!strchr(picks, '4') + !!strchr(picks, '5'), 1, "%s", picks);
        for (const char *pick = picks; *pick; pick++)
            times[*pick - '0']++;
    }
    for (int i = 0; i < POOL; i++)
        cr_assert_leq(abs(times[i] - SEEDS / 2), 70, "photo %d: %d times", i, times[i]);
}

Test(next_order, groups_that_have_labels_come_last)
{
    Pool pool;
    fill(&pool);
    memcpy(pool.group, (int[]){0, 0, 1, 1, 2, 2}, sizeof pool.group);
    for (int i = 0; i <= 2; i += 2) {
        pool.photos[i].state = STATE_LABELLED;
        pool.candidates[i].likelihood = 0;
    }
    for (uint64_t seed = 0; seed < 20; seed++) {
        g_autofree char *pick = picks_of(&pool, 1, seed);
        cr_assert(strpbrk(pick, "45"), "%s", pick);
    }
}

Test(next_order, near_duplicates_of_picked_or_labelled_photos_are_passed_over)
{
    Pool pool;
    fill(&pool);
    pool.near[1] = 0;
    pool.near[5] = 2;
    pool.photos[5].state = STATE_LABELLED;
    g_autofree char *picks = picks_of(&pool, POOL, 0);
    cr_assert(strlen(picks) == 3 && strpbrk(picks, "01") && strchr(picks, '3') &&
                  strchr(picks, '4'),
              "%s", picks);
}

Test(next_order, the_likeliest_of_a_subset_come_first)
{
    Pool pool;
    fill(&pool);
    const double likelihoods[POOL] = {0, 0.2, 0.4, 0, 0.6, 1};
    for (int i = 0; i < POOL; i++)
        pool.candidates[i].likelihood = likelihoods[i];
    g_autofree char *picks = picks_of(&pool, POOL, 0);
    cr_assert_str_eq(picks, "5421");
}

// Boxes too small for the leaf network, so that no pixels are needed.
Test(next_order, a_subset_is_as_likely_as_the_boxes_that_make_it)
{
    g_autoptr(OcclusionEstimator) estimator = occlusion_estimator_new(&(Error){0});
    Detection items[] = {{{0, 0, 10, 10}, 0, 1}, {{2, 0, 12, 10}, 0, 1}};
    Photo photo = {.hash = 1, .given_subset = SUBSET_NONE};
    Candidate candidate = {&photo, .found = {items, 2}};
    const struct {
        double score, shift, low, high;
    } cases[] = {{1, 0, 1, 1}, {0.5, 0, 0.2, 0.8}, {1, 30, 0, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        items[1].score = cases[i].score;
        items[1].box = box_transform(items[1].box, 1, 1, cases[i].shift, 0);
        cr_assert(candidate_weigh(estimator, &candidate, 0.5, SUBSET_SEVERE_OVERLAP,
                                  (Settings){0.1, 0.6, 0.3}, &(Error){0}));
        cr_assert(candidate.likelihood >= cases[i].low && candidate.likelihood <= cases[i].high);
    }
}

static void enter(void)
{
    sandbox_enter();
    for (int i = 0; i < 14; i++) {
        g_autofree char *path = g_strdup_printf("photos/%c.jpg", 'a' + i);
        write_photo(path, (PatternView){.seed = i + 1});
    }
}

// The photos' subset is given, so that the picks do not depend on the model.
static Outcome pick_for_train(const char *paths, int count)
{
    shell_ok("cit-ingest %s && cit-tag %s --set subset=clear", paths, paths);
    return shell_ok("cit-prelabel %s --next %d --subset clear", paths, count);
}

TestSuite(next, .init = enter, .fini = sandbox_leave);

Test(next, only_picks_are_written_and_none_twice_or_with_its_copy)
{
    write_photo("photos/a-large.jpg", (PatternView){.seed = 1, .width = 320, .height = 240});
    write_photo("photos/b-done.jpg", (PatternView){.seed = 2, .quality = 50});
    write_voc_file("photos/b-done.xml", "160 120", "ripe 5 5 30 30");
    assert_contains(shell_ok("cit-prelabel photos --next 3").out, "labelImg cit-picks/1 ");
    cr_assert_eq(count_listed("--state prelabelled"), 3);
    const Outcome rest = shell_ok("cit-prelabel --next 20");
    assert_contains(rest.err, "still to be corrected: 3.");
    assert_contains(rest.err, "Picked 10 of the 20");
    cr_assert_eq(count_listed("--tag picked=1"), 3);
    assert_photo("photos/b.jpg", "unlabelled", NULL);
}

Test(next, picks_are_spread_over_the_groups_of_the_split)
{
    shell_ok("cd photos && for f in ab cd ef gh ij kl; do mkdir $f && mv [$f].jpg $f; done");
    write_voc_file("photos/m.xml", "160 120", "");
    write_text("parts.csv", "photo,split\nm,train\n");
    shell_ok("cit-ingest photos && cit-split --from parts.csv --group-by folder");
    shell_ok("cit-prelabel --next 6");
    cr_assert_str_eq(shell_ok("cit-list --tag picked --paths | cut -d/ -f2 | xargs").out,
                     "ab cd ef gh ij kl\n");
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

Test(next, picks_of_a_subset_join_train_only_and_a_random_sample_fills_the_rest)
{
    pick_for_train("photos", 7);
    shell_ok("cit-prelabel --accept photos");
    assert_contains(shell_ok("cit-split").err, "`cit-prelabel --next 3`");
    shell_ok("cit-prelabel --next 3 && cit-prelabel --accept photos && cit-split");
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

Test(next, with_random_the_picks_of_a_subset_join_any_part)
{
    shell_ok("cit-ingest photos && cit-tag --set subset=clear");
    shell_ok("cit-prelabel --next 10 --subset clear --random && cit-prelabel --accept photos");
    shell_ok("cit-split");
    cr_assert_eq(count_listed("--tag picked=1 --split val,test"), 3);
}

Test(next, a_pick_never_shares_a_group_with_val_or_test)
{
    shell_ok("cd photos && mkdir one two && mv a.jpg b.jpg one && mv c.jpg d.jpg two");
    pick_for_train("photos/one/a.jpg", 1);
    write_voc_file("photos/one/b.xml", "160 120", "");
    write_voc_file("photos/two/c.xml", "160 120", "");
    write_voc_file("photos/e.xml", "160 120", "");
    write_text("parts.csv", "photo,split\nb,val\nc,test\ne,train\n");
    shell_ok("cit-ingest photos && cit-split --from parts.csv --group-by folder");
    assert_contains(pick_for_train("photos/two", 1).err, "Picked 0 of the 1");
    assert_contains(shell_ok("cit-prelabel --accept photos/one && cit-split").out,
                    "Left out: 1 labelled photo picked for train only");
}

Test(next, a_pick_that_is_labelled_as_a_copy_joins_train_too)
{
    pick_for_train("photos/[ab].jpg", 2);
    shell_ok("mkdir done && cp photos/a.jpg done/x.jpg");
    write_photo("done/y.jpg", (PatternView){.seed = 2, .quality = 60});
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
