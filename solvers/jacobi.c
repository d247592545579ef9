/* Jacobi and l1-Jacobi: x += w (b - A x), with a weight for each row, or for block Jacobi a block for each node. */
#include "core/block_diagonal.h"
#include "core/kernel.h"
#include "solvers/solver.h"

/* A coarse row that is nothing but rounding stands for a null vector, and is left alone. */
KERNEL(weigh_rows, const double *diagonal, *l1, *magnitude; double omega; bool use_l1; Vec weight;) {
  double diagonal = a.diagonal[i], size = fabs(diagonal) / a.omega;
  if (a.use_l1) size = MAX(a.l1[i] / a.omega, fabs(diagonal));
  bool null = size == 0 || (a.magnitude && a.l1[i] < 1e-14 * a.magnitude[i]);
  vec_set(a.weight, i, null ? 0 : (diagonal < 0 ? -1 : 1) / size);
}

#if HOST_PASS

typedef struct {
  double omega;
  Vec weight, spare;
  Operator *inverse; /* of the diagonal blocks, in place of the weights */
} Jacobi;

static bool works_on_blocks(const Solver *s) { return s->type == &block_jacobi_type && !is_scalar(s->op->A->block); }
static double damping(const Jacobi *j) { return j->omega == 0 ? 1 : j->omega; }

static void analyse(Solver *s) {
  Jacobi *j = s->self;
  if (works_on_blocks(s)) return;
  j->weight = solver_vector(s);
  s->first_sweep = (FirstSweep){&j->weight, 1};
  s->diagonal = true;
}

static void compute(Solver *s) {
  Jacobi *j = s->self;
  const Mat *A = s->op->A;
  if (works_on_blocks(s)) {
    HELD Mat *inverse = mat_inverse_diagonal(A);
    j->inverse = op_create(s->c, inverse, false);
    op_prepare(j->inverse, s->precision, s->precision);
    return;
  }
  bool use_l1 = s->type == &l1_jacobi_type;
  if (!use_l1 && !A->magnitude && A->facts.zero_diagonal_row >= 0)
    fail(s->c, CAIRN_ERROR_UNSUPPORTED,
         "the diagonal of row %lld (counting from 0) is zero, so Jacobi cannot relax it; JACOBI_L1 can",
         (long long)A->facts.zero_diagonal_row);
  phase_bytes(s->c, 16. * j->weight.rows + (double)vec_bytes(&j->weight));
  LAUNCH(s->c, weigh_rows, j->weight.rows, A->facts.diagonal, A->facts.l1, A->magnitude, damping(j), use_l1, j->weight);
}

static void apply(Solver *s, Apply a) {
  Jacobi *j = s->self;
  for (int sweep = 0; sweep < a.count; sweep++) {
    const bool from_zero = a.zero_guess && !sweep;
    Extras extras = sweep == a.count - 1 && a.dot ? (Extras){.dot = a.dot, .partner = a.b} : (Extras){0};
    if (!from_zero && !j->spare.data) j->spare = solver_vector(s);
    if (j->inverse) {
      if (!from_zero) op_residual(s->op, s->entries, a.b, a.x, &j->spare);
      op_apply(j->inverse, &(Product){s->precision, from_zero ? a.b : &j->spare, .y = a.x, .factor = -damping(j),
                                      .momentum = !from_zero, .extras = extras});
    } else if (from_zero) {
      if (!a.swept) vec_first_sweep((FirstSweep){&j->weight, 1, a.x}, a.b);
      if (extras.dot) vec_dot(a.b, a.x, a.dot);
    } else {
      op_apply(s->op, &(Product){s->entries, a.x, a.b, &j->weight, &j->spare, 1, 1, .extras = extras});
      vec_swap(a.x, &j->spare);
    }
  }
}

static void destroy(Solver *s) {
  Jacobi *j = s->self;
  op_free(j->inverse);
  vec_free(&j->spare);
  vec_free(&j->weight);
}

static const Param jacobi_params[] = {{"relaxation_factor", PARAM_REAL, offsetof(Jacobi, omega), .init = "0.8",
                                       .amgx_init = "0.9", .range = "[0,2]", .help = "Damping; 0 means 1"},
                                      {0}};
static const Param l1_params[] = {
    {"relaxation_factor", PARAM_REAL, offsetof(Jacobi, omega), .init = "1.6", .amgx_init = "0.9", .range = "[0,2]",
     .help = "Below 2 it converges for any symmetric definite matrix; 0 means 1"},
    {0}};

#define JACOBI_TYPE(name, help, params) \
  { {name, NULL, help, sizeof(Jacobi), params}, analyse, compute, destroy, apply }
const SolverType jacobi_type = JACOBI_TYPE("JACOBI", "Damped Jacobi, row by row", jacobi_params);
const SolverType block_jacobi_type = JACOBI_TYPE("BLOCK_JACOBI", "Damped Jacobi, node by node", jacobi_params);
const SolverType l1_jacobi_type =
    JACOBI_TYPE("JACOBI_L1", "Jacobi by each row's sum of magnitudes, and never more than by its diagonal", l1_params);

#endif
