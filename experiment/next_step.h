// What the user should do next with a dataset.
#pragma once

#include "db/splits.h"

// Words that follow "Next:". Following them leads to another step, up to using a run that has
// learnt from every label. The caller frees the text.
char *next_step(Db *db, const Split *split, Error *error);
