// The C interface, with awkward and bad input.
#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <random>
#include <thread>
#include <utility>

#include "tests/support.h"

// Last, because the macro `fail` would break the standard streams.
#include "core/context.h"

namespace {

using namespace support;

// No test may leave memory in the shared context.
class Api : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(c->bytes, bytes);
    EXPECT_EQ(c->allocation_count, allocations);
  }

  static void expect_error(const Session &s, int code, int wanted, const std::vector<std::string> &parts) {
    EXPECT_EQ(code, wanted) << s.message();
    for (const std::string &part : parts) EXPECT_PRED2(contains, s.message(), part);
    EXPECT_TRUE(same_on_all_ranks(double(std::hash<std::string>()(s.message()))));
  }

  template <class T>
  std::shared_ptr<T> resident(const std::vector<T> &items) {
    void *memory = nullptr;
    EXPECT_EQ(cairn_allocate(c, sizeof(T) * items.size(), &memory), 0);
    EXPECT_EQ(cairn_copy(c, memory, items.data(), sizeof(T) * items.size()), 0);
    return {static_cast<T *>(memory), [this](T *held) { cairn_free(c, held); }};
  }

  Ctx *c = world();
  const int64_t bytes = c->bytes;
  const size_t allocations = c->allocation_count;
  const bool last_rank = my_rank() == ranks() - 1;
  Sparse A = laplacian(2, 16);
  Reals b = Reals(256, 1);
};

TEST_F(Api, NeedsNoIterationsForAZeroOrSolvedSystem) {
  Session s(A);
  for (const Reals &guess : {Reals(), Reals(256, 3)}) {
    EXPECT_EQ(s.solve(Reals(256), guess), 0);
    EXPECT_EQ(s.result().iterations, 0);
    EXPECT_EQ(s.result().relative_residual, 0);
    EXPECT_EQ(s.x, Reals(256));
  }
  s.expect_solves(A, b);
  const Reals answer = s.x;
  EXPECT_EQ(s.solve(b, answer), 0);
  EXPECT_EQ(s.result().iterations, 0);
  EXPECT_LE(s.result().relative_residual, 1e-8);
  EXPECT_EQ(s.x, answer);
}

TEST_F(Api, TakesArraysInTheContextsMemory) {
  Session host(A), s;
  host.expect_solves(A, b);
  Arrays arrays(A, host.mine);
  Reals x(host.mine.size());
  auto offsets = resident(arrays.offsets), columns = resident(arrays.columns);
  auto values = resident(arrays.values), their_b = resident(host.mine.of(b)), their_x = resident(x);
  cairn_csr csr = arrays.csr();
  csr.offsets = offsets.get(), csr.columns = columns.get(), csr.values = values.get();
  EXPECT_EQ(cairn_set_a(s, &csr), 0) << s.message();
  EXPECT_EQ(cairn_solve(s, their_b.get(), their_x.get()), 0) << s.message();
  EXPECT_EQ(cairn_copy(c, x.data(), their_x.get(), sizeof(double) * x.size()), 0);
  EXPECT_EQ(gather(x), host.x);
}

TEST_F(Api, SharesMatricesAndPreconditionsFromAnother) {
  Session s;
  s.mine = share(256);
  Arrays exact(A, s.mine), shifted(laplacian(2, 16, 0.5), s.mine);
  const cairn_csr csr[] = {exact.csr(), shifted.csr()};
  cairn_matrix *matrices[2];
  for (int k : {0, 1}) EXPECT_EQ(cairn_matrix_create(&matrices[k], c, &csr[k]), 0);
  Reals x = random_reals(256), y(s.mine.size());
  EXPECT_EQ(cairn_matrix_multiply(matrices[0], s.mine.of(x).data(), y.data()), 0);
  EXPECT_LT(norm2(residual(A, gather(y), x)), 1e-13);
  EXPECT_EQ(cairn_set_matrix(s, matrices[0], matrices[1]), 0);
  for (cairn_matrix *matrix : matrices) cairn_matrix_release(matrix);
  EXPECT_GT(s.expect_solves(A, b), Session(A).expect_solves(A, b));
}

