// The GPU's side of core/row_builder.h.
#pragma once

// The warp's teams interleave their tables, so that each has shared-memory banks of its own.
template <int width, class Body, class Arguments>
INLINE void build_in_warp(const Pass &pass, const Arguments &a, char *tables, Offset item) {
  constexpr int teams = 32 / width;
  const Team t = team_of(width);
  double *val = (double *)tables;
  Row row = {(Index *)(val + pass.capacity * teams) + t.first / width, val + t.first / width, teams, pass.capacity};
  const Index i = pass_row(&pass, (Index)MIN(item, pass.count - 1)); // spare teams repeat the last row, to keep in step
  row_open(t, &row);
  Body::run(a, i, t, &row);
  const Index count = row_finish(t, &row, &pass, item, i);
  // One reservation serves the whole warp.
  Index through = count;
  UNROLL
  for (int step = width; step < 32; step *= 2) {
    Index before = __shfl_up_sync(~0U, through, step);
    if (t.first >= step) through += before;
  }
  Offset start = (Offset)i * pass.stride;
  if (pass.stride) {
    if (threadIdx.x % 32 == 31) atomic_add(&pass.counters[RESERVED], through);
  } else {
    if (threadIdx.x % 32 == 31) start = (Offset)atomic_add(&pass.counters[RESERVED], through);
    start = __shfl_sync(~0U, start, 31) + through - count;
    if (!t.lane && (uint64_t)count > pass.counters[LONGEST_BUILT]) atomic_max(&pass.counters[LONGEST_BUILT], count);
  }
  if (item < pass.count) row_store(t, &row, &pass, i, start, count);
}

template <int width, class Body, class Arguments>
static __global__ void build_in_shared_memory(Pass pass, Arguments a) {
  extern __shared__ double shared[];
  char *tables = (char *)shared + threadIdx.x / 32 * pass.capacity * (32 / width) * SLOT_BYTES;
  build_in_warp<width, Body>(pass, a, tables, thread_in_grid() / width);
}

// A block is one warp, with one table.
template <class Body, class Arguments>
static __global__ void build_in_global_memory(Pass pass, Arguments a) {
  for (Offset item = blockIdx.x; item < pass.count; item += gridDim.x) {
    build_in_warp<32, Body>(pass, a, pass.tables + (size_t)blockIdx.x * pass.capacity * SLOT_BYTES, item);
    __syncwarp();
  }
}

template <class Body, class Arguments>
static void run_builder(Ctx *c, const char *name, const Pass &pass, const Arguments &a) {
  if (pass.tables) {
    GPU_RUN(c, name, (build_in_global_memory<Body, Arguments>), pass.table_count, 32, 0, pass, a);
    return;
  }
  void (*const kernels[])(Pass, Arguments) = {
      build_in_shared_memory<1, Body, Arguments>,  build_in_shared_memory<2, Body, Arguments>,
      build_in_shared_memory<4, Body, Arguments>,  build_in_shared_memory<8, Body, Arguments>,
      build_in_shared_memory<16, Body, Arguments>, build_in_shared_memory<32, Body, Arguments>};
  int slots = pass.capacity * (32 / pass.width), warps = slots > 512 ? 1 : 2;
  Offset threads = (Offset)pass.count * pass.width;
  GPU_RUN(c, name, kernels[__builtin_ctz(pass.width)], (unsigned)((threads - 1) / (32 * warps) + 1), 32 * warps,
          warps * slots * SLOT_BYTES, pass, a);
}

#define ROW_BUILDER(name, ...) \
  KERNEL_ARGUMENTS(name, __VA_ARGS__) \
  struct name { \
    INLINE void run(const name##_args &a, Index i, Team t, Row *row); \
  }; \
  extern "C" void GPU_ENTRY(name)(Ctx * c, const Pass *pass, const void *arguments) { \
    run_builder<name>(c, #name, *pass, *(const name##_args *)arguments); \
  } \
  __device__ __forceinline__ void name::run(const name##_args &a, const Index i, const Team t, Row *row)
