/* One solve, from the caller's arrays to a verdict. */
#include "api/api.h"
#include "solvers/balance.h"

/* Past this share of b outside the range of A, the system counts as having no solution. */
static const double LARGEST_INCONSISTENCY = 1e-6;
/* A residual at the rounding limit is of no use unless it is at least this small, relative to b. */
static const double LARGEST_USEFUL_RESIDUAL = 1e-4;

static Norms check_vector(const Vec *v, const Mat *A, const char *name) {
  const Space *space = A->space;
  Norms norms = vec_norms(v, space->first);
  int rank = count_below(space->range, v->c->size + 1, norms.bad_row + 1) - 1;
  if (norms.bad_row >= 0 && A->renumbered)
    fail(v->c, CAIRN_ERROR_ARGUMENT, "%s has a NaN or infinity in entry %lld of rank %d", name,
         (long long)(norms.bad_row - space->range[rank]), rank);
  else if (norms.bad_row >= 0)
    fail(v->c, CAIRN_ERROR_ARGUMENT, "%s has a NaN or infinity in row %lld (counting from 0)", name,
         (long long)norms.bad_row);
  else if (isinf(norms.l1))
    fail(v->c, CAIRN_ERROR_ARGUMENT, "%s is so large that its norm overflows", name);
  return norms;
}

static bool is_setback(cairn_status status) {
  return status == CAIRN_STAGNATED || status == CAIRN_DIVERGED || status == CAIRN_BREAKDOWN;
}

/* Collective. Sets up AUTO's next choice, if it has one. */
static bool escalate(cairn_solver *s) {
  if (!next_attempt(s) || s->record.iterations >= s->root->options.max_iters) return false;
  const Solver *amg = solver_find(s->root, &amg_type);
  if (amg && !s->attempt) s->first_checksum = hierarchy_checksum(amg);
  text_add(&s->changes, "%s ended as %s after %d iterations, so AUTO went on with a sturdier solver.\n",
           s->tree->method->name, cairn_status_name(s->record.status), s->record.iterations);
  drop_setup(s);
  s->attempt = next_attempt(s);
  return !ensure_setup(s);
}

static void solve(cairn_solver *s, const double *given_b, double *given_x, bool zero_guess) {
  Ctx *c = s->c;
  SCOPE(scope, c);
  const Space *space = s->A->space;
  if (space->n && (!given_b || !given_x))
    fail(c, CAIRN_ERROR_ARGUMENT, "%s is NULL on rank %d", given_b ? "x" : "b", c->rank);
  HELD_VEC Vec x = vec_create(c, space->n, DOUBLE), projected = {0};
  Vec b = {c, (void *)scope_resident(&scope, given_b, vec_bytes(&x)), space->n, 1, DOUBLE};
  if (!zero_guess) mem_copy_any(c, x.data, given_x, vec_bytes(&x));
  Norms norms = check_vector(&b, s->A, "b");
  if (!zero_guess) zero_guess = check_vector(&x, s->A, "the first guess x").largest == 0;
  if (failed(c)) return;

  const bool singular = s->A->symmetric && s->A->facts.zero_row_sums;
  double inconsistency = 0;
  if (singular && norms.l2 > 0) {
    double mean = vec_sum(&b, norms.largest) / (double)space->total;
    inconsistency = fabs(mean) * sqrt((double)space->total) / norms.l2;
    projected = vec_create(c, space->n, DOUBLE);
    vec_copy(&projected, &b, 1);
    vec_shift(&projected, -mean);
    b = projected;
  }
  Operator exact = op_plain(s->A);
  s->record.iterations = 0;
  do {
    converge_in_all_rows(s->root, &(Problem){&exact, &b, &x, zero_guess, s->root->options.max_iters, singular},
                         &s->record);
    zero_guess = false;
  } while (!agree(c) && is_setback(s->record.status) && escalate(s));
  s->result.peak_bytes = max_over_ranks(c, c->peak_bytes);
  mem_copy_any(c, given_x, x.data, vec_bytes(&x)); /* all ranks have just agreed that there is no error */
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
  if (is_success(s)) return 0;
  if (result->status == CAIRN_INCONSISTENT)
    return error_set(
        &s->error, result->status,
        "the rows of A sum to zero, so b must too, but %.2g of its norm is a constant; x solves for the rest",
        result->inconsistency);
  return error_set(&s->error, result->status,
                   "the solve ended as %s after %d iterations, with a relative residual of %.3g",
                   cairn_status_name(result->status), result->iterations, result->relative_residual);
}

int cairn_solve(cairn_solver *s, const double *b, double *x) { return solve_and_judge(s, b, x, false); }
int cairn_solve_from_zero(cairn_solver *s, const double *b, double *x) { return solve_and_judge(s, b, x, true); }
