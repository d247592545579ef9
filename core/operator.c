/* Packs an operator, and orders the parts of a product. */
#include "core/operator.h"

#include "core/cusparse_engine.h"
#include "core/kernel.h"
#include "core/primitives.h"
#include "core/solve_kernels.h"

enum { NO_PAGE = -1, LANES_PER_ROW = 4, PLAN_BY_SLICE = 3 };

/* A slice's team covers several rows at a time, so that both its reads and its writes are close together. */
INLINE Team row_team(Team t) { return team_of(MIN(t.width, LANES_PER_ROW)); }
#define EACH_POSITION(t, position) \
  for (int position = (t).lane / row_team(t).width; position < SLICE_ROWS; position += (t).width / row_team(t).width)

typedef struct {
  Csr A;
  Shape block;
  Index rows; /* scalar */
  Index columns, longest_packed;
  bool square;
  const double *diagonal; /* if it is left out */
} Source;

INLINE Index node_of(Source from, Index i) { return from.block.rows == 1 ? i : i / from.block.rows; }

INLINE bool is_packed(Source from, Index i) {
  if (i >= from.rows) return false;
  Span span = from.A.row[node_of(from, i)];
  if (length_of(span) > from.longest_packed || (from.diagonal && from.diagonal[i] == 0)) return false;
  return !length_of(span) ||
         (from.A.col[start_of(span)] >= 0 && from.A.col[start_of(span) + length_of(span) - 1] < from.columns);
}

/* The position of a row's k-th entry, not counting a diagonal that is left out. */
INLINE Offset packed_entry(Source from, Index i, Span span, Index k) {
  Offset p = start_of(span) + k;
  return p + (from.diagonal && from.A.col[p] >= i);
}

INLINE Span packed_span(Source from, uint64_t skipped, Index first, int r) {
  return skipped >> r & 1 ? 0 : from.A.row[node_of(from, first + r)] - (from.diagonal != NULL);
}

/* Whether every entry of the slice lies on a diagonal that row `model` has. Leaves those in the table. */
INLINE bool find_diagonals(Team t, Source from, uint64_t skipped, Index first, int model, Index width, Index *table) {
  if (!from.square || width > MOST_DIAGONALS) return false;
  bool misfit = false;
  EACH_LANE (t, k, width) {
    Index distance = table[k] =
        from.A.col[packed_entry(from, first + model, packed_span(from, skipped, first, model), k)] -
        node_of(from, first + model);
    misfit |=
        node_of(from, first) + distance < 0 || (Offset)node_of(from, first + SLICE_ROWS - 1) + distance >= from.columns;
  }
  team_wait(t);
  EACH_POSITION (t, r) {
    if (team_any(t, misfit)) return false;
    const Span span = packed_span(from, skipped, first, r);
    const Index node = node_of(from, first + r);
    EACH_LANE (row_team(t), k, length_of(span)) {
      Index distance = from.A.col[packed_entry(from, first + r, span, k)] - node, slot = k;
      while (slot < width && table[slot] != distance) slot++;
      misfit |= slot == width;
    }
  }
  return !team_any(t, misfit);
}

/* Whether the slice's columns lie on few pages. Leaves those in the table, hashed by their number. */
INLINE bool find_pages(Team t, Source from, uint64_t skipped, Index first, Index *table) {
  team_wait(t);
  EACH_LANE (t, k, PAGES) table[k] = NO_PAGE;
  team_wait(t);
  bool full = false;
  EACH_POSITION (t, r) {
    Span span = packed_span(from, skipped, first, r);
    EACH_LANE (row_team(t), k, full ? 0 : length_of(span)) {
      Index page = from.A.col[packed_entry(from, first + r, span, k)] >> PAGE_BITS, probe = 0;
      for (; probe < PAGES; probe++) {
        Index *slot = &table[(page + probe) % PAGES];
        Index held = *(volatile Index *)slot == page ? page : team_claim(t, slot, NO_PAGE, page);
        if (held == page || held == NO_PAGE) break;
      }
      full |= probe == PAGES;
    }
  }
  team_wait(t);
  return !team_any(t, full);
}

INLINE int table_size(int form) { return form == DIAGONALS ? MOST_DIAGONALS : form == PAGED ? PAGES : 0; }

