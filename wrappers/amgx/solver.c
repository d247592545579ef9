#include <string.h>

#include "objects.h"

enum { TOLERANCES = 2 };
static const char *const tolerance_paths[TOLERANCES] = {"solver.tolerance", "solver.alt_rel_tolerance"};

typedef struct {
  Object base;
  Config *config;
  cairn_settings *settings;     /* the configuration as it was when the solver was made */
  cairn_solver *inner;          /* in the context of its matrix */
  char *tolerances[TOLERANCES]; /* in force, where the configuration has changed them since */
  Matrix *A;                    /* NULL unless the last setup succeeded */
  int64_t version;              /* of that matrix, then */
  AMGX_SOLVE_STATUS status;
  char *said; /* the lines that it has printed once */
} Solver;

static AMGX_RC solver_outcome(const Solver *s, int err) { return outcome(s, err, cairn_message(s->inner)); }

/* An AmgX client has no call to ask for notes, and may set up and solve thousands of times. */
static void say_once(Solver *s, const char *lines) {
  for (size_t length; *lines; lines += length) {
    const char *said = s->said ? s->said : "";
    length = strcspn(lines, "\n");
    length += lines[length] == '\n';
    char *longer;
    if (memmem(said, strlen(said), lines, length) || asprintf(&longer, "%s%.*s", said, (int)length, lines) < 0)
      continue;
    announce(s, "%.*s", (int)length, lines);
    free(s->said);
    s->said = longer;
  }
}

static void drop_inner(Solver *s) {
  cairn_destroy(s->inner);
  s->inner = NULL;
  for (int k = 0; k < TOLERANCES; k++) free(s->tolerances[k]), s->tolerances[k] = NULL;
}

/* Collective. */
static AMGX_RC make_inner(Solver *s, cairn_context *context) {
  drop_inner(s);
  int err = cairn_create_in(&s->inner, context, NULL);
  if (!err) err = cairn_use_settings(s->inner, s->settings);
  const AMGX_RC code = solver_outcome(s, err);
  if (code) drop_inner(s);
  cairn_set_printer(s->inner, print_text, NULL);
  say_once(s, cairn_get_notes(s->inner));
  return code;
}

AMGX_RC AMGX_solver_create(AMGX_solver_handle *slv, AMGX_resources_handle rsc, AMGX_Mode mode,
                           AMGX_config_handle cfg_solver) {
  if (slv) *slv = NULL;
  REQUIRE(rsc, slv && cfg_solver, "the place for the solver, or its configuration, is NULL");
  Object *object;
  TRY(object_create(&object, sizeof(Solver), rsc, mode));
  Solver *s = (Solver *)object;
  s->status = AMGX_SOLVE_FAILED, s->config = config_retain(cfg_solver);
  const int err = cairn_settings_create(&s->settings, s->config->settings, NULL, NULL);
  AMGX_RC code = outcome(s, err, cairn_settings_message(s->settings));
  if (!code) code = make_inner(s, object->context);
  if (code)
    AMGX_solver_destroy((AMGX_solver_handle)s);
  else
    *slv = (AMGX_solver_handle)s;
  return code;
}

AMGX_RC AMGX_solver_destroy(AMGX_solver_handle slv) {
  Solver *s = (Solver *)slv;
  REQUIRE(NULL, s, "the solver is NULL");
  drop_inner(s);
  matrix_release(s->A);
  cairn_settings_free(s->settings);
  config_release(s->config);
  free(s->said);
  object_destroy(&s->base);
  return AMGX_RC_OK;
}

/* Collective. In AmgX it is the solver's configuration that says how the blocks were laid out. */
static AMGX_RC apply_block_format(const Solver *s, Matrix *A) {
  const cairn_parts *parts = parts_of(A);
  const bool turn = A->from_client && parts->block_size > 1 && !parts->column_major &&
                    setting_is(s->settings, "block_format", "COL_MAJOR");
  return on_any_rank(A->context, turn) ? matrix_update(A, NULL, NULL, true) : AMGX_RC_OK;
}

