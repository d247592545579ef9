/* The program's own use of MPI. */
#if CAIRN_MPI
#include <mpi.h>
#endif
#include <stdlib.h>

#include "cli/cli.h"

#if CAIRN_MPI

/* Starting MPI without a launcher takes longer than most small solves. */
static bool launched(void) {
  static const char *const signs[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",    "PMI_RANK",    "PMIX_RANK",
                                      "MV2_COMM_WORLD_SIZE",  "PALS_RANKID", "ALPS_APP_PE", "SLURM_STEP_NUM_TASKS"};
  for (size_t k = 0; k < sizeof signs / sizeof *signs; k++)
    if (getenv(signs[k])) return true;
  return false;
}

int ranks_start(int *count, char ***words) {
  int rank = 0, provided;
  if (!launched()) return rank;
  MPI_Init_thread(count, words, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

void ranks_stop(void) {
  if (launched()) MPI_Finalize();
}

int64_t ranks_max(int64_t value) {
  if (launched()) MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
  return value;
}

int ranks_create_context(cairn_context **context, const cairn_context_options *options) {
  return launched() ? cairn_context_create_mpi(context, MPI_COMM_WORLD, options)
                    : cairn_context_create(context, options);
}

#else

int ranks_start(int *count, char ***words) {
  (void)count, (void)words;
  return 0;
}
void ranks_stop(void) {}
int64_t ranks_max(int64_t value) { return value; }
int ranks_create_context(cairn_context **context, const cairn_context_options *options) {
  return cairn_context_create(context, options);
}

#endif
