/* The libraries that this process has loaded. */
#pragma once

#include <stddef.h>

/* The first line of what MPI calls itself; "" in a build without it. */
void mpi_library_name(char *name, size_t room);
/* As CUDA counts them, 12040 for 12.4; 0 for one that is missing. */
void cuda_versions(int *runtime, int *driver);
