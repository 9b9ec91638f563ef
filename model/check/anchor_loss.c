#include "model/check/head.h"

static const double balances[HEAD_LEVELS] = {4, 1, 0.4};

// Appends a truth's matches with one anchor: its own cell and the nearer neighbours.
static void match_cells(GArray *matches, Match match, Operand grid)
{
    const double x = match.truth.x / level_stride(match.place.level), from_right = grid.width - x;
    const double y = match.truth.y / level_stride(match.place.level), from_bottom = grid.height - y;
    const struct {
        bool taken;
        int across, down;
    } cells[] = {{true, 0, 0},
                 {fmod(x, 1) < 0.5 && x > 1, -1, 0},
                 {fmod(y, 1) < 0.5 && y > 1, 0, -1},
                 {fmod(from_right, 1) < 0.5 && from_right > 1, 1, 0},
                 {fmod(from_bottom, 1) < 0.5 && from_bottom > 1, 0, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        match.place.column = CLAMP((int)x + cells[i].across, 0, grid.width - 1);
        match.place.row = CLAMP((int)y + cells[i].down, 0, grid.height - 1);
        if (cells[i].taken)
            g_array_append_val(matches, match);
    }
}

static bool within_four_times(double a, double b)
{
    return a < 4 * b && b < 4 * a;
}

static GArray *find_matches(const ReferenceCall *call, int level)
{
    const Operand truths = call->in[HEAD_LEVELS];
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(Match));
    for (int b = 0; b < truths.batch; b++) {
        for (int t = 0; t < truths.pixels && at(truths, b, t)[5] != TRUTH_END; t++) {
            const double *row = at(truths, b, t);
            for (int a = 0; a < HEAD_ANCHORS; a++) {
                const Anchor anchor = head_of(call)->anchors[level][a];
                const Match match =
                    truth_match((Place){.level = level, .photo = b, .anchor = a}, row);
                if (within_four_times(row[2], anchor.width) &&
                    within_four_times(row[3], anchor.height))
                    match_cells(matches, match, call->in[level]);
            }
        }
    }
    return matches;
}

static void level_loss(const ReferenceCall *call, int level)
{
    const Head *head = head_of(call);
    const Operand x = call->in[level];
    g_autoptr(GArray) matches = find_matches(call, level);
    // Each anchor's object target; -1 where it is left out.
    g_autofree double *memory = g_new0(double, x.batch *x.pixels *HEAD_ANCHORS);
    const Operand targets = {memory, .pixels = x.pixels, .padded = HEAD_ANCHORS};
    double count = 0;
    for (guint i = 0; i < matches->len; i++) {
        const Match *match = &g_array_index(matches, Match, i);
        const Place place = match->place;
        count += !match->ignored;
        if (match->ignored)
            at(targets, place.photo, place.row * x.width + place.column)[place.anchor] = -1;
    }
    for (guint i = 0; i < matches->len; i++) {
        const Match *match = &g_array_index(matches, Match, i);
        const Place place = match->place;
        if (match->ignored)
            continue;
        const double fit = add_box(call, head->box_gain / count, match);
        double *target =
            &at(targets, place.photo, place.row * x.width + place.column)[place.anchor];
        *target = fmax(*target, fmax(held_constant(call->reference, fit), 0));
        for (int c = 0; head->classes > 1 && c < head->classes; c++)
            add_entropy(call, LOSS_CLASS, head->class_gain / (count * head->classes), place,
                        FIELD_CLASSES + c, c == match->class_index);
    }
    const double weight = head->object_gain * balances[level] / (x.batch * x.pixels * HEAD_ANCHORS);
    EACH_PIXEL (x)
        for (int a = 0; a < HEAD_ANCHORS; a++)
            if (at(targets, b, p)[a] >= 0)
                add_entropy(call, LOSS_OBJECT, weight,
                            (Place){level, b, p % x.width, p / x.width, a}, FIELD_OBJECT,
                            at(targets, b, p)[a]);
}

void reference_anchor_loss(const ReferenceCall *call)
{
    for (int level = 0; level < HEAD_LEVELS; level++)
        level_loss(call, level);
}
