// Other detectors' results.
#include "formats/yolo_results.h"
#include "fuzz/fuzz.h"

#include <math.h>

static void check_result(const CocoResult *result, void *context)
{
    CocoResult *highest = context;
    g_assert(result->image >= 0 && result->category >= 0);
    highest->image = MAX(highest->image, result->image);
    highest->category = MAX(highest->category, result->category);
    g_assert(isfinite(result->score) && isfinite(box_area(result->box)));
    g_assert(box_width(result->box) >= 0 && box_height(result->box) >= 0);
}

static void check_indices(CocoResult highest, const CocoNames *names)
{
    g_assert((guint)highest.image < names->images->len);
    g_assert((guint)highest.category < names->categories->len);
}

// One COCO file serves as both the names and the results.
void fuzz_results(GBytes *input)
{
    const char *path = fuzz_file(input);
    Error error = {0};
    g_autoptr(CocoNames) names = coco_names_read(path, &error);
    fuzz_succeeded(names, &error);
    CocoResult highest = {0};
    g_autoptr(CocoNames) met = coco_results_read(path, check_result, &highest, &error);
    if (fuzz_succeeded(met, &error))
        check_indices(highest, met);
}

// As YOLO saves them.
void fuzz_predictions(GBytes *input)
{
    Error error = {0};
    fuzz_write("labels", "a.txt", input);
    g_autoptr(CocoNames) names =
        yolo_results_list("labels", (const char *[]){"ripe", "unripe", NULL}, &error);
    g_assert(names);
    CocoResult highest = {0};
    fuzz_succeeded(yolo_results_read(names, check_result, &highest, &error), &error);
    check_indices(highest, names);
}
