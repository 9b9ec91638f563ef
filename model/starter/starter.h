// The detector that is built into cit: model n, with the one class `fruit`.
#pragma once

#include "model/model.h"

// What outputs call it.
#define STARTER_NAME "the starter model"

Model *starter_load(Error *error);
