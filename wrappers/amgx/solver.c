#include "objects.h"

typedef struct {
  Object base;
  cairn_solver *inner;
  int64_t length; /* scalar rows of the matrix; 0 until a setup succeeds */
  AMGX_SOLVE_STATUS status;
} Solver;

AMGX_RC AMGX_solver_create(AMGX_solver_handle *slv, AMGX_resources_handle rsc, AMGX_Mode mode,
                           AMGX_config_handle cfg_solver) {
  REQUIRE(slv && cfg_solver, "the place for the solver, or its configuration, is NULL");
  *slv = NULL;
  Object *object;
  TRY(object_create(&object, sizeof(Solver), rsc, mode));
  Solver *s = (Solver *)object;
  s->status = AMGX_SOLVE_FAILED;
  int err = cairn_create_in(&s->inner, object->context, NULL);
  AMGX_RC code = solver_outcome(s->inner, err);
  if (!code) {
    cairn_set_printer(s->inner, print_text, NULL);
    code = config_apply(cfg_solver, s->inner);
  }
  if (code) {
    AMGX_solver_destroy((AMGX_solver_handle)s);
    return code;
  }
  const char *notes = cairn_get_notes(s->inner); /* an AmgX client has no call to ask for them */
  if (*notes) print_text(NULL, notes);
  *slv = (AMGX_solver_handle)s;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_solver_destroy(AMGX_solver_handle slv) {
  Solver *s = (Solver *)slv;
  REQUIRE(s, "the solver is NULL");
  cairn_destroy(s->inner);
  object_destroy(&s->base);
  return AMGX_RC_OK;
}

AMGX_RC AMGX_solver_setup(AMGX_solver_handle slv, AMGX_matrix_handle mtx) {
  Solver *s = (Solver *)slv;
  const Matrix *A = (const Matrix *)mtx;
  TRY(check_together(s, A));
  REQUIRE(A->entries, "no matrix has been uploaded");
  s->length = 0;
  TRY(solver_outcome(s->inner, cairn_set_matrix(s->inner, A->entries, NULL)));
  TRY(solver_outcome(s->inner, cairn_set_coordinates(s->inner, A->nodes, A->dimensions, A->coordinates)));
  TRY(solver_outcome(s->inner, cairn_setup(s->inner)));
  s->length = matrix_length(A);
  return AMGX_RC_OK;
}

static AMGX_SOLVE_STATUS status_of(int err) {
  if (err == 0) return AMGX_SOLVE_SUCCESS;
  if (err < 0 || err == CAIRN_BREAKDOWN) return AMGX_SOLVE_FAILED;
  return err == CAIRN_DIVERGED ? AMGX_SOLVE_DIVERGED : AMGX_SOLVE_NOT_CONVERGED;
}

static AMGX_RC solve(Solver *s, const Vector *b, const Vector *x, bool from_zero) {
  REQUIRE(s, "the solver is NULL");
  s->status = AMGX_SOLVE_FAILED;
  if (!s->length) return REFUSE(AMGX_RC_BAD_CONFIGURATION, "AMGX_solver_setup must succeed before a solve");
  TRY(check_operands(s, s->length, b, x));
  int err = (from_zero ? cairn_solve_from_zero : cairn_solve)(s->inner, b->values, x->values);
  s->status = status_of(err);
  return solver_outcome(s->inner, err);
}

AMGX_RC AMGX_solver_solve(AMGX_solver_handle slv, AMGX_vector_handle rhs, AMGX_vector_handle sol) {
  return solve((Solver *)slv, (Vector *)rhs, (Vector *)sol, false);
}

AMGX_RC AMGX_solver_solve_with_0_initial_guess(AMGX_solver_handle slv, AMGX_vector_handle rhs, AMGX_vector_handle sol) {
  return solve((Solver *)slv, (Vector *)rhs, (Vector *)sol, true);
}

AMGX_RC AMGX_solver_get_status(AMGX_solver_handle slv, AMGX_SOLVE_STATUS *st) {
  REQUIRE(slv && st, "the solver or the place for its status is NULL");
  *st = ((const Solver *)slv)->status;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_solver_get_iterations_number(AMGX_solver_handle slv, int *n) {
  REQUIRE(slv && n, "the solver or the place for its iteration count is NULL");
  *n = cairn_get_result(((const Solver *)slv)->inner)->iterations;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_solver_get_iteration_residual(AMGX_solver_handle slv, int it, int idx, double *res) {
  REQUIRE(slv && res, "the solver or the place for its residual is NULL");
  const cairn_result *result = cairn_get_result(((const Solver *)slv)->inner);
  *res = -1;
  REQUIRE(result->status != CAIRN_NOT_SOLVED && result->history, "no solve has finished");
  REQUIRE(it >= 0 && it <= result->iterations, "iteration %d is not among 0 to %d", it, result->iterations);
  REQUIRE(idx == 0, "one norm covers all components, so the component must be 0, not %d", idx);
  *res = result->history[it];
  return AMGX_RC_OK;
}
