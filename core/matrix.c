/* Storage, and rearranging the entries within a rank. */
#include "core/matrix.h"

#include "core/kernel.h"
#include "core/primitives.h"

enum { LONGEST_RANKED = 4096 }; /* ranking a row is quadratic, so longer ones get a real sort */

KERNEL(start_rows, const Offset *start; Span *row;) { a.row[i] = span_of(a.start[i], 0); }

TALLY_KERNEL(measure_rows, 1, 1, const Index *length;) {
  tally[0] += a.length[i];
  tally[1] = MAX(tally[1], (uint64_t)a.length[i]);
}

TEAM_KERNEL(rank_entries, Csr from, to; int size; uint8_t *too_long;) {
  Span span = a.from.row[i];
  Index length = length_of(span);
  const Index *col = a.from.col + start_of(span);
  if (!t.lane) a.to.row[i] = span;
  if (!t.lane && a.too_long) a.too_long[i] = length > LONGEST_RANKED;
  if (length > LONGEST_RANKED) return;
  bool in_order = HOST_PASS; /* as one thread leaves a transpose */
  for (Index k = 1; in_order && k < length; k++) in_order = col[k - 1] <= col[k];
  EACH_LANE (t, k, length) {
    Index j = col[k], rank = in_order ? k : 0;
    for (Index other = 0; !in_order && other < length; other++) rank += col[other] < j + (other < k);
    a.to.col[start_of(span) + rank] = j;
    copy_block(a.to.val, start_of(span) + rank, a.from.val, start_of(span) + k, a.size);
  }
}

KERNEL(gather_blocks, const Index *order; const double *from; double *to; int size;) {
  copy_block(a.to, i, a.from, a.order[i], a.size);
}

TALLY_KERNEL(merge_repeats, 1, 0, Csr A; int size;) {
  Offset first = start_of(a.A.row[i]), next = first;
  EACH_ENTRY (t, p, a.A.row[i]) {
    if (next > first && a.A.col[next - 1] == a.A.col[p]) {
      for (int e = 0; e < a.size; e++) a.A.val[(next - 1) * a.size + e] += a.A.val[p * a.size + e];
    } else {
      a.A.col[next] = a.A.col[p];
      copy_block(a.A.val, next++, a.A.val, p, a.size);
    }
  }
  a.A.row[i] = span_of(first, (Index)(next - first));
  tally[0] += next - first;
}

KERNEL(read_lengths, const Span *row; Index *length;) { a.length[i] = length_of(a.row[i]); }

TEAM_KERNEL(copy_pattern, Csr from, to;) {
  const Span span = a.from.row[i];
  const Offset first = start_of(a.to.row[i]);
  EACH_LANE (t, k, length_of(span)) a.to.col[first + k] = a.from.col[start_of(span) + k];
  team_wait(t);
  if (!t.lane) a.to.row[i] = span_of(first, length_of(span));
}

#if HOST_PASS

static Mat *create_with_ghost_rows(Space *rows, Halo *columns, Shape block, Offset extent, Index below, Index above) {
  Ctx *c = rows->c;
  if (((Offset)rows->n + below + above) * block.rows >= INT32_MAX ||
      ((Offset)columns->numbering.n + columns->ghosts) * block.cols >= INT32_MAX)
    fail(c, CAIRN_ERROR_LIMIT, "rank %d would refer to 2^31 - 1 scalar rows or more", c->rank);
  if (extent > MAX_ENTRIES)
    fail(c, CAIRN_ERROR_LIMIT, "rank %d would hold %lld entries; the limit is 2^36 - 1", c->rank, (long long)extent);
  Mat *A = HOST_NEW(c, Mat, 1);
  if (!A) return NULL;
  *A = (Mat){c,     1,     space_retain(rows), halo_retain(columns),  rows->n, below,
             above, block, .extent = extent,   .unknowns_per_node = 1};
  Span *row = NEW(c, Span, (Offset)below + rows->n + above);
  A->csr = (Csr){row ? row + below : NULL, NEW(c, Index, extent),
                 block_size(A) ? NEW(c, double, extent *block_size(A)) : NULL};
  if (!failed(c)) return A;
  mat_release(A);
  return NULL;
}

Mat *mat_create(Space *rows, Halo *columns, Shape block, Offset extent) {
  return create_with_ghost_rows(rows, columns, block, extent, 0, 0);
}

Mat *mat_create_for_lengths(Space *rows, Halo *columns, Shape block, const Index *lengths, Index below, Index above) {
  Ctx *c = rows->c;
  if (failed(c)) return NULL;
  SCOPE(scope, c);
  Index all = below + rows->n + above;
  uint64_t *tally = TEMP_ZEROS(scope, uint64_t, 2);
  Offset *start = TEMP(scope, Offset, all), found[2];
  LAUNCH_TALLY(c, measure_rows, all, 1, tally, lengths - below);
  mem_read(c, found, tally, sizeof found);
  if (found[1] > MAX_ROW_LENGTH) fail(c, CAIRN_ERROR_LIMIT, "a row would have 2^28 entries or more");
  Mat *A = create_with_ghost_rows(rows, columns, block, found[0], below, above);
  if (!A) return NULL;
  A->entries = found[0], A->longest = (Index)found[1];
  scan_counts(c, lengths - below, all, start);
  LAUNCH(c, start_rows, all, start, A->csr.row - below);
  return A;
}

