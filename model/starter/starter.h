// The detector that is built into cit: model n, with the one class `fruit`.
#pragma once

#include "model/model.h"

// What outputs call it.
#define STARTER_NAME "the starter model"
// What options call it, as a run or as weights.
#define STARTER_RUN "starter"
#define STARTER_CLASS "fruit"

Model *starter_load(Error *error);
