/* Chebyshev iteration on M A. Each step is x += damping M (b - A x) + inertia (x - previous x). */
#include "solvers/lanczos.h"
#include "solvers/solver.h"

enum { WHOLE_SPECTRUM, UPPER_SPECTRUM, ROW_SUMS, GIVEN };
enum { FIRST_KIND, FOURTH_KIND, BY_ROOTS };
enum { MOST_ROOTS = 10 }; /* steps by the roots amplify rounding */

typedef struct {
  const Node *preconditioner;
  int order, mode, kind;
  double highest, lowest;
  Solver *M;
  Vec previous, r, z;
} Chebyshev;

typedef struct {
  double damping, inertia, rho;
} Step;

static Step next_step(const Chebyshev *ch, int k, Step last) {
  if (ch->kind == FOURTH_KIND)
    return (Step){(8. * k + 4) / (2 * k + 3) / ch->highest, k ? (2. * k - 1) / (2 * k + 3) : 0};
  if (ch->kind == BY_ROOTS) {
    const double angle = acos(-1) / (4 * ch->order + 2), low = pow(sin(angle), 2);
    return (Step){(1 - low) / (ch->highest * (pow(cos((2 * k + 1) * angle), 2) - low))};
  }
  double centre = (ch->highest + ch->lowest) / 2, radius = (ch->highest - ch->lowest) / 2;
  if (!k) return (Step){1 / centre, 0, radius / centre};
  double damping = 2 / (2 * centre - radius * last.rho), rho = damping * radius / 2;
  return (Step){damping, rho * last.rho, rho};
}

/* The product can then apply M as well. */
static bool is_fused(const Solver *s) {
  Chebyshev *ch = s->self;
  return !ch->M || (ch->M->diagonal && ch->M->options.max_iters == 1 && first_sweep_of(ch->M, &ch->previous).weight);
}

static void analyse(Solver *s) {
  Chebyshev *ch = s->self;
  ch->M = solver_add(s, ch->preconditioner, s->inner);
  ch->previous = solver_vector(s);
  if (!failed(s->c) && !is_fused(s)) ch->r = solver_vector(s), ch->z = solver_vector(s);
}

static const Vec *apply_m(void *M, const Vec *r, Vec *z, double *dot) { return precondition(M, r, z, false, dot); }

static void compute(Solver *s) {
  Chebyshev *ch = s->self;
  const Chebyshev *given = s->node->own;
  /* AmgX reads the given bounds only where there is a preconditioner. */
  if (ch->mode != GIVEN || (!ch->M && node_is_amgx(s->node))) {
    double lowest = given->lowest, highest = given->highest;
    estimate_spectrum(&(Lanczos){s->op, s->entries, s->precision, apply_m, ch->M, MOST_LANCZOS_STEPS}, &lowest,
                      &highest);
    ch->highest = coarsely(1.08 * highest);
    ch->lowest = ch->mode == WHOLE_SPECTRUM && lowest / highest > 0 ? coarsely(0.95 * lowest) : ch->highest / 8;
  } else if (ch->kind == FIRST_KIND && !(ch->lowest < ch->highest)) {
    fail(s->c, CAIRN_ERROR_CONFIG, "cheby_min_lambda (%g) must be below cheby_max_lambda (%g)", ch->lowest,
         ch->highest);
  }
  if (ch->M && is_fused(s))
    s->first_sweep = (FirstSweep){ch->M->first_sweep.weight, next_step(ch, 0, (Step){0}).damping};
}

static void bound_by_row_sums(Solver *s) {
  Chebyshev *ch = s->self;
  const Mat *A = s->op->A;
  const double largest = vec_norms(&(Vec){s->c, A->facts.l1, own_unknowns(A), 1, DOUBLE}, 0).largest;
  ch->kind = BY_ROOTS, ch->order = MAX(1, MIN(ch->order, MOST_ROOTS));
  ch->highest = largest == 0 ? 1 : A->facts.negative ? -largest : largest;
}

