/* The self-check of a solver that is set up: which tests run, in what order, and the verdict. */
#include "api/check.h"

#include <stdio.h>
#include <stdlib.h>

void check_verdict(Check *check, const char *operation, bool local, const char *fault) {
  Ctx *c = check->c;
  const int rank = c->size - (int)max_over_ranks(c, *fault ? c->size - c->rank : 0);
  if (failed(c)) return;
  cairn_check_report *report = check->report;
  report->tests++;
  if (rank == c->size) return;
  report->level = check->level, report->rank = local ? rank : -1;
  snprintf(report->operation, sizeof report->operation, "%s", operation);
  char on_level[32] = "", on_rank[32] = "";
  if (check->level >= 0) snprintf(on_level, sizeof on_level, " at level %d", check->level);
  if (local) snprintf(on_rank, sizeof on_rank, " on rank %d", rank);
  if (rank == c->rank)
    fail(c, CAIRN_ERROR_CHECK, "the self-check failed%s%s, in the %s: %s", on_level, on_rank, operation, fault);
  agree(c);
}

Vec test_vector(Ctx *c, Global first, Index rows, Precision precision, int seed) {
  SCOPE(scope, c);
  const Vec v = vec_create(c, rows, precision), host = {c, HOST_TEMP(scope, double, rows), rows, 1, precision};
  for (Index i = 0; i < rows && !failed(c); i++) vec_set(host, i, test_value(first + i, seed));
  mem_copy_any(c, v.data, host.data, vec_bytes(&v));
  return v;
}

double *host_values(Scope *scope, const Vec *v) {
  SCOPE(inner, scope->c);
  double *values = HOST_TEMP(*scope, double, v->rows);
  const Vec host = {scope->c, scope_download(&inner, v->data, vec_bytes(v)), v->rows, 1, v->precision};
  if (failed(scope->c)) return NULL;
  for (Index i = 0; i < v->rows; i++) values[i] = vec_get(host, i);
  return values;
}

void check_halo(Check *check, const char *operation, Halo *halo, int width) {
  Ctx *c = check->c;
  if (c->size == 1) return;
  SCOPE(scope, c);
  const Space *space = halo->space;
  const size_t bytes = sizeof(double) * width;
  HELD_VEC Vec owned = test_vector(c, space->first * width, space->n * width, DOUBLE, check->report->tests);
  if (halo_connect(c, halo, bytes)) return;
  halo_begin(halo, owned.data, bytes);
  halo_end(halo, bytes);
  const double *found = scope_download(&scope, halo->ghost_values, bytes * halo->ghosts);
  char fault[FAULT_LENGTH] = "";
  for (Offset k = 0; k < (Offset)halo->ghosts * width && !failed(c) && !*fault; k++) {
    const Global ghost = halo->host_numbering.ghost[k / width], row = ghost * width + k % width;
    const double sent = test_value(row, check->report->tests);
    if (found[k] != sent)
      snprintf(fault, sizeof fault, "row %lld came from rank %d as %.9g, and should be %.9g", (long long)row,
               count_below(space->range, c->size + 1, ghost + 1) - 1, found[k], sent);
  }
  check_verdict(check, operation, true, fault);
}

/* ---- Symmetry ---- */

static bool any_solver(const Solver *s, bool (*holds)(const Solver *)) {
  for (const Solver *child = s->children; child; child = child->next)
    if (any_solver(child, holds)) return true;
  return holds(s);
}

static bool is_narrow(const Solver *s) { return s->entries != DOUBLE; }

/* A solver that watches its residual is not linear, and a scaling need not be the same on both sides. */
static bool may_spoil_symmetry(const Solver *s) {
  return s->skew || (s->parent && s->options.monitor_residual) ||
         (s->type == &amg_type && ((const Amg *)s->self)->scaling);
}

typedef struct {
  const double *in, *out;
} Applied;

/* Collective. The input is A times a test vector, so that it lies in the range of a singular A. */
static Applied apply_to_test(Scope *scope, Solver *M, int seed, double factor) {
  Ctx *c = M->c;
  Mat *A = M->op->A;
  const Index rows = own_unknowns(A);
  const Precision precision = M->parent ? M->parent->precision : DOUBLE;
  HELD_VEC Vec w = test_vector(c, first_unknown(A), rows, DOUBLE, seed), wide = vec_create(c, rows, DOUBLE);
  HELD_VEC Vec in = vec_create(c, rows, precision), out = vec_create(c, rows, precision);
  if (agree(c)) return (Applied){0};
  const Operator plain = op_plain(A);
  op_multiply(&plain, DOUBLE, &w, &wide, (Extras){0});
  const double largest = vec_norms(&wide, 0).largest;
  vec_copy(&in, &wide, largest > 0 ? factor / largest : 0);
  solver_iterate(M, (Apply){&in, &out, 1, true});
  return (Applied){host_values(scope, &in), host_values(scope, &out)};
}

