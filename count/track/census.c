#include "count/track/census.h"

#include <stdlib.h>

// A fruit is judged against those found up to this many before and after it, since the camera's
// distance changes during a walk.
enum { PEERS = 150 };

// Fruit deep in a tree look about four fifths as large as the usual one, and those of the next row
// under half, though a detector draws small fruit too large.
#define BEHIND_NEARNESS 0.74

struct Census {
    GArray *entries;    // once closed, only those that count, by id
    GHashTable *joined; // from an id to a lower one; NULL unless numbered
    int last_id;
    int shared, unrecognized;
};

Census *census_new(bool numbered)
{
    Census *census = g_new(Census, 1);
    *census = (Census){g_array_new(FALSE, FALSE, sizeof(CensusEntry)),
                       numbered ? g_hash_table_new(NULL, NULL) : NULL, .last_id = 0};
    return census;
}

void census_free(Census *census)
{
    g_array_unref(census->entries);
    g_clear_pointer(&census->joined, g_hash_table_unref);
    g_free(census);
}

int census_new_id(Census *census)
{
    return ++census->last_id;
}

void census_enter(Census *census, CensusEntry entry)
{
    g_array_append_val(census->entries, entry);
}

void census_join(Census *census, int id, int other_id)
{
    if (census->joined)
        g_hash_table_insert(census->joined, GINT_TO_POINTER(MAX(id, other_id)),
                            GINT_TO_POINTER(MIN(id, other_id)));
}

void census_note_shared(Census *census, bool recognized)
{
    census->shared++;
    census->unrecognized += !recognized;
}

static int by_id(const void *a, const void *b)
{
    return ((const CensusEntry *)a)->id - ((const CensusEntry *)b)->id;
}

// Whether most of the area of its peers is in fruit that are far nearer. The many small fruit of a
// far row thus cannot outvote the near one.
static bool is_behind(const CensusEntry *all, int count, int index)
{
    double balance = 0;
    for (int i = MAX(0, index - PEERS); i < MIN(count, index + PEERS + 1); i++) {
        const double area = all[i].nearness * all[i].nearness;
        balance += BEHIND_NEARNESS * all[i].nearness > all[index].nearness ? area : -area;
    }
    return balance > 0;
}

CensusRest census_close(Census *census, Tally *tally)
{
    const CountMethod method = tally->method;
    g_autoptr(GArray) entries = census->entries;
    census->entries = g_array_new(FALSE, FALSE, sizeof(CensusEntry));
    g_array_sort(entries, by_id);
    const CensusEntry *all = (const CensusEntry *)entries->data;
    CensusRest rest = {.shared = census->shared, .unrecognized = census->unrecognized};
    for (int i = 0; i < (int)entries->len; i++) {
        const bool on_ground = method.ground > 0 && all[i].level < method.ground;
        const bool behind = !on_ground && is_behind(all, (int)entries->len, i);
        rest.on_ground += on_ground;
        rest.behind += behind;
        if (on_ground || (behind && method.near_row))
            continue;
        census_enter(census, all[i]);
        tally_add_fruit(tally, all[i].class_index, all[i].diameter);
    }
    return rest;
}

int census_number(const Census *census, int id)
{
    for (void *older; (older = g_hash_table_lookup(census->joined, GINT_TO_POINTER(id)));)
        id = GPOINTER_TO_INT(older);
    guint index;
    return g_array_binary_search(census->entries, &(CensusEntry){.id = id}, by_id, &index)
               ? (int)index + 1
               : 0;
}
