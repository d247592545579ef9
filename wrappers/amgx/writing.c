/* From objects to a file. */
#include "objects.h"

/* A rank's share of a system, on the host. */
typedef struct {
  int64_t *offsets, *columns;
  double *values, *vectors[2];
} Arrays;

/* Collective. A vector that is NULL or empty on all ranks is left out. Free the arrays after a failure too. */
static AMGX_RC download(const Matrix *A, const Vector *const vectors[2], cairn_context *writers, Arrays *to) {
  const cairn_parts *parts = parts_of(A);
  const int64_t size = parts->block_size, entries = parts->entries + (parts->diagonal ? parts->rows : 0);
  Fault fault = {0};
  to->offsets = malloc((parts->rows + 1) * sizeof *to->offsets);
  to->columns = malloc((entries + 1) * sizeof *to->columns);
  to->values = malloc((entries * size * size + 1) * sizeof *to->values);
  EXPECT_MEMORY(&fault, to->offsets && to->columns && to->values);
  int err = fault.code ? 0 : cairn_assembly_export(A->assembly, to->offsets, to->columns, to->values);
  EXPECT_AS(&fault, AMGX_RC_NO_MEMORY, !err, "%s", cairn_context_message(A->context));
  for (int k = 0; k < 2; k++) {
    if (!on_any_rank(writers, vectors[k] && vectors[k]->rows)) continue;
    expect_fitting(&fault, A, vectors[k]);
    EXPECT_MEMORY(&fault, to->vectors[k] = malloc((parts->rows * size + 1) * sizeof(double)));
    if (fault.code || !vectors[k]) continue;
    err = cairn_copy(A->context, to->vectors[k], vectors[k]->values, parts->rows * size * sizeof(double));
    EXPECT_AS(&fault, AMGX_RC_CUDA_FAILURE, !err, "%s", cairn_context_message(A->context));
  }
  return settle(A, writers, fault);
}

/* Collective. Columns that count the rows rank by rank get the numbers that the rows had before these owners. */
static AMGX_RC restore_columns(const Matrix *A, const int32_t *owners, Arrays *arrays) {
  const int64_t rows = parts_of(A)->global_rows, ranks = describe_context(A->context).ranks;
  int64_t *original = calloc(rows + ranks + 1, sizeof *original);
  if (original) {
    int64_t *next = original + rows;
    for (int64_t g = 0; g < rows; g++) next[owners[g] + 1]++;
    for (int64_t rank = 0; rank < ranks; rank++) next[rank + 1] += next[rank];
    for (int64_t g = 0; g < rows; g++) original[next[owners[g]]++] = g;
    for (int64_t p = 0; p < arrays->offsets[parts_of(A)->rows]; p++) arrays->columns[p] = original[arrays->columns[p]];
  }
  Fault fault = {0};
  EXPECT_MEMORY(&fault, original);
  free(original);
  return settle(A, A->context, fault);
}

static AMGX_RC choose_format(const Matrix *A, cairn_format *format) {
  const cairn_settings *settings = resource_settings(A);
  *format = setting_is(settings, "matrix_writer", "binary") ? CAIRN_FORMAT_AMGX_BINARY : CAIRN_FORMAT_MARKET;
  if (*format == CAIRN_FORMAT_MARKET && !setting_is(settings, "matrix_writer", "matrixmarket") &&
      !setting_is(settings, "matrix_writer", ""))
    return REFUSE(A, AMGX_RC_BAD_CONFIGURATION, "matrix_writer is matrixmarket or binary, not %s",
                  cairn_settings_value(settings, "matrix_writer"));
  return AMGX_RC_OK;
}

/* Collective among the writers, who are the matrix's ranks or this one alone. `owners` may be NULL. */
static AMGX_RC write_system(const Matrix *A, const Vector *b, const Vector *x, const char *path, cairn_context *writers,
                            const int32_t *owners) {
  const cairn_parts *parts = parts_of(A);
  const bool whole = writers == A->context;
  cairn_format format;
  TRY(choose_format(A, &format));
  Arrays arrays = {0};
  AMGX_RC code = download(A, (const Vector *[]){b, x}, writers, &arrays);
  if (!code && owners && !parts->partition) code = restore_columns(A, owners, &arrays);
  if (!code) {
    const cairn_system system = {{.rows = parts->rows,
                                  .offsets64 = arrays.offsets,
                                  .columns64 = arrays.columns,
                                  .values = arrays.values,
                                  .block_size = parts->block_size,
                                  .partition = whole && parts->partition ? parts->partition : owners},
                                 .rhs = arrays.vectors[0],
                                 .guess = arrays.vectors[1],
                                 .columns = parts->global_rows * parts->block_size,
                                 .separate_diagonal = whole && on_any_rank(writers, parts->diagonal)};
    code = context_outcome(A, writers, cairn_system_write(writers, path, &system, format));
  }
  free(arrays.offsets), free(arrays.columns), free(arrays.values), free(arrays.vectors[0]), free(arrays.vectors[1]);
  return code;
}

AMGX_RC AMGX_write_system(AMGX_matrix_handle mtx, AMGX_vector_handle rhs, AMGX_vector_handle sol,
                          const char *filename) {
  const Matrix *A = (const Matrix *)mtx;
  cairn_matrix *entries;
  TRY(matrix_entries(A, &entries));
  return write_system(A, (const Vector *)rhs, (const Vector *)sol, filename, A->base.context, NULL);
}

AMGX_RC AMGX_write_system_distributed(AMGX_matrix_handle mtx, AMGX_vector_handle rhs, AMGX_vector_handle sol,
                                      const char *filename, int allocated_halo_depth, int num_partitions,
                                      const int *partition_sizes, int partition_vector_size,
                                      const int *partition_vector) {
  (void)allocated_halo_depth;
  const Matrix *A = (const Matrix *)mtx;
  cairn_matrix *entries;
  TRY(matrix_entries(A, &entries));
  const Partition partition = {num_partitions, partition_sizes, partition_vector_size, partition_vector};
  int32_t *owners;
  TRY(find_owners(A, A->context, partition, parts_of(A)->global_rows, &owners));
  const AMGX_RC code = write_system(A, (const Vector *)rhs, (const Vector *)sol, filename, A->context, owners);
  free(owners);
  return code;
}
