/* Gauss-Seidel, DILU and ILU(0), colour by colour. */
#include "solvers/factors.h"
#include "solvers/solver.h"

typedef struct {
  double omega;
  int symmetric, fill;
  Factors factors;
  Operator *inverse;
  Vec r, z;
} Multicolour;

static void compute(Solver *s) {
  Multicolour *m = s->self;
  HELD Mat *A = m->fill ? mat_with_room_for_fill(s->op->A) : mat_retain(s->op->A);
  if (!A) return;
  factorise(A, s->type == &ilu_type ? ALL_UPDATES : s->type == &dilu_type ? DIAGONAL_UPDATES : NO_UPDATES, &m->factors);
  m->inverse = op_create(s->c, m->factors.inverse, false);
  op_prepare(m->inverse, s->precision, s->precision);
  m->z = solver_vector(s), s->skew = s->type == &gauss_seidel_type && !m->symmetric;
  if (s->type != &gauss_seidel_type) m->r = solver_vector(s);
}

static void apply_gauss_seidel(Solver *s, Apply a) {
  Multicolour *m = s->self;
  const int colours = m->factors.colours;
  const Product relax = {DOUBLE, a.x, &m->z, NULL, a.x, m->omega, 1 - m->omega};
  op_multiply(m->inverse, s->precision, a.b, &m->z, (Extras){0});
  if (a.zero_guess) vec_zero(a.x);
  for (int sweep = 0; sweep < a.count; sweep++) {
    for (int colour = 0; colour < colours; colour++)
      apply_colour(&m->factors, colour, a.zero_guess && !sweep ? LOWER : BOTH_SIDES, &relax);
    /* Undamped, the last colour has nothing left to do. */
    for (int colour = colours - 1 - (m->omega == 1); m->symmetric && colour >= 0; colour--)
      apply_colour(&m->factors, colour, BOTH_SIDES, &relax);
  }
  if (a.dot) vec_dot(a.b, a.x, a.dot);
}

static void apply_factors(Solver *s, Apply a) {
  Multicolour *m = s->self;
  const Product substitute = {DOUBLE, &m->z, NULL, NULL, &m->z, 1, 1};
  for (int sweep = 0; sweep < a.count; sweep++) {
    const bool from_zero = a.zero_guess && !sweep;
    if (!from_zero) op_residual(s->op, s->entries, a.b, a.x, &m->r);
    op_multiply(m->inverse, s->precision, from_zero ? a.b : &m->r, &m->z, (Extras){0});
    for (int colour = 1; colour < m->factors.colours; colour++) apply_colour(&m->factors, colour, LOWER, &substitute);
    for (int colour = m->factors.colours - 2; colour >= 0; colour--)
      apply_colour(&m->factors, colour, UPPER, &substitute);
    Extras extras = sweep == a.count - 1 && a.dot ? (Extras){.dot = a.dot, .partner = a.b} : (Extras){0};
    vec_update(&(Update){a.x, {{&m->z, {m->omega}}, {from_zero ? NULL : a.x, {1}}}, .extras = extras});
  }
}

static void destroy(Solver *s) {
  Multicolour *m = s->self;
  vec_free(&m->r);
  vec_free(&m->z);
  op_free(m->inverse);
  factors_free(s->c, &m->factors);
}

#define DAMPING \
  { \
    "relaxation_factor", PARAM_REAL, offsetof(Multicolour, omega), .init = "1", .amgx_init = "0.9", .range = "(0,2)", \
                                                                   .help = "Damping" \
  }

static const Param gauss_seidel_params[] = {
    DAMPING,
    {"symmetric_GS", PARAM_INT, offsetof(Multicolour, symmetric), .init = "1", .amgx_init = "0", .range = "[0,1]",
     .help = "A sweep goes through the colours and back, as PCG needs"},
    {0}};
static const Param dilu_params[] = {DAMPING, {0}};
static const Param ilu_params[] = {DAMPING,
                                   {"ilu_sparsity_level", PARAM_INT, offsetof(Multicolour, fill), .init = "0",
                                    .range = "[0,1]", .help = "With 1, on the pattern of A squared"},
                                   {0}};

#define MULTICOLOUR_TYPE(name, alias, help, params, apply) \
  { {name, alias, help, sizeof(Multicolour), params}, NULL, compute, destroy, apply }
const SolverType gauss_seidel_type = MULTICOLOUR_TYPE("MULTICOLOR_GS", "GS", "Gauss-Seidel on nodes, colour by colour",
                                                      gauss_seidel_params, apply_gauss_seidel);
const SolverType dilu_type = MULTICOLOUR_TYPE(
    "MULTICOLOR_DILU", NULL, "Incomplete LU in the order of the colours that changes only the diagonal", dilu_params,
    apply_factors);
const SolverType ilu_type =
    MULTICOLOUR_TYPE("MULTICOLOR_ILU", NULL, "Incomplete LU in the order of the colours", ilu_params, apply_factors);
