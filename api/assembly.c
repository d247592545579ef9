/* A matrix with the caller's arrays, so that new values can come in the caller's own order. Where the matrix has that
 * order itself, the arrays are not kept, but made from it when they are needed. */
#include "cairn_interop.h"
#include "core/kernel.h"
#include "core/matrix.h"

INLINE Global given_column(cairn_parts A, Offset p) { return A.columns64 ? A.columns64[p] : A.columns[p]; }

INLINE double given_value(cairn_parts A, const void *blocks, Offset p, int e) {
  const int size = A.block_size;
  const Offset at = p * size * size + (A.column_major ? e % size * size + e / size : e);
  return A.single ? ((const float *)blocks)[at] : ((const double *)blocks)[at];
}

TALLY_KERNEL(count_bad_offsets, 1, 0, const int32_t *offsets;) {
  tally[0] += a.offsets[i + 1] < a.offsets[i] || (!i && a.offsets[0]);
}

/* As unsigned numbers, negative columns are the highest. */
TALLY_KERNEL(find_highest_column, 0, 1, cairn_parts A;) { tally[0] = MAX(tally[0], (uint64_t)given_column(a.A, i)); }

typedef struct {
  Offset *offsets;
  Global *columns;
  double *values;
} Merged;

INLINE void put_entry(Merged to, Offset q, Global column, cairn_parts A, const void *blocks, Offset p) {
  const int area = A.block_size * A.block_size;
  to.columns[q] = column;
  for (int e = 0; e < area; e++) to.values[q * area + e] = given_value(A, blocks, p, e);
}

/* `numbers`, or else `first`, makes rows global, and `local` columns too. The diagonal goes where it keeps a sorted row
 * sorted. */
TEAM_KERNEL(merge_parts, cairn_parts A; const Global *numbers; Global first; bool local; Merged to;) {
  const bool local = a.local && a.numbers;
  const Global row = a.numbers ? a.numbers[i] : a.first + i;
  const Offset first = a.A.offsets[i], start = first + (a.A.diagonal ? i : 0);
  const Index length = a.A.offsets[i + 1] - a.A.offsets[i];
  Index lower = 0;
  EACH_LANE (t, k, length) {
    const Global column = given_column(a.A, first + k);
    lower += (local ? a.numbers[column] : column) < row;
  }
  const Index before = team_sum_index(t, lower);
  EACH_LANE (t, k, length) {
    const Global column = given_column(a.A, first + k);
    put_entry(a.to, start + k + (a.A.diagonal && k >= before), local ? a.numbers[column] : column, a.A, a.A.values,
              first + k);
  }
  if (t.lane) return;
  if (a.A.diagonal) put_entry(a.to, start + before, row, a.A, a.A.diagonal, i);
  a.to.offsets[i + 1] = start + length + (a.A.diagonal != NULL);
}

KERNEL(restore_offsets, const Span *row; int32_t *offsets;) {
  if (!i) a.offsets[0] = 0;
  a.offsets[i + 1] = (int32_t)(start_of(a.row[i]) + length_of(a.row[i]));
}

KERNEL(restore_columns, const Index *col; Numbering numbering; int32_t *narrow; int64_t *wide;) {
  const Global column = to_global(a.numbering, a.col[i]);
  a.wide ? (void)(a.wide[i] = column) : (void)(a.narrow[i] = (int32_t)column);
}

#if HOST_PASS

#include "api/api.h"
#include "core/io/deal.h"
#include "core/io/halo_maps.h"

struct cairn_assembly {
  cairn_matrix matrix; /* with no A if it is wider than tall */
  cairn_parts parts;   /* it owns their arrays */
  Global *numbers;     /* with maps or a partition: the global number of each row, and then of each halo column */
  Global first;
  bool local_columns, wide_columns;
  bool lean; /* the matrix stands for the arrays */
};

static Offset merged_entries(const cairn_parts *A) { return A->entries + (A->diagonal ? A->rows : 0); }
static size_t block_area(const cairn_parts *A) { return (size_t)A->block_size * A->block_size; }
static size_t block_bytes(const cairn_parts *A) { return block_area(A) * (A->single ? sizeof(float) : sizeof(double)); }

/* NULL stays NULL. */
static void *resident_copy(Ctx *c, const void *array, size_t bytes) {
  void *copy = array ? mem_alloc(c, bytes) : NULL;
  if (copy) mem_copy_any(c, copy, array, bytes);
  return copy;
}

/* Whether the import takes the arrays as they are. */
static bool is_plain(const cairn_assembly *assembly, const cairn_parts *A) {
  return !A->diagonal && !assembly->numbers && !A->single && !(A->column_major && A->block_size > 1);
}

