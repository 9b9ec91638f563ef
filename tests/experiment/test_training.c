// cit-train, cit-detect and cit-run from end to end, on tiny rendered scenes.
#include "tests/ingest/folder.h"
#include "tests/support/signals.h"

#include <sys/wait.h>

#define TRAIN "cit-train --weights none --size 64 --batch 4"
#define RESUMABLE TRAIN " --epochs 6"

static void make_dataset(void)
{
    sandbox_enter();
    g_setenv("OMP_NUM_THREADS", "1", TRUE); // at this size, more would only wait for each other
    shell_ok("cit-synth p --count 12 --size 64 && cit-ingest p");
}

TestSuite(training, .init = make_dataset, .fini = sandbox_leave);

Test(training, scores_name_their_precision_and_int8_leaves_the_stored_ones_alone)
{
    assert_contains(shell_ok(TRAIN " --epochs 1").err, "int8 is not the default");
    const char *usual = shell_ok("cit-eval --json").out;
    cr_assert(strstr(usual, "\"bf16\"") || strstr(usual, "\"fp32\""), "%s", usual);
    g_autoptr(json_t) rounded = parsed(shell_ok("cit-eval --precision int8 --json"));
    cr_assert_str_eq(text_at(rounded, "computed_in"), "int8");
    assert_contains(shell_ok("cit-eval --precision fp32").out, "computed in fp32");
    cr_assert_str_eq(shell_ok("cit-eval --json").out, usual);

    assert_contains(shell_ok("cit-detect p --draw d").err, "drawings are in the folder d");
    assert_contains(shell_ok("cit-detect p --precision fp32").out, "computed in fp32");
    assert_contains(shell_ok("cit-detect p --precision int8 --json").out, "\"int8\"");

    const char *note = "calibrated on the photos given";
    cr_assert_not(strstr(shell_ok("cit-detect p --precision int8").err, note));
    assert_contains(shell_ok("cit-detect p --precision int8 --weights runs/*/last.safetensors").err,
                    note);
}

Test(training, resumes_bit_for_bit_after_ctrl_c_and_a_kill_with_the_labels_it_began_with)
{
    shell_ok(RESUMABLE " --name whole --out whole.safetensors");
    FILE *messages = NULL;
    char rest[4096];
    GPid child = start_until(RESUMABLE " --name 'in parts' --out out/parts.safetensors",
                             "epoch   1", &messages);
    cr_assert_eq(end_with(child, SIGINT, messages, rest), 130, "%s", rest);
    assert_contains(rest, "cit-train --resume --name 'in parts'");
    assert_contains(shell_ok("cit-eval").out, "Run whole");
    assert_contains(shell_ok("cit-eval --run 'in parts'").out, "(unfinished)");

    shell_ok("sed -i s/unripe/green/ p/*.xml && mv p/scene0001.jpg p/z.jpg && mv p/scene0001.xml "
             "p/z.xml");
    child = start_until("cit-train --resume", "epoch   4", &messages);
    cr_assert_eq(end_with(child, SIGKILL, messages, rest), 128 + SIGKILL, "%s", rest);
    cr_assert_eq(shell("cit-train --resume --epochs 7").status, 2);
    shell_ok(RESUMABLE
             " --name 'in parts' --resume && cmp whole.safetensors out/parts.safetensors");

    cr_assert_eq(query_number("SELECT count(*) FROM run_points"), 2 * 6);
    assert_contains(shell_ok("cit-train --resume").out, "had already finished");
    g_autoptr(json_t) scores = parsed(shell_ok("cit-eval --json"));
    cr_assert_str_eq(text_at(scores, "run"), "in parts");
    cr_assert_gt(number_at(scores, "relabelled_in_training"), 0);
}

Test(training, ctrl_c_saves_although_it_has_ended_the_reader_of_the_messages)
{
    FILE *messages = NULL;
    const GPid child = start_until(TRAIN " --epochs 1000", "Model n", &messages);
    fclose(messages);
    kill(child, SIGINT);
    kill(child, SIGCONT);
    int status = 0;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert(WIFEXITED(status) && WEXITSTATUS(status) == 130, "%x", status);
    shell_ok("test -s runs/run-1/last.safetensors");
}

