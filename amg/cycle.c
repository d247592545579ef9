/* The multigrid cycles. */
#include "amg/amg.h"
#include "core/kernel.h"

enum { OVER, UNDER, STEP, SCALARS };

KERNEL(limit_step, double *scalars;) {
  const double step = a.scalars[UNDER] == 0 ? 1 : a.scalars[OVER] / a.scalars[UNDER];
  a.scalars[STEP + i] = copysign(MAX(0.3, MIN(fabs(step), 10)), step);
}

#if HOST_PASS

static int first_sweeps(const Amg *amg, int l) {
  const Level *level = &amg->levels[l];
  if (level->solves) return level->solver->options.max_iters;
  return l == amg->depth - 1 ? amg->coarsest_sweeps : sweeps_on(amg, l, amg->presweeps);
}

static FirstSweep first_sweep_on(const Amg *amg, int l, Vec *x) {
  return first_sweeps(amg, l) ? first_sweep_of(amg->levels[l].solver, x) : (FirstSweep){0};
}

static void relax(Solver *s, int l, Apply a, int sweeps) {
  const Level *level = &((Amg *)s->self)->levels[l];
  PHASE(s->c, level->solves ? "coarse solve" : "smooth");
  a.count = level->solver ? sweeps : 0;
  if (a.count) solver_apply(level->solver, a);
  if (!a.count && a.zero_guess) vec_zero(a.x);
  if (!a.count && a.dot) vec_dot(a.b, a.x, a.dot);
}

static void transfer(Solver *s, const char *name, const Operator *op, Product product) {
  PHASE(s->c, name);
  product.entries = s->entries;
  op_apply(op, &product);
}

static void find_step(Solver *s, Level *level, const Vec *r, double *scalar) {
  const Amg *amg = s->self;
  const bool energy = amg->error_scaling % 2;
  const Extras sums = energy ? (Extras){.dot = scalar + UNDER, .partner = &level->e}
                             : (Extras){.norm2 = scalar + UNDER, .dot = scalar + OVER, .partner = r};
  transfer(s, "error scaling", level->A, (Product){.x = &level->e, .y = &level->Ae, .factor = -1, .extras = sums});
  if (energy) vec_dot(r, &level->e, scalar + OVER);
  LAUNCH(s->c, limit_step, 1, scalar);
}

/* x += step * e, for the smoothed correction e and the step that leaves the least residual or the least energy. */
static void correct_scaled(Solver *s, int l, const Vec *r, Vec *x) {
  Amg *amg = s->self;
  Level *level = &amg->levels[l];
  double *scalar = amg->scalars + l * SCALARS;
  transfer(s, "prolong", level->P, (Product){.x = &level[1].x, .y = &level->e, .factor = -1});
  relax(s, l, (Apply){r, &level->e}, amg->scaling_smoother_steps);
  const int64_t run = solver_root(s)->runs;
  if (level->scaled_in != run || !level->reuses--)
    find_step(s, level, r, scalar), level->scaled_in = run, level->reuses = amg->reuse_scale;
  vec_update(&(Update){.solution = x, .steps = {{&level->e, {1, {scalar + STEP}}}}});
}

