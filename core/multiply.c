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

#if HOST_PASS

Mat *mat_multiply(Ctx *c, const Mat *A, Mat *B, bool finish) {
  if (agree(c)) return NULL;
  HELD Mat *all = mat_fetch_rows(c, B, A->halo);
  if (!all) return NULL;
  Recipe recipe = {A->space, all->halo, .sorted = finish, .natural_width = (int)(B->entries / MAX(B->rows, 1))};
  HELD Mat *C = uses_cusparse(c) ? cusparse_multiply(A, all) : BUILD_ROWS(multiply_rows, &recipe, A->csr, all->csr);
  if (C) phase_bytes(c, mat_bytes(A) + mat_bytes(B) + mat_bytes(C));
  if (finish) mat_own_columns(c, C, B->halo->space);
  agree(c);
  return mat_if_sound(c, C);
}

#endif