TEST_F(Api, NamesTheRowOfANanOrInfinity) {
  for (double bad : {NAN, -INFINITY}) {
    Session s(A);
    Reals spoilt = b, guess(256, 2);
    spoilt[250] = bad;
    expect_error(s, s.solve(spoilt, guess), CAIRN_ERROR_ARGUMENT, {"b has", "row 250"});
    EXPECT_EQ(s.x, guess);
    expect_error(s, s.solve(b, spoilt), CAIRN_ERROR_ARGUMENT, {"first guess", "row 250"});
    Arrays arrays(A, s.mine);
    if (last_rank) arrays.values.back() = bad;
    cairn_csr csr = arrays.csr();
    expect_error(s, cairn_set_a(s, &csr), CAIRN_ERROR_ARGUMENT, {"matrix", "row 255"});
    s.expect_solves(A, b);
  }
}

TEST_F(Api, NamesTheRankAndItemOfABadMatrix) {
  const std::pair<std::string, std::function<void(Arrays &, cairn_csr &)>> faults[] = {
      {"column -1", [](Arrays &a, cairn_csr &) { a.columns[5] = -1; }},
      {"column 256", [](Arrays &a, cairn_csr &) { a.columns[5] = 256, a.columns[9] = 999; }},
      {"offsets[3]", [](Arrays &a, cairn_csr &) { a.offsets[3] = a.offsets[2] - 1; }},
      {"base is 0",
       [](Arrays &a, cairn_csr &) {
         for (int32_t &offset : a.offsets) offset++;
       }},
      {"values", [](Arrays &, cairn_csr &csr) { csr.values = nullptr; }},
      {"not valid", [](Arrays &, cairn_csr &csr) { csr.rows = -1; }}};
  Session s(A);
  for (const auto &[item, spoil] : faults) {
    Arrays arrays(A, s.mine);
    cairn_csr csr = arrays.csr();
    if (last_rank) spoil(arrays, csr);
    expect_error(s, cairn_set_a(s, &csr), CAIRN_ERROR_ARGUMENT, {item, "rank " + std::to_string(ranks() - 1)});
  }
  s.expect_solves(A, b);
}

TEST_F(Api, RefusesAPartitionThatDoesNotFitTheRows) {
  Session s;
  Arrays arrays(A, share(256));
  cairn_csr csr = arrays.csr();
  std::vector<int32_t> owners(256, 0);
  csr.partition = owners.data();
  if (ranks() > 1) expect_error(s, cairn_set_a(s, &csr), CAIRN_ERROR_ARGUMENT, {"partition", "rank 0"});
  owners[1] = ranks();
  expect_error(s, cairn_set_a(s, &csr), CAIRN_ERROR_ARGUMENT, {"partition[1]"});
}

TEST_F(Api, RefusesMissingInput) {
  Session s;
  Reals x(256);
  expect_error(s, cairn_solve(s, b.data(), x.data()), CAIRN_ERROR_ARGUMENT, {"no matrix"});
  s.set(A, share(256));
  expect_error(s, cairn_solve(s, last_rank ? nullptr : b.data(), x.data()), CAIRN_ERROR_ARGUMENT, {"b is NULL"});
  expect_error(s, cairn_set_a(s, nullptr), CAIRN_ERROR_ARGUMENT, {"NULL"});
}

TEST_F(Api, ANegatedSystemGivesTheSameAnswer) {
  A = laplacian(3, 12), b.assign(A.size(), 1);
  Sparse negated = A;
  for (Row &row : negated)
    for (auto &entry : row) entry.second *= -1;
  for (const char *config : {"", "solver=PCG", "solver=CG", "solver=PCG, smoother=CHEBYSHEV"}) {
    SCOPED_TRACE(config);
    Session plus(A, config), minus(negated, config);
    EXPECT_EQ(plus.expect_solves(A, b), minus.expect_solves(negated, Reals(b.size(), -1)));
    EXPECT_EQ(plus.level_rows(), minus.level_rows());
    for (size_t i = 0; i < b.size(); i++) minus.x[i] -= plus.x[i];
    EXPECT_LE(norm2(minus.x), 1e-12 * norm2(plus.x));
  }
}

