// Fractions that people type after a class's name, as in "ripe_occ70", since LabelImg has no other
// place for them.
#pragma once

#include "formats/read_labels.h"

// Moves every such fraction from the class names to the boxes, and remarks on any that is doubtful.
// Safe to call from several threads.
void labels_take_suffixes(Labels *labels);

// The class that a label of this name has. The result is `name` itself, or interned.
const char *class_without_suffixes(const char *name);
