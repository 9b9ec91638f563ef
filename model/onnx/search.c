// The passes are the trips of one Loop, so the file holds the network once, and a photo like the
// training ones takes one trip.
#include "model/onnx/search.h"

#include "model/detect/search.h"
#include "model/onnx/operators.h"

// With no tiles, attention's memory grows with the fourth power of the size.
enum { LARGEST_SIZE_N = 2560, LARGEST_SIZE_S = 1600 };

// The loop carries the best pass's fruit as a table.
enum { COLUMN_SCORE = 4, COLUMN_CLASS, COLUMNS };
#define TABLE_SHAPE "fruit,6"

static const char *with(Onnx *onnx, const char *op, const char *x, double number)
{
    return onnx_node(onnx, op, x, onnx_float(onnx, (float)number));
}

// 1 or 0. Max then serves as "or", and Mul as "and".
static const char *is_over(Onnx *onnx, const char *x, double limit)
{
    return op_cast(onnx, with(onnx, "Greater", x, limit), ONNX_FLOAT);
}

static const char *is_under(Onnx *onnx, const char *x, double limit)
{
    return is_over(onnx, with(onnx, "Mul", x, -1), -limit);
}

static const char *rows_where(Onnx *onnx, const char *rows, const char *wanted)
{
    return op_gather(onnx, rows, 0, op_pick(onnx, onnx_node(onnx, "NonZero", wanted), 0, 0));
}

static const char *row_count(Onnx *onnx, const char *rows)
{
    return op_slice(onnx, onnx_node(onnx, "Shape", rows), 0, 0, 1);
}

typedef struct {
    const char *sizes;     // int64, the model's own first
    const char *is_larger; // than the training photos; a scalar
} Sweep;

static Sweep sweep_for(Onnx *onnx, const Model *model, const char *photo)
{
    const TrainedScale trained = model_trained_scale(model);
    const int own = model->scale.size;
    const char *side = op_cast(onnx, onnx_longer_side(onnx, photo), ONNX_FLOAT);
    const char *expected = with(onnx, "Mul", side, search_expected_zoom(&trained, own));
    const char *is_larger = is_over(onnx, expected, SAME_SIZE * own);
    const char *half = with(onnx, "Div", side, 2);
    const char *beyond = onnx_node(onnx, "Mul", is_larger, onnx_node(onnx, "Sub", expected, half));
    const int largest =
        g_str_equal(model->architecture.name, "s") ? LARGEST_SIZE_S : LARGEST_SIZE_N;
    const char *top = with(onnx, "Min", onnx_node(onnx, "Add", half, beyond), largest);
    const char *nearer = op_concat(onnx, 0, with(onnx, "Div", top, SWEEP_STEP), top);
    nearer = rows_where(onnx, nearer, with(onnx, "Greater", nearer, SAME_SIZE * own));

    int64_t farther[MOST_PASSES] = {own};
    int count = 1;
    for (int size = own / SWEEP_STEP; size >= MAX(2 * trained.fruit, SIDE_MULTIPLE);
         size /= SWEEP_STEP)
        farther[count++] = size;
    const char *first = onnx_integers(onnx, INTS(count), farther);
    return (Sweep){op_concat(onnx, 0, first, op_cast(onnx, nearer, ONNX_INT64)),
                   op_pick(onnx, is_larger, 0, 0)};
}

static const char *sum_of(Onnx *onnx, const char *list)
{
    return op_pick(onnx, onnx_node(onnx, "ReduceSum", list, onnx_list(onnx, 0)), 0, 0);
}

// Scalars, as in Pass.
typedef struct {
    const char *evidence, *quality, *is_weak;
} Weight;

// The score's distance from the threshold stands in for that of the log odds.
static Weight weigh(Onnx *onnx, const Model *model, OnnxFruit fruit)
{
    const TrainedScale trained = model_trained_scale(model);
    const double threshold = model->threshold, faint = faint_score(threshold);
    const char *margins = with(onnx, "Sub", fruit.scores, threshold);
    margins =
        with(onnx, "Min", with(onnx, "Div", margins, MAX(threshold - faint, 1e-3)), SURE_MARGIN);
    const char *found = is_over(onnx, fruit.scores, faint);
    margins = onnx_node(onnx, "Mul", margins, found);
    const char *large = is_over(onnx, fruit.areas, trained.guessed ? 0 : pow(trained.fruit, 2));
    const char *counts =
        onnx_node(onnx, "Max", is_over(onnx, margins, 0), onnx_node(onnx, "Mul", found, large));
    Weight weight = {.evidence = sum_of(onnx, onnx_node(onnx, "Mul", margins, counts))};
    weight.quality =
        onnx_node(onnx, "Div", weight.evidence, with(onnx, "Add", sum_of(onnx, counts), 1));
    weight.is_weak = is_under(onnx, sum_of(onnx, margins), WEAK_EVIDENCE);
    return weight;
}

