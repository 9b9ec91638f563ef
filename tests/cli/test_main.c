#include "tests/support/sandbox.h"

TestSuite(cli, .init = sandbox_enter, .fini = sandbox_leave);

Test(cli, wrong_usage_exits_with_2)
{
    cr_assert_eq(shell("cit").status, 2);
    const Outcome unknown = shell("cit frobnicate");
    cr_assert_eq(unknown.status, 2);
    assert_contains(unknown.err, "'frobnicate' is not a command");
}

Test(cli, a_word_in_the_wrong_place_gets_the_next_step)
{
    static const char *const cases[][2] = {
        {"cit photos", "`cit run FOLDER` trains on labelled photos"},
        {"cit --db a.db status", "options come after the command"},
        {"cit-status photos", "which `cit-ingest FOLDER` fills"},
        {"cit-status all", "'all' is not expected here"},
        {"cit-doctor photos", "'photos' is not expected here"},
        {"cit-status --db ''", "--db takes the dataset's file"},
    };
    shell_ok("mkdir photos");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Outcome outcome = shell("%s", cases[i][0]);
        cr_expect_eq(outcome.status, 2, "%s", cases[i][0]);
        assert_contains(outcome.err, cases[i][1]);
    }
}

Test(cli, every_command_has_help_with_an_example_under_both_names)
{
    g_autoptr(GDir) links = g_dir_open(g_getenv("CIT_BIN"), 0, NULL);
    for (const char *link; (link = g_dir_read_name(links));) {
        const char *help = shell_ok("%s --help", link).out;
        assert_contains(help, "Example");
        cr_assert_eq(shell("%s --no-such-option", link).status, 2);
        if (g_str_has_prefix(link, "cit-"))
            cr_assert_str_eq(shell_ok("cit %s --help", link + strlen("cit-")).out, help);
    }
}

Test(cli, every_command_gives_the_release_that_heads_the_changelog)
{
    const char *release =
        shell_ok("sed -n 's/^## /cit /p' '%s' | head -n 1", source_path("CHANGELOG.md")).out;
    g_autoptr(GDir) links = g_dir_open(g_getenv("CIT_BIN"), 0, NULL);
    for (const char *link; (link = g_dir_read_name(links));)
        cr_assert_str_eq(shell_ok("%s --version", link).out, release);
}

Test(cli, help_comes_however_it_is_asked_for)
{
    const char *help = shell_ok("cit-split --help").out;
    cr_assert_str_eq(shell_ok("cit help split").out, help);
    cr_assert_str_eq(shell_ok("cit split -h").out, help);
}

Test(cli, results_that_cannot_be_written_are_a_failure)
{
    cr_assert_eq(shell("cit --help >/dev/full").status, 1);
}
