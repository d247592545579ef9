/* Poisson's equation in the unit cube with Neumann walls, by cell-centred finite volumes. Options choose the solver:
 *
 *   mpirun -n 4 petsc_poisson -side 64                              Cairn's cycle in PETSc's CG
 *   mpirun -n 4 petsc_poisson -side 64 -ksp_type cairn              the whole solve in Cairn
 *   mpirun -n 4 petsc_poisson -side 64 -pc_type gamg                any other of PETSc's solvers
 */
#include <cairn_petsc.h>
#include <petscdmda.h>

static PetscReal exact_at(const PetscInt cell[3], PetscReal h) {
  PetscReal u = 1;
  for (int d = 0; d < 3; d++) u *= PetscCosReal(2 * PETSC_PI * ((PetscReal)cell[d] + 0.5) * h);
  return u;
}

/* No flux crosses a wall, so a cell there just has fewer neighbours. */
static PetscErrorCode add_row(Mat A, const PetscInt cell[3], PetscInt side) {
  MatStencil points[7] = {{.i = cell[0], .j = cell[1], .k = cell[2]}};
  PetscScalar weights[7] = {0};
  PetscInt count = 1;
  for (int d = 0; d < 3; d++)
    for (PetscInt step = -1; step <= 1; step += 2) {
      PetscInt next[3] = {cell[0], cell[1], cell[2]};
      next[d] += step;
      if (next[d] < 0 || next[d] == side) continue;
      points[count] = (MatStencil){.i = next[0], .j = next[1], .k = next[2]};
      weights[count] = -(PetscReal)(side * side);
      weights[0] -= weights[count++];
    }
  return MatSetValuesStencil(A, 1, points, count, points, weights, INSERT_VALUES);
}

static PetscErrorCode assemble(DM grid, PetscInt side, Mat A, Vec exact) {
  DMDALocalInfo mine;
  MatNullSpace constants;
  PetscScalar ***u;
  PetscFunctionBeginUser;
  PetscCall(DMDAGetLocalInfo(grid, &mine));
  PetscCall(DMDAVecGetArray(grid, exact, &u));
  for (PetscInt k = mine.zs; k < mine.zs + mine.zm; k++)
    for (PetscInt j = mine.ys; j < mine.ys + mine.ym; j++)
      for (PetscInt i = mine.xs; i < mine.xs + mine.xm; i++) {
        const PetscInt cell[3] = {i, j, k};
        u[k][j][i] = exact_at(cell, 1 / (PetscReal)side);
        PetscCall(add_row(A, cell, side));
      }
  PetscCall(DMDAVecRestoreArray(grid, exact, &u));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constants));
  PetscCall(MatSetNullSpace(A, constants));
  PetscCall(MatNullSpaceDestroy(&constants));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv) {
  PetscInt side = 32, iterations;
  PetscReal error;
  KSPConvergedReason reason;
  DM grid;
  Mat A;
  Vec exact, b, x;
  KSP ksp;
  PC pc;
  PetscCall(PetscInitialize(&argc, &argv, NULL, "Solves Poisson's equation on a cube of -side N cells.\n"));
  PetscCall(cairn_petsc_register());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-side", &side, NULL));
  PetscCheck(side > 2, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE, "-side must be 3 or more");

  PetscCall(DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR,
                         side, side, side, PETSC_DECIDE, PETSC_DECIDE, PETSC_DECIDE, 1, 1, NULL, NULL, NULL, &grid));
  PetscCall(DMSetUp(grid));
  PetscCall(DMCreateMatrix(grid, &A));
  PetscCall(DMCreateGlobalVector(grid, &exact));
  PetscCall(VecDuplicate(exact, &b));
  PetscCall(VecDuplicate(exact, &x));
  PetscCall(assemble(grid, side, A, exact));
  PetscCall(VecCopy(exact, b));
  PetscCall(VecScale(b, 12 * PETSC_PI * PETSC_PI));

  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCCAIRN));
  PetscCall(KSPSetTolerances(ksp, 1e-8, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));

  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(VecAXPY(x, -1, exact));
  PetscCall(VecNorm(x, NORM_INFINITY, &error));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s after %d iterations; largest error %.2e\n", KSPConvergedReasons[reason],
                        (int)iterations, error));

  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&exact));
  PetscCall(MatDestroy(&A));
  PetscCall(DMDestroy(&grid));
  PetscCall(PetscFinalize());
  return reason < 0;
}
