// Wrong turns with the commands that ingest, list, screen, split and export: each names its cause
// and the next step.
#include "tests/ingest/folder.h"
#include "tests/support/dead_ends.h"

static void enter(void)
{
    sandbox_enter();
    for (int i = 0; i < 4; i++) {
        g_autofree char *stem = g_strdup_printf("photos/%d", i);
        write_labelled(stem, i, "ripe 20 10 60 50");
    }
    write_photo("bare/a.jpg", (PatternView){.seed = 9});
    shell_ok("mkdir empty && touch notes.csv");
}

TestSuite(data_dead_ends, .init = enter, .fini = sandbox_leave);

Test(data_dead_ends, without_a_dataset)
{
    static const DeadEnd ends[] = {
        {"cit-status", 1, "`cit-ingest PHOTOS`, go to the folder"},
        {"cit-export --format voc --out out", 1, "`cit-ingest PHOTOS`"},
        {"cit-ingest --json", 2, "`cit-ingest photos/`"},
        {"cit-ingest --labels photos", 2, "`cit-ingest photos/`"},
        {"cit-ingest fotos", 1, "fotos: no such file"},
        {"cit-ingest empty", 1, "name the folder that has them"},
        {"cit-ingest notes.csv", 1, "name the folder that has them"},
        {"cit-ingest photos --db empty", 2, "such as empty/cit.db"},
        {"cit-list --csv --json", 2, "only one of"},
        {"cit-list --csv --paths", 2, "only one of"},
        {"cit-screen --exclude photos", 2, "--exclude REASON PHOTO"},
        {"cit-screen --exclude '' photos", 2, "takes the reason"},
        {"cit-screen --undo --only blur", 2, "are for screening"},
        {"cit-screen --keep photos --min-sharpness 1", 2, "are for screening"},
        {"cit-screen --only blur --max-white 0.1", 2, "--only leaves out"},
        {"cit-screen --only duplicates --labelled", 2, "need no option"},
        {"cit-split --group-by '*_'", 2, "such as '^[^_]+'"},
        {"cit-split 7:2:1", 2, "--ratio 7:2:1"},
        {"cit-split --from lists", 1, "the folder that holds your lists"},
        {"cit-export --format coco --out all.json", 2, "a folder's name"},
        {"cit-export --format coco --out --json", 2, "--out takes a path"},
        {"cit-synth orchard 50", 2, "--count"},
    };
    walk_into(ends, G_N_ELEMENTS(ends));
}

Test(data_dead_ends, without_labels)
{
    static const DeadEnd ends[] = {
        {"cit-split", 1, "`cit-status` names the next step"},
        {"cit-status", 0, "Next: `cit-prelabel`"},
        {"cit-export --format yolo --out out", 1, "unless --state"},
        {"cit-ingest photos --rename-class ripe", 2, "OLD=NEW"},
        {"cit-ingest photos --rename-class rpie=ripe", 2, "no box has the class 'rpie'"},
        {"cit-ingest photos --forget nowhere", 1, "not one of the folders"},
        {"cit-list --state labelled", 0, "No photo fits"},
        {"cit-ingest --labels notes.csv", 0, "notes.csv: no header"},
        {"touch bare/all.json && cit-ingest 2>&1 && rm bare/all.json", 0,
         "all.json: the file is empty"},
        {"cit-ingest empty", 0, "`cit-ingest --forget`"},
        {"cit-ingest --forget empty --forget notes.csv", 0, "Nothing has changed"},
        {"cit-ingest --forget bare/a.jpg", 1, "`cit-screen --exclude REASON PATH`"},
        {"cit-screen --exclude blurred bare && cit-status", 0, "Next: `cit-screen --undo`"},
    };
    shell_ok("cit-ingest bare");
    walk_into(ends, G_N_ELEMENTS(ends));
}

Test(data_dead_ends, a_refused_export_makes_no_split)
{
    static const DeadEnd ends[] = {
        {"cit-export --format yolo --out notes.csv", 1, "choose another place"},
        {"cit-export --format yolo --out out --class pear", 2, "it has: ripe"},
        {"cit-export --format yolo --out out --fold 1", 1, "`cit-split --new --folds K`"},
        {"cit-export --format yolo --out out --state broken", 2, "`cit-check`"},
        {"cit-export --format yolo --out out --state prelabelled", 1, "no photo to export"},
        {"cit-split --counts 9:2:1", 1, "ask for fewer"},
        {"cit-list --paths --class ripe", 0, "photos/3.jpg"},
        {"cit-list --split val", 0, "no split yet; `cit-split`"},
        {"cit-screen -n --only blur,exposure --max-white 0.9", 0, "Would set aside: 0"},
    };
    cr_assert(!strstr(shell_ok("cit-ingest photos --labels photos").err, "no photos"));
    walk_into(ends, G_N_ELEMENTS(ends));
}
