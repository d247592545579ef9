/* What the handles point to. */
#pragma once

#include <stdbool.h>

#include "amgx_c.h"
#include "cairn.h"

#define TRY(call) \
  do { \
    AMGX_RC code_ = (call); \
    if (code_) return code_; \
  } while (0)
#define REQUIRE(condition, ...) \
  do { \
    if (!(condition)) return REFUSE(AMGX_RC_BAD_PARAMETERS, __VA_ARGS__); \
  } while (0)
#define REFUSE(code, ...) (print_error(__VA_ARGS__), code)

/* A cairn_printer that feeds the print callback. */
void print_text(void *user, const char *text);
void print_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* These turn what a Cairn call returned into AmgX's code, and print the message of an error. */
AMGX_RC context_outcome(const cairn_context *context, int err);
AMGX_RC solver_outcome(const cairn_solver *solver, int err);

AMGX_RC config_apply(AMGX_config_handle cfg, cairn_solver *solver);

/* The start of every matrix, vector and solver. The context stands for both the resources and the mode. */
typedef struct {
  struct Resources *resources;
  cairn_context *context;
} Object;

/* Makes a zeroed struct of `bytes` that starts with an Object. */
AMGX_RC object_create(Object **object, size_t bytes, AMGX_resources_handle rsc, AMGX_Mode mode);
void object_destroy(Object *object);
/* Checks that two handles can be used in one call. */
AMGX_RC check_together(const void *handle, const void *other);

typedef struct {
  Object base;
  cairn_matrix *entries; /* NULL before the first upload */
  int rows, nonzeros, block_size;
  double *coordinates; /* on the host, node after node */
  int nodes, dimensions;
} Matrix;

typedef struct {
  Object base;
  double *values; /* where the context computes */
  int rows, block_size;
} Vector;

static inline int64_t matrix_length(const Matrix *A) { return (int64_t)A->rows * A->block_size; }
static inline int64_t vector_length(const Vector *v) { return (int64_t)v->rows * v->block_size; }

/* Checks that `in` and `out` are two vectors that go with a matrix or solver of `length` scalar rows. */
AMGX_RC check_operands(const void *handle, int64_t length, const Vector *in, const Vector *out);
