/* From a file to objects, or to arrays that the client uploads. */
#include <string.h>

#include "objects.h"

/* A rank's share of a file, on the host and in the types of a mode. */
typedef struct {
  cairn_system *system;
  cairn_halo_maps maps;
  int rows, entries, block_size;
  int *offsets;
  void *columns, *values, *diagonal, *rhs, *guess;
} Share;

typedef struct {
  const char *path;
  Partition partition;
  bool wide_columns, local_columns, rhs_from_a;
} Request;

static void free_share(Share *share) {
  cairn_system_free(share->system);
  AMGX_free_system_maps_one_ring(share->offsets, share->columns, share->values, share->diagonal, share->rhs,
                                 share->guess, 0, NULL, NULL, NULL, NULL, NULL);
}

/* Collective. */
static AMGX_RC load(const Object *owner, cairn_context *context, const Request *request, Share *share) {
  const cairn_system_options options = {.unknowns_per_node = resource_number(owner, "block_convert"), .as_amgx = 1};
  TRY(context_outcome(owner, context, cairn_system_load(&share->system, context, request->path, &options)));
  cairn_system *system = share->system;
  if (!system->A.values || system->rows != system->columns)
    return REFUSE(owner, AMGX_RC_IO_ERROR, "the matrix in the file is %s, and Cairn solves real, square ones",
                  system->A.values ? "rectangular" : "complex");
  TRY(context_outcome(owner, context, cairn_system_compress(system)));
  const int64_t nodes = system->rows / system->unknowns_per_node;
  int32_t *owners;
  TRY(find_owners(owner, context, request->partition, nodes, &owners));
  int err = owners ? cairn_system_partition(system, owners, nodes) : 0;
  free(owners);
  if (!err && request->local_columns) err = cairn_system_localise(system, &share->maps);
  return context_outcome(owner, context, err);
}

/* The column of the row's diagonal block. Under a partition, it goes on from that of the row before. */
static int64_t diagonal_column(const Share *share, const Request *request, int rank, int row, int64_t previous) {
  const cairn_system *system = share->system;
  if (request->local_columns) return row;
  if (!system->owners) return system->first_row / share->block_size + row;
  while (system->owners[++previous] != rank) continue;
  return previous;
}

static void copy_matrix(Share *share, const Request *request, int rank, size_t value_size) {
  const cairn_csr *A = &share->system->A;
  const int64_t area = (int64_t)share->block_size * share->block_size;
  int64_t own_column = -1;
  for (int i = 0; i < share->rows; share->offsets[++i] = share->entries) {
    own_column = diagonal_column(share, request, rank, i, own_column);
    for (int64_t p = A->offsets64[i]; p < A->offsets64[i + 1]; p++) {
      const bool apart = share->diagonal && A->columns64[p] == own_column;
      const int64_t q = apart ? i : share->entries++;
      for (int64_t e = 0; e < area; e++)
        store_real(apart ? share->diagonal : share->values, value_size, q * area + e, A->values[p * area + e]);
      if (apart) continue;
      if (request->wide_columns)
        ((int64_t *)share->columns)[q] = A->columns64[p];
      else
        ((int *)share->columns)[q] = (int)A->columns64[p];
    }
  }
}

static double row_sum(const cairn_csr *A, int64_t row) {
  const int size = A->block_size;
  double sum = 0;
  for (int64_t p = A->offsets64[row / size]; p < A->offsets64[row / size + 1]; p++)
    for (int e = 0; e < size; e++) sum += A->values[(p * size + row % size) * size + e];
  return sum;
}

static void copy_vectors(const Object *owner, Share *share, const Request *request) {
  const cairn_system *system = share->system;
  const bool is_text = !strcmp(system->format, "matrix-market"), from_a = request->rhs_from_a && is_text;
  const size_t size = vector_value_size(owner);
  for (int64_t i = 0; i < system->local_rows; i++) {
    store_real(share->rhs, size, i, system->rhs ? system->rhs[i] : from_a ? row_sum(&system->A, i) : 1);
    store_real(share->guess, size, i, system->guess ? system->guess[i] : 0);
  }
  if (!is_text) return;
  announce(owner, "Reading data...\n");
  if (!system->rhs)
    announce(owner, "RHS vector was not found. Using RHS %s=[1,…,1]^T\n", from_a ? "b=A*e where e" : "b");
  if (!system->guess) announce(owner, "Solution vector was not found. Setting initial solution to x=[0,…,0]^T\n");
  announce(owner, "Finished reading\n");
}

/* Zeroed, and not NULL for an empty rank. */
static void *allocate(Fault *fault, int64_t count, size_t size) {
  void *array = fault->code ? NULL : calloc(count + 1, size);
  EXPECT_MEMORY(fault, array);
  return array;
}

