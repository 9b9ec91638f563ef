// Likely label mistakes: where the current run's stored detections and the labels disagree.
#include "annotate/review/handlers.h"
#include "dataset/load.h"
#include "db/review.h"
#include "experiment/evaluation/detections.h"
#include "experiment/runs/samples.h"
#include "reports/errors.h"

#define SAME_PLACE_IOU 0.5
#define NEAR_IOU 0.1

// Most misses are just hard fruit. So a miss ranks below every confident detection, and the lower
// the nearer the model came to seeing a fruit there. From half of the threshold on, it gets 0.
static double doubt_about_box(Box box, Detections found, double threshold)
{
    double best = 0;
    for (int i = 0; i < found.count; i++)
        if (box_iou(box, found.items[i].box) >= NEAR_IOU)
            best = fmax(best, found.items[i].score);
    return CONFIDENT_SCORE * fmax(1 - 2 * best / threshold, 0);
}

// The box that a badly placed detection stands for, or NULL. One that another detection fits is a
// neighbour's, and is right where it is.
static const Box *misplaced_box(const GArray *findings, const Finding *detection)
{
    const Box *best = NULL;
    for (guint i = 0; detection->type == MATCH_BADLY_PLACED && i < findings->len; i++) {
        const Finding *each = &g_array_index(findings, Finding, i);
        if (each->type == MATCH_MISSED && each->labelled_as >= 0 &&
            box_iou(each->box, detection->box) >=
                (best ? box_iou(*best, detection->box) : NEAR_IOU))
            best = &each->box;
    }
    return best;
}

// NULL if it speaks against no label.
static const char *kind_of(const Finding *finding, const Box *misplaced)
{
    if (finding->type == MATCH_MISSED)
        return finding->labelled_as >= 0 ? "no fruit" : NULL;
    if (!(finding->score >= CONFIDENT_SCORE))
        return NULL;
    if (finding->type == MATCH_WRONG_CLASS)
        return finding->labelled_as >= 0 ? "wrong class" : NULL;
    if (finding->type == MATCH_BADLY_PLACED)
        return misplaced ? "badly placed" : "no box";
    return finding->type == MATCH_BACKGROUND ? "no box" : NULL;
}

static bool is_among(const GArray *boxes, Box box)
{
    for (guint i = 0; i < boxes->len; i++)
        if (box_iou(box, g_array_index(boxes, Box, i)) >= SAME_PLACE_IOU)
            return true;
    return false;
}

static void add_mistakes(const RunDetections *detections, const PhotoDetections *one,
                         double threshold, json_t *list)
{
    const Photo *photo = one->photo;
    const Dataset *dataset = detections->dataset;
    g_autoptr(GArray) samples = samples_new();
    samples_add(samples, photo, photo->fruit, photo->fruit_count, NULL);
    g_autoptr(GArray) findings =
        diagnose_photo((const Sample *)samples->data, one->counted, dataset->class_count,
                       (MatchRules){PROTOCOL_COCO, USUAL_IOU}, threshold);
    g_autoptr(GArray) dismissed = db_review_dismissed(detections->db, photo);
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        const Box *misplaced = misplaced_box(findings, finding);
        const char *kind = kind_of(finding, misplaced);
        if (!kind || is_among(dismissed, finding->box))
            continue;
        const bool missed = finding->type == MATCH_MISSED;
        const double rank =
            missed ? doubt_about_box(finding->box, one->found, threshold) : finding->score;
        if (rank == 0)
            continue;
        json_t *entry = json_pack(
            "{sI ss so so}", "photo", (json_int_t)photo->id, "kind", kind, "rank",
            json_rounded(rank, 3), "class",
            json_text(dataset->classes[missed ? finding->labelled_as : finding->detected_as]));
        json_add_box(entry, finding->box, 3);
        if (misplaced) {
            json_t *labelled = json_object();
            json_add_box(labelled, *misplaced, 3);
            json_object_set_new(entry, "labelled", labelled);
        }
        json_array_append_new(list, entry);
    }
}

static bool list_mistakes(RunDetections *detections, json_t *list, Error *error)
{
    const int count = detections->dataset->photo_count;
    double threshold = NAN;
    for (int i = 0; i < count; i++)
        detections->of_photo[i].wanted = detections->of_photo[i].photo->state == STATE_LABELLED;
    if (!run_own_threshold(detections->db, detections->run->id, &threshold, error) ||
        !run_detections_load(detections, error))
        return false;
    run_detections_count_from_found(detections);
    for (int i = 0; i < count; i++)
        if (detections->of_photo[i].detected)
            add_mistakes(detections, &detections->of_photo[i],
                         threshold > 0 ? threshold : DEFAULT_THRESHOLD, list);
    return db_commit(detections->db, error); // reports any failure of those queries
}

ReviewAnswer answer_mistakes(const Exchange *call)
{
    Error error;
    g_autoptr(Run) run = NULL;
    if (!run_find(call->db, RUN_CURRENT, NULL, &run, &error))
        return answer_error(&error);
    g_autoptr(json_t) list = json_array();
    if (run) {
        g_autoptr(Dataset) dataset = dataset_load(call->db, LOAD_LABELS, NULL, &error);
        if (!dataset)
            return answer_error(&error);
        RunDetections detections = {.db = call->db, .dataset = dataset, .run = run};
        run_detections_init(&detections);
        const bool listed = list_mistakes(&detections, list, &error);
        run_detections_clear(&detections);
        if (!listed)
            return answer_error(&error);
    }
    return answer_json(
        HTTP_OK, json_pack("{so sO}", "run", json_text(run ? run->name : NULL), "mistakes", list));
}

ReviewAnswer answer_dismiss(const Exchange *call)
{
    Error error;
    Box box;
    const char *reviewer = request_reviewer(call, &error);
    g_autoptr(ReviewPhoto) photo =
        reviewer ? db_review_photo(call->db, call->photo_id, false, &error) : NULL;
    if (!photo)
        return answer_error(&error);
    if (!photo->record.hash)
        return answer_no_photo();
    if (json_unpack((json_t *)call->body, "{sF sF sF sF}", "xmin", &box.xmin, "ymin", &box.ymin,
                    "xmax", &box.xmax, "ymax", &box.ymax) != 0)
        return answer_message(HTTP_BAD_REQUEST, "a mistake is named by its box");
    if (!db_begin(call->db, &error))
        return answer_error(&error);
    db_review_dismiss(call->db, &photo->stored, box, reviewer);
    return db_commit(call->db, &error) ? answer_json(HTTP_OK, json_object()) : answer_error(&error);
}
