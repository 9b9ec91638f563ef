// Sorting the endings of paths brings together the names that have a part in common, whatever
// comes before it: a folder, a hash, "rot15_" or a tile's number.
#include "split/neighbours.h"

enum { MOST_ENDINGS = 8 };

int names_compare(const char *a, const char *b)
{
    while (*a && *b) {
        if (!g_ascii_isdigit(*a) || !g_ascii_isdigit(*b)) {
            if (*a != *b)
                break;
            a++, b++;
            continue;
        }
        while (*a == '0')
            a++;
        while (*b == '0')
            b++;
        int order = 0;
        for (; g_ascii_isdigit(*a) && g_ascii_isdigit(*b); a++, b++)
            order = order ? order : *a - *b;
        const int longer = g_ascii_isdigit(*a) - g_ascii_isdigit(*b);
        if (longer || order)
            return longer ? longer : order;
    }
    return (unsigned char)*a - (unsigned char)*b;
}

typedef struct {
    int64_t time; // 0 in the entries by name
    const char *ending;
    int rank; // of the photo, by its whole path
} Entry;

static int by_entry(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    const int order = names_compare(a->ending, b->ending);
    return order ? order : a->rank - b->rank;
}

static int by_path(const void *a, const void *b, void *photos)
{
    return names_compare(((const Photo *)photos)[*(const int *)a].path,
                         ((const Photo *)photos)[*(const int *)b].path);
}

static void add_entries(GArray *entries, const Photo *photo, int rank)
{
    if (photo->taken_ms)
        g_array_append_vals(entries, &(Entry){photo->taken_ms, "", rank}, 1);
    const char *name = path_name(photo->path), *end = end_of_words(photo->path);
    for (int at = 0, added = 0; name + at < end && added < MOST_ENDINGS; at++)
        if (is_word_byte(name[at]) && (at == 0 || !is_word_byte(name[at - 1]))) {
            g_array_append_vals(entries, &(Entry){0, name + at, rank}, 1);
            added++;
        }
}

GArray *neighbours_in_a_row(const Split *split)
{
    const Dataset *dataset = split->dataset;
    GArray *row = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = 0; i < dataset->photo_count; i++)
        if (dataset->photos[i].hash && !is_at_cut(split, i))
            g_array_append_val(row, i);
    g_array_sort_with_data(row, by_path, (void *)dataset->photos);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    for (guint rank = 0; rank < row->len; rank++)
        add_entries(entries, &dataset->photos[g_array_index(row, int, rank)], (int)rank);
    g_array_sort(entries, by_entry);
    for (guint i = 0; i < entries->len; i++) {
        const int photo = g_array_index(row, int, g_array_index(entries, Entry, i).rank);
        g_array_append_val(row, photo);
    }
    return row;
}
