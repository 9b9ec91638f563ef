#include "reports/fraction_table.h"

#include "base/words.h"
#include "formats/table.h"

enum { MOST_CLASS_COLUMNS = 5 };

FractionCensus fraction_census(const GPtrArray *photos)
{
    FractionCensus census = {0};
    for (guint i = 0; i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        if (photo->state != STATE_LABELLED)
            continue;
        census.photos++;
        census.fruit += photo->fruit_count;
        ++*(photo->subset == SUBSET_NONE ? &census.untagged : &census.subsets[photo->subset]);
        census.given_subsets += photo_subset_is_given(photo);
        for (const Fruit *fruit = photo->fruit; fruit < photo->fruit + photo->fruit_count;
             fruit++) {
            for (int kind = 0; kind < FRACTION_KINDS; kind++) {
                FractionSources *sources = &census.fractions[kind];
                if (!isnan(fruit->given[kind]))
                    sources->given++;
                else if (!isnan(fruit->estimated[kind]))
                    sources->estimated++;
                else
                    sources->unknown++;
            }
        }
    }
    return census;
}

static void print_sources(const FractionCensus *census, FILE *to)
{
    g_autoptr(Table) table = table_new();
    table_column(table, "fraction", ALIGN_LEFT);
    table_columns(table, "given,estimated,unknown", ALIGN_RIGHT);
    for (int kind = 0; kind < FRACTION_KINDS; kind++) {
        const FractionSources sources = census->fractions[kind];
        table_text(table, FRACTION_NAMES[kind]);
        table_format(table, "%d", sources.given);
        table_format(table, "%d", sources.estimated);
        table_format(table, "%d", sources.unknown);
    }
    table_print(table, to);
}

// A row's photos by part of the split, and its fruit by class, with all of them last.
static void add_subset_row(Table *table, Subset subset, const GPtrArray *photos, const Split *split,
                           int classes)
{
    int count = 0, labelled = 0, parts[PART_COUNT] = {0}, fruit[MOST_CLASS_COLUMNS + 1] = {0};
    for (guint i = 0; i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        labelled += photo->state == STATE_LABELLED;
        if (photo->state != STATE_LABELLED || (subset != SUBSET_COUNT && photo->subset != subset))
            continue;
        count++;
        if (part_of(split, photo) != PART_NONE)
            parts[part_of(split, photo)]++;
        fruit[classes] += photo->fruit_count;
        for (int n = 0; classes && n < photo->fruit_count; n++)
            fruit[photo->fruit[n].class_index]++;
    }
    if (subset == SUBSET_NONE)
        table_text(table, "not yet tagged");
    else
        table_text(table, subset == SUBSET_COUNT ? "all" : SUBSET_NAMES[subset]);
    table_format(table, "%d", count);
    table_format(table, "%.0f%%", 100.0 * count / MAX(labelled, 1));
    for (int part = 0; split->id && part < PART_COUNT; part++)
        table_format(table, "%d", parts[part]);
    table_format(table, "%d", fruit[classes]);
    for (int class = 0; class < classes; class ++)
        table_format(table, "%d", fruit[class]);
}

// The paper's Table 1.
static void print_subsets(const GPtrArray *photos, const Split *split, bool untagged, FILE *to)
{
    const Dataset *dataset = split->dataset;
    const bool by_class = dataset->class_count > 1 && dataset->class_count <= MOST_CLASS_COLUMNS;
    const int classes = by_class ? dataset->class_count : 0;
    g_autoptr(Table) table = table_new();
    table_column(table, "subset", ALIGN_LEFT);
    table_columns(table, "photos,of all", ALIGN_RIGHT);
    for (int part = 0; split->id && part < PART_COUNT; part++)
        table_column(table, PART_NAMES[part], ALIGN_RIGHT);
    table_column(table, "fruit", ALIGN_RIGHT);
    for (int class = 0; class < classes; class ++)
        table_column(table, dataset->classes[class], ALIGN_RIGHT);
    for (Subset subset = untagged ? SUBSET_NONE : 0; subset <= SUBSET_COUNT; subset++)
        add_subset_row(table, subset, photos, split, classes);
    table_print(table, to);
}

void fraction_census_print(const FractionCensus *census, const GPtrArray *photos,
                           const Split *split, FILE *to)
{
    const Settings settings = split->dataset->settings;
    fprintf(to, "%d fruit on %s:\n", census->fruit, counted(census->photos, "labelled photo"));
    print_sources(census, to);
    fprintf(to, "\n");
    print_subsets(photos, split, census->untagged, to);
    fprintf(to,
            "\nA fruit is hidden from %g%%, and severely above %g%%. Severe occlusion takes over "
            "%g%% of a photo's occluded fruit.\n",
            100 * settings.hidden_from, 100 * settings.severe_above,
            100 * settings.severe_fraction);
    if (census->given_subsets)
        fprintf(to, "People chose the subset of %d of these photos.\n", census->given_subsets);
    if (census->subsets[SUBSET_UNKNOWN])
        fprintf(
            to,
            "Some fruit are too small to judge. To give their occlusion, fill in `cit-tag --csv` "
            "and read it with `cit-tag --from`.\n");
}

void fraction_table_print(const GPtrArray *photos, const Dataset *dataset, FILE *to)
{
    g_autoptr(Table) table = table_new();
    table_columns(table, "photo,class", ALIGN_LEFT);
    table_columns(table, "xmin,ymin,xmax,ymax", ALIGN_RIGHT);
    for (int kind = 0; kind < FRACTION_KINDS; kind++)
        table_column(table, FRACTION_NAMES[kind], ALIGN_RIGHT);
    for (guint i = 0; i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        for (const Fruit *fruit = photo->fruit; fruit < photo->fruit + photo->fruit_count;
             fruit++) {
            const double numbers[] = {fruit->box.xmin,
                                      fruit->box.ymin,
                                      fruit->box.xmax,
                                      fruit->box.ymax,
                                      fruit->given[FRACTION_OCCLUSION],
                                      fruit->given[FRACTION_OVERLAP],
                                      fruit->given[FRACTION_BEHIND]};
            table_text(table, photo->path);
            table_text(table, dataset->classes[fruit->class_index]);
            for (size_t n = 0; n < G_N_ELEMENTS(numbers); n++) {
                if (isnan(numbers[n]))
                    table_text(table, NULL);
                else
                    table_format(table, "%.10g", numbers[n]);
            }
        }
    }
    table_print_csv(table, to);
}
