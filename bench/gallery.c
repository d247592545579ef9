/* Times setup and solve with no options, on arrays that already lie where Cairn computes.
 * Usage: cairn_bench [NAME:SIDE]...; with none, the problems of docs/performance.md at their GPU sizes. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "cairn_io.h"

enum { RUNS = 5 };
static cairn_context *context;

static void require(int error, const char *message) {
  if (!error) return;
  fprintf(stderr, "cairn_bench: %s\n", message);
  exit(1);
}

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static void *resident(const void *array, size_t bytes) {
  void *copy;
  require(cairn_allocate(context, bytes, &copy) || cairn_copy(context, copy, array, bytes),
          cairn_context_message(context));
  return copy;
}

static int32_t *resident_narrow(const int64_t *indices, int64_t count) {
  int32_t *narrow = malloc(sizeof *narrow * count);
  require(!narrow, "out of memory");
  for (int64_t k = 0; k < count; k++) narrow[k] = (int32_t)indices[k];
  int32_t *copy = resident(narrow, sizeof *narrow * count);
  free(narrow);
  return copy;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *times) {
  qsort(times, RUNS, sizeof *times, ascending);
  return times[RUNS / 2];
}

static void time_problem(const char *name) {
  char source[128];
  cairn_system *system;
  snprintf(source, sizeof source, "gallery:%s", name);
  require(cairn_system_load(&system, context, source, NULL), cairn_context_message(context));
  require(system->entries > INT32_MAX, "the problem needs 64-bit offsets");
  const cairn_csr *given = &system->A;
  const cairn_csr A = {.rows = given->rows,
                       .offsets = resident_narrow(given->offsets64, given->rows + 1),
                       .columns = resident_narrow(given->columns64, given->offsets64[given->rows]),
                       .values = resident(given->values, sizeof(double) * system->entries),
                       .block_size = given->block_size};
  double *values = malloc(sizeof *values * system->rows), setup[RUNS + 1], solve[RUNS + 1];
  require(!values, "out of memory");
  cairn_gallery_random(0, system->rows, values);
  double *b = resident(values, sizeof *b * system->rows), *x = resident(values, sizeof *x * system->rows);
  int iterations = 0;
  for (int run = 0; run <= RUNS; run++) { /* the first is cold */
    cairn_solver *solver;
    int error = cairn_create_in(&solver, context, NULL);
    double start = milliseconds();
    if (!error) error = cairn_set_a(solver, &A);
    if (!error) error = cairn_setup(solver);
    setup[run] = milliseconds() - start;
    if (!error) error = cairn_solve_from_zero(solver, b, x);
    solve[run] = milliseconds() - start - setup[run];
    require(error, cairn_message(solver));
    iterations = cairn_get_result(solver)->iterations;
    cairn_destroy(solver);
  }
  printf("%-16s%12lld%12d%12.1f%12.1f\n", name, (long long)system->rows, iterations, median(setup + 1),
         median(solve + 1));
  const void *arrays[] = {A.offsets, A.columns, A.values, b, x};
  for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++) cairn_free(context, (void *)arrays[k]);
  free(values);
  cairn_system_free(system);
}

int main(int argc, char **argv) {
  static const char *const standard[] = {
      "poisson7:256", "poisson27:160", "aniso2d:3000",  "reservoir:200", "convdiff:200",
      "tets:160",     "particles:88",  "elasticity:90", "poisson7:50",   NULL};
  int error = cairn_context_create(&context, NULL);
  require(error, cairn_context_message(context));
  printf("%-16s%12s%12s%12s%12s\n", "problem", "rows", "iterations", "setup, ms", "solve, ms");
  for (const char *const *name = argc > 1 ? (const char *const *)argv + 1 : standard; *name; name++)
    time_problem(*name);
  cairn_context_release(context);
  return 0;
}
