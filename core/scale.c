#include "core/scale.h"

#include "core/kernel.h"

KERNEL(find_weights, const double *diagonal, *l1; bool both_sides; double *weight;) {
  double size = a.both_sides ? sqrt(fabs(a.diagonal[i])) : a.l1[i];
  a.weight[i] = size > 0 ? 1 / size : 1;
}

/* The weights are multiplied first, so that a symmetric matrix stays exactly so. */
TEAM_KERNEL(scale_rows, Csr from, to; const double *weight; bool both_sides;) {
  if (!t.lane) a.to.row[i] = a.from.row[i];
  EACH_ENTRY (t, p, a.from.row[i]) {
    Index j = a.to.col[p] = a.from.col[p];
    a.to.val[p] = a.from.val[p] * (a.both_sides ? a.weight[i] * a.weight[j] : a.weight[i]);
  }
}

#if HOST_PASS

Mat *mat_scaled(const Mat *A, Scaling how, double *weight) {
  Ctx *c = A->c;
  PHASE(c, "scale");
  phase_bytes(c, 2 * mat_bytes(A));
  SCOPE(scope, c);
  const bool both_sides = how == DIAGONAL_SYMMETRIC;
  double *all = GHOSTED(scope, A->halo, double);
  HELD Mat *scaled = mat_create(A->space, A->halo, SCALAR, A->extent);
  if (agree(c) || !scaled) return NULL;
  LAUNCH(c, find_weights, A->rows, A->facts.diagonal, A->facts.l1, both_sides, all);
  halo_exchange(A->halo, all, sizeof *all);
  mem_copy(c, weight, all, sizeof *all * A->rows);
  scaled->entries = A->entries, scaled->longest = A->longest;
  scaled->symmetric = A->symmetric && both_sides, scaled->unknowns_per_node = A->unknowns_per_node;
  LAUNCH_TEAMS(c, scale_rows, A->rows, mat_team(A), A->csr, scaled->csr, all, both_sides);
  mat_describe(scaled);
  return mat_if_sound(c, scaled);
}

#endif
