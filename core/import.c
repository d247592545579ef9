/* From the caller's arrays to a checked matrix. */
#include "core/blocks.h"
#include "core/kernel.h"
#include "core/primitives.h"

/* An array of 32-bit or 64-bit indices. */
typedef struct {
  const void *items;
  bool wide;
  int base;
} Indices;

INLINE Global index_at(Indices array, Offset k) {
  return (Global)((uint64_t)(array.wide ? ((const int64_t *)array.items)[k] : ((const int32_t *)array.items)[k]) -
                  array.base);
}

/* A tally keeps maxima, so the first bad item is the one that is furthest from the end. */
INLINE void note_first(uint64_t *tally, Offset item) { *tally = MAX(*tally, (uint64_t)(INT64_MAX - item)); }

enum { BAD_OFFSET, LONGEST, LAST_OFFSET, OFFSET_TALLIES };
TALLY_KERNEL(check_offsets, 0, OFFSET_TALLIES, Indices offsets; Index rows;) {
  Offset first = index_at(a.offsets, i), end = index_at(a.offsets, i + 1);
  if (first < 0 || end < first || (!i && first)) {
    note_first(&tally[BAD_OFFSET], i);
    return;
  }
  tally[LONGEST] = MAX(tally[LONGEST], (uint64_t)(end - first));
  if (i == a.rows - 1) tally[LAST_OFFSET] = end;
}

/* Counts the columns that other ranks own and, given a list, fills it. */
KERNEL(list_foreign_columns, Indices columns; Global first, end, total; uint64_t *count; Global *list;) {
  Global g = index_at(a.columns, i);
  if (g < 0 || g >= a.total || (g >= a.first && g < a.end)) return;
  uint64_t at = atomic_add(a.count, 1);
  if (a.list) a.list[at] = g;
}

KERNEL(import_offsets, Indices offsets; Span *row;) {
  a.row[i] = span_of(index_at(a.offsets, i), (Index)(index_at(a.offsets, i + 1) - index_at(a.offsets, i)));
}

/* These take a few items each, a stride apart, to keep enough loads in flight. */
enum { BAD_COLUMN, BAD_VALUE, ENTRY_FAULTS, ITEMS_PER_THREAD = HOST_PASS ? 1 : 4 };

KERNEL(import_columns, Indices columns; Offset count, stride; Global total; Numbering numbering; Index *col; uint64_t *fault;) {
  Global g[ITEMS_PER_THREAD];
  for (int u = 0; u < ITEMS_PER_THREAD; u++) g[u] = index_at(a.columns, MIN(i + u * a.stride, a.count - 1));
  for (int u = 0; u < ITEMS_PER_THREAD && i + u * a.stride < a.count; u++) {
    if (g[u] < 0 || g[u] >= a.total)
      atomic_max(a.fault, INT64_MAX - (i + u * a.stride));
    else
      a.col[i + u * a.stride] = to_local(a.numbering, g[u]);
  }
}

/* The values may already lie where they are going. */
KERNEL(import_values, const void *values; bool single; Offset count, stride; int size; double *val; uint64_t *fault;) {
  double value[ITEMS_PER_THREAD];
  for (int u = 0; u < ITEMS_PER_THREAD; u++) {
    Offset p = i + u * a.stride;
    value[u] = p >= a.count ? 0 : a.single ? ((const float *)a.values)[p] : ((const double *)a.values)[p];
  }
  for (int u = 0; u < ITEMS_PER_THREAD && i + u * a.stride < a.count; u++) {
    a.val[i + u * a.stride] = value[u];
    if (exponent_of(value[u]) > 1023) atomic_max(a.fault, INT64_MAX - (i + u * a.stride) / a.size);
  }
}

#if HOST_PASS

