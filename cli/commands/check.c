#include "dataset/check/check.h"
#include "base/words.h"
#include "cli/command.h"
#include "cli/json.h"
#include "cli/problem_list.h"
#include "dataset/open.h"

#include <stdlib.h>

enum { OPTION_ALL = 256 };

static const struct argp_option options[] = {
    {"all", OPTION_ALL, .doc = "Name every file, not only examples"},
    {0},
};

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse_option(int key, char *text G_GNUC_UNUSED, struct argp_state *state)
{
    if (key != OPTION_ALL)
        return ARGP_ERR_UNKNOWN;
    *(bool *)state->input = true;
    return 0;
}

static const struct argp parser = {
    options,
    parse_option,
    .doc =
        "Name every problem, the worst first, with a count, examples and a remedy: leaks between "
        "train, val and test, unusable and repaired files, mistyped class names, and duplicates. "
        "With --strict, any problem but a plain duplicate makes it exit with 1."
        "\vExample:\n  cit-check --all | less",
};

static void print_leak_notes(const Findings *findings)
{
    if (findings->split_by_folders)
        puts("  There is no split yet, so the parts are those that the folders' names give.");
    if (findings->copies_of_train)
        printf("  %d of the %d val and test photos are copies of training photos.\n",
               findings->copies_of_train, findings->held_out);
}

static void print_findings(const Findings *findings, int photo_count, bool all)
{
    const Problem *problems = (const Problem *)findings->problems->data;
    int unnamed = 0;
    for (int kind = 0; kind < PROBLEM_KINDS; kind++) {
        const int count = findings->counts[kind];
        if (!count)
            continue;
        printf("%s: %d\n", PROBLEM_INFO[kind].title, count);
        unnamed += print_problems(stdout, "  ", problems, count, all);
        problems += count;
        if (kind == PROBLEM_LEAK)
            print_leak_notes(findings);
        if (PROBLEM_INFO[kind].remedy)
            printf("  %s\n", PROBLEM_INFO[kind].remedy);
        putchar('\n');
    }
    if (findings->problems->len == 0)
        printf("No problems in %s.\n", counted(photo_count, "photo"));
    else
        printf("%s in %s.%s\n", counted(findings->problems->len, "problem"),
               counted(photo_count, "photo"), unnamed ? " `cit-check --all` names each." : "");
}

static int run(int argc, char **argv)
{
    bool all = false;
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON | TAKES_STRICT, argc, argv, &all);
    Error error;
    g_autoptr(Db) db = dataset_open(common.db, terminal_progress(), &error);
    g_autoptr(Dataset) dataset = db ? dataset_load(db, LOAD_LABELS, NULL, &error) : NULL;
    g_auto(Findings) findings = {0};
    if (!dataset || !check_dataset(db, dataset, &findings, &error))
        return command_failed(&error);
    if (common.json)
        json_print_line(findings_json(&findings));
    else
        print_findings(&findings, dataset->photo_count, all);
    const bool grave = findings.problems->len &&
                       g_array_index(findings.problems, Problem, 0).kind < PROBLEM_DUPLICATE;
    return common.strict && grave ? EXIT_FAILURE : EXIT_SUCCESS;
}

const Command check_command = {"check", 26, "Name every problem: bad files, duplicates, leaks",
                               run};
