#include <inttypes.h>

#include "objects.h"

AMGX_RC AMGX_vector_create(AMGX_vector_handle *vec, AMGX_resources_handle rsc, AMGX_Mode mode) {
  REQUIRE(vec, "the place for the vector is NULL");
  Object *object;
  AMGX_RC code = object_create(&object, sizeof(Vector), rsc, mode);
  *vec = (AMGX_vector_handle)object;
  return code;
}

AMGX_RC AMGX_vector_destroy(AMGX_vector_handle vec) {
  Vector *v = (Vector *)vec;
  REQUIRE(v, "the vector is NULL");
  cairn_free(v->base.context, v->values);
  object_destroy(&v->base);
  return AMGX_RC_OK;
}

/* Cairn keeps the caller's row order, so a vector has nothing to learn from its matrix. */
AMGX_RC AMGX_vector_bind(AMGX_vector_handle vec, AMGX_matrix_handle mtx) { return check_together(vec, mtx); }

AMGX_RC AMGX_vector_set_zero(AMGX_vector_handle vec, int n, int block_dim) {
  Vector *v = (Vector *)vec;
  REQUIRE(v, "the vector is NULL");
  size_t bytes;
  REQUIRE(n >= 0 && block_dim > 0 && !__builtin_mul_overflow(n, block_dim * sizeof(double), &bytes),
          "a vector cannot have %d blocks of %d values", n, block_dim);
  cairn_context *context = v->base.context;
  void *zeros;
  TRY(context_outcome(context, cairn_allocate(context, bytes, &zeros)));
  cairn_free(context, v->values);
  *v = (Vector){v->base, zeros, n, block_dim};
  return AMGX_RC_OK;
}

static AMGX_RC transfer(const Vector *v, void *to, const void *from) {
  size_t bytes = vector_length(v) * sizeof(double);
  return bytes ? context_outcome(v->base.context, cairn_copy(v->base.context, to, from, bytes)) : AMGX_RC_OK;
}

AMGX_RC AMGX_vector_upload(AMGX_vector_handle vec, int n, int block_dim, const void *data) {
  const Vector *v = (const Vector *)vec;
  REQUIRE(v && (data || !n), "the vector or its data are NULL");
  if (!v->values || n != v->rows || block_dim != v->block_size) TRY(AMGX_vector_set_zero(vec, n, block_dim));
  return transfer(v, v->values, data);
}

AMGX_RC AMGX_vector_download(AMGX_vector_handle vec, void *data) {
  const Vector *v = (const Vector *)vec;
  REQUIRE(v && (data || !v->rows), "the vector or the place for its data is NULL");
  return transfer(v, data, v->values);
}

AMGX_RC AMGX_vector_set_random(AMGX_vector_handle vec, int n) {
  if (n <= 0) return AMGX_vector_set_zero(vec, n, 1);
  double *values = malloc(n * sizeof *values);
  if (!values) return REFUSE(AMGX_RC_NO_MEMORY, "out of host memory");
  unsigned short state[3] = {1, 2, 3};
  for (int i = 0; i < n; i++) values[i] = erand48(state);
  AMGX_RC code = AMGX_vector_upload(vec, n, 1, values);
  free(values);
  return code;
}

AMGX_RC AMGX_vector_get_size(AMGX_vector_handle vec, int *n, int *block_dim) {
  const Vector *v = (const Vector *)vec;
  REQUIRE(v && n && block_dim, "the vector or a place for its size is NULL");
  *n = v->rows;
  *block_dim = v->block_size;
  return AMGX_RC_OK;
}

AMGX_RC check_operands(const void *handle, int64_t length, const Vector *in, const Vector *out) {
  TRY(check_together(handle, in));
  TRY(check_together(handle, out));
  REQUIRE(in != out, "one vector cannot be both the input and the result");
  REQUIRE(vector_length(in) == length && vector_length(out) == length,
          "the matrix has %" PRId64 " rows, but the vectors have %" PRId64 " and %" PRId64, length, vector_length(in),
          vector_length(out));
  return AMGX_RC_OK;
}
