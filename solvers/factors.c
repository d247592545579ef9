/* Colour after colour, the rows of that colour are finished and then eliminated from all later ones. */
#include "solvers/factors.h"

#include "core/block_diagonal.h"
#include "core/kernel.h"
#include "core/primitives.h"
#include "solvers/colouring.h"

typedef struct {
  Csr A;
  Shape block;
  Numbering numbering;
  const Index *colour; /* ghosted */
  const Index *nodes;  /* those of this launch */
  double *inverse;
} Work;

KERNEL(find_starts, const Index *sorted; Index n; Index *first;) {
  for (Index colour = i ? a.sorted[i - 1] + 1 : 0; i < a.n && colour <= a.sorted[i]; colour++)
    a.first[colour] = (Index)i;
}

KERNEL(spread_nodes, const Index *nodes; int size; Index *rows;) {
  a.rows[i] = a.nodes[i / a.size] * a.size + (Index)(i % a.size);
}

/* A pivot that elimination has all but cancelled would blow the sweeps up, so the row keeps its first one. */
KERNEL(invert_pivots, Work w; Csr given; const double *magnitude;) {
  const Index node = a.w.nodes[i], size = a.w.block.rows;
  const Offset p = size == 1 ? find_entry(a.given.col, a.given.row[node], node) : -1;
  const bool cancelled = p >= 0 && a.given.val[p] != 0 && !(a.w.A.val[p] / a.given.val[p] > 1e-3);
  invert_diagonal_block(a.w.inverse + (Offset)node * size * size, cancelled ? a.given : a.w.A, size, node, a.magnitude);
}

INLINE void multiply_by_pivot(Shape block, Work w, Index node, Team t) {
  const int size = block.rows;
  const double *inverse = w.inverse + (Offset)node * size * size;
  EACH_LANE (t, k, length_of(w.A.row[node]) * size) {
    double *column = block_row(w.A, block, start_of(w.A.row[node]) + k / size, 0) + k % size, old[MAX_BLOCK_SIZE];
    for (Offset r = 0; r < size; r++) old[r] = column[r * size];
    for (Offset r = 0; r < size; r++) {
      double sum = 0;
      for (int e = 0; e < size; e++) sum += inverse[r * size + e] * old[e];
      column[r * size] = sum;
    }
  }
}
TEAM_KERNEL(finish_nodes, Work w;) { BY_SHAPE(multiply_by_pivot, a.w.block, a.w, a.w.nodes[i], t); }

KERNEL(show_rows, const Span *row; const Index *nodes; Span *shown;) { a.shown[a.nodes[i]] = a.row[a.nodes[i]]; }

typedef struct {
  Csr csr; /* inv(E) times the rows, ghosts included */
  Numbering numbering;
  Index colour;
  bool diagonal_only;
} Finished;

/* a_ij -= a_ik inv(E_k) a_kj, for k of the finished colour and j of a later one. */
INLINE void eliminate_from(Shape block, Work w, Finished done, Index node, Team t) {
  const Span span = w.A.row[node];
  const Offset diagonal = done.diagonal_only ? find_entry(w.A.col, span, node) : 0;
  const Span targets = !done.diagonal_only ? span : diagonal < 0 ? 0 : span_of(diagonal, 1);
  EACH_ENTRY (team_of(1), p, span) {
    if (w.colour[w.A.col[p]] != done.colour) continue;
    EACH_LANE (t, k, length_of(targets) * block.rows) {
      const Offset to = start_of(targets) + k / block.rows;
      if (w.colour[w.A.col[to]] <= done.colour) continue;
      const Offset q = find_entry(done.csr.col, done.csr.row[w.A.col[p]],
                                  to_local(done.numbering, to_global(w.numbering, w.A.col[to])));
      for (int inner = 0; q >= 0 && inner < block.rows; inner++)
        for (int e = 0; e < block.cols; e++)
          block_row(w.A, block, to, k % block.rows)[e] -=
              block_row(w.A, block, p, k % block.rows)[inner] * block_row(done.csr, block, q, inner)[e];
    }
  }
}
TEAM_KERNEL(eliminate, Work w; Finished done;) { BY_SHAPE(eliminate_from, a.w.block, a.w, a.done, a.w.nodes[i], t); }

TEAM_KERNEL(split_rows, Work w; Csr to; Span *lower, *upper;) {
  const Span span = a.w.A.row[i];
  Index count = 0, ends[2];
  for (int side = LOWER; side <= UPPER; ends[side++] = count)
    EACH_BATCH (t, k, length_of(span)) {
      const Offset p = start_of(span) + k;
      const Index later = k < length_of(span) ? a.w.colour[a.w.A.col[p]] - a.w.colour[i] : 0;
      const bool keep = side == UPPER ? later > 0 : later < 0;
      const Offset to = start_of(span) + team_append(t, keep, &count);
      if (keep) a.to.col[to] = a.w.A.col[p], copy_block(a.to.val, to, a.w.A.val, p, a.w.block.rows * a.w.block.cols);
    }
  if (t.lane) return;
  a.lower[i] = span_of(start_of(span), ends[LOWER]);
  a.upper[i] = span_of(start_of(span) + ends[LOWER], count - ends[LOWER]);
  a.to.row[i] = span_of(start_of(span), count);
}

TEAM_KERNEL(copy_into_pattern, Csr from, to; Numbering old_columns, new_columns; int size;) {
  EACH_ENTRY (t, p, a.from.row[i]) {
    const Offset q =
        find_entry(a.to.col, a.to.row[i], to_local(a.new_columns, to_global(a.old_columns, a.from.col[p])));
    if (q >= 0) copy_block(a.to.val, q, a.from.val, p, a.size);
  }
}

