// The reference's decoding, and the terms of its losses.
#include "model/check/head.h"

#define EPSILON 1e-7

double *fields_at(const ReferenceCall *call, const Operand *levels, Place place)
{
    const Operand level = levels[place.level];
    return at(level, place.photo, place.row * level.width + place.column) +
           place.anchor * (FIELD_CLASSES + head_of(call)->classes);
}

BoxShape predicted(const ReferenceCall *call, Place place, const double *fields)
{
    const double stride = level_stride(place.level);
    if (head_of(call)->anchor_free)
        return (BoxShape){(fields[FIELD_X] + 0.5 + place.column) * stride,
                          (fields[FIELD_Y] + 0.5 + place.row) * stride,
                          4 * stride * exp(fmin(fields[FIELD_WIDTH], 6)),
                          4 * stride * exp(fmin(fields[FIELD_HEIGHT], 6))};
    const Anchor anchor = head_of(call)->anchors[place.level][place.anchor];
    return (BoxShape){(2 * logistic(fields[FIELD_X]) - 0.5 + place.column) * stride,
                      (2 * logistic(fields[FIELD_Y]) - 0.5 + place.row) * stride,
                      pow(2 * logistic(fields[FIELD_WIDTH]), 2) * anchor.width,
                      pow(2 * logistic(fields[FIELD_HEIGHT]), 2) * anchor.height};
}

static void decode_place(const ReferenceCall *call, Place place, double *decoded)
{
    const double *fields = fields_at(call, call->in, place);
    const int classes = head_of(call)->classes;
    if (fields[FIELD_OBJECT] <= SCORE_FLOOR_LOGIT)
        return;
    const BoxShape box = predicted(call, place, fields);
    decoded[DECODED_XMIN] = box.x - box.width / 2;
    decoded[DECODED_YMIN] = box.y - box.height / 2;
    decoded[DECODED_XMAX] = box.x + box.width / 2;
    decoded[DECODED_YMAX] = box.y + box.height / 2;
    for (int i = 0; i < classes; i++)
        decoded[DECODED_SCORES + i] = logistic(fields[FIELD_OBJECT]) *
                                      (classes == 1 ? 1 : logistic(fields[FIELD_CLASSES + i]));
}

void reference_decode(const ReferenceCall *call)
{
    const int boxes = head_of(call)->anchor_free ? 1 : HEAD_ANCHORS;
    for (int level = 0, first = 0; level < HEAD_LEVELS; level++) {
        const Operand x = call->in[level];
        EACH_PIXEL (x)
            for (int anchor = 0; anchor < boxes; anchor++)
                decode_place(call, (Place){level, b, p % x.width, p / x.width, anchor},
                             at(call->out[0], b, first + p * boxes + anchor));
        first += x.pixels * boxes;
    }
}

double held_constant(Reference *reference, double value)
{
    if (!reference->holding)
        g_array_append_val(reference->held, value);
    return g_array_index(reference->held, double, reference->next_held++);
}

double plain_iou(BoxShape a, BoxShape b)
{
    const double across =
        fmin(a.x + a.width / 2, b.x + b.width / 2) - fmax(a.x - a.width / 2, b.x - b.width / 2);
    const double down =
        fmin(a.y + a.height / 2, b.y + b.height / 2) - fmax(a.y - a.height / 2, b.y - b.height / 2);
    const double both = fmax(across, 0) * fmax(down, 0);
    return both / (a.width * a.height + b.width * b.height - both + EPSILON);
}

static double shape_mismatch(BoxShape a, BoxShape b)
{
    return 4 / (M_PI * M_PI) * pow(atan(b.width / b.height) - atan(a.width / a.height), 2);
}

static double ciou(BoxShape a, BoxShape b, double alpha)
{
    const double across =
        fmax(a.x + a.width / 2, b.x + b.width / 2) - fmin(a.x - a.width / 2, b.x - b.width / 2);
    const double down =
        fmax(a.y + a.height / 2, b.y + b.height / 2) - fmin(a.y - a.height / 2, b.y - b.height / 2);
    const double distance = pow(a.x - b.x, 2) + pow(a.y - b.y, 2);
    return plain_iou(a, b) - distance / (across * across + down * down + EPSILON) -
           alpha * shape_mismatch(a, b);
}

void add_entropy(const ReferenceCall *call, int term, double weight, Place place, int field,
                 double target)
{
    const double logit = fields_at(call, call->in, place)[field];
    call->out[HEAD_LEVELS].data[term] -=
        weight * (target * log(logistic(logit)) + (1 - target) * log(logistic(-logit)));
    fields_at(call, call->out, place)[field] +=
        call->in[0].batch * weight * (logistic(logit) - target);
}

double add_box(const ReferenceCall *call, double weight, const Match *match)
{
    const double step = 1e-6, *fields = fields_at(call, call->in, match->place);
    const BoxShape box = predicted(call, match->place, fields);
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

void reference_loss(const ReferenceCall *call)
{
    (head_of(call)->anchor_free ? reference_aligned_loss : reference_anchor_loss)(call);
}
