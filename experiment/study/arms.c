#include "experiment/study/arms.h"

#include "experiment/runs/resolve.h"
#include "experiment/runs/samples.h"
#include "experiment/runs/weights.h"
#include "model/train/start.h"

const char *const STUDY_NAMES[] = {"subsets", "ablation", "repeats", "settings", NULL};

const char *study_refusal(SettingId id)
{
    switch (id) {
    case SETTING_MINUTES:
        return "a study's runs all take the same number of steps, however long that lasts; give "
               "--epochs in place of --minutes";
    case SETTING_SUBSET:
        return "`cit-study subsets` trains on each subset; leave --subset out";
    case SETTING_FOLD:
        return "a study takes --folds, for every fold, in place of --fold";
    default:
        return NULL;
    }
}

// Either may be NULL. The result is interned.
static const char *joined(const char *first, const char *second)
{
    g_autofree char *both = first && second ? g_strconcat(first, "-", second, NULL) : NULL;
    return g_intern_string(both ? both : first ? first : second);
}

static bool add_variation(GArray *made, Arm base, SettingId id, const char *value, Error *error)
{
    if (base.settings.values[id])
        return fail_usage(error, "%s is varied twice; list its values once", SETTINGS[id].name);
    if (!setting_set(&base.settings, id, value, error))
        return false;
    // The name becomes part of a folder's.
    g_autofree char *name = g_strconcat(SETTINGS[id].name, "=", base.settings.values[id], NULL);
    base.name = joined(base.name, g_strdelimit(name, "/\\", '_'));
    for (guint i = 0; i < made->len; i++)
        if (g_ascii_strcasecmp(g_array_index(made, Arm, i).name, base.name) == 0)
            return fail_usage(error, "%s is listed twice; keep one", name);
    g_array_append_val(made, base);
    return made->len <= STUDY_MOST_RUNS ||
           fail_usage(error, "that is over %d runs; vary less", STUDY_MOST_RUNS);
}

bool variations_add(GArray *variations, const char *text, Error *error)
{
    g_auto(GStrv) sides = g_strsplit(text, "=", 2);
    g_auto(GStrv) values = g_strsplit(sides[0] && sides[1] ? sides[1] : "", ",", -1);
    SettingId id = 0;
    if (g_strv_length(values) < 2)
        return fail_usage(
            error, "give a setting two values or more, as in lr=0.001,0.003, not '%s'", text);
    if (!setting_named(sides[0], &id, error))
        return false;
    if (id == SETTING_SEED || study_refusal(id))
        return fail_usage(error, "%s",
                          id == SETTING_SEED ? "--seeds N varies the seed" : study_refusal(id));
    g_autoptr(GArray) made = g_array_new(FALSE, FALSE, sizeof(Arm));
    for (guint i = 0; i < MAX(variations->len, 1); i++) {
        const Arm base = variations->len ? g_array_index(variations, Arm, i) : (Arm){0};
        for (char **value = values; *value; value++)
            if (!add_variation(made, base, id, g_strstrip(*value), error))
                return false;
    }
    g_array_append_vals(g_array_set_size(variations, 0), made->data, made->len);
    return true;
}

// Unless the user says otherwise, no arm gets a better start than another, or other photos.
static void level(GArray *arms, bool networks_differ)
{
    bool from_scratch = networks_differ;
    for (guint i = 0; i < arms->len; i++)
        from_scratch |= !settings_for_training(&g_array_index(arms, Arm, i).settings).starter;
    for (guint i = 0; i < arms->len; i++) {
        RunSettings *settings = &g_array_index(arms, Arm, i).settings;
        if (from_scratch && !settings->values[SETTING_WEIGHTS])
            setting_put(settings, SETTING_WEIGHTS, WEIGHTS_NONE);
        if (!settings->values[SETTING_SELF_TRAINING])
            setting_put(settings, SETTING_SELF_TRAINING, "off");
    }
}

// The shared settings with each variation, or alone.
static GArray *varied(StudyKind kind, const RunSettings *shared, const GArray *variations,
                      Error *error)
{
    g_autoptr(GArray) arms = g_array_new(FALSE, FALSE, sizeof(Arm));
    Arm variation = {0};
    for (guint i = 0; i < MAX(variations->len, 1); i++) {
        variation = variations->len ? g_array_index(variations, Arm, i) : variation;
        Arm arm = {variation.name, *shared};
        if (!settings_override(&arm.settings, &variation.settings, error))
            return NULL;
        g_array_append_val(arms, arm);
    }
    level(arms, kind == STUDY_ABLATION || variation.settings.values[SETTING_GCFM]);
    return g_steal_pointer(&arms);
}