static void visit(Solver *s, int l, Cycle cycle, Apply a) {
  Amg *amg = s->self;
  Level *level = &amg->levels[l], *next = level + 1;
  LEVEL_PHASE(s->c, "cycle", l);
  if (l == amg->depth - 1) {
    relax(s, l, a, first_sweeps(amg, l));
    return;
  }
  relax(s, l, (Apply){a.b, a.x, 0, a.zero_guess, a.swept}, first_sweeps(amg, l));
  bool still_zero = a.zero_guess && !first_sweeps(amg, l);
  if (!still_zero) transfer(s, "residual", level->A, (Product){.x = a.x, .b = a.b, .y = &level->r, .factor = 1});
  const Vec *r = still_zero ? a.b : &level->r;
  FirstSweep sweep = next->krylov ? (FirstSweep){0} : first_sweep_on(amg, l + 1, &next->x);
  transfer(s, "restrict", level->R, (Product){.x = r, .y = &next->b, .factor = -1, .extras = {sweep}});
  if (next->krylov)
    solver_apply(next->krylov, (Apply){&next->b, &next->x, amg->cycle_iters, true});
  else
    visit(s, l + 1, cycle == F_CYCLE ? W_CYCLE : cycle, (Apply){&next->b, &next->x, 1, true, sweep.weight});
  if ((cycle == W_CYCLE || cycle == F_CYCLE) && l + 2 < amg->depth)
    visit(s, l + 1, cycle == F_CYCLE ? V_CYCLE : cycle, (Apply){&next->b, &next->x, 1});
  if (amg->error_scaling)
    correct_scaled(s, l, r, a.x);
  else
    transfer(s, "prolong", level->P, (Product){.x = &next->x, .y = a.x, .factor = -1, .momentum = 1});
  relax(s, l, (Apply){a.b, a.x, .dot = a.dot}, sweeps_on(amg, l, amg->postsweeps));
}

/* The cycle from one level down, as the preconditioner of that level's conjugate gradients. */
static void visit_own_level(Solver *inner, Apply a) {
  Solver *s = inner->parent;
  Amg *amg = s->self;
  int l = 1;
  while (amg->levels[l].A != inner->op) l++;
  visit(s, l, amg->cycle, a);
}
static const SolverType lower_cycle_type = {.apply = visit_own_level};

void cycle_prepare(Solver *s) {
  Amg *amg = s->self;
  hierarchy_build(s);
  s->skew |= amg->depth > 1 && (amg->presweeps != amg->postsweeps || amg->cycle >= F_CYCLE || amg->error_scaling);
  if (amg->error_scaling) amg->scalars = NEW(s->c, double, amg->depth *SCALARS);
  for (int l = 0; l < amg->depth - 1 && !agree(s->c); l++) {
    Level *level = &amg->levels[l];
    const Index rows = level->r.rows;
    if (amg->error_scaling)
      level->e = vec_create(s->c, rows, s->precision), level->Ae = vec_create(s->c, rows, s->precision);
    if (!l || amg->cycle < CG_CYCLE) continue;
    Solver *cycle = solver_add_helper(s, &lower_cycle_type, level->A, NULL);
    if (cycle) cycle->first_sweep = first_sweep_on(amg, l, &level->x);
    level->krylov = solver_add_helper(s, amg->cycle == CG_CYCLE ? &pcg_type : &flexible_pcg_type, level->A, cycle);
  }
  Vec like = {.precision = s->precision};
  if (!failed(s->c) && !amg->scaling) s->first_sweep = first_sweep_on(amg, 0, &like);
  s->first_sweep.x = NULL;
}

/* A cycle on the scaled residual, as a correction to x. */
static void visit_scaled(Solver *s, Apply a) {
  Amg *amg = s->self;
  Level *top = amg->levels;
  if (!a.zero_guess) op_residual(s->op, s->entries, a.b, a.x, &top->x);
  scale_left(&amg->scales, a.zero_guess ? a.b : &top->x, &top->b);
  visit(s, 0, amg->cycle, (Apply){&top->b, &top->x, 1, true});
  scale_right(&amg->scales, &top->x);
  vec_update(&(Update){a.x,
                       {{&top->x, {1}}, {a.zero_guess ? NULL : a.x, {1}}},
                       .extras = {.dot = a.dot, .partner = a.dot ? a.b : NULL}});
}

void cycle_apply(Solver *s, Apply a) {
  const Amg *amg = s->self;
  for (int k = 0; k < a.count; k++) {
    Apply one = {a.b, a.x, 1, a.zero_guess && !k, a.swept && !k, k == a.count - 1 ? a.dot : NULL};
    if (amg->scaling)
      visit_scaled(s, one);
    else
      visit(s, 0, amg->cycle, one);
  }
}

#endif