static void check_fields(Ctx *c, const cairn_csr *A) {
  const char *fault = NULL;
  if (A->rows < 0)
    fault = "rows is negative";
  else if (A->base != 0 && A->base != 1)
    fault = "base must be 0 or 1";
  else if (A->block_size < 0 || A->block_size > MAX_BLOCK_SIZE)
    fault = "block_size must be from 0 to 64";
  else if (A->unknowns_per_node < 0 || A->unknowns_per_node > MAX_BLOCK_SIZE)
    fault = "unknowns_per_node must be from 0 to 64";
  else if (A->offsets && A->offsets64)
    fault = "both offsets and offsets64 are set";
  else if (A->columns && A->columns64)
    fault = "both columns and columns64 are set";
  else if (A->values && A->values32)
    fault = "both values and values32 are set";
  else if (A->rows && !A->offsets && !A->offsets64)
    fault = "it has rows but no offsets";
  if (fault) fail(c, CAIRN_ERROR_ARGUMENT, "the matrix on rank %d is not valid: %s", c->rank, fault);
}

/* Ranks without rows may leave a setting at zero. */
static int common_setting(Ctx *c, const cairn_csr *A, const char *name, int mine) {
  int common = (int)max_over_ranks(c, MAX(mine, 1));
  if (A->rows && MAX(mine, 1) != common)
    fail(c, CAIRN_ERROR_ARGUMENT, "ranks disagree on the matrix's %s; rank %d differs", name, c->rank);
  return common;
}

static Global read_index(Ctx *c, Indices array, Offset k) {
  int64_t wide = 0;
  int32_t narrow = 0;
  if (array.wide)
    mem_copy_any(c, &wide, (const int64_t *)array.items + k, sizeof wide);
  else
    mem_copy_any(c, &narrow, (const int32_t *)array.items + k, sizeof narrow);
  return wide + narrow;
}

static Index row_of_entry(Ctx *c, Indices offsets, Index rows, Offset p) {
  Index low = 0;
  while (low + 1 < rows) {
    Index middle = low + (rows - low) / 2;
    if (read_index(c, offsets, middle) - offsets.base <= p)
      low = middle;
    else
      rows = middle;
  }
  return low;
}

static Offset count_entries(Ctx *c, Indices offsets, Index rows, Index *longest) {
  SCOPE(scope, c);
  uint64_t *tally = TEMP_ZEROS(scope, uint64_t, OFFSET_TALLIES);
  int64_t found[OFFSET_TALLIES];
  LAUNCH_TALLY(c, check_offsets, rows, 1, tally, offsets, rows);
  mem_read(c, found, tally, sizeof found);
  if (found[BAD_OFFSET]) {
    long long i = INT64_MAX - found[BAD_OFFSET], first = read_index(c, offsets, i), end = read_index(c, offsets, i + 1);
    if (!i && first != offsets.base)
      fail(c, CAIRN_ERROR_ARGUMENT, "the matrix's first offset on rank %d is %lld, but its base is %d", c->rank, first,
           offsets.base);
    fail(c, CAIRN_ERROR_ARGUMENT,
         "the matrix's offsets decrease on rank %d: offsets[%lld] is %lld and offsets[%lld] is %lld", c->rank, i, first,
         i + 1, end);
  }
  if (found[LONGEST] > MAX_ROW_LENGTH) fail(c, CAIRN_ERROR_LIMIT, "a row on rank %d has 2^28 entries or more", c->rank);
  *longest = (Index)found[LONGEST];
  return failed(c) ? 0 : found[LAST_OFFSET];
}

/* Numbers the rows rank by rank, each rank's in the caller's order, and returns the columns in that numbering. Columns
 * out of range stay as they are. */
static Indices renumber_columns(Scope *scope, const int32_t *partition, const Space *space, Indices columns,
                                Offset entries) {
  Ctx *c = scope->c;
  SCOPE(inner, c);
  Global *renumbered = HOST_TEMP(*scope, Global, entries), *next = HOST_TEMP(inner, Global, c->size);
  Global *used = HOST_TEMP(inner, Global, entries), *new_of_used = HOST_TEMP(inner, Global, entries);
  Indices on_host = {new_of_used, columns.wide, columns.base};
  mem_copy_any(c, new_of_used, columns.items, (columns.wide ? 8 : 4) * entries);
  if (failed(c)) return columns;
  for (Offset p = 0; p < entries; p++) used[p] = renumbered[p] = index_at(on_host, p);
  Index count = (Index)sort_unique(used, entries), k = count_below(used, count, 0);
  memcpy(new_of_used, used, sizeof *used * count);
  memcpy(next, space->range, sizeof *next * c->size);
  for (Global g = 0; g < space->total && !failed(c); g++) {
    int owner = partition[g];
    if (owner < 0 || owner >= c->size)
      fail(c, CAIRN_ERROR_ARGUMENT, "partition[%lld] is %d, but there are %d ranks", (long long)g, owner, c->size);
    else if (next[owner]++ == space->range[owner + 1])
      fail(c, CAIRN_ERROR_ARGUMENT, "the partition gives rank %d more than the %lld rows that it passed", owner,
           (long long)(space->range[owner + 1] - space->range[owner]));
    else if (k < count && used[k] == g)
      new_of_used[k++] = next[owner] - 1;
  }
  for (Offset p = 0; p < entries; p++) renumbered[p] = new_of_used[count_below(used, count, renumbered[p])];
  return (Indices){renumbered, true, 0};
}

