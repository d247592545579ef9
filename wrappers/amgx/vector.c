/* A vector holds doubles in the caller's order, whatever its mode and its matrix. */
#include "objects.h"

AMGX_RC AMGX_vector_create(AMGX_vector_handle *vec, AMGX_resources_handle rsc, AMGX_Mode mode) {
  REQUIRE(rsc, vec, "the place for the vector is NULL");
  Object *object;
  const AMGX_RC code = object_create(&object, sizeof(Vector), rsc, mode);
  if (object) ((Vector *)object)->block_size = 1;
  *vec = (AMGX_vector_handle)object;
  return code;
}

AMGX_RC AMGX_vector_destroy(AMGX_vector_handle vec) {
  Vector *v = (Vector *)vec;
  REQUIRE(NULL, v, "the vector is NULL");
  cairn_free(v->base.context, v->values);
  object_destroy(&v->base);
  return AMGX_RC_OK;
}

AMGX_RC AMGX_vector_bind(AMGX_vector_handle vec, AMGX_matrix_handle mtx) {
  REQUIRE(vec, go_together(vec, mtx), NOT_TOGETHER);
  return AMGX_RC_OK;
}

AMGX_RC AMGX_vector_set_zero(AMGX_vector_handle vec, int n, int block_dim) {
  Vector *v = (Vector *)vec;
  REQUIRE(NULL, v, "the vector is NULL");
  size_t bytes;
  REQUIRE(v, n >= 0 && block_dim > 0 && !__builtin_mul_overflow(n, block_dim * sizeof(double), &bytes),
          "a vector cannot have %d blocks of %d values", n, block_dim);
  cairn_context *context = v->base.context;
  void *zeros;
  TRY(context_outcome(v, context, cairn_allocate(context, bytes, &zeros)));
  cairn_free(context, v->values);
  *v = (Vector){v->base, zeros, n, block_dim};
  return AMGX_RC_OK;
}

AMGX_RC vector_fill(Vector *v, int rows, int block_size, const void *values, size_t value_size) {
  if (!v) return AMGX_RC_OK;
  if (rows != v->rows || block_size != v->block_size)
    TRY(AMGX_vector_set_zero((AMGX_vector_handle)v, rows, block_size));
  cairn_context *context = v->base.context;
  return context_outcome(v, context,
                         cairn_copy_reals(context, v->values, sizeof(double), values, value_size, vector_length(v)));
}

AMGX_RC AMGX_vector_upload(AMGX_vector_handle vec, int n, int block_dim, const void *data) {
  Vector *v = (Vector *)vec;
  REQUIRE(v, v && (data || !n), "the vector or its data are NULL");
  return vector_fill(v, n, block_dim, data, vector_value_size(&v->base));
}

AMGX_RC AMGX_vector_download(AMGX_vector_handle vec, void *data) {
  const Vector *v = (const Vector *)vec;
  REQUIRE(v, v && (data || !v->rows), "the vector or the place for its data is NULL");
  cairn_context *context = v->base.context;
  const size_t size = vector_value_size(&v->base);
  return context_outcome(v, context,
                         cairn_copy_reals(context, data, size, v->values, sizeof(double), vector_length(v)));
}

AMGX_RC AMGX_vector_set_random(AMGX_vector_handle vec, int n) {
  if (!vec || n <= 0) return AMGX_vector_set_zero(vec, n, 1);
  float *values = malloc(n * sizeof *values); /* so that every mode holds them exactly */
  if (!values) return OUT_OF_MEMORY(vec);
  unsigned short state[3] = {1, 2, 3};
  for (int i = 0; i < n; i++) values[i] = (float)(nrand48(state) >> 7) / (1 << 24);
  const AMGX_RC code = vector_fill((Vector *)vec, n, 1, values, sizeof *values);
  free(values);
  return code;
}

AMGX_RC AMGX_vector_get_size(AMGX_vector_handle vec, int *n, int *block_dim) {
  const Vector *v = (const Vector *)vec;
  REQUIRE(v, v && n && block_dim, "the vector or a place for its size is NULL");
  *n = v->rows;
  *block_dim = v->block_size;
  return AMGX_RC_OK;
}
