#include "amg/aggregation/aggregation.h"
#include "amg/amg.h"
#include "amg/classical/classical.h"
#include "core/dense.h"
#include "core/kernel.h"

KERNEL(interleave_kinds, Global first; int unknowns; Index *kind;) { a.kind[i] = (Index)((a.first + i) % a.unknowns); }

KERNEL(inherit_kinds, Csr R; const Index *fine; Index *coarse;) { a.coarse[i] = a.fine[a.R.col[start_of(a.R.row[i])]]; }

/* The sum depends on the team in its last bits, which the thresholds that use it do not see. */
TEAM_KERNEL(inherit_magnitudes, Csr R; const double *fine; double *coarse;) {
  double sum = 0;
  EACH_ENTRY (t, p, a.R.row[i]) sum += a.R.val[p] * a.R.val[p] * a.fine[a.R.col[p]];
  sum = team_sum(t, sum);
  if (!t.lane) a.coarse[i] = sum;
}

#if HOST_PASS

enum { FEWEST_ROWS_PER_RANK = 1000, MERGED_ROWS_PER_RANK = 4000 };

/* Collective. The owned part of an array, ghosted for this halo. On one rank that is the array itself. */
static const void *with_ghosts(Scope *scope, const Halo *halo, const void *owned, size_t item_bytes) {
  if (scope->c->size == 1) return owned;
  void *ghosted = scope_ghosted(scope, halo, item_bytes, false);
  mem_copy(scope->c, ghosted, owned, item_bytes * halo->numbering.n);
  halo_exchange(halo, ghosted, item_bytes);
  return ghosted;
}

/* A level whose ranks have little to do moves to fewer of them. Giving P's columns their new owners does it all. */
static void gather_small_level(Mat *P) {
  Space *coarse = P->halo->space;
  int ranks = space_ranks_in_use(coarse);
  if (ranks == 1 || coarse->total >= (Global)ranks * FEWEST_ROWS_PER_RANK) return;
  Space *merged = space_merge(coarse, (int)MAX(1, coarse->total / MERGED_ROWS_PER_RANK));
  mat_own_columns(P->c, P, merged);
  space_release(merged);
}

/* Collective. R A P, described. */
static Mat *galerkin(Mat *R, Mat *A, Mat *P) {
  Ctx *c = A->c;
  PHASE(c, "Galerkin product");
  SCOPE(scope, c);
  HELD Mat *AP = mat_multiply(c, A, P, false), *coarse = mat_multiply(c, R, AP, true);
  mat_release_at(&AP);
  if (!coarse) return NULL;
  coarse->symmetric = A->symmetric, coarse->unknowns_per_node = A->unknowns_per_node;
  coarse->magnitude = NEW(c, double, coarse->rows);
  const double *fine = with_ghosts(&scope, R->halo, A->magnitude ? A->magnitude : A->facts.l1, sizeof *fine);
  LAUNCH_TEAMS(c, inherit_magnitudes, R->rows, mat_team(R), R->csr, fine, coarse->magnitude);
  mat_describe(coarse);
  return mat_if_sound(c, coarse);
}

/* Collective. */
static Mat *prolongator(const Solver *s, Mat *A, const Index *kinds) {
  const Amg *amg = s->self;
  const Coarsening *how = &amg->coarsening;
  SCOPE(scope, s->c);
  Strength strength;
  HELD Mat *S = find_strong(&scope, how, A, kinds, &strength);
  if (agree(s->c) || !S) return NULL;
  if (how->algorithm == SMOOTHED_AGGREGATION) return smoothed_prolongator(how, strength, S, s->entries == HALF);
  return classical_prolongator(how, A, strength, S, amg->depth <= how->aggressive_levels, s->entries == HALF);
}

static bool has_dense_solver(const Amg *amg) {
  return amg->coarse_solver && amg->coarse_solver->method == &dense_lu_type.method;
}

/* AmgX's lower bound on the size of a level. */
static int fewest_rows(const Amg *amg) {
  return has_dense_solver(amg) && amg->dense_lu_num_rows > 0 ? amg->dense_lu_num_rows : amg->min_coarse_rows;
}

