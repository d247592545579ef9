/* The multigrid cycles, and the method's parameters. */
#include "amg/amg.h"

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
  FirstSweep sweep = first_sweep_on(amg, l + 1, &next->x);
  transfer(s, "restrict", level->R,
           (Product){.x = still_zero ? a.b : &level->r, .y = &next->b, .factor = -1, .extras = {sweep}});
  visit(s, l + 1, cycle == F_CYCLE ? W_CYCLE : cycle, (Apply){&next->b, &next->x, 1, true, sweep.weight});
  if (cycle != V_CYCLE && l + 2 < amg->depth)
    visit(s, l + 1, cycle == F_CYCLE ? V_CYCLE : cycle, (Apply){&next->b, &next->x, 1});
  transfer(s, "prolong", level->P, (Product){.x = &next->x, .y = a.x, .factor = -1, .momentum = 1});
  relax(s, l, (Apply){a.b, a.x, .dot = a.dot}, sweeps_on(amg, l, amg->postsweeps));
}

static void compute(Solver *s) {
  Amg *amg = s->self;
  hierarchy_build(s);
  Vec like = {.precision = s->precision};
  if (!failed(s->c) && !amg->scaling) s->first_sweep = first_sweep_on(amg, 0, &like);
  s->first_sweep.x = NULL;
}

/* A cycle on the scaled residual, as a correction to x. */
static void visit_scaled(Solver *s, Apply a) {
  Amg *amg = s->self;
  Level *top = amg->levels;
  if (!a.zero_guess) op_residual(s->op, s->entries, a.b, a.x, &top->x);
  vec_first_sweep((FirstSweep){&amg->weight, 1, &top->b}, a.zero_guess ? a.b : &top->x);
  visit(s, 0, amg->cycle, (Apply){&top->b, &top->x, 1, true});
  if (amg->scaling == DIAGONAL_SYMMETRIC) vec_first_sweep((FirstSweep){&amg->weight, 1, &top->x}, &top->x);
  vec_update(&(Update){a.x,
                       {{&top->x, {1}}, {a.zero_guess ? NULL : a.x, {1}}},
                       .extras = {.dot = a.dot, .partner = a.dot ? a.b : NULL}});
}

static void apply(Solver *s, Apply a) {
  const Amg *amg = s->self;
  for (int k = 0; k < a.count; k++) {
    Apply one = {a.b, a.x, 1, a.zero_guess && !k, a.swept && !k, k == a.count - 1 ? a.dot : NULL};
    if (amg->scaling)
      visit_scaled(s, one);
    else
      visit(s, 0, amg->cycle, one);
  }
}

#define OWN(name, type) #name, type, offsetof(Amg, name)
#define COARSENING(name, type) #name, type, offsetof(Amg, coarsening.name)

static const Param params[] = {
    {OWN(smoother, PARAM_SOLVER), "JACOBI_L1", NULL, "BLOCK_JACOBI", NULL, "Relaxes each level"},
    {OWN(coarse_solver, PARAM_SOLVER), "DENSE_LU_SOLVER", NULL, NULL, NULL,
     "Solves the last level; with NOSOLVER it is relaxed"},
    {COARSENING(algorithm, PARAM_CHOICE), "CLASSICAL", NULL, NULL, "CLASSICAL|SMOOTHED_AGGREGATION",
     "The kind of coarsening"},
    {OWN(scaling, PARAM_CHOICE), "NONE", NULL, NULL, "NONE|DIAGONAL_SYMMETRIC|ROWS",
     "Builds the hierarchy on a copy with a unit diagonal, or with rows of equal size"},
    {OWN(cycle, PARAM_CHOICE), "V", NULL, NULL, "V|W|F", "F is a W visit and then a V visit"},
    {OWN(presweeps, PARAM_INT), "1", NULL, NULL, "[0,inf)", "Sweeps before the coarse correction"},
    {OWN(postsweeps, PARAM_INT), "1", NULL, NULL, "[0,inf)", "Sweeps after it"},
    {OWN(finest_sweeps, PARAM_INT), "-1", NULL, NULL, "[-1,inf)",
     "Unless -1, replaces each nonzero count on the first level"},
    {OWN(coarsest_sweeps, PARAM_INT), "2", NULL, NULL, "[0,inf)", "Sweeps on a last level that is relaxed"},
    {OWN(max_levels, PARAM_INT), "100", NULL, NULL, "[1,inf)", "Most levels, the first included; never more than 100"},
    {OWN(max_coarse_rows, PARAM_INT), "128", NULL, "0", "[0,inf)", "Coarsen until a level has no more rows than this"},
    {OWN(min_coarse_rows, PARAM_INT), "1", NULL, "2", "[0,inf)", "Discard a level with fewer rows"},
    {OWN(dense_lu_num_rows, PARAM_INT), "0", NULL, "128", "[0,inf)",
     "If positive, replaces min_coarse_rows when the coarse solver is dense"},
    {OWN(dense_lu_max_rows, PARAM_INT), "0", NULL, NULL, "[0,inf)",
     "Relax a last level with more rows; 0 is 512 (4096 in AmgX's dialect) or the bounds above"},
    {OWN(coarsen_threshold, PARAM_REAL), "0.9", NULL, "1", "(0,inf)",
     "Discard a level with more than this share of the rows above it"},
    {COARSENING(strength, PARAM_CHOICE), "AHAT", NULL, NULL, "AHAT",
     "An entry is strong if it opposes the diagonal nearly as much as any in its row"},
    {COARSENING(strength_threshold, PARAM_REAL), "0.25", NULL, NULL, "[0,1]", "How nearly"},
    {COARSENING(max_row_sum, PARAM_REAL), "0.9", NULL, "1.1", "[0,inf)",
     "Below 1: a row whose sum is a larger share of its diagonal has no strong entries"},
    {COARSENING(selector, PARAM_CHOICE), "PMIS", NULL, NULL, "PMIS|HMIS",
     "Picks coarse points; HMIS starts on the host and depends on the partition"},
    {COARSENING(interpolator, PARAM_CHOICE), "D2", NULL, NULL, "D2|MULTIPASS", "D2 is extended+i"},
    {COARSENING(interp_max_elements, PARAM_INT), "4", NULL, "-1", "[-1,32]",
     "Weights kept in a row of P; not positive: all"},
    {COARSENING(aggressive_levels, PARAM_INT), "0", NULL, NULL, "[0,inf)",
     "Leading levels on which coarse points are selected twice"},
    {COARSENING(aggressive_selector, PARAM_CHOICE), "DEFAULT", NULL, NULL, "DEFAULT|PMIS|HMIS",
     "On those levels; DEFAULT follows selector"},
    {COARSENING(aggressive_interpolator, PARAM_CHOICE), "D2", NULL, "MULTIPASS", "D2|MULTIPASS",
     "On those levels; multipass finishes the rows that D2 cannot reach"},
    {COARSENING(prolongator_damping, PARAM_REAL), "1.7", NULL, NULL, "(0,2)",
     "Of the l1-Jacobi step that smooths an aggregation's prolongator"},
    {OWN(print_grid_stats, PARAM_INT), "0", NULL, NULL, "[0,1]", "Print the levels after setup"},
    {0}};

const SolverType amg_type = {{"AMG", NULL, "Algebraic multigrid; an iteration is one cycle", sizeof(Amg), params},
                             NULL,
                             compute,
                             hierarchy_free,
                             apply};
