// A run's network and what it costs, and all else that made the run as good as it is.
#pragma once

#include "reports/evaluation.h"

// `pinned` is the run's RunSample. The caller frees the result's strings.
Provenance provenance_of(const Db *db, const Run *run, const GArray *pinned);
