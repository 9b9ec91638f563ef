// A document as one web page that needs no other file, no network and no script.
#pragma once

#include "reports/document.h"

// Refuses a path that cannot be written, or holds anything but an earlier page of cit's.
bool page_check_path(const char *path, Error *error);

bool page_write(const Document *document, const char *path, Error *error);
