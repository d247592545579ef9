// The methods and parameters that AmgX's configurations select.
#include <fstream>

#include "tests/problems.h"

namespace {

using namespace support;

const std::string STOP = "config_version=2, s:monitor_residual=1, s:convergence=RELATIVE_INI, s:tolerance=1e-8, ";

int iterations(const Sparse &A, const std::string &config) {
  SCOPED_TRACE(config);
  Session s(A, config, GAPPED);
  const int count = s.expect_solves(A, random_reals(A.size()));
  EXPECT_STREQ(cairn_get_notes(s), "");
  return count;
}

TEST(AmgxMethods, IdrEndsWithinItsBound) {
  const Sparse A = advection(6, 20, true);
  for (int shadows : {1, 2, 4, 8})
    EXPECT_LE(iterations(A, "solver=IDRMSYNC, preconditioner=NOSOLVER, subspace_dim_s=" + std::to_string(shadows)),
              36 / shadows + 2);
}

TEST(AmgxMethods, TruncatedGmresLosesNothingOnASymmetricMatrix) {
  const std::string gmres = "solver=FGMRES, preconditioner=NOSOLVER, gmres_n_restart=200";
  const Sparse symmetric = laplacian(2, 14), flow = advection(14, 20, true);
  EXPECT_NEAR(iterations(symmetric, gmres + ", gmres_krylov_dim=2"), iterations(symmetric, gmres), 1);
  EXPECT_GT(iterations(flow, gmres + ", gmres_krylov_dim=10"), iterations(flow, gmres));
}

TEST(AmgxMethods, DistanceOneInterpolationIsExactOnALine) {
  Sparse A(63);
  for (int64_t i = 0; i < 63; i++) i ? join(A, i - 1, i, double(i)) : A[0].push_back({0, 1});
  EXPECT_LE(iterations(A, "solver=PCG, interpolator=D1, max_coarse_rows=4"), 14);
  const Sparse plane = laplacian(2, 40);
  Session s(plane, "solver=PCG, interpolator=D1"), lone("solver=PCG, interpolator=D1", alone()),
      wider(plane, "solver=PCG");
  lone.set(plane, {0, 1600});
  EXPECT_EQ(s.checksum(), lone.checksum());
  EXPECT_GT(s.expect_solves(plane, Reals(1600, 1)), wider.expect_solves(plane, Reals(1600, 1)));
  EXPECT_LT(s.result().operator_complexity, wider.result().operator_complexity);
}

TEST(AmgxMethods, SmoothersImproveWithTheirOrderAndFill) {
  Sparse A = laplacian(2, 40);
  for (int sign = 0; sign < 2; sign++) {
    const std::string poly = "solver=PCG, smoother=CHEBYSHEV_POLY, chebyshev_polynomial_order=";
    EXPECT_LT(iterations(A, poly + "4"), iterations(A, poly + "1"));
    for (Row &row : A)
      for (auto &entry : row) entry.second *= -1;
  }
  const std::string ilu = "solver=GMRES, preconditioner=MULTICOLOR_ILU, ilu_sparsity_level=";
  EXPECT_LT(iterations(A, ilu + "1"), 0.7 * iterations(A, ilu + "0"));
  EXPECT_LT(iterations(A, "solver=PCG, presweeps=3, postsweeps=3, intensive_smoothing=1"),
            iterations(A, "solver=PCG, presweeps=1, postsweeps=1"));
}

TEST(AmgxMethods, EveryMatchingParameterChangesTheHierarchy) {
  const Sparse A = diffusion(2, 40, [](auto p) { return std::exp(3 * std::sin(900 * p[0] * p[1])); });
  const std::string base =
      "solver=PCGF, algorithm=AGGREGATION, selector=MULTI_PAIRWISE, max_iters=1000, max_matching_iterations=2, "
      "max_unassigned_percentage=0, ";
  const uint64_t usual = Session(A, base).checksum();
  for (const char *more : {"handshaking_phases=2", "filter_weights=1", "notay_weights=1", "full_ghost_level=1",
                           "merge_singletons=0", "weight_formula=1", "max_matching_iterations=100000"}) {
    Session s(A, base + more), lone(base + more, alone());
    lone.set(A, {0, 1600});
    EXPECT_NE(s.checksum(), usual) << more;
    EXPECT_EQ(s.checksum(), lone.checksum()) << more;
    s.expect_solves(A, Reals(1600, 1));
  }
}

TEST(AmgxMethods, AReusedScaleStartsAfreshInEachSolve) {
  const Sparse A = laplacian(2, 40);
  Session s(A, "solver=PCGF, algorithm=AGGREGATION, selector=SIZE_4, error_scaling=3, reuse_scale=4");
  s.expect_solves(A, Reals(1600, 1));
  const Reals first = s.x;
  s.expect_solves(A, Reals(1600, 1));
  EXPECT_EQ(s.x, first);
}

TEST(AmgxMethods, StructureReuseKeepsLeadingProlongators) {
  const Sparse A = laplacian(2, 50), B = diffusion(2, 50, [](auto p) { return std::exp(std::sin(900 * p[0] * p[1])); });
  for (int levels : {0, 2, -1}) {
    Session s(A, "solver=PCG, structure_reuse_levels=" + std::to_string(levels)), fresh(B, "solver=PCG");
    EXPECT_EQ(cairn_setup(s) + cairn_setup(fresh), 0);
    const std::vector<int64_t> before = s.level_rows();
    s.set(B, s.mine);
    s.expect_solves(B, Reals(2500, 1));
    EXPECT_EQ(s.checksum() == fresh.checksum(), !levels);
    EXPECT_TRUE(!levels || s.level_rows()[1] == before[1]);
    EXPECT_EQ(s.level_rows() == before, levels < 0);
    s.set(laplacian(2, 30), share(900));
    s.expect_solves(laplacian(2, 30), Reals(900, 1));
  }
}

TEST(AmgxMethods, TheScaledNormIsOpenFoams) {
  const Sparse A = laplacian(2, 12);
  const Reals b = random_reals(144), guess = random_reals(144, 2), Ax = multiply(A, guess);
  const Reals of_mean = multiply(A, Reals(144, guess[0] - with_zero_mean(guess)[0]));
  double unit = 0, l1 = 0;
  for (size_t i = 0; i < 144; i++)
    unit += std::abs(Ax[i] - of_mean[i]) + std::abs(b[i] - of_mean[i]), l1 += std::abs(b[i] - Ax[i]);
  Session s(A, "norm=L1_SCALED, convergence=ABSOLUTE, tolerance=1e-6");
  EXPECT_EQ(s.solve(b, guess), 0) << s.message();
  EXPECT_NEAR(s.result().history[0], l1 / unit, 1e-12);
}

TEST(AmgxMethods, EachComponentMustPassWithoutTheScalarNorm) {
  const Sparse A = with_dense_blocks(laplacian(2, 20), 2);
  Reals b = random_reals(A.size());
  for (size_t i = 1; i < b.size(); i += 2) b[i] *= 1e-4;
  for (int scalar : {0, 1}) {
    Session s(STOP +
              "solver(s)=PCG, s:preconditioner=NOSOLVER, s:max_iters=900, s:use_scalar_norm=" + std::to_string(scalar));
    s.set_nodes(A, 2);
    s.expect_solves(A, b);
    Reals r = residual(A, b, s.x), small = b;
    for (size_t i = 0; i < b.size(); i += 2) r[i] = small[i] = 0;
    EXPECT_EQ(norm2(r) <= 1e-8 * norm2(small), !scalar);
  }
}

TEST(AmgxMethods, PcgTurnsFlexibleForAnUnsymmetricCycleAndSaysSo) {
  const Sparse A = laplacian(2, 40);
  const std::string cycle = ", algorithm=AGGREGATION, selector=SIZE_2, presweeps=0, postsweeps=3";
  Session s(A, "solver=PCG" + cycle);
  EXPECT_EQ(s.expect_solves(A, random_reals(A.size())), iterations(A, "solver=PCGF" + cycle));
  EXPECT_TRUE(contains(cairn_get_notes(s), "runs as PCGF"));
}

TEST(AmgxMethods, AKrylovMethodsScalingGoesToItsHierarchy) {
  const Sparse A = diffusion(2, 30, [](auto p) { return std::exp(5 * p[0]); });
  const std::string base = STOP + "solver(s)=PCG, s:preconditioner(p)=AMG, p:max_iters=1, p:interpolator=D2";
  Session outer(A, base + ", s:scaling=DIAGONAL_SYMMETRIC"), inner(A, base + ", p:scaling=DIAGONAL_SYMMETRIC");
  EXPECT_EQ(outer.checksum(), inner.checksum());
  EXPECT_NE(outer.checksum(), Session(A, base).checksum());
  EXPECT_STREQ(cairn_get_notes(outer), "");
}

TEST(AmgxMethods, AMissingMethodRunsTheNearestAndSaysSo) {
  const Sparse A = laplacian(2, 30);
  for (const char *setting : {"smoother=KPZ_POLYNOMIAL", "smoother=CF_JACOBI", "strength=ALL", "algorithm=ENERGYMIN",
                              "selector=GEO, p:algorithm=AGGREGATION"}) {
    Session s(A, STOP + "solver(s)=FGMRES, s:preconditioner(p)=AMG, p:max_iters=1, p:" + setting);
    s.expect_solves(A, Reals(900, 1));
    EXPECT_TRUE(contains(cairn_get_notes(s), "in its place")) << cairn_get_notes(s);
  }
}

TEST(AmgxMethods, EveryShippedFileRunsWithNothingLeftOut) {
  const auto compat = shared_folder() / "compat";
  std::ifstream table(compat / "reference.tsv");
  if (!table) GTEST_SKIP() << compat << " is missing";
  const Sparse A = laplacian(3, 11);
  std::string line;
  for (std::getline(table, line); std::getline(table, line);) {
    const std::string path = compat / "configs" / line.substr(0, line.find('\t'));
    Session s;
    EXPECT_EQ(cairn_configure_file(s, path.c_str(), CAIRN_DIALECT_AMGX), 0) << s.message();
    s.set(A, share(int64_t(A.size())));
    EXPECT_EQ(s.solve(random_reals(A.size())), contains(path, "/JACOBI") ? CAIRN_ITERATION_LIMIT : 0)
        << path << s.message();
    EXPECT_FALSE(contains(cairn_get_notes(s), "Cairn does not")) << path << cairn_get_notes(s);
  }
}

} // namespace
