#include "annotate/review/handlers.h"

#include <inttypes.h>

ReviewAnswer answer_json(int status, json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    json_decref(value);
    return (ReviewAnswer){status, "application/json",
                          g_bytes_new_with_free_func(text, strlen(text), free, text), false};
}

ReviewAnswer answer_message(int status, const char *message)
{
    return answer_json(status, json_pack("{so}", "error", json_text(message)));
}

ReviewAnswer answer_error(const Error *error)
{
    return answer_message(error->kind == ERROR_USAGE ? HTTP_BAD_REQUEST : HTTP_FAILURE,
                          error->message);
}

ReviewAnswer answer_no_photo(void)
{
    return answer_message(HTTP_NOT_FOUND, "the dataset has no such photo; reload the page");
}

json_t *json_hash(uint64_t hash)
{
    return json_sprintf("%" PRIx64, hash);
}
