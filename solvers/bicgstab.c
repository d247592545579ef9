/* BiCGStab, preconditioned on the right. */
#include "solvers/solver.h"

enum { RHO, SHADOW_V, TS, TT, RR, OLD_RHO, SCALARS };

typedef struct {
  const Node *preconditioner;
  Solver *M;
  Vec shadow, p, v, t, mp, ms; /* mp = M p and ms = M s; the residual's vector holds s */
  double *scalars;
  int steps;
} Bicgstab;

static void analyse(Solver *s) {
  Bicgstab *m = s->self;
  m->M = solver_add(s, m->preconditioner, s->inner);
  if (m->M) m->mp = solver_vector(s), m->ms = solver_vector(s);
  m->shadow = solver_vector(s), m->p = solver_vector(s), m->v = solver_vector(s), m->t = solver_vector(s);
  m->scalars = NEW(s->c, double, SCALARS);
  mem_fill(s->c, m->scalars, 0, sizeof(double) * SCALARS);
}

/* It always starts afresh: a shadow residual that has grown stale does more harm than a lost direction. */
static void start(Solver *s, bool keep_direction) {
  Bicgstab *m = s->self;
  (void)keep_direction;
  m->steps = 0, s->wants_residual = false;
  vec_update(&(Update){&m->shadow, {{&s->residual, {1}}}, .extras = {.norm2 = m->scalars + RHO}});
}

static double step(Solver *s, Correction to) {
  Bicgstab *m = s->self;
  PHASE(s->c, "BiCGStab");
  Vec *r = &s->residual;
  double *scalar = m->scalars, *rho = scalar + (m->steps % 2 ? OLD_RHO : RHO),
         *next_rho = scalar + (m->steps % 2 ? RHO : OLD_RHO);
  Coefficient alpha = {1, {rho}, {scalar + SHADOW_V}}, omega = {1, {scalar + TS}, {scalar + TT}};
  Coefficient minus_alpha = alpha, minus_omega = omega;
  minus_alpha.factor = minus_omega.factor = -1;

  /* p = r + beta (p - omega v), while the scalars are still those of the last step. */
  Update direction = {&m->p, {{r, {1}}}, .extras = {first_sweep_of(m->M, &m->mp)}};
  if (m->steps++)
    direction.terms[1] = (Term){&m->p, {1, {rho, scalar + TT}, {scalar + SHADOW_V, scalar + TS}}},
    direction.terms[2] = (Term){&m->v, minus_alpha};
  vec_update(&direction);
  bool swept = direction.extras.sweep.weight;
  const Vec *mp = precondition(m->M, &m->p, &m->mp, swept, NULL);
  op_multiply(s->op, s->entries, mp, &m->v, (Extras){.dot = scalar + SHADOW_V, .partner = &m->shadow});
  vec_update(&(Update){r, {{r, {1}}, {&m->v, minus_alpha}}, .extras = {first_sweep_of(m->M, &m->ms)}});
  const Vec *ms = precondition(m->M, r, &m->ms, swept, NULL);
  op_multiply(s->op, s->entries, ms, &m->t, (Extras){.norm2 = scalar + TT, .dot = scalar + TS, .partner = r});
  alpha.factor = omega.factor = to.scale;
  vec_update(&(Update){r,
                       {{r, {1}}, {&m->t, minus_omega}},
                       to.x,
                       {{mp, alpha}, {ms, omega}},
                       {.norm2 = scalar + RR, .dot = next_rho, .partner = &m->shadow}});
  if (!to.watched) return 0;

  double seen[SCALARS];
  mem_read(s->c, seen, scalar, sizeof seen);
  s->wants_residual = seen[next_rho - scalar] == 0 || seen[TS] == 0 || seen[SHADOW_V] == 0;
  return m->steps == 1 && seen[SHADOW_V] == 0 ? NAN : sqrt(seen[RR]);
}

static void destroy(Solver *s) {
  Bicgstab *m = s->self;
  Vec *vectors[] = {&m->t, &m->v, &m->p, &m->shadow, &m->ms, &m->mp};
  mem_free(s->c, m->scalars);
  for (size_t k = 0; k < LENGTH(vectors); k++) vec_free(vectors[k]);
}

static const Param params[] = {PRECONDITIONER(Bicgstab), {0}};

#define BICGSTAB_TYPE(name, help, params) \
  { {name, NULL, help, sizeof(Bicgstab), params}, analyse, NULL, destroy, .start = start, .step = step }
const SolverType bicgstab_type = BICGSTAB_TYPE("BICGSTAB", "BiCGStab with no preconditioner", NULL);
const SolverType pbicgstab_type =
    BICGSTAB_TYPE("PBICGSTAB", "BiCGStab, preconditioned on the right; two products an iteration", params);
