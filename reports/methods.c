#include "reports/methods.h"

#include "base/version.h"
#include "base/words.h"
#include "reports/fraction_table.h"
#include "reports/wording.h"

// As "a, b and c".
static void append_list(GString *text, const GPtrArray *items)
{
    for (guint i = 0; i < items->len; i++)
        g_string_append_printf(text, "%s%s",
                               i == 0               ? ""
                               : i + 1 < items->len ? ", "
                                                    : " and ",
                               (const char *)items->pdata[i]);
}

static void describe_network(GString *text, const Provenance *provenance)
{
    const TrainingFacts *training = &provenance->training;
    g_string_append_printf(
        text,
        " was AG-YOLO (Lin et al., 2024) as cit's model %s, with a %s backbone, %s GCFM and %s. "
        "It has %.2f million parameters, and takes %.2f GFLOPs for a square photo of %d px.",
        training->model, training->darknet ? "CSPDarknet" : "Next-ViT",
        training->gcfm ? "the" : "no",
        training->anchor_free ? "an anchor-free head" : "a head with anchors",
        (double)provenance->cost.parameters / 1e6, provenance->cost.flops / 1e9, provenance->size);
}

static void describe_data(GString *text, const Evaluation *evaluation)
{
    const Run *run = evaluation->run;
    g_string_append(text, " It was trained ");
    if (run->source)
        g_string_append_printf(text, "from the weights %s", evaluation->provenance.start);
    else
        g_string_append(
            text, run->starter
                      ? "from cit's starter model, which was pre-trained on other fruit photos,"
                      : "from random weights");
    g_string_append_printf(text, " on %s",
                           counted(evaluation->provenance.photos, "labelled photo"));
    if (run->subset != SUBSET_NONE)
        g_string_append_printf(text, " of the subset %s", SUBSET_NAMES[run->subset]);
    if (run->fold)
        g_string_append_printf(text, ", with fold %d held out for validation", run->fold);
    if (run->pseudo_labelled)
        g_string_append_printf(text, ", and by self-training on %s",
                               counted(run->pseudo_labelled, "unlabelled photo"));
    g_string_append_c(text, '.');
}

static void describe_augmentation(GString *text, const Augmentation *used)
{
    const struct {
        bool on;
        const char *name;
    } kinds[] = {
        {used->mosaic_until > 0, "mosaics"},
        {!used->no_flip, "horizontal flips"},
        {used->scale > 0 || used->octaves > 0, "scaling"},
        {used->shift > 0, "shifts"},
        {used->hue + used->saturation + used->value + used->tone > 0, "changes of colour"},
    };
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].on)
            g_ptr_array_add(names, (char *)kinds[i].name);
    g_string_append(text, names->len ? " Photos were augmented by " : " Photos were not augmented");
    append_list(text, names);
    g_string_append_c(text, '.');
}

static void describe_optimiser(GString *text, const TrainingFacts *training)
{
    const Recipe *recipe = &training->recipe;
    g_string_append_printf(
        text,
        " The optimiser was %s, with a momentum of %g, a weight decay of %g and a learning rate of "
        "%g that %s",
        training->optimiser, recipe->momentum, recipe->weight_decay, recipe->rate,
        recipe->warm_up_steps || recipe->warm_up_epochs ? "was warmed up and " : "");
    if (recipe->final_rate_fraction < 1)
        g_string_append_printf(text, "fell linearly to %g%% of that.",
                               100 * recipe->final_rate_fraction);
    else
        g_string_append(text, "stayed constant.");
}

static void describe_training(GString *text, const Evaluation *evaluation)
{
    const Provenance *provenance = &evaluation->provenance;
    const TrainingFacts *training = &provenance->training;
    const RunOutcome *outcome = &evaluation->run->outcome;
    if (provenance->steps && provenance->batch) {
        g_string_append_printf(text, " Training %s %s",
                               evaluation->run->finished ? "took" : "was stopped after",
                               counted(provenance->steps, "step"));
        if (outcome->epochs)
            g_string_append_printf(text, " (%s)", counted(outcome->epochs, "epoch"));
        g_string_append_printf(text, " at a batch size of %d, with seed %" G_GINT64_FORMAT,
                               provenance->batch, training->seed);
        if (training->recipe.update_photos > provenance->batch)
            g_string_append_printf(text, ", summing the gradients of about %d photos for an update",
                                   training->recipe.update_photos);
        if (outcome->version && outcome->device)
            g_string_append_printf(text, ", in cit %s (%s)", outcome->version, outcome->device);
        g_string_append_c(text, '.');
    }
    if (training->crop && training->crop < provenance->size)
        g_string_append_printf(text, " It trained on crops of %d px, and detects in such tiles.",
                               training->crop);
    if (training->optimiser) {
        describe_optimiser(text, training);
        describe_augmentation(text, &training->recipe.augmentation);
    }
    if (!training->val_photos || !outcome->version)
        return;
    // The last weights need not have the highest score to be kept.
    const bool last = evaluation->run->finished && outcome->best_epoch == outcome->epochs;
    g_string_append_printf(text, " The weights of epoch %d were kept, as %s on %s.",
                           outcome->best_epoch,
                           last ? "no earlier ones were clearly better" : "the best",
                           counted(training->val_photos, "validation photo"));
}

static void describe_repeats(GString *text, Repeats repeats)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int i = 0; i < repeats.count; i++)
        g_ptr_array_add(names, (char *)repeats.runs[i]->run->name);
    g_string_append_printf(text, " That is the first of %d runs, ", repeats.count);
    append_list(text, names);
    g_string_append(text, ", whose mean and standard deviation are given.");
}

