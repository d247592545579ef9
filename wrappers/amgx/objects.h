/* What the handles point to. */
#pragma once

#include "errors.h"

/* ---- config.c ---- */

typedef struct {
  _Atomic int references; /* the handle, resources and solvers */
  cairn_settings *settings;
} Config;

Config *config_retain(AMGX_config_handle cfg);
void config_release(Config *config);
bool setting_is(const cairn_settings *settings, const char *path, const char *value);
int setting_number(const cairn_settings *settings, const char *path);
/* Whether the top solver, or else its preconditioner, is classical AMG. */
bool is_classical(const cairn_settings *settings);

/* ---- resources.c ---- */

/* The start of resources, and of every matrix, vector and solver. */
typedef struct {
  struct Resources *resources;
  AMGX_Mode mode;
  cairn_context *context; /* of this process alone */
} Object;

/* Checks the mode, and starts the context. It takes no reference. */
AMGX_RC object_describe(Object *object, AMGX_resources_handle rsc, AMGX_Mode mode);
/* Makes a zeroed struct of `bytes` that starts with an Object, or sets NULL. */
AMGX_RC object_create(Object **object, size_t bytes, AMGX_resources_handle rsc, AMGX_Mode mode);
void object_destroy(Object *object);
/* Collective. The context of the resources' communicator, for the object's mode. */
AMGX_RC shared_context(const Object *object, cairn_context **context);

const cairn_settings *resource_settings(const void *owner);
static inline int resource_number(const void *owner, const char *name) {
  return setting_number(resource_settings(owner), name);
}
/* In MPI_COMM_WORLD if there is no owner or communicator. */
bool is_first_rank(const void *owner);
/* Collective. */
static inline bool on_any_rank(cairn_context *context, bool holds) { return cairn_agree(context, holds, "") > 0; }
static inline cairn_context_info describe_context(const cairn_context *context) {
  cairn_context_info info = {0};
  cairn_context_describe(context, &info);
  return info;
}

static inline bool go_together(const void *handle, const void *other) {
  const Object *a = handle, *b = other;
  return a && b && a->resources == b->resources && a->mode == b->mode;
}
#define NOT_TOGETHER "the objects in one call must not be NULL, and must share their resources and mode"

static inline size_t vector_value_size(const Object *object) {
  return AMGX_GET_MODE_VAL(AMGX_VecPrecision, object->mode) == AMGX_vecFloat ? sizeof(float) : sizeof(double);
}
static inline size_t matrix_value_size(const Object *object) {
  return AMGX_GET_MODE_VAL(AMGX_MatPrecision, object->mode) == AMGX_matFloat ? sizeof(float) : sizeof(double);
}

/* Into a host array of floats or of doubles. */
static inline void store_real(void *array, size_t value_size, int64_t k, double value) {
  if (value_size == sizeof(float))
    ((float *)array)[k] = (float)value;
  else
    ((double *)array)[k] = value;
}

/* ---- vector.c ---- */

typedef struct {
  Object base;
  double *values; /* where the context computes */
  int rows, block_size;
} Vector;

static inline int64_t vector_length(const Vector *v) { return (int64_t)v->rows * v->block_size; }
/* From values of this size, whatever the mode. A NULL vector is left out. */
AMGX_RC vector_fill(Vector *v, int rows, int block_size, const void *values, size_t value_size);

/* ---- matrix.c ---- */

typedef struct {
  Object base;
  int references;           /* the handle, and the solvers that were set up with it */
  int64_t version;          /* of its entries */
  cairn_assembly *assembly; /* NULL before the first upload */
  cairn_context *context;   /* of the ranks that share it */
  bool from_client;         /* so that block_format applies to it */
  cairn_halo_maps maps;     /* for the next upload, if `ranks` is set; that allocation holds all the arrays */
  double *coordinates;      /* on the host, node after node */
  int nodes, dimensions;
} Matrix;

void matrix_release(Matrix *A);
static inline const cairn_parts *parts_of(const Matrix *A) { return cairn_assembly_parts(A->assembly); }
/* Collective. Replaces the entries. The values have the mode's type. */
AMGX_RC matrix_assemble(Matrix *A, cairn_context *context, cairn_parts parts);
/* Collective. The same for a client's arrays, whose checks have so far found `fault`. */
AMGX_RC matrix_upload(Matrix *A, cairn_context *context, cairn_parts parts, int block_dimy, Fault fault);
/* Collective. See cairn_assembly_update. */
AMGX_RC matrix_update(Matrix *A, const void *values, const void *diagonal, bool column_major);
/* Checks that there is a square matrix to compute with. */
AMGX_RC matrix_entries(const Matrix *A, cairn_matrix **entries);
void expect_fitting(Fault *fault, const Matrix *A, const Vector *v);
/* Collective. Checks that these are two vectors that go with a matrix that has entries. */
AMGX_RC check_operands(const Matrix *A, const Vector *in, const Vector *out);

/* ---- distributed.c ---- */

/* The arguments by which the file calls deal out rows. */
typedef struct {
  int parts;
  const int *sizes;
  int length;
  const int *vector;
} Partition;

void forget_maps(Matrix *A);
/* Collective. The rank that owns each of the block rows, or NULL if there is no vector. The caller frees it. */
AMGX_RC find_owners(const void *owner, cairn_context *context, Partition partition, int64_t rows, int32_t **owners);
