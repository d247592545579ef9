/* Aggregation, plain and smoothed. The prolongators are collective, have a connected halo, and may have no columns. */
#pragma once

#include "amg/coarsening.h"
#include "core/vector.h"

C_LINKAGE_BEGIN

/* Collective. Groups the points of the graph S round roots that are at least three connections apart. `aggregate` is
 * ghosted and gets each point's coarse column, or NOT_COARSE if it depends on none. Returns the halo of those. */
Halo *aggregate_points(const Mat *S, Index *aggregate);

/* A matrix with an entry in each row that has an aggregate, at the row's own position; the values are not set. */
Mat *mat_of_aggregates(Space *rows, Halo *columns, Shape block, const Index *aggregate);

/* The indicator vectors of the connected pieces of a symmetric, scalar matrix's graph. */
Mat *connected_pieces(Mat *A);
/* Piecewise constant. */
Mat *pairwise_prolongator(const Coarsening *how, Mat *A);
/* For a scalar matrix whose smoothest mode is the constant. With `narrow`, the weights fit HALF precision. */
Mat *smoothed_prolongator(const Coarsening *how, Strength strength, const Mat *S, bool narrow);
/* For these modes, which it replaces by the next level's. */
Mat *modal_prolongator(const Coarsening *how, Mat *A, Vec *modes);

C_LINKAGE_END
