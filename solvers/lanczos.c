#include "solvers/lanczos.h"

#include "core/kernel.h"

/* So that rows of any size weigh alike in r . M r. Fixed rows are left out where they may be what breaks symmetry. */
KERNEL(scale_start, const double *diagonal, *l1; bool symmetric; Vec r;) {
  vec_set(a.r, i, a.symmetric || !is_fixed_row(a.diagonal[i], a.l1[i]) ? vec_get(a.r, i) * sqrt(a.l1[i]) : 0);
}

#if HOST_PASS

void dsterf_(const int *n, double *diagonal, double *off_diagonal, int *info);

/* The extreme eigenvalues of the Lanczos matrix that a few steps of conjugate gradients give. */
void estimate_spectrum(const Lanczos *how, double *lowest, double *highest) {
  const Mat *A = how->A->A;
  Ctx *c = A->c;
  PHASE(c, "Lanczos");
  SCOPE(scope, c);
  HELD_VEC Vec r = vec_create(c, own_unknowns(A), how->vectors), z = vec_create(c, own_unknowns(A), how->vectors),
               p = vec_create(c, own_unknowns(A), how->vectors), q = vec_create(c, own_unknowns(A), how->vectors);
  double *dot = TEMP(scope, double, 1), diagonal[MOST_LANCZOS_STEPS], off[MOST_LANCZOS_STEPS], rho = 0, old_rho = 0, pq,
         alpha = 1;
  if (agree(c)) return;
  vec_hashed(&r, first_unknown(A));
  LAUNCH(c, scale_start, r.rows, A->facts.diagonal, A->facts.l1, A->symmetric, r);
  int n = 0, info;
  for (double first = 0; n < how->steps; n++, old_rho = rho) {
    const Vec *mr = how->apply_m(how->M, &r, &z, dot);
    mem_read(c, &rho, dot, sizeof rho);
    if (!n) first = rho;
    double beta = n ? rho / old_rho : 0;
    vec_update(&(Update){&p, {{mr, {1}}, {n ? &p : NULL, {beta}}}});
    op_multiply(how->A, how->entries, &p, &q, (Extras){.dot = dot, .partner = &p});
    mem_read(c, &pq, dot, sizeof pq);
    if (agree(c) || !(rho / first > 1e-10) || !isfinite(pq / rho) || pq == 0) break;
    if (n) off[n - 1] = sqrt(beta) / alpha;
    diagonal[n] = pq / rho + beta / alpha;
    alpha = rho / pq;
    vec_update(&(Update){&r, {{&r, {1}}, {&q, {-alpha}}}});
  }
  if (!n) return;
  dsterf_(&n, diagonal, off, &info);
  bool negative = fabs(diagonal[0]) > fabs(diagonal[n - 1]);
  *lowest = diagonal[negative ? n - 1 : 0], *highest = diagonal[negative ? 0 : n - 1];
}

double coarsely(double value) {
  int exponent;
  double fraction = frexp(value, &exponent);
  return ldexp(round(64 * fraction), exponent - 6);
}

#endif
