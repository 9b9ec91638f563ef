// Every photo, with what the gallery shows of it and filters by.
#include "annotate/review/handlers.h"
#include "base/paths.h"
#include "dataset/check/check.h"
#include "dataset/load.h"
#include "db/review.h"
#include "ingest/ingest.h"

// An SVG path for each class, which is far lighter than an object for each box.
static json_t *outlines_of(const Dataset *dataset, const Photo *photo)
{
    json_t *outlines = json_array();
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    const Fruit *end = photo->fruit + photo->fruit_count;
    for (const Fruit *first = photo->fruit; first < end; first++) {
        const char *name = dataset->classes[first->class_index];
        if (!g_hash_table_add(done, (char *)name))
            continue;
        g_autoptr(GString) path = g_string_new(NULL);
        for (const Fruit *each = first; each < end; each++)
            if (each->class_index == first->class_index) {
                char text[80];
                const Box box = each->box;
                g_snprintf(text, sizeof text, "M%d %dH%dV%dH%dz", (int)box.xmin, (int)box.ymin,
                           (int)box.xmax, (int)box.ymax, (int)box.xmin);
                g_string_append(path, text);
            }
        json_array_append_new(outlines, json_pack("[os]", json_text(name), path->str));
    }
    return outlines;
}

static json_t *row_of(const Split *split, const Photo *photo, GHashTable *reviewers)
{
    const Part part = part_of(split, photo);
    static const char *const automatic[] = {"folder", "date", "hour", NULL};
    json_t *tags = json_array();
    for (const Tag *tag = photo->tags; tag < photo->tags + photo->tag_count; tag++) {
        g_autofree char *text = g_strconcat(tag->key, "=", tag->value, NULL);
        if (!g_strv_contains(automatic, tag->key))
            json_array_append_new(tags, json_text(text));
    }
    return json_pack(
        "{sI so ss ss? ss? so si si si sb so so so s[]}", "id", (json_int_t)photo->id, "path",
        json_text(photo->path), "state", STATE_NAMES[photo->state], "subset",
        photo->subset == SUBSET_NONE ? NULL : SUBSET_NAMES[photo->subset], "split",
        part == PART_NONE ? NULL : PART_NAMES[part], "picture", json_hash(photo->hash), "width",
        photo->width, "height", photo->height, "fruit", photo->fruit_count, "verified",
        photo->verified, "outlines", outlines_of(split->dataset, photo), "tags", tags, "author",
        json_text(g_hash_table_lookup(reviewers, GSIZE_TO_POINTER(photo->id))), "problems");
}

typedef struct {
    const Dataset *dataset;
    json_t *rows;
} Gallery;

static void add_problem(const Gallery *gallery, const Photo *photo, ProblemKind kind,
                        const char *message)
{
    if (!photo || photo->state == STATE_EXCLUDED)
        return;
    const json_t *row = json_array_get(gallery->rows, photo - gallery->dataset->photos);
    json_array_append_new(
        json_object_get(row, "problems"),
        json_pack("{ss so}", "kind", PROBLEM_INFO[kind].name, "message", json_text(message)));
}

// cit-check names files, and one COCO file labels many photos, so faults and remarks are taken by
// photo instead.
static void add_problems(const Gallery *gallery, const Findings *findings, const GArray *remarks)
{
    const Dataset *dataset = gallery->dataset;
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++) {
        if (photo->state == STATE_BROKEN)
            add_problem(gallery, photo, PROBLEM_UNUSABLE, photo->reason);
        if (photo->state == STATE_MISSING)
            add_problem(gallery, photo, PROBLEM_MISSING, "the file is gone");
        else
            g_hash_table_insert(by_path, (char *)photo->path, (Photo *)photo);
    }
    for (guint i = 0; i < findings->problems->len; i++) {
        const Problem *problem = &g_array_index(findings->problems, Problem, i);
        const Photo *photo = problem->other ? g_hash_table_lookup(by_path, problem->path) : NULL;
        add_problem(gallery, photo ? photo : problem->other, problem->kind, problem->message);
        if (problem->kind == PROBLEM_DISAGREEMENT) {
            g_autofree char *message =
                g_strdup_printf("its labels differ from those of %s", problem->path);
            add_problem(gallery, problem->other, problem->kind, message);
        }
    }
    for (guint i = 0; i < remarks->len; i++) {
        const Remark *remark = &g_array_index(remarks, Remark, i);
        add_problem(gallery, dataset_photo(dataset, remark->photo_id), PROBLEM_REMARK,
                    remark->message);
    }
}

static json_t *json_names(const char *const *names)
{
    json_t *list = json_array();
    for (; *names; names++)
        json_array_append_new(list, json_string(*names));
    return list;
}

ReviewAnswer answer_gallery(const Exchange *call)
{
    Error error;
    if (!ingest(call->db, &(IngestRequest){0}, &(IngestChanges){0}, NULL, &error))
        return answer_error(&error);
    g_autoptr(Dataset) dataset = dataset_load(call->db, LOAD_ESTIMATES, NULL, &error);
    g_autoptr(Split) split = dataset ? split_load(dataset, 0, &error) : NULL;
    g_autoptr(GHashTable) reviewers = split ? db_review_reviewers(call->db) : NULL;
    g_autoptr(GArray) remarks = split ? db_review_remarks(call->db, &error) : NULL;
    g_auto(Findings) findings = {0};
    if (!remarks || !check_dataset(call->db, dataset, &findings, &error))
        return answer_error(&error);

    const Gallery gallery = {dataset, json_array()};
    for (int i = 0; i < dataset->photo_count; i++)
        json_array_append_new(gallery.rows, row_of(split, &dataset->photos[i], reviewers));
    add_problems(&gallery, &findings, remarks);
    json_t *kinds = json_array();
    for (int kind = 0; kind < PROBLEM_KINDS; kind++)
        json_array_append_new(kinds,
                              json_pack("[ss]", PROBLEM_INFO[kind].name, PROBLEM_INFO[kind].title));
    g_autofree char *folder = g_canonicalize_filename(db_folder(call->db), NULL);
    return answer_json(
        HTTP_OK, json_pack("{so so sf so so so so}", "name", json_text(path_name(folder)), "user",
                           json_text(g_get_user_name()), "least_score", call->review->least_score,
                           "states", json_names(STATE_NAMES), "subsets", json_names(SUBSET_NAMES),
                           "problems", kinds, "photos", gallery.rows));
}
