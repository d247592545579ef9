/* Scaled copies of a matrix. */
#pragma once

#include "core/operator.h"

C_LINKAGE_BEGIN

typedef enum { NO_SCALING, DIAGONAL_SYMMETRIC, BY_ROWS, BLOCK_DIAGONAL, BINORMALIZATION, NBINORMALIZATION } Scaling;

/* The copy is left * A * right. A side with no data is the identity, unless `blocks` stands on the left. */
typedef struct {
  Vec left, right;
  Operator *blocks;
} Scales;

/* Collective. A is described, and so is the result. The scales are for vectors of this precision. */
Mat *mat_scaled(Mat *A, Scaling how, Precision precision, Scales *scales);
void scale_left(const Scales *scales, const Vec *from, Vec *to);
void scale_right(const Scales *scales, Vec *v);
void scales_free(Scales *scales);

C_LINKAGE_END
