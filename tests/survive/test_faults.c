// Each command that writes is killed, runs out of room, meets a second copy of itself and finds its
// folder read-only. Run again, it must leave what an undisturbed run leaves.
// The steps at which that happens are seeded; CIT_EVERY_STEP=1 tries them all.
#include "base/random.h"
#include "db/sql.h"
#include "tests/support/sandbox.h"

#include <linux/capability.h>
#include <signal.h>
#include <sys/prctl.h>

#define SCENES "cit-synth p --count 10 --size 64"
#define INGESTED SCENES " && cit-ingest p && cit-tag --set site=A p/scene0001.jpg"
#define TRAIN "cit-train --weights none --size 64 --batch 4"
#define TRAINED INGESTED " && " TRAIN " --epochs 1"

// GLib writes NAME.XXXXXX and renames it, so a kill can leave one such file. A run clears the
// drafts of its weights, which this does not match.
#define TEMPORARY "-regextype posix-extended -regex '.*\\.[a-z]+\\.[A-Z0-9]{6}'"

enum { FEW_STEPS = 6 }; // are all tried

typedef struct {
    const char *before;  // makes the folder that it starts from
    const char *command; // one program
    const char *again;   // how a person carries on, if not with the same command
    const char *busy;    // a pattern for what it may say to a second copy, if that does not wait
    bool slow;           // so fewer steps are tried
    bool adds;           // each run does more, so a second copy has no one right result
    bool script;         // `command` is a script, which preloads $FAULTS into one program
} Story;

static const char *not_compared = ""; // more tests for find

static void set_up(void)
{
    sandbox_enter();
    g_setenv("OMP_NUM_THREADS", "1", TRUE);                     // so that steps come in one order
    g_setenv("ASAN_OPTIONS", "verify_asan_link_order=0", TRUE); // fault.so comes before it
}

TestSuite(faults, .init = set_up, .fini = sandbox_leave);

static void start_afresh(void)
{
    shell_ok("rm -rf work second && cp -a start work");
}

static Outcome run_with(const Story *story, const char *fault, int step)
{
    start_afresh();
    g_autofree char *quoted = g_shell_quote(fault);
    return shell("cd work && FAULT=%s FAULT_STEP=%d %s=\"$CIT_BIN/../faults.so\" %s", quoted, step,
                 story->script ? "FAULTS" : "LD_PRELOAD", story->command);
}

static void describe_database(GString *text)
{
    static const char *const counts[] = {
        "SELECT count(*) FROM revisions",      "SELECT count(*) FROM given_tags",
        "SELECT count(*) FROM exclusions",     "SELECT count(*) FROM splits",
        "SELECT count(*) FROM runs",           "SELECT count(*) FROM run_points",
        "SELECT count(*) FROM run_detections", "SELECT count(*) FROM pragma_foreign_key_check"};
    Error error;
    g_autoptr(Db) db = db_open("work/cit.db", DB_EXISTING, &error);
    cr_assert(db, "%s", error.message);
    cr_assert(db_run(db, "SELECT integrity_check = 'ok' FROM pragma_integrity_check"));
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        g_string_append_printf(text, "%s: %ld\n", counts[i], (long)db_run(db, counts[i]));
    cr_assert(db_ok(db, &error), "%s", error.message);
    // Boxes are numbered as they come in, which two runs may do in another order than one.
    g_string_append(
        text,
        shell_ok("cd work && cit-list --json >../list && sed 's/, \"id\": [0-9]*}/}/g' ../list")
            .out);
}

// Writes down the files and the dataset. A run's checkpoint, log and curves hold times, so they
// vary.
static void describe(const char *file)
{
    g_autoptr(GString) text =
        g_string_new(shell_ok("cd work && find . -type f ! -name 'cit.db*' ! -name 'last.*'"
                              " ! -name log.txt ! -name curves.csv ! -name record.json"
                              " %s -exec cksum {} + | sort -k3",
                              not_compared)
                         .out);
    if (g_file_test("work/cit.db", G_FILE_TEST_EXISTS))
        describe_database(text);
    cr_assert(
        g_file_set_contents_full(file, text->str, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, NULL));
}

static void assert_as_expected(const char *fault, int step)
{
    describe("found");
    const Outcome difference = shell("diff expected found");
    cr_assert_eq(difference.status, 0, "after %s at step %d:\n%s", fault, step, difference.out);
}

