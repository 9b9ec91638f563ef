// Estimates from the pixels how much of each fruit is behind foliage, and behind other fruit.
#pragma once

#include "db/dataset.h"

// A box is too small to judge if its longer side, or its shorter, has fewer pixels than these.
enum { LEAST_LONG_SIDE = 12, LEAST_SHORT_SIDE = 5 };
bool occlusion_can_be_judged(Box box);

typedef struct OcclusionJudge OcclusionJudge;

OcclusionJudge *occlusion_judge_new(Error *error);
void occlusion_judge_free(OcclusionJudge *judge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OcclusionJudge, occlusion_judge_free)

// What a photo's `estimators` hold once its estimates are up to date.
const char *occlusion_estimator_name(void);

// Sets the photo's estimates and estimators of SHARE_OCCLUSION and SHARE_BEHIND, or fails and
// changes nothing. Safe to call from the threads of one OpenMP team.
bool occlusion_estimate(OcclusionJudge *judge, Photo *photo, Error *error);
