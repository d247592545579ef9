/* The inverses of a matrix's diagonal blocks. */
#pragma once

#include "core/matrix.h"

/* In place, by Gauss-Jordan with scaled pivoting. `magnitude` is the size of each row. A pivot that is rounding beside
 * it is replaced by it, so that the result is finite and does not amplify a null vector. */
INLINE void invert_block(double *a, int n, const double *magnitude) {
  uint8_t swapped[MAX_BLOCK_SIZE], origin[MAX_BLOCK_SIZE];
  for (int r = 0; r < n; r++) origin[r] = (uint8_t)r;
  for (int k = 0; k < n; k++) {
    int best = k;
    double largest = 1e-14;
    bool found = false;
    for (int r = k; r < n; r++)
      if (fabs(a[r * n + k]) > largest * magnitude[origin[r]] && magnitude[origin[r]] > 0)
        largest = fabs(a[r * n + k]) / magnitude[origin[r]], best = r, found = true;
    const double size = magnitude[origin[best]], pivot = found ? a[best * n + k] : size > 0 ? size : 1;
    swapped[k] = (uint8_t)best, origin[best] = origin[k];
    a[best * n + k] = 1;
    for (int e = 0; e < n; e++) {
      const double value = a[best * n + e] / pivot;
      a[best * n + e] = a[k * n + e], a[k * n + e] = value;
    }
    for (int r = 0; r < n; r++) {
      if (r == k) continue;
      const double factor = a[r * n + k];
      a[r * n + k] = 0;
      for (int e = 0; e < n; e++) a[r * n + e] -= factor * a[k * n + e];
    }
  }
  for (int k = n - 1; k >= 0; k--)
    for (int r = 0; r < n && swapped[k] != k; r++) {
      const double value = a[r * n + k];
      a[r * n + k] = a[r * n + swapped[k]], a[r * n + swapped[k]] = value;
    }
}

/* Block `to` becomes the inverse of the diagonal block of row i. */
INLINE void invert_diagonal_block(double *to, Csr A, int n, Index i, const double *magnitude) {
  const Offset p = find_entry(A.col, A.row[i], i);
  for (int e = 0; e < n * n; e++) to[e] = p < 0 ? 0 : A.val[p * n * n + e];
  invert_block(to, n, magnitude + (Offset)i * n);
}

C_LINKAGE_BEGIN

/* The size of the terms of each scalar row of a described matrix, beside which rounding is told from substance. */
static inline const double *row_magnitudes(const Mat *A) { return A->magnitude ? A->magnitude : A->facts.l1; }
/* With A's rows and shape of block; the values are not set. */
Mat *mat_block_diagonal(const Mat *A);
/* Of a described matrix. */
Mat *mat_inverse_diagonal(const Mat *A);

C_LINKAGE_END