static void carry_on(const Story *story, const char *fault, int step)
{
    const Outcome next = shell("cd work && %s", story->again ? story->again : story->command);
    cr_assert_eq(next.status, 0, "after %s at step %d:\n%s", fault, step, next.err);
    if (g_str_equal(fault, "a kill"))
        shell_ok("test $(find work %s -print -delete | wc -l) -le 1", TEMPORARY);
    assert_as_expected(fault, step);
}

// These three say whether the step was reached: files that are a moment old may save cit a write.
static bool kill_at(const Story *story, int step)
{
    const Outcome outcome = run_with(story, "kill", step);
    const bool struck = strstr(outcome.err, "struck");
    cr_assert_eq(outcome.status, struck ? 128 + SIGKILL : 0, "step %d: %s", step, outcome.err);
    carry_on(story, "a kill", step);
    return struck;
}

static bool fill_disk_at(const Story *story, int step)
{
    const Outcome outcome = run_with(story, "full", step);
    if (outcome.status == 0) {
        assert_as_expected("a success on a full disk", step);
    } else {
        cr_assert(outcome.status == 1 &&
                      (strstr(outcome.err, "has room") || strstr(outcome.err, "No space left")),
                  "step %d gave %d: %s", step, outcome.status, outcome.err);
        carry_on(story, "a full disk", step);
    }
    return strstr(outcome.err, "struck");
}

// The second copy shares stderr with the first, so shell() waits for both.
static bool start_second_at(const Story *story, int step)
{
    g_autofree char *second = g_strdup_printf("%s >/dev/null; echo $? >../second", story->command);
    const Outcome outcome = run_with(story, second, step);
    const bool struck = strstr(outcome.err, "struck");
    const int other = struck ? shell("exit $(cat second)").status : 0;
    const bool one_gave_way = outcome.status + other == 1 && story->busy &&
                              g_regex_match_simple(story->busy, outcome.err, 0, 0);
    cr_assert(outcome.status + other == 0 || one_gave_way, "step %d gave %d and %d: %s", step,
              outcome.status, other, outcome.err);
    assert_as_expected("a second copy", step);
    return struck;
}

// One step from each of `tries` equal stretches.
static void try_steps(const Story *story, bool (*strike)(const Story *, int), int steps, int tries,
                      Random *random)
{
    if (g_getenv("CIT_EVERY_STEP") || steps <= FEW_STEPS)
        tries = steps;
    else if (story->slow)
        tries = (tries + 1) / 2;
    int struck = 0;
    for (int i = 0; i < tries; i++) {
        const int first = i * steps / tries, end = (i + 1) * steps / tries;
        struck += strike(story, 1 + first + random_below(random, end - first));
    }
    cr_assert_gt(struck, 0);
}

static void try_read_only(const Story *story)
{
    // Root's children then heed permissions too. For anyone else this fails, and is not needed.
    prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
    start_afresh();
    describe("before");
    const Outcome outcome = shell("chmod -R a-w work && cd work && %s", story->command);
    shell_ok("chmod -R u+w work");
    cr_assert(outcome.status == 1 && (strstr(outcome.err, "Permission denied") ||
                                      strstr(outcome.err, "may be written")),
              "read-only gave %d: %s", outcome.status, outcome.err);
    describe("found");
    shell_ok("diff before found >&2");
    carry_on(story, "a read-only folder", 0);
}

static int run_undisturbed(const Story *story)
{
    shell_ok("mkdir start && cd start && %s", story->before);
    const Outcome outcome = run_with(story, "", 0);
    const char *count = g_strrstr(outcome.err, "steps: ");
    cr_assert(outcome.status == 0 && count, "%s", outcome.err);
    describe("expected");
    return (int)g_ascii_strtoll(count + strlen("steps: "), NULL, 10);
}

static void survive(Story story)
{
    const int steps = run_undisturbed(&story);
    Random random = {g_str_hash(story.command)};
    try_steps(&story, kill_at, steps, 4, &random);
    try_steps(&story, fill_disk_at, steps, 3, &random);
    if (!story.adds)
        try_steps(&story, start_second_at, steps, 2, &random);
    try_read_only(&story);
}

Test(faults, synth)
{
    survive((Story){"cit-synth p --count 2 --size 64 --seed 2 && echo mine >p/notes.txt",
                    "cit-synth p --count 3 --size 64", .busy = "another cit is writing"});
}

Test(faults, first_ingest)
{
    survive((Story){SCENES, .command = "cit-ingest p"});
}

Test(faults, later_ingest)
{
    survive((Story){INGESTED " && mv p/scene0001.jpg p/moved.jpg && mv p/scene0001.xml p/moved.xml"
                             " && cp p/scene0003.xml p/scene0002.xml && rm p/scene0004.*",
                    .command = "cit-ingest --rename-class unripe=green"});
}

