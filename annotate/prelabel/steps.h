// The steps of prelabel_run, in order.
#pragma once

#include "annotate/prelabel/prelabel.h"
#include "model/detect/detector.h"
#include "model/device.h"

// Fills `db` and `dataset`, and gives the Photo pointers at the request's paths. The caller unrefs
// the array. With `ingests_paths`, photos that the dataset does not know join it first.
GPtrArray *prelabel_open(const PrelabelRequest *request, bool ingests_paths, Prelabelling *job,
                         Progress *progress, Error *error);

// Fills `drafts` with those of `photos` that may be pre-labelled, and their places.
bool prelabel_place(const PrelabelRequest *request, Prelabelling *job, const GPtrArray *photos,
                    Progress *progress, Error *error);

// Leaves in `drafts` only the picks, in order.
bool prelabel_pick(const PrelabelRequest *request, Prelabelling *job, Device *device,
                   Progress *progress, Error *error);

// Fills each draft's `found` with what scores `threshold` or more. Photos that cannot be read are
// dropped, and counted as set aside.
bool prelabel_detect(Prelabelling *job, Device *device, DetectOptions options, Progress *progress,
                     Error *error);

// Keeps the drafts whose indices `order` holds, in that order.
void prelabel_keep_drafts(Prelabelling *job, const GArray *order);

// Enters the drafts that were written in their folders' lists, or with `accepted` takes all off.
bool prelabel_save_lists(const Prelabelling *job, bool accepted, Error *error);