static Halo *find_ghosts(Space *space, Indices columns, Offset entries) {
  Ctx *c = space->c;
  if (c->size == 1) return halo_create(space, NULL, 0);
  SCOPE(scope, c);
  uint64_t *counts = TEMP_ZEROS(scope, uint64_t, 2);
  if (!counts) return NULL;
  LAUNCH(c, list_foreign_columns, entries, columns, space->first, space->first + space->n, space->total, counts, NULL);
  Offset count = mem_read_integer(c, (int64_t *)counts);
  Global *list = TEMP(scope, Global, count);
  LAUNCH(c, list_foreign_columns, entries, columns, space->first, space->first + space->n, space->total, counts + 1,
         list);
  return halo_create(space, scope_download(&scope, list, sizeof *list * count), count);
}

/* The global number by which the caller knows one of its rows. */
static Global callers_row(const Space *space, const int32_t *partition, Index i) {
  if (!partition) return space->first + i;
  Global g = 0;
  while (partition[g] != space->c->rank || i--) g++;
  return g;
}

/* Collective. */
static void check_same_partition(const Space *space, const int32_t *partition) {
  uint64_t hash = 0;
  for (Global g = 0; partition && g < space->total; g++) hash += hash64((uint64_t)g * space->c->size + partition[g]);
  if (!same_on_all_ranks(space->c, hash))
    fail(space->c, CAIRN_ERROR_ARGUMENT, "the ranks were not all given the same partition");
}

static void report_bad_entry(Ctx *c, const int64_t *found, const Space *space, const int32_t *partition,
                             Indices offsets, Indices columns) {
  if (!found[BAD_COLUMN] && !found[BAD_VALUE]) return;
  long long p = INT64_MAX - MAX(found[BAD_COLUMN], found[BAD_VALUE]), column = read_index(c, columns, p);
  long long row = callers_row(space, partition, row_of_entry(c, offsets, space->n, p)) + columns.base;
  if (found[BAD_COLUMN] >= found[BAD_VALUE])
    fail(c, CAIRN_ERROR_ARGUMENT, "row %lld of the matrix (rank %d, entry %lld) has column %lld, outside %d to %lld",
         row, c->rank, p, column, columns.base, (long long)space->total - 1 + columns.base);
  fail(c, CAIRN_ERROR_ARGUMENT,
       "the matrix has a NaN or infinity in row %lld, column %lld (rank %d, entry %lld; counting from %d)", row, column,
       c->rank, p, columns.base);
}

