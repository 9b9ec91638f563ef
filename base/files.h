// Whole files in and out, with errors that name the file.
#pragma once

#include "base/error.h"

// Refuses anything but a regular file of at most `max_size` bytes. The caller unrefs the result.
GBytes *file_read(const char *path, size_t max_size, Error *error);

// Replaces the file atomically and durably: a reader, or a crash, sees the old bytes or the new.
bool file_write(const char *path, const void *bytes, size_t size, Error *error);

// As file_write, but a new file need not survive a crash: for thousands that can be made again.
bool file_write_lazily(const char *path, const void *bytes, size_t size, Error *error);

// Whether `folder` exists and may be written in, or could be made: for a refusal before long work.
bool folder_check_writable(const char *folder, Error *error);

// Refuses a path that cannot be written, or holds a file that lacks the `start` by which cit knows
// its own. The message names the `option`, with an `example` of its value.
bool file_check_own(const char *path, const char *start, const char *option, const char *example,
                    Error *error);

// Makes the folder and its parents.
bool folder_make(const char *path, Error *error);
