// What -pc_type cairn and -ksp_type cairn both promise, and what only the PC does.
#include "support.h"

namespace {

struct BothTypes : testing::TestWithParam<std::string> {
  std::string type(const std::string &more = "") const { return "-" + GetParam() + "_type cairn " + more; }
  // PETSc's GMRES leaks when it is set up again after an error, and its right preconditioning keeps a null vector in x.
  std::string with_cg(const std::string &more = "") const { return "-ksp_type cg " + type(more); }
  std::string option(const std::string &rest) const { return " -" + GetParam() + "_cairn_" + rest; }
};
INSTANTIATE_TEST_SUITE_P(Petsc, BothTypes, testing::Values("pc", "ksp"), [](const auto &info) { return info.param; });

int count_of(const char *name) {
  PetscLogEvent event;
  PetscEventPerfInfo info = {};
  OK(PetscLogEventGetId(name, &event));
  OK(PetscLogEventGetPerfInfo(0, event, &info));
  return info.count;
}

// With no vector, the constant.
void set_null_space(Mat A, Vec vector = nullptr) {
  NullSpace space;
  OK(MatNullSpaceCreate(PETSC_COMM_WORLD, PetscBool(!vector), vector ? 1 : 0, &vector, &space.object));
  OK(MatSetNullSpace(A, space));
}

void set_rigid_body_modes(Mat A, Vec coordinates) {
  NullSpace modes;
  OK(MatNullSpaceCreateRigidBody(coordinates, &modes.object));
  OK(MatSetNearNullSpace(A, modes));
}

TEST_P(BothTypes, GiveTheSameAnswerForEveryStorage) {
  for (double wind : {0., 0.3}) {
    Matrix A = laplacian({20, 3, false, wind});
    OK(MatSetOption(A, MAT_SYMMETRIC, PetscBool(wind == 0)));
    Solve reference(A, type());
    EXPECT_LT(reference.expect_solves(), 30);
    for (MatType storage : {MATBAIJ, wind == 0 ? MATSBAIJ : MATMPIAIJ}) {
      SCOPED_TRACE(storage);
      Matrix B;
      OK(MatConvert(A, storage, MAT_INITIAL_MATRIX, &B.object));
      Solve s(B, type());
      EXPECT_EQ(s.expect_solves(), reference.iterations());
      EXPECT_LT(distance(s.x, reference.x), 1e-9 * norm(s.x));
    }
  }
}

TEST_P(BothTypes, TakeDenseNestedAndUnassembledMatrices) {
  Matrix A = laplacian({15}), others[3];
  OK(MatConvert(A, MATDENSE, MAT_INITIAL_MATRIX, &others[0].object));
  OK(MatConvert(A, MATIS, MAT_INITIAL_MATRIX, &others[1].object));
  const Mat blocks[] = {A, nullptr, nullptr, A};
  OK(MatCreateNest(PETSC_COMM_WORLD, 2, nullptr, 2, nullptr, blocks, &others[2].object));
  for (const Matrix &other : others) EXPECT_LT(Solve(other, type()).expect_solves(), 30);
}

TEST_P(BothTypes, ReadAFileAndParametersUnderTheirPrefix) {
  Matrix A = laplacian();
  TemporaryFile file(
      "config_version=2, solver(s)=PCG, s:preconditioner(p)=AMG, p:max_iters=1, p:cycle=W, p:presweeps=3");
  const std::string stem = " -heat_" + GetParam();
  Solve s(A,
          stem + "_type cairn" + stem + "_cairn_config " + file.path + stem + "_cairn_presweeps 2" + stem +
              "_cairn_preconditioner.postsweeps 2 -heat_pc_cairn_max_levels 7" + option("cycle F"),
          "heat_");
  s.expect_solves();
  const std::string view = s.view();
  for (const char *part : {"preconditioner.cycle=W", "preconditioner.presweeps=2", "preconditioner.postsweeps=2",
                           "preconditioner.max_levels=7", "level 0: rows=900, nonzeros=4380"})
    EXPECT_TRUE(contains(view, part)) << part;
}

TEST_P(BothTypes, TakeOtherOptionsLater) {
  Matrix A = laplacian();
  Solve s(A, type());
  const int before = s.expect_solves();
  OK(PetscOptionsInsertString(nullptr, option("solver JACOBI").c_str()));
  OK(KSPSetFromOptions(s.ksp));
  OK(s.run());
  EXPECT_GT(s.iterations(), 3 * before);
}

TEST_P(BothTypes, ReportBadOptionsOnAllRanks) {
  Matrix A = laplacian();
  Solve misspelt(A, with_cg(option("presweps 2")));
  EXPECT_ERROR(misspelt.run(), PETSC_ERR_ARG_WRONG, "did you mean presweeps");
  EXPECT_ERROR(misspelt.run(), PETSC_ERR_ARG_WRONG, "did you mean presweeps");
  Solve missing(A, type(option("config no-such-file")));
  EXPECT_ERROR(missing.run(), PETSC_ERR_FILE_OPEN, "no-such-file");
}

TEST_P(BothTypes, SetUpOnceForEachSetOfValues) {
  Matrix A = laplacian();
  const int setups = count_of("CairnSetUp");
  Solve s(A, type());
  OK(KSPSetUp(s.ksp));
  EXPECT_EQ(count_of("CairnSetUp"), setups + 1);
  s.expect_solves();
  OK(KSPSetOperators(s.ksp, A, A));
  s.expect_solves();
  EXPECT_EQ(count_of("CairnSetUp"), setups + 1);
  OK(MatShift(A, 3));
  s.expect_solves();
  EXPECT_EQ(count_of("CairnSetUp"), setups + 2);
}

TEST_P(BothTypes, TakeAnotherSizeAfterAReset) {
  Matrix A = laplacian(), B = laplacian({11});
  Solve s(A, type());
  s.expect_solves();
  OK(KSPReset(s.ksp));
  OK(KSPSetOperators(s.ksp, B, B));
  Vector b = some_vector(B), x = some_vector(B);
  OK(KSPSolve(s.ksp, b, x));
  EXPECT_LT(relative_residual(B, b, x), 1e-8);
}

TEST_P(BothTypes, SolveWithTheOperatorAndNotItsApproximation) {
  Matrix A = laplacian({30, 1, false, 0.05}), P = laplacian();
  Solve s(A, type());
  OK(KSPSetOperators(s.ksp, A, P));
  EXPECT_LT(s.expect_solves(), 30);
}

TEST_P(BothTypes, SolveSingularSystems) {
  Matrix A = laplacian({30, 1, true});
  set_null_space(A);
  Solve s(A, type());
  EXPECT_LT(s.expect_solves(), 30);
}

TEST_P(BothTypes, TakeAnyNullSpace) {
  Matrix A = laplacian({30, 1, true});
  Vector scale = some_vector(A), null = some_vector(A);
  OK(VecShift(scale, 20));
  OK(MatDiagonalScale(A, scale, scale));
  OK(VecCopy(scale, null));
  OK(VecReciprocal(null));
  OK(VecNormalize(null, nullptr));
  set_null_space(A, null);
  Solve s(A, with_cg());
  EXPECT_LT(s.expect_solves(), 30);
  PetscScalar share;
  OK(VecDot(s.x, null, &share));
  EXPECT_LT(std::abs(share), 1e-8 * norm(s.x));
}

TEST_P(BothTypes, GainFromRigidBodyModesHoweverTheyCome) {
  Vector coordinates;
  Matrix A = truss(40, coordinates);
  const std::string options = type(option("algorithm SMOOTHED_AGGREGATION"));
  const int without = Solve(A, options).expect_solves();

  const std::vector<double> by_node = entries_of(coordinates);
  std::vector<double> by_row;
  for (size_t row = 0; row < by_node.size(); row++) by_row.insert(by_row.end(), {by_node[row & ~1], by_node[row | 1]});
  std::vector<int> counts;
  for (std::vector<double> points : {by_node, by_row}) {
    Solve s(A, options);
    OK(PCSetCoordinates(s.pc(), 2, points.size() / 2, points.data()));
    counts.push_back(s.expect_solves());
  }
  set_rigid_body_modes(A, coordinates);
  EXPECT_LT(counts[0], 0.8 * without);
  EXPECT_EQ(counts[1], counts[0]);
  EXPECT_NEAR(Solve(A, options).expect_solves(), counts[0], 1);
}

TEST_P(BothTypes, ReportOneRanksFaultOnAllRanks) {
  Vector coordinates;
  Matrix A = truss(10, coordinates);
  std::vector<double> points = entries_of(coordinates);
  Solve s(A, with_cg());
  OK(PCSetCoordinates(s.pc(), 2, points.size() / 2 - (my_rank() == ranks() - 1), points.data()));
  EXPECT_ERROR(s.run(), PETSC_ERR_ARG_WRONG, "has coordinates for");
  OK(PCSetCoordinates(s.pc(), 2, points.size() / 2, points.data()));
  s.expect_solves();
}

TEST_P(BothTypes, WorkOnSubcommunicators) {
  MPI_Comm half;
  MPI_Comm_split(PETSC_COMM_WORLD, my_rank() % 2, 0, &half);
  {
    Matrix A = laplacian({20 + 5 * (my_rank() % 2), 1, false, 0, half});
    EXPECT_LT(Solve(A, type()).expect_solves(), 30);
  }
  MPI_Comm_free(&half);
}

TEST_P(BothTypes, WorkInsideOtherPreconditioners) {
  Matrix A = laplacian({20, 2});
  const std::string inner = GetParam() + "_type cairn";
  EXPECT_LT(Solve(A, "-ksp_type fgmres -pc_type fieldsplit -fieldsplit_" + inner).expect_solves(), 30);
  EXPECT_LT(Solve(A, "-ksp_type fgmres -pc_type bjacobi -sub_" + inner).expect_solves(), 60);
}

TEST_P(BothTypes, DivergeOnANanAndRecover) {
  Matrix A = laplacian();
  Solve s(A, type());
  auto set_corner = [&](double value) {
    if (!my_rank()) OK(MatSetValue(A, 0, 0, value, INSERT_VALUES));
    OK(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
    OK(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
    OK(KSPSetOperators(s.ksp, A, A));
  };
  set_corner(NAN);
  OK(s.run());
  EXPECT_EQ(s.reason(), GetParam() == "pc" ? KSP_DIVERGED_PC_FAILED : KSP_DIVERGED_NANORINF);
  EXPECT_TRUE(contains(s.view(), "NaN or infinity in row 0"));
  set_corner(4);
  s.expect_solves();
}

TEST_P(BothTypes, TransposeOnlySymmetricMatrices) {
  Matrix A = laplacian(), B = laplacian({30, 1, false, 1});
  Solve symmetric(A, type("-ksp_norm_type preconditioned"));
  OK(KSPSolveTranspose(symmetric.ksp, symmetric.b, symmetric.x));
  EXPECT_LT(relative_residual(A, symmetric.b, symmetric.x), 1e-7);
  Solve other(B, type());
  OK(KSPSetUp(other.ksp));
  EXPECT_ERROR(GetParam() == "pc" ? PCApplyTranspose(other.pc(), other.b, other.x)
                                  : KSPSolveTranspose(other.ksp, other.b, other.x),
               PETSC_ERR_SUP, "unsymmetric");
}

TEST(Pc, IsALinearAndSymmetricOperator) {
  Matrix A = laplacian({50});
  TemporaryFile krylov("solver=PCG, precision=SINGLE, preconditioner.precision=SINGLE"), cycles("solver=AMG");
  for (const std::string &more :
       {std::string(), "-pc_cairn_config " + krylov.path, "-pc_cairn_config " + cycles.path}) {
    SCOPED_TRACE(more);
    Solve s(A, "-ksp_type cg -pc_type cairn " + more);
    Vector u = some_vector(A, 2), v = some_vector(A, 3), Mu = some_vector(A), Mv = some_vector(A);
    PetscScalar uMv, vMu;
    OK(PCApply(s.pc(), u, Mu));
    OK(PCApply(s.pc(), v, Mv));
    OK(VecDot(u, Mv, &uMv));
    OK(VecDot(v, Mu, &vMu));
    EXPECT_NEAR(uMv, vMu, 1e-13 * norm(u) * norm(Mv));
    OK(VecAXPY(u, 0.3, v));
    OK(VecAXPY(Mu, 0.3, Mv));
    OK(PCApply(s.pc(), u, Mv));
    EXPECT_LT(distance(Mu, Mv), 1e-13 * norm(Mu));
    EXPECT_LT(s.expect_solves(), 30);
  }
}

TEST(Pc, DoesWithoutANullSpaceThatTheKspRefuses) {
  Matrix A = laplacian({30, 1, true});
  OK(MatShift(A, 1e-3));
  set_null_space(A);
  EXPECT_ERROR(Solve(A, "-ksp_type cairn").run(), PETSC_ERR_ARG_WRONG, "belongs in the near-null space");
  Solve s(A, "-pc_type cairn");
  OK(PCApply(s.pc(), s.b, s.x));
  EXPECT_LT(relative_residual(A, s.b, s.x), 0.7);
}

// GAMG takes 15 and 16 iterations in PETSc 3.18, and 12 and 13 in 3.26.
TEST(Pc, TakesFewIterationsOnASolidOfEitherSize) {
  for (PetscInt side : {25, 60}) {
    Vector coordinates;
    Matrix A = truss(side, coordinates);
    set_rigid_body_modes(A, coordinates);
    EXPECT_LE(Solve(A, "-ksp_type cg -pc_type cairn").expect_solves(), 15) << side;
  }
}

TEST(Pc, CanBeReusedForNewValues) {
  Matrix A = laplacian();
  Solve s(A, "-pc_type cairn -ksp_reuse_preconditioner");
  s.expect_solves();
  const int setups = count_of("CairnSetUp");
  OK(MatShift(A, 0.01));
  s.expect_solves();
  EXPECT_EQ(count_of("CairnSetUp"), setups);
}

} // namespace
