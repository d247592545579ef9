#include "solvers/balance.h"

#include "core/kernel.h"

KERNEL(divide_rows, const double *l1, *from; double *to;) { a.to[i] = a.l1[i] > 0 ? a.from[i] / a.l1[i] : 0; }

KERNEL(drop_solved_rows, const double *scaled; double negligible; double *r;) {
  if (fabs(a.scaled[i]) <= a.negligible) a.r[i] = 0;
}

#if HOST_PASS

/* Spans of the rows' sizes, in powers of two. */
enum { SPAN_THAT_HIDES_ROWS = 14, SPAN_THAT_HIDES_ISLANDS = 21 };
enum { MOST_CORRECTIONS = 8, SLACK = 100 };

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

/* Collective. Adds the solution for r, to this tolerance, to x, and judges the result. Returns how that solve ended. */
static cairn_status correct(Solver *s, const Problem *p, Vec *r, Vec *change, double reduction, Record *record) {
  const Options asked = s->options;
  const double first = record->history[0];
  s->options.tolerance = MAX(asked.tolerance, reduction), s->options.absolute_tolerance = 0;
  s->options.convergence = RELATIVE_RHS;
  if (p->null) null_space_remove(p->null, r);
  converge(s, &(Problem){p->exact, r, change, true, p->max_iters, p->null}, record);
  s->options = asked, record->history[0] = first;
  const cairn_status status = record->status;
  vec_update(&(Update){.solution = p->x, .steps = {{change, {1}}}});
  converge(s, &(Problem){p->exact, p->b, p->x, false, p->max_iters, p->null}, record);
  return status;
}

static void solve_small_rows(Solver *s, const Problem *problem, Vec *r, Vec *change, Record *record) {
  cairn_status corrected = CAIRN_CONVERGED;
  for (int round = 0; !agree(s->c) && is_settled(record->status); round++) {
    const double excess = find_unsolved_rows(problem, s->options.tolerance, r, change);
    if (excess == 0) return;
    if (round == MOST_CORRECTIONS || !is_settled(corrected))
      record->status = is_settled(corrected) ? CAIRN_STAGNATED : corrected;
    else
      corrected = correct(s, problem, r, change, 1 / (SLACK * excess), record);
  }
}

/* A stiff island that floats in a soft medium can be far off with hardly a trace in any row. Only a further solve shows
 * that, by how far it moves x. */
static void settle_islands(Solver *s, const Problem *problem, Vec *r, Vec *change, Record *record) {
  double moved = INFINITY;
  for (int round = 0; round < MOST_CORRECTIONS && !agree(s->c) && record->status == CAIRN_CONVERGED; round++) {
    op_residual(problem->exact, DOUBLE, problem->b, problem->x, r);
    if (correct(s, problem, r, change, 1. / SLACK, record) != CAIRN_CONVERGED) return;
    const double before = moved;
    moved = vec_norms(change, 0).l2;
    if (moved <= SLACK * SLACK * s->options.tolerance * vec_norms(problem->x, 0).l2 || moved > before / 2) return;
  }
}

void converge_in_all_rows(Solver *s, const Problem *problem, Record *record) {
  const Mat *A = problem->exact->A;
  const Options *o = &s->options;
  converge(s, problem, record);
  const int span = A->facts.largest_exponent - A->facts.smallest_exponent;
  const bool relative = o->monitor_residual && o->convergence != ABSOLUTE && o->convergence != COMBINED_REL_INI_ABS &&
                        record->residual > o->absolute_tolerance;
  /* Dropping rows takes a residual out of the range of a singular matrix, unless it can be put back. */
  if (span < SPAN_THAT_HIDES_ROWS || !relative || (problem->null && !problem->null->of_transpose) || !record->history)
    return;
  HELD_VEC Vec r = vec_create(s->c, own_unknowns(A), DOUBLE), change = vec_create(s->c, own_unknowns(A), DOUBLE);
  const int before = record->iterations;
  solve_small_rows(s, problem, &r, &change, record);
  /* Solving for some rows alone can itself shift an island. */
  if (record->iterations > before || (before && span >= SPAN_THAT_HIDES_ISLANDS))
    settle_islands(s, problem, &r, &change, record);
}

#endif
