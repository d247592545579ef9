/* Who owns which rows: distributions, global uploads, halo maps and partitions. Cairn finds the halos that it needs, so
 * ring counts and halo depths play no part. */
#include <inttypes.h>
#include <string.h>

#include "objects.h"

typedef struct {
  bool is_set, narrow_columns;
  AMGX_DIST_PARTITION_INFO kind;
  const void *data;
} Distribution;

AMGX_RC AMGX_distribution_create(AMGX_distribution_handle *dist, AMGX_config_handle cfg) {
  (void)cfg;
  REQUIRE(NULL, dist, "the place for the distribution is NULL");
  Distribution *d = calloc(1, sizeof *d);
  *dist = (AMGX_distribution_handle)d;
  return *dist ? AMGX_RC_OK : OUT_OF_MEMORY(NULL);
}

AMGX_RC AMGX_distribution_destroy(AMGX_distribution_handle dist) {
  REQUIRE(NULL, dist, "the distribution is NULL");
  free(dist);
  return AMGX_RC_OK;
}

AMGX_RC AMGX_distribution_set_partition_data(AMGX_distribution_handle dist, AMGX_DIST_PARTITION_INFO info,
                                             const void *partition_data) {
  Distribution *d = (Distribution *)dist;
  REQUIRE(NULL, d, "the distribution is NULL");
  REQUIRE(NULL, info == AMGX_DIST_PARTITION_VECTOR || (info == AMGX_DIST_PARTITION_OFFSETS && partition_data),
          "the partition data must be a vector, or offsets that are not NULL");
  *d = (Distribution){true, d->narrow_columns, info, partition_data};
  return AMGX_RC_OK;
}

AMGX_RC AMGX_distribution_set_32bit_colindices(AMGX_distribution_handle dist, int use32bit) {
  REQUIRE(NULL, dist, "the distribution is NULL");
  ((Distribution *)dist)->narrow_columns = use32bit;
  return AMGX_RC_OK;
}

static int64_t offset_at(const Distribution *d, int rank) {
  return d->narrow_columns ? ((const int *)d->data)[rank] : ((const int64_t *)d->data)[rank];
}

/* Offsets say no more than the ranks' row counts do, so they are only checked. */
static void expect_offsets(Fault *fault, const Distribution *d, cairn_context_info info, int n_global, int n) {
  const int64_t first = offset_at(d, info.rank), end = offset_at(d, info.rank + 1);
  EXPECT(fault, !offset_at(d, 0) && offset_at(d, info.ranks) == n_global,
         "the partition offsets must go from 0 to n_global, %d, and have the type of the columns", n_global);
  EXPECT(fault, first >= 0 && end == first + n, "n is %d, but the partition offsets go from %" PRId64 " to %" PRId64, n,
         first, end);
}

AMGX_RC AMGX_matrix_upload_distributed(AMGX_matrix_handle mtx, int n_global, int n, int nnz, int block_dimx,
                                       int block_dimy, const int *row_ptrs, const void *col_indices_global,
                                       const void *data, const void *diag_data, AMGX_distribution_handle distribution) {
  Matrix *A = (Matrix *)mtx;
  REQUIRE(NULL, A, "the matrix is NULL");
  const Distribution d = distribution ? *(const Distribution *)distribution : (Distribution){0};
  cairn_context *context;
  TRY(shared_context(&A->base, &context));
  Fault fault = {0};
  EXPECT(&fault, d.is_set, "the distribution is NULL, or has no partition data");
  EXPECT(&fault, n_global > 0, "n_global is %d", n_global);
  if (d.kind == AMGX_DIST_PARTITION_OFFSETS) expect_offsets(&fault, &d, describe_context(context), n_global, n);
  const cairn_parts parts = {.rows = n,
                             .entries = nnz,
                             .global_rows = n_global,
                             .block_size = block_dimx,
                             .offsets = row_ptrs,
                             .columns = d.narrow_columns ? col_indices_global : NULL,
                             .columns64 = d.narrow_columns ? NULL : col_indices_global,
                             .values = data,
                             .diagonal = diag_data,
                             .partition = d.kind == AMGX_DIST_PARTITION_VECTOR ? d.data : NULL};
  return matrix_upload(A, context, parts, block_dimy, fault);
}

