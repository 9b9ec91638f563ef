// Class names as people type them. The caller frees each result.
#pragma once

#include <stdbool.h>

// Without outer white space, with single spaces inside, and with accents composed.
char *class_name_tidy(const char *name);

// Equal for two names of one class: the tidy name, without letter case.
char *class_name_key(const char *name);

// A box of this class, in any letter case, is no fruit: it marks a region to ignore.
#define IGNORE_CLASS "ignore"
bool class_name_is_ignore(const char *tidy_name);

// What tells a region from a difficult fruit in cit's COCO files, where both have `iscrowd`.
#define COCO_REGION_KEY "ignore_region"
