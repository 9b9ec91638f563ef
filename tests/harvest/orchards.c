#include "tests/harvest/orchards.h"

#include <stdio.h>

void save_count(const char *path, int fruit, const char *more)
{
    FILE *file = fopen("counts.json", "a");
    cr_assert(file);
    fprintf(file, "{\"path\": \"%s\", \"fruit\": %d, \"by_class\": {\"apple\": %d}%s}\n", path,
            fruit, fruit, more);
    fclose(file);
}

void save_block(const char *block, int trees)
{
    for (int tree = 1; tree <= trees; tree++) {
        g_autofree char *path = g_strdup_printf("block-%s/tree%02d.mp4", block, tree);
        save_count(path, 40 + 10 * tree, "");
    }
}

json_t *harvest_with(const char *options)
{
    g_autoptr(json_t) line = parsed(shell_ok(
        "cit-count counts.json --hand-counts hand.csv --json %s >out.json && tail -1 out.json",
        options));
    return json_incref(json_object_get(line, "harvest"));
}

Outcome assert_refused(const char *options, const char *words)
{
    const Outcome outcome = shell("cit-count counts.json %s", options);
    cr_assert(outcome.status == 1 || outcome.status == 2, "%s gave %d:\n%s", options,
              outcome.status, outcome.out);
    assert_contains(outcome.err, words);
    cr_assert(!strstr(outcome.out, "interval"));
    return outcome;
}
