/* The hot kernels of the solve. core/solve_kernels.inc is compiled once for each precision of vector. */
#pragma once

#include "core/operator.h"

C_LINKAGE_BEGIN

typedef struct {
  void (*update)(const Vec *like, const Update *update);
  /* The parts of a product. */
  void (*slices)(const Operator *op, const Product *product, Precision stored);
  void (*listed)(const Operator *op, const Product *product, Precision stored);
  void (*finish)(const Operator *op, const Product *product, const double *ax);
} SolveKernels;

extern const SolveKernels double_kernels, single_kernels;
static inline const SolveKernels *solve_kernels(Precision vectors) {
  return vectors == DOUBLE ? &double_kernels : &single_kernels;
}

/* For the profile: counts each vector in the list once. */
void count_vector_bytes(Ctx *c, const Vec *const *vectors, size_t count);

C_LINKAGE_END
