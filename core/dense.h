/* The inverse of a small matrix that one rank holds whole. */
#pragma once

#include "core/matrix.h"
#include "core/vector.h"

C_LINKAGE_BEGIN

enum { MOST_DENSE_ROWS = 16384 };

/* Row-major, where the context computes; mem_free it. `magnitude` is the size of each row's terms, by which rounding is
 * told from substance: where A is singular to that level, the result is a pseudo-inverse. The test is looser for
 * the `nullity` smallest singular values. */
double *dense_inverse(const Mat *A, const double *magnitude, int nullity);
/* y = inverse * x. */
void dense_multiply(const double *inverse, const Vec *x, Vec *y);

C_LINKAGE_END
