/* A PETSc program that knows nothing of Cairn. It can pose as one whose PETSc differs from the plug-in's. */
#include <petscksp.h>

#ifdef OTHER_VERSION
PetscErrorCode PetscGetVersionNumber(PetscInt *major, PetscInt *minor, PetscInt *subminor, PetscInt *release) {
  (void)subminor, (void)release;
  *major = 3, *minor = 1;
  return 0;
}
#endif

#ifdef OTHER_INDICES
PetscErrorCode PetscDataTypeGetSize(PetscDataType type, size_t *size) {
  (void)type;
  *size = sizeof(PetscInt) == 4 ? 8 : 4;
  return 0;
}
#endif

int main(int argc, char **argv) {
  const PetscInt rows = 500;
  PetscInt first, end;
  Mat A;
  Vec b, x;
  KSP ksp;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, rows, rows, 3, NULL, 2, NULL, &A));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    const PetscInt columns[] = {i - 1, i, i + 1 < rows ? i + 1 : -1};
    PetscCall(MatSetValues(A, 1, &i, 3, columns, (PetscScalar[]){-1, 2, -1}, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(b, 1));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  return PetscFinalize();
}
