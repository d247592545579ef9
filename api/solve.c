/* One solve, from the caller's arrays to a verdict. */
#include "api/api.h"
#include "solvers/balance.h"

/* Past this share of b outside the range of A, the system counts as having no solution. */
static const double LARGEST_INCONSISTENCY = 1e-6;
/* A residual at the rounding limit is of no use unless it is at least this small, relative to b. */
static const double LARGEST_USEFUL_RESIDUAL = 1e-4;

static Norms check_vector(const Vec *v, const Mat *A, const char *name) {
  Norms norms = vec_norms(v, first_unknown(A));
  const Global *range = A->space->range;
  int rank = count_below(range, v->c->size + 1, MAX(norms.bad_row, 0) / A->block.rows + 1) - 1;
  if (norms.bad_row >= 0 && A->renumbered)
    fail(v->c, CAIRN_ERROR_ARGUMENT, "%s has a NaN or infinity in entry %lld of rank %d", name,
         (long long)(norms.bad_row - range[rank] * A->block.rows), rank);
  else if (norms.bad_row >= 0)
    fail(v->c, CAIRN_ERROR_ARGUMENT, "%s has a NaN or infinity in row %lld (counting from 0)", name,
         (long long)norms.bad_row);
  else if (isinf(norms.l1))
    fail(v->c, CAIRN_ERROR_ARGUMENT, "%s is so large that its norm overflows", name);
  return norms;
}

/* Collective. Removes what lies outside the range of A, as far as that is known, and returns its share of b. */
static double make_consistent(const cairn_solver *s, const Vec *given, double norm, Vec *b) {
  if (!s->null.of_transpose || norm == 0) return 0;
  HELD_VEC Vec removed = vec_create(s->c, given->rows, DOUBLE);
  if (!b->c) *b = vec_create(s->c, given->rows, DOUBLE);
  vec_copy(b, given, 1);
  null_space_remove(&s->null, b);
  vec_update(&(Update){&removed, {{given, {1}}, {b, {-1}}}});
  return vec_norms(&removed, 0).l2 / norm;
}

/* Collective. Whether the failure may come from a part of b that no x can match, and more of that part is now known. */
static bool finds_cause_in_b(cairn_solver *s) {
  const Record *record = &s->record;
  const bool far_off = record->status == CAIRN_ROUNDING_LIMIT && record->residual > 1e-12 * record->rhs_norm;
  if (record->passed || !(far_off || is_setback(record->status)) || record->iterations >= s->root->options.max_iters ||
      !find_more_null_space(s))
    return false;
  text_add(
      &s->changes,
      "The solve ended as %s after %d iterations; Cairn then found a null space of dimension %d, and started again.\n",
      cairn_status_name(record->status), record->iterations, s->null.count);
  refresh_notes(s);
  return true;
}

static void solve(cairn_solver *s, const double *given_b, double *given_x, bool zero_guess) {
  Ctx *c = s->c;
  SCOPE(scope, c);
  const Index rows = own_unknowns(s->A);
  if (rows && (!given_b || !given_x))
    fail(c, CAIRN_ERROR_ARGUMENT, "%s is NULL on rank %d", given_b ? "x" : "b", c->rank);
  HELD_VEC Vec x = vec_create(c, rows, DOUBLE), projected = {0};
  const Vec b = {c, (void *)scope_resident(&scope, given_b, vec_bytes(&x)), rows, 1, DOUBLE};
  if (!zero_guess) mem_copy_any(c, x.data, given_x, vec_bytes(&x));
  const double norm = check_vector(&b, s->A, "b").l2;
  if (!zero_guess) zero_guess = check_vector(&x, s->A, "the first guess x").largest == 0;
  if (failed(c)) return;

  const Operator exact = op_plain(s->A);
  double inconsistency = make_consistent(s, &b, norm, &projected);
  s->record.iterations = 0;
  for (bool again = true; again;) {
    const Problem problem = {&exact,     projected.c ? &projected : &b, &x,
                             zero_guess, s->root->options.max_iters,    s->null.count ? &s->null : NULL};
    converge_in_all_rows(s->root, &problem, &s->record);
    if (agree(c)) break;
    /* An x that went after such a part is of no use. */
    if ((zero_guess = finds_cause_in_b(s))) inconsistency = make_consistent(s, &b, norm, &projected);
    again = zero_guess || (is_setback(s->record.status) && escalate(s));
  }
  if (s->record.passed) s->record.status = CAIRN_CONVERGED;
  s->result.peak_bytes = max_over_ranks(c, c->peak_bytes);
  mem_copy_any(c, given_x, x.data, vec_bytes(&x)); /* which does nothing after a failure */
  if (agree(c)) {
    drop_setup(s); /* its vectors may be incomplete */
    return;
  }
  const Record *record = &s->record;
  cairn_result *result = &s->result;
  result->status = inconsistency > LARGEST_INCONSISTENCY ? CAIRN_INCONSISTENT : record->status;
  result->iterations = record->iterations, result->history = record->history, result->inconsistency = inconsistency;
  result->residual = record->residual, result->rhs_norm = record->rhs_norm;
  result->relative_residual = record->residual == 0 ? 0 : record->residual / record->rhs_norm;
}

/* AmgX's users often set a tolerance that no solver can meet, to mean "as far as it goes". */
static bool is_success(const cairn_solver *s) {
  const cairn_result *result = &s->result;
  if (result->status != CAIRN_ROUNDING_LIMIT)
    return result->status == CAIRN_CONVERGED || result->status == CAIRN_UNCHECKED;
  return result->relative_residual < LARGEST_USEFUL_RESIDUAL &&
         node_setter(s->tree, "tolerance") != SET_IN_CAIRN_DIALECT &&
         node_setter(s->tree, "absolute_tolerance") != SET_IN_CAIRN_DIALECT;
}

static int solve_and_judge(cairn_solver *s, const double *b, double *x, bool zero_guess) {
  if (!s) return CAIRN_ERROR_ARGUMENT;
  if (s->dump.on) return dump_call(s, zero_guess ? CALL_SOLVE_FROM_ZERO : CALL_SOLVE, b, x);
  solver_enter(s, "solve");
  cairn_result *result = &s->result;
  result->status = CAIRN_NOT_SOLVED, result->iterations = 0, result->history = NULL;
  result->residual = result->relative_residual = result->rhs_norm = NAN;
  result->inconsistency = result->solve_seconds = 0;
  if (!ensure_setup(s)) {
    double start = wall_seconds() - result->setup_seconds;
    solve(s, b, x, zero_guess);
    result->solve_seconds = wall_seconds() - result->setup_seconds - start;
  }
  if (solver_leave(s)) return s->error.code;
  print_solve(s);
  return is_success(s) ? 0 : explain_failure(s);
}

int cairn_solve(cairn_solver *s, const double *b, double *x) { return solve_and_judge(s, b, x, false); }
int cairn_solve_from_zero(cairn_solver *s, const double *b, double *x) { return solve_and_judge(s, b, x, true); }