/* Collective. Adds a level below the last one, if that is worth it. *kind is replaced by the new level's. */
static bool add_level(Solver *s, Index **kind) {
  Amg *amg = s->self;
  Ctx *c = s->c;
  Level *level = &amg->levels[amg->depth - 1];
  Mat *A = level->A->A;
  Global rows = A->space->total;
  if (amg->depth == MIN(amg->max_levels, MOST_LEVELS) || rows <= MAX(amg->max_coarse_rows, fewest_rows(amg)))
    return false;
  SCOPE(scope, c);
  const Index *kinds = A->unknowns_per_node > 1 ? with_ghosts(&scope, A->halo, *kind, sizeof **kind) : NULL;
  HELD Mat *P = prolongator(s, A, kinds);
  Global coarse_rows = P ? P->halo->space->total : 0;
  if (coarse_rows < MAX(1, fewest_rows(amg)) || coarse_rows == rows ||
      (double)coarse_rows > amg->coarsen_threshold * (double)rows)
    return false;
  gather_small_level(P);
  HELD Mat *R = mat_transpose(c, P), *coarse = R ? galerkin(R, A, P) : NULL;
  if (!coarse) return false;
  if (A->unknowns_per_node > 1) {
    kinds = with_ghosts(&scope, R->halo, scope_hold(&scope, *kind), sizeof **kind);
    *kind = NEW(c, Index, R->rows);
    LAUNCH(c, inherit_kinds, R->rows, R->csr, kinds, *kind);
  }
  level->P = op_create(c, P, false), level->R = op_create(c, R, false);
  amg->levels[amg->depth++].A = op_create(c, coarse, true);
  return !agree(c);
}

/* A last level that is too large to invert, because coarsening stalled or was capped, is relaxed instead. */
static bool is_solved_whole(const Solver *s, Global rows) {
  const Amg *amg = s->self;
  int usual = node_is_amgx(s->node) ? MOST_DENSE_ROWS / 4 : 512;
  int most = amg->dense_lu_max_rows > 0 ? amg->dense_lu_max_rows
                                        : MAX(usual, MAX(amg->max_coarse_rows, amg->dense_lu_num_rows));
  return amg->coarse_solver && (!has_dense_solver(amg) || rows <= MIN(most, MOST_DENSE_ROWS));
}

static void equip_level(Solver *s, int l) {
  Amg *amg = s->self;
  Level *level = &amg->levels[l];
  LEVEL_PHASE(s->c, "smoother", l);
  Index rows = level->A->A->rows;
  bool last = l == amg->depth - 1;
  level->solves = last && is_solved_whole(s, level->A->A->space->total);
  level->solver = solver_add(s, level->solves ? amg->coarse_solver : amg->smoother, level->A);
  if (l || amg->scaling)
    level->b = vec_create(s->c, rows, s->precision), level->x = vec_create(s->c, rows, s->precision);
  if (last) return;
  level->r = vec_create(s->c, rows, s->precision);
  op_prepare(level->A, s->entries, s->precision);
  op_prepare(level->P, s->entries, s->precision);
  op_prepare(level->R, s->entries, s->precision);
}

/* Collective. */
static Operator *scaled_operator(Solver *s) {
  Amg *amg = s->self;
  HELD_VEC Vec weight = vec_create(s->c, s->op->A->rows, DOUBLE);
  HELD Mat *scaled = mat_scaled(s->op->A, amg->scaling, weight.data);
  amg->weight = solver_vector(s);
  vec_copy(&amg->weight, &weight, 1);
  return op_create(s->c, scaled, true);
}

void hierarchy_build(Solver *s) {
  Amg *amg = s->self;
  Ctx *c = s->c;
  const Mat *A = s->op->A;
  amg->depth = 1, amg->levels[0].A = amg->scaling ? scaled_operator(s) : s->op;
  Index *kind = A->unknowns_per_node > 1 ? NEW(c, Index, A->rows) : NULL;
  if (kind) LAUNCH(c, interleave_kinds, A->rows, A->space->first, A->unknowns_per_node, kind);
  for (bool more = !agree(c); more;) {
    LEVEL_PHASE(c, "level", amg->depth - 1);
    solver_report(s, (cairn_progress){0, amg->depth - 1, amg->levels[amg->depth - 1].A->A->space->total});
    more = add_level(s, &kind);
  }
  mem_free(c, kind);
  for (int l = 0; l < amg->depth && !agree(c); l++) equip_level(s, l);
}

void hierarchy_free(Solver *s) {
  Amg *amg = s->self;
  for (int l = amg->depth - 1; l >= 0; l--) {
    Level *level = &amg->levels[l];
    vec_free(&level->r);
    vec_free(&level->x);
    vec_free(&level->b);
    op_free(level->R);
    op_free(level->P);
    if (level->A != s->op) op_free(level->A);
  }
  vec_free(&amg->weight);
}

uint64_t hierarchy_checksum(const Solver *s) {
  const Amg *amg = s->self;
  uint64_t sum = 0;
  for (const Level *level = amg->levels; level < amg->levels + amg->depth; level++) {
    sum = hash64(sum + mat_checksum(level->A->A));
    if (level->P) sum = hash64(sum + mat_checksum(level->P->A));
  }
  return sum;
}

#endif
