#include "model/backend.h"

Device *device_open(const char *name, Precision precision, Progress *progress, Error *error)
{
    (void)progress;
    if (name && g_ascii_strcasecmp(name, "auto") != 0 && g_ascii_strcasecmp(name, "cpu") != 0) {
        error_set(error, ERROR_USAGE, "--device takes auto or cpu, not '%s'", name);
        return NULL;
    }
    return cpu_backend.open(0, precision, error);
}

void device_close(Device *device)
{
    if (device)
        device->backend->close(device);
}

const char *device_description(const Device *device)
{
    return device->description;
}
