#include "experiment/runs/rivals.h"

#include "base/random.h"
#include "base/words.h"
#include "experiment/runs/resolve.h"
#include "experiment/runs/runs.h"
#include "model/detect/files.h"
#include "model/detect/suppress.h"
#include "model/score/score.h"
#include "model/starter/starter.h"
#include "model/train/validate.h"

// More would cost time, and hardly change a verdict.
enum { ENOUGH_FRUIT = 500, MOST_PHOTOS = 100 };

typedef struct {
    const RunJob *job;
    Device *device;
    const Model *own;
    double deadline; // on seconds_now()'s clock
} Arena;

static int fruit_in(const Sample *sample)
{
    int fruit = 0;
    for (int t = 0; t < sample->truth_count; t++)
        fruit += !sample->truths[t].difficult;
    return fruit;
}

// A fair draw from val. It borrows the truths.
static GArray *draw_photos(const Arena *arena, const Model *rival)
{
    const GArray *val = arena->job->val;
    g_autofree int *order = g_new(int, val->len);
    random_permutation(&(Random){0}, order, (int)val->len);
    GArray *drawn = g_array_new(FALSE, FALSE, sizeof(Sample));
    int fruit = 0;
    for (guint i = 0; i < val->len && drawn->len < MOST_PHOTOS && fruit < ENOUGH_FRUIT; i++) {
        const Sample *sample = &g_array_index(val, Sample, order[i]);
        if (model_trained_on(rival, sample->hash) || model_trained_on(arena->own, sample->hash))
            continue;
        g_array_append_vals(drawn, sample, 1);
        fruit += fruit_in(sample);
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

// One of a contest's two models.
typedef struct {
    Detector *detector;
    const char *const *names; // as in_job_classes() takes them
    Detections found[MOST_PHOTOS];
} Side;

static void side_clear(Side *side)
{
    detector_free(side->detector);
    for (int i = 0; i < MOST_PHOTOS; i++)
        g_free(side->found[i].items);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

// As cit-eval would.
static bool detect_more(const RunJob *job, Side *side, const Sample *drawn, int first, int count)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (int i = 0; i < count; i++)
        g_ptr_array_add(files, (char *)drawn[first + i].path);
    const DetectOptions options = {DETECT_FOR_SCORING, .allow_overflow = true};
    g_autoptr(GArray) photos = detect_files_with(side->detector, files, options, NULL, &(Error){0});
    for (int i = 0; photos && i < count; i++)
        side->found[first + i] =
            in_job_classes(job, g_array_index(photos, DetectedPhoto, i).found, side->names);
    return photos != NULL;
}

// Returns how many photos both sides have seen; 0 if one of them failed.
static int detect_in_time(const Arena *arena, Side *own, Side *other, const GArray *drawn)
{
    const Sample *samples = (Sample *)drawn->data;
    const double start = seconds_now(), seconds = arena->deadline - start;
    int done = 0, step = isinf(seconds) ? (int)drawn->len : 1;
    while ((step = MIN(step, (int)drawn->len - done)) > 0) {
        if (!detect_more(arena->job, own, samples, done, step) ||
            !detect_more(arena->job, other, samples, done, step))
            return 0;
        done += step;
        step = validation_next_step(done, seconds_now() - start, seconds);
    }
    return done;
}

static ScoreSummary score_side(const RunJob *job, const Side *side, const GArray *drawn, int count)
{
    g_autoptr(GArray) samples = samples_new();
    for (int i = 0; i < count; i++) {
        Sample sample = g_array_index(drawn, Sample, i);
        Truth *truths = g_memdup2(sample.truths, sample.truth_count * sizeof *truths);
        for (int t = 0; !side->names && t < sample.truth_count; t++)
            truths[t].class_index = 0;
        sample.truths = truths;
        sample.ignored = g_memdup2(sample.ignored, sample.ignored_count * sizeof(Box));
        g_array_append_val(samples, sample);
    }
    return score_summary((Sample *)samples->data, side->found, count,
                         (int)g_strv_length(job->classes));
}

static Contest contest_with(const Arena *arena, const Model *rival, const char *name,
                            const char *const *classes)
{
    g_autoptr(GArray) drawn = draw_photos(arena, rival);
    const bool one_class = !knows_every_class(classes, arena->job->classes);
    g_auto(Side) ours = {detector_new(arena->device, arena->own, &(Error){0}),
                         .names = one_class ? NULL : model_classes(arena->own)};
    g_auto(Side) theirs = {detector_new(arena->device, rival, &(Error){0}),
                           .names = one_class ? NULL : classes};
    const int photos =
        ours.detector && theirs.detector ? detect_in_time(arena, &ours, &theirs, drawn) : 0;
    int fruit = 0;
    for (int i = 0; i < photos; i++)
        fruit += fruit_in(&g_array_index(drawn, Sample, i));
    if (!fruit)
        return (Contest){.verdict = NOT_COMPARED};
    const ScoreSummary own = score_side(arena->job, &ours, drawn, photos),
                       other = score_side(arena->job, &theirs, drawn, photos);
    const double gap = other.map50_95 - own.map50_95;
    return (Contest){.verdict = isnan(gap)                         ? NOT_COMPARED
                                : gap > train_chance_margin(fruit) ? CLEARLY_WORSE
                                : gap >= 0.001                     ? WORSE // as it is printed
                                                                   : NO_WORSE,
                     .name = g_intern_string(name),
                     .one_class = one_class && arena->job->classes[1],
                     .photos = photos,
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
        return (Contest){.verdict = NOT_COMPARED};
    const Contest contest = contest_with(
        arena, start, settings.weights ? settings.weights : STARTER_RUN, model_classes(start));
    note_if_worse(&contest, "the weights that it began from", progress);
    return contest;
}

// NULL if there is none, or the run could not take its place.
static Run *current_rival(Db *db, const Run *run)
{
    Run *current = NULL;
    if (run->subset == SUBSET_NONE && !run->fold)
        run_find(db, RUN_CURRENT, NULL, &current, &(Error){0});
    return current;
}

bool run_has_rivals(Db *db, const Run *run)
{
    g_autoptr(Run) current = current_rival(db, run);
    return !run->study && (run->starter || run->source || (current && !current->imported));
}

static void face_current(Db *db, const Run *run, const Run *current, const Arena *arena,
                         Standing *standing, Progress *progress)
{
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
                               double seconds, Progress *progress)
{
    const double start = seconds_now();
    Standing standing = {0};
    g_autoptr(Model) own = run_load_model(db, run, &(Error){0});
    if (!own)
        return standing;
    device_keep_to_floats(device); // only some weights have int8
    g_autoptr(Run) current = current_rival(db, run);
    Arena arena = {job, device, own, start + seconds / (current ? 2 : 1)};
    standing.start = contest_with_start(&arena, progress);
    arena.deadline = start + seconds;
    if (current)
        face_current(db, run, current, &arena, &standing, progress);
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
