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

/* to += weights * from. */
INLINE void add_block_product(Shape left, int columns, const double *weights, const double *from,
                              double *__restrict__ to) {
  for (int r = 0; r < left.rows; r++)
    for (int inner = 0; inner < left.cols; inner++)
      for (int e = 0; e < columns; e++)
        to[r * columns + e] += weights[r * left.cols + inner] * from[inner * columns + e];
}

/* Row i of C = A B, with B's rows sorted. A CPU adds each term to its place. On a GPU a lane keeps one row of one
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
      add_block_product(left, right.cols, block_row(f.A, left, p, 0), block_row(f.B, right, q, 0),
                        block_row(f.C, result, to, 0));
    }
  }
#else
  EACH_LANE (t, k, length_of(span) * result.rows) {
    const Offset to = start_of(span) + k / result.rows;
    const Index j = f.C.col[to], r = k % result.rows;
    double sum[MAX_BLOCK_SIZE];
    for (int e = 0; e < result.cols; e++) sum[e] = 0;
    EACH_ENTRY (team_of(1), p, inner) {
      const Offset q = find_entry(f.B.col, f.B.row[f.A.col[p]], j);
      if (q >= 0)
        add_block_product((Shape){1, left.cols}, right.cols, block_row(f.A, left, p, r), block_row(f.B, right, q, 0),
                          sum);
    }
    for (int e = 0; e < result.cols; e++) block_row(f.C, result, to, r)[e] = sum[e];
  }
#endif
}

/* The shapes of a solid's hierarchy get kernels of their own, with no loops over a block and few registers. */
#define BLOCK_PRODUCT(name, m, k, n) \
  TEAM_KERNEL(name, Factors f;) { add_block_rows((Shape){m, k}, (Shape){k, n}, a.f, i, t); }
BLOCK_PRODUCT(multiply_3_3_6, 3, 3, 6)
BLOCK_PRODUCT(multiply_6_3_6, 6, 3, 6)
BLOCK_PRODUCT(multiply_6_6_6, 6, 6, 6)
BLOCK_PRODUCT(multiply_blocks, a.f.left.rows, a.f.left.cols, a.f.right.cols)

#if HOST_PASS

/* The pattern first, and then the values on it. */
static Mat *block_product(Ctx *c, const Mat *A, const Mat *B) {
  Recipe recipe = {A->space, B->halo, .sorted = true, .natural_width = mat_team(A), .pattern = true};
  HELD Mat *pattern = BUILD_ROWS(join_patterns, &recipe, A->csr, B->csr);
  Mat *C = mat_with_pattern(c, pattern, (Shape){A->block.rows, B->block.cols});
  if (!C) return NULL;
  const int width = team_width(3 * C->entries * C->block.rows, C->rows), m = A->block.rows,
            k = B->block.cols == 6 ? A->block.cols : 0;
#define RUN(name) LAUNCH_TEAMS(c, name, C->rows, width, {A->csr, B->csr, C->csr, A->block, B->block})
  m == 3 && k == 3   ? RUN(multiply_3_3_6)
  : m == 6 && k == 3 ? RUN(multiply_6_3_6)
  : m == 6 && k == 6 ? RUN(multiply_6_6_6)
                     : RUN(multiply_blocks);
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
