#include "core/memory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/gpu.h"

typedef enum { HOST, PINNED, COMPUTE } Place;

typedef struct Allocation {
  void *memory;
  size_t bytes;
  Place place;
} Allocation;

enum { HUGE_PAGE = 2 << 20, CACHE_LINE = 64, STAGE_BYTES = 8 << 20 };

/* Huge pages cut the page faults of a fresh array, which otherwise rival the work done on it. */
static void *cpu_alloc(size_t bytes) {
  void *memory = NULL;
  bool large = bytes >= 2 * (size_t)HUGE_PAGE;
  if (posix_memalign(&memory, large ? HUGE_PAGE : CACHE_LINE, bytes)) return NULL;
  if (large) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

static bool make_room(Ctx *c) {
  if (c->allocation_count < c->allocation_capacity) return true;
  size_t capacity = 2 * c->allocation_capacity + 256;
  Allocation *grown = realloc(c->allocations, capacity * sizeof *grown);
  if (grown) c->allocations = grown, c->allocation_capacity = capacity;
  return grown;
}

/* A GPU context counts its device memory; a CPU context counts everything. */
static bool is_counted(const Ctx *c, Place place) { return place == COMPUTE || !c->gpu; }

static void *allocate(Ctx *c, size_t bytes, Place place) {
  if (failed(c)) return NULL;
  bytes = MAX(bytes, 1);
  void *memory = NULL;
  bool refused = c->allocations_until_failure && !--c->allocations_until_failure;
  if (!refused && bytes <= PTRDIFF_MAX && make_room(c)) {
    if (place == HOST)
      memory = calloc(1, bytes);
    else if (ON_GPU(c))
      memory = place == PINNED ? gpu_alloc_pinned(bytes) : gpu_alloc(c, bytes);
    else
      memory = cpu_alloc(bytes);
  }
  if (!memory) {
    fail(c, CAIRN_ERROR_MEMORY, "out of %s memory on rank %d: %.3g GB more were needed, with %.3g GB held",
         c->gpu && place == COMPUTE ? "GPU" : "host", c->rank, 1e-9 * (double)bytes, 1e-9 * (double)c->bytes);
    return NULL;
  }
  c->allocations[c->allocation_count++] = (Allocation){memory, bytes, place};
  if (is_counted(c, place)) c->bytes += (int64_t)bytes;
  c->peak_bytes = MAX(c->peak_bytes, c->bytes);
  return memory;
}

void *mem_alloc(Ctx *c, size_t bytes) { return allocate(c, bytes, COMPUTE); }
void *host_alloc(Ctx *c, size_t bytes) { return allocate(c, bytes, HOST); }
void *pinned_alloc(Ctx *c, size_t bytes) { return allocate(c, bytes, PINNED); }

void mem_free(Ctx *c, void *memory) {
  if (!memory) return;
  size_t at = c->allocation_count; /* the newest are freed most often */
  while (at && c->allocations[at - 1].memory != memory) at--;
  if (!at) {
    fail(c, CAIRN_ERROR_ARGUMENT, "the memory to free did not come from this context");
    return;
  }
  Allocation freed = c->allocations[at - 1];
  memmove(c->allocations + at - 1, c->allocations + at, (c->allocation_count - at) * sizeof freed);
  c->allocation_count--;
  if (is_counted(c, freed.place)) c->bytes -= (int64_t)freed.bytes;
  if (ON_GPU(c) && freed.place == COMPUTE)
    gpu_free(c, memory);
  else if (ON_GPU(c) && freed.place == PINNED)
    gpu_free_pinned(c, memory);
  else
    free(memory);
}

void mem_free_newest(Ctx *c) { mem_free(c, c->allocations[c->allocation_count - 1].memory); }

/* In equal shares, so that each page is first touched by the thread that will use it. */
static void cpu_write(Ctx *c, char *to, const char *from, int byte, size_t bytes) {
  int shares = bytes > HUGE_PAGE / 8 ? c->threads : 1;
#pragma omp parallel for num_threads(shares) if (shares > 1)
  for (int share = 0; share < shares; share++) {
    size_t first = bytes * share / shares, count = bytes * (share + 1) / shares - first;
    if (from)
      memcpy(to + first, from + first, count);
    else
      memset(to + first, byte, count);
  }
}

void mem_fill(Ctx *c, void *to, int byte, size_t bytes) {
  if (failed(c) || !bytes) return;
  if (ON_GPU(c))
    gpu_fill(c, to, byte, bytes);
  else
    cpu_write(c, to, NULL, byte, bytes);
}

void mem_copy(Ctx *c, void *to, const void *from, size_t bytes) {
  if (failed(c) || !bytes || to == from) return;
  if (ON_GPU(c))
    gpu_copy(c, to, from, bytes);
  else
    cpu_write(c, to, from, 0, bytes);
}

/* CUDA moves pageable memory through one thread. Here all threads fill or drain one pinned buffer while the other is
 * on the link. */
static inline void copy_in_stages(Ctx *c, char *to, const char *from, size_t bytes, bool upload) {
  if (!c->gpu->staging && !(c->gpu->staging = pinned_alloc(c, 2 * (size_t)STAGE_BYTES))) return;
  char *buffers[] = {c->gpu->staging, c->gpu->staging + STAGE_BYTES};
  if (!upload) gpu_copy(c, buffers[0], from, STAGE_BYTES);
  gpu_mark(c);
  for (size_t done = 0, turn = 0; done < bytes && !failed(c); done += STAGE_BYTES, turn ^= 1) {
    size_t now = MIN(bytes - done, STAGE_BYTES), next = MIN(bytes - done - now, STAGE_BYTES);
    if (upload) cpu_write(c, buffers[turn], from + done, 0, now);
    gpu_wait_for_mark(c);
    if (upload)
      gpu_copy(c, to + done, buffers[turn], now);
    else if (next)
      gpu_copy(c, buffers[!turn], from + done + now, next);
    gpu_mark(c);
    if (!upload) cpu_write(c, to + done, buffers[turn], 0, now);
  }
}

void mem_copy_any(Ctx *c, void *to, const void *from, size_t bytes) {
  if (failed(c) || !bytes) return;
  if (ON_GPU(c) && c->threads > 1 && bytes >= 4 * (size_t)STAGE_BYTES && gpu_is_pageable(to) != gpu_is_pageable(from))
    copy_in_stages(c, to, from, bytes, gpu_is_pageable(from));
  else if (CAIRN_CUDA && !c->gpu && (gpu_holds(to) || gpu_holds(from)))
    gpu_copy_foreign(c, to, from, bytes);
  else
    mem_copy(c, to, from, bytes);
  mem_wait(c);
}

void mem_read(Ctx *c, void *to, const void *from, size_t bytes) {
  if (!to || !bytes) return;
  void *landing = c->gpu && bytes <= GPU_MAILBOX_BYTES ? c->gpu->mailbox : to;
  mem_copy(c, landing, from, bytes);
  mem_wait(c);
  if (failed(c))
    memset(to, 0, bytes);
  else if (landing != to)
    memcpy(to, landing, bytes);
}

int64_t mem_read_integer(Ctx *c, const int64_t *from) {
  int64_t value;
  mem_read(c, &value, from, sizeof value);
  return value;
}

void mem_wait(Ctx *c) {
  if (ON_GPU(c)) gpu_wait(c);
}

bool mem_is_resident(Ctx *c, const void *memory) {
  return ON_GPU(c) ? gpu_can_read(c, memory) : !(CAIRN_CUDA && gpu_holds(memory));
}

void scope_end(Scope *scope) {
  while (scope->count) mem_free(scope->c, scope->held[--scope->count]);
}

void *scope_hold(Scope *scope, void *memory) {
  assert(scope->count < SCOPE_CAPACITY);
  return scope->held[scope->count++] = memory;
}

void *scope_zeros(Scope *scope, size_t bytes) {
  void *memory = TEMP(*scope, char, bytes);
  mem_fill(scope->c, memory, 0, bytes);
  return memory;
}

const void *scope_resident(Scope *scope, const void *array, size_t bytes) {
  if (!array || mem_is_resident(scope->c, array)) return array;
  void *copy = TEMP(*scope, char, bytes);
  mem_copy_any(scope->c, copy, array, bytes);
  return copy;
}

void *scope_download(Scope *scope, const void *array, size_t bytes) {
  void *copy = HOST_TEMP(*scope, char, bytes);
  mem_read(scope->c, copy, array, bytes);
  return copy;
}
