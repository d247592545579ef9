/* From the arrays of a dump's ranks to those of a rank that replays it. */
#include "api/dump.h"

static int dumped_ranks(const Shares *shares) { return (int)json_array_size(shares->archive->lines); }
static bool has_same_ranks(const Shares *shares) { return dumped_ranks(shares) == shares->c->size; }

/* NULL if the rank has no such member. */
static json_t *member(const Shares *shares, int rank, const char *name) {
  json_t *value = json_object_get(json_array_get(shares->archive->lines, rank), name);
  return json_is_null(value) ? NULL : value;
}

static int64_t number_in(const Shares *shares, int rank, const char *name, const char *key, int64_t most) {
  const json_t *value = json_object_get(member(shares, rank, name), key);
  const int64_t number = json_integer_value(value);
  if (json_is_integer(value) && number >= 0 && number <= most) return number;
  archive_fail(shares->c, shares->archive, "'%s' of rank %d has no valid '%s'", name, rank, key);
  return 0;
}

static int64_t rows_of(const Shares *shares, int rank, const char *name) {
  return number_in(shares, rank, name, "rows", INT32_MAX);
}

static int64_t total_rows(const Shares *shares, const char *name) {
  int64_t rows = 0;
  for (int rank = 0; rank < dumped_ranks(shares); rank++) rows += rows_of(shares, rank, name);
  return rows;
}

/* Ranks without rows may have left it out. */
static int common_size(const Shares *shares, const char *name, const char *key) {
  int64_t size = 1;
  for (int rank = 0; rank < dumped_ranks(shares); rank++)
    size = MAX(size, number_in(shares, rank, name, key, MAX_BLOCK_SIZE));
  return (int)size;
}

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : a; }

Shares shares_of(Ctx *c, const Archive *archive) {
  Shares shares = {c, archive};
  shares.nodes = shares.rows = total_rows(&shares, "A") * common_size(&shares, "A", "block_size");
  if (!shares.rows) archive_fail(c, archive, "its matrix has no rows");
  static const char *const matrices[] = {"A", "approximation"};
  for (size_t k = 0; k < LENGTH(matrices) && member(&shares, 0, matrices[k]); k++) {
    shares.nodes = common_divisor(shares.nodes, total_rows(&shares, matrices[k]));
    shares.nodes = common_divisor(shares.nodes, shares.rows / common_size(&shares, matrices[k], "unknowns_per_node"));
  }
  const char *points = companion_names[COORDINATES];
  if (member(&shares, 0, points)) shares.nodes = common_divisor(shares.nodes, total_rows(&shares, points));
  return shares;
}

typedef struct {
  int64_t first, end;
} Run;

/* This rank's rows among those of all the dump's ranks. */
static Run my_run(const Shares *shares, const char *name) {
  const Ctx *c = shares->c;
  Run run = {0, 0};
  if (has_same_ranks(shares)) {
    for (int rank = 0; rank <= c->rank; rank++) run = (Run){run.end, run.end + rows_of(shares, rank, name)};
    return run;
  }
  const int64_t rows = total_rows(shares, name), nodes = MAX(common_divisor(rows, shares->nodes), 1);
  return (Run){nodes * c->rank / c->size * (rows / nodes), nodes * (c->rank + 1) / c->size * (rows / nodes)};
}

/* The part of the run that lies in the next dumped rank, whose rows begin at *start; counted from there. */
static Run overlap(const Shares *shares, const char *name, int rank, Run run, int64_t *start) {
  const int64_t first = *start;
  *start += rows_of(shares, rank, name);
  return (Run){MAX(run.first, first) - first, MIN(run.end, *start) - first};
}

DumpedTable share_of_table(Scope *scope, const Shares *shares, const char *name) {
  Ctx *c = shares->c;
  if (!member(shares, 0, name)) return (DumpedTable){0};
  const Run run = my_run(shares, name);
  const int columns = (int)number_in(shares, 0, name, "columns", MOST_NULL_VECTORS);
  const DumpedTable table = {run.end - run.first, columns, HOST_TEMP(*scope, double, (run.end - run.first) * columns)};
  int64_t start = 0, done = 0;
  for (int rank = 0; rank < dumped_ranks(shares) && !failed(c); rank++) {
    const Run part = overlap(shares, name, rank, run, &start);
    if (part.first >= part.end) continue;
    const Array values = archive_array(c, shares->archive, member(shares, rank, name), "values", true);
    if (values.count != rows_of(shares, rank, name) * columns)
      archive_fail(c, shares->archive, "'%s' of rank %d has the wrong length", name, rank);
    for (int64_t k = part.first * columns; k < part.end * columns && !failed(c); k++)
      table.values[done++] = real_at(values, k);
  }
  return table;
}