static void free_arrays(Ctx *c, cairn_parts *A) {
  const void *owned[] = {A->offsets, A->columns, A->columns64, A->values, A->diagonal};
  for (size_t k = 0; k < LENGTH(owned); k++) mem_free(c, (void *)owned[k]);
  A->offsets = A->columns = NULL, A->columns64 = NULL, A->values = A->diagonal = NULL;
}

static void slim(cairn_assembly *assembly) {
  const Mat *A = assembly->matrix.A;
  assembly->lean = A && !A->reordered && is_plain(assembly, &assembly->parts);
  if (assembly->lean) free_arrays(assembly->matrix.c, &assembly->parts);
}

static void restore(cairn_assembly *assembly, bool with_values) {
  if (!assembly->lean) return;
  Ctx *c = assembly->matrix.c;
  const Mat *A = assembly->matrix.A;
  cairn_parts *parts = &assembly->parts;
  free_arrays(c, parts);
  int32_t *offsets = A->rows ? NEW(c, int32_t, A->rows + 1) : NULL,
          *narrow = assembly->wide_columns ? NULL : NEW(c, int32_t, A->entries);
  int64_t *wide = assembly->wide_columns ? NEW(c, int64_t, A->entries) : NULL;
  LAUNCH(c, restore_offsets, A->rows, A->csr.row, offsets);
  LAUNCH(c, restore_columns, A->entries, A->csr.col, A->halo->numbering, narrow, wide);
  parts->offsets = offsets, parts->columns = narrow, parts->columns64 = wide;
  if (with_values) parts->values = resident_copy(c, A->csr.val, block_bytes(parts) * A->entries);
}

static Merged merge(Scope *scope, const cairn_assembly *assembly, const cairn_parts *A) {
  const Offset entries = merged_entries(A);
  const Merged to = {TEMP_ZEROS(*scope, Offset, A->rows + 1), TEMP(*scope, Global, entries),
                     TEMP(*scope, double, entries *block_area(A))};
  LAUNCH_TEAMS(scope->c, merge_parts, A->rows, team_width(entries, (Index)A->rows), *A, assembly->numbers,
               assembly->first, assembly->local_columns, to);
  return to;
}

/* Collective. */
static Mat *import_parts(cairn_assembly *assembly, const cairn_parts *A) {
  Ctx *c = assembly->matrix.c;
  SCOPE(scope, c);
  cairn_csr csr = {.rows = A->rows, .block_size = A->block_size, .partition = A->partition};
  if (A->diagonal || assembly->local_columns || (A->column_major && A->block_size > 1)) {
    const Merged merged = merge(&scope, assembly, A);
    csr.offsets64 = merged.offsets, csr.columns64 = merged.columns, csr.values = merged.values;
  } else {
    csr.offsets = A->offsets, csr.columns = A->columns, csr.columns64 = A->columns64;
    csr.values = A->single ? NULL : A->values, csr.values32 = A->single ? A->values : NULL;
  }
  Mat *imported = agree(c) ? NULL : mat_import(c, &csr);
  if (imported) keep_given(c, &assembly->matrix.given, &csr, environment_dumps(c));
  return imported;
}

/* It reads no array but the end of the offsets, since the other lengths rest on that. */
static void check_sizes(Ctx *c, const cairn_parts *A) {
  int32_t end = 0;
  if (A->rows < 0 || A->rows >= INT32_MAX || A->block_size < 1 || A->block_size > MAX_BLOCK_SIZE)
    fail(c, CAIRN_ERROR_ARGUMENT, "rank %d cannot have %lld rows of blocks of size %d; blocks go from 1 to %d", c->rank,
         (long long)A->rows, A->block_size, MAX_BLOCK_SIZE);
  if ((A->rows && !A->offsets) || (A->entries && (!A->values || !A->columns == !A->columns64)))
    fail(c, CAIRN_ERROR_ARGUMENT, "the row pointers, columns or values are NULL on rank %d", c->rank);
  if (!failed(c) && A->rows) mem_copy_any(c, &end, A->offsets + A->rows, sizeof end);
  if (end != A->entries || end < 0)
    fail(c, CAIRN_ERROR_ARGUMENT, "nnz is %lld on rank %d, but the row pointers end at %d", (long long)A->entries,
         c->rank, end);
  if (!same_on_all_ranks(c, hash64(2 * !A->maps + !A->partition)) || (A->maps && A->partition))
    fail(c, CAIRN_ERROR_ARGUMENT, "all ranks must give maps, or all a partition, or all neither");
}

