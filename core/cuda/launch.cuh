// The GPU's side of core/kernel.h.
#pragma once

#include <cuda_runtime.h>

enum { SUM_KERNEL_BLOCKS = 4 }; // on a multiprocessor, at least; this bounds the registers

static inline unsigned blocks_for(Offset threads) { return (unsigned)((threads + BLOCK_THREADS - 1) / BLOCK_THREADS); }

// A grid that is resident all at once. Its size fixes the order of a reduction.
template <class Kernel>
static unsigned resident_blocks(Ctx *c, Kernel kernel, Offset threads) {
  unsigned needed = MAX(blocks_for(threads), 1), processors = c->gpu->multiprocessors;
  int per_processor = 1;
  if (needed > processors) cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_processor, kernel, BLOCK_THREADS, 0);
  return MIN(needed, MIN(processors * MAX(per_processor, 1), GPU_MAX_BLOCKS));
}

#define GPU_RUN(c, name, kernel, blocks, threads, shared, ...) \
  do { \
    kernel<<<blocks, threads, shared, (cudaStream_t)(c)->stream>>>(__VA_ARGS__); \
    gpu_check(c, cudaGetLastError(), name); \
  } while (0)

INLINE Offset thread_in_grid() { return (Offset)blockIdx.x * blockDim.x + threadIdx.x; }
INLINE Offset threads_in_grid() { return (Offset)gridDim.x * blockDim.x; }
INLINE Offset in_teams(Offset threads, int width) { return threads >> (bit_length(width) - 1); }

// The total, in the block's first thread.
template <class Value, class Combine>
INLINE Value block_reduce(Value value, Combine combine) {
  __shared__ Value of_warp[BLOCK_THREADS / 32];
  for (int step = 16; step; step /= 2) value = combine(value, __shfl_xor_sync(~0U, value, step));
  __syncthreads();
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  if (threadIdx.x == 0)
    for (int warp = 1; warp < BLOCK_THREADS / 32; warp++) value = combine(value, of_warp[warp]);
  return value;
}

template <class Value>
INLINE Value block_sum(Value value) {
  return block_reduce(value, [](Value a, Value b) { return a + b; });
}

template <int sums, int maxima>
INLINE void merge_tally(uint64_t *out, const uint64_t *tally) {
  UNROLL
  for (int k = 0; k < sums + maxima; k++) {
    uint64_t total =
        k < sums ? block_sum(tally[k]) : block_reduce(tally[k], [](uint64_t a, uint64_t b) { return MAX(a, b); });
    if (threadIdx.x || !total) continue;
    if (k < sums)
      atomic_add(&out[k], total);
    else
      atomic_max(&out[k], total);
  }
}

struct GridSums {
  Sums out;
  double *partials;
  unsigned *ticket;
};

static inline GridSums grid_sums(Ctx *c, Sums out) { return {out, c->partials, c->gpu->ticket}; }

// Each block leaves its sums, and the last to finish adds them up in the order of the blocks.
INLINE void merge_sums(const GridSums &grid, const double *sum) {
  bool wanted = false;
  UNROLL
  for (int k = 0; k < MAX_SUMS; k++) {
    if (!grid.out.to[k]) continue;
    wanted = true;
    double total = block_sum(sum[k]);
    if (threadIdx.x == 0) grid.partials[k * GPU_MAX_BLOCKS + blockIdx.x] = total;
  }
  if (!wanted) return;
  bool last = false;
  if (threadIdx.x == 0) {
    __threadfence();
    last = atomicInc(grid.ticket, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  if (!__syncthreads_or(last)) return;
  UNROLL
  for (int k = 0; k < MAX_SUMS; k++) {
    if (!grid.out.to[k]) continue;
    double total = 0;
    for (unsigned block = threadIdx.x; block < gridDim.x; block += BLOCK_THREADS)
      total += __ldcg(&grid.partials[k * GPU_MAX_BLOCKS + block]);
    total = block_sum(total);
    if (threadIdx.x == 0) *grid.out.to[k] = total + (grid.out.add ? *grid.out.to[k] : 0);
  }
}

#define KERNEL(name, ...) \
  KERNEL_ARGUMENTS(name, __VA_ARGS__) \
  INLINE void name##_item(const name##_args &a, Offset i); \
  static __global__ void name(Offset n, name##_args a) { \
    if (thread_in_grid() < n) name##_item(a, thread_in_grid()); \
  } \
  extern "C" void GPU_ENTRY(name)(Ctx * c, Offset n, int, int, name##_args a) { \
    if (n > 0) GPU_RUN(c, #name, name, blocks_for(n), BLOCK_THREADS, 0, n, a); \
  } \
  INLINE void name##_item(const name##_args &a, const Offset i)

#define TEAM_KERNEL(name, ...) \
  KERNEL_ARGUMENTS(name, __VA_ARGS__) \
  INLINE void name##_item(const name##_args &a, Index i, Team t); \
  static __global__ void name(Offset n, int width, name##_args a) { \
    Offset i = in_teams(thread_in_grid(), width); \
    if (i < n) name##_item(a, (Index)i, team_of(width)); \
  } \
  extern "C" void GPU_ENTRY(name)(Ctx * c, Offset n, int width, int, name##_args a) { \
    if (n > 0) GPU_RUN(c, #name, name, blocks_for(n *width), BLOCK_THREADS, 0, n, width, a); \
  } \
  INLINE void name##_item(const name##_args &a, const Index i, const Team t)

#define TALLY_KERNEL(name, sums, maxima, ...) \
  KERNEL_ARGUMENTS(name, __VA_ARGS__) \
  INLINE void name##_item(const name##_args &a, Index i, Team t, uint64_t *tally); \
  static __global__ void name(Offset n, int width, uint64_t *out, name##_args a) { \
    uint64_t tally[(sums) + (maxima)] = {0}; \
    Team t = team_of(width); \
    for (Offset i = in_teams(thread_in_grid(), width); (t.running = __ballot_sync(~0U, i < n)); \
         i += in_teams(threads_in_grid(), width)) \
      if (i < n) name##_item(a, (Index)i, t, tally); \
    merge_tally<sums, maxima>(out, tally); \
  } \
  extern "C" void GPU_ENTRY(name)(Ctx * c, Offset n, int width, uint64_t *out, name##_args a) { \
    if (n > 0) GPU_RUN(c, #name, name, resident_blocks(c, name, n *width), BLOCK_THREADS, 0, n, width, out, a); \
  } \
  INLINE void name##_item(const name##_args &a, const Index i, const Team t, uint64_t *tally)

#define SUM_KERNEL(name, ...) \
  KERNEL_ARGUMENTS(name, __VA_ARGS__) \
  INLINE void name##_items(const name##_args &a, Items items, Team t, double *sum); \
  static __global__ void __launch_bounds__(BLOCK_THREADS, SUM_KERNEL_BLOCKS) \
      name(Offset n, int width, GridSums grid, name##_args a) { \
    double sum[MAX_SUMS] = {0}; \
    name##_items(a, {in_teams(thread_in_grid(), width), n, in_teams(threads_in_grid(), width)}, team_of(width), sum); \
    merge_sums(grid, sum); \
  } \
  extern "C" void GPU_ENTRY(name)(Ctx * c, Offset n, int width, Sums out, name##_args a) { \
    GPU_RUN(c, #name, name, resident_blocks(c, name, n *width), BLOCK_THREADS, 0, n, width, grid_sums(c, out), a); \
  } \
  INLINE void name##_items(const name##_args &a, const Items items, const Team t, double *sum)
