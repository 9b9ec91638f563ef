// Templates on a grid over one frame are looked for in the other, coarsely and then finely.
#include "count/track/registration.h"

typedef struct {
    int samples;                  // along the frame's longer side
    int reach;                    // of the search, in samples
    int grid;                     // templates along that side
    double correlation, fraction; // the least of a match, and of the templates that must have one
    bool controlled; // a match must also beat the best in the picture turned upside down
} Stage;

// Near a guess.
static const Stage coarse = {128, 7, 10, 0.45, 0.12, false}, fine = {256, 7, 14, 0.45, 0.12, false};
// Without one. Between photos that are a step apart, parallax leaves little that looks the same.
static const Stage anywhere = {224, 224, 20, 0.4, 0, false},
                   roomy = {256, 23, 24, 0.36, 0.04, true};

enum { FEWEST_PAIRS = 8 };

// Smooth pictures with long edges match well by chance, and the control shows how well.
#define CONTROL_MARGIN 0.07

typedef struct {
    GArray *pairs; // of Correspondence
    int tried;
} Findings;

static void findings_clear(Findings *findings)
{
    g_array_unref(findings->pairs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

// The lattice at `place` that the motion turns into a square one.
static Lattice lattice_before(const Motion *motion, Place place, double step)
{
    const Place middle = motion_apply(motion, place);
    const Place x = (motion_apply(motion, place + step) - middle) / step;
    const Place y = (motion_apply(motion, place + I * step) - middle) / step;
    const double scale = step / fmax(0.1, creal(x) * cimag(y) - cimag(x) * creal(y));
    return (Lattice){place, scale * place_at(cimag(y), -cimag(x)),
                     scale * place_at(-creal(y), creal(x))};
}

static Findings find_templates(const Pyramid *before, const Pyramid *after, const Motion *guess,
                               Stage stage)
{
    const double step = 1.0 / stage.samples;
    const Place size = 2 * stage.samples * after->corner;
    const int width = MAX(TEMPLATE_SIDE, (int)creal(size)),
              height = MAX(TEMPLATE_SIDE, (int)cimag(size));
    const Texture texture = texture_cut(after, lattice_square(0, step), width, height);
    const Texture control = stage.controlled
                                ? texture_cut(after, lattice_square(0, -step), width, height)
                                : (Texture){0};
    const Place margin = place_at(1, 1) * step * TEMPLATE_SIDE / 2, room = before->corner - margin;
    const int columns = MAX(2, (int)lround(2 * stage.grid * creal(before->corner)));
    const int rows = MAX(2, (int)lround(2 * stage.grid * cimag(before->corner)));
    Findings findings = {g_array_new(FALSE, FALSE, sizeof(Correspondence)), 0};
    for (int i = 0; i < rows * columns; i++) {
        const int row = i / columns, column = i % columns;
        const Place from = place_at(creal(room) * (2.0 * column / (columns - 1) - 1),
                                    cimag(room) * (2.0 * row / (rows - 1) - 1));
        const Place expected = motion_apply(guess, from);
        if (!place_is_within(expected, after->corner - margin / 2))
            continue;
        Template template;
        template_cut(before, lattice_before(guess, from, step), &template);
        if (template_is_plain(&template))
            continue;
        findings.tried++;
        const TemplateMatch match =
            template_find(&template, &texture, expected / step, stage.reach);
        const Correspondence pair = {from, match.offset * step};
        if (match.correlation >= stage.correlation &&
            match.correlation >
                CONTROL_MARGIN +
                    template_find(&template, &control, expected / step, stage.reach).correlation)
            g_array_append_val(findings.pairs, pair);
    }
    g_free(texture.values);
    g_free(control.values);
    return findings;
}

// A chance likeness stands alone, but a true one has a neighbour that moved as it did. Templates
// that overlap share their luck.
static void drop_lone_pairs(GArray *pairs, const Motion *guess, Stage stage)
{
    const double apart = (double)TEMPLATE_SIDE / stage.samples, near = apart + 1.6 / stage.grid,
                 alike = 1.5 / stage.samples;
    const int count = (int)pairs->len;
    g_autofree Correspondence *all = g_memdup2(pairs->data, count * sizeof *all);
    g_autofree Place *errors = g_new(Place, count);
    for (int i = 0; i < count; i++)
        errors[i] = all[i].to - motion_apply(guess, all[i].from);
    g_array_set_size(pairs, 0);
    for (int i = 0; i < count; i++) {
        bool backed = false;
        for (int j = 0; j < count && !backed; j++) {
            const Place way = all[i].from - all[j].from;
            backed = MAX(fabs(creal(way)), fabs(cimag(way))) >= apart &&
                     place_squared(way) < near * near &&
                     place_squared(errors[i] - errors[j]) < alike * alike;
        }
        if (backed)
            g_array_append_val(pairs, all[i]);
    }
}

static bool refine(const Pyramid *before, const Pyramid *after, Stage stage, Motion *motion)
{
    g_auto(Findings) findings = find_templates(before, after, motion, stage);
    drop_lone_pairs(findings.pairs, motion, stage);
    const int found = (int)findings.pairs->len;
    if (found < FEWEST_PAIRS || found < stage.fraction * findings.tried)
        return false;
    *motion = motion_fit((const Correspondence *)findings.pairs->data, found);
    return true;
}

// The shift, turn and zoom of two pairs that most of the others agree with.
static bool propose(const Pyramid *before, const Pyramid *after, Motion *motion)
{
    const double tolerance = 0.03, greatest_change = 0.4, least_agreement = 2.5;
    g_auto(Findings) findings = find_templates(before, after, &NO_MOTION, anywhere);
    const Correspondence *pairs = (const Correspondence *)findings.pairs->data;
    const int count = (int)findings.pairs->len;
    double best = 0;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++) {
            const Place factor = (pairs[i].to - pairs[j].to) / (pairs[i].from - pairs[j].from);
            if (!(cabs(factor - 1) < greatest_change))
                continue;
            const Place shift = pairs[i].to - factor * pairs[i].from;
            double agreement = -cabs(factor - 1) / greatest_change;
            for (int k = 0; k < count; k++) {
                const Place error = factor * pairs[k].from + shift - pairs[k].to;
                agreement += MAX(0, 1 - place_squared(error) / (tolerance * tolerance));
            }
            if (agreement > best) {
                best = agreement;
                *motion = (Motion){.shift = shift, .factor = factor};
            }
        }
    return best > least_agreement;
}

bool frames_register(const Pyramid *before, const Pyramid *after, const Motion *guess,
                     Motion *motion)
{
    if (guess) {
        *motion = *guess;
        if (refine(before, after, coarse, motion) && refine(before, after, fine, motion))
            return true;
    }
    return propose(before, after, motion) && refine(before, after, roomy, motion) &&
           refine(before, after, roomy, motion);
}
