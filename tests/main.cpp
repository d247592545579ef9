// Runs the suites on every rank. Rank 0 prints the usual report, and the others only their failures.
#include "tests/support.h"

namespace {

constexpr int SKIPPED = 77;

class FailurePrinter : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo &test) override {
    name = test.test_suite_name() + std::string(".") + test.name();
  }
  void OnTestPartResult(const testing::TestPartResult &part) override {
    if (!part.failed()) return;
    std::printf("%s:%d: Failure in %s on rank %d\n%s\n", part.file_name() ? part.file_name() : "?", part.line_number(),
                name.c_str(), support::my_rank(), part.message());
    std::fflush(stdout);
  }
  std::string name;
};

int run() {
  if (support::my_rank()) {
    testing::TestEventListeners &listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter);
  }
  std::string refusal = cairn_context_message(support::alone());
  if (support::contains(refusal, "a GPU was asked for")) {
    if (!support::my_rank()) std::printf("Skipped: %s\n", refusal.c_str());
    return SKIPPED;
  }
  support::Reals failures = support::gather({double(RUN_ALL_TESTS())});
  for (int r = 1; r < support::ranks() && !support::my_rank(); r++)
    if (failures[r] != 0) std::printf("[  FAILED  ] on rank %d\n", r);
  return support::norm2(failures) != 0;
}

} // namespace

int main(int argc, char **argv) {
#if CAIRN_MPI
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
#endif
  testing::InitGoogleTest(&argc, argv);
  int status = run();
  support::release_contexts();
#if CAIRN_MPI
  MPI_Finalize();
#endif
  return status;
}
