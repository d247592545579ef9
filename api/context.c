/* Contexts and matrices. */
#include <stdio.h>
#include <stdlib.h>

#include "api/api.h"
#include "core/gpu.h"

static int allocate_context(cairn_context **context) {
  if (!context) return CAIRN_ERROR_ARGUMENT;
  if (!(*context = calloc(1, sizeof **context))) return CAIRN_ERROR_MEMORY;
  **context = (Ctx){.references = 1, .size = 1, .threads = 1};
  return 0;
}

static int start(Ctx *c, const cairn_context_options *options) {
  if (!failed(c)) context_start(c, options ? options : &(cairn_context_options){0});
  c->broken = c->error;
  return context_leave(c);
}

int cairn_context_create(cairn_context **context, const cairn_context_options *options) {
  int error = allocate_context(context);
  return error ? error : start(*context, options);
}

#if CAIRN_MPI
int cairn_context_create_mpi(cairn_context **context, MPI_Comm comm, const cairn_context_options *options) {
  int error = allocate_context(context);
  Ctx missing = {.error = {error}}; /* the other ranks must hear of it */
  comm_attach(error ? &missing : *context, comm);
  return error ? error : start(*context, options);
}
#endif

void cairn_context_release(cairn_context *c) {
  if (!c || --c->references) return;
  context_enter(c);
  context_stop(c);
  free(c);
}

const char *cairn_context_message(const cairn_context *c) { return c ? c->error.text : "out of host memory"; }

void cairn_context_describe(const cairn_context *c, cairn_context_info *info) {
  if (!c || !info) return;
  *info = (cairn_context_info){c->gpu ? CAIRN_DEVICE_GPU : CAIRN_DEVICE_CPU,
                               "",
                               c->gpu ? c->gpu->ordinal : -1,
                               c->rank,
                               c->size,
                               c->threads,
                               CAIRN_CUDA,
                               CAIRN_MPI,
                               c->bytes,
                               c->peak_bytes};
  snprintf(info->device_name, sizeof info->device_name, "%s", c->gpu ? c->gpu->name : "CPU");
}

int cairn_allocate(cairn_context *c, size_t bytes, void **memory) {
  if (!c) return CAIRN_ERROR_ARGUMENT;
  context_enter(c);
  if (memory)
    mem_fill(c, *memory = mem_alloc(c, bytes), 0, bytes);
  else
    fail(c, CAIRN_ERROR_ARGUMENT, "cairn_allocate has nowhere to put the pointer");
  mem_wait(c);
  return context_leave(c);
}

void cairn_free(cairn_context *c, void *memory) {
  if (!c) return;
  context_enter(c);
  mem_free(c, memory);
  context_leave(c);
}

int cairn_copy(cairn_context *c, void *to, const void *from, size_t bytes) {
  if (!c) return CAIRN_ERROR_ARGUMENT;
  context_enter(c);
  if (bytes && (!to || !from)) fail(c, CAIRN_ERROR_ARGUMENT, "an array to copy is NULL");
  mem_copy_any(c, to, from, bytes);
  return context_leave(c);
}

int cairn_matrix_create(cairn_matrix **matrix, cairn_context *c, const cairn_csr *given) {
  if (!c || !matrix) return CAIRN_ERROR_ARGUMENT;
  context_enter(c);
  *matrix = HOST_NEW(c, cairn_matrix, 1);
  Mat *A = mat_import(c, given);
  if (A && *matrix) {
    **matrix = (cairn_matrix){c, A};
    keep_given(c, &(*matrix)->given, given, environment_dumps(c));
    c->references++;
  } else {
    mem_free(c, *matrix);
    *matrix = NULL;
  }
  return context_leave(c);
}

void cairn_matrix_release(cairn_matrix *matrix) {
  if (!matrix) return;
  Ctx *c = matrix->c;
  context_enter(c);
  mat_release(matrix->A);
  given_release(c, matrix->given);
  mem_free(c, matrix);
  context_leave(c);
  cairn_context_release(c);
}

static void multiply(Mat *A, const double *x, double *y) {
  Ctx *c = A->c;
  SCOPE(scope, c);
  if (A->rows && (!x || !y)) fail(c, CAIRN_ERROR_ARGUMENT, "%s is NULL on rank %d", x ? "y" : "x", c->rank);
  HELD_VEC Vec product = vec_create(c, own_unknowns(A), DOUBLE);
  const Vec given = {c, (void *)scope_resident(&scope, x, vec_bytes(&product)), product.rows, 1, DOUBLE};
  Operator plain = op_plain(A);
  op_multiply(&plain, DOUBLE, &given, &product, (Extras){0});
  if (!agree(c)) mem_copy_any(c, y, product.data, vec_bytes(&product));
}

int cairn_matrix_multiply(cairn_matrix *matrix, const double *x, double *y) {
  if (!matrix) return CAIRN_ERROR_ARGUMENT;
  context_enter(matrix->c);
  multiply(matrix->A, x, y);
  return context_leave(matrix->c);
}

void cairn_matrix_describe(const cairn_matrix *matrix, cairn_matrix_info *info) {
  if (!matrix || !info) return;
  const Mat *A = matrix->A;
  *info = (cairn_matrix_info){all_unknowns(A),      A->facts.entries, own_unknowns(A),
                              A->facts.longest_row, A->symmetric,     A->facts.zero_row_sums};
}
