#include "count/totals/orchard.h"

#include <string.h>

static void plot_free(void *element)
{
    Plot *plot = element;
    for (Level level = 0; level < LEVELS; level++)
        g_free(plot->keys[level]);
    g_ptr_array_unref(plot->inputs);
    g_free(plot);
}

// The plot at that level in which the place lies, which is added if it is new.
static Plot *plot_at(Orchard *orchard, GHashTable *known, const Place *place, Level level)
{
    Plot *plot = g_new(Plot, 1);
    *plot = (Plot){level, .inputs = g_ptr_array_new(), .hand_count = NAN, .predicted = NAN};
    g_autoptr(GString) whole_key = g_string_new(NULL);
    for (Level above = 0; above <= level; above++) {
        plot->names[above] = place->names[above];
        plot->keys[above] = place->names[above] ? place_key(place->names[above], above) : NULL;
        g_string_append_printf(whole_key, "%s\n", plot->keys[above] ? plot->keys[above] : "");
    }
    Plot *met = g_hash_table_lookup(known, whole_key->str);
    if (met) {
        plot_free(plot);
        return met;
    }
    g_hash_table_insert(known, g_strdup(whole_key->str), plot);
    g_ptr_array_add(orchard->plots[level], plot);
    return plot;
}

static const Input *first_input(const Plot *plot)
{
    return plot->inputs->pdata[0];
}

// Returns the tree or row that the input shows.
static Plot *add_input(Orchard *orchard, GHashTable *known, Input *input, Error *error)
{
    const Place *place = &input->place;
    Plot *block = plot_at(orchard, known, place, LEVEL_BLOCK);
    Plot *row = place->names[LEVEL_ROW] ? plot_at(orchard, known, place, LEVEL_ROW) : NULL;
    Plot *own = place->names[LEVEL_TREE] ? plot_at(orchard, known, place, LEVEL_TREE) : row;
    g_assert(own);
    block->block = own->block = block;
    if (row) {
        row->block = block;
        own->row = row->row = row;
    }
    orchard->has[LEVEL_BLOCK] |= !place->block_is_folder || orchard->plots[LEVEL_BLOCK]->len > 1;
    orchard->has[LEVEL_ROW] |= row != NULL;
    orchard->has[LEVEL_TREE] |= own != row && !place->tree_is_stem;
    if (own->filmed && !g_str_equal(first_input(own)->place.folder, place->folder)) {
        g_autofree char *words = place_words(own->names);
        error_set(error, ERROR_FAILURE,
                  "%s and %s both name %s, but in different folders; if they are its two sides, "
                  "give --pattern with a * for that folder, as in '{block}/*/{tree}'; if not, "
                  "count them apart",
                  first_input(own)->path, input->path, words);
        return NULL;
    }
    own->filmed = true;
    g_ptr_array_add(own->inputs, input);
    return own;
}

// Adds each tree and row to the plots above it, unless a row's video holds its fruit already.
static bool add_upwards(Orchard *orchard, const GPtrArray *shown, Error *error)
{
    g_autoptr(GHashTable) with_rows = g_hash_table_new(NULL, NULL);
    const Input *whole_row = NULL;
    for (guint i = 0; i < shown->len; i++) {
        const Plot *plot = shown->pdata[i];
        if (plot->level == LEVEL_ROW)
            g_hash_table_add(with_rows, plot->block);
        if (plot->level == LEVEL_ROW && !whole_row)
            whole_row = orchard->inputs->pdata[i];
    }
    for (guint i = 0; i < shown->len; i++) {
        Plot *plot = shown->pdata[i];
        Input *input = orchard->inputs->pdata[i];
        const bool among_rows = g_hash_table_contains(with_rows, plot->block);
        if (plot->level == LEVEL_TREE && !input->place.tree_is_stem) {
            if (whole_row && !among_rows && input->place.block_is_folder)
                return fail(error,
                            "%s shows a whole row, and %s a tree that may stand in it; put both in "
                            "folders that name their block, such as block-a",
                            whole_row->path, input->path);
            plot->apart = plot->row ? plot->row->filmed : among_rows;
        }
        if (!plot->apart)
            g_ptr_array_add(plot->block->inputs, input);
        if (plot->row && !plot->row->filmed)
            g_ptr_array_add(plot->row->inputs, input);
    }
    return true;
}

static int by_names(const void *a, const void *b)
{
    const Plot *first = *(Plot *const *)a, *second = *(Plot *const *)b;
    int order = 0;
    for (Level level = 0; level < LEVELS && !order; level++)
        order = strverscmp(first->keys[level] ? first->keys[level] : "",
                           second->keys[level] ? second->keys[level] : "");
    return order;
}

Orchard *orchard_new(GPtrArray *inputs, Error *error)
{
    g_autoptr(Orchard) orchard = g_new0(Orchard, 1);
    orchard->inputs = inputs;
    for (Level level = 0; level < LEVELS; level++)
        orchard->plots[level] = g_ptr_array_new_with_free_func(plot_free);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    for (guint i = 0; i < inputs->len; i++) {
        Plot *plot = add_input(orchard, known, inputs->pdata[i], error);
        if (!plot)
            return NULL;
        g_ptr_array_add(shown, plot);
    }
    for (Level level = 0; level < LEVELS; level++) {
        g_ptr_array_sort(orchard->plots[level], by_names);
        for (guint i = 0; i < orchard->plots[level]->len; i++)
            ((Plot *)orchard->plots[level]->pdata[i])->index = (int)i;
    }
    return add_upwards(orchard, shown, error) ? g_steal_pointer(&orchard) : NULL;
}

void orchard_free(Orchard *orchard)
{
    for (Level level = 0; level < LEVELS; level++)
        g_ptr_array_unref(orchard->plots[level]);
    g_free(orchard);
}

GPtrArray *orchard_filmed(const Orchard *orchard)
{
    GPtrArray *filmed = g_ptr_array_new();
    for (Level level = LEVEL_ROW; level < LEVELS; level++)
        for (guint i = 0; i < orchard->plots[level]->len; i++) {
            Plot *plot = orchard->plots[level]->pdata[i];
            if (plot->filmed && !plot->apart)
                g_ptr_array_add(filmed, plot);
        }
    g_ptr_array_sort(filmed, by_names);
    return filmed;
}

double plot_fruit(const Plot *plot)
{
    double fruit = 0;
    for (guint i = 0; i < plot->inputs->len; i++) {
        const Input *input = plot->inputs->pdata[i];
        fruit += input->tally ? tally_fruit(input->tally) : 0;
    }
    return fruit;
}

int plot_views(const Plot *plot)
{
    g_autoptr(GHashTable) views = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < plot->inputs->len; i++)
        g_hash_table_add(views, ((const Input *)plot->inputs->pdata[i])->place.view);
    return (int)g_hash_table_size(views);
}
