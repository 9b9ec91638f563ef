#include "reports/wording.h"

#include "base/words.h"
#include "reports/bands.h"

const MapKind SHOWN_MAPS[] = {MAP_AT_IOU, MAP50_95};

const char *map_name(const Evaluation *evaluation, MapKind kind)
{
    g_autofree char *name =
        g_strdup_printf("mAP%g", 100 * (kind == MAP_AT_IOU ? evaluation->iou : USUAL_IOU));
    return kind == MAP50_95 ? "mAP50:95" : g_intern_string(name);
}

void table_map_columns(Table *table, const Evaluation *evaluation, bool intervals)
{
    for (int i = 0; i < SHOWN_MAP_COUNT; i++) {
        table_column(table, map_name(evaluation, SHOWN_MAPS[i]), ALIGN_RIGHT);
        if (intervals)
            table_column(table, "95% CI", ALIGN_RIGHT);
    }
}

const char *protocol_owner(Protocol protocol)
{
    static const char *const owners[] = {[PROTOCOL_COCO] = "COCO's",
                                         [PROTOCOL_ULTRALYTICS] = "Ultralytics' YOLOv5",
                                         [PROTOCOL_ULTRALYTICS_8_4] = "Ultralytics 8.4's",
                                         [PROTOCOL_VOC] = "VOC 2010's",
                                         [PROTOCOL_VOC07] = "VOC 2007's"};
    return owners[protocol];
}

char *scored_photos_words(const Evaluation *evaluation)
{
    const int groups =
        population_groups((Population){evaluation->groups, evaluation->count, 0}, NULL);
    return g_strdup_printf("%s in %s", counted(evaluation->count, "photo"),
                           counted(groups, "independent group"));
}

Document *scored_document(const char *subject, const Evaluation *const *evaluations, int count)
{
    const Evaluation *first = evaluations[0];
    int grouped = 0, cap = 0;
    bool cut = false, styles = false;
    for (int i = 0; i < count; i++) {
        grouped = MAX(grouped, evaluations[i]->grouped_with_train);
        cap = MAX(cap, matches_cap(evaluations[i]->matches));
        cut |= is_cut(evaluations[i]);
        styles |= evaluations[i]->box_style.photos > 0;
    }
    const char *part = first->part == PART_NONE ? "all labelled photos" : PART_NAMES[first->part];
    g_autofree char *photos = scored_photos_words(first);
    g_autoptr(GString) rules = g_string_new(NULL), scope = g_string_new(NULL);
    g_string_printf(rules, "by %s rules", protocol_owner(first->protocol));
    if (cap > USUAL_CAP)
        g_string_append_printf(rules, " with a cap of %d detections", cap);
    g_string_printf(scope, "%s on %s (%s), %s", subject, part, photos, rules->str);
    if (grouped)
        g_string_append_printf(scope, "; %s in a group with train", counted(grouped, "photo"));
    if (cut)
        g_string_append(scope, "; AP is a lower bound where imported detections were cut short");
    if (styles)
        g_string_append(scope, "; labels and detections differ in their style of box");
    Document *document = document_new(subject, scope->str);
    document_text(document, "%s on %s, %s, in percent.", subject, part, rules->str);
    document_text(document, "Scored: %s.", photos);
    if (!grouped && first->part > PART_TRAIN)
        document_text(document, "No photo of %s shares a group with train.",
                      PART_NAMES[first->part]);
    return document;
}

Table *scores_table(Document *document, const char *caption, bool ungrouped)
{
    g_autofree char *whole = g_strconcat(caption, ungrouped ? ", " UNGROUPED : "", NULL);
    return document_table(document, whole);
}

const char *threshold_reason(ThresholdSource source)
{
    static const char *const reasons[] = {[THRESHOLD_FROM_VAL] = "the best F1 on val",
                                          [THRESHOLD_FROM_WEIGHTS] = "the weights' own",
                                          [THRESHOLD_GIVEN] = "chosen by hand",
                                          [THRESHOLD_DEFAULT] = "the default, as val gives none",
                                          [THRESHOLD_FROM_SCORED] = "tuned on these very photos"};
    return reasons[source];
}

