/* The null space and near-null space that are attached to a Mat. */
#include "bridge.h"

typedef int SetVectors(cairn_solver *solver, int64_t rows, int count, const double *vectors);

/* A NULL space makes the solver forget the last one. */
static PetscErrorCode pass_space(cairn_solver *solver, SetVectors *set, MatNullSpace space, PetscInt rows) {
  PetscBool constant = PETSC_FALSE;
  PetscInt count = 0;
  const Vec *vectors = NULL;
  PetscScalar *all;
  PetscFunctionBegin;
  if (space) PetscCall(MatNullSpaceGetVecs(space, &constant, &count, &vectors));
  if (count) PetscCall(VecGetLocalSize(vectors[0], &rows)); /* if that is not the matrix's, Cairn tells all ranks */
  PetscCall(PetscMalloc1((size_t)(count + constant) * rows, &all));
  for (PetscInt i = 0; constant && i < rows; i++) all[i] = 1;
  for (PetscInt k = 0; k < count; k++) {
    const PetscScalar *array;
    PetscInt length;
    PetscCall(VecGetLocalSize(vectors[k], &length));
    REQUIRE(length == rows, PETSC_ERR_ARG_SIZ, "Cairn: the vectors of a null space differ in length");
    PetscCall(VecGetArrayRead(vectors[k], &array));
    if (rows) PetscCall(PetscArraycpy(all + (size_t)(k + constant) * rows, array, rows));
    PetscCall(VecRestoreArrayRead(vectors[k], &array));
  }
  const int code = set(solver, rows, (int)(count + constant), all);
  PetscCall(PetscFree(all));
  CALL_SOLVER(solver, code);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pass_null_spaces(cairn_solver *solver, Mat A, Mat approximation) {
  MatNullSpace null, near_null;
  PetscInt rows;
  PetscFunctionBegin;
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  PetscCall(MatGetNullSpace(A, &null));
  PetscCall(MatGetNearNullSpace(approximation, &near_null));
  if (!near_null) PetscCall(MatGetNearNullSpace(A, &near_null));
  PetscCall(pass_space(solver, cairn_set_null_space, null, rows));
  PetscCall(pass_space(solver, cairn_set_near_null_space, near_null, rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}
