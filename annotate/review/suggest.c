// The box for a click, and the tight box for a loose one. Each is a weighted mean of the model's
// candidates there and the estimator's outline. Nothing is saved here.
#include "annotate/review/handlers.h"
#include "db/review.h"
#include "formats/read_labels.h"

enum { NEIGHBOURS = 5, MOST_TIGHTENED = 2000, LEAST_SIDE = 2 };

// These were chosen on the val photos of bench/timings/clicks.py. A candidate's weight is its
// score.
#define AIM 0.12         // how far people point from a fruit's middle, in its sides
#define MISSED_SIDE 0.75 // fruit that a model misses are smaller than their neighbours
#define GUESS_WEIGHT 0.002
#define OUTLINE_WEIGHT 0.006
#define SURE_WEIGHT 0.1
#define TAKEN_IOU 0.6
#define LEAST_FILLED 0.1 // of a loose box, by a candidate for it
#define LEAST_INSIDE 0.7 // of that candidate

typedef struct {
    Preparer *preparer;
    PreparedPhoto *photo;
    Box frame;
    Detections candidates; // none while the model is still at work
    GArray *boxes;         // of Box: those that the page shows
} Scene;

static void scene_clear(Scene *scene)
{
    g_clear_pointer(&scene->photo, prepared_photo_unref);
    g_clear_pointer(&scene->boxes, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scene, scene_clear)

static GArray *parse_boxes(const json_t *body, const char *key, size_t most, Box frame,
                           Error *error)
{
    const json_t *list = json_object_get(body, key);
    bool ok = json_is_array(list) && json_array_size(list) <= most;
    g_autoptr(GArray) boxes = g_array_new(FALSE, FALSE, sizeof(Box));
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        Box box = {0};
        ok = json_unpack(json_array_get(list, i), "{sF sF sF sF}", "xmin", &box.xmin, "ymin",
                         &box.ymin, "xmax", &box.xmax, "ymax", &box.ymax) == 0;
        box = box_clip(box, frame);
        ok &= box_width(box) >= 1e-3 && box_height(box) >= 1e-3;
        g_array_append_val(boxes, box);
    }
    if (!ok)
        error_set(error, ERROR_USAGE, "`%s` is a list of at most %zu boxes on the photo", key,
                  most);
    return ok ? g_steal_pointer(&boxes) : NULL;
}

static PreparedPhoto *prepare(const Exchange *call, int64_t id, Box *frame, Error *error)
{
    g_autoptr(ReviewPhoto) photo = db_review_photo(call->db, id, false, error);
    if (!photo)
        return NULL;
    if (!photo->record.hash || photo->record.missing || photo->record.photo_fault) {
        error_set(error, ERROR_USAGE, "the dataset has no such picture; reload the page");
        return NULL;
    }
    *frame = (Box){0, 0, photo->info.width, photo->info.height};
    return preparer_ask(call->review->preparer, &photo->stored);
}

static bool scene_load(const Exchange *call, Scene *scene, Error *error)
{
    scene->preparer = call->review->preparer;
    scene->photo = prepare(call, call->photo_id, &scene->frame, error);
    if (!scene->photo)
        return false;
    const Detections *found = prepared_candidates(scene->photo);
    scene->candidates = found ? *found : (Detections){0};
    scene->boxes = parse_boxes(call->body, "boxes", MAX_BOXES, scene->frame, error);
    return scene->boxes;
}

static bool is_taken(const Scene *scene, Box box)
{
    for (guint i = 0; i < scene->boxes->len; i++)
        if (box_iou(box, g_array_index(scene->boxes, Box, i)) > TAKEN_IOU)
            return true;
    return false;
}

// From the box's centre to the point, in the box's widths and heights.
static double offset_of(Box box, double x, double y)
{
    return hypot((x - box.xmin) / box_width(box) - 0.5, (y - box.ymin) / box_height(box) - 0.5);
}

// Falls from 1 as the point leaves the middle of the box.
static double nearness(Box box, double x, double y)
{
    const double miss = offset_of(box, x, y) / AIM;
    return exp(-miss * miss / 2);
}

