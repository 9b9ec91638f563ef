#include "reports/bands.h"

// The edges follow the subset rule's defaults: hidden from 10%, severely so above 60%.
static int band_of(double fraction)
{
    return isnan(fraction) ? BAND_UNKNOWN
                           : (fraction >= 0.1) + (fraction >= 0.3) + (fraction > 0.6);
}

// Recall keeps the matching of all fruit, so that the bands' found fruit add up. Returns whether
// each truth is of the band, photo after photo.
static GArray *count_fruit(const Evaluation *evaluation, Population population, ReportBand *band)
{
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(bool));
    g_autofree int *fruit = g_new0(int, evaluation->count + 1);
    g_autofree int *found = g_new0(int, evaluation->count + 1);
    Scores *scores = &band->row.scores;
    for (int photo = 0; photo < evaluation->count; photo++) {
        for (int i = 0; i < evaluation->photos[photo]->fruit_count; i++) {
            const Fruit *one = &evaluation->photos[photo]->fruit[i];
            const bool inside =
                !one->difficult && band_of(fruit_fraction(one, band->kind)) == band->index;
            g_array_append_val(chosen, inside);
            if (!inside)
                continue;
            fruit[photo]++;
            found[photo] += matches_found(evaluation->matches, photo, i, evaluation->threshold);
            band->given += !isnan(one->given[band->kind]);
        }
        band->row.photos += fruit[photo] > 0;
        scores->fruit += fruit[photo];
        band->found += found[photo];
    }
    band->row.groups = population_groups(population, fruit);
    scores->recall = scores->fruit ? (double)band->found / scores->fruit : NAN;
    band->recall_interval = recall_interval(population, found, fruit);
    return chosen;
}

ReportBand band_measure(const Evaluation *evaluation, FractionKind kind, int index, uint64_t seed)
{
    static const char *const names[BAND_COUNT] = {"0-10%", "10-30%", "30-60%", "over 60%",
                                                  "unknown"};
    ReportBand band = {.kind = kind,
                       .index = index,
                       .row = {.by = g_strconcat("fruit ", FRACTION_NAMES[kind], NULL),
                               .slice = g_strdup(names[index]),
                               .scores = NO_SCORES},
                       .normalised_map = NAN};
    const Population population = {evaluation->groups, evaluation->count, seed};
    g_autoptr(GArray) chosen = count_fruit(evaluation, population, &band);
    Scores *scores = &band.row.scores;
    if (scores->fruit) {
        g_autoptr(Matches) matches =
            matches_among(evaluation->matches, evaluation->found, (const bool *)chosen->data);
        const Scores maps = score_maps(matches, (Slice){0});
        scores->map50 = maps.map50;
        scores->map50_95 = maps.map50_95;
        scores->map_at_iou = maps.map_at_iou;
        band.normalised_map = normalised_map(matches, evaluation->matches);
        band.row.resampled = resample_maps(population, matches, (Slice){0});
    }
    for (MapKind map = 0; map < MAP_KINDS; map++)
        band.row.interval[map] = resampled_interval(band.row.resampled, map);
    return band;
}

bool band_is_shown(const Report *report, guint band)
{
    const ReportBand *one = report_band(report, band);
    if (one->kind != FRACTION_BEHIND)
        return one->index != BAND_UNKNOWN || one->row.scores.fruit;
    const int unknown = one[BAND_UNKNOWN - one->index].row.scores.fruit;
    return unknown < report_row(report, 0)->scores.fruit && (one->index != BAND_UNKNOWN || unknown);
}

static bool is_sound(const ReportRow *row)
{
    return !too_small(row->photos) && row->groups >= FEWEST_GROUPS && row->scores.fruit;
}

int sound_subsets(const Report *report)
{
    int sound = 0;
    for (guint i = 0; i < report->rows->len; i++) {
        const ReportRow *row = report_row(report, i);
        sound += g_ascii_strcasecmp(row->by, "subset") == 0 && is_sound(row) &&
                 !g_str_equal(row->slice, SUBSET_NAMES[SUBSET_UNKNOWN]);
    }
    return sound;
}

bool bands_lead(const Report *report)
{
    int bands = 0, sound = 0;
    for (guint i = 0; i < report->bands->len; i++) {
        const ReportBand *band = report_band(report, i);
        if (band->kind != FRACTION_BEHIND && band->index != BAND_UNKNOWN) {
            bands++;
            sound += is_sound(&band->row);
        }
    }
    return report->has_subsets && sound * SUBSET_UNKNOWN > sound_subsets(report) * bands;
}
