/* Writing vectors and systems. */
#include <endian.h>
#include <string.h>

#include "core/io/output.h"
#include "core/io/system.h"

static void write_text_values(Output *out, const double *values, int64_t count) {
  for (int64_t k = 0; k < count; k++) output_text(out, "%.17g\n", values[k]);
  output_end_section(out);
}

int cairn_vector_write(cairn_context *c, const char *path, int64_t local_rows, const double *values) {
  if (!c) return CAIRN_ERROR_ARGUMENT;
  context_enter(c);
  Output out;
  Global *starts = vector_starts(c, local_rows, values);
  if (!output_open(&out, c, path)) {
    if (c->rank == 0)
      output_text(&out, "%%%%MatrixMarket matrix array real general\n%lld 1\n", (long long)starts[c->size]);
    write_text_values(&out, values, local_rows);
  }
  output_close(&out);
  mem_free(c, starts);
  return context_leave(c);
}

/* A rank's run of a system. Rows, columns and entries count blocks. */
typedef struct {
  Rows A;
  const double *rhs, *guess;
  int64_t side, area, count;
  bool separate_diagonal;
  Global first, rows, columns;
  int64_t entries_before, entries; /* without a separate diagonal */
} Run;

static bool is_listed(const Run *run, int64_t i, Offset p) {
  return !run->separate_diagonal || run->A.columns[p] != run->first + i;
}

#define EACH_ENTRY(run, i, p) \
  for (int64_t i = 0; i < (run)->count; i++) \
    for (Offset p = (run)->A.offsets[i]; p < (run)->A.offsets[i + 1]; p++) \
      if (is_listed(run, i, p))

static int64_t listed_in_row(const Run *run, int64_t i) {
  int64_t count = 0;
  for (Offset p = run->A.offsets[i]; p < run->A.offsets[i + 1]; p++) count += is_listed(run, i, p);
  return count;
}

static double diagonal_value(const Run *run, int64_t i, int64_t e) {
  double sum = 0;
  for (Offset p = run->A.offsets[i]; p < run->A.offsets[i + 1]; p++)
    if (!is_listed(run, i, p)) sum += run->A.values[p * run->area + e];
  return sum;
}

static void write_market(Output *out, const Run *run) {
  const long long side = run->side, area = run->area, rows = run->rows * side;
  const bool leads = out->c->rank == 0;
  if (leads)
    output_text(out, "%%%%MatrixMarket matrix coordinate real general\n%%%%NVAMG %lld %lld %s%s%s\n%lld %lld %lld\n",
                side, side, run->separate_diagonal ? "diagonal " : "", run->rhs ? "rhs " : "",
                run->guess ? "solution" : "", rows, run->columns * side, run->entries * area);
  EACH_ENTRY (run, i, p)
    for (long long e = 0; e < area; e++)
      output_text(out, "%lld %lld %.16e\n", (run->first + i) * side + e / side + 1,
                  run->A.columns[p] * side + e % side + 1, run->A.values[p * area + e]);
  output_end_section(out);
  for (int64_t k = 0; run->separate_diagonal && k < run->count * area; k++)
    output_text(out, "%.16e%c", diagonal_value(run, k / area, k % area), (k + 1) % area ? ' ' : '\n');
  output_end_section(out);
  const double *vectors[] = {run->rhs, run->guess};
  for (size_t k = 0; k < LENGTH(vectors); k++) {
    if (vectors[k] && leads) output_text(out, "%lld\n", rows);
    if (vectors[k]) write_text_values(out, vectors[k], run->count * side);
  }
}

typedef struct {
  Output *out;
  bool big_endian;
  size_t integer_bytes;
} BinaryWriter;

static void put_bits(BinaryWriter w, uint64_t bits, size_t bytes) {
  bits = w.big_endian ? htobe64(bits << (64 - 8 * bytes)) : htole64(bits);
  output_bytes(w.out, &bits, bytes);
}

static void put_integer(BinaryWriter w, int64_t integer) { put_bits(w, (uint64_t)integer, w.integer_bytes); }

static void put_reals(BinaryWriter w, const double *reals, int64_t count) {
  for (uint64_t bits; count--; put_bits(w, bits, sizeof bits)) memcpy(&bits, reals++, sizeof bits);
}

static void put_header(BinaryWriter w, const int64_t *header, size_t count) {
  for (size_t k = 0; k < count && w.out->c->rank == 0; k++) put_integer(w, header[k]);
}

static void write_amgx_binary(Output *out, const Run *run) {
  const BinaryWriter w = {out, false, 4};
  const int64_t header_and_first_offset[AMGX_FIELDS + 1] = {
      [AMGX_HAS_MATRIX] = 1,           [AMGX_HAS_RHS] = !!run->rhs,
      [AMGX_HAS_GUESS] = !!run->guess, [AMGX_HAS_DIAGONAL] = run->separate_diagonal,
      [AMGX_BLOCK_ROWS] = run->side,   [AMGX_BLOCK_COLUMNS] = run->side,
      [AMGX_ROWS] = run->rows,         [AMGX_ENTRIES] = run->entries};
  if (out->c->rank == 0) output_text(out, "%s", AMGX_BANNER);
  put_header(w, header_and_first_offset, LENGTH(header_and_first_offset));
  for (int64_t i = 0, offset = run->entries_before; i < run->count; i++)
    put_integer(w, offset += listed_in_row(run, i));
  output_end_section(out);
  EACH_ENTRY (run, i, p) put_integer(w, run->A.columns[p]);
  output_end_section(out);
  EACH_ENTRY (run, i, p) put_reals(w, run->A.values + p * run->area, run->area);
  output_end_section(out);
  for (int64_t k = 0; run->separate_diagonal && k < run->count * run->area; k++)
    put_reals(w, &(double){diagonal_value(run, k / run->area, k % run->area)}, 1);
  output_end_section(out);
  if (run->rhs) put_reals(w, run->rhs, run->count * run->side);
  output_end_section(out);
  if (run->guess) put_reals(w, run->guess, run->count * run->side);
  output_end_section(out);
}

