/* The last step for a row of a prolongator: keeping its largest weights, and rounding them, without changing its sum.
 */
#pragma once

#include "core/row_builder.h"

typedef struct {
  Index most_entries; /* 0 for all */
  bool narrow;        /* round to 8 bits */
  Global first_row;
  Numbering columns;
} Truncation;

INLINE double row_largest(Team t, const Row *row) {
  double largest = 0;
  EACH_LANE (t, k, row->count) largest = MAX(largest, fabs(ROW_VAL(row, k)));
  return team_max(t, largest);
}

/* Of a closed row. */
INLINE double row_sum(Team t, const Row *row) {
  FixedSum sum = fixed_start(row_largest(t, row), row->count);
  EACH_LANE (t, k, row->count) fixed_add(&sum, ROW_VAL(row, k));
  return fixed_total(t, sum);
}

/* Orders entries by their magnitude to 20 bits, and near ties by a hash of their place, which favours no direction. */
INLINE uint64_t importance(const Row *row, Index k, uint32_t salt, Numbering columns) {
  return bits_of(fabs(ROW_VAL(row, k))) >> 32 << 32 |
         (uint32_t)(((uint32_t)to_global(columns, ROW_COL(row, k)) ^ salt) * 0x9e3779b1U);
}

INLINE uint64_t next_in_importance(Team t, const Row *row, uint64_t below, uint32_t salt, Numbering columns) {
  uint64_t next = 0;
  EACH_LANE (t, k, row->count) {
    uint64_t key = importance(row, k, salt, columns);
    if (key < below && key > next) next = key;
  }
  return team_max_integer(t, next);
}

/* Multiples of 2^-8 of the largest weight are exact in HALF. What rounding takes from the sum goes to that weight. */
INLINE void round_weights(Team t, Row *row, double sum, uint32_t salt, Numbering columns) {
  const uint64_t top = next_in_importance(t, row, UINT64_MAX, salt, columns);
  const int exponent = exponent_of(real_of(top) * (1 + 1. / 64)) - 7;
  const double unit = power_of_two(MIN(exponent, 0)), units = power_of_two(-MIN(exponent, 0));
  Index largest = -1;
  double missing = 0; /* whole numbers, so their sum has no order */
  EACH_LANE (t, k, row->count) {
    if (importance(row, k, salt, columns) == top) largest = k;
    double whole = rint(ROW_VAL(row, k) * units);
    missing -= whole, ROW_VAL(row, k) = whole * unit;
  }
  missing = team_sum(t, missing) + rint(sum * units);
  if (largest >= 0) ROW_VAL(row, largest) += missing * unit;
}

/* Scales a closed row, whose entries add up to `sum`, and truncates it. */
INLINE void finish_weights(Team t, Row *row, Index i, double sum, double scale, Truncation how) {
  const uint32_t salt = hash32((uint32_t)(how.first_row + i));
  double kept = sum;
  const bool too_long = how.most_entries && row->count > how.most_entries;
  if (any_team(t, too_long)) { /* this changes nothing in the other teams' rows */
    uint64_t least = UINT64_MAX;
    for (Index taken = 0; taken < how.most_entries; taken++)
      least = next_in_importance(t, row, least, salt, how.columns);
    EACH_LANE (t, k, row->count)
      if (importance(row, k, salt, how.columns) < least) ROW_COL(row, k) = NO_COLUMN;
    row_compact(t, row, row->count);
    row->count = MIN(row->count, how.most_entries);
    kept = row_sum(t, row);
  }
  const double factor = kept != sum && sum / kept > 0 ? scale * (sum / kept) : scale;
  if (exponent_of(factor) > 1023) row->count = 0;
  EACH_LANE (t, k, row->count) ROW_VAL(row, k) *= factor;
  if (how.narrow) round_weights(t, row, kept * factor, salt, how.columns);
  EACH_LANE (t, k, row->count)
    if (ROW_VAL(row, k) == 0) ROW_COL(row, k) = NO_COLUMN;
  row_compact(t, row, row->count);
}
