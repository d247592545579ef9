/* A matrix: its life, its entries, and what can be asked of it. */
#include <inttypes.h>

#include "objects.h"

AMGX_RC AMGX_matrix_create(AMGX_matrix_handle *mtx, AMGX_resources_handle rsc, AMGX_Mode mode) {
  REQUIRE(rsc, mtx, "the place for the matrix is NULL");
  Object *object;
  const AMGX_RC code = object_create(&object, sizeof(Matrix), rsc, mode);
  if (object) ((Matrix *)object)->references = 1;
  *mtx = (AMGX_matrix_handle)object;
  return code;
}

void matrix_release(Matrix *A) {
  if (!A || --A->references) return;
  cairn_assembly_free(A->assembly);
  forget_maps(A);
  free(A->coordinates);
  object_destroy(&A->base);
}

AMGX_RC AMGX_matrix_destroy(AMGX_matrix_handle mtx) {
  REQUIRE(NULL, mtx, "the matrix is NULL");
  matrix_release((Matrix *)mtx);
  return AMGX_RC_OK;
}

AMGX_RC matrix_assemble(Matrix *A, cairn_context *context, cairn_parts parts) {
  cairn_assembly *assembly;
  parts.single = matrix_value_size(&A->base) == sizeof(float);
  TRY(context_outcome(A, context, cairn_assembly_create(&assembly, context, &parts)));
  cairn_assembly_free(A->assembly);
  A->assembly = assembly, A->context = context, A->from_client = false, A->version++;
  if (A->nodes != parts.rows) A->dimensions = 0;
  if (!parts.maps) forget_maps(A);
  return AMGX_RC_OK;
}

AMGX_RC matrix_upload(Matrix *A, cairn_context *context, cairn_parts parts, int block_dimy, Fault fault) {
  EXPECT(&fault, parts.block_size > 0 && block_dimy > 0, "blocks cannot be %d x %d", parts.block_size, block_dimy);
  EXPECT_AS(&fault, AMGX_RC_NOT_SUPPORTED_BLOCKSIZE, parts.block_size == block_dimy,
            "blocks must be square, not %d x %d", parts.block_size, block_dimy);
  TRY(settle(A, context, fault));
  parts.column_major = setting_is(resource_settings(A), "block_format", "COL_MAJOR");
  TRY(matrix_assemble(A, context, parts));
  A->from_client = true;
  return AMGX_RC_OK;
}

/* pyamgx gives a matrix with no entries one that no row holds. */
static bool has_only_a_dummy_entry(const Matrix *A, int n, int nnz, const int *row_ptrs) {
  int end;
  return nnz == 1 && n > 0 && row_ptrs && !cairn_copy(A->base.context, &end, row_ptrs + n, sizeof end) && !end;
}

AMGX_RC AMGX_matrix_upload_all(AMGX_matrix_handle mtx, int n, int nnz, int block_dimx, int block_dimy,
                               const int *row_ptrs, const int *col_indices, const void *data, const void *diag_data) {
  Matrix *A = (Matrix *)mtx;
  REQUIRE(NULL, A, "the matrix is NULL");
  cairn_context *context = A->base.context;
  if (A->maps.ranks) TRY(shared_context(&A->base, &context));
  const cairn_parts parts = {.rows = n,
                             .entries = has_only_a_dummy_entry(A, n, nnz, row_ptrs) ? 0 : nnz,
                             .block_size = block_dimx,
                             .offsets = row_ptrs,
                             .columns = col_indices,
                             .values = data,
                             .diagonal = diag_data,
                             .maps = A->maps.ranks ? &A->maps : NULL};
  TRY(matrix_upload(A, context, parts, block_dimy, (Fault){0}));
  if (!cairn_assembly_matrix(A->assembly))
    announce(A, "Cairn warning: the matrix has %d rows but a higher column, so it cannot be solved.\n", n);
  return AMGX_RC_OK;
}

AMGX_RC matrix_update(Matrix *A, const void *values, const void *diagonal, bool column_major) {
  TRY(context_outcome(A, A->context, cairn_assembly_update(A->assembly, values, diagonal, column_major)));
  A->version++;
  return AMGX_RC_OK;
}

#define REQUIRE_UPLOAD(A) REQUIRE(A, (A) && (A)->assembly, "no matrix has been uploaded")

