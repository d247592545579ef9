#include "register.h"

#include "engine.h"

PetscErrorCode cairn_petsc_register_types(void) {
  PetscFunctionBegin;
  PetscCall(PCRegister(PCCAIRN, create_pc));
  PetscCall(KSPRegister(KSPCAIRN, create_ksp));
  PetscCall(register_events());
  PetscFunctionReturn(PETSC_SUCCESS);
}
