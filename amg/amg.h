/* Algebraic multigrid, as a solver. */
#pragma once

#include "amg/coarsening.h"
#include "core/scale.h"
#include "solvers/solver.h"

C_LINKAGE_BEGIN

enum { MOST_LEVELS = 100 };
typedef enum { V_CYCLE, W_CYCLE, F_CYCLE, CG_CYCLE, FLEXIBLE_CG_CYCLE } Cycle;

typedef struct {
  Operator *A;     /* the first level's is the parent's, unless it is scaled */
  Operator *P, *R; /* from and to the next level */
  Solver *solver;  /* the smoother, or the last level's direct solver */
  bool solves;     /* it is the latter */
  Solver *krylov;  /* in a CG cycle, what visits this level */
  Vec b, x, r;
  Vec e, Ae;                 /* with error scaling */
  int64_t scaled_in, reuses; /* the root's run in which its scale was found, and how often that may still serve */
} Level;

typedef struct {
  const Node *smoother, *coarse_solver;
  int scaling, cycle, presweeps, postsweeps, finest_sweeps, coarsest_sweeps;
  int jacobi_above_length, intensive_smoothing, cycle_iters, error_scaling, scaling_smoother_steps, reuse_scale,
      structure_reuse_levels;
  int max_levels, max_coarse_rows, min_coarse_rows, dense_lu_num_rows, dense_lu_max_rows, print_grid_stats;
  double coarsen_threshold;
  Coarsening coarsening;
  double *scalars; /* of the error scaling */
  Scales scales;   /* with scaling; the first level then has b and x of its own */
  int depth;
  Level levels[MOST_LEVELS];
} Amg;

extern const SolverType amg_type;

/* The method's setup and its cycles. */
void cycle_prepare(Solver *s);
void cycle_apply(Solver *s, Apply apply);
/* Collective. Builds the levels and their solvers. */
void hierarchy_build(Solver *s);
void hierarchy_free(Solver *s);
/* Fills `kept` with new references to the prolongators that are to serve the next matrix, and ends it with NULL. */
void hierarchy_keep(const Solver *s, Mat **kept);
/* Collective. Covers the pattern and values of every level's matrix and prolongator. */
uint64_t hierarchy_checksum(const Solver *s);

/* The sweeps of a smoothing step on a level, where the others have `usual`. */
static inline int sweeps_on(const Amg *amg, int level, int usual) {
  if (!level && usual && amg->finest_sweeps >= 0) return amg->finest_sweeps;
  return usual && amg->intensive_smoothing ? usual + level - 1 : usual;
}

C_LINKAGE_END
