// What is cut, foreign, newer or too large is refused by a command that has little memory to use.
#include "base/files.h"
#include "tests/ingest/folder.h"

// ASan reserves terabytes, so under it the cap is its own.
#ifdef __SANITIZE_ADDRESS__
#define MEMORY_CAP "export ASAN_OPTIONS=max_allocation_size_mb=100:hard_rss_limit_mb=600"
#else
#define MEMORY_CAP "ulimit -d 150000"
#endif
// The cap on processor time ends a command that would grind on for minutes.
#define CAPPED MEMORY_CAP "; ulimit -t 10; export OMP_NUM_THREADS=1; "

static void set_up(void)
{
    sandbox_enter();
    shell_ok("cit-synth p --count 10 --size 64 && cit-ingest p");
}

TestSuite(limits, .init = set_up, .fini = sandbox_leave);

static void assert_refused(const char *line, int status, const char *cause)
{
    const Outcome outcome = shell(CAPPED "%s", line);
    cr_assert_eq(outcome.status, status, "`%s` gave %d: %s", line, outcome.status, outcome.err);
    assert_contains(outcome.err, cause);
}

// A header of nothing but empty objects takes most memory for its size.
static void write_swollen_header(const char *path, int objects)
{
    g_autoptr(GString) file = g_string_new("12345678{\"a\":[{}");
    for (int i = 1; i < objects; i++)
        g_string_append(file, ",{}");
    const uint64_t length = g_string_append(file, "]}")->len - sizeof length;
    memcpy(file->str, &length, sizeof length);
    cr_assert(file_write_lazily(path, file->str, file->len, &(Error){0}));
}

Test(limits, weights_that_are_cut_foreign_newer_or_boastful)
{
    static const char *const cases[][2] = {
        {"head -c 100000 good >bad", "cut short"},
        {"cp p/scene0001.jpg bad", "not a safetensors file"},
        {"truncate -s 4G bad", "not a safetensors file"},
        {"printf '\\377\\377\\377\\377\\377\\377\\377\\177{}' >bad", "not a safetensors file"},
        {"mv swollen bad", "not a safetensors file"},
        {"sed '1s/version\\\\\":./version\\\\\":9/' good >bad", "newer cit"},
        {"sed -E '1s/(repeats|blocks)\\\\\":./\\1\\\\\":9/g' good >bad", "cut short"},
    };
    static const char *const readers[] = {"cit-detect p --device cpu --weights bad",
                                          "cit-train --device cpu --weights bad",
                                          "cit-export --format onnx --out m.onnx --weights bad"};
    shell_ok("cp '%s' good", source_path("model/starter/weights.safetensors"));
    write_swollen_header("swollen", 3000000);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        shell_ok("rm -f bad && export LC_ALL=C && %s", cases[i][0]);
        for (size_t reader = 0; reader < G_N_ELEMENTS(readers); reader++)
            assert_refused(readers[reader], 1, cases[i][1]);
    }
    cr_assert_eq(query_number("SELECT count(*) FROM runs"), 0);
}

Test(limits, no_command_touches_a_database_that_is_newer_foreign_or_cut)
{
    static const char *const commands[] = {"cit-ingest p", "cit-list",
                                           "cit-tag",      "cit-screen",
                                           "cit-split",    "cit-train",
                                           "cit-eval",     "cit-report",
                                           "cit-prelabel", "cit-export --format voc --out out"};
    static const char *const cases[][2] = {{"newer.db", "newer cit"},
                                           {"foreign.db", "another program's"},
                                           {"cut.db", "restore it from a backup"},
                                           {"p/scene0001.jpg", "not a database"}};
    shell_ok("head -c 20000 cit.db >cut.db");
    query_number("PRAGMA user_version = 1000");
    shell_ok("mv cit.db newer.db && cit-ingest p");
    query_number("PRAGMA application_id = 7");
    const char *before = shell_ok("mv cit.db foreign.db && cksum *.db p/* && ls").out;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_setenv("CIT_DB", cases[i][0], TRUE);
        for (size_t command = 0; command < G_N_ELEMENTS(commands); command++)
            assert_refused(commands[command], 1, cases[i][1]);
    }
    cr_assert_str_eq(shell_ok("cksum *.db p/* && ls").out, before);
}

Test(limits, files_past_a_limit_are_set_aside_and_the_rest_goes_in)
{
    static const char *const cases[][2] = {
        {"truncate -s 513M q/a.jpg", "limit of 512 MB"},
        {"LC_ALL=C sed -i 's/\\x11\\x08\\x00@\\x00@/\\x11\\x08pppp/' q/a.jpg", "over the limit"},
        {"truncate -s 17M q/a.xml", "limit of 16 MB"},
        {"truncate -s 901M q/all.json", "limit of 900 MB"},
        {"yes 0 .5 .5 .1 .1 | head -20001 >q/a.txt", "limit of 20000 boxes"},
        {"yes '<a>' | head -1000000 >q/a.xml", "deeper than the limit"},
        {"echo 0 .5 .5 .1 .1 >q/a.txt && (printf 'names: '; yes [ | head -1000000) >q/data.yaml",
         "deeper than the limit"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        shell_ok("rm -rf q cit.db && mkdir q && cp p/scene0001.jpg q/a.jpg && %s", cases[i][0]);
        shell_ok(CAPPED "cit-ingest p q");
        assert_contains(shell(CAPPED "cit-check | tr -s ' \\n' ' '").out, cases[i][1]);
        cr_assert_geq(query_number("SELECT count(*) FROM photo_states WHERE state = 'labelled'"),
                      10);
    }
}

Test(limits, tables_and_options_past_a_limit)
{
    assert_refused("truncate -s 257M big.csv && cit-tag --from big.csv", 1, "limit of 256 MB");
    assert_refused("cit-split --from big.csv", 1, "limit of 256 MB");
    assert_refused("cit-train --size 8224", 2, "to 8192");
    assert_refused("cit-train --batch 1025", 2, "to 1024");
    assert_refused("cit-detect p --size 8224", 2, "to 8192");
    assert_refused("cit-synth q --size 100000", 2, "--size takes");
    assert_refused("cit-export --format voc --out out --size 100000", 2, "--size takes");
    shell_ok("rm p/scene0001.xml && seq 1000 2000 | sed 's/.\\(.*\\)/& .\\1 .5 .05 .05/'"
             " >p/scene0001.txt");
    assert_refused("cit-train --device cpu", 1, "limit of 1000 classes");
}
