#include "solvers/converge.h"

#include <float.h>

/* A recurrence drifts from the true residual by its rounding, relative to where it started. It is therefore replaced
 * after it has dropped by this much. */
static double trusted_drop(Precision precision, Precision entries) {
  return entries == HALF ? 3e-2 : precision == SINGLE || entries == SINGLE ? 5e-5 : 1e-12;
}

typedef struct {
  Solver *s;
  const Problem *problem;
  Record *record;
  bool keep_history;
  Vec r, correction, best;
  const Vec *residual; /* r, or b for a zero guess */
  double scale;        /* a power of two, from true residuals to the solver's */
  double norm, l2;     /* of the true residual at the last check */
  double *squares;     /* of r, where the context computes */
  double unit;         /* by which L1_SCALED divides */
  double oversolve;
  double imbalance; /* how much further from its test the worst unknown of the nodes is than the whole */
  double part_bases[MAX_BLOCK_SIZE]; /* what their tests are relative to */
  double first, largest, best_norm, lowest_estimate;
  int lowest_at, limit;
  bool best_is_zero;
} Run;

static double norm_of(const Run *run, const Vec *v, double *l2) {
  const NormKind kind = run->s->options.norm;
  const Norms norms = vec_norms(v, 0);
  if (l2) *l2 = norms.l2;
  return kind == NORM_L2 ? norms.l2 : kind == NORM_LMAX ? norms.largest : norms.l1 / run->unit;
}

/* Collective. How far A x and b are from what the mean of x would give, as OpenFOAM scales its residuals. */
static double unit_of_scaled_norm(Run *run) {
  const Problem *p = run->problem;
  const Mat *A = p->exact->A;
  HELD_VEC Vec sums = vec_create(A->c, run->r.rows, run->r.precision);
  vec_copy(&sums, &(Vec){A->c, A->facts.sum, sums.rows, 1, DOUBLE}, 1);
  const double size = vec_norms(p->x, 0).largest;
  vec_copy(&run->r, p->x, 1);
  vec_shift(&run->r, size);
  const double mean = vec_norms(&run->r, 0).l1 / (double)all_unknowns(A) - size;
  op_apply(p->exact, &(Product){DOUBLE, p->x, .y = &run->r, .factor = -1});
  double unit = 0;
  for (int side = 0; side < 2; side++) {
    vec_update(&(Update){&run->r, {{side ? p->b : &run->r, {1}}, {&sums, {-mean}}}});
    unit += vec_norms(&run->r, 0).l1;
  }
  return unit > 0 ? unit : 1;
}

/* Collective. A part that starts at zero has no relative test. */
static void weigh_parts(Run *run, bool first) {
  const Options *o = &run->s->options;
  const int size = run->problem->exact->A->block.rows;
  run->imbalance = 1;
  if (o->use_scalar_norm || size == 1 || o->convergence == ABSOLUTE) return;
  const bool to_b = o->convergence == RELATIVE_RHS;
  HELD_VEC Vec part = vec_create(run->s->c, run->r.rows / size, run->r.precision);
  for (int k = 0; k < size; k++) {
    for (int of_b = first && to_b; of_b >= 0; of_b--) {
      const Vec *whole = of_b ? run->problem->b : run->residual;
      vec_column(&part, &(Vec){part.c, whole->data, part.rows, size, part.precision}, k);
      const double norm = norm_of(run, &part, NULL);
      if (first && of_b == to_b) run->part_bases[k] = norm / (to_b ? run->record->rhs_norm : run->norm);
      if (!of_b && run->part_bases[k] > 0 && run->norm > 0)
        run->imbalance = MAX(run->imbalance, norm / run->norm / run->part_bases[k]);
    }
  }
}

static bool passes(const Run *run, double norm) {
  const Options *o = &run->s->options;
  if (norm <= o->absolute_tolerance) return true;
  if (!o->monitor_residual) return false;
  if (o->convergence == COMBINED_REL_INI_ABS && norm < o->tolerance) return true;
  norm *= run->imbalance * run->oversolve;
  switch (o->convergence) {
    case RELATIVE_RHS: return norm <= o->tolerance * run->record->rhs_norm;
    case ABSOLUTE: return norm < o->tolerance;
    case RELATIVE_MAX:
    case RELATIVE_MAX_CORE: return norm <= o->tolerance * run->largest;
    case COMBINED_REL_INI_ABS: return norm <= o->alt_rel_tolerance * run->first;
    default: return norm <= o->tolerance * run->first;
  }
}

static void note(Run *run, double norm) {
  Record *record = run->record;
  if (norm > run->largest) run->largest = norm;
  if (norm < run->lowest_estimate * run->s->options.stall_factor)
    run->lowest_estimate = norm, run->lowest_at = record->iterations;
  if (!run->keep_history) return;
  if ((size_t)record->iterations >= record->capacity) {
    double *grown = HOST_NEW(run->s->c, double, 2 * record->capacity + 512);
    if (agree(run->s->c) || !grown) {
      mem_free(run->s->c, grown);
      return;
    }
    if (record->history) memcpy(grown, record->history, sizeof *grown * record->capacity);
    mem_free(run->s->c, record->history);
    record->history = grown, record->capacity = 2 * record->capacity + 512;
  }
  record->history[record->iterations] = norm;
}

