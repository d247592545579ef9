/* IDR(s) in the biorthogonal form of van Gijzen and Sonneveld (2011), preconditioned on the right. */
#include "solvers/solver.h"

enum { MOST_SHADOWS = 32 };

typedef struct {
  const Node *preconditioner;
  int count;
  Solver *M;
  Vec shadow[MOST_SHADOWS], g[MOST_SHADOWS], u[MOST_SHADOWS], v, z; /* g = A u */
  double *scalars;
  double products[MOST_SHADOWS][MOST_SHADOWS], omega; /* shadow[i] . g[k], a lower triangle */
} Idr;

static void analyse(Solver *s) {
  Idr *m = s->self;
  m->M = solver_add(s, m->preconditioner, s->inner);
  m->v = solver_vector(s), m->z = solver_vector(s);
  m->scalars = NEW(s->c, double, MOST_SHADOWS);
  for (int k = 0; k < m->count; k++) {
    m->shadow[k] = solver_vector(s), m->g[k] = solver_vector(s), m->u[k] = solver_vector(s);
    vec_hashed(&m->shadow[k], first_unknown(s->op->A) + k * all_unknowns(s->op->A));
  }
}

static void start(Solver *s, bool keep_direction) {
  Idr *m = s->self;
  (void)keep_direction;
  memset(m->products, 0, sizeof m->products);
  for (int k = 0; k < m->count; k++) vec_zero(&m->g[k]), vec_zero(&m->u[k]), m->products[k][k] = 1;
  m->omega = 1, s->wants_residual = false;
}

static void project(Solver *s, const Vec *v, int first, int end, double *dots) {
  Idr *m = s->self;
  for (int i = first; i < end; i++) vec_dot(&m->shadow[i], v, m->scalars + i);
  mem_read(s->c, dots + first, m->scalars + first, sizeof *dots * (end - first));
}

static void add_multiple(Vec *to, const Vec *from, double factor) {
  vec_update(&(Update){to, {{to, {1}}, {from, {factor}}}});
}

/* Makes the residual orthogonal to shadow k too. `f` is its products with the shadows. False if it cannot. */
static bool add_direction(Solver *s, Correction to, int k, double *f) {
  Idr *m = s->self;
  Vec *r = &s->residual;
  double c[MOST_SHADOWS] = {0}, dots[MOST_SHADOWS];
  for (int i = k; i < m->count; i++) {
    c[i] = f[i];
    for (int j = k; j < i; j++) c[i] -= m->products[i][j] * c[j];
    c[i] /= m->products[i][i];
    vec_update(&(Update){&m->v, {{i == k ? r : &m->v, {1}}, {&m->g[i], {-c[i]}}}});
  }
  vec_update(&(Update){&m->u[k], {{&m->u[k], {c[k]}}, {precondition(m->M, &m->v, &m->z, false, NULL), {m->omega}}}});
  for (int i = k + 1; i < m->count; i++) add_multiple(&m->u[k], &m->u[i], c[i]);
  op_multiply(s->op, s->entries, &m->u[k], &m->g[k], (Extras){0});
  for (int i = 0; i < k; i++) {
    project(s, &m->g[k], i, i + 1, dots);
    add_multiple(&m->g[k], &m->g[i], -dots[i] / m->products[i][i]);
    add_multiple(&m->u[k], &m->u[i], -dots[i] / m->products[i][i]);
  }
  project(s, &m->g[k], k, m->count, dots);
  const double length = f[k] / dots[k];
  if (!isfinite(length)) return false;
  for (int i = k; i < m->count; i++) f[i] -= length * (m->products[i][k] = dots[i]);
  vec_update(&(Update){r, {{r, {1}}, {&m->g[k], {-length}}}, to.x, {{&m->u[k], {to.scale * length}}}});
  return true;
}

static double step(Solver *s, Correction to) {
  enum { TT, TR, RR, SCALARS };
  Idr *m = s->self;
  PHASE(s->c, "IDR");
  Vec *r = &s->residual;
  double f[MOST_SHADOWS], seen[SCALARS];
  project(s, r, 0, m->count, f);
  for (int k = 0; k < m->count && !s->wants_residual; k++) s->wants_residual = !add_direction(s, to, k, f);

  const Vec *z = precondition(m->M, r, &m->z, false, NULL);
  op_multiply(s->op, s->entries, z, &m->v, (Extras){.norm2 = m->scalars + TT, .dot = m->scalars + TR, .partner = r});
  const Coefficient omega = {to.scale, {m->scalars + TR}, {m->scalars + TT}};
  Coefficient minus_omega = omega;
  minus_omega.factor = -1;
  vec_update(&(Update){r, {{r, {1}}, {&m->v, minus_omega}}, to.x, {{z, omega}}, {.norm2 = m->scalars + RR}});
  mem_read(s->c, seen, m->scalars, sizeof seen);
  s->wants_residual |= seen[TR] == 0;
  m->omega = seen[TR] / seen[TT];
  return sqrt(seen[RR]);
}

static void destroy(Solver *s) {
  Idr *m = s->self;
  for (int k = 0; k < m->count; k++) vec_free(&m->u[k]), vec_free(&m->g[k]), vec_free(&m->shadow[k]);
  mem_free(s->c, m->scalars);
  vec_free(&m->z);
  vec_free(&m->v);
}

static const Param params[] = {PRECONDITIONER(Idr),
                               {"subspace_dim_s", PARAM_INT, offsetof(Idr, count), .init = "4", .amgx_init = "8",
                                .range = "[1,32]", .help = "The s: an iteration takes s + 1 products"},
                               {0}};

const SolverType idr_type = {
    {"IDR", "IDRMSYNC", "Induced dimension reduction, for unsymmetric systems", sizeof(Idr), params},
    analyse,
    NULL,
    destroy,
    .start = start,
    .step = step};