static void add_model(Document *document, const NamedRepeats *model)
{
    const Evaluation *first = model->repeats.runs[0];
    const Provenance *provenance = &first->provenance;
    g_autoptr(GString) text = g_string_new("The detector");
    if (model->name)
        g_string_append_printf(text, " %s", model->name);
    if (provenance->training.model)
        describe_network(text, provenance);
    else
        g_string_append(text, first->run->imported
                                  ? " was run outside cit, and its detections were imported."
                                  : " was AG-YOLO (Lin et al., 2024).");
    if (first->run->built_in)
        g_string_append(text, " It was cit's starter model, with no further training, and all "
                              "fruit were scored as one class.");
    if (provenance->photos) {
        describe_data(text, first);
        describe_training(text, first);
    }
    if (model->repeats.count > 1)
        describe_repeats(text, model->repeats);
    if (is_cut(first))
        g_string_append(text,
                        " Its faintest detections were not kept, so its AP is a lower bound.");
    if (first->box_style.photos)
        g_string_append_printf(text,
                               " In %s, the labels' sides were %.2f times those of its boxes for "
                               "the same fruit, which lowers its scores.",
                               counted(first->box_style.photos, "photo"),
                               1 / first->box_style.side);
    if (provenance->speed.photos)
        g_string_append_printf(text, " From file to boxes, a photo took %.1f ms in %s on %s.",
                               1000 * provenance->speed.seconds, provenance->speed.computed_in,
                               provenance->speed.device);
    document_text(document, "%s", text->str);
}

static void describe_photos(GString *text, const Report *report, int grouped)
{
    static const char *const parts[] = {"all labelled photos", "the training set",
                                        "the validation set", "the test set"}; // from PART_NONE
    const Evaluation *evaluation = report->evaluation;
    g_autofree char *photos = scored_photos_words(evaluation);
    g_string_append_printf(text,
                           "Scores were computed by cit " CIT_VERSION
                           " on %s: %s, with %d fruit. Photos that show the same fruit, such as "
                           "tiles of one photo, are in one group.",
                           parts[evaluation->part - PART_NONE], photos,
                           report_row(report, 0)->scores.fruit);
    if (!grouped && evaluation->part > PART_TRAIN)
        g_string_append(text, " No group was shared with the training set.");
    const struct {
        int photos;
        const char *before, *after;
    } remarks[] = {
        {grouped, "The training set shared a group with", ""},
        {evaluation->part == PART_NONE ? evaluation->of_train : 0, "The scores include",
         " of the training set"},
        {evaluation->leaked, "We left out",
         " that had been trained on, or had a copy in the training set"},
        {evaluation->repeated, "We left out", " that repeated another"},
        {evaluation->undetected + evaluation->unshared, "We left out",
         " that not every detector could be scored on"},
        {scored_with_regions(evaluation), "Marked regions were ignored in", ""},
        {scored_from_prelabels(evaluation), "The labels of", " began as a model's boxes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(remarks); i++)
        if (remarks[i].photos)
            g_string_append_printf(text, " %s %s%s.", remarks[i].before,
                                   counted(remarks[i].photos, "photo"), remarks[i].after);
}

static void describe_fractions(GString *text, const Report *report)
{
    const FractionCensus census = scored_fractions(report->evaluation);
    const FractionSources occlusion = census.fractions[FRACTION_OCCLUSION],
                          overlap = census.fractions[FRACTION_OVERLAP];
    g_string_append_printf(text,
                           " A fruit's occlusion is the fraction of it behind leaves and branches: "
                           "%d values were given with the labels, and %d estimated by cit. "
                           "Its overlap is the fraction that it shares with other fruit: %d were "
                           "given, and %d estimated from the boxes.",
                           occlusion.given, occlusion.estimated, overlap.given, overlap.estimated);
    if (report->bands->len)
        g_string_append(text, " The AP of a band of these fractions ignores the fruit of other "
                              "bands, and counts every false detection.");
}

void methods_add_to(Document *document, const NamedRepeats *models, int count, const Report *report)
{
    const Evaluation *evaluation = report->evaluation;
    int grouped = 0, runs = 0;
    bool alike = true;
    document_section(document, "Methods");
    for (int i = 0; i < count; i++) {
        add_model(document, &models[i]);
        for (int run = 0; run < models[i].repeats.count; run++, runs++) {
            grouped = MAX(grouped, models[i].repeats.runs[run]->grouped_with_train);
            alike &= models[i].repeats.runs[run]->threshold_source == evaluation->threshold_source;
        }
    }
    g_autoptr(GString) text = g_string_new(NULL);
    describe_photos(text, report, grouped);
    g_string_append_printf(text, " Average precision (AP) follows %s rules",
                           protocol_owner(evaluation->protocol));
    if (matches_cap(evaluation->matches))
        g_string_append_printf(text, ", with up to %d detections for each photo and class",
                               matches_cap(evaluation->matches));
    g_autofree char *point =
        runs == 1 ? operating_point_words(evaluation) : operating_points_words(evaluation, alike);
    g_string_append_printf(
        text, ". Precision, recall and F1 are %s classes, %s.",
        protocol_is_ultralytics(evaluation->protocol) ? "means over" : "pooled over", point);
    if (report_row(report, 0)->resampled)
        g_string_append_printf(
            text,
            " The 95%% confidence intervals come from %d bootstrap resamples of the groups%s.",
            RESAMPLE_COUNT, count > 1 ? ", which are paired for differences" : "");
    if (report->has_subsets || report->bands->len)
        describe_fractions(text, report);
    document_text(document, "%s", text->str);
}
