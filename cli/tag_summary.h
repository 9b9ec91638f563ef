// What cit-tag prints. `photos` holds Photo pointers.
#pragma once

#include "db/splits.h"
#include "occlusion/given.h"

void tag_print_changes(const TagChanges *changes, bool from_table);

// After changes, which are an answer in themselves, it is silent if no photo is labelled.
void tag_print_text(const GPtrArray *photos, const Split *split, bool after_changes);
void tag_print_csv(const GPtrArray *photos, const Dataset *dataset);
void tag_print_json(const GPtrArray *photos, const Dataset *dataset, const TagChanges *changes);

// One photo's fractions and the rule that chose its subset. `drawing` is the path of its picture.
void tag_print_explanation(const Photo *photo, const Dataset *dataset, const char *drawing,
                           bool json);