static const char *table_of(Onnx *onnx, OnnxFruit fruit)
{
    const char *axis = onnx_list(onnx, 1);
    const char *scores = onnx_node(onnx, "Unsqueeze", fruit.scores, axis);
    const char *classes = op_cast(onnx, fruit.classes, ONNX_FLOAT);
    return op_concat(onnx, 1, fruit.boxes, scores, onnx_node(onnx, "Unsqueeze", classes, axis));
}

// The rows of `other` if `takes_other`, a scalar, is 1; else those of `rows`.
static const char *either(Onnx *onnx, const char *rows, const char *other, const char *takes_other)
{
    const char *taken = op_cast(onnx, takes_other, ONNX_INT64), *count = row_count(onnx, rows);
    const char *start = onnx_node(onnx, "Mul", count, taken);
    const char *end =
        onnx_node(onnx, "Add", count, onnx_node(onnx, "Mul", row_count(onnx, other), taken));
    const char *both = op_concat(onnx, 0, rows, other);
    return onnx_node(onnx, "Slice", both, start, end, onnx_list(onnx, 0));
}

static void add_trip(Onnx *body, const Model *model, const char *photo, Sweep sweep, double lowest)
{
    const char *trip = onnx_input(body, "trip", ONNX_INT64, "", "Counts from 0");
    onnx_input(body, "went_on", ONNX_BOOL, "", "Always true");
    const char *best = onnx_input(body, "best", ONNX_FLOAT, TABLE_SHAPE, "The best pass's fruit");
    const char *needed = onnx_input(body, "needed", ONNX_FLOAT, "", "The evidence to beat it");

    const char *size = op_gather(body, sweep.sizes, 0, op_reshape(body, trip, INTS(1)));
    const OnnxFruit fruit = onnx_add_pass(body, model, photo, size, lowest);
    const Weight weight = weigh(body, model, fruit);
    const char *is_later = is_over(body, op_cast(body, trip, ONNX_FLOAT), 0);
    const char *is_first = is_under(body, is_later, 1);
    const char *gains = is_over(body, onnx_node(body, "Sub", weight.evidence, needed), 0);
    const char *is_sure = is_over(body, weight.quality, POOR_QUALITY);
    const char *wins = onnx_node(body, "Max", is_first, onnx_node(body, "Mul", gains, is_sure));

    const char *reason =
        onnx_node(body, "Max", is_later, onnx_node(body, "Max", weight.is_weak, sweep.is_larger));
    onnx_output(body, with(body, "Greater", reason, 0), "goes_on", ONNX_BOOL, "",
                "To the next size");
    onnx_output(body, either(body, best, table_of(body, fruit), wins), "next_best", ONNX_FLOAT,
                "next_" TABLE_SHAPE, "As best");
    const char *raised =
        with(body, "Add", with(body, "Mul", weight.evidence, CLEAR_GAIN), CLEAR_EVIDENCE);
    onnx_output(body, onnx_node(body, "Max", needed, onnx_node(body, "Mul", raised, wins)),
                "next_needed", ONNX_FLOAT, "", "As needed");
}

OnnxFruit onnx_add_search(Onnx *onnx, const Model *model, const char *photo, double threshold)
{
    const Sweep sweep = sweep_for(onnx, model, photo);
    add_trip(onnx_body_new(onnx, "pass"), model, photo, sweep,
             MIN(threshold, faint_score(model->threshold)));
    const char *trips = op_pick(onnx, row_count(onnx, sweep.sizes), 0, 0);
    const char *goes_on = with(onnx, "Greater", onnx_float(onnx, 1), 0);
    const char *none = onnx_floats(onnx, NULL, INTS(0, COLUMNS), NULL);
    const char *best = onnx_add_loop(
        onnx, (const char *[]){trips, goes_on, none, onnx_float(onnx, WEAK_EVIDENCE), NULL});
    const char *scores = op_pick(onnx, best, 1, COLUMN_SCORE);
    best = rows_where(onnx, best, with(onnx, "GreaterOrEqual", scores, threshold));
    OnnxFruit fruit = {.boxes = op_slice(onnx, best, 1, 0, COLUMN_SCORE)};
    fruit.scores = op_pick(onnx, best, 1, COLUMN_SCORE);
    fruit.classes = op_cast(onnx, op_pick(onnx, best, 1, COLUMN_CLASS), ONNX_INT64);
    return fruit;
}
