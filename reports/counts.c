#include "reports/counts.h"

#include "reports/table.h"

struct Counts {
    Table *table;
    int class_count, photo_count;
    int *totals; // by class
};

Counts *counts_new(const char *const *classes)
{
    const int class_count = (int)g_strv_length((char **)classes);
    Counts *counts = g_new(Counts, 1);
    *counts = (Counts){table_new(), class_count, 0, g_new0(int, class_count)};
    table_column(counts->table, "photo", ALIGN_LEFT);
    for (int i = 0; i < class_count; i++)
        table_column(counts->table, classes[i], ALIGN_RIGHT);
    if (class_count > 1)
        table_column(counts->table, "total", ALIGN_RIGHT);
    return counts;
}

void counts_free(Counts *counts)
{
    table_free(counts->table);
    g_free(counts->totals);
    g_free(counts);
}

static void add_numbers(Counts *counts, const int *by_class)
{
    int total = 0;
    for (int i = 0; i < counts->class_count; i++) {
        table_number(counts->table, by_class[i], 0);
        total += by_class[i];
    }
    if (counts->class_count > 1)
        table_number(counts->table, total, 0);
}

void counts_add(Counts *counts, const char *photo, Detections found)
{
    g_autofree int *by_class = g_new0(int, counts->class_count);
    for (int i = 0; i < found.count; i++) {
        by_class[found.items[i].class_index]++;
        counts->totals[found.items[i].class_index]++;
    }
    counts->photo_count++;
    table_text(counts->table, photo);
    add_numbers(counts, by_class);
}

void counts_print(Counts *counts, FILE *to)
{
    if (counts->photo_count > 1) {
        table_gap(counts->table);
        table_format(counts->table, "all %d photos", counts->photo_count);
        add_numbers(counts, counts->totals);
    }
    table_print(counts->table, to);
}
