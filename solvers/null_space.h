/* What is known of a singular matrix's null space, and the projections that remove it from b and x. */
#pragma once

#include "core/operator.h"

C_LINKAGE_BEGIN

enum { MOST_NULL_VECTORS = 256 };

/* Starts zeroed. It holds vectors or pieces, never both. */
typedef struct {
  int count;
  Vec *vectors;            /* on the host; orthonormal */
  Mat *pieces, *sum;       /* the indicator of each connected piece of the matrix's graph, and its transpose */
  Vec share;               /* for a piece whose constant is a null vector, one over its size; else zero */
  bool of_a, of_transpose; /* which of the two it is the null space of */
} NullSpace;

/* Collective, all but the last. */
/* How far A v is from zero, relative to its terms. */
double distance_from_null(Mat *A, const Vec *v);
/* Whether the transpose of A sends v to zero. */
bool is_null_for_transpose(Mat *A, const Vec *v);
/* Adds v, unless it depends on the earlier vectors. */
void null_space_add(NullSpace *null, const Vec *v);
/* Replaces the vectors by a constant on each of the pieces whose rows sum to zero, if that finds more. */
bool null_space_take_pieces(NullSpace *null, Mat *A, Mat *pieces);
void null_space_remove(const NullSpace *null, Vec *v);
void null_space_free(Ctx *c, NullSpace *null);

C_LINKAGE_END
