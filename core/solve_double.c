typedef double Real;
#define KERNEL_PREFIX gpu_double_
#include "core/solve_kernels.inc"

#if HOST_PASS
const SolveKernels double_kernels = {run_update, run_slices, run_listed, run_finish};
#endif
