// -ksp_type cairn: PETSc's tests, monitors and reasons around Cairn's own iteration.
#include <petscsnes.h>

#include "support.h"

namespace {

const std::string CAIRN = "-ksp_type cairn ";

TEST(Ksp, SetsUpNoOtherPreconditioner) {
  Matrix A = laplacian();
  Solve s(A, CAIRN + "-pc_type lu");
  OK(PCSetType(s.pc(), PCCHOLESKY));
  s.expect_solves();
  PCType type;
  OK(PCGetType(s.pc(), &type));
  EXPECT_STREQ(type, PCNONE);
}

TEST(Ksp, GivesWayToAnotherType) {
  Matrix A = laplacian();
  Solve s(A, CAIRN);
  s.expect_solves();
  OK(KSPSetType(s.ksp, KSPCG));
  OK(PCSetCoordinates(s.pc(), 2, 0, nullptr));
  EXPECT_GT(s.expect_solves(), 50);
}

TEST(Ksp, FollowsTolerancesAndGivesReasons) {
  Matrix A = laplacian();
  const struct {
    const char *options;
    KSPConvergedReason reason;
    double least, most; // of the relative residual
  } cases[] = {{"-ksp_rtol 1e-3", KSP_CONVERGED_RTOL, 1e-5, 1e-3},
               {"-ksp_rtol 1e-12 -ksp_norm_type preconditioned", KSP_CONVERGED_RTOL, 0, 1e-12},
               {"-ksp_rtol 1e-12 -ksp_atol 1e-2", KSP_CONVERGED_ATOL, 1e-6, 1e-3},
               {"-ksp_rtol 1e-20", KSP_CONVERGED_HAPPY_BREAKDOWN, 0, 1e-14},
               {"-ksp_max_it 2", KSP_DIVERGED_ITS, 1e-4, 1},
               {"-ksp_max_it 2 -ksp_norm_type none", KSP_CONVERGED_ITS, 1e-4, 1},
               {"-ksp_max_it 2 -ksp_convergence_test skip -ksp_norm_type none", KSP_CONVERGED_ITS, 1e-4, 1},
               {"-ksp_cairn_solver JACOBI -ksp_cairn_relaxation_factor 2", KSP_DIVERGED_DTOL, 0.1, 1.01}};
  for (const auto &c : cases) {
    SCOPED_TRACE(c.options);
    Solve s(A, CAIRN + c.options);
    OK(s.run());
    EXPECT_EQ(s.reason(), c.reason);
    const double residual = relative_residual(A, s.b, s.x);
    EXPECT_GE(residual, c.least);
    EXPECT_LE(residual, c.most);
  }
}

TEST(Ksp, StartsFromTheGuessIfAsked) {
  Matrix A = laplacian();
  Solve s(A, CAIRN + "-ksp_rtol 1e-4");
  s.expect_solves(1e-4);
  OK(KSPSetInitialGuessNonzero(s.ksp, PETSC_TRUE));
  EXPECT_EQ(s.expect_solves(1e-4), 0);
  OK(KSPConvergedDefaultSetUIRNorm(s.ksp));
  EXPECT_GT(s.expect_solves(1e-8), 0);
}

TEST(Ksp, TellsMonitorsEachIterationAndEndsWithTheTrueResidual) {
  Matrix A = laplacian();
  Solve s(A, CAIRN);
  std::vector<double> seen;
  auto monitor = [](KSP, PetscInt iteration, PetscReal residual, void *user) {
    auto &norms = *static_cast<std::vector<double> *>(user);
    EXPECT_EQ((size_t)iteration, norms.size());
    norms.push_back(residual);
    return PetscErrorCode(0);
  };
  if (!my_rank()) OK(KSPMonitorSet(s.ksp, monitor, &seen, nullptr));
  OK(KSPSetResidualHistory(s.ksp, nullptr, 100, PETSC_TRUE));
  const int iterations = s.expect_solves();
  const double first = norm(s.b), last = first * relative_residual(A, s.b, s.x);
  const PetscReal *history;
  PetscInt length;
  OK(KSPGetResidualHistory(s.ksp, &history, &length));
  ASSERT_EQ(length, iterations + 1);
  EXPECT_NEAR(history[iterations], last, 1e-5 * last);
  if (my_rank()) return;
  ASSERT_EQ(seen.size(), (size_t)length);
  EXPECT_DOUBLE_EQ(seen.front(), first);
  EXPECT_NEAR(seen[2], history[2], 1e-3 * history[2]);
  EXPECT_EQ(seen.back(), history[iterations]);
}

TEST(Ksp, ObeysTheProgramsOwnTest) {
  Matrix A = laplacian();
  Solve s(A, CAIRN + "-ksp_rtol 0.5");
  auto test = [](KSP, PetscInt iteration, PetscReal, KSPConvergedReason *reason, void *) {
    *reason = iteration == 4 ? KSP_CONVERGED_STEP_LENGTH : KSP_CONVERGED_ITERATING;
    return PetscErrorCode(0);
  };
  OK(KSPSetConvergenceTest(s.ksp, test, nullptr, nullptr));
  EXPECT_EQ(s.expect_solves(0.05), 4);
  EXPECT_EQ(s.reason(), KSP_CONVERGED_STEP_LENGTH);
}

TEST(Ksp, DivergesOnANanInB) {
  Matrix A = laplacian();
  Solve s(A, CAIRN);
  PetscScalar *b;
  OK(VecGetArray(s.b, &b));
  if (!my_rank()) b[0] = NAN;
  OK(VecRestoreArray(s.b, &b));
  OK(s.run());
  EXPECT_EQ(s.reason(), KSP_DIVERGED_NANORINF);
}

TEST(Ksp, DivergesWhereASingularSystemHasNoSolution) {
  Matrix A = laplacian({30, 1, true});
  Solve s(A, CAIRN);
  OK(VecShift(s.b, 1));
  OK(s.run());
  EXPECT_EQ(s.reason(), KSP_DIVERGED_BREAKDOWN);
}

TEST(Ksp, RefusesAnOperatorWithoutEntriesThatThePcTakes) {
  Matrix P = laplacian(), A;
  OK(MatCreateTranspose(P, &A.object));
  Solve whole(P, CAIRN);
  OK(KSPSetOperators(whole.ksp, A, P));
  EXPECT_ERROR(whole.run(), PETSC_ERR_SUP, "-pc_type cairn");
  Solve cycle(P, "-pc_type cairn");
  OK(KSPSetOperators(cycle.ksp, A, P));
  cycle.expect_solves();
}

// A x + x^3 = b.
PetscErrorCode cubic(SNES, Vec x, Vec f, void *A) {
  PetscCall(VecPointwiseMult(f, x, x));
  PetscCall(VecPointwiseMult(f, f, x));
  return MatMultAdd((Mat)A, x, f, f);
}

PetscErrorCode cubic_jacobian(SNES, Vec x, Mat, Mat J, void *A) {
  Vector slope = some_vector(J);
  PetscCall(VecPointwiseMult(slope, x, x));
  PetscCall(VecScale(slope, 3));
  PetscCall(MatCopy((Mat)A, J, SAME_NONZERO_PATTERN));
  return MatDiagonalSet(J, slope, ADD_VALUES);
}

TEST(Snes, ConvergesWithEitherType) {
  for (const std::string &type : {CAIRN, std::string("-pc_type cairn ")}) {
    Matrix A = laplacian(), J = laplacian();
    Solve s(A, type + "-snes_ksp_ew -snes_rtol 1e-10");
    Owned<SNES, SNESDestroy> snes;
    Vector f = some_vector(A);
    OK(SNESCreate(PETSC_COMM_WORLD, &snes.object));
    OK(SNESSetFunction(snes, nullptr, cubic, A.object));
    OK(SNESSetJacobian(snes, J, J, cubic_jacobian, A.object));
    OK(SNESSetFromOptions(snes));
    OK(VecSet(s.x, 0));
    OK(SNESSolve(snes, s.b, s.x));
    OK(cubic(snes, s.x, f, A.object));
    EXPECT_LT(distance(f, s.b), 1e-8 * norm(s.b)) << type;
  }
}

} // namespace
