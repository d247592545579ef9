/* Classical coarsening: strong connections, a split into coarse and fine points, and interpolation between them. */
#pragma once

#include "amg/coarsening.h"

C_LINKAGE_BEGIN

/* Collective. The prolongator, with a connected halo; it may have no columns. With `narrow`, the weights fit HALF. */
Mat *classical_prolongator(const Coarsening *how, Mat *A, Strength strength, const Mat *S, bool aggressive,
                           bool narrow);

/* ---- The steps ---- */

/* Collective. Sets is_coarse for each owned row of the graph S. A point that depends on none is fine, unless
 * `keep_isolated`. */
int select_coarse(const Mat *S, Selector selector, bool keep_isolated, uint8_t *is_coarse);

/* Ruge and Stueben's first pass over this rank's points, on the host. Marks the coarse points that no ghost can
 * contest. */
void first_pass(const Mat *graph, uint8_t *is_coarse);

/* Collective. The graph of coarse points that a path of one or two strong connections joins. */
Mat *join_coarse_points(Strength strength, const Mat *S, const uint8_t *is_coarse, const Index *fine_of);

typedef struct {
  Interpolator method;
  Index most_entries; /* in a row; 0 for all */
  bool narrow;
  bool reach_all; /* go on by multipass until every point with a path to a coarse one has a row */
} Interpolation;

/* Collective. */
Mat *interpolate(Mat *A, Strength strength, const Mat *S, const uint8_t *is_coarse, Interpolation how);

C_LINKAGE_END
