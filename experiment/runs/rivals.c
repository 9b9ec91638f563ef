#include "experiment/runs/rivals.h"

#include "base/random.h"
#include "base/words.h"
#include "experiment/runs/resolve.h"
#include "experiment/runs/runs.h"
#include "model/detect/files.h"
#include "model/detect/suppress.h"
#include "model/score/score.h"
#include "model/starter/starter.h"

// More would cost time, and hardly change a verdict.
enum { ENOUGH_FRUIT = 500, MOST_PHOTOS = 100 };

typedef struct {
    const RunJob *job;
    Device *device;
    const Model *own;
    int most_photos;
} Arena;

// A fair draw from val. It borrows the truths.
static GArray *draw_photos(const Arena *arena, const Model *rival, int *fruit)
{
    const GArray *val = arena->job->val;
    g_autofree int *order = g_new(int, val->len);
    random_permutation(&(Random){0}, order, (int)val->len);
    GArray *drawn = g_array_new(FALSE, FALSE, sizeof(Sample));
    for (guint i = 0; i < val->len && (int)drawn->len < arena->most_photos && *fruit < ENOUGH_FRUIT;
         i++) {
        const Sample *sample = &g_array_index(val, Sample, order[i]);
        if (model_trained_on(rival, sample->hash) || model_trained_on(arena->own, sample->hash))
            continue;
        g_array_append_vals(drawn, sample, 1);
        for (int t = 0; t < sample->truth_count; t++)
            *fruit += !sample->truths[t].difficult;
    }
    return drawn;
}

static int index_in(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (g_ascii_strcasecmp(names[i], name) == 0)
            return i;
    return -1;
}

static bool knows_every_class(const char *const *known, char **classes)
{
    while (*classes && index_in(known, *classes) >= 0)
        classes++;
    return !*classes;
}

// `names` are the model's classes as the job calls them; NULL takes all as one.
static Detections in_job_classes(const RunJob *job, Detections found, const char *const *names)
{
    int kept = 0;
    for (int i = 0; i < found.count; i++) {
        Detection one = found.items[i];
        one.class_index =
            names ? index_in((const char *const *)job->classes, names[one.class_index]) : 0;
        if (one.class_index >= 0)
            found.items[kept++] = one;
    }
    return suppress_again((Detections){found.items, kept}, (int)g_strv_length(job->classes),
                          DETECT_FOR_SCORING);
}

// As cit-eval would detect and score. The scores are NaN if it cannot.
static TrainPoint score_model(const Arena *arena, const Model *model, const char *const *names,
                              const GArray *drawn)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_autoptr(GArray) samples = samples_new();
    for (guint i = 0; i < drawn->len; i++) {
        Sample sample = g_array_index(drawn, Sample, i);
        Truth *truths = g_memdup2(sample.truths, sample.truth_count * sizeof *truths);
        for (int t = 0; !names && t < sample.truth_count; t++)
            truths[t].class_index = 0;
        sample.truths = truths;
        sample.ignored = g_memdup2(sample.ignored, sample.ignored_count * sizeof(Box));
        g_array_append_val(samples, sample);
        g_ptr_array_add(files, (char *)sample.path);
    }
    const DetectOptions options = {DETECT_FOR_SCORING, .allow_overflow = true};
    g_autoptr(GArray) photos =
        detect_files(arena->device, model, files, options, NULL, &(Error){0});
    if (!photos)
        return (TrainPoint){.map50 = NAN, .map50_95 = NAN};
    g_autofree Detections *found = g_new(Detections, photos->len);
    for (guint i = 0; i < photos->len; i++)
        found[i] = in_job_classes(arena->job, g_array_index(photos, DetectedPhoto, i).found, names);
    const ScoreSummary scores = score_summary((Sample *)samples->data, found, (int)samples->len,
                                              (int)g_strv_length(arena->job->classes));
    for (guint i = 0; i < photos->len; i++)
        g_free(found[i].items);
    return (TrainPoint){.map50 = scores.map50, .map50_95 = scores.map50_95};
}

