/* Sparse matrix times sparse matrix, by either engine. */
#include "core/cusparse_engine.h"
#include "core/row_builder.h"

ROW_BUILDER(multiply_rows, Csr A, B;) {
  Span span = a.A.row[i];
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

/* A lane makes one row of one block of C = A B, a few columns at a time. B's rows are sorted. */
TEAM_KERNEL(multiply_blocks, Csr A, B, C; Shape left, right;) {
  enum { AT_ONCE = 6 };
  const Shape result = {a.left.rows, a.right.cols};
  const Span span = a.C.row[i];
  EACH_LANE (t, k, length_of(span) * result.rows) {
    const Offset to = start_of(span) + k / result.rows;
    const Index j = a.C.col[to], r = k % result.rows;
    for (int first = 0; first < result.cols; first += AT_ONCE) {
      double sum[AT_ONCE] = {0};
      EACH_ENTRY (team_of(1), p, a.A.row[i]) {
        const Offset q = find_entry(a.B.col, a.B.row[a.A.col[p]], j);
        for (int inner = 0; q >= 0 && inner < a.left.cols; inner++) {
          const double weight = block_row(a.A, a.left, p, r)[inner], *terms = block_row(a.B, a.right, q, inner) + first;
          UNROLL
          for (int e = 0; e < AT_ONCE; e++)
            if (first + e < result.cols) sum[e] += weight * terms[e];
        }
      }
      UNROLL
      for (int e = 0; e < AT_ONCE; e++)
        if (first + e < result.cols) block_row(a.C, result, to, r)[first + e] = sum[e];
    }
  }
}

#if HOST_PASS

/* The pattern first, and then the values on it. */
static Mat *block_product(Ctx *c, const Mat *A, const Mat *B) {
  Recipe recipe = {A->space, B->halo, .sorted = true, .natural_width = mat_team(A), .pattern = true};
  HELD Mat *pattern = BUILD_ROWS(join_patterns, &recipe, A->csr, B->csr);
  Mat *C = mat_with_pattern(c, pattern, (Shape){A->block.rows, B->block.cols});
  if (C)
    LAUNCH_TEAMS(c, multiply_blocks, C->rows, team_width(3 * C->entries * C->block.rows, C->rows), A->csr, B->csr,
                 C->csr, A->block, B->block);
  return C;
}

Mat *mat_multiply(Ctx *c, const Mat *A, Mat *B, bool finish) {
  if (agree(c)) return NULL;
  HELD Mat *all = mat_fetch_rows(c, B, A->halo);
  if (!all) return NULL;
  Recipe recipe = {A->space, all->halo, .sorted = finish, .natural_width = (int)(B->entries / MAX(B->rows, 1))};
  HELD Mat *C = !is_scalar(A->block) || !is_scalar(B->block) ? block_product(c, A, all)
                : uses_cusparse(c)                           ? cusparse_multiply(A, all)
                                                             : BUILD_ROWS(multiply_rows, &recipe, A->csr, all->csr);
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
