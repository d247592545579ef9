#include <cuda_runtime_api.h>
#include <link.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/cuda/vendor.h"
#include "core/gpu.h"

#define CUDA(call) gpu_check(c, call, #call)

void gpu_check(Ctx *c, int cuda_error, const char *what) {
  if (cuda_error == cudaSuccess) return;
  cudaGetLastError(); /* so that it does not linger into the caller's own checks */
  fail(c, cuda_error == cudaErrorMemoryAllocation ? CAIRN_ERROR_MEMORY : CAIRN_ERROR_DEVICE, "CUDA failed in %.*s: %s",
       (int)strcspn(what, "("), what, cudaGetErrorString(cuda_error));
}

int gpu_count(Ctx *c) {
  int driver = 0, count = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || !driver) return 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count;
  if (status != cudaErrorNoDevice && status != cudaErrorStubLibrary)
    fail(c, CAIRN_ERROR_DEVICE,
         "the GPU cannot be used: %s (driver for CUDA %d.%d, built for %d.%d); CAIRN_DEVICE=cpu does without it",
         cudaGetErrorString(status), driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000,
         CUDART_VERSION % 1000 / 10);
  return 0;
}

void gpu_start(Ctx *c, int ordinal) {
  Gpu *gpu = c->gpu = calloc(1, sizeof *gpu);
  if (!gpu) {
    fail(c, CAIRN_ERROR_MEMORY, "out of host memory");
    return;
  }
  gpu->ordinal = ordinal;
  gpu_enter(c);
  struct cudaDeviceProp properties = {0};
  CUDA(cudaGetDeviceProperties(&properties, ordinal));
  snprintf(gpu->name, sizeof gpu->name, "%s", properties.name);
  gpu->multiprocessors = properties.multiProcessorCount;
  /* A blocking stream, so that work which the caller put on the default stream comes first. */
  CUDA(cudaStreamCreate((cudaStream_t *)&gpu->own_stream));
  c->stream = gpu->own_stream;
  CUDA(cudaEventCreateWithFlags((cudaEvent_t *)&gpu->event, cudaEventDisableTiming));
  struct cudaMemPoolProps pool = {.allocType = cudaMemAllocationTypePinned,
                                  .location = {cudaMemLocationTypeDevice, ordinal}};
  uint64_t keep_all = UINT64_MAX;
  CUDA(cudaMemPoolCreate((cudaMemPool_t *)&gpu->pool, &pool));
  if (failed(c)) return;
  CUDA(cudaMemPoolSetAttribute(gpu->pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
  CUDA(cudaMallocHost(&gpu->mailbox, GPU_MAILBOX_BYTES));
  CUDA(cudaMallocFromPoolAsync((void **)&gpu->ticket, sizeof *gpu->ticket, gpu->pool, c->stream));
  if (!failed(c)) gpu_fill(c, gpu->ticket, 0, sizeof *gpu->ticket);
}

void gpu_stop(Ctx *c) {
  Gpu *gpu = c->gpu;
  vendor_unload(c);
  if (gpu->ticket) gpu_free(c, gpu->ticket);
  if (gpu->own_stream) cudaStreamSynchronize(c->stream);
  if (gpu->mailbox) cudaFreeHost(gpu->mailbox);
  if (gpu->pool) cudaMemPoolDestroy(gpu->pool);
  if (gpu->event) cudaEventDestroy(gpu->event);
  if (gpu->own_stream) cudaStreamDestroy(gpu->own_stream);
  gpu_leave(c);
  free(gpu);
  c->gpu = NULL;
}

void gpu_enter(Ctx *c) {
  CUDA(cudaGetDevice(&c->gpu->callers_ordinal));
  CUDA(cudaSetDevice(c->gpu->ordinal));
}

void gpu_leave(Ctx *c) {
  if (c->gpu->callers_ordinal != c->gpu->ordinal) CUDA(cudaSetDevice(c->gpu->callers_ordinal));
}

void *gpu_alloc(Ctx *c, size_t bytes) {
  void *memory = NULL;
  cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, c->gpu->pool, c->stream);
  if (status == cudaErrorMemoryAllocation)
    cudaGetLastError(); /* the caller reports it, with the size */
  else
    gpu_check(c, status, "cudaMallocFromPoolAsync");
  return status == cudaSuccess ? memory : NULL;
}

void gpu_free(Ctx *c, void *memory) { CUDA(cudaFreeAsync(memory, c->stream)); }

void *gpu_alloc_pinned(size_t bytes) {
  void *memory = NULL;
  if (cudaMallocHost(&memory, bytes) == cudaSuccess) return memory;
  cudaGetLastError();
  return NULL;
}

void gpu_free_pinned(Ctx *c, void *memory) {
  gpu_wait(c);
  CUDA(cudaFreeHost(memory));
}

void gpu_fill(Ctx *c, void *to, int byte, size_t bytes) { CUDA(cudaMemsetAsync(to, byte, bytes, c->stream)); }

void gpu_copy(Ctx *c, void *to, const void *from, size_t bytes) {
  CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, c->stream));
}

void gpu_wait(Ctx *c) { CUDA(cudaStreamSynchronize(c->stream)); }
void gpu_mark(Ctx *c) { CUDA(cudaEventRecord(c->gpu->event, c->stream)); }
void gpu_wait_for_mark(Ctx *c) { CUDA(cudaEventSynchronize(c->gpu->event)); }

void gpu_set_stream(Ctx *c, void *stream) {
  gpu_mark(c);
  CUDA(cudaStreamWaitEvent(stream, c->gpu->event, 0));
  if (!failed(c)) c->stream = stream;
}

static struct cudaPointerAttributes locate(const void *memory) {
  struct cudaPointerAttributes where = {0};
  if (cudaPointerGetAttributes(&where, memory) != cudaSuccess) cudaGetLastError();
  return where;
}

bool gpu_can_read(Ctx *c, const void *memory) {
  struct cudaPointerAttributes where = locate(memory);
  return where.type == cudaMemoryTypeDevice && where.device == c->gpu->ordinal;
}

bool gpu_is_pageable(const void *memory) { return locate(memory).type == cudaMemoryTypeUnregistered; }

static int is_driver(struct dl_phdr_info *library, size_t size, void *unused) {
  (void)size, (void)unused;
  return strstr(library->dlpi_name, "/libcuda.so") != NULL;
}

/* Asking CUDA would start it, so first see whether the program has loaded the driver at all. */
bool gpu_holds(const void *memory) {
  return dl_iterate_phdr(is_driver, NULL) && locate(memory).type == cudaMemoryTypeDevice;
}

void gpu_copy_foreign(Ctx *c, void *to, const void *from, size_t bytes) {
  CUDA(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
  CUDA(cudaStreamSynchronize(NULL));
}

void gpu_pin(void *memory, size_t bytes) {
  if (dl_iterate_phdr(is_driver, NULL) && cudaHostRegister(memory, bytes, cudaHostRegisterPortable) != cudaSuccess)
    cudaGetLastError();
}

void gpu_unpin(void *memory) {
  if (dl_iterate_phdr(is_driver, NULL) && cudaHostUnregister(memory) != cudaSuccess) cudaGetLastError();
}

void gpu_range_push(const char *name) { nvtxRangePushA(name); }
void gpu_range_pop(void) { nvtxRangePop(); }
