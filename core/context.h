/* The context, and its error state.
 *
 * An error is sticky: once `fail` has recorded one, allocations return NULL, kernels and copies do nothing and
 * read-backs give zeros. Code therefore runs straight on, and checks where the host is about to use a result. Ranks
 * keep communicating until a call to `agree`, or a reduction, gives all of them the same verdict. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if CAIRN_MPI && !defined(__CUDACC__)
#include <mpi.h>
#endif

#include "cairn.h"

#ifdef __cplusplus
#define C_LINKAGE_BEGIN extern "C" {
#define C_LINKAGE_END }
#else
#define C_LINKAGE_BEGIN
#define C_LINKAGE_END
#endif

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define LENGTH(array) (sizeof(array) / sizeof *(array))

C_LINKAGE_BEGIN

typedef int32_t Index;  /* a row or column on this rank */
typedef int64_t Offset; /* a position among this rank's entries */
typedef int64_t Global; /* a row or column of the whole matrix */

typedef struct {
  int code;
  char text[1020];
} Error;

typedef enum { ENGINE_CAIRN, ENGINE_CUSPARSE } Engine;

typedef struct cairn_context {
  int references;
  int rank, size;
  struct Comm *comm; /* NULL on a lone process */
  int threads;
  struct Gpu *gpu; /* NULL on the CPU */
  void *stream;
  Engine engine; /* of the call in progress */
  Error error;
  Error broken; /* why it did not start; every call then fails with this */
  struct Allocation *allocations;
  size_t allocation_count, allocation_capacity;
  int64_t bytes, peak_bytes;
  int64_t allocations_until_failure; /* for tests; 0 is never */
  double *partials;                  /* per-block sums of the reduction in progress */
  size_t partial_capacity;
  struct Profile *profile; /* of the call in progress, or NULL */
} Ctx;

/* Records the error unless one is recorded already. Returns the recorded code. */
int error_set(Error *error, int code, const char *format, ...) __attribute__((format(printf, 3, 4)));
#define fail(c, ...) error_set(&(c)->error, __VA_ARGS__)
static inline bool failed(const Ctx *c) { return c->error.code != 0; }

/* Collective. Gives all ranks the error of the lowest failing one, and returns its code. */
int agree(Ctx *c);

/* Every public call runs between these: `enter` clears the error and makes the context's GPU current, and `leave`
 * restores the caller's and returns the error code. They do not nest. */
void context_enter(Ctx *c);
int context_leave(Ctx *c);

/* Collective. Chooses the device and thread count, once `comm` is set. */
int context_start(Ctx *c, const cairn_context_options *options);
void context_stop(Ctx *c);

double wall_seconds(void);

C_LINKAGE_END
