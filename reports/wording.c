#include "reports/wording.h"

#include "base/words.h"
#include "reports/fraction_table.h"
#include "reports/report.h"

Document *scored_document(const char *subject, const Evaluation *const *evaluations, int count)
{
    static const char *const owners[] = {[PROTOCOL_COCO] = "COCO's",
                                         [PROTOCOL_ULTRALYTICS] = "Ultralytics' YOLOv5",
                                         [PROTOCOL_ULTRALYTICS_8_4] = "Ultralytics 8.4's",
                                         [PROTOCOL_VOC] = "VOC 2010's",
                                         [PROTOCOL_VOC07] = "VOC 2007's"};
    const Evaluation *first = evaluations[0];
    int grouped = 0, cap = 0;
    bool cut = false;
    for (int i = 0; i < count; i++) {
        grouped = MAX(grouped, evaluations[i]->grouped_with_train);
        cap = MAX(cap, matches_cap(evaluations[i]->matches));
        cut |= is_cut(evaluations[i]);
    }
    g_autoptr(GString) scope = g_string_new(NULL);
    g_string_printf(scope, "%s on %s, by %s rules", subject,
                    first->part == PART_NONE ? "all labelled photos" : PART_NAMES[first->part],
                    owners[first->protocol]);
    if (cap > USUAL_CAP)
        g_string_append_printf(scope, " with a cap of %d detections", cap);
    g_autofree char *sentence = g_strdup(scope->str);
    if (grouped)
        g_string_append_printf(scope, "; %s in a group with train", counted(grouped, "photo"));
    if (cut)
        g_string_append(scope, "; AP is a lower bound where imported detections were cut short");
    Document *document = document_new(subject, scope->str);
    document_text(document, "%s, in percent.", sentence);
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
                                          [THRESHOLD_GIVEN] = "from --conf",
                                          [THRESHOLD_DEFAULT] = "the default, as val gives none",
                                          [THRESHOLD_FROM_SCORED] = "tuned on these very photos"};
    return reasons[source];
}

void add_photos_needing_care(Document *document, const Evaluation *evaluation, const char *prefix)
{
    const struct {
        const char *heading;
        int photos;
        const char *explanation;
    } kinds[] = {
        {"Leaking", evaluation->grouped_with_train,
         evaluation->leaked
             ? "in a group with train, those left out for it included; see `cit-check`"
             : "in a group with train, such as tiles of one photo; `cit-check` names them"},
        {"Left out", evaluation->leaked,
         "that the weights trained on, or with a copy in train; see `cit-check`"},
        {"Left out", evaluation->repeated, "with a copy that is scored; copies count once"},
        {"Left out", evaluation->undetected, "for which this run has no detections"},
        {"Left out", evaluation->unshared, "that another of these runs does not score"},
        {"Flattered", evaluation->part == PART_NONE ? evaluation->of_train : 0,
         "of train, which the detector may have seen; --split test leaves train out"},
        {"Rescored", evaluation->relabelled, "relabelled since the run's detections were made"},
        {"Changed", evaluation->relabelled_in_training,
         "relabelled since the run trained or validated on them"},
        {"Partly scored", scored_with_regions(evaluation),
         "with regions to ignore, in which only labelled fruit count"},
        {"Pre-labelled", scored_from_prelabels(evaluation),
         "whose labels began as a model's boxes, which can flatter a score"},
        {"Self-trained", evaluation->run->pseudo_labelled,
         "without labels also taught this run; none was in a group with val or test"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].photos)
            document_text(document, "%s%s: %s %s.", prefix, kinds[i].heading,
                          counted(kinds[i].photos, "photo"), kinds[i].explanation);
    if (evaluation->cut_score > 0)
        document_text(document,
                      "%sCut short: no detection scores under %.2f, so AP is a lower bound. Have "
                      "the detector keep scores from 0.001.",
                      prefix, floor(100 * evaluation->cut_score + 1e-6) / 100);
    if (evaluation->cut_count)
        document_text(document,
                      "%sCut short: crowded photos have just %d detections, so AP and recall are "
                      "lower bounds. Raise the detector's limit, such as max_det.",
                      prefix, evaluation->cut_count);
}

void note_fraction_sources(Document *document, const Evaluation *evaluation)
{
    g_autoptr(GPtrArray) photos = g_ptr_array_new();
    for (int i = 0; i < evaluation->count; i++)
        g_ptr_array_add(photos, (Photo *)evaluation->photos[i]);
    const FractionCensus census = fraction_census(photos);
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
