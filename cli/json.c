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
    char *text = json_line(value);
    puts(text);
    free(text);
}
