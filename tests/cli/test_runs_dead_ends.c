// Wrong turns with the commands that train, score and detect: each names its cause and the next
// step, before any long work.
#include "tests/support/dead_ends.h"

#define TINY " --device cpu --size 64 --epochs 1"

static void enter(void)
{
    sandbox_enter();
    shell_ok("cit-synth p --count 8 --size 64 && mkdir empty && echo mine >notes.txt");
}

TestSuite(runs_dead_ends, .init = enter, .fini = sandbox_leave);

Test(runs_dead_ends, without_a_dataset)
{
    static const DeadEnd ends[] = {
        {"cit-train", 1, "`cit-ingest PHOTOS`"},
        {"cit-eval", 1, "`cit-ingest PHOTOS`"},
        {"cit-report --html r.html", 1, "`cit-ingest PHOTOS`"},
        {"cit-study subsets", 1, "`cit-ingest PHOTOS`"},
        {"cit-run", 2, "name the folder"},
        {"cit-run p --labels gone", 1, "gone: no such"},
        {"cit-run p --device gpu", 2, "cpu"},
        {"cit-run p --name ../up", 2, "no slash"},
        {"cit-run p --weights notes.txt", 1, "not a safetensors file"},
        {"cit-run p --weights run-1", 1, "runs/NAME/best.safetensors"},
        {"cit-run p --out notes.txt", 1, "not a cit model"},
        {"cit-run p --out notes.txt/a/m.safetensors", 1, "cannot write there"},
        {"cit-run p --html notes.txt/r.html", 1, "cannot write there"},
        {"cit-run p --figures notes.txt/f", 1, "cannot write there"},
        {"cit-run p --html --csv", 2, "--html takes a path"},
        {"cit-eval run-1", 2, "--run NAME"},
        {"cit-eval --detections gone", 1, "gone: no such file or folder"},
        {"cit-eval --coco notes.txt", 2, "go with --detections"},
        {"cit-eval --detections empty --precision int8", 2, "scored as they are"},
        {"cit-report r.html", 2, "--html FILE"},
        {"cit-report --errors --csv --by folder", 2, "without --errors"},
        {"cit-report --compare a --weights b", 2, "--compare takes runs"},
        {"cit-detect empty", 1, "no photos"},
        {"cit-detect p --db gone.db", 1, "leave --db out"},
        {"cit-detect p --run first", 1, "no dataset here"},
        {"cit-detect p --run first --weights m", 2, "choose one"},
        {"cit-detect p --weights empty", 1, "a folder, not a file"},
        {"cit-export --format onnx --out empty", 2, "such as fruit.onnx"},
        {"cit-train --size 640x480", 2, "to 8192"},
        {"cit-report --csv r.csv", 2, ">FILE"},
        {"cit-study repeats --minutes 1", 2, "--epochs in place of --minutes"},
        {"cit-study --vary lr=0.1", 2, "two values or more"},
        {"cit-study --vary speed=1,2", 2, "no setting 'speed'"},
        {"cit-study --vary lr=0.1,1e-1", 2, "listed twice"},
        {"cit-study --vary seed=1,2", 2, "--seeds N"},
        {"cit-study --vary size=64,65", 2, "a multiple of"},
        {"cit-study ablation --vary gcfm=on,off", 2, "leave out"},
        {"cit-train --lr fast", 2, "--lr takes a number"},
        {"cit-train --model s --optimiser muon", 2, "muon is for model n"},
        {"cit-train --settings notes.txt", 2, "notes.txt: line 1"},
        {"cit-runs", 1, "`cit-ingest PHOTOS`"},
        {"cit-runs run-1", 2, "--use NAME"},
        {"cit-detect p --draw ''", 2, "--draw takes a path"},
        {"cit-detect p --draw a --heatmap ./a/", 2, "a folder of their own"},
        {"cit-detect p --draw a --heatmap p", 1, "draw in a new folder"},
    };
    walk_into(ends, G_N_ELEMENTS(ends));
}

Test(runs_dead_ends, before_any_run)
{
    static const DeadEnd ends[] = {
        {"cit-report", 1, "no run yet; make one with `cit-train`"},
        {"cit-train --resume", 1, "no run to resume"},
        {"cd empty && cit-report", 1, "there is ../cit.db"},
        {"cit-study --name typo", 1, "no study 'typo'"},
        {"cit-runs --use typo", 1, "no run yet"},
        {"cit-runs --remove starter", 1, "built into cit"},
        {"cit-train --fold 1", 1, "--folds K"},
        {"cit-study repeats --folds", 1, "--folds K"},
        {"cit-report --figures p", 1, "give --figures a new folder"},
        // Nothing above has made a split, which would stand in this one's way.
        {"cit-split --folds 2 && cit-train --subset empty", 1, "no labelled fruit in the subset"},
    };
    shell_ok("cit-ingest p");
    walk_into(ends, G_N_ELEMENTS(ends));
}

Test(runs_dead_ends, a_study_lists_only_the_options_that_it_takes)
{
    const char *help = shell_ok("cit-study --help").out;
    assert_contains(help, "--epochs=N");
    cr_assert(!strstr(help, "--minutes") && !strstr(help, "--out"), "%s", help);
}

Test(runs_dead_ends, with_too_few_photos_for_three_parts)
{
    const Outcome one = shell("cit-synth few --count 1 --size 64 && cit-run few" TINY);
    cr_assert_eq(one.status, 1);
    assert_contains(one.err, "has 1 labelled photo; label more, or find fruit without training");
    const Outcome two = shell_ok("export OMP_NUM_THREADS=1 && cp p/scene0002.* few && cit-split "
                                 "--ratio 1:1 >/dev/null && cit-run few --size 64 --epochs 1");
    cr_assert(g_str_has_prefix(two.out, "Run run-1 on val"), "%s", two.out);
    assert_contains(two.err, "run run-1, on 1 photo with");
    const char *reason = strstr(two.err, "Using the CPU");
    cr_assert_not(reason && strstr(reason + 1, "Using the CPU"), "%s", two.err);
}

Test(runs_dead_ends, with_runs)
{
    static const DeadEnd ends[] = {
        {"cit-train --out runs/s-all/best.safetensors", 1, "belongs to a run"},
        {"cit-train --name S", 1, "already a study"},
        {"cit-study repeats --name lost", 1, "already a run"},
        {"cit-eval --run s", 1, "`cit-report --compare s`"},
        {"cit-eval --run runs/s-all/best.safetensors", 1, "give it as --weights"},
        {"cit-report --by occlusion,class", 2, "give it alone"},
        {"cit-report --by weather", 2, "`cit-tag --set KEY=VALUE`"},
        {"cit-report", 1, "run lost has lost its weights"},
        {"cit-detect p", 1, "run lost has lost its weights"},
        {"cit-runs --use lost", 1, "lost its weights"},
        {"cit-train --name Starter", 1, "already a run"},
        {"cit-train --resume", 1, "run lost has lost its weights"},
    };
    shell_ok("export OMP_NUM_THREADS=1 && cit-ingest p && cit-study repeats --seeds 2 --name s" TINY
             " && cit-train --name lost" TINY " && rm -r runs/lost");
    walk_into(ends, G_N_ELEMENTS(ends));

    static const DeadEnd moved[] = {
        {"cit-eval --run s-all", 1, "name their new folder to `cit-ingest`"},
        {"cit-train" TINY, 1, "name their new folder to `cit-ingest`"},
    };
    shell_ok("mv p q");
    walk_into(moved, G_N_ELEMENTS(moved));
}