Mat *mat_with_pattern(Ctx *c, const Mat *pattern, Shape block) {
  if (failed(c)) return NULL;
  SCOPE(scope, c);
  Index *lengths = TEMP(scope, Index, pattern->rows);
  LAUNCH(c, read_lengths, pattern->rows, pattern->csr.row, lengths);
  Mat *A = mat_create_for_lengths(pattern->space, pattern->halo, block, lengths, 0, 0);
  if (A) LAUNCH_TEAMS(c, copy_pattern, A->rows, mat_team(A), pattern->csr, A->csr);
  return A;
}

Mat *mat_copy(Ctx *c, const Mat *A) {
  Mat *copy = failed(c) ? NULL : mat_create(A->space, A->halo, A->block, A->extent);
  if (!copy) return NULL;
  copy->entries = A->entries, copy->longest = A->longest;
  mem_copy(c, copy->csr.row, A->csr.row, sizeof(Span) * A->rows);
  mem_copy(c, copy->csr.col, A->csr.col, sizeof(Index) * A->extent);
  mem_copy(c, copy->csr.val, A->csr.val, sizeof(double) * A->extent * block_size(A));
  return copy;
}

Mat *mat_retain(Mat *A) {
  if (A) A->references++;
  return A;
}

Mat *mat_if_sound(Ctx *c, Mat *A) { return failed(c) ? NULL : mat_retain(A); }

void mat_release(Mat *A) {
  if (!A || --A->references) return;
  Ctx *c = A->c;
  mem_free(c, A->magnitude);
  mem_free(c, A->facts.l1);
  mem_free(c, A->facts.sum);
  mem_free(c, A->facts.diagonal);
  mem_free(c, A->csr.val);
  mem_free(c, A->csr.col);
  if (A->csr.row) mem_free(c, A->csr.row - A->rows_below);
  halo_release(A->halo);
  space_release(A->space);
  mem_free(c, A);
}

void mat_release_at(Mat **A) {
  mat_release(*A);
  *A = NULL;
}

int team_width(Offset entries, Index rows) {
  /* With few rows the GPU is not full, and wider teams finish sooner. */
  int per_lane = rows < 30000 ? 1 : 3, width = 1;
  while (width < MAX_TEAM && entries >= (Offset)rows * 2 * width * per_lane) width *= 2;
  return width;
}

int tally_over_ranks(Ctx *c, const uint64_t *tally, int sums, int maxima, int64_t *totals) {
  mem_read(c, totals, tally, sizeof *tally * (sums + maxima));
  reduce_integers(c, REDUCE_SUM, totals, sums);
  return reduce_integers(c, REDUCE_MAX, totals + sums, maxima);
}

static void sort_long_rows(Ctx *c, const Mat *A, Mat *sorted, const uint8_t *too_long) {
  SCOPE(scope, c);
  Index *list = TEMP(scope, Index, A->rows), *new_order = TEMP(scope, Index, A->longest);
  Index count = select_flagged(c, NULL, too_long, A->rows, list);
  const Index *rows = scope_download(&scope, list, sizeof *list * count);
  const Index *order = count_up(&scope, A->longest);
  for (Index k = 0; k < count && !failed(c); k++) {
    Span span = (Span)mem_read_integer(c, (const int64_t *)A->csr.row + rows[k]);
    Offset first = start_of(span), values = first * block_size(A);
    sort_pairs(c, A->csr.col + first, order, length_of(span), sorted->csr.col + first, new_order);
    LAUNCH(c, gather_blocks, length_of(span), new_order, A->csr.val + values, sorted->csr.val + values, block_size(A));
  }
}

Mat *mat_sorted(Ctx *c, const Mat *A) {
  if (failed(c)) return NULL;
  SCOPE(scope, c);
  HELD Mat *sorted = mat_create(A->space, A->halo, A->block, A->extent);
  uint8_t *too_long = A->longest > LONGEST_RANKED ? TEMP(scope, uint8_t, A->rows) : NULL;
  if (!sorted) return NULL;
  sorted->entries = A->entries, sorted->longest = A->longest;
  int width = A->longest > 1024 ? MAX_TEAM : team_width(2 * A->entries, A->rows);
  LAUNCH_TEAMS(c, rank_entries, A->rows, width, A->csr, sorted->csr, block_size(A), too_long);
  if (too_long) sort_long_rows(c, A, sorted, too_long);
  return mat_if_sound(c, sorted);
}

void mat_merge_repeats(Mat *A) {
  SCOPE(scope, A->c);
  uint64_t *entries = TEMP_ZEROS(scope, uint64_t, 1);
  LAUNCH_TALLY(A->c, merge_repeats, A->rows, 1, entries, A->csr, block_size(A));
  A->entries = mem_read_integer(A->c, (int64_t *)entries);
}

#endif