/* This rank's part, in blocks, with its entries as they were given. */
static Mat *import_rows(Space *space, const cairn_csr *given, int size) {
  Ctx *c = space->c;
  SCOPE(scope, c);
  Indices offsets = {given->offsets64 ? (const void *)given->offsets64 : given->offsets, given->offsets64, given->base};
  const Indices as_given = {given->columns64 ? (const void *)given->columns64 : given->columns, given->columns64,
                            given->base};
  const void *values = given->values32 ? (const void *)given->values32 : given->values;
  if (space->n) offsets.items = scope_resident(&scope, offsets.items, (offsets.wide ? 8 : 4) * ((size_t)space->n + 1));
  Index longest;
  Offset entries = count_entries(c, offsets, space->n, &longest);
  if (entries && (!as_given.items || !values))
    fail(c, CAIRN_ERROR_ARGUMENT, "the matrix on rank %d has entries but no %s", c->rank,
         values ? "columns" : "values");
  Indices columns = given->partition ? renumber_columns(&scope, given->partition, space, as_given, entries) : as_given;
  columns.items = scope_resident(&scope, columns.items, (columns.wide ? 8 : 4) * entries);
  Halo *halo = find_ghosts(space, columns, entries);
  HELD Mat *A = halo ? mat_create(space, halo, (Shape){size, size}, entries) : NULL;
  halo_release(halo);
  if (!A) return NULL;
  A->entries = entries, A->longest = longest;
  phase_bytes(c, 2 * mat_bytes(A));
  if (given->values32) {
    values = scope_resident(&scope, values, sizeof(float) * entries * size * size);
  } else if (!mem_is_resident(c, values)) {
    mem_copy_any(c, A->csr.val, values, sizeof(double) * entries * size * size);
    values = A->csr.val;
  }
  uint64_t *faults = TEMP_ZEROS(scope, uint64_t, ENTRY_FAULTS);
  if (!faults) return NULL;
  const Offset stride = (entries / ITEMS_PER_THREAD | (MAX_TEAM - 1)) + 1, threads = MIN(stride, entries),
               square = (Offset)size * size;
  LAUNCH(c, import_offsets, A->rows, offsets, A->csr.row);
  LAUNCH(c, import_columns, threads, columns, entries, stride, space->total, A->halo->numbering, A->csr.col,
         faults + BAD_COLUMN);
  LAUNCH(c, import_values, threads * square, values, given->values32, entries * square, stride * square, size * size,
         A->csr.val, faults + BAD_VALUE);
  int64_t found[ENTRY_FAULTS];
  mem_read(c, found, faults, sizeof found);
  report_bad_entry(c, found, space, given->partition, offsets, as_given);
  return mat_if_sound(c, A);
}

/* Collective. Replaces *A by a described matrix with sorted rows and no repeats. */
static void tidy_up(Ctx *c, Mat **A) {
  HELD Mat *given = *A;
  if ((*A = mat_sorted(c, given))) mat_merge_repeats(*A);
  if (!agree(c) && *A) (*A)->reordered = true, mat_describe(*A);
}

/* Collective. The zeros that fill the new blocks are not counted as entries. */
static void regroup(Ctx *c, Mat **A, int size) {
  HELD Mat *given = *A, *scalar = mat_unblocked(c, given);
  if ((*A = mat_blocked(c, scalar, size))) (*A)->facts.entries = given->facts.entries;
}

Mat *mat_import(Ctx *c, const cairn_csr *given) {
  PHASE(c, "import");
  const cairn_csr none = {0};
  if (!given) fail(c, CAIRN_ERROR_ARGUMENT, "the matrix is NULL on rank %d", c->rank), given = &none;
  check_fields(c, given);
  int size = common_setting(c, given, "block_size", given->block_size);
  int unknowns = common_setting(c, given, "unknowns_per_node", given->unknowns_per_node);
  Space *space = space_create(c, given->rows);
  if (!space) return NULL;
  if (!space->total) fail(c, CAIRN_ERROR_ARGUMENT, "the matrix has no rows");
  if ((Global)space->n * size % unknowns)
    fail(c, CAIRN_ERROR_ARGUMENT, "the matrix's %lld rows on rank %d are not a multiple of %d unknowns per node",
         (long long)space->n * size, c->rank, unknowns);
  check_same_partition(space, given->partition);
  HELD Mat *A = import_rows(space, given, size);
  space_release(space);
  if (halo_connect(c, A ? A->halo : NULL, sizeof(double) * size) || !A || mat_describe(A)) return NULL;
  if (A->facts.untidy) tidy_up(c, &A);
  if (failed(c) || !A) return NULL;
  if (A->facts.largest_exponent > 1023)
    fail(c, CAIRN_ERROR_ARGUMENT, "the entries of a row of the matrix are so large that their sum overflows");
  A->symmetric = mat_is_symmetric(A), A->unknowns_per_node = size;
  if (unknowns > 1 && unknowns != size) regroup(c, &A, unknowns);
  if (A) A->renumbered = given->partition;
  return mat_if_sound(c, A);
}

#endif