/* Collective. */
static AMGX_RC build(Solver *s, Matrix *A, cairn_matrix *entries) {
  if (cairn_get_context(s->inner) != A->context) TRY(make_inner(s, A->context));
  TRY(apply_block_format(s, A));
  TRY(solver_outcome(s, cairn_set_matrix(s->inner, entries, NULL)));
  TRY(solver_outcome(s, cairn_set_coordinates(s->inner, A->nodes, A->dimensions, A->coordinates)));
  TRY(solver_outcome(s, cairn_setup(s->inner)));
  say_once(s, cairn_get_notes(s->inner));
  return AMGX_RC_OK;
}

AMGX_RC AMGX_solver_setup(AMGX_solver_handle slv, AMGX_matrix_handle mtx) {
  Solver *s = (Solver *)slv;
  Matrix *A = (Matrix *)mtx;
  REQUIRE(s, go_together(s, A), NOT_TOGETHER);
  cairn_matrix *entries;
  AMGX_RC code = matrix_entries(A, &entries);
  if (!code) code = build(s, A, entries);
  Matrix *earlier = s->A;
  s->A = code ? NULL : A, s->version = A->version;
  if (s->A) A->references++;
  matrix_release(earlier);
  return code;
}

AMGX_RC AMGX_solver_resetup(AMGX_solver_handle slv, AMGX_matrix_handle mtx) {
  const Solver *s = (const Solver *)slv;
  if (s && s->A && mtx && s->A != (Matrix *)mtx)
    return REFUSE(s, AMGX_RC_UNKNOWN, "a resetup takes the matrix of the last setup; call AMGX_solver_setup instead");
  return AMGX_solver_setup(slv, mtx);
}

/* Collective. AmgX reads the tolerances anew for each solve, and clients change them in the configuration. */
static AMGX_RC follow_tolerances(Solver *s) {
  for (int k = 0; k < TOLERANCES; k++) {
    const char *path = tolerance_paths[k], *wanted = cairn_settings_value(s->config->settings, path);
    if (!strcmp(wanted, s->tolerances[k] ? s->tolerances[k] : cairn_settings_value(s->settings, path))) continue;
    char text[128];
    snprintf(text, sizeof text, "%s=%s", path, wanted);
    TRY(solver_outcome(s, cairn_configure(s->inner, text, CAIRN_DIALECT_CAIRN)));
    free(s->tolerances[k]);
    if (!(s->tolerances[k] = strdup(wanted))) return OUT_OF_MEMORY(s);
  }
  return AMGX_RC_OK;
}

static AMGX_SOLVE_STATUS status_of(int err) {
  if (err == 0) return AMGX_SOLVE_SUCCESS;
  if (err < 0 || err == CAIRN_BREAKDOWN) return AMGX_SOLVE_FAILED;
  return err == CAIRN_DIVERGED ? AMGX_SOLVE_DIVERGED : AMGX_SOLVE_NOT_CONVERGED;
}

/* What AmgX's four statuses cannot tell. */
static void explain_ending(Solver *s, int err) {
  const cairn_status status = cairn_get_result(s->inner)->status;
  if (err > 0 && status != CAIRN_ITERATION_LIMIT)
    announce(s, "Cairn warning: %s\n", cairn_message(s->inner));
  else if (status == CAIRN_ROUNDING_LIMIT)
    say_once(s, "Cairn warning: the tolerance is out of reach, so a solve ended at the level of rounding.\n");
  else if (status == CAIRN_UNCHECKED)
    say_once(s, "With monitor_residual=0, success means only that the residual did not grow.\n");
  say_once(s, cairn_get_notes(s->inner));
}

static AMGX_RC solve(Solver *s, const Vector *b, const Vector *x, bool from_zero) {
  REQUIRE(NULL, s, "the solver is NULL");
  s->status = AMGX_SOLVE_FAILED;
  Matrix *A = s->A;
  if (!A) return REFUSE(s, AMGX_RC_BAD_CONFIGURATION, "AMGX_solver_setup must succeed before a solve");
  /* AmgX's solver shares its matrix, and so solves with the latest entries even without a new setup. */
  if (s->version != A->version) TRY(AMGX_solver_setup((AMGX_solver_handle)s, (AMGX_matrix_handle)A));
  TRY(check_operands(s->A, b, x));
  TRY(follow_tolerances(s));
  int err = (from_zero ? cairn_solve_from_zero : cairn_solve)(s->inner, b->values, x->values);
  /* A tolerance that was changed reaches Cairn in its own dialect, where one out of reach is a failure. */
  if (err == CAIRN_ROUNDING_LIMIT && cairn_get_result(s->inner)->relative_residual < 1e-4) err = 0;
  s->status = status_of(err);
  explain_ending(s, err);
  return solver_outcome(s, err);
}

