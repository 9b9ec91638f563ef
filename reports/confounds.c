#include "reports/confounds.h"

// Two runs of the same minutes on one machine differ by about this much in their steps.
#define STEP_TOLERANCE 0.1
// The lowest scores of two detectors that were cut alike differ by less than this.
#define CUT_TOLERANCE 0.02

const char *const CONFOUND_NAMES[] = {"start", "size", "steps", "data", "cut", "boxes"};

static bool nearly_equal(double a, double b)
{
    return a > 0 && fabs(a - b) <= STEP_TOLERANCE * fmax(a, b);
}

// There, the data is what is being compared.
static bool in_one_subsets_study(const Run *a, const Run *b)
{
    return g_strcmp0(a->study_kind, "subsets") == 0 && g_strcmp0(a->study, b->study) == 0;
}

// Whether both are of a study that varies one of these settings, as their arms' names say.
static bool varied(const Run *a, const Run *b, const char *settings)
{
    g_autofree char *pattern = g_strdup_printf("(^|-)(%s)=", settings);
    return a->study && g_strcmp0(a->study, b->study) == 0 && a->arm &&
           g_regex_match_simple(pattern, a->arm, 0, 0);
}

static bool same_start(const Provenance *a, const Provenance *b)
{
    if (a->start_digest && b->start_digest)
        return a->start_digest == b->start_digest;
    return g_strcmp0(a->start, b->start) == 0;
}

static unsigned training_differences(const Evaluation *first, const Evaluation *second)
{
    const Run *one = first->run, *other = second->run;
    if (one->imported || other->imported || one->built_in || other->built_in)
        return 0;
    const Provenance *a = &first->provenance, *b = &second->provenance;
    const bool alike[] = {
        [CONFOUND_START] = same_start(a, b) || varied(one, other, "weights"),
        [CONFOUND_SIZE] = (a->size && a->size == b->size) || varied(one, other, "size"),
        [CONFOUND_STEPS] =
            (a->batch == b->batch && nearly_equal((double)a->steps, (double)b->steps)) ||
            varied(one, other, "batch|epochs|steps"),
        [CONFOUND_DATA] = a->data == b->data || in_one_subsets_study(one, other) ||
                          varied(one, other, "self-training"),
    };
    unsigned differences = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(alike); i++)
        differences |= (unsigned)!alike[i] << i;
    return differences;
}

// The ways in which some run of `side` is unlike every one of `other`. So folds pair up.
static unsigned unmatched(Repeats side, Repeats other)
{
    unsigned any = 0;
    for (int i = 0; i < side.count; i++) {
        unsigned every = ~0U;
        for (int k = 0; k < other.count; k++)
            every &= training_differences(side.runs[i], other.runs[k]);
        any |= every;
    }
    return any;
}

static bool is_cut_shorter(const Evaluation *run, const Evaluation *other)
{
    return run->cut_score > other->lowest_score + CUT_TOLERANCE ||
           (run->cut_count && run->cut_count != other->cut_count);
}

static bool any_cut_shorter(Repeats side, Repeats other)
{
    for (int i = 0; i < side.count; i++)
        for (int k = 0; k < other.count; k++)
            if (is_cut_shorter(side.runs[i], other.runs[k]))
                return true;
    return false;
}

// A run that trained on these labels had its chance to learn their style.
static bool any_in_another_style(Repeats side)
{
    for (int i = 0; i < side.count; i++)
        if (side.runs[i]->box_style.photos && !side.runs[i]->provenance.photos)
            return true;
    return false;
}

unsigned confounds_between(Repeats ahead, Repeats behind)
{
    return unmatched(ahead, behind) | unmatched(behind, ahead) |
           (unsigned)any_cut_shorter(behind, ahead) << CONFOUND_CUT |
           (unsigned)any_in_another_style(behind) << CONFOUND_BOXES;
}

char *confound_names(unsigned confounds, const char *joint)
{
    GString *names = g_string_new(NULL);
    for (Confound confound = 0; confound < CONFOUND_COUNT; confound++)
        if (confounds >> confound & 1)
            g_string_append_printf(names, "%s%s", names->len ? joint : "",
                                   CONFOUND_NAMES[confound]);
    return g_string_free(names, FALSE);
}
