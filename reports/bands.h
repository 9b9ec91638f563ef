// Scores by how hidden each fruit is. On whole trees nearly every photo falls into one subset, but
// its fruit still fall into every band.
#pragma once

#include "reports/report.h"

enum { BAND_UNKNOWN = 4, BAND_COUNT };

ReportBand band_measure(const Evaluation *evaluation, FractionKind kind, int index, uint64_t seed);

// Tables do without an empty band of unknown fractions, and without `behind` where none is known.
bool band_is_shown(const Report *report, guint band);

// How many of the paper's five subsets have enough photos and groups to support a conclusion.
int sound_subsets(const Report *report);

// Whether more of the bands of occlusion and overlap have, in proportion. They then come first.
bool bands_lead(const Report *report);
