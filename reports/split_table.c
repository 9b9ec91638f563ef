#include "reports/split_table.h"

#include "reports/report.h"

static void add_photo(Tally *tally, int fruit)
{
    tally->photos++;
    tally->fruit += fruit;
}

// `rows` has one for each class, and then one for all.
static void add_to_rows(SplitRow *rows, int class_count, const Photo *photo, Part part,
                        int *by_class)
{
    int all = 0;
    for (int i = 0; i < photo->fruit_count; i++)
        by_class[photo->fruit[i].class_index] += !photo->fruit[i].difficult;
    for (int i = 0; i < photo->fruit_count; i++) {
        const int class = photo->fruit[i].class_index;
        if (by_class[class])
            add_photo(&rows[class].parts[part], by_class[class]);
        all += by_class[class];
        by_class[class] = 0;
    }
    add_photo(&rows[class_count].parts[part], all);
}

GArray *split_rows(const Split *split)
{
    const Dataset *dataset = split->dataset;
    const int width = dataset->class_count + 1;
    g_autofree SplitRow *all = g_new0(SplitRow, (SUBSET_COUNT + 1) * width);
    g_autofree int *by_class = g_new0(int, width);
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++) {
        const Part part = part_of(split, photo);
        if (photo->state != STATE_LABELLED || part == PART_NONE)
            continue;
        if (photo->subset != SUBSET_NONE)
            add_to_rows(&all[photo->subset * width], dataset->class_count, photo, part, by_class);
        add_to_rows(&all[SUBSET_COUNT * width], dataset->class_count, photo, part, by_class);
    }
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(SplitRow));
    for (int i = 0; i < (SUBSET_COUNT + 1) * width; i++) {
        SplitRow *row = &all[i];
        row->subset = i / width == SUBSET_COUNT ? SUBSET_NONE : i / width;
        row->class_index = i % width == dataset->class_count ? -1 : i % width;
        const bool last = row->subset == SUBSET_NONE && row->class_index < 0;
        if (last || row->parts[0].photos || row->parts[1].photos || row->parts[2].photos)
            g_array_append_vals(rows, row, 1);
    }
    return rows;
}

bool split_cell_is_small(const GArray *rows, const SplitRow *row, Part part)
{
    const SplitRow *total = &g_array_index(rows, SplitRow, rows->len - 1);
    return part != PART_TRAIN && total->parts[part].photos && row->subset != SUBSET_EMPTY &&
           too_small(row->parts[part].photos);
}

void split_rows_print(const GArray *rows, const Dataset *dataset, FILE *to)
{
    g_autoptr(Table) table = table_new();
    table_column(table, "subset", ALIGN_LEFT);
    table_column(table, "class", ALIGN_LEFT);
    for (int part = 0; part < PART_COUNT; part++) {
        g_autofree char *title = g_strconcat(PART_NAMES[part], " ", NULL);
        table_column(table, title, ALIGN_RIGHT);
        table_column(table, "fruit", ALIGN_RIGHT);
    }
    bool any_small = false;
    for (guint i = 0; i < rows->len; i++) {
        const SplitRow *row = &g_array_index(rows, SplitRow, i);
        const bool first_of_subset = i == 0 || row[-1].subset != row->subset;
        // With one class, its row and that of all classes say the same.
        if (dataset->class_count == 1 && row->class_index == 0)
            continue;
        if (first_of_subset && i > 0 && row->subset == SUBSET_NONE)
            table_gap(table);
        const char *subset = subset_or_all(row->subset);
        table_text(table, first_of_subset || dataset->class_count == 1 ? subset : "");
        table_text(table, row->class_index < 0 ? "all" : dataset->classes[row->class_index]);
        for (int part = 0; part < PART_COUNT; part++) {
            const bool small = split_cell_is_small(rows, row, part);
            table_format(table, "%d%c", row->parts[part].photos, small ? '*' : ' ');
            table_format(table, "%d", row->parts[part].fruit);
            any_small |= small;
        }
    }
    table_print(table, to);
    if (any_small)
        fprintf(to, "* Under %d photos: too few to support a conclusion.\n", FEWEST_PHOTOS);
}

void fold_tallies(const Split *split, Tally *folds, int count)
{
    for (int i = 0; i < split->dataset->photo_count; i++) {
        const Photo *photo = &split->dataset->photos[i];
        const int fold = split->placements[i].fold;
        if (photo->state == STATE_LABELLED && fold >= 1 && fold <= count)
            add_photo(&folds[fold - 1], photo_targets(photo));
    }
}
