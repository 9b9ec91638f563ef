// Makes fresh pre-labels ready to open in LabelImg.
#pragma once

#include "annotate/prelabel/prelabel.h"

// Writes the class list, in `out` or else beside the database, and a folder of links to the drafts
// that LabelImg cannot open where they lie. Gives the shell lines that open the drafts; the caller
// unrefs the strings.
GPtrArray *labelimg_prepare(const Prelabelling *job, const char *out, Progress *progress,
                            Error *error);