Test(training, a_second_signal_ends_it_at_once)
{
    FILE *messages = NULL;
    char rest[4096];
    const GPid child = start_until(TRAIN " --epochs 1000", "Model n", &messages);
    // A handler would run on a thread that computes, which oneDNN 2 does not survive.
    shell_ok("caught=$(awk '/^SigCgt/ {print $2}' /proc/%d/status) && [ $((0x$caught & %d)) = 0 ]",
             child, 1 << (SIGINT - 1) | 1 << (SIGTERM - 1));
    kill(child, SIGINT);
    cr_assert_geq(end_with(child, SIGTERM, messages, rest), 128 + SIGINT, "%s", rest);
    cr_assert_not(strstr(rest, "Stopped and saved"), "%s", rest);
    assert_contains(shell("cit-report").err, "run run-1 has not finished; go on with");

    shell_ok("rm -r runs");
    const GPid again =
        start_until("cit-train --resume", "no runs/run-1/last.safetensors", &messages);
    cr_assert_eq(end_with(again, SIGKILL, messages, rest), 128 + SIGKILL, "%s", rest);
}

Test(training, copies_are_scored_and_listed_once)
{
    shell_ok(TRAIN " --epochs 1 && cp p/scene0001.jpg p/twin.jpg && cp p/scene0001.xml p/twin.xml "
                   "&& cit-split");
    assert_contains(shell_ok("cit-eval --split all").out, "Left out: 1 photo with a copy that is");
    const char *listed = shell_ok("cit-report --split all --errors --json").out;
    assert_contains(listed, "p/scene0001.jpg");
    cr_assert_not(strstr(listed, "twin"), "%s", listed);
}

Test(training, two_trainers_never_share_a_run)
{
    FILE *messages = NULL;
    char rest[4096];
    const GPid child = start_until(TRAIN " --epochs 1000 --name a", "Starting run a", &messages);
    const Outcome resumed = shell("cit-train --resume"), named = shell(TRAIN " --name A");
    cr_assert_eq(end_with(child, SIGTERM, messages, rest), 130, "%s", rest);
    assert_contains(resumed.err, "being trained by another");
    assert_contains(named.err, "already a run 'a'");
    assert_contains(shell("rm p/scene000*.jpg && cit-train --resume").err, "has gone since run a");
}

Test(training, photos_that_an_ancestor_saw_are_not_scored_and_a_subset_run_is_not_current)
{
    shell_ok("seq -f scene%%04g,train 1 8 | sed '1i photo,split' >a.csv"
             " && seq -f scene%%04g,test 9 12 >>a.csv && cit-split --from a.csv");
    shell_ok(TRAIN " --epochs 1 --out first.safetensors");
    shell_ok("sed -i 's/\\([12]\\),train/\\1,test/' a.csv && cit-split --new --from a.csv");
    shell_ok("cit-train --weights first.safetensors --size 64 --epochs 1");
    write_text("subsets.csv", "photo,subset\nscene0003,clear\nscene0004,clear\nscene0009,clear\n");
    g_autoptr(json_t) subset = parsed(
        shell_ok("cit-tag --from subsets.csv >&2 && " TRAIN " --epochs 1 --subset clear --json"));
    cr_assert_eq(number_at(subset, "train_photos"), 2);

    g_autoptr(json_t) scores = parsed(shell_ok("cit-eval --json"));
    cr_assert_str_eq(text_at(scores, "run"), "run-2");
    cr_assert_eq(number_at(scores, "photos"), 4);
    cr_assert_eq(number_at(scores, "leaked"), 2);
    // Detections are stored, so the weights are not needed again.
    g_autoptr(json_t) again = parsed(shell_ok("rm -r runs && cit-eval --json"));
    cr_assert(json_equal(scores, again));
}

Test(training, the_whole_run_gives_weights_that_detect_anywhere)
{
    g_autoptr(json_t) report =
        parsed(shell_ok("rm cit.db && cit-run p --minutes 0.01 --size 64 --weights none --json"));
    cr_assert_eq(json_array_size(json_object_get(report, "bands")), 15);
    assert_contains(shell_ok("cat runs/run-1/report.html").out, "Loss in training");
    assert_contains(shell_ok("cit-detect p").out, "all 12 photos");

    shell_ok(
        "mkdir -p new/a new/b && cp p/scene0001.jpg new/a/1.jpg && cp p/scene0002.jpg new/b/1.jpg"
        " && echo junk >new/bad.jpg && rm cit.db");
#define DETECT "cit-detect --weights runs/run-1/best.safetensors --precision fp32"
    const Outcome outcome = shell_ok(DETECT " new --conf 0 --draw new/drawn --json");
    assert_contains(outcome.err, "bad.jpg");
    g_autoptr(json_t) first = parsed(outcome);
    cr_assert_str_eq(text_at(first, "path"), "new/a/1.jpg");
    cr_assert_eq(number_at(first, "width"), 64);
    const json_t *box = json_array_get(json_object_get(first, "boxes"), 0);
    assert_contains(text_at(box, "class"), "ripe");
    cr_assert_lt(number_at(box, "xmin"), number_at(box, "xmax"));
    shell_ok("test -s new/drawn/a/1.jpg && test -s new/drawn/b/1.jpg");

    shell_ok(DETECT
             " new --conf 0 --heatmap hot && " DETECT " new --conf 1 --heatmap cold"
             " && test -s cold/a/1.jpg && test -s hot/a/1.jpg && ! cmp hot/a/1.jpg cold/a/1.jpg");
    cr_assert_eq(shell(DETECT " new --draw hot --heatmap hot/").status, 2);

    assert_contains(shell_ok(DETECT " new --draw new/drawn").out, "all 2 photos");
    cr_assert_eq(shell(DETECT " new --strict").status, 1);
    assert_contains(shell(DETECT " new --draw p").err, "holds files that cit did not write");
    assert_contains(shell(DETECT " new/drawn --draw new/drawn").err, "could replace it");
    shell_ok("cp p/scene0003.jpg new/drawn/a/1.jpg");
    assert_contains(shell(DETECT " new --draw new/drawn").err, "cit did not write this file");
    assert_contains(shell("cit-detect new").err, "starter model");
}

