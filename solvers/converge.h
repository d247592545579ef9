/* Runs a solver until its test holds for the residual recomputed from the matrix itself, or until it is clear that it
 * will not. */
#pragma once

#include "solvers/null_space.h"
#include "solvers/solver.h"

C_LINKAGE_BEGIN

typedef struct {
  const Operator *exact; /* a plain one */
  const Vec *b;
  Vec *x; /* ends as the best iterate */
  bool zero_guess;
  int max_iters;
  const NullSpace *null; /* if set, x is kept free of it, and b is so already */
} Problem;

/* Starts zeroed. A later run on the same b goes on from it. */
typedef struct {
  cairn_status status;
  int iterations;
  bool passed;  /* the test holds, if not by the factor `oversolve` */
  bool drifted; /* the recurrence of the last run lost touch with the true residual */
  double rhs_norm, residual;
  double *history; /* iterations + 1 norms; mem_free it */
  size_t capacity;
} Record;

static inline bool is_setback(cairn_status status) {
  return status == CAIRN_STAGNATED || status == CAIRN_DIVERGED || status == CAIRN_BREAKDOWN;
}
static inline bool is_settled(cairn_status status) {
  return status == CAIRN_CONVERGED || status == CAIRN_ROUNDING_LIMIT;
}

/* Collective. `record` may be NULL. */
void converge(Solver *s, const Problem *problem, Record *record);

/* Collective. solver_apply with no test. */
void solver_iterate(Solver *s, Apply apply);

C_LINKAGE_END