Test(faults, tag)
{
    survive((Story){INGESTED, .command = "cit-tag --from p/hidden-shares.csv"});
}

Test(faults, screen)
{
    survive((Story){INGESTED " && cp p/scene0002.jpg p/copy.jpg", .command = "cit-screen"});
}

Test(faults, split)
{
    survive((Story){INGESTED, "cit-split --folds 2", .busy = "run this again"});
}

Test(faults, train)
{
#define NAMED TRAIN " --epochs 2 --name a --out a.safetensors"
    survive((Story){INGESTED " && cit-split", NAMED, "cit-train --resume || " NAMED,
                    "already a run 'a'", .slow = true});
}

Test(faults, study)
{
    survive((Story){INGESTED " && cit-split",
                    "cit-study repeats --seeds 2 --weights none --size 64 --batch 4 --epochs 1",
                    .busy = "another cit", .slow = true});
}

Test(faults, run)
{
#define RUN "cit-run p --weights none --size 64 --batch 4 --epochs 1 --name a"
    survive((Story){
        SCENES, RUN,
        RUN " || { cit-train --resume; cit-report --by-occlusion --html runs/a/report.html; }",
        "already a run 'a'|run this again", .slow = true});
}

Test(faults, eval)
{
    survive((Story){TRAINED, .command = "cit-eval"});
}

Test(faults, report)
{
    survive((Story){TRAINED, .command = "cit-report --html pages/report.html"});
}

Test(faults, prelabel)
{
    survive((Story){TRAINED " && rm p/scene000[2-4].xml", .command = "cit-prelabel --conf 0.01"});
}

#define UNLABELLED "cit-synth p --count 3 --size 160 && rm p/*.xml && cit-ingest p"

Test(faults, picks)
{
    // LabelImg's helpers come after the round, which cit-review can open without them.
    not_compared = "! -path './cit-picks/*' ! -name cit-classes.txt";
#define PICK "cit-prelabel --next 2 --random"
    survive((Story){UNLABELLED, PICK, "cit-list --tag picked --paths | grep -q . || " PICK,
                    .slow = true, .adds = true});
}

Test(faults, accept)
{
    survive((Story){UNLABELLED " && cit-prelabel", .command = "cit-prelabel --accept p"});
}

Test(faults, review)
{
    g_autofree char *save = g_shell_quote(source_path("tests/survive/accept-in-review"));
    survive((Story){UNLABELLED " && cit-prelabel", save, .busy = "409", .script = true});
}

Test(faults, onnx)
{
    survive((Story){"true", .command = "cit-export --format onnx --out m.onnx"});
}

Test(faults, no_kill_of_an_export_makes_a_models_boxes_a_persons)
{
#define EXPORT "cit-export --format yolo --state prelabelled --out out"
    const Story story = {UNLABELLED " && cit-prelabel && " EXPORT, .command = EXPORT};
    for (int step = run_undisturbed(&story); step > 0; step--) {
        run_with(&story, "kill", step);
        cr_assert_str_empty(
            shell("cd work/out && cit-ingest . >&2 && cit-list --state labelled --paths").out,
            "step %d", step);
    }
}

Test(faults, export)
{
    survive((Story){INGESTED " && cit-export --format voc --out out --split test",
                    "cit-export --format yolo --out out --split val",
                    .busy = "another cit is writing"});
}

Test(faults, detect)
{
    survive((Story){"cit-synth p --count 3 --size 64",
                    .command = "cit-detect p --size 64 --tile none --draw drawn"});
}

Test(faults, a_kill_while_a_folder_is_first_marked_does_not_make_it_a_strangers)
{
    const Story story = {"cit-synth p --count 1 --size 64",
                         .command = "cit-detect p --size 64 --tile none --draw drawn"};
    run_undisturbed(&story);
    for (int step = 1; step <= 3; step++)
        cr_assert(kill_at(&story, step));
}

Test(faults, a_torn_list_and_a_runs_empty_folder_are_no_dead_ends)
{
    shell_ok(INGESTED " && cit-export --format yolo --out out");
    shell_ok("printf '0123456789abcdef a\\\\\\n0123456789abcdef images' >>out/.cit-export");
    shell_ok("G_DEBUG=fatal-warnings cit-export --format yolo --out out");
    shell_ok("mkdir -p runs/a runs/b && touch runs/b/notes && " TRAIN " --epochs 1 --name a");
    assert_contains(shell(TRAIN " --name b").err, "already exists");
}
