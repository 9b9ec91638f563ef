#include "reports/share_table.h"

#include "reports/table.h"

ShareCensus share_census(const GPtrArray *photos)
{
    ShareCensus census = {0};
    for (guint i = 0; i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        if (photo->state != STATE_LABELLED)
            continue;
        census.photos++;
        census.fruit += photo->fruit_count;
        census.subsets[photo->subset]++;
        census.given_subsets += photo->given_subset != SUBSET_NONE;
        for (const Fruit *fruit = photo->fruit; fruit < photo->fruit + photo->fruit_count;
             fruit++) {
            for (int kind = 0; kind < SHARE_KINDS; kind++) {
                ShareSources *sources = &census.shares[kind];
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

static void print_sources(const ShareCensus *census, FILE *to)
{
    g_autoptr(Table) table = table_new();
    table_column(table, "share", ALIGN_LEFT);
    table_column(table, "given", ALIGN_RIGHT);
    table_column(table, "computed", ALIGN_RIGHT);
    table_column(table, "unknown", ALIGN_RIGHT);
    for (int kind = 0; kind < SHARE_KINDS; kind++) {
        const ShareSources sources = census->shares[kind];
        if (kind == SHARE_BEHIND && sources.unknown == census->fruit)
            continue; // no rule needs it
        table_text(table, SHARE_NAMES[kind]);
        table_format(table, "%d", sources.given);
        table_format(table, "%d", sources.estimated);
        table_format(table, "%d", sources.unknown);
    }
    table_print(table, to);
}

void share_census_print(const ShareCensus *census, Settings settings, FILE *to)
{
    fprintf(to, "%d fruit on %d labelled photos:\n", census->fruit, census->photos);
    print_sources(census, to);
    g_autoptr(Table) table = table_new();
    table_column(table, "subset", ALIGN_LEFT);
    table_column(table, "photos", ALIGN_RIGHT);
    for (int subset = 0; subset < SUBSET_COUNT; subset++) {
        table_text(table, SUBSET_NAMES[subset]);
        table_format(table, "%d", census->subsets[subset]);
    }
    fprintf(to, "\n");
    table_print(table, to);
    fprintf(to,
            "\nA fruit is hidden from %g%%, and severely above %g%%. Severe occlusion takes over "
            "%g%% of a photo's occluded fruit.\n",
            100 * settings.hidden_from, 100 * settings.severe_above,
            100 * settings.severe_fraction);
    if (census->given_subsets)
        fprintf(to, "People chose the subset of %d of these photos.\n", census->given_subsets);
    if (census->subsets[SUBSET_UNKNOWN])
        fprintf(to, "Label files say nothing of leaves. To give occlusion, fill in `cit-tag --csv` "
                    "and read it with `cit-tag --from`.\n");
}

void share_sheet_print(const GPtrArray *photos, const Dataset *dataset, FILE *to)
{
    static const char *const titles[] = {"photo", "class", "xmin", "ymin", "xmax", "ymax"};
    g_autoptr(Table) table = table_new();
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        table_column(table, titles[i], i < 2 ? ALIGN_LEFT : ALIGN_RIGHT);
    for (int kind = 0; kind < SHARE_KINDS; kind++)
        table_column(table, SHARE_NAMES[kind], ALIGN_RIGHT);
    for (guint i = 0; i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        for (const Fruit *fruit = photo->fruit; fruit < photo->fruit + photo->fruit_count;
             fruit++) {
            const double numbers[] = {fruit->box.xmin,
                                      fruit->box.ymin,
                                      fruit->box.xmax,
                                      fruit->box.ymax,
                                      fruit->given[SHARE_OCCLUSION],
                                      fruit->given[SHARE_OVERLAP],
                                      fruit->given[SHARE_BEHIND]};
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
