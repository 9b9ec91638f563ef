// The reference's decoding and loss. Of maths/loss.h it takes only the names of rows and terms.
#include "model/check/operations.h"
#include "model/maths/loss.h"

#define EPSILON 1e-7

typedef struct {
    double x, y, width, height;
} Shape;

// One anchor of one cell.
typedef struct {
    int level, photo, column, row, anchor;
} Place;

typedef struct {
    Place place;
    Shape truth;
    int class_index;
    bool ignored;
} Match;

static const double strides[HEAD_LEVELS] = {8, 16, 32}, balances[HEAD_LEVELS] = {4, 1, 0.4};

static const Head *head_of(const Call *call)
{
    return &call->reference->graph->head;
}

static double *fields_at(const Call *call, const Operand *levels, Place place)
{
    const Operand level = levels[place.level];
    return at(level, place.photo, place.row * level.width + place.column) +
           place.anchor * (FIELD_CLASSES + head_of(call)->classes);
}

static Shape predicted(const Call *call, Place place, const double *fields)
{
    const Anchor anchor = head_of(call)->anchors[place.level][place.anchor];
    return (Shape){(2 * logistic(fields[FIELD_X]) - 0.5 + place.column) * strides[place.level],
                   (2 * logistic(fields[FIELD_Y]) - 0.5 + place.row) * strides[place.level],
                   pow(2 * logistic(fields[FIELD_WIDTH]), 2) * anchor.width,
                   pow(2 * logistic(fields[FIELD_HEIGHT]), 2) * anchor.height};
}

static void decode_place(const Call *call, Place place, double *decoded)
{
    const double *fields = fields_at(call, call->in, place);
    const int classes = head_of(call)->classes;
    if (fields[FIELD_OBJECT] <= SCORE_FLOOR_LOGIT)
        return;
    const Shape box = predicted(call, place, fields);
    decoded[DECODED_XMIN] = box.x - box.width / 2;
    decoded[DECODED_YMIN] = box.y - box.height / 2;
    decoded[DECODED_XMAX] = box.x + box.width / 2;
    decoded[DECODED_YMAX] = box.y + box.height / 2;
    for (int i = 0; i < classes; i++)
        decoded[DECODED_SCORES + i] = logistic(fields[FIELD_OBJECT]) *
                                      (classes == 1 ? 1 : logistic(fields[FIELD_CLASSES + i]));
}

void reference_decode(const Call *call)
{
    for (int level = 0, first = 0; level < HEAD_LEVELS; level++) {
        const Operand x = call->in[level];
        EACH_PIXEL (x)
            for (int anchor = 0; anchor < HEAD_ANCHORS; anchor++)
                decode_place(call, (Place){level, b, p % x.width, p / x.width, anchor},
                             at(call->out[0], b, first + p * HEAD_ANCHORS + anchor));
        first += x.pixels * HEAD_ANCHORS;
    }
}

static double held_constant(Reference *reference, double value)
{
    if (!reference->holding)
        g_array_append_val(reference->held, value);
    return g_array_index(reference->held, double, reference->next_held++);
}

static double plain_iou(Shape a, Shape b)
{
    const double across =
        fmin(a.x + a.width / 2, b.x + b.width / 2) - fmax(a.x - a.width / 2, b.x - b.width / 2);
    const double down =
        fmin(a.y + a.height / 2, b.y + b.height / 2) - fmax(a.y - a.height / 2, b.y - b.height / 2);
    const double both = fmax(across, 0) * fmax(down, 0);
    return both / (a.width * a.height + b.width * b.height - both + EPSILON);
}

static double shape_mismatch(Shape a, Shape b)
{
    return 4 / (M_PI * M_PI) * pow(atan(b.width / b.height) - atan(a.width / a.height), 2);
}

static double ciou(Shape a, Shape b, double alpha)
{
    const double across =
        fmax(a.x + a.width / 2, b.x + b.width / 2) - fmin(a.x - a.width / 2, b.x - b.width / 2);
    const double down =
        fmax(a.y + a.height / 2, b.y + b.height / 2) - fmin(a.y - a.height / 2, b.y - b.height / 2);
    const double distance = pow(a.x - b.x, 2) + pow(a.y - b.y, 2);
    return plain_iou(a, b) - distance / (across * across + down * down + EPSILON) -
           alpha * shape_mismatch(a, b);
}

// Appends a truth's matches with one anchor: its own cell and the nearer neighbours.
static void match_cells(GArray *matches, Match match, Operand grid)
{
    const double x = match.truth.x / strides[match.place.level], from_right = grid.width - x;
    const double y = match.truth.y / strides[match.place.level], from_bottom = grid.height - y;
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

static GArray *find_matches(const Call *call, int level)
{
    const Operand truths = call->in[HEAD_LEVELS];
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(Match));
    for (int b = 0; b < truths.batch; b++) {
        for (int t = 0; t < truths.pixels && at(truths, b, t)[5] != TRUTH_END; t++) {
            const double *row = at(truths, b, t);
            for (int a = 0; a < HEAD_ANCHORS; a++) {
                const Anchor anchor = head_of(call)->anchors[level][a];
                const Match match = {.place = {.level = level, .photo = b, .anchor = a},
                                     .truth = {row[0], row[1], row[2], row[3]},
                                     .class_index = (int)row[4],
                                     .ignored = row[5] == TRUTH_IGNORED};
                if (within_four_times(row[2], anchor.width) &&
                    within_four_times(row[3], anchor.height))
                    match_cells(matches, match, call->in[level]);
            }
        }
    }
    return matches;
}

// Adds `weight` times a field's cross-entropy to a term, and the gradient of that.
static void add_entropy(const Call *call, int term, double weight, Place place, int field,
                        double target)
{
    const double logit = fields_at(call, call->in, place)[field];
    call->out[HEAD_LEVELS].data[term] -=
        weight * (target * log(logistic(logit)) + (1 - target) * log(logistic(-logit)));
    fields_at(call, call->out, place)[field] +=
        call->in[0].batch * weight * (logistic(logit) - target);
}

// Adds `weight` times a match's box loss, and its gradient by central differences. Returns CIoU.
static double add_box(const Call *call, double weight, const Match *match)
{
    const double step = 1e-6, *fields = fields_at(call, call->in, match->place);
    const Shape box = predicted(call, match->place, fields);
    const double v = shape_mismatch(box, match->truth);
    const double alpha =
        held_constant(call->reference, v / (1 - plain_iou(box, match->truth) + v + EPSILON));
    for (int field = 0; field < 4; field++) {
        for (int sign = -1; sign <= 1; sign += 2) {
            double moved[] = {fields[0], fields[1], fields[2], fields[3]};
            moved[field] += sign * step;
            fields_at(call, call->out, match->place)[field] -=
                call->in[0].batch * weight * sign / (2 * step) *
                ciou(predicted(call, match->place, moved), match->truth, alpha);
        }
    }
    call->out[HEAD_LEVELS].data[LOSS_BOX] += weight * (1 - ciou(box, match->truth, alpha));
    return ciou(box, match->truth, alpha);
}

static void level_loss(const Call *call, int level)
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

void reference_loss(const Call *call)
{
    for (int level = 0; level < HEAD_LEVELS; level++)
        level_loss(call, level);
}
