/* What the rest of core/ needs from CUDA. Call these only under ON_GPU, which also drops the calls from a build
 * without CUDA. Failures are recorded in the context. */
#pragma once

#include "core/context.h"

#define ON_GPU(c) (CAIRN_CUDA && (c)->gpu)

C_LINKAGE_BEGIN

enum { GPU_MAILBOX_BYTES = 16384, GPU_MAX_BLOCKS = 4096, MAX_SUMS = 2 };

typedef struct Gpu {
  int ordinal, callers_ordinal, multiprocessors;
  char name[256];
  void *pool, *own_stream, *event;
  void *mailbox;    /* pinned, for small read-backs */
  unsigned *ticket; /* counts the blocks of a reduction that have finished */
  char *staging;    /* pinned, for large transfers; made on first use */
  struct Vendor *vendor;
} Gpu;

/* How many GPUs there are; none without a driver. A driver that does not work is an error. */
int gpu_count(Ctx *c);
void gpu_start(Ctx *c, int ordinal);
void gpu_stop(Ctx *c);
void gpu_enter(Ctx *c);
void gpu_leave(Ctx *c);
void gpu_check(Ctx *c, int cuda_error, const char *what);

void *gpu_alloc(Ctx *c, size_t bytes);
void gpu_free(Ctx *c, void *memory);
void *gpu_alloc_pinned(size_t bytes);
void gpu_free_pinned(Ctx *c, void *memory);
void gpu_fill(Ctx *c, void *to, int byte, size_t bytes);
void gpu_copy(Ctx *c, void *to, const void *from, size_t bytes);
void gpu_wait(Ctx *c);
void gpu_set_stream(Ctx *c, void *stream);
/* Waits for the work that was queued before the mark, but not for later work. */
void gpu_mark(Ctx *c);
void gpu_wait_for_mark(Ctx *c);
bool gpu_can_read(Ctx *c, const void *memory);
bool gpu_is_pageable(const void *memory);
/* For a context on the CPU: whether the caller's array is in device memory, and a copy to or from it. */
bool gpu_holds(const void *memory);
void gpu_copy_foreign(Ctx *c, void *to, const void *from, size_t bytes);

/* Page-locking is only a hint, so these ignore failures. */
void gpu_pin(void *memory, size_t bytes);
void gpu_unpin(void *memory);

void gpu_range_push(const char *name);
void gpu_range_pop(void);

void gpu_scan(Ctx *c, const Index *counts, Offset n, Offset *starts);
void gpu_select(Ctx *c, const Index *items, const uint8_t *keep, Index n, Index *kept, Index *count);
void gpu_sort_pairs(Ctx *c, const Index *keys, const Index *values, Index n, Index *sorted_keys, Index *sorted_values);

C_LINKAGE_END
