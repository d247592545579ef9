// The self-check passes sound hierarchies, and names each kind of fault that is planted in one.
#include "tests/problems.h"

// Last, because the macro `fail` would break the standard streams.
#include "api/api.h"

#if CAIRN_MPI
namespace {
int spoilt_count; // messages of this many items are spoilt, on ranks where it is set...
int sound_ones;   // ...after this many have passed
} // namespace

// A faulty transport.
extern "C" int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                         MPI_Request *request) {
  if (spoilt_count && count == spoilt_count && sound_ones-- <= 0) count--;
  return PMPI_Isend(data, count, type, to, tag, comm, request);
}
#endif

namespace {

using namespace support;

class SelfCheck : public testing::Test {
 protected:
  Sparse A = laplacian(2, 70);
  const int last = ranks() - 1;
  cairn_check_report report;
  int64_t bytes = world()->bytes;

  void TearDown() override { EXPECT_EQ(world()->bytes, bytes); }

  static Amg &hierarchy(Session &s) {
    EXPECT_EQ(cairn_setup(s), 0) << s.message();
    return *static_cast<Amg *>(solver_find(static_cast<cairn_solver *>(s)->root, &amg_type)->self);
  }

  // A hierarchy whose products read the matrices themselves, so that a changed entry is changed for all of them.
  static std::string unpacked() { return world()->gpu ? classical : classical + ", kernels=CUSPARSE"; }
  inline static const std::string classical =
      "solver=PCG, preconditioner=AMG, preconditioner.max_coarse_rows=50, preconditioner.smoother=JACOBI_L1";

  template <class T>
  static T read(const T *item) {
    T value;
    mem_copy_any(world(), &value, item, sizeof value);
    return value;
  }

  template <class T>
  static void add(T *item, T amount) {
    const T value = read(item) + amount;
    mem_copy_any(world(), item, &value, sizeof value);
  }

  static void spoil_an_entry(const Mat *M, int rank) {
    if (my_rank() == rank) add(M->csr.val + start_of(read(M->csr.row + M->rows - 1)), 1e-4);
  }

  void expect_fault(Session &s, int level, int rank, const std::string &operation) {
    EXPECT_EQ(cairn_check(s, &report), CAIRN_ERROR_CHECK);
    EXPECT_EQ(std::tuple(report.level, report.rank, std::string(report.operation)), std::tuple(level, rank, operation))
        << s.message();
    const std::string on_rank = rank < 0 ? "" : " on rank " + std::to_string(rank);
    EXPECT_TRUE(contains(s.message(), "level " + std::to_string(level) + on_rank + ", in the " + operation))
        << s.message();
  }