static void measure(Run *run, bool x_is_zero) {
  const Problem *p = run->problem;
  PHASE(run->s->c, "check");
  if (p->null && p->null->of_a && !x_is_zero) null_space_remove(p->null, p->x);
  run->residual = x_is_zero ? p->b : &run->r;
  double squares = 0;
  if (!x_is_zero) {
    op_apply(p->exact, &(Product){DOUBLE, p->x, p->b, .y = &run->r, .factor = 1, .extras = {.norm2 = run->squares}});
    mem_read(run->s->c, &squares, run->squares, sizeof squares);
  }
  if (run->s->options.norm == NORM_L2 && squares > 1e-250 && squares < 1e250)
    run->norm = run->l2 = sqrt(squares);
  else /* scaled against overflow and underflow */
    run->norm = norm_of(run, run->residual, &run->l2);
  if (run->imbalance > 0) weigh_parts(run, false);
}

/* Whether the residual is no more than the rounding of |A||x| + |b|. Overwrites r. */
static bool is_at_rounding_level(Run *run) {
  const Problem *p = run->problem;
  op_apply(p->exact, &(Product){DOUBLE, p->x, .y = &run->r, .factor = 1, .magnitudes = true});
  double terms = norm_of(run, &run->r, NULL) + run->record->rhs_norm;
  return run->norm <= 4 * (p->x->precision == DOUBLE ? DBL_EPSILON : FLT_EPSILON) * terms;
}

static void keep_if_best(Run *run, bool x_is_zero) {
  if (!(run->norm < run->best_norm)) return;
  run->best_norm = run->norm, run->best_is_zero = x_is_zero;
  if (x_is_zero) return;
  if (!run->best.c) run->best = vec_create(run->s->c, run->r.rows, run->r.precision);
  vec_copy(&run->best, run->problem->x, 1);
}

static void restore_best(Run *run) {
  if (run->norm <= run->best_norm || run->best_norm == INFINITY) return;
  if (run->best_is_zero)
    vec_zero(run->problem->x);
  else
    vec_copy(run->problem->x, &run->best, 1);
  run->norm = run->best_norm;
}

/* Collective. Counts an iteration, and says whether to stop for a reason other than success. */
static cairn_status count_iteration(Run *run, double norm) {
  const Options *o = &run->s->options;
  Record *record = run->record;
  record->iterations++;
  note(run, norm);
  if (run->s->monitor) {
    cairn_progress progress = {1, record->iterations, all_unknowns(run->s->op->A), norm / record->rhs_norm};
    if (max_over_ranks(run->s->c, solver_report(run->s, progress) != 0)) return CAIRN_STOPPED;
  }
  if (!isfinite(norm) || (o->rel_div_tolerance > 0 && norm > o->rel_div_tolerance * run->first)) return CAIRN_DIVERGED;
  if (o->stall_iters && o->monitor_residual && record->iterations - run->lowest_at >= o->stall_iters)
    return CAIRN_STAGNATED;
  return record->iterations < run->limit ? CAIRN_NOT_SOLVED : CAIRN_ITERATION_LIMIT;
}

/* Steps until the estimate has fallen to `enough`, or there is another reason to check. */
static cairn_status krylov_stretch(Run *run, bool keep_direction, double enough, double *estimate) {
  Solver *s = run->s;
  Correction to = {run->problem->x, 1 / run->scale, true};
  cairn_status status = CAIRN_NOT_SOLVED;
  vec_copy(&s->residual, run->residual, run->scale);
  s->type->start(s, keep_direction);
  do {
    double l2 = s->type->step(s, to) / run->scale;
    /* On the CPU the step's last reduction has agreed; a GPU may still fail after that. */
    if ((s->c->gpu ? agree(s->c) : failed(s->c)) || isnan(l2)) {
      status = CAIRN_BREAKDOWN;
      break;
    }
    /* The method knows the 2-norm; another norm is taken to fall in step with it. */
    status = count_iteration(run, *estimate = l2 * (run->norm / run->l2));
  } while (status == CAIRN_NOT_SOLVED && !passes(run, *estimate) && *estimate > enough && !s->wants_residual);
  if (s->type->flush) s->type->flush(s, to);
  measure(run, false);
  note(run, run->norm);
  return status;
}

static cairn_status stationary_step(Run *run) {
  vec_copy(&run->r, run->residual, run->scale);
  solver_iterate(run->s, (Apply){&run->r, &run->correction, 1, true});
  vec_update(&(Update){.solution = run->problem->x, .steps = {{&run->correction, {1 / run->scale}}}});
  measure(run, false);
  return count_iteration(run, run->norm);
}