/* Collective. A partition that only repeats the ranks' runs is dropped, which spares the import a renumbering. */
static void keep_partition(cairn_assembly *assembly, const int32_t *partition, const Global *starts) {
  Ctx *c = assembly->matrix.c;
  bool scattered = false;
  for (int rank = 0; rank < c->size; rank++)
    for (Global g = starts[rank]; g < starts[rank + 1]; g++) scattered |= partition[g] != rank;
  if (!max_over_ranks(c, scattered)) return;
  int32_t *kept = HOST_NEW(c, int32_t, starts[c->size]);
  if (kept) assembly->parts.partition = memcpy(kept, partition, sizeof *kept * starts[c->size]);
}

/* The import refuses a partition that gives the rank another number of rows. */
static Global *number_rows(Scope *scope, const int32_t *partition, const Global *starts) {
  Ctx *c = scope->c;
  const Global rows = starts[c->rank + 1] - starts[c->rank];
  Global *numbers = HOST_TEMP(*scope, Global, rows);
  for (Global g = 0, i = 0; numbers && i < rows && g < starts[c->size]; g++)
    if (partition[g] == c->rank) numbers[i++] = g;
  return numbers;
}

/* Collective. Returns how many rows and halo columns there are. */
static int64_t keep_numbering(cairn_assembly *assembly, const cairn_parts *given) {
  Ctx *c = assembly->matrix.c;
  SCOPE(scope, c);
  int64_t count = given->rows;
  const Global *starts = scope_hold(&scope, starts_of(c, count));
  if (!starts) return 0;
  if (given->global_rows && given->global_rows != starts[c->size])
    fail(c, CAIRN_ERROR_ARGUMENT, "the matrix is said to have %lld rows, but those of the ranks add up to %lld",
         (long long)given->global_rows, (long long)starts[c->size]);
  if (agree(c)) return 0;
  assembly->parts.global_rows = starts[c->size], assembly->local_columns = given->maps;
  if (given->partition) keep_partition(assembly, given->partition, starts);
  assembly->first = starts[c->rank];
  if (!given->maps && !assembly->parts.partition) return count;
  const Global *numbers = given->maps ? number_local_columns(&scope, given->maps, starts, &count)
                                      : number_rows(&scope, assembly->parts.partition, starts);
  assembly->numbers = resident_copy(c, numbers, sizeof *numbers * count);
  return count;
}

/* Checks what the merge relies on. Returns whether the matrix is wider than tall. */
static bool check_pattern(const cairn_assembly *assembly, int64_t numbered) {
  enum { BAD_OFFSETS, HIGHEST_COLUMN, TALLIES };
  Ctx *c = assembly->matrix.c;
  SCOPE(scope, c);
  const cairn_parts *A = &assembly->parts;
  uint64_t *tally = TEMP_ZEROS(scope, uint64_t, TALLIES);
  if (!tally) return false;
  int64_t found[TALLIES];
  LAUNCH_TALLY(c, count_bad_offsets, A->rows, 1, tally + BAD_OFFSETS, A->offsets);
  LAUNCH_TALLY(c, find_highest_column, A->entries, 1, tally + HIGHEST_COLUMN, *A);
  mem_read(c, found, tally, sizeof found);
  if (found[BAD_OFFSETS])
    fail(c, CAIRN_ERROR_ARGUMENT, "the row pointers on rank %d must start at 0 and never decrease", c->rank);
  const long long highest = found[HIGHEST_COLUMN];
  if (assembly->local_columns && A->entries && (highest < 0 || highest >= numbered))
    fail(c, CAIRN_ERROR_ARGUMENT, "rank %d has column %lld, but its rows and maps define only 0 to %lld", c->rank,
         highest, (long long)numbered - 1);
  return A->rows && highest >= numbered;
}

static void copy_arrays(Ctx *c, cairn_parts *to, const cairn_parts *given) {
  to->offsets = resident_copy(c, given->rows ? given->offsets : NULL, sizeof(int32_t) * (given->rows + 1));
  to->columns = resident_copy(c, given->columns, sizeof(int32_t) * given->entries);
  to->columns64 = resident_copy(c, given->columns64, sizeof(int64_t) * given->entries);
  to->values = resident_copy(c, given->values, block_bytes(given) * given->entries);
  to->diagonal = resident_copy(c, given->diagonal, block_bytes(given) * given->rows);
}