  void expect_passes(Session &s, bool symmetric) {
    EXPECT_EQ(cairn_check(s, &report), 0) << s.message();
    EXPECT_EQ(report.symmetry_tested, symmetric);
    EXPECT_GT(report.levels, 1);
    EXPECT_GT(report.tests, 10 * report.levels - 10);
  }
};

TEST_F(SelfCheck, PassesSoundHierarchiesAndChangesNothing) {
  A = laplacian(2, 30);
  const Reals b = random_reals(A.size());
  for (const auto &[settings, symmetric] : {std::pair{"", true},
                                            {"precision=SINGLE, preconditioner.entries=HALF", true},
                                            {"kernels=CUSPARSE", true},
                                            {"algorithm=AGGREGATION, selector=SIZE_4, cycle=W", true},
                                            {"solver=FGMRES, presweeps=0", false}}) {
    SCOPED_TRACE(settings);
    const std::string config = std::string("max_coarse_rows=50,") + settings;
    Session checked(A, config, GAPPED), unchecked(A, config, GAPPED);
    expect_passes(checked, symmetric);
    checked.expect_solves(A, b), unchecked.expect_solves(A, b);
    if (world()->gpu && contains(settings, "CUSPARSE")) continue; // which is not repeatable
    EXPECT_EQ(checked.x, unchecked.x);
  }
  Session solid("max_coarse_rows=60"), flow(advection(30, 10, true), "max_coarse_rows=50");
  set_solid(solid, free_beam(8, 2));
  expect_passes(solid, true);
  expect_passes(flow, false);
}

TEST_F(SelfCheck, NamesAWrongHalo) {
  if (!last) GTEST_SKIP() << "one rank has no halo";
  Session s(A, classical);
  const Halo *halo = hierarchy(s).levels[0].A->A->halo;
  if (my_rank() == last) add(halo->shared_rows, 1);
  expect_fault(s, 0, last - 1, "halo exchange of A");
  EXPECT_TRUE(contains(s.message(), "from rank " + std::to_string(last))) << s.message();
}

TEST_F(SelfCheck, NamesAWrongPackedOperator) {
  if (world()->gpu) A = laplacian(3, 52 + 12 * last); // smaller ones are not packed there
  Session s(A, classical);
  const Operator *op = hierarchy(s).levels[0].A;
  if (my_rank() == last) {
    for (Offset p = op->slots / 2; p < op->slots / 2 + SLICE_ROWS * 8; p++)
      add(static_cast<double *>(op->values[DOUBLE]) + p, 1e-6);
  }
  expect_fault(s, 0, last, "product with A");
}

TEST_F(SelfCheck, NamesAWrongProductOfTheOtherEngine) {
  if (world()->gpu) GTEST_SKIP() << "a GPU does not pack so small a matrix";
  Session s(A, unpacked());
  const Mat *coarse = hierarchy(s).levels[1].A->A;
  if (!my_rank()) add(coarse->facts.diagonal, 1e-6); // which only the packed operator reads
  expect_fault(s, 1, 0, "other engine's product with A");
}

TEST_F(SelfCheck, NamesAWrongTranspose) {
  Session s(A, unpacked());
  spoil_an_entry(hierarchy(s).levels[1].R->A, 0);
  expect_fault(s, 1, -1, "transpose of P");
}

TEST_F(SelfCheck, NamesTheFirstWrongGalerkinProduct) {
  Session s(A, unpacked());
  for (int level : {2, 3}) spoil_an_entry(hierarchy(s).levels[level].A->A, 0);
  expect_fault(s, 2, 0, "Galerkin product");
  s.expect_solves(A, random_reals(A.size())); // with a new setup
}

TEST_F(SelfCheck, NamesASkewSmoother) {
  Session s(A, classical);
  Solver *smoother = hierarchy(s).levels[1].solver;
  static SolverType skewed;
  skewed = *smoother->type, smoother->type = &skewed;
  skewed.apply = [](Solver *self, Apply a) {
    l1_jacobi_type.apply(self, a);
    if (!my_rank()) add(static_cast<double *>(a.x->data), read(static_cast<double *>(a.x->data) + 1));
  };
  expect_fault(s, 1, -1, "symmetry of the smoother");
}

TEST_F(SelfCheck, NamesASkewCycle) {
  Session s(A, classical);
  hierarchy(s).postsweeps++;
  expect_fault(s, 0, -1, "symmetry of the cycle");
}

TEST_F(SelfCheck, SurvivesRunningOutOfMemory) {
  A = laplacian(2, 8);
  Session s(A, "max_coarse_rows=30");
  for (int k = 1;; k += 7) {
    ASSERT_EQ(cairn_setup(s), 0);
    world()->allocations_until_failure = my_rank() == k % ranks() ? k : 0;
    const int code = cairn_check(s, &report);
    const bool reached = norm2(gather({double(world()->allocations_until_failure)})) == 0;
    world()->allocations_until_failure = 0;
    if (!reached) break;
    EXPECT_TRUE(code == CAIRN_ERROR_MEMORY || (!code && report.skipped)) << s.message();
  }
}

#if CAIRN_MPI
TEST_F(SelfCheck, TimesMessagesAndNamesAFaultyTransport) {
  if (!last) GTEST_SKIP() << "one rank sends no messages";
  ASSERT_EQ(cairn_check_messages(world(), &report), 0) << cairn_context_message(world());
  EXPECT_GT(std::min({report.host.latency, report.host.bandwidth, report.halo.latency, report.halo.bandwidth}), 0);
  // The host's test and timing take 11 long messages, and connecting the halo one more.
  for (const auto &[sound, operation] : {std::pair{0, "exchange of host memory"}, {12, "halo exchange"}}) {
    spoilt_count = my_rank() == last ? 1 << 18 : 0, sound_ones = sound;
    EXPECT_EQ(cairn_check_messages(world(), &report), CAIRN_ERROR_CHECK);
    spoilt_count = 0;
    EXPECT_EQ(report.rank, last - 1);
    EXPECT_STREQ(report.operation, operation);
  }
}
#endif

} // namespace
