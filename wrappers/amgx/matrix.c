#include "objects.h"

AMGX_RC AMGX_matrix_create(AMGX_matrix_handle *mtx, AMGX_resources_handle rsc, AMGX_Mode mode) {
  REQUIRE(mtx, "the place for the matrix is NULL");
  Object *object;
  AMGX_RC code = object_create(&object, sizeof(Matrix), rsc, mode);
  *mtx = (AMGX_matrix_handle)object;
  return code;
}

AMGX_RC AMGX_matrix_destroy(AMGX_matrix_handle mtx) {
  Matrix *A = (Matrix *)mtx;
  REQUIRE(A, "the matrix is NULL");
  cairn_matrix_release(A->entries);
  free(A->coordinates);
  object_destroy(&A->base);
  return AMGX_RC_OK;
}

AMGX_RC AMGX_matrix_upload_all(AMGX_matrix_handle mtx, int n, int nnz, int block_dimx, int block_dimy,
                               const int *row_ptrs, const int *col_indices, const void *data, const void *diag_data) {
  Matrix *A = (Matrix *)mtx;
  REQUIRE(A && row_ptrs, "the matrix or its row pointers are NULL");
  REQUIRE(n > 0 && block_dimx > 0 && block_dimy > 0, "a matrix cannot have %d rows of %d x %d blocks", n, block_dimx,
          block_dimy);
  if (block_dimx != block_dimy)
    return REFUSE(AMGX_RC_NOT_SUPPORTED_BLOCKSIZE, "blocks must be square, not %d x %d", block_dimx, block_dimy);
  if (diag_data)
    return REFUSE(AMGX_RC_NOT_IMPLEMENTED, "an external diagonal is not supported; store it in the rows instead");

  cairn_context *context = A->base.context;
  int end; /* Cairn takes the arrays' length from it, so it must be the one that the caller states */
  TRY(context_outcome(context, cairn_copy(context, &end, row_ptrs + n, sizeof end)));
  REQUIRE(end == nnz, "nnz is %d, but the row pointers end at %d", nnz, end);

  cairn_csr csr = {.rows = n, .offsets = row_ptrs, .columns = col_indices, .values = data, .block_size = block_dimx};
  cairn_matrix *entries;
  TRY(context_outcome(context, cairn_matrix_create(&entries, context, &csr)));
  cairn_matrix_release(A->entries);
  A->entries = entries, A->rows = n, A->nonzeros = nnz, A->block_size = block_dimx;
  if (A->nodes != n) A->dimensions = 0;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_matrix_get_size(AMGX_matrix_handle mtx, int *n, int *block_dimx, int *block_dimy) {
  const Matrix *A = (const Matrix *)mtx;
  REQUIRE(A && n && block_dimx && block_dimy, "the matrix or a place for its size is NULL");
  *n = A->rows;
  *block_dimx = *block_dimy = A->block_size;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_matrix_get_nnz(AMGX_matrix_handle mtx, int *nnz) {
  REQUIRE(mtx && nnz, "the matrix or the place for its nnz is NULL");
  *nnz = ((const Matrix *)mtx)->nonzeros;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_matrix_vector_multiply(AMGX_matrix_handle mtx, AMGX_vector_handle x, AMGX_vector_handle y) {
  const Matrix *A = (const Matrix *)mtx;
  const Vector *in = (const Vector *)x, *out = (const Vector *)y;
  REQUIRE(A && A->entries, "no matrix has been uploaded");
  TRY(check_operands(A, matrix_length(A), in, out));
  return context_outcome(A->base.context, cairn_matrix_multiply(A->entries, in->values, out->values));
}

AMGX_RC AMGX_matrix_attach_geometry(AMGX_matrix_handle mtx, double *geox, double *geoy, double *geoz, int n) {
  Matrix *A = (Matrix *)mtx;
  REQUIRE(A && geox && geoy, "the matrix, or its x or y coordinates, are NULL");
  REQUIRE(n > 0 && (!A->entries || n == A->rows), "there are %d points for a matrix of %d rows", n, A->rows);
  const double *axes[] = {geox, geoy, geoz};
  int dimensions = geoz ? 3 : 2;
  double *coordinates = realloc(A->coordinates, sizeof *coordinates * dimensions * n);
  if (!coordinates) return REFUSE(AMGX_RC_NO_MEMORY, "out of host memory");
  for (int64_t i = 0; i < n; i++)
    for (int d = 0; d < dimensions; d++) coordinates[i * dimensions + d] = axes[d][i];
  A->coordinates = coordinates, A->nodes = n, A->dimensions = dimensions;
  return AMGX_RC_OK;
}
