#include "pipeline/check.h"
#include "base/words.h"
#include "cli/ingesting.h"
#include "cli/json.h"
#include "pipeline/refresh.h"

#include <stdlib.h>

static const struct argp parser = {
    .doc = "Name every problem, with its file, cause and remedy: unusable and repaired files, "
           "duplicates, class names one slip apart, and leaks between train, val and test. With "
           "--strict, any problem but a plain duplicate makes it exit with 1."
           "\vExample:\n  cit-check | less",
};

static void print_json(const Findings *findings)
{
    json_t *counts = json_object(), *problems = json_array();
    for (int kind = 0; kind < PROBLEM_KINDS; kind++)
        json_object_set_new(counts, PROBLEM_INFO[kind].name, json_integer(findings->counts[kind]));
    for (guint i = 0; i < findings->problems->len; i++) {
        const Problem *problem = &g_array_index(findings->problems, Problem, i);
        json_array_append_new(
            problems,
            json_pack("{ss so so so ss?}", "kind", PROBLEM_INFO[problem->kind].name, "path",
                      json_text(problem->path), "message", json_text(problem->message), "photo",
                      json_text(problem->other ? problem->other->path : NULL), "remedy",
                      PROBLEM_INFO[problem->kind].remedy));
    }
    json_print_line(json_pack("{so so}", "counts", counts, "problems", problems));
}

static void print_problems(const Findings *findings)
{
    const Problem *problem = (const Problem *)findings->problems->data;
    for (int kind = 0; kind < PROBLEM_KINDS; kind++) {
        if (!findings->counts[kind])
            continue;
        printf("%s\n", PROBLEM_INFO[kind].title);
        for (int i = 0; i < findings->counts[kind]; i++, problem++)
            print_line(stdout, "  %s: %s", problem->path, problem->message);
        putchar('\n');
    }
}

// It comes last, where a long list leaves it on the screen.
static void print_summary(const Findings *findings, int photo_count)
{
    if (findings->problems->len == 0)
        printf("No problems in %s.\n", counted(photo_count, "photo"));
    for (int kind = 0; kind < PROBLEM_KINDS; kind++) {
        if (!findings->counts[kind])
            continue;
        printf("%s: %d\n", PROBLEM_INFO[kind].title, findings->counts[kind]);
        if (kind == PROBLEM_LEAK && findings->split_by_folders)
            puts("  There is no split yet, so the parts are those that the folders' names give.");
        if (kind == PROBLEM_LEAK && findings->copies_of_train)
            printf("  %d of the %d val and test photos are copies of training photos.\n",
                   findings->copies_of_train, findings->held_out);
        if (PROBLEM_INFO[kind].remedy)
            printf("  %s\n", PROBLEM_INFO[kind].remedy);
    }
}

static int run(int argc, char **argv)
{
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON | TAKES_STRICT, argc, argv, NULL);
    Error error;
    g_autoptr(Db) db = refresh_open(common.db, terminal_progress(), &error);
    g_autoptr(Dataset) dataset = db ? dataset_load(db, &error) : NULL;
    g_auto(Findings) findings = {0};
    if (!dataset || !check_dataset(db, dataset, &findings, &error))
        return command_failed(&error);
    if (common.json) {
        print_json(&findings);
    } else {
        print_problems(&findings);
        print_summary(&findings, dataset->photo_count);
    }
    const bool grave = findings.problems->len &&
                       g_array_index(findings.problems, Problem, 0).kind < PROBLEM_DUPLICATE;
    return common.strict && grave ? EXIT_FAILURE : EXIT_SUCCESS;
}

const Command check_command = {"check", 26, "Name every problem: bad files, duplicates, leaks",
                               run};