bool arms_check(StudyKind kind, const RunSettings *shared, const GArray *variations, Error *error)
{
    const RunSettings given =
        variations->len ? settings_overlaid(*shared, &g_array_index(variations, Arm, 0).settings)
                        : *shared;
    for (SettingId id = 0; id < SETTING_COUNT; id++)
        if (given.values[id] && study_refusal(id))
            return fail_usage(error, "%s", study_refusal(id));
    if (kind == STUDY_ABLATION &&
        (given.values[SETTING_BACKBONE] || given.values[SETTING_GCFM] ||
         (given.values[SETTING_WEIGHTS] && !setting_is(&given, SETTING_WEIGHTS, WEIGHTS_NONE))))
        return fail_usage(error, "the ablation trains each backbone from scratch, with and without "
                                 "GCFM; leave out --backbone, --no-gcfm and --weights");
    g_autoptr(GArray) arms = varied(kind, shared, variations, error);
    for (guint i = 0; arms && i < arms->len; i++) {
        const RunSettings *settings = &g_array_index(arms, Arm, i).settings;
        const char *weights = settings_weights_file(settings);
        if (!settings_check(settings, error) || (weights && !weights_check(weights, error)))
            return false;
    }
    return arms != NULL;
}

static bool settle(const Split *split, RunSettings *settings, Error *error)
{
    const Dataset *dataset = split->dataset;
    g_autoptr(GArray) samples = samples_new();
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++)
        if (labelled_in(split, photo, PART_TRAIN))
            samples_add(samples, photo, photo->fruit, photo->fruit_count, NULL);
    g_autofree const char **classes = classes_in_use(dataset);
    const int by_recipe = settings_recipe(settings).epochs;
    if (!settings->values[SETTING_EPOCHS] && !settings->values[SETTING_STEPS])
        setting_put_number(settings, SETTING_EPOCHS, by_recipe ? by_recipe : STUDY_DEFAULT_EPOCHS);
    const TrainJob job = {.settings = settings_for_training(settings),
                          .classes = classes,
                          .train = (Sample *)samples->data,
                          .train_count = (int)samples->len};
    TrainSettings settled;
    g_autoptr(Device) cpu = device_open("cpu", PRECISION_AUTO, NULL, error);
    g_autoptr(Model) model = cpu ? starting_model(cpu, &job, &settled, error) : NULL;
    if (!model || !settings_check_settled(settings, &settled, error))
        return false;
    setting_put_number(settings, SETTING_SIZE, settled.size);
    setting_put_number(settings, SETTING_CROP, settled.crop);
    setting_put_number(settings, SETTING_BATCH, settled.batch);
    if (!settled.steps)
        setting_put_number(
            settings, SETTING_STEPS,
            fmin(ceil((double)settled.epochs * samples->len / settled.batch), G_MAXINT));
    return true;
}

static bool has_fruit_in_train(const Split *split, Subset subset)
{
    const Dataset *dataset = split->dataset;
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++)
        if (labelled_in(split, photo, PART_TRAIN) && photo->subset == subset &&
            photo_targets(photo))
            return true;
    return false;
}

// Each Arm has only the settings that make it.
static GArray *arms_of_kind(const Split *split, StudyKind kind, Progress *progress)
{
    static const char *const ablations[] = {"cspdarknet", "nextvit", "cspdarknet-gcfm",
                                            "nextvit-gcfm"};
    GArray *arms = g_array_new(FALSE, FALSE, sizeof(Arm));
    Arm arm = {.name = kind == STUDY_SETTINGS ? NULL : "all"};
    if (kind != STUDY_ABLATION)
        g_array_append_val(arms, arm);
    for (int i = 0; kind == STUDY_ABLATION && i < (int)G_N_ELEMENTS(ablations); i++) {
        arm.name = ablations[i];
        setting_put(&arm.settings, SETTING_BACKBONE, ablations[i % 2]);
        setting_put(&arm.settings, SETTING_GCFM, i < 2 ? "off" : "on");
        g_array_append_val(arms, arm);
    }
    for (Subset subset = 0; kind == STUDY_SUBSETS && subset < SUBSET_UNKNOWN; subset++) {
        arm.name = SUBSET_NAMES[subset];
        setting_put(&arm.settings, SETTING_SUBSET, arm.name);
        if (has_fruit_in_train(split, subset))
            g_array_append_val(arms, arm);
        else
            progress_note(progress, "No run on %s: train has no such photo.", arm.name);
    }
    return arms;
}

GArray *arms_of(const Split *split, StudyKind kind, const RunSettings *shared,
                const GArray *variations, Progress *progress, Error *error)
{
    g_autoptr(GArray) own = arms_of_kind(split, kind, progress);
    if (kind == STUDY_SUBSETS && own->len == 1) {
        error_set(error, ERROR_FAILURE, "no photo of train has a known subset; see `cit-tag`");
        return NULL;
    }
    g_autoptr(GArray) bases = varied(kind, shared, variations, error);
    g_autoptr(GArray) arms = g_array_new(FALSE, FALSE, sizeof(Arm));
    for (guint i = 0; bases && i < bases->len; i++) {
        Arm *base = &g_array_index(bases, Arm, i);
        if (!settle(split, &base->settings, error))
            return NULL;
        for (guint n = 0; n < own->len; n++) {
            const Arm *part = &g_array_index(own, Arm, n);
            const Arm arm = {joined(part->name, base->name),
                             settings_overlaid(base->settings, &part->settings)};
            g_array_append_val(arms, arm);
        }
    }
    return bases ? g_steal_pointer(&arms) : NULL;
}
