#include "api/call.h"

#include "base/threads.h"
#include "base/version.h"

#include <omp.h>

static _Thread_local Error last_error;

const char *cit_version(void)
{
    return CIT_VERSION;
}

const char *cit_last_error(void)
{
    return last_error.message;
}

void cit_free(void *result)
{
    g_free(result);
}

int threads_enter(int most)
{
    const int callers_setting = omp_get_max_threads();
    threads_fit_limits();
    if (most)
        omp_set_num_threads(MIN(most, omp_get_max_threads()));
    return callers_setting;
}

void threads_leave(int callers_setting)
{
    omp_set_num_threads(callers_setting);
}

cit_status status_of(bool ok, const Error *error)
{
    static const cit_status statuses[] = {
        [ERROR_FAILURE] = CIT_FAILED,       [ERROR_USAGE] = CIT_BAD_ARGUMENT,
        [ERROR_MEMORY] = CIT_NO_MEMORY,     [ERROR_MACHINE] = CIT_UNSUPPORTED,
        [ERROR_NOT_FOUND] = CIT_NOT_FOUND,  [ERROR_DAMAGED] = CIT_BAD_FILE,
        [ERROR_STORAGE] = CIT_CANNOT_WRITE, [ERROR_BUSY] = CIT_BUSY,
        [ERROR_CANCELLED] = CIT_CANCELLED,
    };
    if (ok)
        return CIT_OK;
    last_error = *error;
    return statuses[error->kind];
}

cit_status bad_argument(const char *message)
{
    error_set(&last_error, ERROR_USAGE, "%s", message);
    return CIT_BAD_ARGUMENT;
}
