/* The KSP's life: its options, its idle PC, and when to set up again. */
#include "ksp.h"

/* What a setup was made from. PETSc keeps such a record only for a PC. */
typedef struct {
  PetscObjectId matrix, null_space, near_null_space;
  PetscObjectState state;
} Stamp;

typedef struct {
  Engine engine;
  Stamp stamps[2]; /* of the operator and the preconditioning matrix; zero when a setup is due */
  PC adopted;      /* held, and sends its coordinates here */
} Solver;

#define SOLVER_KEY "cairn_solver"

static PetscErrorCode forward_coordinates(PC pc, PetscInt dimensions, PetscInt nodes, PetscReal *coordinates) {
  PetscContainer container;
  Solver *solver;
  PetscFunctionBegin;
  PetscCall(PetscObjectQuery((PetscObject)pc, SOLVER_KEY, (PetscObject *)&container));
  if (!container) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscContainerGetPointer(container, (void **)&solver));
  PetscCall(PetscArrayzero(solver->stamps, 2));
  PetscCall(engine_set_coordinates(&solver->engine, dimensions, nodes, coordinates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode release_pc(Solver *solver) {
  PetscFunctionBegin;
  if (solver->adopted) PetscCall(PetscObjectCompose((PetscObject)solver->adopted, SOLVER_KEY, NULL));
  PetscCall(PCDestroy(&solver->adopted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Keeps PETSc from setting up a preconditioner of its own. The program may change the PC at any time. */
static PetscErrorCode adopt_pc(KSP ksp) {
  Solver *solver = ksp->data;
  PetscContainer container;
  PetscFunctionBegin;
  PetscCall(release_pc(solver));
  PetscCall(KSPGetPC(ksp, &solver->adopted));
  PetscObject pc = (PetscObject)solver->adopted;
  PetscCall(PetscObjectReference(pc));
  PetscCall(PCSetType(solver->adopted, PCNONE));
  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
  PetscCall(PetscContainerSetPointer(container, solver));
  PetscCall(PetscObjectCompose(pc, SOLVER_KEY, (PetscObject)container));
  PetscCall(PetscContainerDestroy(&container));
  PetscCall(PetscObjectComposeFunction(pc, "PCSetCoordinates_C", forward_coordinates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode stamp_of(Mat A, Stamp *stamp) {
  MatNullSpace null, near_null;
  PetscFunctionBegin;
  PetscCall(PetscObjectGetId((PetscObject)A, &stamp->matrix));
  PetscCall(PetscObjectStateGet((PetscObject)A, &stamp->state));
  PetscCall(MatGetNullSpace(A, &null));
  PetscCall(MatGetNearNullSpace(A, &near_null));
  if (null) PetscCall(PetscObjectGetId((PetscObject)null, &stamp->null_space));
  if (near_null) PetscCall(PetscObjectGetId((PetscObject)near_null, &stamp->near_null_space));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode bring_up_to_date(KSP ksp) {
  Solver *solver = ksp->data;
  Stamp stamps[2] = {0};
  Mat A, approximation;
  MatType type;
  PetscBool readable;
  PetscFunctionBegin;
  PetscCall(KSPGetOperators(ksp, &A, &approximation));
  PetscCall(stamp_of(A, &stamps[0]));
  PetscCall(stamp_of(approximation, &stamps[1]));
  if (!memcmp(stamps, solver->stamps, sizeof stamps)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(has_entries(A, &readable));
  PetscCall(MatGetType(A, &type));
  REQUIRE(readable, PETSC_ERR_SUP,
          "-ksp_type cairn needs the entries of the operator, which is of type %s; use -pc_type cairn with one of "
          "PETSc's Krylov methods",
          type);
  PetscCall(PetscArrayzero(solver->stamps, 2));
  PetscCall(engine_set_up(&solver->engine, A, approximation));
  PetscCall(PetscArraycpy(solver->stamps, stamps, 2));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_up(KSP ksp) {
  PetscFunctionBegin;
  PetscCall(adopt_pc(ksp));
  PetscCall(bring_up_to_date(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve(KSP ksp) {
  PetscFunctionBegin;
  PetscCall(bring_up_to_date(ksp)); /* PETSc does not call set_up for a matrix that was changed in place */
  PetscCall(solve_for_ksp(ksp, &((Solver *)ksp->data)->engine));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_from_options(KSP ksp, OptionItems PetscOptionsObject) {
  Solver *solver = ksp->data;
  Settings settings = {0};
  PetscFunctionBegin;
  PetscOptionsHeadBegin(PetscOptionsObject, "Cairn options");
  PetscCall(read_settings(PetscOptionsObject, "pc_cairn_", &settings));
  PetscCall(read_settings(PetscOptionsObject, "ksp_cairn_", &settings));
  PetscCall(list_parameters(PetscOptionsObject, "ksp_cairn_"));
  PetscOptionsHeadEnd();
  PetscCall(engine_configure(&solver->engine, &settings));
  if (!solver->engine.solver) PetscCall(PetscArrayzero(solver->stamps, 2));
  PetscCall(adopt_pc(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode view(KSP ksp, PetscViewer viewer) { return engine_view(&((Solver *)ksp->data)->engine, viewer); }

static PetscErrorCode reset(KSP ksp) {
  Solver *solver = ksp->data;
  PetscFunctionBegin;
  PetscCall(PetscArrayzero(solver->stamps, 2));
  PetscCall(engine_reset(&solver->engine));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy(KSP ksp) {
  PetscFunctionBegin;
  PetscCall(reset(ksp));
  PetscCall(release_pc(ksp->data));
  PetscCall(PetscFree(ksp->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_ksp(KSP ksp) {
  Solver *solver;
  PetscFunctionBegin;
  PetscCall(PetscNew(&solver));
  solver->engine.owner = (PetscObject)ksp;
  ksp->data = solver;
  ksp->setupnewmatrix = PETSC_TRUE;
  ksp->ops->setup = set_up;
  ksp->ops->solve = solve;
  ksp->ops->setfromoptions = set_from_options;
  ksp->ops->view = view;
  ksp->ops->reset = reset;
  ksp->ops->destroy = destroy;
  /* With no PC, every norm and side that a program may have asked for is the same. */
  for (int norm = 0; norm < KSP_NORM_MAX; norm++)
    for (int side = 0; side < PC_SIDE_MAX; side++)
      PetscCall(KSPSetSupportedNorm(ksp, norm, side, norm == KSP_NORM_UNPRECONDITIONED ? 2 : 1));
  PetscCall(adopt_pc(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}
