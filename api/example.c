// Prints the fruit in each photo that is named, using the built-in model.
//
//     cc example.c $(pkg-config --cflags --libs cit) -o example && ./example tree.jpg
#include <cit.h>
#include <stdio.h>

static cit_status print_fruit(cit_detector *detector, const char *path)
{
    cit_detections *found = NULL;
    const cit_status status = cit_detect_file(detector, path, &found);
    for (int i = 0; status == CIT_OK && i < found->count; i++) {
        const cit_box box = found->boxes[i];
        printf("%s: %s %.2f at %.0f %.0f\n", path, cit_detector_class(detector, box.class_index),
               box.score, box.xmin, box.ymin);
    }
    cit_free(found);
    return status;
}

int main(int argc, char **argv)
{
    cit_detector *detector = NULL;
    cit_status status = cit_detector_open(NULL, &detector);
    for (int i = 1; status == CIT_OK && i < argc; i++)
        status = print_fruit(detector, argv[i]);
    if (status != CIT_OK)
        fprintf(stderr, "%s\n", cit_last_error());
    cit_detector_close(detector);
    return status != CIT_OK;
}
