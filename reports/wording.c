#include "reports/wording.h"

#include "base/words.h"
#include "reports/report.h"
#include "reports/share_table.h"

Document *scored_document(const char *subject, const Evaluation *evaluation)
{
    static const char *const owners[] = {[PROTOCOL_COCO] = "COCO's",
                                         [PROTOCOL_ULTRALYTICS] = "Ultralytics' YOLOv5",
                                         [PROTOCOL_ULTRALYTICS_8_4] = "Ultralytics 8.4's",
                                         [PROTOCOL_VOC] = "VOC 2010's",
                                         [PROTOCOL_VOC07] = "VOC 2007's"};
    g_autofree char *scope = g_strdup_printf(
        "%s on %s, by %s rules", subject,
        evaluation->part == PART_NONE ? "all labelled photos" : PART_NAMES[evaluation->part],
        owners[evaluation->protocol]);
    Document *document = document_new(subject, scope);
    document_text(document, "%s, in percent.", scope);
    return document;
}

const char *threshold_reason(ThresholdSource source)
{
    static const char *const reasons[] = {[THRESHOLD_FROM_VAL] = "the best F1 on val",
                                          [THRESHOLD_GIVEN] = "from --conf",
                                          [THRESHOLD_DEFAULT] = "the default, as val gives none",
                                          [THRESHOLD_FROM_SCORED] = "tuned on these very photos"};
    return reasons[source];
}

static int scored_copies(const Evaluation *evaluation)
{
    g_autoptr(GHashTable) contents = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (int i = 0; i < evaluation->count; i++)
        g_hash_table_add(contents, (void *)&evaluation->photos[i]->hash);
    return evaluation->count - (int)g_hash_table_size(contents);
}

void add_photos_needing_care(Document *document, const Evaluation *evaluation, const char *prefix)
{
    const struct {
        const char *heading;
        int photos;
        const char *explanation;
    } kinds[] = {
        {"Left out", evaluation->leaked,
         "that the weights trained on, or with a copy in train; see `cit-check`"},
        {"Left out", evaluation->undetected, "for which this run has no detections"},
        {"Left out", evaluation->unshared, "that another of these runs does not score"},
        {"Flattered", evaluation->part == PART_NONE ? evaluation->of_train : 0,
         "of train, which the detector may have seen; --split test leaves train out"},
        {"Repeated", scored_copies(evaluation),
         "with a copy that is scored too; see `cit-screen --only duplicates`"},
        {"Rescored", evaluation->relabelled, "relabelled since the run's detections were made"},
        {"Changed", evaluation->relabelled_in_training,
         "relabelled since the run trained or validated on them"},
        {"Pre-labelled", scored_from_prelabels(evaluation),
         "whose labels began as a model's boxes, which can flatter a score"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].photos)
            document_text(document, "%s%s: %s %s.", prefix, kinds[i].heading,
                          counted(kinds[i].photos, "photo"), kinds[i].explanation);
}

void note_share_sources(Document *document, const Evaluation *evaluation)
{
    g_autoptr(GPtrArray) photos = g_ptr_array_new();
    for (int i = 0; i < evaluation->count; i++)
        g_ptr_array_add(photos, (Photo *)evaluation->photos[i]);
    const ShareCensus census = share_census(photos);
    const ShareSources occlusion = census.shares[SHARE_OCCLUSION],
                       overlap = census.shares[SHARE_OVERLAP];
    g_autofree char *chosen =
        g_strdup_printf(" People chose the subset of %d of these photos.", census.given_subsets);
    document_note(document,
                  "Shares of occlusion: %d given, %d estimated; of overlap: %d given, %d "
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

void table_percent(Table *table, double share)
{
    table_number(table, 100 * share, 1);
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
