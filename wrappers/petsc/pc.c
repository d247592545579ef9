/* -pc_type cairn: one cycle inside PETSc's own Krylov method. */
#include <petsc/private/pcimpl.h>

#include "engine.h"

static PetscErrorCode set_up(PC pc) {
  Engine *engine = pc->data;
  PetscFunctionBegin;
  /* PETSc has already noted the matrix's state, so after an error here it would not call again. */
  pc->setupcalled = 0;
  PetscCall(engine_set_up(engine, pc->pmat, pc->pmat));
  REQUIRE(!*engine->refusal || !pc->erroriffailure, PETSC_ERR_FP, "Cairn: %s", engine->refusal);
  PetscCall(PCSetFailedReason(pc, *engine->refusal ? PC_SETUP_ERROR : PC_NOERROR));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode apply(PC pc, Vec b, Vec x) {
  Engine *engine = pc->data;
  int code = 0;
  PetscFunctionBegin;
  if (*engine->refusal)
    PetscCall(fill_vector(x, INFINITY)); /* on which the KSP asks why the PC failed */
  else if (engine->solver)
    PetscCall(engine_run(engine, cairn_precondition, b, x, &code));
  CALL_SOLVER(engine->solver, code);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode apply_transpose(PC pc, Vec b, Vec x) {
  const Engine *engine = pc->data;
  PetscFunctionBegin;
  REQUIRE(engine->symmetric || !engine->solver || *engine->refusal, PETSC_ERR_SUP,
          "Cairn has no transposed cycle for an unsymmetric matrix; try -ksp_use_explicittranspose");
  PetscCall(apply(pc, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_from_options(PC pc, OptionItems PetscOptionsObject) {
  Engine *engine = pc->data;
  Settings settings = {0};
  PetscFunctionBegin;
  PetscOptionsHeadBegin(PetscOptionsObject, "Cairn options");
  PetscCall(read_settings(PetscOptionsObject, "pc_cairn_", &settings));
  PetscCall(list_parameters(PetscOptionsObject, "pc_cairn_"));
  PetscOptionsHeadEnd();
  PetscCall(engine_configure(engine, &settings));
  if (!engine->solver) pc->setupcalled = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_coordinates(PC pc, PetscInt dimensions, PetscInt nodes, PetscReal *coordinates) {
  pc->setupcalled = 0;
  return engine_set_coordinates(pc->data, dimensions, nodes, coordinates);
}

static PetscErrorCode view(PC pc, PetscViewer viewer) { return engine_view(pc->data, viewer); }
static PetscErrorCode reset(PC pc) { return engine_reset(pc->data); }

static PetscErrorCode destroy(PC pc) {
  PetscFunctionBegin;
  PetscCall(reset(pc));
  PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", NULL));
  PetscCall(PetscFree(pc->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_pc(PC pc) {
  Engine *engine;
  PetscFunctionBegin;
  PetscCall(PetscNew(&engine));
  engine->owner = (PetscObject)pc, engine->one_cycle = PETSC_TRUE;
  pc->data = engine;
  pc->ops->setup = set_up;
  pc->ops->apply = apply;
  pc->ops->applytranspose = apply_transpose;
  pc->ops->setfromoptions = set_from_options;
  pc->ops->view = view;
  pc->ops->reset = reset;
  pc->ops->destroy = destroy;
  PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", set_coordinates));
  PetscFunctionReturn(PETSC_SUCCESS);
}