AMGX_RC AMGX_matrix_replace_coefficients(AMGX_matrix_handle mtx, int n, int nnz, const void *data,
                                         const void *diag_data) {
  Matrix *A = (Matrix *)mtx;
  REQUIRE_UPLOAD(A);
  const cairn_parts *parts = parts_of(A);
  Fault fault = {0};
  EXPECT(&fault, n == parts->rows && (nnz == parts->entries || !data),
         "n is %d and nnz is %d, but the matrix was uploaded with %" PRId64 " and %" PRId64, n, nnz, parts->rows,
         parts->entries);
  TRY(settle(A, A->context, fault));
  return matrix_update(A, data, diag_data, parts->column_major);
}

AMGX_RC AMGX_matrix_get_size(AMGX_matrix_handle mtx, int *n, int *block_dimx, int *block_dimy) {
  const Matrix *A = (const Matrix *)mtx;
  REQUIRE(A, A && n && block_dimx && block_dimy, "the matrix or a place for its size is NULL");
  *n = A->assembly ? (int)parts_of(A)->rows : 0;
  *block_dimx = *block_dimy = A->assembly ? parts_of(A)->block_size : 1;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_matrix_get_nnz(AMGX_matrix_handle mtx, int *nnz) {
  const Matrix *A = (const Matrix *)mtx;
  REQUIRE(A, A && nnz, "the matrix or the place for its nnz is NULL");
  *nnz = A->assembly ? (int)parts_of(A)->entries : 0;
  return AMGX_RC_OK;
}

static AMGX_RC copy(const Matrix *A, void *to, const void *from, size_t bytes) {
  return context_outcome(A, A->context, cairn_copy(A->context, to, from, bytes));
}

static AMGX_RC download_columns(const Matrix *A, int *columns) {
  const cairn_parts *parts = parts_of(A);
  const int64_t count = parts->entries;
  if (!parts->columns64 || !count) return copy(A, columns, parts->columns, count * sizeof *columns);
  REQUIRE(A, parts->global_rows <= INT32_MAX, "the matrix's columns do not fit in an int");
  int64_t *wide = malloc(count * (sizeof *wide + sizeof *columns));
  if (!wide) return OUT_OF_MEMORY(A);
  int *narrow = (int *)(wide + count);
  AMGX_RC code = copy(A, wide, parts->columns64, count * sizeof *wide);
  for (int64_t p = 0; p < count && !code; p++) narrow[p] = (int)wide[p];
  if (!code) code = copy(A, columns, narrow, count * sizeof *columns);
  free(wide);
  return code;
}

AMGX_RC AMGX_matrix_download_all(AMGX_matrix_handle mtx, int *row_ptrs, int *col_indices, void *data,
                                 void **diag_data) {
  const Matrix *A = (const Matrix *)mtx;
  REQUIRE_UPLOAD(A);
  const cairn_parts *parts = parts_of(A);
  const size_t block_bytes = matrix_value_size(&A->base) * parts->block_size * parts->block_size;
  if (diag_data) *diag_data = NULL;
  const int err = cairn_assembly_restore(A->assembly);
  TRY(outcome(A, err, cairn_context_message(A->context)));
  TRY(copy(A, row_ptrs, parts->rows ? parts->offsets : &(int32_t){0}, (parts->rows + 1) * sizeof *row_ptrs));
  TRY(download_columns(A, col_indices));
  TRY(copy(A, data, parts->values, parts->entries * block_bytes));
  if (!parts->diagonal || !parts->rows) return AMGX_RC_OK;
  REQUIRE(A, diag_data, "the matrix has an external diagonal, but the place for it is NULL");
  if (!(*diag_data = malloc(parts->rows * block_bytes))) return OUT_OF_MEMORY(A);
  return copy(A, *diag_data, parts->diagonal, parts->rows * block_bytes);
}

AMGX_RC matrix_entries(const Matrix *A, cairn_matrix **entries) {
  REQUIRE_UPLOAD(A);
  *entries = cairn_assembly_matrix(A->assembly);
  REQUIRE(A, *entries, "the matrix is not square: it has a column outside 0 to %" PRId64, parts_of(A)->rows - 1);
  return AMGX_RC_OK;
}

void expect_fitting(Fault *fault, const Matrix *A, const Vector *v) {
  const int64_t length = parts_of(A)->rows * parts_of(A)->block_size;
  EXPECT(fault, go_together(A, v), NOT_TOGETHER);
  EXPECT(fault, vector_length(v) == length, "the matrix has %" PRId64 " scalar rows, but a vector has %" PRId64, length,
         vector_length(v));
}

AMGX_RC check_operands(const Matrix *A, const Vector *in, const Vector *out) {
  Fault fault = {0};
  expect_fitting(&fault, A, in);
  expect_fitting(&fault, A, out);
  EXPECT(&fault, in != out, "one vector cannot be both the input and the result");
  return settle(A, A->context, fault);
}

AMGX_RC AMGX_matrix_vector_multiply(AMGX_matrix_handle mtx, AMGX_vector_handle x, AMGX_vector_handle y) {
  const Matrix *A = (const Matrix *)mtx;
  const Vector *in = (const Vector *)x, *out = (const Vector *)y;
  cairn_matrix *entries;
  TRY(matrix_entries(A, &entries));
  TRY(check_operands(A, in, out));
  return context_outcome(A, A->context, cairn_matrix_multiply(entries, in->values, out->values));
}

static AMGX_RC inspect(const Matrix *A, cairn_matrix_info *info, cairn_matrix_traits *traits) {
  cairn_matrix *entries;
  TRY(matrix_entries(A, &entries));
  cairn_matrix_describe(entries, info);
  return context_outcome(A, A->context, cairn_matrix_inspect(entries, traits));
}

AMGX_RC AMGX_matrix_check_symmetry(AMGX_matrix_handle mtx, int *structurally_symmetric, int *symmetric) {
  cairn_matrix_info info;
  cairn_matrix_traits traits;
  TRY(inspect((const Matrix *)mtx, &info, &traits));
  REQUIRE(mtx, structurally_symmetric && symmetric, "a place for the answer is NULL");
  *structurally_symmetric = traits.symmetric_pattern, *symmetric = info.symmetric;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_matrix_check_diag_dominant(AMGX_matrix_handle mtx, int *diag_dominant) {
  cairn_matrix_info info;
  cairn_matrix_traits traits;
  TRY(inspect((const Matrix *)mtx, &info, &traits));
  REQUIRE(mtx, diag_dominant, "the place for the answer is NULL");
  *diag_dominant = traits.dominant_rows == info.rows;
  announce(mtx, "The diagonal is dominant in %" PRId64 " of %" PRId64 " rows.\n", traits.dominant_rows, info.rows);
  return AMGX_RC_OK;
}

/* Cairn orders and colours rows by itself, so these two only check their hints. */
AMGX_RC AMGX_matrix_set_boundary_separation(AMGX_matrix_handle mtx, int boundary_separation) {
  (void)boundary_separation;
  REQUIRE(NULL, mtx, "the matrix is NULL");
  return AMGX_RC_OK;
}

AMGX_RC AMGX_matrix_attach_coloring(AMGX_matrix_handle mtx, int *row_coloring, int num_rows, int num_colors) {
  const Matrix *A = (const Matrix *)mtx;
  REQUIRE(A, A && row_coloring, "the matrix or its colours are NULL");
  REQUIRE(A, !A->assembly || num_rows == parts_of(A)->rows, "there are %d colours for %" PRId64 " rows", num_rows,
          parts_of(A)->rows);
  for (int i = 0; i < num_rows; i++)
    REQUIRE(A, row_coloring[i] >= 0 && row_coloring[i] < num_colors, "row %d has colour %d, outside 0 to %d", i,
            row_coloring[i], num_colors - 1);
  return AMGX_RC_OK;
}

AMGX_RC AMGX_matrix_attach_geometry(AMGX_matrix_handle mtx, double *geox, double *geoy, double *geoz, int n) {
  Matrix *A = (Matrix *)mtx;
  REQUIRE(A, A && geox && geoy, "the matrix, or its x or y coordinates, are NULL");
  REQUIRE(A, A->assembly ? n == parts_of(A)->rows : n >= 0, "%d points are not one for each row of the matrix", n);
  const double *axes[] = {geox, geoy, geoz};
  const int dimensions = geoz ? 3 : 2;
  double *coordinates = realloc(A->coordinates, sizeof *coordinates * dimensions * (n + (size_t)1));
  if (!coordinates) return OUT_OF_MEMORY(A);
  for (int64_t i = 0; i < n; i++)
    for (int d = 0; d < dimensions; d++) coordinates[i * dimensions + d] = axes[d][i];
  A->coordinates = coordinates, A->nodes = n, A->dimensions = dimensions;
  return AMGX_RC_OK;
}
