#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "core/gpu.h"
#include "core/memory.h"

namespace {

// CUB is called once for the size of its scratch and once to work.
template <class Call>
void with_scratch(Ctx *c, const char *name, Call call) {
  SCOPE(scope, c);
  size_t bytes = 0;
  gpu_check(c, call(nullptr, bytes, (cudaStream_t)c->stream), name);
  char *scratch = TEMP(scope, char, bytes);
  if (!failed(c)) gpu_check(c, call(scratch, bytes, (cudaStream_t)c->stream), name);
}

struct Plus {
  __host__ __device__ Offset operator()(Offset a, Offset b) const { return a + b; }
};

} // namespace

void gpu_scan(Ctx *c, const Index *counts, Offset n, Offset *starts) {
  with_scratch(c, "a scan", [&](void *scratch, size_t &bytes, cudaStream_t stream) {
    return cub::DeviceScan::ExclusiveScan(scratch, bytes, counts, starts, Plus(), Offset(0), n, stream);
  });
}

void gpu_select(Ctx *c, const Index *items, const uint8_t *keep, Index n, Index *kept, Index *count) {
  with_scratch(c, "a selection", [&](void *scratch, size_t &bytes, cudaStream_t stream) {
    if (items) return cub::DeviceSelect::Flagged(scratch, bytes, items, keep, kept, count, n, stream);
    return cub::DeviceSelect::Flagged(scratch, bytes, thrust::counting_iterator<Index>(0), keep, kept, count, n,
                                      stream);
  });
}

void gpu_sort_pairs(Ctx *c, const Index *keys, const Index *values, Index n, Index *sorted_keys, Index *sorted_values) {
  with_scratch(c, "a sort", [&](void *scratch, size_t &bytes, cudaStream_t stream) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted_keys, values, sorted_values, n, 0, 32, stream);
  });
}