TEST_F(Api, NearlyDiagonalSystemsTakeLinearMemory) {
  auto padded = [](Sparse M, size_t rows) {
    while (M.size() < rows) M.push_back({{M.size(), 1}});
    return M;
  };
  Sparse weak = laplacian(3, 64, 1e6);
  for (Row &row : weak)
    for (auto &entry : row) entry.second *= 1e-6;
  for (const Sparse &M : {padded({}, 1), padded({}, 1000000), padded(laplacian(2, 64), 104096), weak}) {
    Session s(M);
    c->peak_bytes = c->bytes;
    s.expect_solves(M, Reals(M.size(), 1));
    EXPECT_LT(s.result().peak_bytes - bytes, 1000 * int64_t(M.size()) + (16 << 20)) << M.size() << " rows";
  }
}

TEST_F(Api, AZeroOrAbsentDiagonalIsSolvedOrNamed) {
  for (bool absent : {false, true}) {
    if (absent)
      A[37].erase(A[37].begin() + 2);
    else
      A[37][2].second = 0;
    Session(A).expect_solves(A, b);
    Session jacobi(A, "solver=JACOBI");
    expect_error(jacobi, jacobi.solve(b), CAIRN_ERROR_UNSUPPORTED, {"row 37"});
  }
}

TEST_F(Api, ShuffledAndSplitEntriesMatchTheTidyMatrix) {
  Session s;
  s.mine = share(256);
  for (double shift : {0., 0.25}) {
    Sparse messy = A = laplacian(2, 16, shift);
    std::mt19937 random(1);
    for (Row &row : messy) {
      for (size_t k = row.size(); k--;) row[k].second /= 2, row.push_back(row[k]);
      std::shuffle(row.begin(), row.end(), random);
    }
    const Arrays given(messy, s.mine), before = given;
    cairn_csr csr = given.csr();
    EXPECT_EQ(cairn_set_a(s, &csr), 0) << s.message();
    Session tidy(A);
    EXPECT_EQ(s.expect_solves(A, b), tidy.expect_solves(A, b));
    EXPECT_EQ(s.x, tidy.x);
    EXPECT_EQ(s.checksum(), tidy.checksum());
    EXPECT_TRUE(given.columns == before.columns && given.values == before.values);
  }
}

TEST_F(Api, SurvivesAFailedAllocationOnOneRank) {
  const Range nodes = share(128), mine = {2 * nodes.first, 2 * nodes.end};
  Arrays arrays(A, mine);
  cairn_csr csr = arrays.csr();
  const char *asked = getenv("CAIRN_ALLOCATION_STRIDE");
  const int stride = asked ? std::stoi(asked) : ranks() > 1 || c->gpu ? 23 : 3;
  for (auto [config, block_size] :
       {std::pair{"max_coarse_rows=30", 1},
        {"solver=GMRES, selector=HMIS, aggressive_levels=1, smoother=CHEBYSHEV, max_coarse_rows=30", 1},
        {"solver=IDR, interpolator=D1, smoother=MULTICOLOR_ILU, ilu_sparsity_level=1, scaling=BLOCK_DIAGONAL", 2},
        {"solver=PCG, algorithm=SMOOTHED_AGGREGATION, smoother=BLOCK_JACOBI, scaling=BINORMALIZATION, norm=L1_SCALED",
         2},
        {"solver=PCGF, algorithm=AGGREGATION, selector=SIZE_4, smoother=GS, cycle=CG, error_scaling=3, "
         "max_coarse_rows=30, use_scalar_norm=0",
         2}}) {
    csr.unknowns_per_node = block_size;
    int failures = 0;
    for (int k = 1;; k += stride, failures++) {
      SCOPED_TRACE(std::string(config) + ": allocation " + std::to_string(k));
      std::optional<Session> s(config);
      Reals x(csr.rows);
      c->allocations_until_failure = my_rank() == k % ranks() ? k : 0;
      int code = cairn_set_a(*s, &csr);
      if (!code) code = cairn_solve(*s, b.data(), x.data());
      const bool reached = norm2(gather({double(c->allocations_until_failure)})) == 0;
      c->allocations_until_failure = 0;
      if (!reached) break;
      expect_error(*s, code, CAIRN_ERROR_MEMORY, {"memory"});
      EXPECT_EQ(x, Reals(csr.rows));
      if (failures % 20 == 0) s->set(A, share(256)), s->expect_solves(A, b);
      s.reset();
      TearDown();
    }
    EXPECT_GT(failures * stride, 100);
  }
}

