#include "cli/json.h"

json_t *json_detections(Detections found, const char *const *classes)
{
    json_t *boxes = json_array();
    for (const Detection *one = found.items; one < found.items + found.count; one++) {
        json_t *box = json_pack("{so so}", "class", json_text(classes[one->class_index]), "score",
                                json_rounded(one->score, 6));
        json_add_box(box, one->box, 2);
        json_array_append_new(boxes, box);
    }
    return boxes;
}

void json_print_line(json_t *value)
{
    // At 15 digits a rounded number prints as it reads, without binary noise.
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    puts(text);
    free(text);
    json_decref(value);
}
