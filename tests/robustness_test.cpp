// Matrices on which a solve could claim too much, or cost too much.
#include "tests/problems.h"

namespace {
using namespace support;

void add(Sparse &A, int64_t i, int64_t j, double value) { A[i].emplace_back(j, value); }

TEST(Robustness, PenaltyRowsDoNotHideTheRest) {
  for (double penalty : {2e6, 1e30})
    for (std::string config : {"", "absolute_tolerance=1e-300", "convergence=RELATIVE_INI", "null_space=AUTO"}) {
      Sparse A = laplacian(2, 40);
      for (int64_t i = 0; i < 40; i++) add(A, i, i, penalty);
      Reals exact = random_reals(A.size()), null(A.size());
      if (contains(config, "null")) A = side_by_side(A, {{{0, 1}, {1, -1}}, {{0, -1}, {1, 1}}});
      exact.resize(A.size()), null.resize(A.size(), 1);
      Session s(A, config);
      EXPECT_EQ(cairn_set_null_space(s, s.mine.size(), contains(config, "null"), s.mine.of(null).data()), 0);
      EXPECT_EQ(s.solve(multiply(A, exact)), 0) << s.message();
      EXPECT_LT(relative_error(s.x, exact), 1e-3) << penalty << config;
    }
}

TEST(Robustness, TheRoundingLimitIsAVerdictOnTheReturnedX) {
  Sparse A = laplacian(2, 60, 0, true);
  Reals b = multiply(A, random_reals(A.size()));
  A.push_back({{static_cast<int64_t>(A.size()), 1}}); // so the null vector is not the constant
  b.push_back(1);
  for (double offset : {1e-7, 1e-5, 1e-3}) {
    Reals inconsistent = b;
    for (double &value : inconsistent) value += offset;
    Session s(A, "null_space=NONE");
    s.solve(inconsistent);
    EXPECT_NE(s.result().status, CAIRN_CONVERGED);
    double bound = 1e-15 * (8 * norm2(s.x) + norm2(b));
    EXPECT_TRUE(s.result().status != CAIRN_ROUNDING_LIMIT || s.result().residual <= bound) << offset;
  }
}

TEST(Robustness, JoinedHubsNeedOnlyLinearMemory) {
  Sparse A = laplacian(3, 24);
  const auto n = static_cast<int64_t>(A.size());
  A.resize(n + 2);
  for (int64_t i = 0; i < n; i++) join(A, i, n + i % 2);
  join(A, n, n + 1);
  for (const char *config : {"", "aggressive_levels=1", "selector=PMIS"}) {
    Context context = new_context();
    Session s(config, context.get());
    s.set(A, share(n + 2));
    s.expect_solves(A, Reals(A.size(), 1));
    EXPECT_LT(s.result().peak_bytes, 60 << 20) << config;
  }
}

TEST(Robustness, RanksMustShareOnePartition) {
  if (ranks() == 1) GTEST_SKIP() << "needs several ranks";
  Sparse A = laplacian(2, 16);
  Range mine = share(256);
  Reals owners = gather(Reals(mine.size(), my_rank()));
  std::vector<int32_t> partition(owners.begin(), owners.end());
  if (!my_rank()) std::swap(partition.front(), partition.back());
  Arrays arrays(A, mine);
  cairn_csr csr = arrays.csr();
  csr.partition = partition.data();
  Session s;
  EXPECT_EQ(cairn_set_a(s, &csr), CAIRN_ERROR_ARGUMENT);
  EXPECT_TRUE(contains(s.message(), "same partition")) << s.message();
}

TEST(Robustness, AClassicalSettingKeepsAutoClassical) {
  Sparse A = laplacian(3, 12);
  for (auto [config, algorithm] : {std::pair{"", "=SMOOTHED_AGGREGATION"}, {"selector=HMIS", "=CLASSICAL"}}) {
    Session s(A, config);
    s.expect_solves(A, Reals(A.size(), 1));
    EXPECT_TRUE(contains(cairn_get_config(s), algorithm)) << config;
  }
}

TEST(Robustness, SeparateUnknownsThinOnlyThePreconditioner) {
  const Sparse scalar = laplacian(2, 20);
  Sparse A(2 * scalar.size());
  for (size_t i = 0; i < A.size(); i++)
    for (auto [j, value] : scalar[i / 2]) add(A, i, 2 * j + i % 2, 2 * value), add(A, i, 2 * j + 1 - i % 2, value);
  Session s("blocks=SEPARATE");
  s.set_nodes(A, 2);
  s.expect_solves(A, random_reals(A.size()));
  int count = 0;
  const cairn_level *levels = cairn_get_levels(s, &count);
  EXPECT_GT(count, 1);
  EXPECT_EQ(levels[0].nonzeros, 2 * (5 * 400 - 4 * 20));
}

TEST(Robustness, ScalingUndoesUnevenRowsAndColumns) {
  const Reals exponents = random_reals(1600, 7);
  for (bool both_sides : {false, true}) {
    Sparse A = laplacian(2, 40);
    for (size_t i = 0; i < A.size(); i++)
      for (auto &[j, value] : A[i]) value *= std::pow(300, exponents[i] + (both_sides ? exponents[j] : 0));
    const Reals b = multiply(A, random_reals(A.size()));
    Session automatic(A), scaled(A, both_sides ? "solver=PCG, scaling=DIAGONAL_SYMMETRIC"
                                               : "solver=GMRES, scaling=ROWS, preconditioner.max_iters=2");
    automatic.expect_solves(A, b);
    EXPECT_LT(scaled.expect_solves(A, b), 40) << both_sides;
  }
}

TEST(Robustness, LargeHostArraysArriveWhole) {
  if (my_rank()) return;
  cairn_context_options options{};
  options.threads = 2;
  cairn_context *context;
  void *resident = nullptr;
  const Reals sent = random_reals(5'000'003); // several transfer buffers, and part of one
  Reals back(sent.size());
  EXPECT_EQ(cairn_context_create(&context, &options), 0);
  EXPECT_EQ(cairn_allocate(context, sent.size() * sizeof(double), &resident), 0);
  EXPECT_EQ(cairn_copy(context, resident, sent.data(), sent.size() * sizeof(double)), 0);
  EXPECT_EQ(cairn_copy(context, back.data(), resident, sent.size() * sizeof(double)), 0);
  EXPECT_TRUE(back == sent);
  cairn_context_release(context);
}

} // namespace