/* `sizes` gets, for all slices in turn, their widths, then their index units, then their listed rows. */
TALLY_KERNEL(plan_slices, 1, 0, Source from; Index count; Slice * slices; Index * tables, *sizes;) {
  TEAM_SHARED(Index, table, MOST_DIAGONALS);
  const Index first = i * SLICE_ROWS;
  uint64_t skipped = 0, longest = 0;
  Index listed = 0;
  EACH_LANE (t, r, SLICE_ROWS) {
    bool exists = first + r < a.from.rows, packed = is_packed(a.from, first + r);
    uint64_t length = exists ? length_of(a.from.A.row[node_of(a.from, first + r)]) : 0;
    skipped |= (uint64_t)team_vote(t, !packed) << (r - t.lane);
    listed += count_bits(team_vote(t, exists && !packed));
    if (packed)
      longest = MAX(longest, (length - (a.from.diagonal != NULL)) * SLICE_ROWS + r);
    else
      tally[0] += length;
  }
  longest = team_max_integer(t, longest);
  Index width = (Index)(longest / SLICE_ROWS);
  int form = find_diagonals(t, a.from, skipped, first, longest % SLICE_ROWS, width, table) ? DIAGONALS
             : !HOST_PASS && find_pages(t, a.from, skipped, first, table)                  ? PAGED
                                                                                           : WIDE;
  EACH_LANE (t, k, table_size(form))
    a.tables[(Offset)i * MOST_DIAGONALS + k] = form == PAGED || k < width ? table[k] : 0;
  team_wait(t);
  if (t.lane) return;
  Slice slice = {0, 0, width, form, skipped};
  a.slices[i] = slice;
  a.sizes[i] = width * a.from.block.cols;
  a.sizes[a.count + i] = (table_size(form) + width * (form == DIAGONALS ? 0
                                                      : form == PAGED   ? SLICE_ROWS / 2
                                                                        : SLICE_ROWS)) /
                         INDEX_UNIT;
  a.sizes[2 * a.count + i] = listed;
}

KERNEL(gather_ends, const Offset *starts; Index count; Offset *ends;) { a.ends[i] = a.starts[(i + 1) * a.count]; }

TEAM_KERNEL(place_slices, Index count, rows; Slice *slices; const Index *tables; const Offset *starts; Index *indices, *listed;) {
  Slice *slice = &a.slices[i];
  Offset indices = a.starts[a.count + i] - a.starts[a.count],
         listed = a.starts[2 * a.count + i] - a.starts[2 * a.count];
  EACH_LANE (t, k, table_size(slice->form)) {
    Index item = a.tables[(Offset)i * MOST_DIAGONALS + k];
    a.indices[indices * INDEX_UNIT + k] = slice->form == PAGED ? MAX(item, 0) << PAGE_BITS : item;
  }
  if (t.lane) return;
  slice->values = (uint32_t)a.starts[i], slice->indices = (uint32_t)indices;
  for (int r = 0; slice->skipped && r < SLICE_ROWS; r++)
    if (slice->skipped >> r & 1 && i * SLICE_ROWS + r < a.rows) a.listed[listed++] = i * SLICE_ROWS + r;
}

INLINE uint16_t paged_index(const Index *table, Index col) {
  Index offset = col & ((1 << PAGE_BITS) - 1), slot = (col >> PAGE_BITS) % PAGES;
  while (table[slot] != col - offset) slot = (slot + 1) % PAGES;
  return (uint16_t)(slot << PAGE_BITS | offset);
}

typedef struct {
  Source from;
  const Slice *slices;
  Index *indices;
  bool with_indices;
  Precision precision;
  void *values;
} Filling;

INLINE void store_value(Filling a, Offset slot, double value) {
  if (a.precision == DOUBLE)
    ((double *)a.values)[slot] = value;
  else if (a.precision == SINGLE)
    ((float *)a.values)[slot] = (float)value;
  else
    ((uint16_t *)a.values)[slot] = to_half((float)value);
}

