/* Restarted GMRES, preconditioned on the right, with modified Gram-Schmidt. The flexible form keeps each M v. */
#include "solvers/solver.h"

typedef struct {
  const Node *preconditioner;
  int restart, window;
  Solver *M;
  Vec *basis, *directions; /* restart + 1 of each, allocated as they are reached */
  double *column;          /* of the Hessenberg matrix, where the context computes */
  double *triangle, *cosine, *sine, *rhs;
  int steps;
} Gmres;

static bool is_flexible(const Solver *s) { return s->type == &fgmres_type && ((Gmres *)s->self)->M; }

static void analyse(Solver *s) {
  Gmres *g = s->self;
  Ctx *c = s->c;
  size_t room = g->restart + 1;
  g->M = solver_add(s, g->preconditioner, s->inner);
  g->basis = HOST_NEW(c, Vec, 2 * room);
  g->column = NEW(c, double, room);
  g->triangle = HOST_NEW(c, double, (room + 3) * room);
  if (failed(c)) return;
  g->directions = g->basis + room;
  g->cosine = g->triangle + room * room, g->sine = g->cosine + room, g->rhs = g->sine + room;
}

static Vec *reach(Solver *s, Vec *v) {
  if (!v->data) *v = solver_vector(s);
  return v;
}

static double *column_of(const Gmres *g, int j) { return g->triangle + (size_t)j * (g->restart + 1); }

static void start(Solver *s, bool keep_direction) {
  Gmres *g = s->self;
  (void)keep_direction;
  vec_dot(&s->residual, &s->residual, g->column);
  mem_read(s->c, g->rhs, g->column, sizeof(double));
  g->rhs[0] = sqrt(g->rhs[0]);
  vec_copy(reach(s, &g->basis[0]), &s->residual, g->rhs[0] > 0 ? 1 / g->rhs[0] : 0);
  g->steps = 0, s->wants_residual = false;
}

/* Turns the new column into one of the triangle. False if that would be singular. */
static bool rotate(Gmres *g, double *h, int j) {
  for (int k = 0; k < j; k++) {
    double upper = g->cosine[k] * h[k] + g->sine[k] * h[k + 1];
    h[k + 1] = g->cosine[k] * h[k + 1] - g->sine[k] * h[k];
    h[k] = upper;
  }
  double length = hypot(h[j], h[j + 1]);
  if (!(length > 0) || isinf(length)) return false;
  g->cosine[j] = h[j] / length, g->sine[j] = h[j + 1] / length;
  h[j] = length;
  g->rhs[j + 1] = -g->sine[j] * g->rhs[j];
  g->rhs[j] *= g->cosine[j];
  return true;
}

static double step(Solver *s, Correction to) {
  Gmres *g = s->self;
  (void)to;
  PHASE(s->c, "GMRES");
  const int j = g->steps, oldest = g->window ? MAX(j + 1 - g->window, 0) : 0;
  Vec *w = reach(s, &g->basis[j + 1]), *room = g->M ? reach(s, &g->directions[is_flexible(s) ? j : 0]) : NULL;
  const Vec *z = precondition(g->M, &g->basis[j], room, false, NULL);
  op_multiply(s->op, s->entries, z, w, (Extras){.dot = g->column + oldest, .partner = &g->basis[oldest]});
  for (int k = oldest; k <= j; k++) {
    Extras next =
        k < j ? (Extras){.dot = g->column + k + 1, .partner = &g->basis[k + 1]} : (Extras){.norm2 = g->column + k + 1};
    vec_update(&(Update){w, {{w, {1}}, {&g->basis[k], {-1, {g->column + k}}}}, .extras = next});
  }
  double *h = column_of(g, j);
  mem_read(s->c, h, g->column, sizeof *h * (j + 2));
  memset(h, 0, sizeof *h * oldest);
  double remainder = h[j + 1] = sqrt(h[j + 1]);
  s->wants_residual = true;
  if (!rotate(g, h, j)) return NAN;
  s->wants_residual = ++g->steps == g->restart || remainder == 0;
  if (!s->wants_residual) vec_copy(w, w, 1 / remainder);
  return fabs(g->rhs[j + 1]);
}

static void flush(Solver *s, Correction to) {
  Gmres *g = s->self;
  PHASE(s->c, "GMRES");
  if (!g->steps) return;
  double *y = g->rhs;
  for (int j = g->steps - 1; j >= 0; j--) {
    y[j] /= column_of(g, j)[j];
    for (int k = 0; k < j; k++) y[k] -= column_of(g, j)[k] * y[j];
  }
  Vec *sum = &s->residual, *vectors = is_flexible(s) ? g->directions : g->basis;
  for (int j = 0; j < g->steps; j += 2) {
    bool pair = j + 1 < g->steps;
    vec_update(&(Update){
        sum, {{&vectors[j], {y[j]}}, {pair ? &vectors[j + 1] : NULL, {pair ? y[j + 1] : 0}}, {j ? sum : NULL, {1}}}});
  }
  const Vec *change = is_flexible(s) ? sum : precondition(g->M, sum, &g->directions[0], false, NULL);
  vec_update(&(Update){.solution = to.x, .steps = {{change, {to.scale}}}});
  g->steps = 0;
}

static void destroy(Solver *s) {
  Gmres *g = s->self;
  for (int k = 0; g->basis && k < 2 * (g->restart + 1); k++) vec_free(&g->basis[k]);
  mem_free(s->c, g->triangle);
  mem_free(s->c, g->column);
  mem_free(s->c, g->basis);
}

static const Param params[] = {
    PRECONDITIONER(Gmres),
    {"gmres_n_restart", PARAM_INT, offsetof(Gmres, restart), .init = "30", .amgx_init = "20", .range = "[1,10000]",
     .help = "Iterations between restarts"},
    {"gmres_krylov_dim", PARAM_INT, offsetof(Gmres, window), .init = "0", .range = "[0,10000]",
     .help = "If positive, orthogonalise against only that many of the last vectors"},
    {0}};

#define GMRES_TYPE(name, help) \
  { {name, NULL, help, sizeof(Gmres), params}, analyse, NULL, destroy, NULL, start, step, flush }
const SolverType gmres_type = GMRES_TYPE("GMRES", "Restarted GMRES, preconditioned on the right");
const SolverType fgmres_type = GMRES_TYPE("FGMRES", "Flexible GMRES: the preconditioner may vary; twice the memory");
