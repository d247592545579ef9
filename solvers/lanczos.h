/* Estimates of extreme eigenvalues. */
#pragma once

#include "core/operator.h"

C_LINKAGE_BEGIN

typedef struct {
  const Operator *A;
  Precision entries, vectors;
  /* Returns M r, which it may put in z, and gives r . M r. */
  const Vec *(*apply_m)(void *M, const Vec *r, Vec *z, double *dot);
  void *M;
  int steps; /* at most MOST_LANCZOS_STEPS */
} Lanczos;
enum { MOST_LANCZOS_STEPS = 12 };

/* Collective. Of M A, from a hashed vector: the eigenvalues nearest to zero and furthest from it. They are left alone
 * if no step can be taken. */
void estimate_spectrum(const Lanczos *how, double *lowest, double *highest);

/* To six bits, so that the rounding of a dot product, which varies with the partition, does not show. */
double coarsely(double value);

C_LINKAGE_END
