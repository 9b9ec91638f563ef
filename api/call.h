// What every call into the library begins and ends with.
#pragma once

#include "api/cit.h"
#include "base/error.h"

// Fits the calling thread's OpenMP team to the machine's limits, and to `most` unless that is 0.
// Gives the caller's own setting, for threads_leave.
int threads_enter(int most);
void threads_leave(int callers_setting);

// CIT_OK, or the error's kind, with its message kept for cit_last_error().
cit_status status_of(bool ok, const Error *error);

cit_status bad_argument(const char *message);