AMGX_RC AMGX_matrix_upload_all_global(AMGX_matrix_handle mtx, int n_global, int n, int nnz, int block_dimx,
                                      int block_dimy, const int *row_ptrs, const void *col_indices_global,
                                      const void *data, const void *diag_data, int allocated_halo_depth,
                                      int num_import_rings, const int *partition_vector) {
  (void)allocated_halo_depth, (void)num_import_rings;
  Distribution d = {true, false, AMGX_DIST_PARTITION_VECTOR, partition_vector};
  return AMGX_matrix_upload_distributed(mtx, n_global, n, nnz, block_dimx, block_dimy, row_ptrs, col_indices_global,
                                        data, diag_data, (AMGX_distribution_handle)&d);
}

AMGX_RC AMGX_matrix_upload_all_global_32(AMGX_matrix_handle mtx, int n_global, int n, int nnz, int block_dimx,
                                         int block_dimy, const int *row_ptrs, const void *col_indices_global,
                                         const void *data, const void *diag_data, int allocated_halo_depth,
                                         int num_import_rings, const int *partition_vector) {
  (void)allocated_halo_depth, (void)num_import_rings;
  Distribution d = {true, true, AMGX_DIST_PARTITION_VECTOR, partition_vector};
  return AMGX_matrix_upload_distributed(mtx, n_global, n, nnz, block_dimx, block_dimy, row_ptrs, col_indices_global,
                                        data, diag_data, (AMGX_distribution_handle)&d);
}

void forget_maps(Matrix *A) {
  free((void *)A->maps.ranks);
  A->maps = (cairn_halo_maps){0};
}

/* What is sent to, or received from, each neighbour: one flat list with `starts`, or else a list for each. */
typedef struct {
  const int *starts, *flat;
  const int *sizes, **lists;
} MapSide;

static int64_t list_size(MapSide side, int k) {
  return side.starts ? (int64_t)side.starts[k + 1] - side.starts[k] : side.sizes[k];
}

static const int *list_items(MapSide side, int k) {
  if (side.starts) return side.flat ? side.flat + side.starts[k] : NULL;
  return side.lists ? side.lists[k] : NULL;
}

static int64_t count_items(Fault *fault, MapSide side, int neighbours) {
  int64_t count = 0;
  EXPECT(fault, !neighbours || side.starts || side.sizes, "the sizes of the maps are NULL");
  for (int k = 0; k < neighbours && !fault->code; k++) {
    const int64_t size = list_size(side, k);
    EXPECT(fault, size == 0 || (size > 0 && list_items(side, k) && (count += size) <= INT32_MAX),
           "map %d is NULL, or cannot have size %" PRId64, k, size);
  }
  return count;
}

/* Returns the end of what it has written. */
static int32_t *copy_side(int32_t *starts, MapSide side, int neighbours) {
  int32_t *items = starts + neighbours + 1;
  starts[0] = 0;
  for (int k = 0; k < neighbours; k++) {
    const int size = (int)list_size(side, k);
    const int *list = list_items(side, k);
    if (size && list) memcpy(items + starts[k], list, size * sizeof *items);
    starts[k + 1] = starts[k] + size;
  }
  return items + starts[neighbours];
}

