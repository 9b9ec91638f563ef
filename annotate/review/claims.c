// Gives each open page other photos. The claims are in the database, so it makes no difference
// whether people share one cit-review or each start their own.
#include "annotate/review/handlers.h"
#include "db/review.h"

enum {
    // The open photo and the next, so that going on never waits for an answer.
    PHOTOS_HELD = 2,
    // A browser lets a hidden page renew its claims only once a minute.
    CLAIM_SECONDS = 150,
    MAX_NAME_BYTES = 100,
};

const char *request_reviewer(const Exchange *call, Error *error)
{
    const json_t *given = json_object_get(call->body, "reviewer");
    const char *name = given ? json_string_value(given) : "";
    if (name && strlen(name) <= MAX_NAME_BYTES)
        return *name ? name : g_get_user_name();
    error_set(error, ERROR_USAGE, "a name has at most %d bytes", MAX_NAME_BYTES);
    return NULL;
}

// Of the photos that the page will show, in order and each with whether it knows it as accepted,
// claims the first that are free. Adds those that it has to pass over to `taken`.
static void claim_first_free(Db *db, const Claim *claim, const json_t *photos, json_t *taken)
{
    for (size_t i = 0, held = 0; held < PHOTOS_HELD && i < json_array_size(photos); i++) {
        const json_t *photo = json_array_get(photos, i);
        const json_int_t id = json_integer_value(json_array_get(photo, 0));
        g_autofree char *finisher =
            json_is_true(json_array_get(photo, 1)) ? NULL : db_review_accepted_by(db, id);
        g_autofree char *holder = finisher ? NULL : db_review_claim(db, id, claim);
        if (finisher || holder)
            json_array_append_new(taken, json_pack("{sI so sb}", "id", id, "reviewer",
                                                   json_text(finisher ? finisher : holder),
                                                   "accepted", finisher != NULL));
        else
            held++;
    }
}

ReviewAnswer answer_claims(const Exchange *call)
{
    Error error;
    Claim claim = {.reviewer = request_reviewer(call, &error), .seconds = CLAIM_SECONDS};
    json_t *photos = NULL;
    json_int_t page = 0;
    if (!claim.reviewer)
        return answer_error(&error);
    if (json_unpack((json_t *)call->body, "{sI so}", "page", &page, "photos", &photos) != 0 ||
        !json_is_array(photos))
        return answer_message(HTTP_BAD_REQUEST, "a claim has its page's number, and its photos");
    claim.page = page;
    if (!db_begin(call->db, &error))
        return answer_error(&error);
    g_autoptr(json_t) taken = json_array();
    db_review_release(call->db, claim.page);
    claim_first_free(call->db, &claim, photos, taken);
    const bool namesake = db_review_has_namesake(call->db, &claim);
    return db_commit(call->db, &error)
               ? answer_json(HTTP_OK, json_pack("{sO sb}", "taken", taken, "namesake", namesake))
               : answer_error(&error);
}
