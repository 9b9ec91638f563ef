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
        {"cit-detect empty", 1, "name photos"},
        {"cit-detect p --db gone.db", 1, "leave --db out"},
        {"cit-detect p --run first", 1, "no dataset here"},
        {"cit-detect p --run first --weights m", 2, "choose one"},
        {"cit-detect p --weights empty", 1, "runs/NAME/best.safetensors"},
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
        {"cit-train --fold 1", 1, "--folds K"},
        {"cit-study repeats --folds", 1, "--folds K"},
        {"cit-report --figures p", 1, "give --figures a new folder"},
        // Nothing above has made a split, which would stand in this one's way.
        {"cit-split --folds 2 && cit-train --subset empty", 1, "no labelled fruit in the subset"},
    };
    shell_ok("cit-ingest p");
    walk_into(ends, G_N_ELEMENTS(ends));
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
        {"cit-train --resume", 1, "run lost has lost its weights"},
    };
    shell_ok("export OMP_NUM_THREADS=1 && cit-ingest p && cit-study repeats --seeds 2 --name s" TINY
             " && cit-train --name lost" TINY " && rm -r runs/lost");
    walk_into(ends, G_N_ELEMENTS(ends));
}
