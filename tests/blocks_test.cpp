// Aggregation, strong smoothers and scalings, on scalar and block matrices.
#include "tests/problems.h"

namespace {

using namespace support;

// The same hierarchy and count as on one rank.
int solve_on_any_partition(const Sparse &A, int block_size, const std::string &config) {
  SCOPED_TRACE(config + ", blocks of " + std::to_string(block_size));
  const Reals b = random_reals(A.size());
  Session lone(config, alone()), s(config);
  const Arrays arrays(A, {0, int64_t(A.size())});
  cairn_csr csr = arrays.csr();
  csr.unknowns_per_node = block_size;
  Reals x(A.size());
  EXPECT_EQ(cairn_set_a(lone, &csr), 0);
  EXPECT_EQ(cairn_solve(lone, b.data(), x.data()), 0) << lone.message();
  s.set_nodes(A, block_size, GAPPED);
  EXPECT_NEAR(s.expect_solves(A, b), lone.result().iterations, 1);
  if (contains(cairn_get_config(s), "=AMG")) {
    EXPECT_EQ(s.checksum(), lone.checksum());
  }
  return lone.result().iterations;
}

TEST(Aggregation, CoarsensSteadilyWhenAllWeightsTie) {
  const Sparse A = laplacian(2, 100);
  for (auto [selector, size] :
       {std::pair{"SIZE_2", 2}, {"SIZE_4", 4}, {"SIZE_8", 8}, {"MULTI_PAIRWISE, aggregation_passes=4", 16}}) {
    Session s(A, std::string("solver=PCG, algorithm=AGGREGATION, selector=") + selector);
    s.expect_solves(A, Reals(A.size(), 1));
    const std::vector<int64_t> rows = s.level_rows();
    EXPECT_LE(rows.back(), 128);
    for (size_t l = 1; l < rows.size(); l++)
      EXPECT_NEAR(double(rows[l - 1]) / double(rows[l]), 1.35 * size, 0.45 * size) << selector;
  }
}

TEST(Aggregation, KrylovCyclesAndErrorScalingMakeUpForPlainAggregates) {
  const Sparse A = laplacian(2, 100);
  const std::string base =
      "solver=PCGF, preconditioner=AMG, algorithm=AGGREGATION, selector=SIZE_4, max_coarse_rows=20";
  const int plain = solve_on_any_partition(A, 1, base);
  for (const char *more : {", cycle=CG", ", cycle=CGF", ", error_scaling=2", ", error_scaling=3"})
    EXPECT_LT(solve_on_any_partition(A, 1, base + more), 0.8 * plain) << more;
}

TEST(Aggregation, AggregatesTooSmallForTheirModesDoNoHarm) {
  const Sparse A = laplacian(2, 30);
  Session s(A, "solver=PCG, algorithm=SMOOTHED_AGGREGATION, max_coarse_rows=40, coarsen_threshold=2");
  Reals modes;
  for (int m = 0; m < 5; m++)
    for (int64_t i = s.mine.first; i < s.mine.end; i++) modes.push_back(m == 4 ? 0 : std::pow(double(i % 30), m % 3));
  EXPECT_EQ(cairn_set_near_null_space(s, s.mine.size(), 5, modes.data()), 0);
  EXPECT_LT(s.expect_solves(A, Reals(A.size(), 1)), 30);
}

TEST(PartitionBlocks, EveryCoarseningAndSmoother) {
  for (int size : {1, 3})
    for (std::string algorithm : {"CLASSICAL", "SMOOTHED_AGGREGATION", "AGGREGATION, selector=SIZE_4"})
      for (const char *smoother :
           {"BLOCK_JACOBI", "MULTICOLOR_GS", "MULTICOLOR_ILU", "CHEBYSHEV, chebyshev_kind=FOURTH"})
        EXPECT_LT(solve_on_any_partition(
                      with_dense_blocks(advection(18, 1, true), size), size,
                      "solver=FGMRES, max_coarse_rows=30, algorithm=" + algorithm + ", smoother=" + smoother),
                  80);
}

TEST(PartitionBlocks, EveryScaling) {
  for (std::string scaling : {"DIAGONAL_SYMMETRIC", "ROWS", "BLOCK_DIAGONAL", "BINORMALIZATION"})
    EXPECT_LT(
        solve_on_any_partition(with_dense_blocks(advection(18, 1, true), 2), 2, "solver=FGMRES, scaling=" + scaling),
        60);
}

TEST(PartitionBlocks, RigidBodyModes) {
  const Solid solid = clamped_beam(20, 5);
  Session lone("max_coarse_rows=30", alone()), s("max_coarse_rows=30");
  lone.set(solid.A, {0, int64_t(solid.A.size())});
  EXPECT_EQ(cairn_set_coordinates(lone, int64_t(solid.A.size()) / 3, 3, solid.coordinates.data()), 0);
  set_solid(s, solid, GAPPED);
  EXPECT_EQ(s.checksum(), lone.checksum());
  EXPECT_GE(s.level_rows().size(), 3u);
}

// With no room for fill, an incomplete factorisation is complete.
TEST(Smoothers, IluIsExactOnDenseGroups) {
  const Reals values = random_reals(1440);
  Sparse A(120);
  for (int64_t i = 0; i < 120; i++)
    for (int64_t j = i / 12 * 12; j < i / 12 * 12 + 12; j++)
      A[i].emplace_back(j, values[12 * i + j % 12] + (i == j ? 4 : 0));
  for (int size : {1, 2, 3}) EXPECT_EQ(solve_on_any_partition(A, size, "solver=MULTICOLOR_ILU"), 1);
  for (const char *method : {"MULTICOLOR_DILU", "MULTICOLOR_GS", "BLOCK_JACOBI, relaxation_factor=1"})
    EXPECT_EQ(solve_on_any_partition(A, 12, std::string("solver=") + method), 1);
}

TEST(Smoothers, DiluIsIluOnAGraphWithoutTriangles) {
  for (int size : {1, 2}) {
    const Sparse A = with_dense_blocks(advection(20, 3, true), size);
    EXPECT_EQ(solve_on_any_partition(A, size, "solver=GMRES, preconditioner=MULTICOLOR_DILU"),
              solve_on_any_partition(A, size, "solver=GMRES, preconditioner=MULTICOLOR_ILU"));
  }
}

TEST(Smoothers, OneSidedEntriesStillSeparateColours) {
  Sparse A(200);
  for (int64_t i = 0; i < 200; i++) A[i] = {{i, 2}, {(7 * i + 1) % 200, -1}};
  for (const char *method : {"MULTICOLOR_GS", "MULTICOLOR_DILU", "MULTICOLOR_ILU"})
    EXPECT_LT(solve_on_any_partition(A, 1, std::string("solver=") + method), 20);
}

// Large enough to be packed on a GPU too.
TEST(Blocks, PackedProductsOfEverySizeAndPrecision) {
  for (int size : {2, 3, 5, 8}) {
    const Sparse A = with_dense_blocks(laplacian(2, 440 / size + 60, 4), size);
    for (std::string precision :
         {"entries=DOUBLE", "precision=SINGLE", "precision=SINGLE, preconditioner.entries=HALF"}) {
      Session s("solver=PCGF, preconditioner=BLOCK_JACOBI, preconditioner.max_iters=2, " + precision);
      s.set_nodes(A, size);
      EXPECT_LT(s.expect_solves(A, random_reals(A.size())), 25) << size << precision;
    }
  }
}

} // namespace
