// A person's subset or tag for one photo, by the rules of `cit-tag --set`.
#include "annotate/review/handlers.h"
#include "db/review.h"
#include "occlusion/given.h"

enum { MAX_TAG_BYTES = 1000 };

static bool give_tag(const Exchange *call, const ReviewPhoto *photo, Error *error)
{
    const char *key = NULL, *text = NULL;
    if (json_unpack((json_t *)call->body, "{ss ss}", "key", &key, "value", &text) != 0 ||
        strlen(key) + strlen(text) > MAX_TAG_BYTES)
        return fail_usage(error, "a tag has a key and a value, of %d bytes at most", MAX_TAG_BYTES);
    TagAssignment tag;
    if (!assignment_parse(key, text, &tag, error))
        return false;
    if (tag.field.kind == FIELD_FRACTION)
        return fail_usage(error, "%s belongs to a fruit, and cannot name a tag", tag.field.title);
    if (!db_begin(call->db, error))
        return false;
    value_give(call->db, &tag.field, tag.value, &photo->stored, NULL, "review", &(TagChanges){0});
    return db_commit(call->db, error);
}

ReviewAnswer answer_tag(const Exchange *call)
{
    Error error;
    g_autoptr(ReviewPhoto) photo = db_review_photo(call->db, call->photo_id, false, &error);
    if (photo && !photo->record.id)
        return answer_no_photo();
    return photo && give_tag(call, photo, &error) ? answer_labels(call) : answer_error(&error);
}
