#include "cli/ingesting.h"

#include "base/words.h"
#include "cli/json.h"
#include "cli/problem_list.h"
#include "db/census.h"

#include <stdlib.h>

char *describe_states(const int *counts)
{
    g_autoptr(GString) states = g_string_new(NULL);
    int total = 0;
    for (int state = 0; state < STATE_COUNT; state++) {
        if (counts[state])
            g_string_append_printf(states, "%s %d %s", total ? "," : ":", counts[state],
                                   STATE_NAMES[state]);
        total += counts[state];
    }
    return g_strdup_printf("%s%s", counted(total, "photo"), states->str);
}

void print_line(FILE *to, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (char *letter = line; *letter; letter++)
        if (g_ascii_iscntrl(*letter))
            *letter = '?';
    fprintf(to, "%s\n", line);
}

static void print_json(const IngestChanges *changes, const int *counts, const GPtrArray *unusable)
{
    json_t *states = json_counts(STATE_NAMES, counts, STATE_COUNT), *files = json_array();
    for (guint i = 0; i < unusable->len; i++) {
        const Remark *remark = unusable->pdata[i];
        json_array_append_new(files, json_pack("{so so}", "path", json_text(remark->path),
                                               "message", json_text(remark->message)));
    }
    json_print_line(json_pack("{si si si si si si so so}", "new", changes->added, "edited",
                              changes->edited, "moved", changes->moved, "gone", changes->gone,
                              "returned", changes->returned, "relabelled", changes->relabelled,
                              "states", states, "set_aside", files));
}

static void name_files(const GPtrArray *unusable)
{
    g_autoptr(GArray) problems = problems_new();
    for (guint i = 0; i < unusable->len; i++) {
        const Remark *remark = unusable->pdata[i];
        problem_add(problems, PROBLEM_UNUSABLE, remark->path, NULL, "%s", remark->message);
    }
    if (print_problems(stderr, "", (const Problem *)problems->data, (int)problems->len, false))
        fputs("`cit-check --all` names each.\n", stderr);
}

static void print_summary(const IngestChanges *changes, const int *counts, guint remarks, FILE *to)
{
    g_autofree char *what = ingest_describe(changes), *states = describe_states(counts);
    fprintf(to, "%s.\nThe dataset holds %s.\n", what ? what : "Nothing has changed", states);
    if (remarks)
        fprintf(to, "`cit-check` has %s on files that were repaired or not used.\n",
                counted(remarks, "remark"));
    if (counts[STATE_UNLABELLED] && !counts[STATE_LABELLED] && !counts[STATE_PRELABELLED] &&
        !counts[STATE_IN_PROGRESS])
        fputs("If the labels are in another folder, name it with --labels.\nIf there are none, "
              "`cit-prelabel` draws some.\n",
              to);
}

int ingest_and_report(const IngestRequest *request, CommonOptions common, FILE *summary)
{
    Error error;
    g_autoptr(Db) db = ingest_open(common.db, request, &error);
    IngestChanges changes;
    int counts[STATE_COUNT];
    if (!db || !ingest(db, request, &changes, terminal_progress(), &error) ||
        !db_count_states(db, counts, &error))
        return command_failed(&error);
    g_autoptr(GArray) remarks = db_remarks(db, &error);
    if (!remarks)
        return command_failed(&error);

    g_autoptr(GPtrArray) unusable = g_ptr_array_new();
    for (guint i = 0; i < remarks->len; i++)
        if (g_array_index(remarks, Remark, i).set_aside)
            g_ptr_array_add(unusable, &g_array_index(remarks, Remark, i));
    name_files(unusable);
    if (changes.empty_path)
        print_line(stderr,
                   "%s: no photos or label files are there yet; if it is the wrong "
                   "place, `cit-ingest --forget` it",
                   changes.empty_path);
    if (common.json)
        print_json(&changes, counts, unusable);
    else
        print_summary(&changes, counts, remarks->len - unusable->len, summary);
    return common.strict && unusable->len ? EXIT_FAILURE : EXIT_SUCCESS;
}
