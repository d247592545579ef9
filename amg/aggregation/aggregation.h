/* Smoothed aggregation, for matrices whose smoothest mode is a constant in each unknown. */
#pragma once

#include "amg/coarsening.h"

C_LINKAGE_BEGIN

/* Collective. Groups the points of the graph S round roots that are at least three connections apart. `aggregate` is
 * ghosted and gets each point's coarse column, or NOT_COARSE if it depends on none. Returns the halo of those. */
Halo *aggregate_points(const Mat *S, Index *aggregate);

/* Collective. With a connected halo; it may have no columns. With `narrow`, the weights fit HALF precision. */
Mat *smoothed_prolongator(const Coarsening *how, Strength strength, const Mat *S, bool narrow);

C_LINKAGE_END