/* Collective. M (3 v) / 3 against M v measures the rounding, which a hard matrix can make large. */
static void check_symmetry(Check *check, const char *operation, Solver *M) {
  Ctx *c = check->c;
  SCOPE(scope, c);
  const Applied u = apply_to_test(&scope, M, 0, 1), v = apply_to_test(&scope, M, 1, 1);
  const Applied thrice = apply_to_test(&scope, M, 1, 3);
  enum { SKEW, SQUARES, NOISE, SUMS };
  double sums[SUMS] = {0};
  for (Index i = 0; u.out && v.out && thrice.out && i < own_unknowns(M->op->A); i++) {
    const double one_way = u.in[i] * v.out[i], other_way = v.in[i] * u.out[i];
    const double noise = u.in[i] * (thrice.out[i] / 3 - v.out[i]);
    sums[SKEW] += one_way - other_way, sums[SQUARES] += one_way * one_way + other_way * other_way;
    sums[NOISE] += noise * noise;
  }
  reduce_reals(c, REDUCE_SUM, sums, SUMS);
  const double size = sqrt(sums[SQUARES]), allowed = (any_solver(M, is_narrow) ? 1e-2 : 1e-7) * size;
  char fault[FAULT_LENGTH] = "";
  if (!(fabs(sums[SKEW]) <= allowed + 100 * sqrt(sums[NOISE])))
    snprintf(fault, sizeof fault, "u.Mv and v.Mu differ by %.2g of their terms", fabs(sums[SKEW]) / size);
  check_verdict(check, operation, false, fault);
}

/* ---- The order: each test relies only on what earlier ones have passed. ---- */

static void check_hierarchy(Check *check, Solver *multigrid) {
  const Amg *amg = multigrid->self;
  cairn_check_report *report = check->report;
  report->levels = amg->depth;
  report->symmetry_tested = multigrid->op->A->symmetric && !any_solver(multigrid, may_spoil_symmetry);
  for (int l = 0; l < amg->depth && !agree(check->c); l++) {
    const Level *level = &amg->levels[l];
    check->level = l;
    check_operator(check, "A", level->A, level->P ? multigrid : level->solver);
    if (l) check_galerkin(check, level - 1);
    if (report->symmetry_tested && level->solver)
      check_symmetry(check, level->solves ? "symmetry of the coarse solver" : "symmetry of the smoother",
                     level->solver);
    if (!level->P) break;
    check_operator(check, "P", level->P, multigrid);
    check_operator(check, "R", level->R, multigrid);
    check_transpose(check, level->P->A, level->R->A);
  }
  check->level = 0;
  if (report->symmetry_tested) check_symmetry(check, "symmetry of the cycle", multigrid);
}

static void check_solver(cairn_solver *s) {
  Ctx *c = s->c;
  Profile *profile = c->profile;
  c->profile = NULL;
  s->check = (cairn_check_report){.level = -1, .rank = -1};
  Check check = {c, &s->check, 0};
  check_operator(&check, "A", s->root->op, s->root);
  Solver *multigrid = solver_find(s->root, &amg_type);
  if (multigrid) check_hierarchy(&check, multigrid);
  agree(c);
  c->profile = profile;
}

/* Rank 0 decides, as for dumps. */
void check_start(cairn_solver *s) {
  const char *wish = s->c->rank ? NULL : getenv("CAIRN_CHECK");
  const bool on = wish && !strcmp(wish, "1");
  if (wish && *wish && !on && strcmp(wish, "0") != 0)
    fail(s->c, CAIRN_ERROR_ARGUMENT, "CAIRN_CHECK is '%s'; it must be 0 or 1", wish);
  s->checks_setups = max_over_ranks(s->c, on);
}

void check_setup(cairn_solver *s) {
  Ctx *c = s->c;
  if (agree(c) || !s->root) return;
  check_solver(s);
  if (c->rank) return;
  if (failed(c))
    fprintf(stderr, "CAIRN_CHECK: %s\n", c->error.text);
  else
    fprintf(stderr, "CAIRN_CHECK: the setup passed %d tests; %d were skipped\n", s->check.tests, s->check.skipped);
}

int cairn_check(cairn_solver *s, cairn_check_report *report) {
  if (!s) return CAIRN_ERROR_ARGUMENT;
  solver_enter(s, "setup");
  s->check = (cairn_check_report){.level = -1, .rank = -1};
  if (!ensure_setup(s)) check_solver(s);
  if (failed(s->c)) drop_setup(s);
  if (report) *report = s->check;
  return solver_leave(s);
}
