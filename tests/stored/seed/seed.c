// Writes untrained weights of the smallest architecture that cit loads. Usage: seed FILE
#include "model/contents.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    const Stage stage = {.repeats = 1, .convolution_blocks = 1, .convolution_channels = 32};
    const Architecture smallest = {.name = "n",
                                   .stem = {{.channels = 16, .kernel = 4, .stride = 4}},
                                   .stages = {stage, stage, stage, stage},
                                   .expansion = 1,
                                   .neck = {32, 32, 32},
                                   .anchor_free = true,
                                   .head_channels = 16};
    g_autoptr(Model) model = model_new(&smallest, (const char *[]){"fruit", NULL});
    model->values = agyolo_initial_values(&model->spec, 1);
    model->scale = (PhotoScale){64, 64};
    g_autoptr(SafetensorsWriter) writer = safetensors_writer_new();
    model_add_to(model, writer);
    Error error = {.message = "Usage: seed FILE"};
    if (argc == 2 && safetensors_write(writer, argv[1], &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", error.message);
    return EXIT_FAILURE;
}
