#include "tests/support/dead_ends.h"

void walk_into(const DeadEnd *ends, size_t count)
{
    const char *before = shell_ok("find . | sort").out;
    for (const DeadEnd *end = ends; end < ends + count; end++) {
        const Outcome outcome = shell("%s 2>&1", end->line);
        cr_assert_eq(outcome.status, end->status, "`%s` gave %d", end->line, outcome.status);
        assert_contains(outcome.out, end->words);
        cr_assert_str_eq(shell_ok("find . | sort").out, before, "`%s` left litter", end->line);
    }
}
