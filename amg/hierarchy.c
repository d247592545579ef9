#include "amg/aggregation/aggregation.h"
#include "amg/aggregation/modes.h"
#include "amg/amg.h"
#include "amg/classical/classical.h"
#include "core/block_diagonal.h"
#include "core/blocks.h"
#include "core/dense.h"
#include "core/kernel.h"

KERNEL(interleave_kinds, Global first; int unknowns; Index *kind;) { a.kind[i] = (Index)((a.first + i) % a.unknowns); }

KERNEL(inherit_kinds, Csr R; const Index *fine; Index *coarse;) { a.coarse[i] = a.fine[a.R.col[start_of(a.R.row[i])]]; }

/* The sum depends on the team in its last bits, which the thresholds that use it do not see. */
TEAM_KERNEL(inherit_magnitudes, Csr R; Shape block; const double *fine; double *coarse;) {
  double sum = 0;
  EACH_ENTRY (t, p, a.R.row[a.block.rows == 1 ? i : i / a.block.rows])
    for (int e = 0; e < a.block.cols; e++) {
      const double weight = block_row(a.R, a.block, p, a.block.rows == 1 ? 0 : i % a.block.rows)[e];
      sum += weight * weight * a.fine[a.R.col[p] * a.block.cols + e];
    }
  sum = team_sum(t, sum);
  if (!t.lane) a.coarse[i] = sum;
}

#if HOST_PASS

enum { FEWEST_ROWS_PER_RANK = 1000, MERGED_ROWS_PER_RANK = 4000 };

/* What is handed from each level to the next. */
typedef struct {
  Mat *A;           /* the level's matrix, in the form that the coarsening takes */
  Index *kind;      /* which unknown of a node each scalar row is, in classical coarsening */
  Mat *const *kept; /* the prolongators that are left from an earlier matrix, or NULL */
  Vec modes;        /* in smoothed aggregation, unless the only one is the constant */
} Descent;

/* A level whose ranks have little to do moves to fewer of them. Giving P's columns their new owners does it all. */
static void gather_small_level(Mat *P, Vec *modes) {
  Space *coarse = P->halo->space;
  const Global rows = coarse->total * P->block.cols;
  int ranks = space_ranks_in_use(coarse);
  if (ranks == 1 || rows >= (Global)ranks * FEWEST_ROWS_PER_RANK) return;
  Space *merged = space_merge(coarse, (int)MAX(1, rows / MERGED_ROWS_PER_RANK));
  if (merged && modes->c) move_modes(modes, coarse, merged);
  mat_own_columns(P->c, P, merged);
  space_release(merged);
}

/* Collective. R A P, described. */
static Mat *galerkin(Mat *R, Mat *A, Mat *P) {
  Ctx *c = A->c;
  PHASE(c, "Galerkin product");
  SCOPE(scope, c);
  HELD Mat *coarse = mat_triple_product(c, R, A, P);
  if (!coarse) return NULL;
  coarse->unknowns_per_node = is_scalar(P->block) ? A->unknowns_per_node : P->block.cols;
  coarse->magnitude = NEW(c, double, own_unknowns(coarse));
  const double *fine = with_ghosts(&scope, R->halo, row_magnitudes(A), column_bytes(R));
  LAUNCH_TEAMS(c, inherit_magnitudes, own_unknowns(R), mat_team(R), R->csr, R->block, fine, coarse->magnitude);
  mat_describe(coarse);
  return mat_if_sound(c, coarse);
}