static void write_petsc(Output *out, const Run *run) {
  const int64_t side = run->side, rows = run->count * side;
  const Offset *offsets = run->A.offsets;
  const int64_t header[] = {PETSC_MATRIX_CLASS, run->rows * side, run->columns * side, run->entries * run->area};
  const BinaryWriter w = {out, true, MAX(MAX(header[1], header[2]), header[3]) > INT32_MAX ? 8 : 4};
  put_header(w, header, LENGTH(header));
  for (int64_t i = 0; i < rows; i++) put_integer(w, listed_in_row(run, i / side) * side);
  output_end_section(out);
  for (int64_t i = 0; i < rows; i++)
    for (Offset q = offsets[i / side] * side; q < offsets[i / side + 1] * side; q++)
      put_integer(w, run->A.columns[q / side] * side + q % side);
  output_end_section(out);
  for (int64_t i = 0; i < rows; i++)
    for (Offset p = offsets[i / side]; p < offsets[i / side + 1]; p++)
      put_reals(w, run->A.values + (p * side + i % side) * side, side);
  output_end_section(out);
  /* Only their order tells the vectors apart, so a guess needs a b before it. */
  const double *vectors[] = {run->rhs, run->guess};
  for (size_t k = 0; k < LENGTH(vectors) && vectors[k]; k++) {
    put_header(w, (int64_t[]){PETSC_VECTOR_CLASS, header[1]}, 2);
    put_reals(w, vectors[k], rows);
    output_end_section(out);
  }
}

/* Collective. From the rows that a partition gives this rank to an even share. */
static void move_to_run(Scope *scope, const int32_t *partition, Run *run) {
  Ctx *c = scope->c;
  const Global *starts = scope_hold(scope, even_starts(c, run->rows, 1));
  Route route;
  if (!starts || route_create(scope, partition + starts[c->rank], starts[c->rank + 1] - starts[c->rank], &route))
    return;
  if (route.arrivals != run->count)
    fail(c, CAIRN_ERROR_ARGUMENT, "the partition gives rank %d %lld rows, but it has %lld", c->rank,
         (long long)route.arrivals, (long long)run->count);
  run->A = rows_move(c, &route, partition + starts[c->rank], 1, run->area, CAIRN_TO_RUNS, run->A);
  scope_hold(scope, run->A.offsets), scope_hold(scope, run->A.columns), scope_hold(scope, run->A.values);
  run->rhs = scope_hold(scope, route_moved(c, &route, CAIRN_TO_RUNS, sizeof(double) * run->side, run->rhs));
  run->guess = scope_hold(scope, route_moved(c, &route, CAIRN_TO_RUNS, sizeof(double) * run->side, run->guess));
  run->count = route.count;
}

/* Collective. */
static void place_run(Ctx *c, Run *run) {
  SCOPE(scope, c);
  const Global *starts = scope_hold(&scope, starts_of(c, run->count));
  if (!starts) return;
  run->first = starts[c->rank];
  int64_t listed = 0;
  for (int64_t i = 0; i < run->count; i++) listed += listed_in_row(run, i);
  if (!(starts = scope_hold(&scope, starts_of(c, listed)))) return;
  run->entries_before = starts[c->rank], run->entries = starts[c->size];
}

static void write_system(Ctx *c, const char *path, const cairn_system *system, cairn_format format) {
  static void (*const writers[])(Output *, const Run *) = {write_market, write_amgx_binary, write_petsc};
  SCOPE(scope, c);
  const cairn_csr *A = &system->A;
  const int64_t side = MAX(A->block_size, 1);
  Run run = {{(Offset *)A->offsets64, (Global *)A->columns64, (double *)A->values},
             system->rhs,
             system->guess,
             side,
             side * side,
             A->rows,
             system->separate_diagonal && format != CAIRN_FORMAT_PETSC_BINARY};
  if (A->rows < 0 || A->base || !A->offsets64 || !A->columns64 || !A->values)
    fail(c, CAIRN_ERROR_ARGUMENT, "a matrix to write needs offsets64, columns64 and real values, counted from 0");
  if ((size_t)format >= LENGTH(writers)) fail(c, CAIRN_ERROR_ARGUMENT, "%d is not a cairn_format", format);
  if (!same_on_all_ranks(
          c, ((side * 8 + format) * 2 + run.separate_diagonal) * 8 + !run.rhs * 4 + !run.guess * 2 + !A->partition))
    fail(c, CAIRN_ERROR_ARGUMENT, "the ranks disagree on what to write");
  run.rows = sum_over_ranks(c, A->rows);
  run.columns = system->columns ? system->columns / side : run.rows;
  if (A->partition && !failed(c)) move_to_run(&scope, A->partition, &run);
  if (!failed(c)) place_run(c, &run);
  if (format == CAIRN_FORMAT_AMGX_BINARY && (run.rows != run.columns || MAX(run.rows, run.entries) > INT32_MAX))
    fail(c, CAIRN_ERROR_LIMIT, "AmgX's binary format is for square matrices with fewer than 2^31 rows and entries");
  Output out;
  if (!output_open(&out, c, path)) writers[format](&out, &run);
  output_close(&out);
}

int cairn_system_write(cairn_context *c, const char *path, const cairn_system *system, cairn_format format) {
  if (!c) return CAIRN_ERROR_ARGUMENT;
  context_enter(c);
  write_system(c, path, system ? system : &(cairn_system){0}, format);
  return context_leave(c);
}
