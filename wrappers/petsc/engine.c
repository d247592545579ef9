#include "engine.h"

static PetscLogEvent events[EVENTS];

PetscErrorCode register_events(void) {
  static const char *const names[EVENTS] = {"CairnImport", "CairnSetUp", "CairnApply", "CairnSolve"};
  PetscFunctionBegin;
  for (int k = 0; k < EVENTS; k++)
    PetscCall(PetscLogEventRegister(names[k], k == EVENT_SOLVE ? KSP_CLASSID : PC_CLASSID, &events[k]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Cairn's arithmetic may overflow on purpose or in lanes that it discards, so -fp_trap is suspended inside it. */
static PetscErrorCode begin(const Engine *engine, Event event) {
  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(events[event], engine->owner, 0, 0, 0));
  PetscCall(PetscFPTrapPush(PETSC_FP_TRAP_OFF));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode end(const Engine *engine, Event event) {
  PetscFunctionBegin;
  PetscCall(PetscFPTrapPop());
  PetscCall(PetscLogEventEnd(events[event], engine->owner, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void discard_solver(Engine *engine) {
  cairn_destroy(engine->solver);
  engine->solver = NULL, engine->refusal[0] = 0;
}

PetscErrorCode engine_configure(Engine *engine, const Settings *settings) {
  PetscFunctionBegin;
  if (strcmp(settings->file, engine->settings.file) != 0 || strcmp(settings->text, engine->settings.text) != 0)
    discard_solver(engine);
  engine->settings = *settings;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode engine_set_coordinates(Engine *engine, PetscInt dimensions, PetscInt nodes,
                                      const PetscReal *coordinates) {
  PetscFunctionBegin;
  PetscCall(PetscFree(engine->coordinates));
  engine->nodes = engine->dimensions = 0;
  if (nodes && !coordinates) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(nodes * dimensions, &engine->coordinates));
  PetscCall(PetscArraycpy(engine->coordinates, coordinates, nodes * dimensions));
  engine->nodes = nodes, engine->dimensions = dimensions;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int apply_settings(const Engine *engine) {
  cairn_solver *s = engine->solver;
  const Settings *settings = &engine->settings;
  int code = *settings->file ? cairn_configure_file(s, settings->file, CAIRN_DIALECT_DETECT) : 0;
  if (!code) code = cairn_configure(s, settings->text, CAIRN_DIALECT_CAIRN);
  if (code || !engine->one_cycle) return code;
  /* The cycle must be linear. A stationary root has no preconditioner, and is the cycle itself. */
  code = cairn_configure(s, "precision=DOUBLE, preconditioner.precision=DOUBLE", CAIRN_DIALECT_CAIRN);
  return code == CAIRN_ERROR_CONFIG ? cairn_configure(s, "precision=DOUBLE", CAIRN_DIALECT_CAIRN) : code;
}

static PetscErrorCode start_solver(Engine *engine, Mat like) {
  char message[1024];
  PetscFunctionBegin;
  PetscCall(create_solver(PetscObjectComm(engine->owner), like, &engine->solver));
  const int code = apply_settings(engine);
  PetscCall(PetscStrncpy(message, cairn_message(engine->solver), sizeof message));
  if (code) discard_solver(engine);
  CALL_CAIRN(code, message);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode pass_matrices(Engine *engine, Mat A, Mat approximation) {
  cairn_context *context = cairn_get_context(engine->solver);
  cairn_matrix *exact, *inner = NULL;
  cairn_matrix_info info = {0};
  PetscErrorCode error = PETSC_SUCCESS;
  PetscFunctionBegin;
  PetscCall(import_matrix(context, A, &exact));
  if (exact && approximation != A) error = import_matrix(context, approximation, &inner);
  const PetscBool taken = exact && (inner || approximation == A);
  snprintf(engine->refusal, sizeof engine->refusal, "%s", taken ? "" : cairn_context_message(context));
  const int code = taken ? cairn_set_matrix(engine->solver, exact, inner) : 0;
  cairn_matrix_describe(exact, &info);
  engine->symmetric = info.symmetric != 0;
  cairn_matrix_release(inner);
  cairn_matrix_release(exact);
  PetscCall(error);
  CALL_SOLVER(engine->solver, code);
  if (!taken) PetscCall(PetscInfo(engine->owner, "Cairn: %s\n", engine->refusal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Some callers, fieldsplit among them, repeat a node's coordinates for each of its unknowns. */
static PetscErrorCode pass_coordinates(Engine *engine, Mat A) {
  const PetscInt dimensions = engine->dimensions;
  PetscInt rows, block_size;
  PetscFunctionBegin;
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  PetscCall(MatGetBlockSize(A, &block_size));
  if (engine->nodes == rows && block_size > 1) {
    engine->nodes /= block_size;
    for (PetscInt k = 0; k < engine->nodes * dimensions; k++)
      engine->coordinates[k] = engine->coordinates[k / dimensions * block_size * dimensions + k % dimensions];
  }
  CALL_SOLVER(engine->solver,
              cairn_set_coordinates(engine->solver, engine->nodes, (int)dimensions, engine->coordinates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc does not check a null space, and programs attach ones that are not exact. A cycle can do without. */
static PetscErrorCode build(const Engine *engine) {
  cairn_solver *s = engine->solver;
  PetscFunctionBegin;
  int code = cairn_setup(s);
  if (code == CAIRN_ERROR_ARGUMENT && engine->one_cycle) {
    PetscCall(PetscInfo(engine->owner, "Cairn tries again with no null space: %s\n", cairn_message(s)));
    if (!(code = cairn_set_null_space(s, 0, 0, NULL))) code = cairn_setup(s);
  }
  CALL_SOLVER(s, code);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode engine_set_up(Engine *engine, Mat A, Mat approximation) {
  PetscInt all_rows;
  PetscFunctionBegin;
  PetscCall(MatGetSize(A, &all_rows, NULL));
  if (!all_rows) { /* as in block Jacobi on a rank that owns nothing */
    discard_solver(engine);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (!engine->solver) PetscCall(start_solver(engine, approximation));
  PetscCall(begin(engine, EVENT_IMPORT));
  PetscErrorCode error = pass_matrices(engine, A, approximation);
  if (!error) error = pass_null_spaces(engine->solver, A, approximation);
  PetscCall(end(engine, EVENT_IMPORT));
  PetscCall(error);
  if (*engine->refusal) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(pass_coordinates(engine, approximation));
  PetscCall(begin(engine, EVENT_SETUP));
  error = build(engine);
  PetscCall(end(engine, EVENT_SETUP));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode engine_run(Engine *engine, SolverCall *call, Vec b, Vec x, int *cairn_code) {
  const Event event = engine->one_cycle ? EVENT_APPLY : EVENT_SOLVE;
  PetscFunctionBegin;
  PetscCall(begin(engine, event));
  PetscCall(call_on_vectors(call, engine->solver, b, x, cairn_code));
  PetscCall(end(engine, event));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode engine_reset(Engine *engine) {
  discard_solver(engine);
  return engine_set_coordinates(engine, 0, 0, NULL);
}

PetscErrorCode fill_vector(Vec v, PetscScalar value) {
  PetscScalar *array;
  PetscInt rows;
  PetscFunctionBegin;
  PetscCall(VecGetLocalSize(v, &rows));
  PetscCall(VecGetArrayWrite(v, &array));
  for (PetscInt i = 0; i < rows; i++) array[i] = value;
  PetscCall(VecRestoreArrayWrite(v, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}
