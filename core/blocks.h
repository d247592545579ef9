/* Between blocks and scalar entries. All are collective, and give a connected halo. */
#pragma once

#include "core/matrix.h"

C_LINKAGE_BEGIN

/* The same matrix with scalar entries, described if A is. It is A itself if that has them. */
Mat *mat_unblocked(Ctx *c, Mat *A);
/* Only the entries that join like unknowns of the nodes, which is one scalar problem for each; described. Scalar rows
 * have `interleaved` unknowns. */
Mat *mat_separate_unknowns(const Mat *A, int interleaved);
/* How many fields the rows of a described scalar matrix seem to interleave, such as a solid's displacements. */
int mat_find_interleaving(const Mat *A);
/* A tidy, square, scalar matrix in blocks of this size, described. Each rank's rows are a multiple of the size. */
Mat *mat_blocked(Ctx *c, const Mat *A, int size);

C_LINKAGE_END
