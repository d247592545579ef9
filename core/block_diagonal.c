#include "core/block_diagonal.h"

#include "core/kernel.h"

KERNEL(lay_out_diagonal, Csr D;) { a.D.row[i] = span_of(i, 1), a.D.col[i] = (Index)i; }

KERNEL(invert_diagonal, Csr A; int size; const double *magnitude; double *inverse;) {
  invert_diagonal_block(a.inverse + i * a.size * a.size, a.A, a.size, (Index)i, a.magnitude);
}

#if HOST_PASS

Mat *mat_block_diagonal(const Mat *A) {
  Halo *no_ghosts = halo_create(A->space, NULL, 0);
  Mat *D = no_ghosts ? mat_create(A->space, no_ghosts, A->block, A->rows) : NULL;
  halo_release(no_ghosts);
  if (!D) return NULL;
  D->entries = A->rows, D->longest = 1;
  LAUNCH(A->c, lay_out_diagonal, A->rows, D->csr);
  return D;
}

Mat *mat_inverse_diagonal(const Mat *A) {
  Mat *D = mat_block_diagonal(A);
  if (D) LAUNCH(A->c, invert_diagonal, A->rows, A->csr, A->block.rows, row_magnitudes(A), D->csr.val);
  return D;
}

#endif