/* Collective. Free the share after a failure too. */
static AMGX_RC read_share(const Object *owner, cairn_context *context, const Request *request, Share *share) {
  TRY(load(owner, context, request, share));
  const cairn_system *system = share->system;
  const int64_t rows = system->A.rows, entries = system->A.offsets64[rows], size = system->A.block_size;
  const size_t block_bytes = matrix_value_size(owner) * size * size;
  Fault fault = {0};
  EXPECT(&fault, system->rows / size <= INT32_MAX && entries <= INT32_MAX, "the matrix is too large for AmgX's ints");
  share->rows = (int)rows, share->block_size = (int)size;
  share->offsets = allocate(&fault, rows, sizeof(int));
  share->columns = allocate(&fault, entries, request->wide_columns ? sizeof(int64_t) : sizeof(int));
  share->values = allocate(&fault, entries, block_bytes);
  if (system->separate_diagonal && !is_classical(resource_settings(owner)))
    share->diagonal = allocate(&fault, rows, block_bytes);
  share->rhs = allocate(&fault, rows * size, vector_value_size(owner));
  share->guess = allocate(&fault, rows * size, vector_value_size(owner));
  TRY(settle(owner, context, fault));
  copy_matrix(share, request, describe_context(context).rank, matrix_value_size(owner));
  copy_vectors(owner, share, request);
  return AMGX_RC_OK;
}

/* Collective. */
static AMGX_RC read_into(Matrix *A, Vector *b, Vector *x, cairn_context *context, Request request) {
  Fault fault = {0};
  EXPECT(&fault, (!b || go_together(A, b)) && (!x || go_together(A, x)), NOT_TOGETHER);
  TRY(settle(A, context, fault));
  Share share = {0};
  AMGX_RC code = read_share(&A->base, context, &request, &share);
  if (!code)
    code = matrix_assemble(A, context,
                           (cairn_parts){.rows = share.rows,
                                         .entries = share.entries,
                                         .block_size = share.block_size,
                                         .offsets = share.offsets,
                                         .columns = share.columns,
                                         .values = share.values,
                                         .diagonal = share.diagonal,
                                         .partition = share.system->owners});
  if (!code) code = vector_fill(b, share.rows, share.block_size, share.rhs, vector_value_size(&A->base));
  if (!code) code = vector_fill(x, share.rows, share.block_size, share.guess, vector_value_size(&A->base));
  free_share(&share);
  return code;
}

AMGX_RC AMGX_read_system(AMGX_matrix_handle mtx, AMGX_vector_handle rhs, AMGX_vector_handle sol, const char *filename) {
  Matrix *A = (Matrix *)mtx;
  REQUIRE(NULL, A, "the matrix is NULL");
  return read_into(A, (Vector *)rhs, (Vector *)sol, A->base.context,
                   (Request){filename, .rhs_from_a = resource_number(A, "rhs_from_a")});
}

AMGX_RC AMGX_read_system_distributed(AMGX_matrix_handle mtx, AMGX_vector_handle rhs, AMGX_vector_handle sol,
                                     const char *filename, int allocated_halo_depth, int num_partitions,
                                     const int *partition_sizes, int partition_vector_size,
                                     const int *partition_vector) {
  (void)allocated_halo_depth;
  Matrix *A = (Matrix *)mtx;
  REQUIRE(NULL, A, "the matrix is NULL");
  cairn_context *context;
  TRY(shared_context(&A->base, &context));
  return read_into(A, (Vector *)rhs, (Vector *)sol, context,
                   (Request){filename, {num_partitions, partition_sizes, partition_vector_size, partition_vector}});
}

/* Where the client wants the arrays. Those of the maps are NULL for global columns. */
typedef struct {
  int *n, *nnz, *block_dimx, *block_dimy, **offsets;
  void **columns, **values, **diagonal, **rhs, **guess;
  int *neighbours, **ranks, **send_sizes, ***send_maps, **receive_sizes, ***receive_maps;
} Places;

static int *copy_ints(Fault *fault, const int32_t *items, int count) {
  int *copy = allocate(fault, count, sizeof *copy);
  return copy && count ? memcpy(copy, items, count * sizeof *copy) : copy;
}

static int **split_lists(Fault *fault, int neighbours, const int32_t *starts, const int32_t *items, int **sizes) {
  int **lists = allocate(fault, neighbours, sizeof *lists);
  *sizes = allocate(fault, neighbours, sizeof **sizes);
  for (int k = 0; lists && *sizes && k < neighbours; k++)
    lists[k] = copy_ints(fault, items + starts[k], (*sizes)[k] = starts[k + 1] - starts[k]);
  return lists;
}