char *operating_point_words(const Evaluation *evaluation)
{
    return g_strdup_printf("at IoU %g and a score of %.*g or more (%s)", evaluation->iou,
                           evaluation->threshold_source == THRESHOLD_FROM_SCORED ? 3 : 12,
                           evaluation->threshold, threshold_reason(evaluation->threshold_source));
}

char *operating_points_words(const Evaluation *first, bool alike)
{
    return g_strdup_printf("at IoU %g and each run's threshold (%s)", first->iou,
                           alike ? threshold_reason(first->threshold_source)
                                 : "the best F1 on val, where it has one");
}

void legend_counts(Document *document, const Evaluation *evaluation)
{
    g_autofree char *point = operating_point_words(evaluation);
    document_legend(document, "Counts are %s.", point);
}

static void add_box_style(Document *document, const Evaluation *evaluation, const char *prefix)
{
    const BoxStyle *style = &evaluation->box_style;
    if (!style->photos)
        return;
    document_text(
        document,
        "%sTwo styles of box: in %s, the labels are %s than the detections of the same fruit, "
        "with sides %.2f times as long. Resized to fit, the detections would score mAP50 %.1f and "
        "mAP50:95 %.1f.",
        prefix, counted(style->photos, "photo"), style->side < 1 ? "looser" : "tighter",
        1 / style->side, 100 * style->resized.map50, 100 * style->resized.map50_95);
    const char *remedy = "Keep all labels to one style, and train on them.";
    if (evaluation->iou > box_style_iou(style))
        document_advice(document, "%s To score only whether the fruit are found, add `--iou %g`.",
                        remedy, box_style_iou(style));
    else
        document_advice(document, "%s", remedy);
}

static void add_cuts(Document *document, const Evaluation *evaluation, const char *prefix)
{
    if (evaluation->cut_score > 0) {
        document_text(document,
                      "%sCut short: no detection scores under %.2f, so AP is a lower bound.",
                      prefix, floor(100 * evaluation->cut_score + 1e-6) / 100);
        document_advice(document, "Have the detector keep scores from 0.001.");
    }
    if (evaluation->cut_count) {
        document_text(document,
                      "%sCut short: crowded photos have just %d detections, so AP and recall are "
                      "lower bounds.",
                      prefix, evaluation->cut_count);
        document_advice(document, "Raise the detector's limit, such as max_det.");
    }
}

void add_photos_needing_care(Document *document, const Evaluation *evaluation, const char *prefix)
{
    const struct {
        const char *heading;
        int photos;
        const char *explanation, *advice;
    } kinds[] = {
        {"Leaking", evaluation->grouped_with_train,
         evaluation->leaked ? "in a group with train, those left out for it included"
                            : "in a group with train, such as tiles of one photo",
         "`cit-check` names them."},
        {"Left out", evaluation->leaked, "that the weights trained on, or with a copy in train",
         "See `cit-check`."},
        {"Left out", evaluation->repeated, "with a copy that is scored; copies count once", NULL},
        {"Left out", evaluation->undetected, "for which this run has no detections", NULL},
        {"Left out", evaluation->unshared, "that another of these runs does not score", NULL},
        {"Flattered", evaluation->part == PART_NONE ? evaluation->of_train : 0,
         "of train, which the detector may have seen", "--split test leaves train out."},
        {"Rescored", evaluation->relabelled, "relabelled since the run's detections were made",
         NULL},
        {"Changed", evaluation->relabelled_in_training,
         "relabelled since the run trained or validated on them", NULL},
        {"Partly scored", scored_with_regions(evaluation),
         "with regions to ignore, in which only labelled fruit count", NULL},
        {"Pre-labelled", scored_from_prelabels(evaluation),
         "whose labels began as a model's boxes, which can flatter a score", NULL},
        {"Self-trained", evaluation->run->pseudo_labelled,
         "without labels also taught this run; none was in a group with val or test", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!kinds[i].photos)
            continue;
        document_text(document, "%s%s: %s %s.", prefix, kinds[i].heading,
                      counted(kinds[i].photos, "photo"), kinds[i].explanation);
        if (kinds[i].advice)
            document_advice(document, "%s", kinds[i].advice);
    }
    add_cuts(document, evaluation, prefix);
    add_box_style(document, evaluation, prefix);
}