constexpr const char *CONFIGS[] = {"", "solver=GMRES, selector=HMIS", "solver=PCG, smoother=CHEBYSHEV, cycle=W"};

TEST_F(Api, InterleavedSolversDoNotDisturbEachOther) {
  std::vector<Reals> answers;
  for (const char *config : CONFIGS) {
    Session s(A, config);
    s.expect_solves(A, b);
    answers.push_back(s.x);
  }
  std::array order{0, 1, 2};
  do {
    std::optional<Session> sessions[3];
    for (int k = 0; k < 3; k++) sessions[k].emplace(A, CONFIGS[k]);
    for (int doomed : order) {
      for (int k = 0; k < 3; k++) {
        if (!sessions[k]) continue;
        EXPECT_EQ(sessions[k]->solve(b), 0);
        EXPECT_EQ(sessions[k]->x, answers[k]) << CONFIGS[k];
      }
      sessions[doomed].reset();
    }
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST_F(Api, ThreadsMayHaveASolverEach) {
  const Arrays arrays(A, {0, 256});
  auto solve = [&](int k, Reals *x) {
    const cairn_csr csr = arrays.csr();
    cairn_solver *s;
    int code = cairn_create(&s, CONFIGS[k % 3]);
    if (!code) code = cairn_set_a(s, &csr);
    if (!code) code = cairn_solve(s, b.data(), x->data());
    EXPECT_EQ(code, 0) << cairn_message(s);
    cairn_destroy(s);
  };
  if (my_rank()) return;
  std::vector<Reals> apart(3, Reals(256)), together(8, Reals(256));
  std::vector<std::thread> threads(8);
  for (int k = 0; k < 3; k++) solve(k, &apart[k]);
  for (int k = 0; k < 8; k++) threads[k] = std::thread(solve, k, &together[k]);
  for (std::thread &thread : threads) thread.join();
  for (int k = 0; k < 8; k++) EXPECT_EQ(together[k], apart[k % 3]) << "thread " << k;
}

// Large enough for a GPU to pack the first level.
TEST_F(Api, RepeatsMatchInEveryBit) {
  A = laplacian(3, 44), b = random_reals(A.size());
  Session first(A);
  first.expect_solves(A, b);
  for (int repeat = 0; repeat < 2; repeat++) {
    Session s(A);
    EXPECT_EQ(s.solve(b), 0);
    EXPECT_EQ(s.checksum(), first.checksum());
    EXPECT_TRUE(s.x == first.x);
  }
}

TEST_F(Api, NamesABadOptionAndKeepsTheEarlierOnes) {
  Session s(A, "tolerance=1e-10");
  expect_error(s, cairn_configure(s, "tolerance=1, tolerence=1", CAIRN_DIALECT_DETECT), CAIRN_ERROR_CONFIG,
               {"tolerence"});
  expect_error(s, cairn_configure(s, "max_iters=many", CAIRN_DIALECT_DETECT), CAIRN_ERROR_CONFIG,
               {"max_iters", "many"});
  expect_error(s, cairn_configure_file(s, "absent/solver.cfg", CAIRN_DIALECT_DETECT), CAIRN_ERROR_FILE,
               {"absent/solver.cfg"});
  s.expect_solves(A, b, 1e-10);
}

TEST_F(Api, ANewToleranceNeedsNoNewSetup) {
  Session s(A, "tolerance=1e-3");
  int levels_built = 0;
  cairn_set_monitor(
      s, [](void *count, const cairn_progress *at) { return *static_cast<int *>(count) += !at->solving, 0; },
      &levels_built);
  int loose = s.expect_solves(A, b, 1e-3);
  EXPECT_GT(std::exchange(levels_built, 0), 0);
  EXPECT_EQ(cairn_configure(s, "tolerance=1e-11", CAIRN_DIALECT_DETECT), 0);
  EXPECT_GT(s.expect_solves(A, b, 1e-11), loose);
  EXPECT_EQ(levels_built, 0);
}

TEST_F(Api, PrintsNothingUnaskedAndItsSettingsReadBack) {
  Session s(A);
  s.expect_solves(A, b);
  EXPECT_EQ(s.printed, "");
  Session copy(A, cairn_get_config(s));
  copy.expect_solves(A, b);
  EXPECT_EQ(copy.x, s.x);
}

} // namespace