/* Collective. */
static Mat *prolongator(const Solver *s, Descent *down) {
  const Amg *amg = s->self;
  const Coarsening *how = &amg->coarsening;
  Mat *A = down->A;
  if (down->kept && *down->kept) return mat_retain(*down->kept++);
  if (how->algorithm == AGGREGATION) return pairwise_prolongator(how, A);
  if (down->modes.c) return modal_prolongator(how, A, &down->modes);
  SCOPE(scope, s->c);
  const Index *kinds = A->unknowns_per_node > 1 ? with_ghosts(&scope, A->halo, down->kind, sizeof *kinds) : NULL;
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

/* Collective. Adds a level below the last one, if that is worth it. */
static bool add_level(Solver *s, Descent *down) {
  Amg *amg = s->self;
  Ctx *c = s->c;
  Level *level = &amg->levels[amg->depth - 1];
  Global rows = all_unknowns(down->A);
  if (amg->depth == MIN(amg->max_levels, MOST_LEVELS) || rows <= MAX(amg->max_coarse_rows, fewest_rows(amg)))
    return false;
  HELD Mat *P = prolongator(s, down);
  Global coarse_rows = P ? P->halo->space->total * P->block.cols : 0;
  /* The first aggregates may have as many modes as unknowns, and still be a step on the way. */
  const bool widens = P && P->block.cols > P->block.rows;
  const double share = (double)coarse_rows / (double)(widens ? down->A->space->total * P->block.cols : rows);
  if (coarse_rows < MAX(1, fewest_rows(amg)) || share >= 1 || share > amg->coarsen_threshold) return false;
  gather_small_level(P, &down->modes);
  HELD Mat *R = mat_transpose(c, P), *fine = down->A;
  if (!(down->A = R ? galerkin(R, fine, P) : NULL)) return false;
  if (is_scalar(P->block) && fine->unknowns_per_node > 1) {
    SCOPE(scope, c);
    const Index *kinds = with_ghosts(&scope, R->halo, scope_hold(&scope, down->kind), sizeof *kinds);
    down->kind = NEW(c, Index, R->rows);
    LAUNCH(c, inherit_kinds, R->rows, R->csr, kinds, down->kind);
  }
  level->P = op_create(c, P, false), level->R = op_create(c, R, false);
  amg->levels[amg->depth++].A = op_create(c, down->A, true);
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
  Index rows = own_unknowns(level->A->A);
  bool last = l == amg->depth - 1;
  level->solves = last && is_solved_whole(s, all_unknowns(level->A->A));
  const Mat *A = level->A->A;
  const bool wide = l && amg->jacobi_above_length && A->facts.entries > amg->jacobi_above_length * all_unknowns(A);
  level->solver = wide && !level->solves ? solver_add_helper(s, &l1_jacobi_type, level->A, NULL)
                                         : solver_add(s, level->solves ? amg->coarse_solver : amg->smoother, level->A);
  if (l || amg->scaling)
    level->b = vec_create(s->c, rows, s->precision), level->x = vec_create(s->c, rows, s->precision);
  if (last) return;
  level->r = vec_create(s->c, rows, s->precision);
  op_prepare(level->A, s->entries, s->precision);
  op_prepare(level->P, s->entries, s->precision);
  op_prepare(level->R, s->entries, s->precision);
}

/* Collective. The caller's modes serve a hierarchy for the caller's matrix. */
static Vec first_modes(const Solver *s, const Mat *A) {
  const Amg *amg = s->self;
  const Vec *given = solver_modes(s);
  if (!given && is_scalar(A->block)) return (Vec){0};
  if (!given && A->block.rows > MOST_MODES)
    fail(s->c, CAIRN_ERROR_LIMIT, "with over %d unknowns per node, smoothed aggregation needs a near-null space",
         MOST_MODES);
  Vec modes = given ? vec_create_wide(s->c, given->rows, given->columns) : rigid_body_modes(A, NULL);
  if (given) vec_copy(&modes, given, 1);
  if (amg->scales.right.c) unscale_modes(&modes, &amg->scales.right);
  return modes;
}

/* Collective. */
static Descent start_descent(const Solver *s, Mat *A) {
  const Algorithm algorithm = ((const Amg *)s->self)->coarsening.algorithm;
  if (algorithm != CLASSICAL)
    return (Descent){mat_retain(A), .modes = algorithm == SMOOTHED_AGGREGATION ? first_modes(s, A) : (Vec){0}};
  Descent down = {mat_unblocked(s->c, A)};
  if (down.A && down.A->unknowns_per_node > 1)
    LAUNCH(s->c, interleave_kinds, down.A->rows, down.A->space->first, down.A->unknowns_per_node,
           down.kind = NEW(s->c, Index, down.A->rows));
  return down;
}

void hierarchy_build(Solver *s) {
  Amg *amg = s->self;
  Ctx *c = s->c;
  if (amg->coarsening.algorithm == CLASSICAL && amg->coarsening.selector >= SIZE_2)
    fail(c, CAIRN_ERROR_CONFIG, "that selector matches pairs, so it needs algorithm=AGGREGATION");
  HELD Mat *A = amg->scaling ? mat_scaled(s->op->A, amg->scaling, s->precision, &amg->scales) : mat_retain(s->op->A);
  amg->depth = 1, amg->levels[0].A = amg->scaling ? op_create(c, A, true) : s->op;
  if (agree(c) || !A) return;
  Descent down = start_descent(s, A);
  if (s->op == solver_root(s)->inner && !down.modes.c) down.kept = solver_root(s)->kept;
  for (bool more = !agree(c); more && down.A;) {
    LEVEL_PHASE(c, "level", amg->depth - 1);
    solver_report(s, (cairn_progress){0, amg->depth - 1, all_unknowns(down.A)});
    more = add_level(s, &down);
  }
  vec_free(&down.modes);
  mem_free(c, down.kind);
  mat_release(down.A);
  for (int l = 0; l < amg->depth && !agree(c); l++) equip_level(s, l);
}

void hierarchy_free(Solver *s) {
  Amg *amg = s->self;
  for (int l = amg->depth - 1; l >= 0; l--) {
    Level *level = &amg->levels[l];
    vec_free(&level->Ae);
    vec_free(&level->e);
    vec_free(&level->r);
    vec_free(&level->x);
    vec_free(&level->b);
    op_free(level->R);
    op_free(level->P);
    if (level->A != s->op) op_free(level->A);
  }
  mem_free(s->c, amg->scalars);
  scales_free(&amg->scales);
}

void hierarchy_keep(const Solver *s, Mat **kept) {
  const Amg *amg = s->self;
  const int levels = s->op != solver_root(s)->inner    ? 0
                     : amg->structure_reuse_levels < 0 ? amg->depth
                                                       : MIN(amg->structure_reuse_levels, amg->depth);
  for (int l = 0; l < levels - 1; l++) *kept++ = mat_retain(amg->levels[l].P->A);
  *kept = NULL;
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
