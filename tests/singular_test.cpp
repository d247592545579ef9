// Null spaces, found and declared.
#include "tests/problems.h"

namespace {

using namespace support;

void declare(Session &s, const std::vector<Reals> &vectors) {
  Reals mine;
  for (const Reals &v : vectors) mine.insert(mine.end(), v.begin() + s.mine.first, v.begin() + s.mine.end);
  EXPECT_EQ(cairn_set_null_space(s, s.mine.size(), int(vectors.size()), mine.data()), 0) << s.message();
}

class Singular : public testing::Test {
 protected:
  const Sparse N = laplacian(3, 32, 0, true), small = laplacian(2, 30, 0, true);
  const Reals b = with_zero_mean(random_reals(N.size()));
};

TEST_F(Singular, NeedsNoPinnedRow) {
  const Sparse P = laplacian(3, 32);
  Session s(N);
  EXPECT_LE(s.expect_solves(N, b), 1.5 * Session(P).expect_solves(P, b));
  EXPECT_NEAR(with_zero_mean(s.x)[0], s.x[0], 1e-12);
}

TEST_F(Singular, RemovesAndReportsAConstantInB) {
  Session clean(N);
  clean.expect_solves(N, b);
  for (std::string how : {"found", "option", "vector"})
    for (double offset : {1e-12, 1e-2}) {
      SCOPED_TRACE(how);
      Reals shifted = b;
      for (double &value : shifted) value += offset;
      Session s(N, how == "option" ? "null_space=CONSTANT" : "");
      if (how == "vector") declare(s, {Reals(N.size(), 3)});
      EXPECT_EQ(s.solve(shifted), offset < 1e-6 ? 0 : CAIRN_INCONSISTENT) << s.message();
      EXPECT_NEAR(s.result().inconsistency * norm2(shifted), offset * std::sqrt(N.size()),
                  0.01 * offset * std::sqrt(N.size()));
      EXPECT_LT(relative_error(s.x, clean.x), 1e-6);
    }
}

TEST_F(Singular, IdentityRowsMayLeaveTheirColumnsAlone) {
  const Sparse P = laplacian(3, 32);
  const int usual = Session(P).expect_solves(P, b);
  for (bool whole_boundary : {false, true}) {
    Sparse A = N;
    for (int64_t i = 0; i < int64_t(A.size()); i++)
      if (!i || (whole_boundary && A[i].size() < 7)) A[i] = {{i, 1}};
    Session s(A);
    EXPECT_LE(s.expect_solves(A, b), 1.5 * usual) << whole_boundary;
    EXPECT_NEAR(s.x[0], b[0], 1e-8 * norm2(b));
  }
}

TEST_F(Singular, FindsAConstantOnEachFloatingPiece) {
  const Sparse A = side_by_side(side_by_side(small, laplacian(2, 10)), side_by_side(laplacian(3, 9, 0, true), small));
  const Reals consistent = multiply(A, random_reals(A.size()));
  for (double offset : {0., 1e-7, 1e-5, 1e-2}) {
    Reals rhs = consistent;
    for (size_t i = 0; i < small.size(); i++) rhs[i] += offset;
    Session s(A, "", GAPPED);
    EXPECT_EQ(s.solve(rhs), offset < 1e-6 ? 0 : CAIRN_INCONSISTENT) << offset << s.message();
    EXPECT_NEAR(s.result().inconsistency, offset * 30 / norm2(rhs), 0.01 * offset);
    EXPECT_LT(norm2(residual(A, consistent, s.x)), 1.01e-8 * norm2(consistent));
    EXPECT_LT(norm2(s.x), 100);
  }
}

TEST_F(Singular, TakesADeclaredVectorThatIsNotConstant) {
  Reals v = random_reals(small.size(), 3);
  for (double &value : v) value = std::pow(3, value);
  Sparse A = small;
  for (size_t i = 0; i < A.size(); i++)
    for (auto &[j, value] : A[i]) value /= v[i] * v[j];
  const Reals consistent = multiply(A, random_reals(A.size()));
  Reals rhs = consistent;
  for (size_t i = 0; i < rhs.size(); i++) rhs[i] += 1e-7 * v[i];
  Session s(A);
  declare(s, {v, v});
  EXPECT_EQ(s.solve(rhs), 0) << s.message();
  EXPECT_LT(s.result().iterations, 25);
  EXPECT_LT(norm2(residual(A, consistent, s.x)), 1.01e-8 * norm2(consistent));
}

TEST_F(Singular, RefusesWhatIsNotANullSpace) {
  Session wrong(small), short_one(small), dirichlet(laplacian(2, 30), "null_space=CONSTANT");
  declare(wrong, {Reals(900, 1), random_reals(900)});
  EXPECT_EQ(cairn_setup(wrong), CAIRN_ERROR_ARGUMENT);
  EXPECT_TRUE(contains(wrong.message(), "null vector 1")) << wrong.message();
  EXPECT_EQ(cairn_set_null_space(short_one, 2, 1, b.data()), 0);
  EXPECT_EQ(cairn_setup(short_one), CAIRN_ERROR_ARGUMENT);
  EXPECT_EQ(cairn_setup(dirichlet), CAIRN_ERROR_ARGUMENT);
  declare(wrong, {});
  wrong.expect_solves(small, with_zero_mean(random_reals(900)));
}

// Rows that sum to zero leave b alone, and columns that do leave x alone.
TEST_F(Singular, UnsymmetricMatricesHaveTwoNullSpaces) {
  const Reals weight = random_reals(small.size(), 5);
  for (bool by_rows : {true, false}) {
    Sparse A = small;
    for (size_t i = 0; i < A.size(); i++)
      for (auto &[j, value] : A[i]) value *= 2 + weight[by_rows ? i : j];
    Reals rhs = multiply(A, random_reals(A.size()));
    Session s(A);
    s.expect_solves(A, rhs);
    for (double &value : rhs) value += 0.1;
    EXPECT_GT(s.solve(rhs), 0);
    EXPECT_TRUE(contains(s.message(), "outside its range")) << s.message();
    EXPECT_EQ(s.result().status == CAIRN_INCONSISTENT, !by_rows);
  }
}

TEST_F(Singular, AFloatingSolidLosesItsRigidMotions) {
  const Solid solid = free_beam(8, 5);
  const Reals consistent = multiply(solid.A, random_reals(solid.A.size())),
              modes = solid.modes(0, int64_t(consistent.size()));
  Reals twisted = consistent;
  for (size_t i = 0; i < twisted.size(); i++) twisted[i] += 0.01 * modes[4 * twisted.size() + i];
  Session s;
  set_solid(s, solid);
  EXPECT_LT(s.expect_solves(solid.A, consistent), 25);
  const Reals x = s.x;
  EXPECT_EQ(s.solve(twisted), CAIRN_INCONSISTENT);
  EXPECT_LT(relative_error(s.x, x), 1e-6);
}

} // namespace
