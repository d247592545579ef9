// What AUTO solves with no options, and how it escalates.
#include <map>

#include "tests/problems.h"

namespace {

using namespace support;

int iterations_for(const Sparse &A, const Reals &exact) {
  Session s(A);
  const int iterations = s.expect_solves(A, exact.empty() ? Reals(A.size(), 1) : multiply(A, exact));
  const std::vector<int64_t> rows = s.level_rows();
  for (size_t l = 1; l < rows.size(); l++) EXPECT_LT(rows[l], 0.6 * double(rows[l - 1])) << A.size();
  EXPECT_LE(rows.back(), 512);
  EXPECT_LT(s.result().operator_complexity, 3);
  EXPECT_TRUE(exact.empty() || relative_error(s.x, exact) < 1e-3) << relative_error(s.x, exact);
  return iterations;
}

TEST(Large, IterationsHardlyGrowWithTheMesh) {
  if (ranks() > 1) GTEST_SKIP() << "every rank would build these large matrices";
  for (auto [dimensions, coarse, fine] : {std::array{2, 64, 1024}, {3, 16, 128}})
    for (double jump : {1., 1e6}) {
      auto solve = [&, dimensions = dimensions](int side) {
        const Sparse A = diffusion(
            dimensions, side, [&](auto p) { return (int(4 * p[0]) + int(4 * p[1]) + int(4 * p[2])) % 2 ? jump : 1; });
        return iterations_for(A, jump == 1 ? Reals() : random_reals(A.size()));
      };
      EXPECT_LT(solve(fine), 1.5 * solve(coarse)) << dimensions << " dimensions, jump " << jump;
    }
}

TEST(Automatic, FindsXAcrossJumpsOfABillion) {
  const Sparse A = diffusion(2, 96, [](auto p) { return int(5 * p[0]) % 2 && int(5 * p[1]) % 2 ? 1e9 : 1; });
  const Reals exact = random_reals(A.size());
  EXPECT_LT(iterations_for(A, exact), 60);
  Sparse scaled = A;
  for (size_t i = 0; i < A.size(); i++)
    for (auto [j, diagonal] : A[i])
      for (auto &entry : scaled[i]) entry.second /= j == int64_t(i) ? diagonal : 1;
  Session s(scaled);
  s.expect_solves(scaled, multiply(scaled, exact));
  EXPECT_LT(relative_error(s.x, exact), 1e-3);
}

TEST(Automatic, ANegatedMatrixHasTheSameLevels) {
  const Sparse A = laplacian(3, 32);
  Sparse negated = A;
  for (Row &row : negated)
    for (auto &entry : row) entry.second *= -1;
  Session plain(A), flipped(negated);
  EXPECT_EQ(flipped.expect_solves(negated, Reals(A.size(), -1)), plain.expect_solves(A, Reals(A.size(), 1)));
  EXPECT_EQ(flipped.level_rows(), plain.level_rows());
  EXPECT_EQ(flipped.x, plain.x);
  EXPECT_TRUE(contains(cairn_get_config(flipped), "solver=PCG"));
}

TEST(Automatic, UpwindIterationsGrowSlowlyAtAnyPecletNumber) {
  for (bool vortex : {false, true})
    for (double peclet : {0.1, 10., 1e4}) {
      const Sparse coarse = advection(48, peclet, vortex), fine = advection(192, peclet, vortex);
      const int few = Session(coarse).expect_solves(coarse, random_reals(coarse.size()));
      EXPECT_LE(Session(fine).expect_solves(fine, random_reals(fine.size())), 2 * few) << peclet;
    }
}

TEST(Automatic, EveryBlockSizeSolves) {
  for (int size = 2; size <= 8; size++) {
    const Sparse A = with_dense_blocks(laplacian(2, 32), size);
    Session s;
    s.set_nodes(A, size, GAPPED);
    EXPECT_LT(s.expect_solves(A, random_reals(A.size())), 100) << size;
  }
}

TEST(Automatic, CoupledFieldsMayHaveTheirEquationsInAnyOrder) {
  const Sparse scalar = advection(40, 5, true);
  Sparse A(2 * scalar.size());
  for (size_t i = 0; i < A.size(); i++)
    for (auto [j, value] : scalar[i / 2]) A[i].emplace_back(2 * j + 1 - i % 2, i % 2 ? value : -1e6 * value);
  Session s;
  s.set_nodes(A, 2);
  EXPECT_LT(s.expect_solves(A, multiply(A, random_reals(A.size()))), 30);
}

TEST(Automatic, BlocksOfOneFieldAreNotTakenApart) {
  const Sparse A = laplacian(2, 64);
  Session s;
  s.set_nodes(A, 4);
  EXPECT_LT(s.expect_solves(A, random_reals(A.size())), 25);
}

class Beam : public testing::Test {
 protected:
  static int solve(const Solid &solid, bool by_modes) {
    Session s;
    set_solid(s, solid);
    const Reals modes = solid.modes(s.mine.first, s.mine.end);
    EXPECT_EQ(by_modes ? cairn_set_near_null_space(s, s.mine.size(), 6, modes.data()) : 0, 0);
    return s.expect_solves(solid.A, Reals(solid.A.size(), 1));
  }
};

TEST_F(Beam, CoordinatesAndModesAgree) {
  const int first = solve(clamped_beam(32, 8), false);
  EXPECT_LE(first, 25);
  EXPECT_NEAR(solve(clamped_beam(32, 8), true), first, 1);
}

TEST_F(Beam, LargeOnesTakeFewMoreIterations) {
  if (ranks() > 1) GTEST_SKIP() << "every rank would build these large matrices";
  const int first = solve(clamped_beam(32, 8), false);
  EXPECT_LE(solve(clamped_beam(64, 16), false), 1.3 * first);
  EXPECT_LE(solve(clamped_beam(128, 32), false), 1.5 * first);
}

TEST_F(Beam, NodesMayHaveUnequalSizes) {
  Solid solid = free_beam(24, 8);
  solid.remove([](const double *point, int axis) { return point[axis] == 0; });
  Session s(solid.A, "", GAPPED);
  const int without = s.expect_solves(solid.A, Reals(solid.A.size(), 1));
  EXPECT_EQ(cairn_set_near_null_space(s, s.mine.size(), 6, solid.modes(s.mine.first, s.mine.end).data()), 0);
  EXPECT_LE(s.expect_solves(solid.A, Reals(solid.A.size(), 1)), std::min(25, without / 2));
}

TEST_F(Beam, CoordinatesTellTheBlockSize) {
  const Solid solid = clamped_beam(16, 4);
  Session declared, undeclared;
  set_solid(declared, solid);
  undeclared.set(solid.A, declared.mine);
  const double *mine = solid.coordinates.data() + declared.mine.first;
  EXPECT_EQ(cairn_set_coordinates(undeclared, declared.mine.size() / 3, 3, mine), 0);
  EXPECT_EQ(undeclared.checksum(), declared.checksum());
  undeclared.expect_solves(solid.A, Reals(solid.A.size(), 1));
  EXPECT_EQ(cairn_set_coordinates(declared, 7, 3, mine), 0);
  EXPECT_EQ(cairn_setup(declared), CAIRN_ERROR_ARGUMENT);
}

TEST_F(Beam, AnUndeclaredBlockSizeIsFoundOnAnyPartition) {
  const Solid solid = clamped_beam(17, 9);
  Session s(solid.A), lone("", alone());
  lone.set(solid.A, {0, int64_t(solid.A.size())});
  EXPECT_EQ(s.checksum(), lone.checksum());
  EXPECT_TRUE(contains(cairn_get_config(s), "interleaved=3"));
  EXPECT_LT(s.expect_solves(solid.A, Reals(solid.A.size(), 1)), 70);
}

TEST_F(Beam, APlateMayBeOneElementThick) {
  Solid solid = free_beam(1, 24);
  solid.remove([](const double *point, int) { return point[0] == 0; });
  Reals kept;
  for (size_t i = 0; i < solid.unknown.size(); i++) kept.push_back(solid.coordinates[solid.unknown[i]]);
  solid.coordinates = kept;
  Session s("strength_threshold=0.9");
  set_solid(s, solid);
  EXPECT_LT(s.expect_solves(solid.A, multiply(solid.A, random_reals(solid.A.size()))), 100);
  EXPECT_GE(s.level_rows().size(), 3u);
}

TEST_F(Beam, SteelMayBeHeldByIdentityRows) {
  for (bool clear_columns : {true, false}) {
    Solid solid = free_beam(20, 5);
    const int64_t held = 3 * 36;
    for (int64_t i = 0; i < int64_t(solid.A.size()); i++)
      for (auto &[j, value] : solid.A[i]) value = i < held ? i == j : j < held && clear_columns ? 0 : 2e13 * value;
    Reals b(solid.A.size(), 1e6);
    std::fill_n(b.begin(), held, 0);
    Session s;
    set_solid(s, solid);
    EXPECT_LT(s.expect_solves(solid.A, b), 30);
    EXPECT_STREQ(cairn_get_notes(s), "");
  }
}

TEST(Escalation, SkipsAStepThatTheCallerHasOverridden) {
  const Sparse A = laplacian(2, 32, -0.05);
  Session s(A, "precision=SINGLE, preconditioner.entries=HALF");
  s.solve(random_reals(A.size()));
  EXPECT_FALSE(contains(cairn_get_notes(s), "double") || contains(cairn_get_notes(s), "PCG and JACOBI_L1"))
      << cairn_get_notes(s);
  EXPECT_TRUE(contains(cairn_get_notes(s), "FGMRES"));
}

TEST(Escalation, APoorPaceBringsAStrongerSmoother) {
  const Sparse A = laplacian(2, 100);
  Session s(A, "preconditioner.max_levels=1, max_iters=1000");
  s.expect_solves(A, Reals(A.size(), 1));
  EXPECT_TRUE(
      contains(cairn_get_notes(s), "stagnated after 40 iterations, so Cairn went on with PCG and MULTICOLOR_GS"))
      << cairn_get_notes(s);
  EXPECT_TRUE(contains(cairn_get_config(s), "MULTICOLOR_GS"));
}

TEST(Escalation, AnIndefiniteMatrixGoesThroughPrecisionSmootherAndMethod) {
  const Sparse A = laplacian(2, 32, -0.05);
  Session s(A);
  s.expect_solves(A, random_reals(A.size()));
  const std::string notes = cairn_get_notes(s);
  EXPECT_LT(notes.find("JACOBI_L1, in double precision"), notes.find("MULTICOLOR_GS")) << notes;
  EXPECT_LT(notes.find("MULTICOLOR_GS"), notes.find("FGMRES")) << notes;
  EXPECT_TRUE(contains(notes, "FGMRES"));
}

TEST(Escalation, WhatMultigridCannotDoStopsEarlyWithAReason) {
  const Sparse helmholtz = laplacian(2, 100, -1);
  Sparse saddle = laplacian(2, 100);
  for (int64_t i = 0; i + 1 < 10000; i += 1 + i % 2) {
    const auto constraint = int64_t(saddle.size());
    saddle.push_back({{i, 1}, {i + 1, -1}});
    saddle[i].emplace_back(constraint, 1), saddle[i + 1].emplace_back(constraint, -1);
  }
  for (auto [A, reason] : {std::pair{helmholtz, "Helmholtz"}, {saddle, "saddle point"}}) {
    Session s(A);
    if (!s.solve(random_reals(A.size()))) continue;
    EXPECT_LT(s.result().iterations, 300);
    EXPECT_LE(s.result().relative_residual, 1);
    EXPECT_TRUE(contains(s.message(), reason)) << s.message();
  }
}

TEST(InstalledConfigurations, EachSolvesItsKindOfProblem) {
  const Solid beam = clamped_beam(16, 4);
  const Sparse poisson = laplacian(3, 14), flow = advection(40, 100, true), coupled = with_dense_blocks(flow, 3);
  const std::map<std::string, std::pair<const Sparse &, int>> problems = {{"pcg-classical", {poisson, 1}},
                                                                          {"pcg-aggregation", {poisson, 1}},
                                                                          {"elasticity", {beam.A, 3}},
                                                                          {"flow", {flow, 1}},
                                                                          {"coupled-blocks", {coupled, 3}}};
  size_t count = 0;
  for (const auto &file : std::filesystem::directory_iterator(CAIRN_SOURCE_DIR "/config/files")) {
    SCOPED_TRACE(file.path());
    const auto &[A, size] = problems.at(file.path().stem());
    Session s;
    EXPECT_EQ(cairn_configure_file(s, file.path().c_str(), CAIRN_DIALECT_DETECT), 0) << s.message();
    &A == &beam.A ? set_solid(s, beam) : s.set_nodes(A, size);
    EXPECT_LE(s.expect_solves(A, random_reals(A.size())), 25);
    EXPECT_STREQ(cairn_get_notes(s), "");
    count++;
  }
  EXPECT_EQ(count, problems.size());
}

} // namespace