AMGX_RC AMGX_solver_solve(AMGX_solver_handle slv, AMGX_vector_handle rhs, AMGX_vector_handle sol) {
  return solve((Solver *)slv, (Vector *)rhs, (Vector *)sol, false);
}

AMGX_RC AMGX_solver_solve_with_0_initial_guess(AMGX_solver_handle slv, AMGX_vector_handle rhs, AMGX_vector_handle sol) {
  return solve((Solver *)slv, (Vector *)rhs, (Vector *)sol, true);
}

AMGX_RC AMGX_solver_get_status(AMGX_solver_handle slv, AMGX_SOLVE_STATUS *st) {
  if (st) *st = slv ? ((const Solver *)slv)->status : AMGX_SOLVE_FAILED;
  REQUIRE(slv, slv && st, "the solver or the place for its status is NULL");
  return AMGX_RC_OK;
}

AMGX_RC AMGX_solver_get_iterations_number(AMGX_solver_handle slv, int *n) {
  REQUIRE(slv, slv && n, "the solver or the place for its iteration count is NULL");
  const cairn_result *result = cairn_get_result(((const Solver *)slv)->inner);
  *n = result ? result->iterations : 0;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_solver_get_iteration_residual(AMGX_solver_handle slv, int it, int idx, double *res) {
  const Solver *s = (const Solver *)slv;
  REQUIRE(s, s && res, "the solver or the place for its residual is NULL");
  const cairn_result *result = cairn_get_result(s->inner);
  *res = -1;
  REQUIRE(s, result && result->status != CAIRN_NOT_SOLVED && result->history, "no solve has finished");
  REQUIRE(s, it >= 0 && it <= result->iterations, "iteration %d is not among 0 to %d", it, result->iterations);
  const int components = s->A ? parts_of(s->A)->block_size : 1;
  REQUIRE(s, idx >= 0 && idx < components, "component %d is not among 0 to %d", idx, components - 1);
  *res = result->history[it];
  return AMGX_RC_OK;
}

static double chosen_norm(const Solver *s, cairn_norms norms) {
  if (setting_is(s->settings, "solver.norm", "L2")) return norms.l2;
  return setting_is(s->settings, "solver.norm", "LMAX") ? norms.largest : norms.l1;
}

AMGX_RC AMGX_solver_calculate_residual_norm(AMGX_solver_handle solver, AMGX_matrix_handle mtx, AMGX_vector_handle rhs,
                                            AMGX_vector_handle x, void *norm_vector) {
  const Solver *s = (const Solver *)solver;
  Matrix *A = (Matrix *)mtx;
  const Vector *b = (const Vector *)rhs, *guess = (const Vector *)x;
  REQUIRE(s, go_together(s, A), NOT_TOGETHER);
  cairn_matrix *entries;
  TRY(matrix_entries(A, &entries));
  Fault fault = {0};
  expect_fitting(&fault, A, b);
  expect_fitting(&fault, A, guess);
  EXPECT(&fault, norm_vector, "the place for the norms is NULL");
  TRY(settle(s, A->context, fault));
  TRY(apply_block_format(s, A));
  const int count = setting_number(s->settings, "solver.use_scalar_norm") ? 1 : parts_of(A)->block_size;
  cairn_norms norms[count];
  TRY(context_outcome(s, A->context, cairn_matrix_residual(entries, b->values, guess->values, count, norms)));
  for (int k = 0; k < count; k++) store_real(norm_vector, vector_value_size(&s->base), k, chosen_norm(s, norms[k]));
  return AMGX_RC_OK;
}