/* Collective. */
static AMGX_RC hand_over_maps(const Object *owner, cairn_context *context, cairn_halo_maps maps, const Places *to) {
  Fault fault = {0};
  int *ranks = copy_ints(&fault, maps.ranks, maps.neighbours), *send_sizes, *receive_sizes;
  int **sent = split_lists(&fault, maps.neighbours, maps.send_starts, maps.send_rows, &send_sizes);
  int **received = split_lists(&fault, maps.neighbours, maps.receive_starts, maps.receive_columns, &receive_sizes);
  const AMGX_RC code = settle(owner, context, fault);
  if (code) {
    AMGX_free_system_maps_one_ring(NULL, NULL, NULL, NULL, NULL, NULL, maps.neighbours, ranks, send_sizes, sent,
                                   receive_sizes, received);
    return code;
  }
  *to->neighbours = maps.neighbours, *to->ranks = ranks;
  *to->send_sizes = send_sizes, *to->send_maps = sent;
  *to->receive_sizes = receive_sizes, *to->receive_maps = received;
  return AMGX_RC_OK;
}

/* Collective. */
static AMGX_RC read_arrays(AMGX_resources_handle rsc, AMGX_Mode mode, Request request, Places to) {
  Object owner;
  cairn_context *context;
  TRY(object_describe(&owner, rsc, mode));
  TRY(shared_context(&owner, &context));
  Fault fault = {0};
  EXPECT(&fault,
         to.n && to.nnz && to.block_dimx && to.block_dimy && to.offsets && to.columns && to.values && to.diagonal &&
             to.rhs && to.guess,
         "a place for the system is NULL");
  EXPECT(&fault,
         !request.local_columns ||
             (to.neighbours && to.ranks && to.send_sizes && to.send_maps && to.receive_sizes && to.receive_maps),
         "a place for the maps is NULL");
  TRY(settle(&owner, context, fault));
  Share share = {0};
  AMGX_RC code = read_share(&owner, context, &request, &share);
  if (!code && request.local_columns) code = hand_over_maps(&owner, context, share.maps, &to);
  if (code) {
    free_share(&share);
    return code;
  }
  cairn_system_free(share.system);
  *to.n = share.rows, *to.nnz = share.entries, *to.block_dimx = *to.block_dimy = share.block_size;
  *to.offsets = share.offsets, *to.columns = share.columns, *to.values = share.values, *to.diagonal = share.diagonal;
  *to.rhs = share.rhs, *to.guess = share.guess;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_read_system_global(int *n, int *nnz, int *block_dimx, int *block_dimy, int **row_ptrs,
                                void **col_indices_global, void **data, void **diag_data, void **rhs, void **sol,
                                AMGX_resources_handle rsc, AMGX_Mode mode, const char *filename,
                                int allocated_halo_depth, int num_partitions, const int *partition_sizes,
                                int partition_vector_size, const int *partition_vector) {
  (void)allocated_halo_depth;
  const Partition partition = {num_partitions, partition_sizes, partition_vector_size, partition_vector};
  return read_arrays(rsc, mode, (Request){filename, partition, .wide_columns = true},
                     (Places){n, nnz, block_dimx, block_dimy, row_ptrs, col_indices_global, data, diag_data, rhs, sol});
}

AMGX_RC AMGX_read_system_maps_one_ring(int *n, int *nnz, int *block_dimx, int *block_dimy, int **row_ptrs,
                                       int **col_indices, void **data, void **diag_data, void **rhs, void **sol,
                                       int *num_neighbors, int **neighbors, int **send_sizes, int ***send_maps,
                                       int **recv_sizes, int ***recv_maps, AMGX_resources_handle rsc, AMGX_Mode mode,
                                       const char *filename, int allocated_halo_depth, int num_partitions,
                                       const int *partition_sizes, int partition_vector_size,
                                       const int *partition_vector) {
  (void)allocated_halo_depth;
  const Partition partition = {num_partitions, partition_sizes, partition_vector_size, partition_vector};
  void *columns;
  TRY(read_arrays(rsc, mode, (Request){filename, partition, .local_columns = true},
                  (Places){n, nnz, block_dimx, block_dimy, row_ptrs, col_indices ? &columns : NULL, data, diag_data,
                           rhs, sol, num_neighbors, neighbors, send_sizes, send_maps, recv_sizes, recv_maps}));
  if (col_indices) *col_indices = columns;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_free_system_maps_one_ring(int *row_ptrs, int *col_indices, void *data, void *diag_data, void *rhs,
                                       void *sol, int num_neighbors, int *neighbors, int *send_sizes, int **send_maps,
                                       int *recv_sizes, int **recv_maps) {
  for (int k = 0; k < num_neighbors; k++) {
    if (send_maps) free(send_maps[k]);
    if (recv_maps) free(recv_maps[k]);
  }
  void *arrays[] = {row_ptrs,  col_indices, data,      diag_data,  rhs,      sol,
                    neighbors, send_sizes,  send_maps, recv_sizes, recv_maps};
  for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++) free(arrays[k]);
  return AMGX_RC_OK;
}
