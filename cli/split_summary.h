// What cit-split prints.
#pragma once

#include "split/split.h"

// `leaks` is of Leak.
void split_print_text(const SplitOutcome *outcome, const GArray *leaks);
void split_print_json(const SplitOutcome *outcome, const GArray *leaks);