/* With lengths that fit each other, so that nothing is read out of bounds. */
static Given read_matrix(const Shares *shares, int rank, const char *name, int size) {
  Ctx *c = shares->c;
  json_t *json = member(shares, rank, name);
  const Given A = {.rows = rows_of(shares, rank, name),
                   .base = (int)number_in(shares, rank, name, "base", 1),
                   .offsets = archive_array(c, shares->archive, json, "offsets", false),
                   .columns = archive_array(c, shares->archive, json, "columns", false),
                   .values = archive_array(c, shares->archive, json, "values", true)};
  bool sound = !A.rows || (A.offsets.count == A.rows + 1 && integer_at(A.offsets, 0) == A.base &&
                           integer_at(A.offsets, A.rows) == A.columns.count + A.base &&
                           A.values.count == A.columns.count * size * size);
  for (int64_t i = 0; sound && i < A.rows; i++) sound = integer_at(A.offsets, i) <= integer_at(A.offsets, i + 1);
  if (!sound) archive_fail(c, shares->archive, "the arrays of '%s' on rank %d do not fit each other", name, rank);
  return A;
}

static const int32_t *read_partition(const Shares *shares, const char *name) {
  const Array partition = archive_array(shares->c, shares->archive, member(shares, 0, name), "partition", false);
  if (!partition.items || (partition.type == INT32_ITEMS && partition.count == total_rows(shares, name)))
    return partition.items;
  archive_fail(shares->c, shares->archive, "the partition of '%s' does not fit its rows", name);
  return NULL;
}

static void point_into_archive(const Shares *shares, const char *name, cairn_csr *csr) {
  const Given A = read_matrix(shares, shares->c->rank, name, csr->block_size);
  csr->rows = A.rows, csr->base = A.base, csr->partition = read_partition(shares, name);
  A.offsets.type == INT32_ITEMS ? (void)(csr->offsets = A.offsets.items) : (void)(csr->offsets64 = A.offsets.items);
  A.columns.type == INT32_ITEMS ? (void)(csr->columns = A.columns.items) : (void)(csr->columns64 = A.columns.items);
  A.values.type == FLOAT32_ITEMS ? (void)(csr->values32 = A.values.items) : (void)(csr->values = A.values.items);
}

/* Under a partition vector Cairn numbers the rows rank by rank. The same numbers give the same hierarchy. */
static void number_by_owner(const Shares *shares, const char *name, int64_t *columns, int64_t entries) {
  Ctx *c = shares->c;
  const int32_t *partition = read_partition(shares, name);
  if (!partition) return;
  SCOPE(scope, c);
  const int64_t rows = total_rows(shares, name);
  int64_t *next = HOST_TEMP(scope, int64_t, dumped_ranks(shares)), *number = HOST_TEMP(scope, int64_t, rows);
  if (failed(c)) return;
  for (int rank = 1; rank < dumped_ranks(shares); rank++) next[rank] = next[rank - 1] + rows_of(shares, rank - 1, name);
  for (int64_t g = 0; g < rows && !failed(c); g++) {
    if (partition[g] < 0 || partition[g] >= dumped_ranks(shares))
      archive_fail(c, shares->archive, "the partition of '%s' names rank %d", name, partition[g]);
    else
      number[g] = next[partition[g]]++;
  }
  for (int64_t p = 0; p < entries; p++)
    if (columns[p] >= 0 && columns[p] < rows) columns[p] = number[columns[p]];
}

static void gather_run(Scope *scope, const Shares *shares, const char *name, cairn_csr *csr) {
  Ctx *c = shares->c;
  const Run run = my_run(shares, name);
  const int ranks = dumped_ranks(shares), area = csr->block_size * csr->block_size;
  Given *sources = HOST_TEMP(*scope, Given, ranks);
  Run *spans = HOST_TEMP(*scope, Run, ranks); /* of the entries taken from each */
  int64_t *offsets = HOST_TEMP(*scope, int64_t, run.end - run.first + 1), start = 0, rows = 0;
  for (int rank = 0; rank < ranks && !failed(c); rank++) {
    const Run part = overlap(shares, name, rank, run, &start);
    if (part.first >= part.end) continue;
    const Given A = sources[rank] = read_matrix(shares, rank, name, csr->block_size);
    if (failed(c)) break;
    spans[rank] = (Run){integer_at(A.offsets, part.first) - A.base, integer_at(A.offsets, part.end) - A.base};
    for (int64_t i = part.first; i < part.end; i++, rows++)
      offsets[rows + 1] = offsets[rows] + integer_at(A.offsets, i + 1) - integer_at(A.offsets, i);
  }
  if (failed(c)) return;
  int64_t *columns = HOST_TEMP(*scope, int64_t, offsets[rows]), q = 0;
  double *values = HOST_TEMP(*scope, double, offsets[rows] * area);
  for (int rank = 0; rank < ranks && !failed(c); rank++)
    for (int64_t p = spans[rank].first; p < spans[rank].end; p++, q++) {
      columns[q] = (int64_t)((uint64_t)integer_at(sources[rank].columns, p) - sources[rank].base);
      for (int e = 0; e < area; e++) values[q * area + e] = real_at(sources[rank].values, p * area + e);
    }
  number_by_owner(shares, name, columns, q);
  csr->rows = rows, csr->offsets64 = offsets, csr->columns64 = columns, csr->values = values;
}

cairn_csr share_of_matrix(Scope *scope, const Shares *shares, const char *name) {
  cairn_csr csr = {.block_size = common_size(shares, name, "block_size"),
                   .unknowns_per_node = common_size(shares, name, "unknowns_per_node")};
  if (has_same_ranks(shares))
    point_into_archive(shares, name, &csr);
  else
    gather_run(scope, shares, name, &csr);
  return csr;
}