static void assemble(cairn_assembly *assembly, const cairn_parts *given) {
  Ctx *c = assembly->matrix.c;
  assembly->parts = (cairn_parts){.rows = given->rows,
                                  .entries = given->entries,
                                  .block_size = given->block_size,
                                  .single = given->single,
                                  .column_major = given->column_major};
  assembly->wide_columns = given->columns64;
  const int64_t numbered = keep_numbering(assembly, given);
  if (!max_over_ranks(c, !is_plain(assembly, given)) && !failed(c)) {
    cairn_parts unpartitioned = *given;
    unpartitioned.partition = NULL;
    assembly->matrix.A = import_parts(assembly, &unpartitioned);
    slim(assembly);
    if (assembly->lean) return;
    if (c->error.code == CAIRN_ERROR_ARGUMENT) c->error = (Error){0}; /* it may only be wide; else it fails again */
  }
  copy_arrays(c, &assembly->parts, given);
  if (agree(c) || assembly->matrix.A) return;
  const bool wide = check_pattern(assembly, numbered);
  if (!wide || c->size > 1 || given->global_rows) assembly->matrix.A = import_parts(assembly, &assembly->parts);
}

static void assembly_free(Ctx *c, cairn_assembly *assembly) {
  if (!assembly) return;
  mat_release(assembly->matrix.A);
  given_release(c, assembly->matrix.given);
  free_arrays(c, &assembly->parts);
  mem_free(c, (void *)assembly->parts.partition);
  mem_free(c, assembly->numbers);
  mem_free(c, assembly);
}

int cairn_assembly_create(cairn_assembly **made, cairn_context *c, const cairn_parts *parts) {
  if (!made || !c || !parts) return CAIRN_ERROR_ARGUMENT;
  context_enter(c);
  cairn_assembly *assembly = HOST_NEW(c, cairn_assembly, 1);
  check_sizes(c, parts);
  if (!agree(c) && assembly) {
    assembly->matrix.c = c;
    assemble(assembly, parts);
  }
  *made = failed(c) ? NULL : assembly;
  if (*made)
    c->references++;
  else
    assembly_free(c, assembly);
  return context_leave(c);
}

void cairn_assembly_free(cairn_assembly *assembly) {
  if (!assembly) return;
  Ctx *c = assembly->matrix.c;
  context_enter(c);
  assembly_free(c, assembly);
  context_leave(c);
  cairn_context_release(c);
}

int cairn_assembly_update(cairn_assembly *assembly, const void *values, const void *diagonal, int column_major) {
  if (!assembly) return CAIRN_ERROR_ARGUMENT;
  Ctx *c = assembly->matrix.c;
  context_enter(c);
  restore(assembly, !values);
  const cairn_parts old = assembly->parts;
  cairn_parts next = old;
  if (diagonal && !old.diagonal && old.rows)
    fail(c, CAIRN_ERROR_ARGUMENT, "rank %d gives a separate diagonal, but the matrix was made without one", c->rank);
  if (values) next.values = resident_copy(c, values, block_bytes(&old) * old.entries);
  if (diagonal) next.diagonal = resident_copy(c, diagonal, block_bytes(&old) * old.rows);
  next.column_major = column_major;
  Mat *A = assembly->matrix.A ? import_parts(assembly, &next) : NULL;
  const cairn_parts *unused = failed(c) ? &next : &old;
  if (!failed(c)) {
    mat_release(assembly->matrix.A);
    assembly->matrix.A = A, assembly->parts = next;
  }
  if (values) mem_free(c, (void *)unused->values);
  if (diagonal) mem_free(c, (void *)unused->diagonal);
  if (!failed(c) || assembly->lean) slim(assembly);
  return context_leave(c);
}

cairn_matrix *cairn_assembly_matrix(cairn_assembly *assembly) {
  return assembly && assembly->matrix.A ? &assembly->matrix : NULL;
}

const cairn_parts *cairn_assembly_parts(const cairn_assembly *assembly) { return assembly ? &assembly->parts : NULL; }

int cairn_assembly_restore(cairn_assembly *assembly) {
  if (!assembly) return CAIRN_ERROR_ARGUMENT;
  context_enter(assembly->matrix.c);
  restore(assembly, true);
  return context_leave(assembly->matrix.c);
}

int cairn_assembly_export(cairn_assembly *assembly, int64_t *offsets, int64_t *columns, double *values) {
  if (!assembly || !offsets || !columns || !values) return CAIRN_ERROR_ARGUMENT;
  Ctx *c = assembly->matrix.c;
  const cairn_parts *A = &assembly->parts;
  context_enter(c);
  {
    SCOPE(scope, c);
    restore(assembly, true);
    const Merged merged = merge(&scope, assembly, A);
    mem_copy_any(c, offsets, merged.offsets, sizeof *offsets * (A->rows + 1));
    mem_copy_any(c, columns, merged.columns, sizeof *columns * merged_entries(A));
    mem_copy_any(c, values, merged.values, sizeof *values * merged_entries(A) * block_area(A));
    slim(assembly);
  }
  return context_leave(c);
}

#endif
