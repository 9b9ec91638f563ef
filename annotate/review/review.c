// Admits requests and hands each to its handler.
#include "annotate/review/handlers.h"
#include "annotate/review/page_files.h"
#include "dataset/open.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { TOKEN_LENGTH = 32 };

Review *review_open(const char *db_path, Progress *progress, Error *error)
{
    g_autoptr(Db) db = dataset_open(db_path, progress, error);
    // Estimating is the slow part of the first gallery, and here it can show its progress.
    g_autoptr(Dataset) dataset = db ? dataset_load(db, LOAD_ESTIMATES, progress, error) : NULL;
    uint64_t secret[2];
    if (!dataset)
        return NULL;
    if (getentropy(secret, sizeof secret) != 0) {
        error_set(error, ERROR_FAILURE, "no random numbers for a token: %s", g_strerror(errno));
        return NULL;
    }
    Review *review = g_new0(Review, 1);
    review->db_path = g_strdup(db_path);
    review->token = g_strdup_printf("%016" PRIx64 "%016" PRIx64, secret[0], secret[1]);
    review->idle = g_async_queue_new_full((GDestroyNotify)db_close);
    review->ingested = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    review->preparer = preparer_new();
    g_mutex_init(&review->saving);
    g_mutex_init(&review->remembering);
    g_async_queue_push(review->idle, g_steal_pointer(&db));
    return review;
}

void review_close(Review *review)
{
    preparer_free(review->preparer);
    g_async_queue_unref(review->idle);
    g_hash_table_unref(review->ingested);
    g_mutex_clear(&review->saving);
    g_mutex_clear(&review->remembering);
    g_free(review->db_path);
    g_free(review->token);
    g_free(review);
}

bool review_use_model(Review *review, const ModelChoice *choice, Progress *progress, Error *error)
{
    g_auto(ChosenModel) chosen = {0};
    review->least_score = choice->has_threshold ? choice->threshold : 0;
    if (!model_choose(review->db_path, choice, &chosen, NULL, error)) {
        if (choice->weights || choice->run)
            return false;
        progress_note(progress, "Clicks get no help from a model: %s", error->message);
    }
    preparer_use_model(review->preparer, &chosen, progress);
    return true;
}

const char *review_token(const Review *review)
{
    return review->token;
}

// Takes as long however many characters are right.
static bool has_token(const Review *review, const char *path)
{
    if (strlen(path) < TOKEN_LENGTH + 2)
        return false;
    unsigned difference = (path[0] != '/') | (path[TOKEN_LENGTH + 1] != '/');
    for (int i = 0; i < TOKEN_LENGTH; i++)
        difference |= (unsigned char)(path[i + 1] ^ review->token[i]);
    return difference == 0;
}

static bool is_own_host(const char *host, int port)
{
    g_autofree char *ending = g_strdup_printf(":%d", port);
    g_autofree char *name = g_ascii_strdown(host, -1);
    if (g_str_has_suffix(name, ending))
        name[strlen(name) - strlen(ending)] = '\0';
    else if (port != 80)
        return false;
    return g_str_equal(name, "127.0.0.1") || g_str_equal(name, "localhost");
}

bool review_admits(const Review *review, const ReviewRequest *request)
{
    if (!request->host || !is_own_host(request->host, request->port))
        return false;
    g_autofree char *origin = g_strconcat("http://", request->host, NULL);
    return (!request->origin || g_ascii_strcasecmp(request->origin, origin) == 0) &&
           has_token(review, request->path);
}

static ReviewAnswer answer_unknown(void)
{
    return answer_message(HTTP_NOT_FOUND, "cit-review has no such page");
}

// `steps` is what follows "photos" in the path.
static ReviewAnswer answer_photos(Exchange *call, char **steps, bool is_post)
{
    static const struct {
        const char *name;
        ReviewAnswer (*answer)(const Exchange *call);
    } posts[] = {{"tags", answer_tag},
                 {"prepare", answer_prepare},
                 {"box", answer_box},
                 {"tighten", answer_tighten},
                 {"dismiss", answer_dismiss}};
    if (!steps[0])
        return is_post ? answer_unknown() : answer_gallery(call);
    if (!steps[1] && g_str_equal(steps[0], is_post ? "claims" : "mistakes"))
        return is_post ? answer_claims(call) : answer_mistakes(call);
    gint64 id = 0;
    if (!g_ascii_string_to_signed(steps[0], 10, 1, G_MAXINT64, &id, NULL))
        return answer_no_photo();
    call->photo_id = id;
    if (!steps[1])
        return is_post ? answer_save(call) : answer_labels(call);
    if (!is_post)
        return answer_picture(call, steps[1]);
    for (size_t i = 0; i < G_N_ELEMENTS(posts); i++)
        if (g_str_equal(steps[1], posts[i].name))
            return posts[i].answer(call);
    return answer_unknown();
}

static ReviewAnswer answer_from_dataset(Review *review, const ReviewRequest *request, char **steps,
                                        bool is_post)
{
    json_error_t cause;
    g_autoptr(json_t) body =
        is_post ? json_loadb(request->body ? request->body : "", request->body_size, 0, &cause)
                : NULL;
    if (is_post && !body)
        return answer_message(HTTP_BAD_REQUEST, cause.text);
    Error error;
    Exchange call = {review, g_async_queue_try_pop(review->idle), .body = body};
    if (!call.db && !(call.db = db_open(review->db_path, DB_EXISTING, &error)))
        return answer_error(&error);
    const ReviewAnswer answer = answer_photos(&call, steps, is_post);
    g_async_queue_push(review->idle, call.db);
    return answer;
}

ReviewAnswer review_answer(Review *review, const ReviewRequest *request)
{
    if (!review_admits(review, request))
        return answer_message(HTTP_FORBIDDEN,
                              "open the whole address that cit-review printed; it changes at "
                              "every start");
    if (request->body_size > MAX_REQUEST_BYTES)
        return answer_message(HTTP_TOO_LARGE, "the request is over the limit of 8 MB");
    const bool is_post = g_str_equal(request->method, "POST");
    if (!is_post && !g_str_equal(request->method, "GET"))
        return answer_unknown();
    const char *path = request->path + TOKEN_LENGTH + 2;
    g_auto(GStrv) steps = g_strsplit(path, "/", 3);
    if (steps[0] && g_str_equal(steps[0], "photos"))
        return answer_from_dataset(review, request, steps + 1, is_post);
    ReviewAnswer answer = {.status = HTTP_OK};
    answer.body = is_post ? NULL : review_page_file(*path ? path : "index.html", &answer.type);
    return answer.body ? answer : answer_unknown();
}
