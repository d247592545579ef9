// cairn_precondition: one cycle as a fixed linear operator.
#include <numeric>

#include "support.h"

using namespace support;

namespace {

const char *const DOUBLE_VECTORS = "preconditioner.precision=DOUBLE";

Reals precondition(Session &s, const Reals &b) {
  Reals x(s.mine.size(), NAN);
  EXPECT_EQ(cairn_precondition(s, s.mine.of(b).data(), x.data()), 0) << s.message();
  return gather(x);
}

double dot(const Reals &u, const Reals &v) { return std::inner_product(u.begin(), u.end(), v.begin(), 0.); }

Reals combine(double a, Reals u, double b, const Reals &v) {
  for (size_t i = 0; i < u.size(); i++) u[i] = a * u[i] + b * v[i];
  return u;
}

TEST(Precondition, IsLinearSymmetricAndDefinite) {
  const Sparse A = laplacian(3, 14, 0.013);
  const Reals u = random_reals(A.size(), 1), v = random_reals(A.size(), 2);
  for (const char *config : {DOUBLE_VECTORS, "solver=PCG", "solver=AMG, smoother=CHEBYSHEV, entries=SINGLE"}) {
    SCOPED_TRACE(config);
    Session s(A, config, GAPPED);
    const Reals Mu = precondition(s, u), Mv = precondition(s, v), expected = combine(0.3, Mu, -1.7, Mv);
    EXPECT_LT(norm2(combine(1, precondition(s, combine(0.3, u, -1.7, v)), -1, expected)), 1e-13 * norm2(expected));
    EXPECT_NEAR(dot(u, Mv), dot(v, Mu), 1e-13 * norm2(u) * norm2(Mv));
    EXPECT_GT(dot(u, Mu), 0);
    EXPECT_LT(norm2(residual(A, u, Mu)), 0.7 * norm2(u));
    EXPECT_EQ(precondition(s, u), Mu);
  }
}

TEST(Precondition, IsOneIterationOfAStationaryRoot) {
  const Sparse A = laplacian(2, 9);
  const Reals b = random_reals(A.size());
  for (const char *config : {"solver=JACOBI, max_iters=50", "solver=FGMRES, preconditioner=JACOBI"}) {
    Session s(A, config + std::string(", relaxation_factor=0.5"));
    EXPECT_EQ(precondition(s, b), combine(0.5 / 4, b, 0, b)) << config;
  }
}

TEST(Precondition, WorksInPlaceOnResidentArraysAndLeavesSolvesAlone) {
  const Sparse A = laplacian(2, 40);
  const Reals b = random_reals(A.size());
  Context context = new_context();
  Session s(DOUBLE_VECTORS, context.get());
  s.set(A, share(A.size()));
  const int iterations = s.expect_solves(A, b);
  Reals mine = s.mine.of(b);
  const size_t bytes = sizeof(double) * mine.size();
  void *resident;
  ASSERT_EQ(cairn_allocate(context.get(), bytes, &resident), 0);
  const Reals expected = precondition(s, b);

  cairn_context_info before, after;
  cairn_context_describe(context.get(), &before);
  cairn_copy(context.get(), resident, mine.data(), bytes);
  EXPECT_EQ(cairn_precondition(s, (double *)resident, (double *)resident), 0);
  cairn_copy(context.get(), mine.data(), resident, bytes);
  cairn_context_describe(context.get(), &after);
  EXPECT_EQ(gather(mine), expected);
  EXPECT_EQ(after.bytes, before.bytes);
  EXPECT_EQ(s.expect_solves(A, b), iterations);
}

TEST(Precondition, RefusesOnAllRanksAndLeavesXAlone) {
  const Sparse A = laplacian(2, 20);
  const Reals b(A.size(), 1), untouched(A.size(), 7);
  auto expect_refusal = [&](const char *config, const double *rhs, int code, const char *cause) {
    Session s(A, config);
    Reals x = untouched;
    EXPECT_EQ(cairn_precondition(s, rhs, x.data()), code);
    EXPECT_TRUE(contains(s.message(), cause)) << s.message();
    EXPECT_EQ(x, untouched);
  };
  expect_refusal("solver=CG", b.data(), CAIRN_ERROR_CONFIG, "no preconditioner");
  expect_refusal("solver=PCG, precision=SINGLE", b.data(), CAIRN_ERROR_CONFIG, DOUBLE_VECTORS);
  expect_refusal("solver=AMG", my_rank() == ranks() - 1 ? nullptr : b.data(), CAIRN_ERROR_ARGUMENT, "b is NULL");
}

} // namespace
