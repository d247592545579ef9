#include "core/io/versions.h"

#if CAIRN_CUDA
#include <cuda_runtime_api.h>
#endif
#if CAIRN_MPI
#include <mpi.h>
#endif
#include <stdio.h>
#include <string.h>

void mpi_library_name(char *name, size_t room) {
#if CAIRN_MPI
  char text[MPI_MAX_LIBRARY_VERSION_STRING] = "";
  MPI_Get_library_version(text, &(int){0}); /* which needs no MPI_Init */
#else
  const char *text = "";
#endif
  snprintf(name, room, "%.*s", (int)strcspn(text, "\n"), text);
}

void cuda_versions(int *runtime, int *driver) {
  *runtime = *driver = 0;
#if CAIRN_CUDA
  *runtime = CUDART_VERSION; /* it is linked statically */
  cudaDriverGetVersion(driver);
#endif
}
