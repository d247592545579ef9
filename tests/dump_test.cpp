// Dumps through the C interface. dump_test.py has the command line and the format.
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "core/context.h"
#include "tests/problems.h"

namespace {

using namespace support;
namespace fs = std::filesystem;
using Opened = std::unique_ptr<cairn_dump, decltype(&cairn_dump_close)>;

class Dump : public testing::Test {
 protected:
  fs::path folder = fs::temp_directory_path() / ("cairn dump " + std::to_string(int(gather({double(getpid())})[0])));
  Sparse A = laplacian(2, 20);
  Reals b = random_reals(400);
  int64_t bytes = world()->bytes;

  static void wait_for_ranks() { gather({0}); }

  void TearDown() override {
    wait_for_ranks();
    if (!my_rank()) fs::remove_all(folder);
    wait_for_ranks();
    EXPECT_EQ(world()->bytes, bytes);
  }

  void dump_from(Session &s, cairn_dump_when when = CAIRN_DUMP_ALWAYS) {
    ASSERT_EQ(cairn_set_dump(s, folder.c_str(), when), 0) << s.message();
  }

  // Hidden ones too.
  int entries() const {
    const int count = int(std::distance(fs::directory_iterator(folder), {}));
    wait_for_ranks();
    return count;
  }

  Opened open() const {
    cairn_dump *dump;
    EXPECT_EQ(cairn_dump_open(&dump, world(), folder.c_str()), 0) << cairn_context_message(world());
    return {dump, cairn_dump_close};
  }

  // The newest dump, on the same ranks and on one.
  void expect_replays(const char *call, int code = 0) const {
    const Opened dump = open();
    ASSERT_TRUE(dump);
    EXPECT_STREQ(dump->call, call);
    EXPECT_EQ(dump->code, code);
    for (cairn_context *context : {world(), alone()}) {
      Session s("", context);
      cairn_comparison found;
      ASSERT_EQ(cairn_dump_configure(dump.get(), s), 0) << s.message();
      EXPECT_EQ(cairn_dump_replay(dump.get(), s, true, &found), code) << s.message();
      EXPECT_TRUE(found.repeated && found.same_outcome);
      EXPECT_EQ(found.first_different_level, -1);
      if (context == world()) {
        EXPECT_EQ(found.first_different_iteration, -1);
        EXPECT_EQ(s.message(), dump->message);
      }
      if (code >= 0 && std::string(call) != "setup") {
        EXPECT_LE(found.x_difference, context == world() ? 0 : 1e-4);
      }
    }
  }