#if HOST_PASS

Mat *mat_with_room_for_fill(Mat *A) {
  Ctx *c = A->c;
  HELD Mat *wide = mat_multiply(c, A, A, true);
  if (!wide) return NULL;
  mem_fill(c, wide->csr.val, 0, sizeof(double) * wide->extent * block_size(A));
  LAUNCH_TEAMS(c, copy_into_pattern, A->rows, mat_team(A), A->csr, wide->csr, A->halo->numbering, wide->halo->numbering,
               block_size(A));
  wide->symmetric = A->symmetric;
  mat_describe(wide);
  return mat_if_sound(c, wide);
}

/* Returns the nodes by colour, and fills `first` in nodes. */
static const Index *sort_by_colour(Scope *scope, const Index *colour, Index n, Factors *f) {
  Ctx *c = scope->c;
  Index *sorted = TEMP(*scope, Index, n), *nodes = TEMP(*scope, Index, n), *first = TEMP(*scope, Index, f->colours + 1);
  sort_pairs(c, colour, count_up(scope, n), n, sorted, nodes);
  mem_fill(c, first, 0xff, sizeof *first * (f->colours + 1));
  LAUNCH(c, find_starts, n, sorted, n, first);
  if (!(f->first = HOST_NEW(c, Index, f->colours + 1))) return NULL;
  mem_read(c, f->first, first, sizeof *first * (f->colours + 1));
  for (int k = 0; k <= f->colours; k++)
    if (f->first[k] < 0) f->first[k] = n;
  return nodes;
}

/* Collective. A's rows of one colour, with those of them that are ghosts. */
static Mat *share_rows(Mat *A, const Index *nodes, Index count) {
  Ctx *c = A->c;
  if (c->size == 1) return mat_retain(A);
  SCOPE(scope, c);
  Mat shown = *A;
  shown.csr.row = TEMP_ZEROS(scope, Span, A->rows);
  LAUNCH(c, show_rows, count, A->csr.row, nodes, shown.csr.row);
  return mat_fetch_rows(c, &shown, A->halo);
}

/* Collective. Turns F, a copy of A, into inv(E) (L + E + U). */
static void eliminate_colours(const Mat *A, Mat *F, Updates updates, Work work, const Factors *f) {
  Ctx *c = A->c;
  const Index *nodes = work.nodes;
  const int step = updates == NO_UPDATES ? f->colours : 1;
  for (int colour = 0; colour < f->colours && !agree(c); colour += step) {
    const Index count = f->first[colour + step] - f->first[colour], later = A->rows - f->first[colour + step];
    work.nodes = nodes + f->first[colour];
    LAUNCH(c, invert_pivots, count, work, A->csr, row_magnitudes(A));
    LAUNCH_TEAMS(c, finish_nodes, count, team_width(A->entries * A->block.rows, A->rows), work);
    HELD Mat *done = colour + step < f->colours ? share_rows(F, work.nodes, count) : NULL;
    work.nodes += count;
    if (done)
      LAUNCH_TEAMS(c, eliminate, later, updates == ALL_UPDATES ? team_width(A->entries * A->block.rows, A->rows) : 1,
                   work, {done->csr, done->halo->numbering, colour, updates != ALL_UPDATES});
  }
}

void factorise(Mat *A, Updates updates, Factors *f) {
  Ctx *c = A->c;
  PHASE(c, "factorise");
  SCOPE(scope, c);
  Index *colour = GHOSTED(scope, A->halo, Index);
  f->colours = colour_nodes(A, colour);
  const Index *nodes = sort_by_colour(&scope, colour, A->rows, f);
  HELD Mat *F = mat_copy(c, A);
  f->inverse = mat_block_diagonal(A), f->sides = mat_create(A->space, A->halo, A->block, A->extent);
  f->rows = NEW(c, Index, own_unknowns(A));
  f->spans[LOWER] = NEW(c, Span, A->rows), f->spans[UPPER] = NEW(c, Span, A->rows);
  if (agree(c) || !F || !f->inverse || !f->sides) return;
  const Work work = {F->csr, A->block, A->halo->numbering, colour, nodes, f->inverse->csr.val};
  eliminate_colours(A, F, updates, work, f);
  f->sides->entries = A->entries, f->sides->longest = A->longest;
  LAUNCH_TEAMS(c, split_rows, A->rows, mat_team(A), work, f->sides->csr, f->spans[LOWER], f->spans[UPPER]);
  LAUNCH(c, spread_nodes, own_unknowns(A), nodes, A->block.rows, f->rows);
  for (int k = 0; k <= f->colours; k++) f->first[k] *= A->block.rows;
}

void factors_free(Ctx *c, Factors *f) {
  mem_free(c, f->spans[UPPER]);
  mem_free(c, f->spans[LOWER]);
  mem_free(c, f->rows);
  mat_release(f->sides);
  mat_release(f->inverse);
  mem_free(c, f->first);
}

void apply_colour(const Factors *f, int colour, Part part, const Product *product) {
  Mat A = *f->sides;
  if (part != BOTH_SIDES) A.csr.row = f->spans[part];
  Operator op = op_plain(&A);
  op.listed = f->rows + f->first[colour], op.listed_count = f->first[colour + 1] - f->first[colour];
  op.listed_entries = A.entries / MAX(A.rows, 1) * op.listed_count / (part == BOTH_SIDES ? 1 : 2);
  op_apply(&op, product);
}

#endif
