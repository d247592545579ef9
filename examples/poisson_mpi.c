/* Solves the 5-point Poisson equation over MPI. Each rank builds one strip of the grid, with global column indices. */
#include <mpi.h> /* before cairn.h, which then declares cairn_create_mpi */

#include <cairn.h>
#include <math.h>
#include <stdio.h>

enum { WIDTH = 100, LOCAL_ROWS = 40 * WIDTH };

static int32_t offsets[LOCAL_ROWS + 1];
static int64_t columns[5 * LOCAL_ROWS];
static double values[5 * LOCAL_ROWS], b[LOCAL_ROWS], x[LOCAL_ROWS];

static double exact(int64_t row) { return sin(0.01 * (double)row); }

/* Appends an entry to the local row being built, and keeps b = A exact. */
static void add(int i, int64_t column, double value) {
  int position = offsets[i + 1]++;
  columns[position] = column;
  values[position] = value;
  b[i] += value * exact(column);
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  int64_t first = (int64_t)rank * LOCAL_ROWS, rows = (int64_t)ranks * LOCAL_ROWS;
  for (int i = 0; i < LOCAL_ROWS; i++) {
    int64_t row = first + i;
    offsets[i + 1] = offsets[i];
    add(i, row, 4);
    if (row % WIDTH > 0) add(i, row - 1, -1);
    if (row % WIDTH < WIDTH - 1) add(i, row + 1, -1);
    if (row >= WIDTH) add(i, row - WIDTH, -1);
    if (row < rows - WIDTH) add(i, row + WIDTH, -1);
  }

  /* Every rank gets the same code from each call, so all take the same path. */
  cairn_solver *solver;
  cairn_csr A = {.rows = LOCAL_ROWS, .offsets = offsets, .columns64 = columns, .values = values};
  int err = cairn_create_mpi(&solver, MPI_COMM_WORLD, "tolerance=1e-10");
  if (!err) err = cairn_set_a(solver, &A);
  if (!err) err = cairn_solve(solver, b, x);

  double error = 0;
  for (int i = 0; i < LOCAL_ROWS; i++) error = fmax(error, fabs(x[i] - exact(first + i)));
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (rank == 0 && err) fprintf(stderr, "%s\n", cairn_message(solver));
  if (rank == 0 && !err) printf("%d iterations, largest error %.1e\n", cairn_get_result(solver)->iterations, error);
  cairn_destroy(solver);
  MPI_Finalize();
  return err || error > 1e-7;
}