  template <class T>
  bool stores(const std::vector<T> &array) const {
    std::ifstream file(fs::path(open()->path) / "arrays.bin", std::ios::binary);
    const std::string stored{std::istreambuf_iterator<char>(file), {}};
    return contains(stored, {reinterpret_cast<const char *>(array.data()), sizeof(T) * array.size()});
  }
};

TEST_F(Dump, KeepsTheArraysAsGiven) {
  std::vector<int32_t> partition, columns;
  std::vector<int64_t> offsets{1};
  std::vector<float> values;
  Reals my_b;
  for (int row = 0; row < 400; row++) {
    partition.push_back(row / 7 % ranks());
    if (partition[row] != my_rank()) continue;
    for (auto entry = A[row].rbegin(); entry != A[row].rend(); ++entry)
      for (float share : {0.25F, 0.75F})
        columns.push_back(int32_t(entry->first + 1)), values.push_back(share * float(entry->second));
    offsets.push_back(int64_t(columns.size()) + 1), my_b.push_back(b[row]);
  }
  cairn_csr csr = {int64_t(my_b.size()), nullptr, offsets.data(), columns.data()};
  csr.values32 = values.data(), csr.base = 1, csr.partition = partition.data();
  Session s("max_coarse_rows=30");
  dump_from(s);
  const Reals guess = random_reals(my_b.size(), 5);
  Reals x = guess;
  ASSERT_EQ(cairn_set_a(s, &csr), 0) << s.message();
  ASSERT_EQ(cairn_solve(s, my_b.data(), x.data()), 0) << s.message();
  EXPECT_TRUE(contains(cairn_get_notes(s), "dump-0001"));
  EXPECT_EQ(std::vector({stores(offsets), stores(columns), stores(values), stores(partition), stores(my_b),
                         stores(guess), stores(x)}),
            std::vector(7, true));
  expect_replays("solve");
}

TEST_F(Dump, SavesASolidWhoseMatrixCameFirst) {
  const Solid solid = clamped_beam(6, 2);
  const Reals load = random_reals(solid.A.size());
  Session s("max_coarse_rows=60");
  set_solid(s, solid, GAPPED);
  dump_from(s);
  s.expect_solves(solid.A, load);
  expect_replays("solve_from_zero");
  ASSERT_EQ(cairn_set_near_null_space(s, s.mine.size(), 6, solid.modes(s.mine.first, s.mine.end).data()), 0);
  set_solid(s, solid, GAPPED);
  s.expect_solves(solid.A, load);
  expect_replays("solve_from_zero");
}

TEST_F(Dump, SavesBothMatrices) {
  const Arrays exact(A, share(400)), shifted(laplacian(2, 20, 0.1), share(400));
  const cairn_csr csr[] = {exact.csr(), shifted.csr()};
  cairn_matrix *matrices[2];
  for (int k : {0, 1}) ASSERT_EQ(cairn_matrix_create(&matrices[k], world(), &csr[k]), 0);
  Session s(A, "max_coarse_rows=30");
  dump_from(s);
  ASSERT_EQ(cairn_set_matrix(s, matrices[0], matrices[1]), 0);
  for (cairn_matrix *matrix : matrices) cairn_matrix_release(matrix);
  s.expect_solves(A, b);
  expect_replays("solve_from_zero");
}

TEST_F(Dump, CanBeLimitedToFailuresAndEnded) {
  Session s(A, "max_coarse_rows=30");
  dump_from(s, CAIRN_DUMP_FAILURES);
  s.expect_solves(A, b);
  EXPECT_EQ(entries(), 0);
  ASSERT_EQ(cairn_configure(s, "max_iters=2", CAIRN_DIALECT_CAIRN), 0);
  EXPECT_EQ(s.solve(b), CAIRN_ITERATION_LIMIT);
  expect_replays("solve_from_zero", CAIRN_ITERATION_LIMIT);
  b[17] = NAN;
  EXPECT_EQ(s.solve(b), CAIRN_ERROR_ARGUMENT);
  EXPECT_TRUE(contains(s.message(), "NaN"));
  expect_replays("solve_from_zero", CAIRN_ERROR_ARGUMENT);
  ASSERT_EQ(cairn_set_dump(s, nullptr, CAIRN_DUMP_ALWAYS), 0);
  s.solve(b);
  EXPECT_EQ(entries(), 2);
}

TEST_F(Dump, SavesASetupThatFails) {
  Session s(Sparse{{{1, 1}}, {{0, 1}}}, "solver=JACOBI");
  dump_from(s, CAIRN_DUMP_FAILURES);
  EXPECT_EQ(cairn_setup(s), CAIRN_ERROR_UNSUPPORTED);
  expect_replays("setup", CAIRN_ERROR_UNSUPPORTED);
}

TEST_F(Dump, SavesOneApplicationOfEachPreconditioner) {
  Session s("preconditioner.precision=DOUBLE, max_coarse_rows=30");
  dump_from(s);
  for (int setups = 1; setups <= 2; setups++) {
    s.set(A, share(400));
    ASSERT_EQ(cairn_setup(s), 0);
    Reals v = s.mine.of(b);
    for (int k = 0; k < 3; k++) ASSERT_EQ(cairn_precondition(s, v.data(), v.data()), 0) << s.message();
    EXPECT_EQ(entries(), setups);
  }
  expect_replays("precondition");
}

TEST_F(Dump, StopsWhereTheMonitorDid) {
  Session s(A, "max_coarse_rows=30");
  dump_from(s);
  cairn_set_monitor(
      s, [](void *, const cairn_progress *at) { return int(at->solving && at->step == 3); }, nullptr);
  EXPECT_EQ(s.solve(b), CAIRN_STOPPED);
  expect_replays("solve_from_zero", CAIRN_STOPPED);
}

TEST_F(Dump, ResumesWhatAnEarlierSolveTaughtTheSolver) {
  Session s(laplacian(2, 20, -0.3), "max_coarse_rows=30");
  s.solve(b);
  ASSERT_TRUE(contains(cairn_get_notes(s), "went on with")) << cairn_get_notes(s);
  dump_from(s);
  expect_replays("solve_from_zero", s.solve(b));
}

TEST_F(Dump, RefusesAFolderThatItCannotUse) {
  Session s(A);
  dump_from(s);
  if (!my_rank()) std::ofstream(folder / "file") << "in the way";
  EXPECT_EQ(cairn_set_dump(s, (folder / "file/dumps").c_str(), CAIRN_DUMP_ALWAYS), CAIRN_ERROR_FILE);
  EXPECT_TRUE(contains(s.message(), "cannot write dumps there")) << s.message();
  EXPECT_EQ(cairn_set_dump(s, "", CAIRN_DUMP_ALWAYS), CAIRN_ERROR_ARGUMENT);
  s.expect_solves(A, b);
  expect_replays("solve_from_zero");
}

TEST_F(Dump, IsCompleteOrAbsentWhenMemoryRunsOut) {
  Session s(A, "solver=CG, max_iters=1");
  const int code = s.solve(b);
  dump_from(s);
  int lost = 0;
  for (int k = 1; !entries(); k++) {
    ASSERT_EQ(cairn_setup(s), 0);
    world()->allocations_until_failure = my_rank() == k % ranks() ? k : 0;
    const int outcome = s.solve(b);
    world()->allocations_until_failure = 0;
    if (outcome == code && contains(cairn_get_notes(s), "not saved: out of")) lost++;
    if (outcome == code || !entries()) continue;
    EXPECT_EQ(open()->code, CAIRN_ERROR_MEMORY); // the solve's own failure, duly saved
    wait_for_ranks();
    if (!my_rank()) fs::remove_all(folder / "dump-0001");
    wait_for_ranks();
  }
  EXPECT_GT(lost, 5);
  EXPECT_EQ(entries(), 1);
  expect_replays("solve_from_zero", code);
}

} // namespace
