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

/* Which entries of a row stay, by their importance. */
typedef struct {
  uint32_t salt;
  uint64_t top, least;
  double sum, kept; /* of all entries, and of those that stay */
} Choice;

/* Orders entries by their magnitude to 20 bits, and near ties by a hash of their place, which favours no direction. */
INLINE uint64_t importance(const Row *row, Index k, uint32_t salt, Numbering columns) {
  uint32_t place = (uint32_t)to_global(columns, ROW_COL(row, k));
  return (bits_of(ROW_VAL(row, k)) & 0x7fffffff00000000ULL) | (uint32_t)((place ^ salt) * 0x9e3779b1U);
}

/* The two most important entries below a bound; zero where there are fewer. */
INLINE void next_two(Team t, const Row *row, uint64_t below, uint32_t salt, Numbering columns, uint64_t *first,
                     uint64_t *second) {
  uint64_t one = 0, two = 0;
  EACH_LANE (t, k, row->count) {
    uint64_t key = importance(row, k, salt, columns);
    key &= -(uint64_t)(key < below);
    two = MAX(two, MIN(key, one)), one = MAX(key, one);
  }
  *first = team_max_integer(t, one);
  *second = team_max_integer(t, one == *first ? two : one);
}

/* Closes row i, and chooses. */
INLINE Choice choose_weights(Team t, Row *row, Index i, Truncation how) {
  row_close(t, row);
  Choice choice = {hash32((uint32_t)(how.first_row + i))};
  uint64_t first, second;
  next_two(t, row, UINT64_MAX, choice.salt, how.columns, &first, &second);
  choice.top = first;
  const bool too_long = how.most_entries && row->count > how.most_entries;
  if (any_team(t, too_long))
    for (Index ranked = 2; ranked < how.most_entries; ranked += 2)
      next_two(t, row, second, choice.salt, how.columns, &first, &second);
  choice.least = !too_long ? 0 : how.most_entries % 2 ? first : second;
  FixedSum sum = fixed_start(real_of(choice.top), row->count), kept = sum;
  EACH_LANE (t, k, row->count) {
    uint64_t term = (uint64_t)nearest_integer(ROW_VAL(row, k) * power_of_two(sum.shift));
    sum.total += term, kept.total += importance(row, k, choice.salt, how.columns) >= choice.least ? term : 0;
  }
  choice.sum = fixed_total(t, sum), choice.kept = fixed_total(t, kept);
  return choice;
}

/* Leaves the chosen entries, with the sum scale * choice.sum. Narrow weights become multiples of 2^-8 of the largest,
 * which are exact in HALF; what rounding takes from the sum goes to that one. */
INLINE void finish_weights(Team t, Row *row, Choice choice, double scale, Truncation how) {
  const double ratio = choice.sum / choice.kept, factor = ratio > 0 ? scale * ratio : scale;
  const int exponent = MIN(exponent_of(real_of(choice.top) * factor * (1 + 1. / 64)) - 7, 0);
  const double unit = power_of_two(exponent), in_units = how.narrow ? factor * power_of_two(-exponent) : factor;
  if (exponent_of(in_units) > 1023) row->count = 0;
  Index largest = -1;
  double rounded = 0; /* whole numbers, so their sum has no order */
  EACH_LANE (t, k, row->count) {
    const uint64_t key = importance(row, k, choice.salt, how.columns);
    double weight = value_if(key >= choice.least, ROW_VAL(row, k) * in_units);
    if (how.narrow) rounded += weight = rint(weight), weight *= unit;
    largest = key == choice.top ? k : largest;
    ROW_VAL(row, k) = weight;
    ROW_COL(row, k) = weight == 0 ? NO_COLUMN : ROW_COL(row, k);
  }
  if (how.narrow) rounded = team_sum(t, rounded);
  if (how.narrow && largest >= 0) ROW_VAL(row, largest) += (rint(choice.kept * in_units) - rounded) * unit;
  row_compact(t, row, row->count);
  if (how.most_entries) row->count = MIN(row->count, how.most_entries); /* columns 2^32 apart can tie */
}