static Contest contest_with(const Arena *arena, const Model *rival, const char *name,
                            const char *const *classes)
{
    int fruit = 0;
    g_autoptr(GArray) drawn = draw_photos(arena, rival, &fruit);
    if (!fruit)
        return (Contest){NOT_COMPARED};
    const bool one_class = !knows_every_class(classes, arena->job->classes);
    const TrainPoint own =
        score_model(arena, arena->own, one_class ? NULL : model_classes(arena->own), drawn);
    const TrainPoint other = score_model(arena, rival, one_class ? NULL : classes, drawn);
    const double gap = other.map50_95 - own.map50_95;
    return (Contest){.verdict = isnan(gap)                         ? NOT_COMPARED
                                : gap > train_chance_margin(fruit) ? CLEARLY_WORSE
                                : gap >= 0.001                     ? WORSE // as it is printed
                                                                   : NO_WORSE,
                     .name = g_intern_string(name),
                     .one_class = one_class && arena->job->classes[1],
                     .photos = (int)drawn->len,
                     .map50_95 = own.map50_95,
                     .rival_map50_95 = other.map50_95};
}

static void note_if_worse(const Contest *contest, const char *rival, Progress *progress)
{
    if (contest->verdict >= WORSE)
        progress_note(progress,
                      "This run is worse than %s, %s: mAP50:95 %.3f against %.3f on %s%s.%s", rival,
                      contest->name, contest->map50_95, contest->rival_map50_95,
                      counted(contest->photos, "val photo"),
                      contest->one_class ? ", with all fruit as one class" : "",
                      contest->verdict == WORSE ? " Chance could explain that." : "");
}

static Contest contest_with_start(const Arena *arena, Progress *progress)
{
    const TrainSettings settings = settings_for_training(&arena->job->settings);
    g_autoptr(Model) start = run_ancestor(&settings);
    if (!start)
        return (Contest){NOT_COMPARED};
    const Contest contest = contest_with(
        arena, start, settings.weights ? settings.weights : STARTER_RUN, model_classes(start));
    note_if_worse(&contest, "the weights that it began from", progress);
    return contest;
}

static void face_current(Db *db, const Run *run, const Arena *arena, Standing *standing,
                         Progress *progress)
{
    g_autoptr(Run) current = NULL;
    if (!run_find(db, RUN_CURRENT, NULL, &current, &(Error){0}) || !current)
        return;
    g_autoptr(Model) model = current->imported ? NULL : run_load_model(db, current, &(Error){0});
    if (model && g_strv_equal(model_classes(model), current->classes))
        standing->current = contest_with(arena, model, current->name, current->classes_now);
    const Contest *contest = &standing->current;
    note_if_worse(contest, "the current run", progress);
    g_autofree char *own = shell_word(run->name), *other = shell_word(current->name);
    if (current->chosen) {
        standing->staying = g_intern_string(current->name);
        progress_note(
            progress,
            "Run %s stays the current run, as you chose; `cit-runs --use %s` changes that.",
            current->name, own);
    } else if (contest->verdict >= WORSE) {
        progress_note(progress, "Run %s is now the current run; `cit-runs --use %s` goes back.",
                      run->name, other);
    }
}

Standing standing_among_rivals(Db *db, const Run *run, const RunJob *job, Device *device,
                               int most_photos, Progress *progress)
{
    Standing standing = {0};
    g_autoptr(Model) own = run_load_model(db, run, &(Error){0});
    if (!own)
        return standing;
    device_keep_to_floats(device); // only some weights have int8
    const Arena arena = {job, device, own, MIN(most_photos, MOST_PHOTOS)};
    standing.start = contest_with_start(&arena, progress);
    if (run->subset == SUBSET_NONE && !run->fold)
        face_current(db, run, &arena, &standing, progress);
    g_autofree char *word = shell_word(run->name);
    if (standing.start.verdict == CLEARLY_WORSE)
        progress_note(progress,
                      "Train for longer or with a lower --lr, and look for wrong labels with "
                      "`cit-report --errors --split val --run %s`.%s",
                      word,
                      run->starter && !standing.staying
                          ? " Until then, `cit-runs --use " STARTER_RUN "` detects better."
                          : "");
    return standing;
}