/* Brings the residual near the root of the matrix's entries, so that narrow vectors hold both it and the correction. */
static double choose_scale(const Run *run) {
  const Facts *facts = &run->s->op->A->facts;
  return power_of_two(MAX(-200, MIN((facts->smallest_exponent + facts->largest_exponent) / 4, 200)) -
                      exponent_of(run->l2));
}

static cairn_status iterate(Run *run) {
  Solver *s = run->s;
  const bool krylov = s->type->step, tested = s->options.monitor_residual;
  double drop = trusted_drop(s->precision, s->entries);
  bool in_step = false; /* the recurrence agreed with the last check */
  int failures = 0;     /* checks in a row that found no progress where there should have been some */
  for (bool zero = run->problem->zero_guess;; zero = false) {
    keep_if_best(run, zero);
    if (agree(s->c)) return CAIRN_NOT_SOLVED;
    if (!in_step) run->scale = choose_scale(run);
    double before = run->norm, estimate = before;
    double enough = MAX(drop * before, MIN(0.1 * before, 1e-14 * run->first)); /* near the end of double, check often */
    cairn_status status = krylov ? krylov_stretch(run, in_step, enough, &estimate) : stationary_step(run);
    if (passes(run, run->norm)) return CAIRN_CONVERGED;
    if (!isfinite(run->norm)) return status == CAIRN_BREAKDOWN ? status : CAIRN_DIVERGED;
    in_step = krylov && run->norm <= 2 * estimate;
    if (krylov && !in_step) drop = 0.1, run->record->drifted = true;
    bool fruitless = krylov ? !in_step && run->norm > 0.6 * before : run->norm >= run->best_norm;
    failures = fruitless ? failures + 1 : 0;
    if (status != CAIRN_NOT_SOLVED) return status;
    if (!tested || !fruitless || (!krylov && failures % 3)) continue;
    if (is_at_rounding_level(run)) return CAIRN_ROUNDING_LIMIT;
    if (krylov && failures == 3) return CAIRN_STAGNATED;
    measure(run, false);
  }
}

void converge(Solver *s, const Problem *problem, Record *record) {
  Record unused = {0};
  Run run = {s, problem, record ? record : &unused, record, .best_norm = INFINITY, .lowest_estimate = INFINITY};
  record = run.record;
  run.r = vec_create(s->c, problem->x->rows, problem->x->precision);
  if (!s->type->step) run.correction = vec_create(s->c, run.r.rows, run.r.precision);
  SCOPE(scope, s->c);
  run.squares = TEMP(scope, double, 1);
  if (!run.squares) run.squares = s->c->partials; /* so that this rank still joins the sum, and fails there */
  run.limit = problem->max_iters, record->drifted = false;
  s->runs++, run.unit = 1, run.oversolve = s->options.oversolve;
  if (problem->zero_guess) vec_zero(problem->x);
  if (s->options.norm == NORM_L1_SCALED) run.unit = unit_of_scaled_norm(&run);
  if (!problem->zero_guess) record->rhs_norm = norm_of(&run, problem->b, NULL);
  /* With b = 0 no relative test could pass short of the exact answer, and that is known. */
  Problem from = *problem;
  from.zero_guess |= record->rhs_norm == 0 && !record->iterations;
  run.problem = &from;
  if (from.zero_guess && !problem->zero_guess) vec_zero(problem->x);
  measure(&run, from.zero_guess);
  if (from.zero_guess) record->rhs_norm = run.norm;
  weigh_parts(&run, true);
  note(&run, run.norm);
  run.first = record->history ? record->history[0] : run.norm;

  cairn_status status = passes(&run, run.norm)            ? CAIRN_CONVERGED
                        : !isfinite(run.norm)             ? CAIRN_DIVERGED
                        : record->iterations >= run.limit ? CAIRN_ITERATION_LIMIT
                                                          : iterate(&run);
  if (!s->options.monitor_residual && (status == CAIRN_ITERATION_LIMIT || status == CAIRN_CONVERGED))
    status = run.norm <= run.first ? CAIRN_UNCHECKED : CAIRN_DIVERGED;
  if (status != CAIRN_CONVERGED && status != CAIRN_UNCHECKED) {
    restore_best(&run);
    /* The verdict is on the x that is returned: one that has blown up is always at its own rounding level. */
    if (s->options.monitor_residual && status != CAIRN_STOPPED && is_at_rounding_level(&run))
      status = CAIRN_ROUNDING_LIMIT;
    else if (status == CAIRN_ROUNDING_LIMIT)
      status = CAIRN_DIVERGED;
  }
  run.oversolve = 1;
  record->passed = s->options.oversolve > 1 && passes(&run, run.norm);
  record->status = status, record->residual = run.norm;
  vec_free(&run.best);
  vec_free(&run.correction);
  vec_free(&run.r);
}
