#include "cli/shard_option.h"

#include "base/slurm.h"
#include "base/words.h"

enum { KEY_SHARD = 700, MOST_SHARDS = 1000000 };

// Only on request: an array's tasks may just as well each have a folder of their own.
static Shard shard_of_slurm(const struct argp_state *state)
{
    const int64_t count = slurm_number("SLURM_ARRAY_TASK_COUNT");
    const int64_t first = slurm_number("SLURM_ARRAY_TASK_MIN");
    const int64_t place = slurm_number("SLURM_ARRAY_TASK_ID") - first;
    if (count == 0)
        argp_error(state, "--shard slurm needs a job array, as from `sbatch --array=1-8`");
    // A list such as 3,7 repeats some tasks of a larger array, whose size Slurm does not tell.
    if (first > 1 || slurm_number("SLURM_ARRAY_TASK_MAX") - first + 1 != count || place < 0 ||
        place >= count)
        argp_error(state, "--shard slurm needs a whole array, such as --array=1-8 or 0-7; to run "
                          "one shard again, name it, as in --shard 3/8");
    return (Shard){(int)place + 1, (int)count};
}

static Shard parse_shard(const struct argp_state *state, const char *text)
{
    if (g_ascii_strcasecmp(text, "slurm") == 0)
        return shard_of_slurm(state);
    char *slash = NULL;
    const gint64 number = g_ascii_strtoll(text, &slash, 10);
    gint64 count = 0;
    if (*slash != '/' || !g_ascii_string_to_signed(slash + 1, 10, 1, MOST_SHARDS, &count, NULL) ||
        number < 1 || number > count)
        argp_error(state, "--shard takes I/N with I from 1 to N, such as 3/8, or slurm; not '%s'",
                   text);
    return (Shard){(int)number, (int)count};
}

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    if (key != KEY_SHARD)
        return ARGP_ERR_UNKNOWN;
    *(Shard *)state->input = parse_shard(state, value);
    return 0;
}

static const struct argp_option options[] = {
    {"shard", KEY_SHARD, "I/N", 0,
     "Do only the Ith of N parts of the job; slurm takes both numbers from a job array", 0},
    {0},
};
const struct argp SHARD_PARSER = {.options = options, .parser = parse};

bool shard_take(Shard shard, GPtrArray *inputs, Progress *progress)
{
    if (shard.count == 0)
        return inputs->len > 0;
    // Neighbours tend to cost alike, so they are dealt out in turn.
    const guint all = inputs->len;
    guint kept = 0;
    for (guint i = (guint)shard.number - 1; i < all; i += (guint)shard.count) {
        void *other = inputs->pdata[kept];
        inputs->pdata[kept++] = inputs->pdata[i];
        inputs->pdata[i] = other;
    }
    g_ptr_array_set_size(inputs, (int)kept);
    progress_note(progress, "Shard %d of %d takes %u of %s.", shard.number, shard.count, kept,
                  counted(all, "input"));
    return kept > 0;
}
