// The starter knows no kinds of fruit. Scores that involve it take all fruit as one class.
#pragma once

#include "db/dataset.h"

typedef const Dataset OneClassView;

// The dataset, with every fruit in the starter's class. It borrows `dataset`. Given such a view, it
// returns another reference to that.
OneClassView *dataset_as_one_class(const Dataset *dataset);
void one_class_release(OneClassView *view);

bool dataset_is_one_class_view(const Dataset *dataset);
