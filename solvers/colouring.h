/* Colours for the nodes of a matrix, such that no entry joins two of one colour. */
#pragma once

#include "core/matrix.h"

C_LINKAGE_BEGIN

/* Collective. The greedy colouring in the order of a hash of the global index, so that the partition does not show in
 * it. `colour` is ghosted for A's halo. Returns the number of colours. */
int colour_nodes(Mat *A, Index *colour);

C_LINKAGE_END