FractionCensus scored_fractions(const Evaluation *evaluation)
{
    g_autoptr(GPtrArray) photos = g_ptr_array_new();
    for (int i = 0; i < evaluation->count; i++)
        g_ptr_array_add(photos, (Photo *)evaluation->photos[i]);
    return fraction_census(photos);
}

void note_fraction_sources(Document *document, const Evaluation *evaluation)
{
    const FractionCensus census = scored_fractions(evaluation);
    const FractionSources occlusion = census.fractions[FRACTION_OCCLUSION],
                          overlap = census.fractions[FRACTION_OVERLAP];
    g_autofree char *chosen =
        g_strdup_printf(" People chose the subset of %d of these photos.", census.given_subsets);
    document_note(document,
                  "Fractions of occlusion: %d given, %d estimated; of overlap: %d given, %d "
                  "estimated.%s",
                  occlusion.given, occlusion.estimated, overlap.given, overlap.estimated,
                  census.given_subsets ? chosen : "");
}

void note_band_rules(Document *document, const Evaluation *evaluation)
{
    document_note(
        document,
        "A band's mAP ignores other bands' fruit, as COCO does for sizes. Every false "
        "detection counts in every band, so a band with few fruit scores lower. To compare "
        "bands, take R or norm.: %s as if the band held all the fruit (Hoiem et al., 2012).",
        map_name(evaluation, MAP_AT_IOU));
}

void explain_lead(Document *document, const Report *report)
{
    if (bands_lead(report))
        document_text(document,
                      "Scores by fruit come first: %d of the %d subsets of photos %s the %d photos "
                      "and %d groups that a conclusion needs.",
                      sound_subsets(report), SUBSET_UNKNOWN,
                      sound_subsets(report) == 1 ? "has" : "have", FEWEST_PHOTOS, FEWEST_GROUPS);
}

void note_intervals(Document *document)
{
    document_note(document,
                  "95%% CI: from %d resamples of the groups of photos; it needs %d groups.",
                  RESAMPLE_COUNT, FEWEST_GROUPS);
}

void note_too_small(Document *document, bool marked)
{
    if (marked)
        document_note(document, "* Under %d photos: too small to support a conclusion.",
                      FEWEST_PHOTOS);
}

// Rounded outwards, so that it never looks narrower than it is.
static Interval whole_percents(Interval interval)
{
    return (Interval){floor(100 * interval.low), fmin(ceil(100 * interval.high), 100)};
}

char *interval_words(Interval interval)
{
    const Interval percents = whole_percents(interval);
    return isnan(interval.low)
               ? g_strdup("too few groups for an interval")
               : g_strdup_printf("95%% CI %.0f to %.0f", percents.low, percents.high);
}

void table_percent(Table *table, double fraction)
{
    table_number(table, 100 * fraction, 1);
}

void table_interval(Table *table, Interval interval)
{
    const Interval percents = whole_percents(interval);
    if (isnan(interval.low))
        table_text(table, NULL);
    else
        table_format(table, "%.0f-%.0f", percents.low, percents.high);
}

bool table_photo_count(Table *table, int photos)
{
    const bool marked = photos && too_small(photos);
    table_format(table, "%s%d", marked ? "* " : "", photos);
    return marked;
}

void table_known(Table *table, int64_t number)
{
    table_number(table, number ? (double)number : NAN, 0);
}

void table_truth(Table *table, bool truth)
{
    table_text(table, truth ? "true" : "false");
}
