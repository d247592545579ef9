/* The packed product on the CPU: each loop runs down a column of a slice, in vector instructions. */
#pragma once

INLINE Real stored_value(const void *values, Offset slot, Precision stored) {
  if (stored == HALF) return from_half(((const uint16_t *)values)[slot]);
  return stored == SINGLE ? (Real)((const float *)values)[slot] : (Real)((const double *)values)[slot];
}

INLINE void multiply_slices(Surround s, Packed A, Precision stored, bool blocks, Items items, double *sum) {
  const int run = blocks ? A.block.cols : 1;
  EACH_ITEM (items, i) {
    const Slice slice = A.slices[i];
    const Index first = (Index)i * SLICE_ROWS, *table = A.indices + (Offset)slice.indices * INDEX_UNIT;
    const bool consecutive = !blocks && slice.form == DIAGONALS;
    Real centre[SLICE_ROWS] = {0}, total[SLICE_ROWS] = {0}, gathered[SLICE_ROWS];
    Index node[SLICE_ROWS] = {0}, col[SLICE_ROWS];
    if (s.differences) memcpy(centre, s.x + first, sizeof(Real) * MIN(SLICE_ROWS, A.rows - first));
    for (int r = 0; blocks && r < SLICE_ROWS; r++) node[r] = (first + r) / A.block.rows;
    for (Offset k = 0; k < slice.width; k++) {
      if (slice.form == PAGED) {
        const uint16_t *index = (const uint16_t *)(table + PAGES) + k * SLICE_ROWS;
        for (int r = 0; r < SLICE_ROWS; r++)
          col[r] = table[index[r] >> PAGE_BITS] + (index[r] & ((1 << PAGE_BITS) - 1));
      } else if (!consecutive) {
        for (int r = 0; r < SLICE_ROWS; r++)
          col[r] = !blocks || slice.form == WIDE ? table[k * SLICE_ROWS + r] : node[r] + table[k];
      }
      for (int e = 0; e < run; e++) {
        const Real *x = consecutive ? s.x + first + table[k] : gathered;
        const Offset column = (slice.values + k * run + e) * SLICE_ROWS;
        for (int r = 0; !consecutive && r < SLICE_ROWS; r++) gathered[r] = s.x[col[r] * run + e];
        for (int r = 0; r < SLICE_ROWS; r++)
          total[r] += stored_value(A.values, column + r, stored) * (x[r] - centre[r]);
      }
    }
    for (int r = 0; r < SLICE_ROWS; r++)
      if (!(slice.skipped >> r & 1)) finish_row(s, start_row(s, first + r), first + r, total[r], sum);
  }
}