// A weighted mean of boxes: of their centres, and of the logarithms of their sides.
typedef struct {
    double weight, x, y, log_width, log_height;
} Blend;

static void blend_add(Blend *blend, Box box, double weight)
{
    if (!(weight > 0 && box_area(box) > 0))
        return;
    blend->weight += weight;
    blend->x += weight * (box.xmin + box.xmax) / 2;
    blend->y += weight * (box.ymin + box.ymax) / 2;
    blend->log_width += weight * log(box_width(box));
    blend->log_height += weight * log(box_height(box));
}

static Box box_around(double x, double y, double width, double height)
{
    return (Box){x - width / 2, y - height / 2, x + width / 2, y + height / 2};
}

static Box blend_box(const Blend *blend)
{
    const double all = blend->weight;
    return box_around(blend->x / all, blend->y / all, exp(blend->log_width / all),
                      exp(blend->log_height / all));
}

typedef struct {
    double distance, side;
} Neighbour;

static int nearest_first(const void *a, const void *b)
{
    const double gap = ((const Neighbour *)a)->distance - ((const Neighbour *)b)->distance;
    return (gap > 0) - (gap < 0);
}

static int smallest_first(const void *a, const void *b)
{
    const double gap = ((const Neighbour *)a)->side - ((const Neighbour *)b)->side;
    return (gap > 0) - (gap < 0);
}

static void add_neighbour(GArray *neighbours, Box box, double x, double y)
{
    const Neighbour one = {hypot((box.xmin + box.xmax) / 2 - x, (box.ymin + box.ymax) / 2 - y),
                           sqrt(box_area(box))};
    g_array_append_val(neighbours, one);
}

// The median of the nearest boxes or, on a photo that has none yet, of the best candidates.
static double typical_side(const Scene *scene, double x, double y)
{
    g_autoptr(GArray) neighbours = g_array_new(FALSE, FALSE, sizeof(Neighbour));
    for (guint i = 0; i < scene->boxes->len; i++)
        add_neighbour(neighbours, g_array_index(scene->boxes, Box, i), x, y);
    for (int i = 0; !scene->boxes->len && i < MIN(scene->candidates.count, NEIGHBOURS); i++)
        add_neighbour(neighbours, scene->candidates.items[i].box, x, y);
    if (!neighbours->len)
        return fmax(scene->frame.xmax, scene->frame.ymax) / 16;
    g_array_sort(neighbours, nearest_first);
    g_array_set_size(neighbours, MIN(neighbours->len, NEIGHBOURS));
    g_array_sort(neighbours, smallest_first);
    return g_array_index(neighbours, Neighbour, neighbours->len / 2).side;
}

// In whole pixels, as LabelImg keeps them. Null if that leaves too little.
static json_t *suggestion_json(Box box, Box within, const char *class_name)
{
    box = box_clip(box_rounded(box, 1), within);
    if (!(box_width(box) >= LEAST_SIDE && box_height(box) >= LEAST_SIDE))
        return json_null();
    return json_pack("{sf sf sf sf so}", "xmin", box.xmin, "ymin", box.ymin, "xmax", box.xmax,
                     "ymax", box.ymax, "class", json_text(class_name));
}