/* Padding is a zero at a column that exists. */
INLINE void fill_slice(Shape block, Filling a, Index i, Team t) {
  const Slice slice = a.slices[i];
  const Index first = i * SLICE_ROWS, apart = a.from.diagonal != NULL;
  Index *table = a.indices + (Offset)slice.indices * INDEX_UNIT;
  a.from.block = block;
  EACH_POSITION (t, position) {
    const Index row = first + row_at_position(position);
    const Span span = packed_span(a.from, slice.skipped, first, row - first);
    EACH_LANE (row_team(t), k, slice.width) {
      Offset p = -1, at = (Offset)k * SLICE_ROWS + position;
      if (slice.form == DIAGONALS && length_of(span) && length_of(span) < slice.width)
        p = find_entry(a.from.A.col, span + apart, row / block.rows + table[k]);
      else if (slice.form == DIAGONALS && length_of(span))
        p = start_of(span) + k + (apart && table[k] > 0);
      else if (k < length_of(span))
        p = packed_entry(a.from, row, span, k);
      for (int e = 0; e < block.cols; e++)
        store_value(a, (slice.values + (Offset)k * block.cols + e) * SLICE_ROWS + position,
                    p < 0 ? 0 : block_row(a.from.A, block, p, row % block.rows)[e]);
      if (a.with_indices && slice.form == PAGED)
        ((uint16_t *)(table + PAGES))[at] = p < 0 ? 0 : paged_index(table, a.from.A.col[p]);
      if (a.with_indices && slice.form == WIDE) table[at] = p < 0 ? 0 : a.from.A.col[p];
    }
  }
}
TEAM_KERNEL(fill_slices, Filling f;) { BY_SHAPE(fill_slice, a.f.from.block, a.f, i, t); }

/* Two at a time, since slices are even. */
KERNEL(halve_values, const uint64_t *from; uint32_t *to;) {
  uint64_t pair = a.from[i];
  a.to[i] = to_half(float_of((uint32_t)pair)) | (uint32_t)to_half(float_of((uint32_t)(pair >> 32))) << 16;
}

#if HOST_PASS

Operator op_plain(Mat *A) {
  return (Operator){A, .plain = true, .planned = true, .listed_count = own_unknowns(A),
                    .listed_entries = A->entries * A->block.rows};
}

Operator *op_create(Ctx *c, Mat *A, bool square) {
  Operator *op = A ? HOST_NEW(c, Operator, 1) : NULL;
  if (!op) return NULL;
  *op = op_plain(mat_retain(A));
  /* On the GPU a small matrix has too few slices to fill the card, and it stays in the cache anyway. */
  bool small = c->gpu && (own_unknowns(A) < 70000 || A->entries * block_size(A) < 500000);
  op->square = square, op->plain = op->planned = small || c->engine == ENGINE_CUSPARSE;
  if (uses_cusparse(c) && is_scalar(A->block)) op->cusparse = cusparse_operator_create(A);
  return op;
}

void op_free(Operator *op) {
  if (!op) return;
  Ctx *c = op->A->c;
  cusparse_operator_free(op->cusparse);
  mem_free(c, op->narrow_sums);
  for (int precision = 0; precision < PRECISIONS; precision++) mem_free(c, op->values[precision]);
  mem_free(c, op->listed);
  mem_free(c, op->indices);
  mem_free(c, op->slices);
  mat_release(op->A);
  mem_free(c, op);
}

static Source source_of(const Operator *op) {
  const Mat *A = op->A;
  Offset longest = MAX(MOST_DIAGONALS + 1, 4 * A->entries / MAX(A->rows, 1));
  return (Source){A->csr,
                  A->block,
                  own_unknowns(A),
                  A->halo->numbering.n,
                  (Index)MIN(longest, 1 << 20),
                  op->square,
                  keeps_diagonal_apart(op) ? A->facts.diagonal : NULL};
}

