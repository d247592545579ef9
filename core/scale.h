/* Scaled copies of a matrix. */
#pragma once

#include "core/matrix.h"

C_LINKAGE_BEGIN

typedef enum { NO_SCALING, DIAGONAL_SYMMETRIC, BY_ROWS } Scaling;

/* Collective. W A W with W = |diagonal|^(-1/2), or W A with W = 1 / l1, for a described A; the result is described too.
 * `weight` gets W for the owned rows. */
Mat *mat_scaled(const Mat *A, Scaling how, double *weight);

C_LINKAGE_END