static AMGX_RC keep_maps(Matrix *A, int rings, int neighbours, const int *ranks, MapSide send, MapSide receive) {
  REQUIRE(NULL, A, "the matrix is NULL");
  cairn_context *context;
  TRY(shared_context(&A->base, &context));
  Fault fault = {0};
  EXPECT(&fault, rings <= 1, "maps can have one ring, not %d", rings);
  EXPECT(&fault, neighbours == 0 || (neighbours > 0 && ranks), "the list of %d neighbours is not valid", neighbours);
  const int64_t items = count_items(&fault, send, neighbours) + count_items(&fault, receive, neighbours);
  int32_t *kept = fault.code ? NULL : malloc((3 * (size_t)neighbours + 2 + items) * sizeof *kept);
  EXPECT_MEMORY(&fault, kept);
  const AMGX_RC code = settle(A, context, fault);
  if (!code) forget_maps(A);
  if (code || !on_any_rank(context, neighbours > 0)) {
    free(kept);
    return code;
  }
  if (neighbours) memcpy(kept, ranks, neighbours * sizeof *kept);
  int32_t *sent = kept + neighbours, *received = copy_side(sent, send, neighbours);
  copy_side(received, receive, neighbours);
  A->maps = (cairn_halo_maps){neighbours, kept, sent, sent + neighbours + 1, received, received + neighbours + 1};
  return AMGX_RC_OK;
}

AMGX_RC AMGX_matrix_comm_from_maps(AMGX_matrix_handle mtx, int allocated_halo_depth, int num_import_rings,
                                   int max_num_neighbors, const int *neighbors, const int *send_ptrs,
                                   const int *send_maps, const int *recv_ptrs, const int *recv_maps) {
  (void)allocated_halo_depth;
  return keep_maps((Matrix *)mtx, num_import_rings, max_num_neighbors, neighbors, (MapSide){send_ptrs, send_maps},
                   (MapSide){recv_ptrs, recv_maps});
}

AMGX_RC AMGX_matrix_comm_from_maps_one_ring(AMGX_matrix_handle mtx, int allocated_halo_depth, int num_neighbors,
                                            const int *neighbors, const int *send_sizes, const int **send_maps,
                                            const int *recv_sizes, const int **recv_maps) {
  (void)allocated_halo_depth;
  return keep_maps((Matrix *)mtx, 1, num_neighbors, neighbors, (MapSide){.sizes = send_sizes, .lists = send_maps},
                   (MapSide){.sizes = recv_sizes, .lists = recv_maps});
}

/* Without sizes, a vector may name several parts for each rank. */
static int parts_per_rank(Fault *fault, Partition partition, int ranks) {
  int64_t parts = 0;
  for (int g = 0; g < partition.length && !fault->code; g++) {
    EXPECT(fault, partition.vector[g] >= 0, "entry %d of the partition vector is negative", g);
    if (partition.vector[g] >= parts) parts = partition.vector[g] + (int64_t)1;
  }
  if (partition.sizes) {
    EXPECT(fault, partition.parts == ranks && parts <= ranks, "with sizes, there must be a part for each of %d ranks",
           ranks);
    return 1;
  }
  EXPECT(fault, parts % ranks == 0, "the partition vector's %" PRId64 " parts do not divide among %d ranks", parts,
         ranks);
  return (int)(parts / ranks);
}

AMGX_RC find_owners(const void *owner, cairn_context *context, Partition partition, int64_t rows, int32_t **owners) {
  const bool given = on_any_rank(context, partition.vector || partition.length || partition.sizes);
  *owners = NULL;
  if (!given) return AMGX_RC_OK;
  Fault fault = {0};
  EXPECT(&fault, partition.vector, "a partition has a size or sizes, but no vector");
  EXPECT(&fault, rows > 0 && partition.length == rows, "the partition vector has %d entries, for %" PRId64 " rows",
         partition.length, rows);
  const int share = parts_per_rank(&fault, partition, describe_context(context).ranks);
  int32_t *ranks = fault.code ? NULL : malloc(rows * sizeof *ranks);
  EXPECT_MEMORY(&fault, ranks);
  for (int64_t g = 0; ranks && share && g < rows; g++) ranks[g] = partition.vector[g] / share;
  const AMGX_RC code = settle(owner, context, fault);
  if (code)
    free(ranks);
  else
    *owners = ranks;
  return code;
}