static void plan(Operator *op) {
  Ctx *c = op->A->c;
  SCOPE(scope, c);
  Index count = (own_unknowns(op->A) + SLICE_ROWS - 1) / SLICE_ROWS;
  Index *tables = TEMP(scope, Index, (Offset)count * MOST_DIAGONALS),
        *sizes = TEMP_ZEROS(scope, Index, PLAN_BY_SLICE * count + 1);
  Offset *starts = TEMP(scope, Offset, PLAN_BY_SLICE * count + 1),
         *totals = TEMP_ZEROS(scope, Offset, PLAN_BY_SLICE + 1), ends[PLAN_BY_SLICE + 1];
  op->slices = NEW(c, Slice, count);
  if (failed(c)) return;
  LAUNCH_TALLY(c, plan_slices, count, MAX_TEAM, (uint64_t *)totals + PLAN_BY_SLICE, source_of(op), count, op->slices,
               tables, sizes);
  scan_counts(c, sizes, PLAN_BY_SLICE * count + 1, starts);
  LAUNCH(c, gather_ends, PLAN_BY_SLICE, starts, count, totals);
  mem_read(c, ends, totals, sizeof ends);
  if (ends[1] - ends[0] > UINT32_MAX)
    fail(c, CAIRN_ERROR_LIMIT, "the packed matrix on rank %d would have 2^36 indices or more", c->rank);
  op->slice_count = count, op->slots = ends[0] * SLICE_ROWS, op->index_count = (ends[1] - ends[0]) * INDEX_UNIT;
  op->listed_count = (Index)(ends[2] - ends[1]), op->listed_entries = ends[PLAN_BY_SLICE];
  op->indices = NEW(c, Index, op->index_count), op->listed = NEW(c, Index, op->listed_count);
  LAUNCH_TEAMS(c, place_slices, count, 8, count, own_unknowns(op->A), op->slices, tables, starts, op->indices,
               op->listed);
}

static Precision stored_precision(const Operator *op, Precision entries) {
  return entries == SINGLE && op->square && op->A->facts.exact_in_half ? HALF : entries;
}

void op_prepare(Operator *op, Precision entries, Precision vectors) {
  if (!op || failed(op->A->c)) return;
  Ctx *c = op->A->c;
  PHASE(c, "pack");
  if (keeps_diagonal_apart(op) && vectors == SINGLE && !op->narrow_sums) {
    Vec narrow = vec_create(c, op->A->rows, SINGLE), wide = {c, op->A->facts.sum, op->A->rows, 1, DOUBLE};
    vec_copy(&narrow, &wide, 1);
    op->narrow_sums = narrow.data;
  }
  Precision stored = stored_precision(op, entries);
  if (op->plain || op->values[stored]) return;
  bool with_indices = !op->planned;
  if (with_indices) plan(op);
  op->planned = true;
  void *values = op->values[stored] = mem_alloc(c, op->slots * bytes_of(stored));
  bool from_single = stored == HALF && op->values[SINGLE];
  if (from_single)
    LAUNCH(c, halve_values, op->slots / 2, op->values[SINGLE], values);
  else
    LAUNCH_TEAMS(c, fill_slices, op->slice_count, MAX_TEAM,
                 {source_of(op), op->slices, op->indices, with_indices, stored, values});
  phase_bytes(c, (double)op->slots * bytes_of(stored) + (from_single ? 4. * (double)op->slots : mat_bytes(op->A)) +
                     4. * with_indices * (double)op->index_count);
}

static void count_bytes(const Operator *op, const Product *p, Precision stored) {
  Ctx *c = op->A->c;
  const Vec *read[] = {p->x, p->b, p->weight, p->momentum ? p->y : NULL, p->extras.partner, p->extras.sweep.weight};
  const Vec *written[] = {p->y, p->extras.sweep.weight};
  count_vector_bytes(c, read, LENGTH(read));
  count_vector_bytes(c, written, LENGTH(written));
  phase_bytes(c, (double)op->slots * bytes_of(stored) + 4. * (double)op->index_count +
                     (double)sizeof(Slice) * op->slice_count +
                     (4. + 8 * op->A->block.cols) * (double)op->listed_entries + 8. * op->listed_count +
                     (keeps_diagonal_apart(op) ? (double)vec_bytes(p->y) : 0));
}

void op_apply(const Operator *op, const Product *product) {
  Ctx *c = op->A->c;
  const SolveKernels *kernels = solve_kernels(product->x->precision);
  Precision stored = stored_precision(op, product->entries);
  if (c->profile) count_bytes(op, product, stored);
  if (op->cusparse) {
    kernels->finish(op, product, cusparse_operator_apply(op->cusparse, product->x->data));
  } else {
    size_t item_bytes = (size_t)op->A->block.cols * bytes_of(product->x->precision);
    halo_begin(op->A->halo, product->x->data, item_bytes);
    if (op->slice_count) kernels->slices(op, product, stored);
    halo_end(op->A->halo, item_bytes);
    if (op->listed_count || !op->slice_count) kernels->listed(op, product, stored);
  }
  sum_extras_over_ranks(c, &product->extras);
}

#endif