Test(training, a_weights_file_scores_as_its_run_does_and_stores_nothing)
{
    shell_ok("rm cit.db && mkdir labels && mv p/*.xml labels"
             " && cit-run p --labels labels --size 128 --epochs 1 --out copy.safetensors");
    const int64_t stored = query_number("SELECT count(*) FROM run_detections");
    cr_assert_gt(stored, 0);
    g_autoptr(json_t) file =
        parsed(shell_ok("cit-eval --weights copy.safetensors --split train --conf 0.1 --json"));
    cr_assert_eq(query_number("SELECT count(*) FROM run_detections"), stored);
    g_autoptr(json_t) run = parsed(shell_ok("cit-eval --split train --conf 0.1 --json"));
    cr_assert_str_eq(text_at(file, "run"), "copy.safetensors");
    cr_assert_gt(number_at(run, "map50"), 0);
    cr_assert_float_eq(number_at(file, "map50"), number_at(run, "map50"), 1e-6);

    g_autoptr(json_t) elsewhere = parsed(
        shell_ok("cit-ingest p --labels labels --db b.db >&2"
                 " && cit-report --db b.db --weights copy.safetensors --html b.html --json"));
    cr_assert_eq(number_at(elsewhere, "leaked"), number_at(run, "photos"));
    g_autoptr(json_t) renamed =
        parsed(shell_ok("cit-ingest --rename-class ripe=a --rename-class unripe=b >&2 && cit-eval"
                        " --weights copy.safetensors --split train --conf 0.1 --json"));
    cr_assert_float_eq(number_at(renamed, "map50"), number_at(run, "map50"), 1e-6);
    assert_contains(shell("sed -i 's/ripe/pear/' labels/*.xml"
                          " && cit-eval --db b.db --weights copy.safetensors")
                        .err,
                    "none of its classes");
}

Test(training, copies_of_what_earlier_weights_trained_on_are_not_scored)
{
    for (int i = 1; i <= 6; i++) {
        g_autofree char *stem = g_strdup_printf("q/%c", 'a' + i - 1);
        write_labelled(stem, i, "ripe 20 10 60 50");
    }
    write_text("first.csv", "photo,split\na,train\nb,train\nc,val\nd,test\n");
    shell_ok("rm cit.db && cit-ingest q && cit-split --from first.csv && " TRAIN " --epochs 1");
    write_photo("q/smaller.jpg", (PatternView){.seed = 1, .width = 80, .height = 60});
    write_voc_file("q/smaller.xml", "80 60", "ripe 10 5 30 25");
    write_photo("q/poorer.jpg", (PatternView){.seed = 2, .quality = 60});
    write_voc_file("q/poorer.xml", "160 120", "ripe 20 10 60 50");
    shell_ok("cp q/f.jpg q/twin.jpg && cp q/f.xml q/twin.xml");
    write_text("second.csv",
               "photo,split\ne,train\nf,val\ntwin,val\npoorer,val\nsmaller,test\nd,test\n");
    shell_ok("cit-split --new --from second.csv");
#define FIRST " --weights runs/run-1/best.safetensors"
    g_autoptr(json_t) child = parsed(shell_ok("cit-train --size 64 --epochs 1 --json" FIRST));
    cr_assert_eq(number_at(child, "val_photos"), 1);
    // The last dataset has never held the originals.
    shell_ok("mkdir r && cp q/d.* q/smaller.* r && cit-ingest r --db r.db");
    static const char *const ways[] = {"", FIRST, FIRST " --db r.db"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autoptr(json_t) scores = parsed(shell_ok("cit-eval --json%s", ways[i]));
        cr_assert_eq(number_at(scores, "photos"), 1);
        cr_assert_eq(number_at(scores, "leaked"), 1);
    }
}
