/* One solve, in PETSc's terms: tolerances, monitors and converged reasons. */
#include <limits.h>

#include "ksp.h"

/* A tolerance such as 1e-20 means "as far as it goes", which counts as success from here down. */
static const double LARGEST_USEFUL_RESIDUAL = 1e-4;

typedef enum {
  PLAIN_TEST,     /* norm(r) <= max(rtol norm(b), atol) */
  THRESHOLD_TEST, /* PETSc's own, with a threshold that depends on the first residual */
  CUSTOM_TEST,
  NO_TEST
} Test;

typedef struct {
  KSP ksp;
  Test test;
  PetscReal rhs_norm;
  PetscErrorCode error; /* of a monitor or test */
} Watch;

static const KSPConvergedDefaultCtx *default_test_of(KSP ksp) {
  return ksp->converged == KSPConvergedDefault ? ksp->cnvP : NULL;
}

static Test test_of(KSP ksp) {
  const KSPConvergedDefaultCtx *test = default_test_of(ksp);
  if (!test) return CUSTOM_TEST;
  if (ksp->normtype == KSP_NORM_NONE) return NO_TEST;
  return test->initialrtol || test->mininitialrtol ? THRESHOLD_TEST : PLAIN_TEST;
}

static PetscErrorCode pass_test(const Watch *watch, cairn_solver *solver) {
  KSP ksp = watch->ksp;
  const PetscBool plain = watch->test == PLAIN_TEST, threshold = watch->test == THRESHOLD_TEST;
  char text[512];
  PetscFunctionBegin;
  snprintf(text, sizeof text,
           "monitor_residual=1; convergence=RELATIVE_RHS; norm=L2; tolerance=%.17g; absolute_tolerance=%.17g; "
           "rel_div_tolerance=%.17g; max_iters=%d",
           plain ? ksp->rtol : 0, plain ? ksp->abstol : (threshold ? ksp->ttol : 0),
           plain || threshold ? PetscMin(ksp->divtol, 1e300) : -1, (int)PetscMin(ksp->max_it, INT_MAX));
  for (char *at = text; (at = strchr(at, ','));) *at = '.'; /* the program's locale may write a decimal comma */
  CALL_SOLVER(solver, cairn_configure(solver, text, CAIRN_DIALECT_CAIRN));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode test_iteration(KSP ksp) {
  return (*ksp->converged)(ksp, ksp->its, ksp->rnorm, &ksp->reason, ksp->cnvP);
}

/* Iteration 0, of which Cairn tells no monitor. */
static PetscErrorCode start_watching(Watch *watch) {
  KSP ksp = watch->ksp;
  PetscFunctionBegin;
  PetscCall(VecNorm(ksp->vec_rhs, NORM_2, &watch->rhs_norm));
  ksp->rnorm = watch->rhs_norm;
  if (!ksp->guess_zero) {
    Vec residual;
    PetscCall(KSPBuildResidual(ksp, NULL, NULL, &residual));
    PetscCall(VecNorm(residual, NORM_2, &ksp->rnorm));
    PetscCall(VecDestroy(&residual));
  }
  PetscCall(KSPMonitor(ksp, 0, ksp->rnorm));
  if (watch->test != PLAIN_TEST) PetscCall(test_iteration(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Monitors run one iteration behind, so that their last call can have the true residual and the answer. */
static int watch_iteration(void *user, const cairn_progress *progress) {
  Watch *watch = user;
  KSP ksp = watch->ksp;
  if (!progress->solving) return 0;
  if (ksp->its) watch->error = KSPMonitor(ksp, ksp->its, ksp->rnorm);
  ksp->its = progress->step, ksp->rnorm = progress->relative_residual * watch->rhs_norm;
  if (!watch->error && watch->test == CUSTOM_TEST) watch->error = test_iteration(ksp);
  return watch->error || ksp->reason;
}

/* While Cairn iterates, x is its own. A monitor that asks for it gets NaN, which misleads less than a stale vector. */
static PetscErrorCode build_unknown_solution(KSP ksp, Vec given, Vec *solution) {
  PetscFunctionBegin;
  if (!given && !ksp->nwork) PetscCall(KSPSetWorkVecs(ksp, 1));
  if (!given) given = ksp->work[0];
  PetscCall(fill_vector(given, NAN));
  if (solution) *solution = given;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static KSPConvergedReason reason_of(const Watch *watch, const cairn_result *result) {
  KSP ksp = watch->ksp;
  const KSPConvergedDefaultCtx *test = default_test_of(ksp);
  switch (result->status) {
    case CAIRN_CONVERGED: return result->residual <= ksp->abstol ? KSP_CONVERGED_ATOL : KSP_CONVERGED_RTOL;
    case CAIRN_ROUNDING_LIMIT:
      return result->relative_residual < LARGEST_USEFUL_RESIDUAL ? KSP_CONVERGED_HAPPY_BREAKDOWN
                                                                 : KSP_DIVERGED_BREAKDOWN;
    case CAIRN_ITERATION_LIMIT:
      return watch->test == NO_TEST || (test && test->convmaxits) ? KSP_CONVERGED_ITS : KSP_DIVERGED_ITS;
    case CAIRN_DIVERGED: return KSP_DIVERGED_DTOL;
    case CAIRN_STOPPED: return ksp->reason;
    default: return KSP_DIVERGED_BREAKDOWN;
  }
}

static PetscErrorCode record_outcome(const Watch *watch, const cairn_result *result) {
  KSP ksp = watch->ksp;
  PetscFunctionBegin;
  ksp->its = result->iterations, ksp->rnorm = result->residual;
  if (watch->test == PLAIN_TEST) ksp->rnorm0 = ksp->guess_zero ? result->history[0] : result->rhs_norm;
  for (int k = 0; k <= result->iterations; k++) PetscCall(KSPLogResidualHistory(ksp, result->history[k]));
  if (ksp->its) PetscCall(KSPMonitor(ksp, ksp->its, ksp->rnorm));
  ksp->reason = reason_of(watch, result);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode run(Watch *watch, Engine *engine, PetscBool watched, int *cairn_code) {
  KSP ksp = watch->ksp;
  PetscFunctionBegin;
  cairn_set_monitor(engine->solver, watched ? watch_iteration : NULL, watch);
  ksp->ops->buildsolution = build_unknown_solution;
  const PetscErrorCode error =
      engine_run(engine, ksp->guess_zero ? cairn_solve_from_zero : cairn_solve, ksp->vec_rhs, ksp->vec_sol, cairn_code);
  ksp->ops->buildsolution = KSPBuildSolutionDefault;
  cairn_set_monitor(engine->solver, NULL, NULL);
  PetscCall(error);
  PetscCall(watch->error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode give_up_on_values(KSP ksp, const char *cause) {
  PetscFunctionBegin;
  REQUIRE(!ksp->errorifnotconverged, PETSC_ERR_NOT_CONVERGED, "Cairn: %s", cause);
  PetscCall(PetscInfo(ksp, "Cairn: %s\n", cause));
  ksp->reason = KSP_DIVERGED_NANORINF, ksp->rnorm = NAN;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode solve_for_ksp(KSP ksp, Engine *engine) {
  cairn_solver *solver = engine->solver;
  Watch watch = {ksp, test_of(ksp)};
  int code;
  PetscFunctionBegin;
  ksp->its = 0, ksp->rnorm = 0, ksp->reason = solver ? KSP_CONVERGED_ITERATING : KSP_CONVERGED_ATOL;
  if (*engine->refusal) PetscCall(give_up_on_values(ksp, engine->refusal));
  if (ksp->reason) PetscFunctionReturn(PETSC_SUCCESS);
  REQUIRE(!ksp->transpose_solve || engine->symmetric, PETSC_ERR_SUP,
          "Cairn cannot solve with the transpose of an unsymmetric matrix; try -ksp_use_explicittranspose");

  /* A program may give a monitor to one rank alone, but all must take part in watching. */
  int watched = ksp->numbermonitors || watch.test == THRESHOLD_TEST || watch.test == CUSTOM_TEST;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &watched, 1, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)ksp)));
  if (watched) PetscCall(start_watching(&watch));
  if (ksp->reason) PetscFunctionReturn(KSPLogResidualHistory(ksp, ksp->rnorm));

  PetscCall(pass_test(&watch, solver));
  PetscCall(run(&watch, engine, watched, &code));
  /* The solver is set up, so a bad argument can only be a bad value in b or x. */
  if (code == CAIRN_ERROR_ARGUMENT) PetscFunctionReturn(give_up_on_values(ksp, cairn_message(solver)));
  CALL_SOLVER(solver, PetscMin(code, 0));
  if (code) PetscCall(PetscInfo(ksp, "Cairn: %s\n", cairn_message(solver)));
  PetscCall(record_outcome(&watch, cairn_get_result(solver)));
  PetscFunctionReturn(PETSC_SUCCESS);
}
