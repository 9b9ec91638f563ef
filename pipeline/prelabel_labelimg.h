// Makes fresh pre-labels ready to open in LabelImg.
#pragma once

#include "pipeline/prelabel.h"

// Writes the class list, in `out` or else beside the database, and for a round of picks a folder of
// links to them. Gives the shell lines that open the drafts; the caller unrefs the strings.
GPtrArray *labelimg_prepare(const Prelabelling *job, const char *out, Progress *progress,
                            Error *error);
