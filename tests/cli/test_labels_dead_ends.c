// Wrong turns with cit-prelabel, cit-review and cit-tag: each names its cause and the next step.
#include "tests/ingest/folder.h"
#include "tests/support/dead_ends.h"

static void enter(void)
{
    sandbox_enter();
    write_photo("photos/a.jpg", (PatternView){.seed = 1});
    write_photo("photos/b.jpg", (PatternView){.seed = 2});
    shell_ok("mkdir empty && touch walk.mp4");
}

TestSuite(labels_dead_ends, .init = enter, .fini = sandbox_leave);

Test(labels_dead_ends, without_a_dataset)
{
    static const DeadEnd ends[] = {
        {"cit-prelabel", 1, "`cit-ingest PHOTOS`"},
        {"cit-review", 1, "`cit-ingest PHOTOS`"},
        {"cit-tag", 1, "`cit-ingest PHOTOS`"},
        {"cit-prelabel --accept photos", 1, "no dataset here"},
        {"cit-prelabel fotos", 1, "fotos: no such file"},
        {"cit-prelabel photos --out drafts --weights gone", 1, "gone"},
        {"cit-prelabel photos --run first", 1, "no dataset"},
        {"cit-prelabel empty --out drafts", 1, "photos there"},
        {"cit-prelabel photos --out photos/a.jpg", 1, "cannot make this folder"},
        {"cit-prelabel --accept", 2, "the photos that you have checked"},
        {"cit-prelabel --accept photos --next 2", 2, "paths only"},
        {"cit-prelabel --accept photos --device cpu", 2, "paths only"},
        {"cit-prelabel --subset clear", 2, "--next N"},
        {"cit-prelabel --next 0", 2, "from 1"},
        {"cit-prelabel --seed 1", 2, "--next"},
        {"cit-prelabel --class ' '", 2, "takes a name"},
        {"cit-prelabel --class ripe_occ70", 2, "ends in a fraction"},
        {"cit-prelabel photos --class orange,lemon", 2, "one name"},
        {"cit-prelabel photos --class orange --class lemon", 2, "one name"},
        {"cit-prelabel walk.mp4", 1, "walk.mp4: a video"},
        {"cit-prelabel photos --device cuda:99", 1, "cuda"},
        {"cit-tag weather=rain", 2, "--set weather=rain"},
        {"cit-tag --explain a --explain b", 2, "one photo"},
        {"cit-tag --set class=lemon", 2, "--rename-class"},
        {"cit-review photos", 2, "`cit-ingest photos`"},
        {"cit-review --port 70000", 2, "65535"},
        {"cit-tag shares.csv", 2, "--from shares.csv"},
        {"cit-tag --csv --json", 2, "choose one"},
        {"cit-tag --set rain", 2, "KEY=VALUE"},
        {"cit-tag --set =rain", 2, "cannot name a tag"},
        {"cit-tag --set split=test", 2, "not a tag"},
        {"cit-tag --set occ=0.5", 2, "titled occlusion"},
        {"cit-tag --set subset=hard", 2, "severe-occlusion"},
    };
    walk_into(ends, G_N_ELEMENTS(ends));
}

Test(labels_dead_ends, without_labels)
{
    static const DeadEnd ends[] = {
        {"cit-tag", 0, "`cit-status`"},
        {"cit-tag --csv", 0, "no boxes"},
        {"cit-tag --state labelled", 0, "No photo fits"},
        {"cit-tag --sheet s.jpg", 1, "`cit-status`"},
        {"cit-tag --sheet photos/s.jpg", 1, "outside the folder 'photos'"},
        {"cit-tag --explain photos/a.jpg", 1, "`cit-status`"},
        {"cit-tag --set site=A --set occlusion=0.3", 1, "`cit-prelabel`"},
        {"cit-tag --set site=A --explain nobody", 1, "`cit-list`"},
        {"cit-tag --set site=A --sheet nowhere/s.jpg", 1, "another folder"},
        {"cit-tag --set site=A photos/a.jpg photos/a.xml", 1, "a.xml: no photo"},
        {"cit-tag --from gone.csv", 1, "`cit-tag --csv`"},
        {"cit-list --tag site", 2, "has no tag"},
        {"cit-prelabel --accept photos", 0, "None of these photos is prelabelled"},
        {"cit-prelabel --accept empty", 1, "`cit-list`"},
        {"cit-prelabel empty --out drafts", 1, "photos there"},
        {"cit-prelabel --out drafts --run first", 1, "no run"},
        {"cit-prelabel --out photos/a.jpg", 1, "cannot make this folder"},
    };
    shell_ok("cit-ingest photos");
    walk_into(ends, G_N_ELEMENTS(ends));
    cr_assert_str_eq(shell_ok("cit-tag --set site=A").out,
                     "Changed fractions: 0, subsets: 0, tags: 2.\n");
}
