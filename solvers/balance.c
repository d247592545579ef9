#include "solvers/balance.h"

#include "core/kernel.h"

KERNEL(divide_rows, const double *l1, *from; double *to;) { a.to[i] = a.l1[i] > 0 ? a.from[i] / a.l1[i] : 0; }

KERNEL(drop_solved_rows, const double *scaled; double negligible; double *r;) {
  if (fabs(a.scaled[i]) <= a.negligible) a.r[i] = 0;
}

#if HOST_PASS

enum { WIDEST_HARMLESS_SPAN = 20 /* powers of two */, MOST_CORRECTIONS = 8, SLACK = 100 };

static double scaled_norm(const Mat *A, const Vec *v, Vec *scaled) {
  LAUNCH(A->c, divide_rows, v->rows, A->facts.l1, v->data, scaled->data);
  return vec_norms(scaled, 0).l2;
}

/* Collective. By what factor the scaled test fails, or 0. If so, r is the residual of just the rows to blame. */
static double find_unsolved_rows(const Problem *p, double tolerance, Vec *r, Vec *scaled) {
  const Mat *A = p->exact->A;
  /* A residual can be no smaller than the rounding of x. */
  double allowed = SLACK * tolerance * scaled_norm(A, p->b, scaled) + 1e-14 * vec_norms(p->x, 0).l2;
  op_residual(p->exact, DOUBLE, p->b, p->x, r);
  double excess = scaled_norm(A, r, scaled) / allowed;
  if (!(excess > 1)) return 0;
  LAUNCH(A->c, drop_solved_rows, r->rows, scaled->data, 0.1 * allowed / sqrt((double)all_unknowns(A)), r->data);
  return excess;
}

static bool is_settled(cairn_status status) { return status == CAIRN_CONVERGED || status == CAIRN_ROUNDING_LIMIT; }

void converge_in_all_rows(Solver *s, const Problem *problem, Record *record) {
  const Mat *A = problem->exact->A;
  Options *o = &s->options;
  converge(s, problem, record);
  /* Dropping rows would take the residual of a singular matrix out of its range. */
  if (A->facts.largest_exponent - A->facts.smallest_exponent <= WIDEST_HARMLESS_SPAN || problem->null ||
      o->convergence != RELATIVE_RHS || o->absolute_tolerance > 0)
    return;
  HELD_VEC Vec r = vec_create(s->c, own_unknowns(A), DOUBLE), change = vec_create(s->c, own_unknowns(A), DOUBLE);
  cairn_status corrected = CAIRN_CONVERGED; /* how the last correction ended */
  for (int round = 0; !agree(s->c) && is_settled(record->status); round++) {
    double tolerance = o->tolerance, excess = find_unsolved_rows(problem, tolerance, &r, &change);
    if (excess == 0) return;
    if (round == MOST_CORRECTIONS || !is_settled(corrected)) {
      record->status = is_settled(corrected) ? CAIRN_STAGNATED : corrected;
      return;
    }
    o->tolerance = MAX(tolerance, 1 / (SLACK * excess));
    converge(s, &(Problem){problem->exact, &r, &change, true, problem->max_iters}, record);
    o->tolerance = tolerance, corrected = record->status;
    vec_update(&(Update){.solution = problem->x, .steps = {{&change, {1}}}});
    converge(s, &(Problem){problem->exact, problem->b, problem->x, false, problem->max_iters}, record);
  }
}

#endif
