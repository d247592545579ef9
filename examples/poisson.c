/* Solves the 5-point Poisson equation on a square, on the GPU if there is one. */
#include <cairn.h>
#include <math.h>
#include <stdio.h>

enum { SIDE = 100, ROWS = SIDE * SIDE };

static int32_t offsets[ROWS + 1], columns[5 * ROWS];
static double values[5 * ROWS], b[ROWS], x[ROWS];

static double exact(int row) { return sin(0.01 * row); }

/* Appends an entry to the row being built, and keeps b = A exact. */
static void add(int row, int column, double value) {
  int position = offsets[row + 1]++;
  columns[position] = column;
  values[position] = value;
  b[row] += value * exact(column);
}

int main(void) {
  for (int row = 0; row < ROWS; row++) {
    offsets[row + 1] = offsets[row];
    add(row, row, 4);
    if (row % SIDE > 0) add(row, row - 1, -1);
    if (row % SIDE < SIDE - 1) add(row, row + 1, -1);
    if (row >= SIDE) add(row, row - SIDE, -1);
    if (row < ROWS - SIDE) add(row, row + SIDE, -1);
  }

  cairn_solver *solver;
  cairn_csr A = {.rows = ROWS, .offsets = offsets, .columns = columns, .values = values};
  int err = cairn_create(&solver, NULL);
  if (!err) err = cairn_set_a(solver, &A);
  if (!err) err = cairn_solve(solver, b, x);

  double error = 0;
  for (int row = 0; row < ROWS; row++) error = fmax(error, fabs(x[row] - exact(row)));
  if (err) fprintf(stderr, "%s\n", cairn_message(solver));
  if (!err) printf("%d iterations, largest error %.1e\n", cairn_get_result(solver)->iterations, error);
  cairn_destroy(solver);
  return err || error > 1e-5;
}
