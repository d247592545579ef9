typedef float Real;
#define KERNEL_PREFIX gpu_single_
#include "core/solve_kernels.inc"

#if HOST_PASS
const SolveKernels single_kernels = {run_update, run_slices, run_listed, run_finish};
#endif
