#include "tests/support/listing.h"

TestSuite(synth, .init = sandbox_enter, .fini = sandbox_leave);

Test(synth, the_seed_decides_the_files_and_the_threads_do_not)
{
    shell_ok(
        "cit-synth a --count 4 --size 96 && OMP_NUM_THREADS=1 cit-synth b --count 4 --size 96");
    shell_ok("diff -r -x '.*' a b");
    shell_ok(
        "cit-synth b --count 4 --size 96 --seed 2 && ! cmp -s a/scene0001.jpg b/scene0001.jpg");
}

Test(synth, scenes_fill_every_subset_and_make_no_groups)
{
    ingest_scenes(40);
    assert_contains(shell_ok("cit-tag --strict --json --from photos/hidden-shares.csv").out,
                    "\"unknown\": 0, \"empty\": 2}");
    static const char *const filters[] = {"--subset clear", "--subset occlusion",
                                          "--subset severe-occlusion", "--subset overlap",
                                          "--subset severe-overlap"};
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
        cr_assert_geq(count_listed(filters[i]), 3, "%s", filters[i]);
    assert_contains(shell_ok("cit-split").out, "40 photos, each on its own");
}

Test(synth, replaces_its_own_files_and_nobody_elses)
{
    shell_ok("cit-synth a --count 3 --size 64 && echo mine >a/notes.txt && cit-synth a --count 2 "
             "--size 64");
    shell_ok("test -e a/notes.txt && test ! -e a/scene0003.jpg");

    write_text("a/scene0003.xml", "mine");
    assert_contains(shell("cit-synth a --count 3 --size 64").err,
                    "scene0003.xml: cit did not write");
    write_text("a/scene0001.xml", "edited");
    assert_contains(shell("cit-synth a --count 1 --size 64").err, "scene0001.xml: changed since");
    cr_assert_str_eq(shell_ok("cat a/scene0001.xml a/scene0003.xml && test -s a/scene0002.jpg").out,
                     "editedmine");
}
