/* Facts about a matrix that no setup needs, and so are found only on request. */
#include "core/kernel.h"
#include "core/matrix.h"

/* An entry and its mirror image cancel. */
TALLY_KERNEL(hash_pattern_skew, 1, 0, Csr A; Numbering numbering;) {
  const uint64_t row = a.numbering.first + i;
  EACH_ENTRY (t, p, a.A.row[i]) {
    const uint64_t column = to_global(a.numbering, a.A.col[p]);
    tally[0] += hash64(hash64(row + 1) + column) - hash64(hash64(column + 1) + row);
  }
}

TALLY_KERNEL(count_dominant_rows, 1, 0, const double *diagonal, *l1;) {
  tally[0] += 2 * fabs(a.diagonal[i]) >= (1 - 1e-14) * a.l1[i];
}

KERNEL(take_component, const double *all; int component, components; double *one;) {
  a.one[i] = a.all[i * a.components + a.component];
}

#if HOST_PASS

#include "api/api.h"
#include "cairn_interop.h"

static cairn_matrix_traits inspect(const Mat *A) {
  enum { SKEW, DOMINANT, TALLIES };
  Ctx *c = A->c;
  SCOPE(scope, c);
  uint64_t *tally = TEMP_ZEROS(scope, uint64_t, TALLIES);
  int64_t total[TALLIES];
  if (tally) {
    LAUNCH_TALLY(c, hash_pattern_skew, A->rows, mat_team(A), tally + SKEW, A->csr, A->halo->numbering);
    LAUNCH_TALLY(c, count_dominant_rows, own_unknowns(A), 1, tally + DOMINANT, A->facts.diagonal, A->facts.l1);
  }
  tally_over_ranks(c, tally, TALLIES, 0, total);
  return (cairn_matrix_traits){!total[SKEW], total[DOMINANT]};
}

int cairn_matrix_inspect(cairn_matrix *matrix, cairn_matrix_traits *traits) {
  if (!matrix || !traits) return CAIRN_ERROR_ARGUMENT;
  context_enter(matrix->c);
  *traits = inspect(matrix->A);
  return context_leave(matrix->c);
}

static void measure_residual(Mat *A, const double *b, const double *x, int components, cairn_norms *norms) {
  Ctx *c = A->c;
  SCOPE(scope, c);
  const Index rows = own_unknowns(A);
  if (!norms || (rows && (!b || !x))) fail(c, CAIRN_ERROR_ARGUMENT, "b, x or the norms are NULL on rank %d", c->rank);
  if (components < 1 || rows % components)
    fail(c, CAIRN_ERROR_ARGUMENT, "the %d rows of rank %d cannot have %d components", rows, c->rank, components);
  if (!same_on_all_ranks(c, hash64(components))) fail(c, CAIRN_ERROR_ARGUMENT, "ranks disagree on the components");
  if (failed(c) || !norms || components < 1) return;
  HELD_VEC Vec r = vec_create(c, rows, DOUBLE), one = vec_create(c, rows / components, DOUBLE);
  const Vec given_b = {c, (void *)scope_resident(&scope, b, vec_bytes(&r)), rows, 1, DOUBLE};
  const Vec given_x = {c, (void *)scope_resident(&scope, x, vec_bytes(&r)), rows, 1, DOUBLE};
  Operator plain = op_plain(A);
  op_residual(&plain, DOUBLE, &given_b, &given_x, &r);
  for (int k = 0; k < components; k++) {
    LAUNCH(c, take_component, one.rows, r.data, k, components, one.data);
    const Norms found = vec_norms(&one, 0);
    norms[k] = (cairn_norms){found.l1, found.l2, found.largest};
  }
}

int cairn_matrix_residual(cairn_matrix *matrix, const double *b, const double *x, int components, cairn_norms *norms) {
  if (!matrix) return CAIRN_ERROR_ARGUMENT;
  context_enter(matrix->c);
  measure_residual(matrix->A, b, x, components, norms);
  return context_leave(matrix->c);
}

#endif
