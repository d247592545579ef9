/* AmgX's generator: each rank has a box of the grid, and the rows are numbered box by box. */
#include "objects.h"

enum { AXES = 3, STENCIL = 7 };

typedef struct {
  int points[AXES], boxes[AXES]; /* in a box, and in the grid */
  int64_t box_rows;
} Grid;

/* Of a point in the whole grid, or -1 outside it. */
static int64_t row_of(const Grid *grid, const int64_t point[AXES]) {
  int64_t box = 0, within = 0;
  for (int axis = AXES - 1; axis >= 0; axis--) {
    const int64_t side = grid->points[axis];
    if (point[axis] < 0 || point[axis] >= side * grid->boxes[axis]) return -1;
    box = box * grid->boxes[axis] + point[axis] / side;
    within = within * side + point[axis] % side;
  }
  return box * grid->box_rows + within;
}

/* Returns the number of entries. */
static int fill_box(const Grid *grid, int rank, int *offsets, int64_t *columns, void *values, size_t value_size) {
  static const int steps[STENCIL][AXES] = {{0, 0, -1}, {0, -1, 0}, {-1, 0, 0}, {0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  int count = offsets[0] = 0;
  for (int i = 0; i < grid->box_rows; offsets[++i] = count) {
    for (int k = 0; k < STENCIL; k++) {
      int64_t point[AXES];
      for (int axis = 0, box = rank, within = i; axis < AXES; box /= grid->boxes[axis], within /= grid->points[axis++])
        point[axis] =
            (int64_t)(box % grid->boxes[axis]) * grid->points[axis] + within % grid->points[axis] + steps[k][axis];
      if ((columns[count] = row_of(grid, point)) >= 0)
        store_real(values, value_size, count++, k == STENCIL / 2 ? 6 : -1);
    }
  }
  return count;
}

AMGX_RC AMGX_generate_distributed_poisson_7pt(AMGX_matrix_handle mtx, AMGX_vector_handle rhs, AMGX_vector_handle sol,
                                              int allocated_halo_depth, int num_import_rings, int nx, int ny, int nz,
                                              int px, int py, int pz) {
  (void)allocated_halo_depth, (void)num_import_rings;
  Matrix *A = (Matrix *)mtx;
  REQUIRE(NULL, A, "the matrix is NULL");
  cairn_context *context;
  TRY(shared_context(&A->base, &context));
  const cairn_context_info info = describe_context(context);
  Fault fault = {0};
  EXPECT(&fault, (!rhs || go_together(A, rhs)) && (!sol || go_together(A, sol)), NOT_TOGETHER);
  EXPECT(&fault, nx > 0 && ny > 0 && nz > 0 && (double)nx * ny * nz * STENCIL <= INT32_MAX,
         "a rank cannot have %d x %d x %d points", nx, ny, nz);
  EXPECT(&fault, px > 0 && py > 0 && pz > 0 && (double)px * py * pz == info.ranks,
         "%d x %d x %d boxes are not one for each of %d ranks", px, py, pz, info.ranks);
  TRY(settle(A, context, fault));

  const int rows = nx * ny * nz;
  int *offsets = malloc((rows + 1) * sizeof *offsets);
  int64_t *columns = malloc(sizeof *columns * rows * STENCIL);
  double *values = malloc(sizeof *values * rows * STENCIL);
  EXPECT_MEMORY(&fault, offsets && columns && values);
  AMGX_RC code = settle(A, context, fault);
  if (!code) {
    const Grid grid = {{nx, ny, nz}, {px, py, pz}, rows};
    const int entries = fill_box(&grid, info.rank, offsets, columns, values, matrix_value_size(&A->base));
    code = matrix_assemble(
        A, context,
        (cairn_parts){rows, entries, .block_size = 1, .offsets = offsets, .columns64 = columns, .values = values});
    for (int i = 0; i < rows; i++) values[i] = 1;
  }
  if (!code) code = vector_fill((Vector *)rhs, rows, 1, values, sizeof *values);
  if (!code) code = vector_fill((Vector *)sol, rows, 1, values, sizeof *values);
  free(offsets), free(columns), free(values);
  return code;
}
