#include "core/context.h"

#include <omp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "core/comm.h"
#include "core/gpu.h"
#include "core/memory.h"

int error_set(Error *error, int code, const char *format, ...) {
  if (error->code) return error->code;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->text, sizeof error->text, format, arguments);
  va_end(arguments);
  return error->code = code;
}

double wall_seconds(void) { return omp_get_wtime(); }

void context_enter(Ctx *c) {
  c->error = c->broken;
  if (ON_GPU(c)) gpu_enter(c);
}

int context_leave(Ctx *c) {
  c->engine = ENGINE_CAIRN;
  c->profile = NULL;
  if (ON_GPU(c)) gpu_leave(c);
  return c->error.code;
}

static cairn_device wanted_device(Ctx *c, cairn_device asked) {
  const char *name = getenv("CAIRN_DEVICE");
  if (asked < CAIRN_DEVICE_AUTO || asked > CAIRN_DEVICE_GPU)
    fail(c, CAIRN_ERROR_ARGUMENT, "%d is not a cairn_device", asked);
  if (!name || !*name || !strcasecmp(name, "auto")) return asked;
  if (!strcasecmp(name, "gpu")) return CAIRN_DEVICE_GPU;
  if (strcasecmp(name, "cpu") != 0)
    fail(c, CAIRN_ERROR_ARGUMENT, "CAIRN_DEVICE is '%s'; it must be cpu, gpu or auto", name);
  return CAIRN_DEVICE_CPU;
}

static void choose_device(Ctx *c, const cairn_context_options *options, int node_rank) {
  cairn_device wanted = wanted_device(c, options->device);
  if (wanted == CAIRN_DEVICE_CPU || failed(c)) return;
  int count = CAIRN_CUDA ? gpu_count(c) : 0;
  if (CAIRN_CUDA && count) {
    int ordinal = options->choose_gpu ? options->gpu : node_rank % count;
    if (ordinal >= 0 && ordinal < count)
      gpu_start(c, ordinal);
    else
      fail(c, CAIRN_ERROR_DEVICE, "GPU %d was asked for, but rank %d sees only %d", ordinal, c->rank, count);
  } else if (wanted == CAIRN_DEVICE_GPU) {
    fail(c, CAIRN_ERROR_DEVICE, "a GPU was asked for, but %s",
         CAIRN_CUDA ? "none is visible" : "Cairn was built without CUDA");
  }
}

static int choose_threads(int asked, int node_size) {
  if (asked > 0) return asked;
  if (getenv("OMP_NUM_THREADS")) return omp_get_max_threads();
  int share = (int)(sysconf(_SC_NPROCESSORS_ONLN) / node_size);
  return MAX(1, MIN(share, omp_get_max_threads()));
}

int context_start(Ctx *c, const cairn_context_options *options) {
  int node_rank, node_size;
  comm_node(c, &node_rank, &node_size);
  c->threads = choose_threads(options->threads, node_size);
  choose_device(c, options, node_rank);
  c->partial_capacity = (size_t)MAX_SUMS * MAX(GPU_MAX_BLOCKS, c->threads);
  c->partials = NEW(c, double, c->partial_capacity);
  int64_t on_gpu = sum_over_ranks(c, c->gpu != NULL);
  if (on_gpu && on_gpu != c->size)
    fail(c, CAIRN_ERROR_DEVICE,
         "only %d of %d ranks would run on a GPU; give each one a GPU, or set CAIRN_DEVICE=cpu for all", (int)on_gpu,
         c->size);
  return c->error.code;
}

void context_stop(Ctx *c) {
  mem_free(c, c->partials);
  while (c->allocation_count) mem_free_newest(c); /* staging, and what is left of cairn_allocate */
  free(c->allocations);
  if (ON_GPU(c)) gpu_stop(c);
  comm_detach(c);
}
