#include "cli/problem_list.h"

#include "cli/ingesting.h"

enum { FINDINGS_SHOWN = 12, MESSAGES_SHOWN = 3, NAMES_SHOWN = 3 };

static bool is_among(const char *message, const char *const *messages, int count)
{
    for (int i = 0; i < count; i++)
        if (g_str_equal(message, messages[i]))
            return true;
    return false;
}

// No message is printed twice. Returns how many files are left unnamed.
static int print_finding(FILE *to, const char *indent, const GPtrArray *finding)
{
    const char *messages[MESSAGES_SHOWN];
    int told = 0, named = 0;
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < finding->len && told < MESSAGES_SHOWN; i++) {
        const Problem *problem = finding->pdata[i];
        if (is_among(problem->message, messages, told))
            continue;
        print_line(to, "%s%s: %s", indent, problem->path, problem->message);
        messages[told++] = problem->message;
        g_hash_table_add(paths, problem->path);
    }
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < finding->len; i++) {
        const Problem *problem = finding->pdata[i];
        if (g_hash_table_add(paths, problem->path) && named++ < NAMES_SHOWN)
            g_string_append_printf(names, "%s %s", named > 1 ? "," : ":", problem->path);
    }
    const int rest = (int)finding->len - told;
    if (rest)
        print_line(to, "%s  and %d more like this%s%s", indent, rest, names->str,
                   named > NAMES_SHOWN ? ", ..." : "");
    return rest - MIN(named, NAMES_SHOWN);
}

int print_problems(FILE *to, const char *indent, const Problem *problems, int count, bool all)
{
    if (all) {
        for (int i = 0; i < count; i++)
            print_line(to, "%s%s: %s", indent, problems[i].path, problems[i].message);
        return 0;
    }
    g_autoptr(GPtrArray) findings = problems_by_cause(problems, count);
    int unnamed = 0, others = 0;
    for (guint i = 0; i < findings->len; i++)
        if (i < FINDINGS_SHOWN)
            unnamed += print_finding(to, indent, findings->pdata[i]);
        else
            others += (int)((const GPtrArray *)findings->pdata[i])->len;
    if (others)
        fprintf(to, "%sand %d more, for other causes\n", indent, others);
    return unnamed + others;
}
