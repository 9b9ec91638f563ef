#include "count/totals/inputs.h"

#include "count/totals/saved.h"
#include "count/totals/tags.h"

#include <string.h>

static void input_free(void *element)
{
    Input *input = element;
    g_free(input->path);
    place_clear(&input->place);
    tally_free(input->tally);
    g_free(input);
}

Input *inputs_find(const Inputs *inputs, const char *path)
{
    g_autofree char *key = place_tidy_path(path);
    return g_hash_table_lookup(inputs->by_path, key);
}

static Input *input_at(Inputs *inputs, const char *path)
{
    Input *input = inputs_find(inputs, path);
    if (input)
        return input;
    input = g_new(Input, 1);
    *input = (Input){.path = g_strdup(path)};
    g_ptr_array_add(inputs->all, input);
    g_hash_table_insert(inputs->by_path, place_tidy_path(path), input);
    return input;
}

static bool add_saved(Inputs *inputs, const char *file, Error *error)
{
    g_autoptr(GPtrArray) tallies = tallies_read(file, error);
    for (guint i = 0; tallies && i < tallies->len; i++) {
        const Tally *tally = tallies->pdata[i];
        Input *input = input_at(inputs, tally->path);
        const Tally *earlier = input->tally;
        if (tally->unread)
            continue;
        if (!earlier)
            input->tally = g_steal_pointer(&tallies->pdata[i]);
        else if (tally_fruit(earlier) != tally_fruit(tally) || earlier->frames != tally->frames)
            return fail(error,
                        "%s: %s was counted twice, with %d and %d fruit; keep one of the lines, "
                        "or change its `path` if they are two videos",
                        file, tally->path, tally_fruit(earlier), tally_fruit(tally));
    }
    return tallies;
}

Inputs *inputs_new(const GPtrArray *saved, const GPtrArray *to_count, Error *error)
{
    g_autoptr(Inputs) inputs = g_new(Inputs, 1);
    *inputs = (Inputs){g_ptr_array_new_with_free_func(input_free),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (guint i = 0; i < saved->len; i++)
        if (!add_saved(inputs, saved->pdata[i], error))
            return NULL;
    for (guint i = 0; i < to_count->len; i++) {
        Input *input = input_at(inputs, to_count->pdata[i]);
        if (input->tally && input->tally->damaged) // it may have been copied or filmed again
            g_clear_pointer(&input->tally, tally_free);
    }
    return g_steal_pointer(&inputs);
}

void inputs_free(Inputs *inputs)
{
    g_hash_table_unref(inputs->by_path);
    g_ptr_array_unref(inputs->all);
    g_free(inputs);
}

static char *folder_block(const Input *input)
{
    return input->place.block_is_folder ? input->place.names[LEVEL_BLOCK] : NULL;
}

// Shortens the names of blocks that are folders, by the steps that all of those start with.
static void shorten_blocks(GPtrArray *inputs)
{
    const char *first = NULL;
    size_t shared = G_MAXSIZE;
    for (guint i = 0; i < inputs->len; i++) {
        const char *name = folder_block(inputs->pdata[i]);
        first = first ? first : name;
        size_t same = 0;
        for (size_t at = 0; name && name[at] && name[at] == first[at]; at++)
            same = name[at] == '/' ? at + 1 : same;
        shared = name ? MIN(shared, same) : shared;
    }
    for (guint i = 0; i < inputs->len; i++) {
        char *name = folder_block(inputs->pdata[i]);
        if (name)
            memmove(name, name + shared, strlen(name + shared) + 1);
    }
}

bool inputs_place(Inputs *inputs, const char *pattern, const char *tags, Error *error)
{
    g_autoptr(GRegex) regex = pattern ? place_pattern_new(pattern, error) : NULL;
    if (pattern && !regex)
        return false;
    for (guint i = 0; i < inputs->all->len; i++) {
        Input *input = inputs->all->pdata[i];
        if (!regex)
            input->place = place_from_words(input->path);
        else if (!place_from_pattern(input->path, regex, &input->place))
            return fail(error, "--pattern '%s' does not fit the end of %s; * stands for any text",
                        pattern, input->path);
    }
    if (tags && !tags_apply(tags, inputs->all, error))
        return false;
    shorten_blocks(inputs->all);
    return true;
}

const Input *inputs_counted_unlike(const GPtrArray *inputs, const Tally *tally)
{
    for (guint i = 0; i < inputs->len; i++) {
        const Input *input = inputs->pdata[i];
        if (input->tally && tally_difference(input->tally, tally))
            return input;
    }
    return NULL;
}

bool inputs_check_alike(const GPtrArray *inputs, Error *error)
{
    // Photos have no rate to compare, so the yardstick is a video if there is one.
    const Input *first = inputs->pdata[0];
    for (guint i = 1; i < inputs->len && !first->tally->method.fps; i++)
        if (((const Input *)inputs->pdata[i])->tally->method.fps)
            first = inputs->pdata[i];
    const Input *other = inputs_counted_unlike(inputs, first->tally);
    return !other || fail(error, "%s and %s were counted with different %s", first->path,
                          other->path, tally_difference(first->tally, other->tally));
}
