/* Conjugate gradients: plain, preconditioned and flexible. */
#include "solvers/solver.h"

enum { RHO, OTHER_RHO, PQ, ZQ, RR, SCALARS };

typedef struct {
  const Node *preconditioner;
  Solver *M;
  Vec z, p, q;
  double *scalars;
  int steps;       /* since the direction was dropped */
  bool replaced;   /* the residual was, since the last step */
  bool swept;      /* z holds the preconditioner's first sweep */
  double first[2]; /* r.z and p.Ap of the first step, for their signs */
} Cg;

static void analyse(Solver *s) {
  Cg *cg = s->self;
  cg->M = s->given_m ? s->given_m : solver_add(s, cg->preconditioner, s->inner);
  if (cg->M) cg->z = solver_vector(s);
  cg->p = solver_vector(s), cg->q = solver_vector(s);
  cg->scalars = NEW(s->c, double, SCALARS);
  mem_fill(s->c, cg->scalars, 0, sizeof(double) * SCALARS);
}

static void start(Solver *s, bool keep_direction) {
  Cg *cg = s->self;
  cg->swept = false, cg->replaced = keep_direction;
  if (!keep_direction) cg->steps = 0;
}

/* A step of the length *over / p.Ap along p. */
static void advance(Solver *s, Correction to, const double *over) {
  Cg *cg = s->self;
  Vec *r = &s->residual;
  const double *pq = cg->scalars + PQ;
  Extras extras = {first_sweep_of(cg->M, &cg->z), to.watched ? cg->scalars + RR : NULL};
  vec_update(
      &(Update){r, {{r, {1}}, {&cg->q, {-1, {over}, {pq}}}}, to.x, {{&cg->p, {to.scale, {over}, {pq}}}}, extras});
  cg->swept = extras.sweep.weight;
}

static double step(Solver *s, Correction to) {
  Cg *cg = s->self;
  PHASE(s->c, "conjugate gradients");
  Vec *r = &s->residual;
  double *scalar = cg->scalars, *rho = scalar + RHO + cg->steps % 2, *old_rho = scalar + OTHER_RHO - cg->steps % 2;
  /* A new residual is not orthogonal to p, which would spoil all later steps; one more step along p makes it so. */
  if (cg->replaced) vec_dot(r, &cg->p, scalar + ZQ), advance(s, to, scalar + ZQ);
  const Vec *z = precondition(cg->M, r, &cg->z, cg->swept, rho);

  Coefficient beta = {1, {rho}, {old_rho}};
  if (cg->steps && (cg->replaced || s->type == &flexible_pcg_type ||
                    (s->node && cg->M && cg->M->skew))) { /* z.(r - old r) / old rho */
    vec_dot(z, &cg->q, scalar + ZQ);
    beta = (Coefficient){-1, {scalar + ZQ}, {scalar + PQ}};
  }
  vec_update(&(Update){&cg->p, {{z, {1}}, {cg->steps ? &cg->p : NULL, cg->steps ? beta : (Coefficient){0}}}});
  op_multiply(s->op, s->entries, &cg->p, &cg->q, (Extras){.dot = scalar + PQ, .partner = &cg->p});
  advance(s, to, rho);
  cg->replaced = false;
  if (!to.watched) return cg->steps++, 0;

  double seen[SCALARS];
  mem_read(s->c, seen, scalar, sizeof seen);
  const double products[] = {seen[rho - scalar], seen[PQ]};
  if (!cg->steps++) memcpy(cg->first, products, sizeof products);
  /* A change of sign means that A or the preconditioner is indefinite. */
  return products[0] / cg->first[0] > 0 && products[1] / cg->first[1] > 0 ? sqrt(seen[RR]) : NAN;
}

static void destroy(Solver *s) {
  Cg *cg = s->self;
  mem_free(s->c, cg->scalars);
  vec_free(&cg->q);
  vec_free(&cg->p);
  vec_free(&cg->z);
}

static const Param params[] = {PRECONDITIONER(Cg), {0}};

#define CG_TYPE(name, help, params) \
  { {name, NULL, help, sizeof(Cg), params}, analyse, NULL, destroy, .start = start, .step = step }
const SolverType cg_type = CG_TYPE("CG", "Conjugate gradients with no preconditioner", NULL);
const SolverType pcg_type =
    CG_TYPE("PCG", "Preconditioned conjugate gradients, for a symmetric definite matrix", params);
const SolverType flexible_pcg_type =
    CG_TYPE("PCGF", "Flexible PCG: the preconditioner may vary or be unsymmetric", params);
