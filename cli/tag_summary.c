#include "cli/tag_summary.h"

#include "cli/json.h"
#include "formats/table.h"
#include "occlusion/agreement.h"
#include "occlusion/subset.h"
#include "reports/fraction_table.h"

static void print_fraction_agreement(const Agreement *agreement)
{
    static const char *const titles[] = {"fruit", "mean error", "bias", "rank correlation"};
    g_autoptr(Table) table = table_new();
    table_column(table, "fraction", ALIGN_LEFT);
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        table_column(table, titles[i], ALIGN_RIGHT);
    bool any = false;
    for (FractionKind kind = 0; kind < FRACTION_KINDS; kind++) {
        const FractionAgreement *fraction = &agreement->fractions[kind];
        if (!fraction->fruit)
            continue;
        any = true;
        table_text(table, FRACTION_NAMES[kind]);
        table_format(table, "%d", fraction->fruit);
        table_number(table, fraction->mean_error, 3);
        table_format(table, "%+.3f", fraction->bias);
        table_number(table, fraction->rank_correlation, 2);
    }
    if (any) {
        printf("\nEstimates against the values that were given:\n");
        table_print(table, stdout);
    }
}

void tag_print_changes(const TagChanges *changes, bool from_table)
{
    printf("Changed fractions: %d, subsets: %d, tags: %d.", changes->fractions, changes->subsets,
           changes->tags);
    if (from_table)
        printf(" Rows skipped: %d.", changes->skipped_rows);
    putchar('\n');
}

void tag_print_text(const GPtrArray *photos, const Split *split, bool after_changes)
{
    const FractionCensus census = fraction_census(photos);
    if (after_changes && photos->len && census.photos == 0)
        return;
    if (after_changes)
        putchar('\n');
    if (census.photos == 0) {
        puts(photos->len
                 ? "Subsets count labelled photos, and none of these is; `cit-status` says what to "
                   "do next."
                 : "No photo fits these paths and filters; `cit-list` shows what they have.");
        return;
    }
    const Agreement agreement = agreement_measure(photos, split->dataset->settings);
    fraction_census_print(&census, photos, split, stdout);
    print_fraction_agreement(&agreement);
    if (agreement.flags.compared)
        printf("The estimate agrees with %d of %d `occluded` flags.\n", agreement.flags.agreed,
               agreement.flags.compared);
    if (agreement.subsets.compared)
        printf("The rules agree with %d of %d subsets that people chose.\n",
               agreement.subsets.agreed, agreement.subsets.compared);
    if (agreement.ignored_flags)
        printf("`occluded` is ignored on %d fruit: it is 0 throughout their folder, as label "
               "tools write it unasked.\n",
               agreement.ignored_flags);
}

void tag_print_csv(const GPtrArray *photos, const Dataset *dataset)
{
    int fruit = 0;
    for (guint i = 0; i < photos->len; i++)
        fruit += ((const Photo *)photos->pdata[i])->fruit_count;
    fraction_table_print(photos, dataset, stdout);
    if (fruit == 0)
        fputs("These photos have no boxes; `cit-status` says what to do next.\n", stderr);
}

static json_t *verdicts_json(Verdicts verdicts)
{
    return json_pack("{si si}", "compared", verdicts.compared, "agreed", verdicts.agreed);
}

static json_t *agreement_json(const Agreement *agreement)
{
    json_t *all = json_pack("{so so}", "flags", verdicts_json(agreement->flags), "subsets",
                            verdicts_json(agreement->subsets));
    for (FractionKind kind = 0; kind < FRACTION_KINDS; kind++) {
        const FractionAgreement *fraction = &agreement->fractions[kind];
        json_object_set_new(all, FRACTION_NAMES[kind],
                            json_pack("{si so so so}", "fruit", fraction->fruit, "mean_error",
                                      json_rounded(fraction->mean_error, 4), "bias",
                                      json_rounded(fraction->bias, 4), "rank_correlation",
                                      json_rounded(fraction->rank_correlation, 4)));
    }
    return all;
}

