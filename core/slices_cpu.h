/* The packed product on the CPU: each loop runs down a column of a slice, in vector instructions. */
#pragma once

INLINE Real stored_value(const void *values, Offset slot, Precision stored) {
  if (stored == HALF) return from_half(((const uint16_t *)values)[slot]);
  return stored == SINGLE ? (Real)((const float *)values)[slot] : (Real)((const double *)values)[slot];
}

INLINE void multiply_slices(Surround s, Packed A, Precision stored, Items items, double *sum) {
  EACH_ITEM (items, i) {
    const Slice slice = A.slices[i];
    const Index first = (Index)i * SLICE_ROWS, *table = A.indices + (Offset)slice.indices * INDEX_UNIT;
    Real centre[SLICE_ROWS] = {0}, total[SLICE_ROWS] = {0}, gathered[SLICE_ROWS];
    if (s.differences) memcpy(centre, s.x + first, sizeof(Real) * MIN(SLICE_ROWS, A.rows - first));
    for (Offset k = 0; k < slice.width; k++) {
      const Real *x = gathered;
      if (slice.form == DIAGONALS) {
        x = s.x + first + table[k];
      } else if (slice.form == PAGED) {
        const uint16_t *index = (const uint16_t *)(table + PAGES) + k * SLICE_ROWS;
        for (int r = 0; r < SLICE_ROWS; r++)
          gathered[r] = s.x[table[index[r] >> PAGE_BITS] + (index[r] & ((1 << PAGE_BITS) - 1))];
      } else {
        for (int r = 0; r < SLICE_ROWS; r++) gathered[r] = s.x[table[k * SLICE_ROWS + r]];
      }
      for (int r = 0; r < SLICE_ROWS; r++)
        total[r] += stored_value(A.values, (slice.values + k) * SLICE_ROWS + r, stored) * (x[r] - centre[r]);
    }
    for (int r = 0; r < SLICE_ROWS; r++)
      if (!(slice.skipped >> r & 1)) finish_row(s, start_row(s, first + r), first + r, total[r], sum);
  }
}