/* Writes the next x over the previous one, and swaps them. */
static void advance(Solver *s, Apply a, double damping, double keep, double momentum, bool last) {
  Chebyshev *ch = s->self;
  Extras extras = last && a.dot ? (Extras){.dot = a.dot, .partner = a.b} : (Extras){0};
  if (is_fused(s)) {
    op_apply(s->op, &(Product){s->entries, a.x, a.b, s->first_sweep.weight, &ch->previous, damping, keep, momentum,
                               .extras = extras});
  } else {
    op_residual(s->op, s->entries, a.b, a.x, &ch->r);
    const Vec *z = precondition(ch->M, &ch->r, &ch->z, false, NULL);
    vec_update(&(Update){&ch->previous,
                         {{z, {damping}}, {a.x, {keep}}, {momentum != 0 ? &ch->previous : NULL, {momentum}}},
                         .extras = extras});
  }
  vec_swap(a.x, &ch->previous);
}

static void apply(Solver *s, Apply a) {
  Chebyshev *ch = s->self;
  for (int sweep = 0; sweep < a.count; sweep++) {
    bool from_zero = a.zero_guess && !sweep;
    Step step = {0};
    for (int k = 0; k < ch->order; k++) {
      bool last = sweep == a.count - 1 && k == ch->order - 1;
      step = next_step(ch, k, step);
      if (k || !from_zero) {
        advance(s, a, step.damping, 1 + step.inertia, from_zero && k == 1 ? 0 : -step.inertia, last);
        continue;
      }
      if (!s->first_sweep.weight)
        vec_copy(a.x, precondition(ch->M, a.b, &ch->z, false, NULL), step.damping);
      else if (!a.swept)
        vec_first_sweep((FirstSweep){s->first_sweep.weight, step.damping, a.x}, a.b);
      if (last && a.dot) vec_dot(a.b, a.x, a.dot);
    }
  }
}

static void destroy(Solver *s) {
  Chebyshev *ch = s->self;
  vec_free(&ch->z);
  vec_free(&ch->r);
  vec_free(&ch->previous);
}

static const Param params[] = {
    {"preconditioner", PARAM_SOLVER, offsetof(Chebyshev, preconditioner), .init = "JACOBI_L1", .amgx_init = "AMG",
     .help = "The M of M A"},
    {"chebyshev_polynomial_order", PARAM_INT, offsetof(Chebyshev, order), .init = "2", .amgx_init = "5",
     .range = "[1,1000]", .help = "Steps in a sweep"},
    {"chebyshev_kind", PARAM_CHOICE, offsetof(Chebyshev, kind), .init = "FIRST", .range = "FIRST|FOURTH",
     .help = "The fourth kind is made for smoothing, and needs only the upper bound"},
    {"chebyshev_lambda_estimate_mode", PARAM_INT, offsetof(Chebyshev, mode), .init = "1", .amgx_init = "0",
     .range = "[0,3]",
     .help = "The interval: 0 the spectrum, by Lanczos; 1 and 2 its upper seven eighths; 3 the two bounds below"},
    {"cheby_max_lambda", PARAM_REAL, offsetof(Chebyshev, highest), .init = "1", .range = "(0,inf)",
     .help = "Upper bound in mode 3"},
    {"cheby_min_lambda", PARAM_REAL, offsetof(Chebyshev, lowest), .init = "0.125", .range = "[0,inf)",
     .help = "Lower bound in mode 3"},
    {0}};

const SolverType chebyshev_type = {
    {"CHEBYSHEV", NULL, "Chebyshev polynomial of the preconditioned matrix", sizeof(Chebyshev), params},
    analyse,
    compute,
    destroy,
    apply};

static const Param poly_params[] = {{"chebyshev_polynomial_order", PARAM_INT, offsetof(Chebyshev, order), .init = "2",
                                     .amgx_init = "5", .range = "[0,1000]", .help = "Steps in a sweep, from 1 to 10"},
                                    {0}};

const SolverType chebyshev_poly_type = {
    {"CHEBYSHEV_POLY", NULL, "Richardson steps by the roots of a Chebyshev polynomial, up to A's largest row sum",
     sizeof(Chebyshev), poly_params},
    analyse,
    bound_by_row_sums,
    destroy,
    apply};
