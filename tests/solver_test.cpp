// Every method in every role, the stopping tests, and the statuses.
#include <algorithm>

#include "tests/problems.h"

namespace {

using namespace support;

#define EXPECT_STATUS(session, name) \
  EXPECT_STREQ(cairn_status_name((session).result().status), name) << (session).message()

// Upwind flow along the first axis.
Sparse convection(int side) {
  Sparse A = laplacian(2, side);
  for (int64_t i = 0; i < int64_t(A.size()); i++)
    for (auto &[j, value] : A[i]) value += j == i ? 2 : j == i - 1 ? -2 : 0;
  return A;
}

class Method : public testing::TestWithParam<std::string> {
 protected:
  int solve(const std::string &config, const Sparse &matrix) {
    SCOPED_TRACE(config);
    return Session(matrix, config).expect_solves(matrix, b);
  }
  const Sparse A = laplacian(2, 14, 0.5);
  const Reals b = random_reals(A.size());
};

INSTANTIATE_TEST_SUITE_P(, Method,
                         testing::Values("AMG", "PCG", "PCGF", "CG", "PBICGSTAB", "BICGSTAB", "GMRES", "FGMRES",
                                         "JACOBI", "BLOCK_JACOBI", "JACOBI_L1", "CHEBYSHEV", "DENSE_LU_SOLVER", "IDR",
                                         "MULTICOLOR_GS", "MULTICOLOR_DILU", "MULTICOLOR_ILU"),
                         [](const auto &info) { return info.param; });

TEST_P(Method, SolvesAtTheRoot) {
  for (const char *more : {"", ", kernels=CUSPARSE", ", precision=SINGLE"}) solve("solver=" + GetParam() + more, A);
}

TEST_P(Method, Preconditions) {
  int without = solve("solver=FGMRES, preconditioner=NOSOLVER", A);
  EXPECT_LT(solve("solver=FGMRES, preconditioner=" + GetParam() + ", preconditioner.max_iters=3", A), 0.7 * without);
}

TEST_P(Method, Smooths) {
  EXPECT_LE(solve("solver=FGMRES, preconditioner.max_coarse_rows=20, preconditioner.smoother=" + GetParam(), A), 15);
}

TEST_P(Method, SolvesTheCoarsestLevel) {
  EXPECT_LE(solve("solver=FGMRES, preconditioner.max_coarse_rows=20, preconditioner.coarse_solver=" + GetParam(), A),
            15);
}

TEST(Krylov, SolvesUnsymmetricSystems) {
  Sparse A = convection(16);
  for (const char *config : {"", "solver=BICGSTAB", "solver=PBICGSTAB", "solver=GMRES", "solver=FGMRES", "solver=AMG",
                             "solver=DENSE_LU_SOLVER", "solver=GMRES, preconditioner=JACOBI, gmres_n_restart=4",
                             "solver=FGMRES, gmres_n_restart=1"}) {
    SCOPED_TRACE(config);
    Session(A, config, GAPPED).expect_solves(A, random_reals(A.size()));
  }
}

TEST(Krylov, TakesOneIterationForEachEigenvalue) {
  Sparse A(60);
  for (int i = 0; i < 60; i++) A[i] = {{i, 1 + i % 5}};
  for (const char *config : {"solver=CG", "solver=PCGF, preconditioner=NOSOLVER",
                             "solver=GMRES, preconditioner=NOSOLVER", "solver=BICGSTAB"})
    EXPECT_EQ(Session(A, config).expect_solves(A, random_reals(60)), 5) << config;
}

TEST(Krylov, CgIsHonestAboutAnIndefiniteMatrix) {
  Sparse A = laplacian(2, 32, -0.5);
  Reals b(A.size(), 1);
  for (const char *config : {"solver=CG", "solver=PCG, max_iters=60"}) {
    Session s(A, config);
    int code = s.solve(b);
    double relative = norm2(residual(A, b, s.x)) / norm2(b);
    EXPECT_GE(code, 0) << s.message();
    EXPECT_LE(relative, code ? 1 : 1e-8) << config;
    EXPECT_NEAR(s.result().relative_residual, relative, 1e-12);
  }
}

TEST(Jacobi, ASweepMatchesItsFormula) {
  Sparse A = convection(9);
  Reals b = random_reals(81), guess = random_reals(81, 2), r = residual(A, b, guess);
  for (std::string method : {"JACOBI", "JACOBI_L1"}) {
    Session s(A, "solver=" + method + ", relaxation_factor=0.7, max_iters=1");
    EXPECT_EQ(s.solve(b, guess), CAIRN_ITERATION_LIMIT);
    for (int i = 0; i < 81; i++) {
      double l1 = 0;
      for (auto entry : A[i]) l1 += std::abs(entry.second);
      EXPECT_NEAR(s.x[i], guess[i] + 0.7 * r[i] / (method == "JACOBI" ? 6 : l1), 1e-14) << method << ", row " << i;
    }
  }
}

double norm_named(const std::string &name, const Reals &v) {
  double l1 = 0, largest = 0;
  for (double value : v) l1 += std::abs(value), largest = std::max(largest, std::abs(value));
  return name == "L1" ? l1 : name == "LMAX" ? largest : norm2(v);
}

TEST(Stopping, EachTestStopsAtItsThresholdInEachNorm) {
  Sparse A = laplacian(2, 10, 2);
  Reals b = random_reals(100), guess(100, 50);
  for (std::string norm : {"L2", "L1", "LMAX"}) {
    const double first = norm_named(norm, residual(A, b, guess));
    const std::pair<std::string, double> tests[] = {{"RELATIVE_RHS", 1e-4 * norm_named(norm, b)},
                                                    {"ABSOLUTE", 1e-4},
                                                    {"RELATIVE_INI", 1e-4 * first},
                                                    {"RELATIVE_INI_CORE", 1e-4 * first},
                                                    {"RELATIVE_MAX", 1e-4 * first},
                                                    {"RELATIVE_MAX_CORE", 1e-4 * first},
                                                    {"COMBINED_REL_INI_ABS", 1e-4},
                                                    {"COMBINED_REL_INI_ABS, alt_rel_tolerance=0.01", 0.01 * first},
                                                    {"RELATIVE_RHS, absolute_tolerance=0.5", 0.5}};
    for (const auto &[test, threshold] : tests)
      for (std::string method : {"JACOBI", "CG"}) {
        std::string config = "solver=" + method + ", tolerance=1e-4, norm=" + norm + ", convergence=" + test;
        SCOPED_TRACE(config);
        Session s(A, config);
        EXPECT_EQ(s.solve(b, guess), 0) << s.message();
        const cairn_result &result = s.result();
        EXPECT_NEAR(result.residual, norm_named(norm, residual(A, b, s.x)), 1e-12);
        EXPECT_LE(result.residual, threshold);
        ASSERT_GT(result.iterations, 0); // the same on all ranks
        EXPECT_NEAR(result.history[0], first, 1e-9);
        EXPECT_GT(result.history[result.iterations - 1], threshold);
        EXPECT_EQ(result.history[result.iterations], result.residual);
      }
  }
}

class Status : public testing::Test {
 protected:
  void expect_true_residual(const Session &s, double error = 1e-12) {
    EXPECT_NEAR(s.result().relative_residual, norm2(residual(A, b, s.x)) / norm2(b), error);
  }
  Sparse A = laplacian(3, 12);
  Reals b = Reals(A.size(), 1);
};

TEST_F(Status, NotSolved) { EXPECT_EQ(Session(A).result().status, CAIRN_NOT_SOLVED); }

TEST_F(Status, IterationLimit) {
  Session s(A, "max_iters=2");
  EXPECT_EQ(s.solve(b), CAIRN_ITERATION_LIMIT);
  EXPECT_STATUS(s, "iteration_limit");
  EXPECT_EQ(s.result().iterations, 2);
  expect_true_residual(s);
}

TEST_F(Status, RoundingLimitFailsUnlessTheToleranceIsAmgxs) {
  for (std::string method : {"AUTO", "PCG", "PBICGSTAB", "GMRES", "AMG"}) {
    SCOPED_TRACE(method);
    Session s(A, "tolerance=1e-18, max_iters=10000, solver=" + method);
    EXPECT_EQ(s.solve(b), CAIRN_ROUNDING_LIMIT) << s.message();
    EXPECT_LT(s.result().iterations, 150);
    EXPECT_LT(s.result().relative_residual, 1e-13);
    expect_true_residual(s, 1e-14);
  }
  Session s(A, "config_version=2, solver=CG, monitor_residual=1, tolerance=1e-20, max_iters=10000");
  EXPECT_EQ(s.solve(b), 0) << s.message();
  EXPECT_STATUS(s, "rounding_limit");
}

TEST_F(Status, Unchecked) {
  Session s(A, "solver=AMG, monitor_residual=0, max_iters=3");
  EXPECT_EQ(s.solve(b), 0);
  EXPECT_STATUS(s, "unchecked");
  EXPECT_EQ(s.result().iterations, 3);
  expect_true_residual(s);
}

TEST_F(Status, DivergedKeepsTheBestIterate) {
  b = random_reals(A.size());
  for (std::string more : {"", ", monitor_residual=0, max_iters=10"}) {
    Session s(A, "solver=JACOBI, relaxation_factor=2" + more);
    EXPECT_EQ(s.solve(b), CAIRN_DIVERGED) << s.message();
    EXPECT_LE(s.result().relative_residual, 1);
    expect_true_residual(s);
  }
}

// A cyclic shift moves b to a vector at right angles to it.
TEST_F(Status, StagnatedAndBreakdown) {
  A.resize(30), b.assign(30, 0), b[0] = 1;
  for (int i = 0; i < 30; i++) A[i] = {{(i + 1) % 30, 1}};
  Session gmres(A, "solver=GMRES, preconditioner=NOSOLVER, gmres_n_restart=5, stall_iters=20"), cg(A, "solver=CG");
  EXPECT_EQ(gmres.solve(b), CAIRN_STAGNATED) << gmres.message();
  EXPECT_EQ(cg.solve(b), CAIRN_BREAKDOWN) << cg.message();
  expect_true_residual(gmres), expect_true_residual(cg);
}

TEST_F(Status, StoppedByTheMonitorOfOneRank) {
  Session s(A);
  cairn_set_monitor(
      s,
      [](void *, const cairn_progress *at) -> int { return at->solving && at->step == 3 && my_rank() == ranks() - 1; },
      nullptr);
  EXPECT_EQ(s.solve(b), CAIRN_STOPPED);
  EXPECT_EQ(s.result().iterations, 3);
  expect_true_residual(s);
}

TEST_F(Status, InconsistentSolvesForTheRest) {
  A = laplacian(3, 12, 0, true);
  const Reals range = with_zero_mean(random_reals(A.size()));
  Session s(A);
  for (double constant : {1e-12, 1e-2}) {
    for (size_t i = 0; i < b.size(); i++) b[i] = range[i] + constant;
    EXPECT_EQ(s.solve(b), constant > 1e-6 ? CAIRN_INCONSISTENT : 0) << s.message();
    EXPECT_NEAR(s.result().inconsistency * norm2(b) / std::sqrt(b.size()), constant, 0.01 * constant);
    EXPECT_LE(norm2(residual(A, range, s.x)), 1.001e-8 * norm2(range));
  }
}

TEST(Amg, ASingularCoarsestLevelDoesNoHarm) {
  Sparse N = laplacian(3, 16, 0, true), P = laplacian(3, 16);
  Reals b = with_zero_mean(random_reals(N.size()));
  for (const char *config : {"", "solver=PCG", "solver=PCG, max_coarse_rows=1", "solver=FGMRES, kernels=CUSPARSE"}) {
    SCOPED_TRACE(config);
    Session s(N, config);
    EXPECT_LE(s.expect_solves(N, b), 1.5 * Session(P, config).expect_solves(P, b));
    EXPECT_NEAR(with_zero_mean(s.x)[0], s.x[0], 1e-12);
  }
  N = laplacian(2, 8, 0, true);
  EXPECT_EQ(Session(N, "solver=DENSE_LU_SOLVER").expect_solves(N, with_zero_mean(random_reals(64))), 1);
}

class AmgChoices : public testing::Test {
 protected:
  struct Outcome {
    int iterations;
    double complexity;
    std::vector<int64_t> rows;
  };
  Outcome solve(const std::string &settings, const std::string &root = "FGMRES") {
    SCOPED_TRACE(settings);
    Session s(A, "solver=" + root + ", max_coarse_rows=20, " + settings);
    int iterations = s.expect_solves(A, random_reals(A.size()));
    Outcome outcome{iterations, s.result().operator_complexity, s.level_rows()};
    outcome.rows.resize(std::max<size_t>(outcome.rows.size(), 2));
    return outcome;
  }
  Sparse A = laplacian(3, 12);
};

TEST_F(AmgChoices, EverySelectorWithEveryInterpolator) {
  for (std::string selector : {"PMIS", "HMIS"})
    for (std::string interpolator : {"D2", "MULTIPASS"}) {
      std::string settings =
          "selector=" + selector + ", interpolator=" + interpolator + ", aggressive_interpolator=" + interpolator;
      SCOPED_TRACE(settings);
      Outcome plain = solve(settings + ", aggressive_levels=0"), aggressive = solve(settings + ", aggressive_levels=1");
      EXPECT_LE(plain.iterations, 20);
      EXPECT_LE(aggressive.iterations, 30);
      EXPECT_LE(plain.rows.back(), 20);
      EXPECT_LT(2 * aggressive.rows[1], plain.rows[1]);
      EXPECT_LT(aggressive.complexity, plain.complexity);
    }
}

TEST_F(AmgChoices, TruncationThinsTheLevels) {
  double complexity = INFINITY;
  for (std::string kept : {"0", "4", "2", "1"}) {
    Outcome outcome = solve("interp_max_elements=" + kept);
    EXPECT_LT(outcome.complexity, complexity) << kept;
    complexity = outcome.complexity;
  }
}

// Poor interpolation makes a V cycle worse with each level.
TEST_F(AmgChoices, WAndFCyclesMakeUpForPoorLevels) {
  A = laplacian(2, 32);
  int v = solve("interpolator=MULTIPASS, cycle=V", "AMG").iterations;
  int f = solve("interpolator=MULTIPASS, cycle=F", "AMG").iterations;
  EXPECT_LT(f, v);
  EXPECT_LE(solve("interpolator=MULTIPASS, cycle=W", "AMG").iterations, f);
}

TEST_F(AmgChoices, MoreSmoothingMeansFewerCycles) {
  int v = solve("cycle=V", "AMG").iterations;
  for (const char *settings : {"presweeps=2, postsweeps=2", "finest_sweeps=3", "smoother=CHEBYSHEV"})
    EXPECT_LT(solve(settings, "AMG").iterations, v) << settings;
  for (const char *settings : {"presweeps=0", "postsweeps=0"})
    EXPECT_GT(solve(settings, "AMG").iterations, v) << settings;
}

TEST_F(AmgChoices, LimitsOnTheLevelsHold) {
  EXPECT_EQ(solve("max_levels=2, coarse_solver=NOSOLVER").rows.size(), 2u);
  EXPECT_GE(solve("min_coarse_rows=100").rows.back(), 100);
}

TEST_F(AmgChoices, EnginesAndPrecisionsAgree) {
  Outcome wide = solve("kernels=CAIRN", "PCG");
  for (const char *settings : {"kernels=CUSPARSE", "preconditioner.entries=SINGLE", "preconditioner.precision=SINGLE",
                               "precision=SINGLE, preconditioner.entries=HALF"}) {
    Outcome other = solve(settings, "PCG");
    EXPECT_NEAR(other.iterations, wide.iterations, 2) << settings;
    EXPECT_NEAR(other.complexity, wide.complexity, 0.05) << settings;
  }
}

} // namespace
