#include <gtest/gtest.h>
#if CAIRN_MPI
#include <mpi.h>
#endif

#include "cairn.h"

namespace {

constexpr int SKIPPED = 77;

int run(int rank) {
  if (rank) delete testing::UnitTest::GetInstance()->listeners().Release(testing::UnitTest::GetInstance()->listeners().default_result_printer());
  cairn_context *context;
  bool no_gpu = cairn_context_create(&context, nullptr) == CAIRN_ERROR_DEVICE &&
                std::string(cairn_context_message(context)).find("was asked for") != std::string::npos;
  if (no_gpu && !rank) std::printf("Skipped: %s\n", cairn_context_message(context));
  cairn_context_release(context);
  return no_gpu ? SKIPPED : RUN_ALL_TESTS();
}

} // namespace

int main(int argc, char **argv) {
  int rank = 0;
#if CAIRN_MPI
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
  testing::InitGoogleTest(&argc, argv);
  int status = run(rank);
#if CAIRN_MPI
  MPI_Finalize();
#endif
  return status;
}
