/* The one call that the bindings need in C, because only mpi.h knows what an MPI_Comm is. It is part of libcairn.so. */
#if CAIRN_MPI
#include <mpi.h>
#endif

#include "cairn_interop.h"

/* Collective. cairn_context_create_mpi for a Fortran handle, which mpi4py also gives. */
CAIRN_API int cairn_context_create_fortran(cairn_context **context, int comm, const cairn_context_options *options) {
#if CAIRN_MPI
  int started = 0, finished = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  /* Converting would abort while MPI is not running. */
  return cairn_context_create_mpi(context, started && !finished ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, options);
#else
  (void)comm;
  int error = cairn_context_create(context, options);
  return error ? error : cairn_agree(*context, CAIRN_ERROR_UNSUPPORTED, "this Cairn was built without MPI");
#endif
}
