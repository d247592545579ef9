/* Solves a system from PETSc binary files, with -ksp_type cairn unless the options say otherwise:
 *
 *   mpirun -n 4 petsc_solve_files -matrix A.dat [-rhs b.dat] [-solution x.dat]
 *
 * b is all ones if no file is given. Any PETSc program writes such files with -ksp_view_mat binary:A.dat and
 * -ksp_view_rhs binary:b.dat.
 */
#include <cairn_petsc.h>

/* *file is NULL if the option is not given. */
static PetscErrorCode open_file(const char *option, PetscFileMode mode, PetscViewer *file) {
  char path[PETSC_MAX_PATH_LEN];
  PetscBool given;
  PetscFunctionBeginUser;
  *file = NULL;
  PetscCall(PetscOptionsGetString(NULL, NULL, option, path, sizeof path, &given));
  if (given) PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, mode, file));
  PetscFunctionReturn(0);
}

static PetscErrorCode load_system(Mat *A, Vec *b) {
  PetscViewer file;
  PetscFunctionBeginUser;
  PetscCall(open_file("-matrix", FILE_MODE_READ, &file));
  PetscCheck(file, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "Name the matrix with -matrix FILE");
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetFromOptions(*A));
  PetscCall(MatLoad(*A, file));
  PetscCall(PetscViewerDestroy(&file));

  PetscCall(MatCreateVecs(*A, NULL, b));
  PetscCall(open_file("-rhs", FILE_MODE_READ, &file));
  PetscCall(file ? VecLoad(*b, file) : VecSet(*b, 1));
  PetscCall(PetscViewerDestroy(&file));
  PetscFunctionReturn(0);
}

static PetscErrorCode report(KSP ksp, Vec b, KSPConvergedReason *reason) {
  PetscInt iterations;
  PetscReal residual_norm, rhs_norm;
  Vec residual;
  PetscFunctionBeginUser;
  PetscCall(KSPGetConvergedReason(ksp, reason));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(KSPBuildResidual(ksp, NULL, NULL, &residual));
  PetscCall(VecNorm(residual, NORM_2, &residual_norm));
  PetscCall(VecNorm(b, NORM_2, &rhs_norm));
  PetscCall(VecDestroy(&residual));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s after %d iterations; relative residual %.2e\n",
                        KSPConvergedReasons[*reason], (int)iterations, rhs_norm > 0 ? residual_norm / rhs_norm : 0));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv) {
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  PetscViewer file;
  Mat A = NULL;
  Vec b = NULL, x;
  KSP ksp;
  PetscCall(PetscInitialize(&argc, &argv, NULL, "Solves -matrix FILE [-rhs FILE], and writes [-solution FILE].\n"));
  PetscCall(cairn_petsc_register());
  PetscCall(load_system(&A, &b));
  PetscCall(VecDuplicate(b, &x));

  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetType(ksp, KSPCAIRN));
  PetscCall(KSPSetTolerances(ksp, 1e-8, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(report(ksp, b, &reason));

  PetscCall(open_file("-solution", FILE_MODE_WRITE, &file));
  if (file) PetscCall(VecView(x, file));
  PetscCall(PetscViewerDestroy(&file));

  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  PetscCall(PetscFinalize());
  return reason < 0;
}
