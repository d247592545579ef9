/* Sparse matrix times sparse matrix, by either engine. */
#include "core/cusparse_engine.h"
#include "core/row_builder.h"

ROW_BUILDER(multiply_rows, Csr A, B; bool scattered;) {
  Span span = a.A.row[i];
#if HOST_PASS
  if (a.scattered) /* B's rows are then far apart, and a CPU would wait for each in turn */
    EACH_ENTRY (t, p, span) {
      const Offset first = start_of(a.B.row[a.A.col[p]]);
      __builtin_prefetch(a.B.col + first), __builtin_prefetch(a.B.val + first);
    }
#endif
  EACH_BATCH (t, k, length_of(span)) {
    bool mine = k < length_of(span);
    Offset p = start_of(span) + k;
    row_add_rows(t, row, a.B, mine ? a.A.val[p] : 0, mine ? a.B.row[a.A.col[p]] : 0);
  }
}

ROW_BUILDER(join_patterns, Csr A, B;) {
  EACH_ENTRY (t, p, a.A.row[i])
    EACH_ENTRY (team_of(1), q, a.B.row[a.A.col[p]]) row_mark(t, row, a.B.col[q]);
}

typedef struct {
  Csr A, B, C;
  Shape left, right;
} Factors;

/* `columns` columns of to += weights * from, where `to` has that many and `from` has `stride`. */
INLINE void add_block_product(Shape left, int columns, int stride, const double *weights, const double *from,
                              double *__restrict__ to) {
  for (int r = 0; r < left.rows; r++)
    for (int inner = 0; inner < left.cols; inner++)
      for (int e = 0; e < columns; e++)
        to[r * columns + e] += weights[r * left.cols + inner] * from[inner * stride + e];
}

/* Row i of C = A B, with B's rows sorted. A CPU adds each term to its place. On a GPU a lane keeps one column of one
 * block in registers, and searches for its terms. */
INLINE void add_block_rows(Shape left, Shape right, Factors f, Index i, Team t) {
  const Shape result = {left.rows, right.cols};
  const Span span = f.C.row[i], inner = f.A.row[i];
#if HOST_PASS
  memset(block_row(f.C, result, start_of(span), 0), 0, sizeof(double) * length_of(span) * result.rows * result.cols);
  EACH_ENTRY (t, p, inner) {
    Offset to = start_of(span);
    EACH_ENTRY (t, q, f.B.row[f.A.col[p]]) {
      to = find_entry(f.C.col, span_of(to, (Index)(start_of(span) + length_of(span) - to)), f.B.col[q]);
      add_block_product(left, right.cols, right.cols, block_row(f.A, left, p, 0), block_row(f.B, right, q, 0),
                        block_row(f.C, result, to, 0));
    }
  }
#else
  EACH_LANE (t, k, length_of(span) * result.cols) {
    const Offset to = start_of(span) + k / result.cols, end = start_of(inner) + length_of(inner);
    double sum[MAX_BLOCK_SIZE];
    for (int r = 0; r < result.rows; r++) sum[r] = 0;
    for (Offset p = start_of(inner), q = -1; p < end; p++) {
      while (p < end && (q = find_entry(f.B.col, f.B.row[f.A.col[p]], f.C.col[to])) < 0)
        p++; /* apart, to then add together */
      if (q >= 0)
        add_block_product(left, 1, right.cols, block_row(f.A, left, p, 0),
                          block_row(f.B, right, q, 0) + k % result.cols, sum);
    }
    for (int r = 0; r < result.rows; r++) block_row(f.C, result, to, r)[k % result.cols] = sum[r];
  }
#endif
}

/* The shapes of a solid's hierarchy are compiled without their loops.
 */
TEAM_KERNEL(multiply_blocks, Factors f;) {
#define IF_SHAPES(m, k, n) \
  if (a.f.left.rows == (m) && a.f.left.cols == (k) && a.f.right.cols == (n)) \
    add_block_rows((Shape){m, k}, (Shape){k, n}, a.f, i, t); \
  else
  IF_SHAPES(3, 3, 6) IF_SHAPES(6, 3, 6) IF_SHAPES(6, 6, 6) add_block_rows(a.f.left, a.f.right, a.f, i, t);
}

#if HOST_PASS

/* The pattern first, and then the values on it. */
static Mat *block_product(Ctx *c, const Mat *A, const Mat *B) {
  Recipe recipe = {A->space, B->halo, .sorted = true, .natural_width = mat_team(A), .pattern = true};
  HELD Mat *pattern = BUILD_ROWS(join_patterns, &recipe, A->csr, B->csr);
  Mat *C = mat_with_pattern(c, pattern, (Shape){A->block.rows, B->block.cols});
  if (C)
    LAUNCH_TEAMS(c, multiply_blocks, C->rows, team_width(C->entries * C->block.cols, C->rows),
                 {A->csr, B->csr, C->csr, A->block, B->block});
  return C;
}

Mat *mat_multiply(Ctx *c, const Mat *A, Mat *B, bool finish) {
  if (agree(c)) return NULL;
  HELD Mat *all = mat_fetch_rows(c, B, A->halo);
  if (!all) return NULL;
  Recipe recipe = {A->space, all->halo, .sorted = finish, .natural_width = (int)(B->entries / MAX(B->rows, 1))};
  HELD Mat *C = !is_scalar(A->block) || !is_scalar(B->block) ? block_product(c, A, all)
                : uses_cusparse(c)                           ? cusparse_multiply(A, all)
                                   : BUILD_ROWS(multiply_rows, &recipe, A->csr, all->csr, A->rows < all->rows / 2);
  if (C) phase_bytes(c, mat_bytes(A) + mat_bytes(B) + mat_bytes(C));
  if (finish) mat_own_columns(c, C, B->halo->space);
  agree(c);
  return mat_if_sound(c, C);
}

Mat *mat_triple_product(Ctx *c, const Mat *R, const Mat *A, Mat *P) {
  HELD Mat *AP = mat_multiply(c, A, P, false);
  Mat *coarse = mat_multiply(c, R, AP, true);
  if (coarse) coarse->symmetric = A->symmetric;
  return coarse;
}

#endif
