#include "model/starter/starter.h"

#include "base/embed.h"
#include "model/contents.h"

EMBED(starter_weights, "model/starter/weights.safetensors")

Model *starter_load(Error *error)
{
    g_autoptr(GBytes) bytes = starter_weights();
    g_autoptr(Safetensors) file = safetensors_open_bytes(bytes, STARTER_NAME, error);
    Model *model = file ? model_read(file, STARTER_NAME, error) : NULL;
    if (model)
        model->for_any_photos = true;
    return model;
}
