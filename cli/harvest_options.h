// cit-count's options for its totals and the harvest.
#pragma once

#include "count/harvest/survey.h"
#include "count/totals/totals.h"

#include <argp.h>

typedef struct {
    TotalsBy by;
    bool by_given, csv;
    const char *html, *geojson, *pattern, *tags;
    double mm_per_pixel; // or 0
    SurveyOptions survey;
} HarvestOptions;

// A child parser, whose input is a zeroed HarvestOptions. Its keys are from 800.
extern const struct argp HARVEST_PARSER;
