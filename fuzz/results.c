// Other detectors' results.
#include "formats/yolo_results.h"
#include "fuzz/fuzz.h"

#include <math.h>

static void check_result(const CocoResult *result, void *context)
{
    const CocoNames *names = context;
    g_assert((guint)result->image < names->images->len);
    g_assert((guint)result->category < names->categories->len);
    g_assert(isfinite(result->score) && isfinite(box_area(result->box)));
    g_assert(box_width(result->box) >= 0 && box_height(result->box) >= 0);
}

// One COCO file serves as both the names and the results.
void fuzz_results(GBytes *input)
{
    const char *path = fuzz_file(input);
    Error error = {0};
    g_autoptr(CocoNames) names = coco_names_read(path, &error);
    if (fuzz_succeeded(names, &error))
        fuzz_succeeded(coco_results_read(path, names, check_result, names, &error), &error);
}

// As YOLO saves them.
void fuzz_predictions(GBytes *input)
{
    Error error = {0};
    fuzz_write("labels", "a.txt", input);
    g_autoptr(CocoNames) names =
        yolo_results_list("labels", (const char *[]){"ripe", "unripe", NULL}, &error);
    g_assert(names);
    fuzz_succeeded(yolo_results_read(names, check_result, names, &error), &error);
}