void tag_print_json(const GPtrArray *photos, const Dataset *dataset, const TagChanges *changes)
{
    const Settings settings = dataset->settings;
    const FractionCensus census = fraction_census(photos);
    const Agreement agreement = agreement_measure(photos, settings);
    json_t *subsets = json_object(), *fractions = json_object();
    for (int subset = 0; subset < SUBSET_COUNT; subset++)
        json_object_set_new(subsets, SUBSET_NAMES[subset], json_integer(census.subsets[subset]));
    for (int kind = 0; kind < FRACTION_KINDS; kind++)
        json_object_set_new(fractions, FRACTION_NAMES[kind],
                            json_pack("{si si si}", "given", census.fractions[kind].given,
                                      "estimated", census.fractions[kind].estimated, "unknown",
                                      census.fractions[kind].unknown));
    json_print_line(json_pack("{si si so so so s{si si si} si s{so so so}}", "photos",
                              census.photos, "fruit", census.fruit, "subsets", subsets, "shares",
                              fractions, "agreement", agreement_json(&agreement), "changed",
                              "shares", changes->fractions, "subsets", changes->subsets, "tags",
                              changes->tags, "skipped_rows", changes->skipped_rows, "settings",
                              "hidden_from", json_rounded(settings.hidden_from, 6), "severe_above",
                              json_rounded(settings.severe_above, 6), "severe_fraction",
                              json_rounded(settings.severe_fraction, 6)));
}

static const char *source_of(const Fruit *fruit, FractionKind kind)
{
    if (!isnan(fruit->given[kind]))
        return "given";
    if (isnan(fruit->estimated[kind]))
        return "unknown";
    return fruit_fraction(fruit, kind) == fruit->estimated[kind] ? "estimated" : "flagged";
}

static json_t *fruit_json(const Fruit *fruit, const Dataset *dataset)
{
    json_t *box = json_pack("{so sb}", "class", json_text(dataset->classes[fruit->class_index]),
                            "difficult", fruit->difficult);
    json_add_box(box, fruit->box, 2);
    for (FractionKind kind = 0; kind < FRACTION_KINDS; kind++) {
        g_autofree char *source = g_strconcat(FRACTION_NAMES[kind], "_source", NULL);
        json_object_set_new(box, FRACTION_NAMES[kind],
                            json_rounded(fruit_fraction(fruit, kind), 4));
        json_object_set_new(box, source, json_string(source_of(fruit, kind)));
    }
    return box;
}

static void print_fruit(const Photo *photo, const Dataset *dataset)
{
    g_autoptr(Table) table = table_new();
    table_column(table, "fruit", ALIGN_RIGHT);
    table_column(table, "class", ALIGN_LEFT);
    for (FractionKind kind = 0; kind < FRACTION_KINDS; kind++)
        table_column(table, FRACTION_NAMES[kind], ALIGN_LEFT);
    for (int i = 0; i < photo->fruit_count; i++) {
        const Fruit *fruit = &photo->fruit[i];
        table_format(table, "%d", i + 1);
        table_format(table, "%s%s", dataset->classes[fruit->class_index],
                     fruit->difficult ? " (difficult: no vote)" : "");
        for (FractionKind kind = 0; kind < FRACTION_KINDS; kind++) {
            if (isnan(fruit_fraction(fruit, kind)))
                table_text(table, source_of(fruit, kind));
            else
                table_format(table, "%5.1f%% %s", 100 * fruit_fraction(fruit, kind),
                             source_of(fruit, kind));
        }
    }
    table_print(table, stdout);
}

void tag_print_explanation(const Photo *photo, const Dataset *dataset, const char *drawing,
                           bool json)
{
    g_autofree char *reason = subset_reason(photo, dataset->settings);
    if (!json) {
        print_fruit(photo, dataset);
        printf("\n%s is in the subset %s because %s.\nThe fractions are drawn in %s.\n",
               photo->path, SUBSET_NAMES[photo->subset], reason, drawing);
        return;
    }
    json_t *boxes = json_array();
    for (int i = 0; i < photo->fruit_count; i++)
        json_array_append_new(boxes, fruit_json(&photo->fruit[i], dataset));
    json_print_line(json_pack("{so ss ss so so}", "path", json_text(photo->path), "subset",
                              SUBSET_NAMES[photo->subset], "reason", reason, "drawing",
                              json_text(drawing), "boxes", boxes));
}