static json_t *box_at(const Scene *scene, double x, double y, Error *error)
{
    const double side = fmax(MISSED_SIDE * typical_side(scene, x, y), LEAST_SIDE);
    const Box guess = box_around(x, y, side, side);
    FruitOutline outline;
    if (!preparer_outline(scene->preparer, scene->photo, box_clip(guess, scene->frame), &outline,
                          error))
        return NULL;
    Blend blend = {0};
    blend_add(&blend, guess, GUESS_WEIGHT);
    blend_add(&blend, outline.seen, OUTLINE_WEIGHT * nearness(outline.seen, x, y));
    const char *class_name = NULL;
    double most = GUESS_WEIGHT;
    for (int i = 0; i < scene->candidates.count; i++) {
        const Detection *each = &scene->candidates.items[i];
        if (!(offset_of(each->box, x, y) < 0.5) || is_taken(scene, each->box))
            continue;
        const double weight = each->score * nearness(each->box, x, y);
        blend_add(&blend, each->box, weight);
        if (weight > most) {
            most = weight;
            class_name = preparer_class(scene->preparer, each->class_index);
        }
    }
    // A sure candidate stays where it is. A faint one knows the middle no better than the pointer.
    const double pull = SURE_WEIGHT / (SURE_WEIGHT + blend.weight) / 2;
    Box box = blend_box(&blend);
    box = box_transform(box, 1, 1, pull * (x - blend.x / blend.weight),
                        pull * (y - blend.y / blend.weight));
    return is_taken(scene, box) ? json_null() : suggestion_json(box, scene->frame, class_name);
}

ReviewAnswer answer_box(const Exchange *call)
{
    Error error;
    g_auto(Scene) scene = {0};
    double x = 0, y = 0;
    if (!scene_load(call, &scene, &error))
        return answer_error(&error);
    if (json_unpack((json_t *)call->body, "{sF sF}", "x", &x, "y", &y) != 0 || x < 0 || y < 0 ||
        x > scene.frame.xmax || y > scene.frame.ymax)
        return answer_message(HTTP_BAD_REQUEST, "`x` and `y` are a point on the photo");
    json_t *box = box_at(&scene, x, y, &error);
    return box ? answer_json(HTTP_OK, json_pack("{so}", "box", box)) : answer_error(&error);
}

static json_t *tightened(const Scene *scene, Box loose, Error *error)
{
    FruitOutline outline;
    if (!preparer_outline(scene->preparer, scene->photo, loose, &outline, error))
        return NULL;
    Blend blend = {0};
    blend_add(&blend, loose, 1e-6); // it stays if nothing is seen in it
    blend_add(&blend, outline.seen, OUTLINE_WEIGHT);
    for (int i = 0; i < scene->candidates.count; i++) {
        const Detection *each = &scene->candidates.items[i];
        const Box box = each->box;
        if (box_iou(box, loose) < LEAST_FILLED ||
            box_area(box_clip(box, loose)) < LEAST_INSIDE * box_area(box) || is_taken(scene, box))
            continue;
        const double x = (box.xmin + box.xmax) / 2, y = (box.ymin + box.ymax) / 2;
        blend_add(&blend, box, each->score * nearness(loose, x, y));
    }
    return suggestion_json(blend_box(&blend), loose, NULL);
}

ReviewAnswer answer_tighten(const Exchange *call)
{
    Error error;
    g_auto(Scene) scene = {0};
    if (!scene_load(call, &scene, &error))
        return answer_error(&error);
    g_autoptr(GArray) loose = parse_boxes(call->body, "loose", MOST_TIGHTENED, scene.frame, &error);
    if (!loose)
        return answer_error(&error);
    g_autoptr(json_t) boxes = json_array();
    for (guint i = 0; i < loose->len; i++) {
        json_t *box = tightened(&scene, g_array_index(loose, Box, i), &error);
        if (!box)
            return answer_error(&error);
        json_array_append_new(boxes, box);
    }
    return answer_json(HTTP_OK, json_pack("{sO}", "boxes", boxes));
}

ReviewAnswer answer_prepare(const Exchange *call)
{
    Error error;
    Box frame;
    g_autoptr(PreparedPhoto) photo = prepare(call, call->photo_id, &frame, &error);
    if (!photo)
        return answer_error(&error);
    const json_int_t next = json_integer_value(json_object_get(call->body, "next"));
    if (next) {
        // The open photo is asked for again, to stay first in line.
        G_GNUC_UNUSED g_autoptr(PreparedPhoto) following = prepare(call, next, &frame, &error);
        G_GNUC_UNUSED g_autoptr(PreparedPhoto) again =
            prepare(call, call->photo_id, &frame, &error);
    }
    return answer_json(HTTP_OK, json_pack("{sb}", "ready", prepared_candidates(photo) != NULL));
}
