/* Passes that read a matrix and sum it up. All sums are integers, so the partition does not show in them. */
#include "core/kernel.h"
#include "core/matrix.h"

enum {
  SKEW,
  ENTRIES,
  SPREAD,
  SUM_SHARE,
  LIKE_SUM_SHARE,
  DESCRIBE_SUMS,
  LONGEST = DESCRIBE_SUMS,
  ZERO_DIAGONAL,
  SMALLEST,
  LARGEST,
  LARGEST_SPREAD,
  TRAITS
};
enum { POSITIVE = TRAITS, NEGATIVE, ROW_SUM, INEXACT, FAINT, UNTIDY, DESCRIBE_TALLIES };
enum { FAINT_FROM = 21, FAINT_TO = 43 }; /* in powers of two below the largest entry; anything less is rounding */
enum { SPREAD_UNIT = 256, SPREAD_CAP = 1 << 20, EXPONENT_BIAS = 2048 };

INLINE void keep_larger(uint64_t *tally, uint64_t value) { *tally = MAX(*tally, value); }

/* In the manner of bfloat16: the range of a float, and 8 bits of significand. */
INLINE bool fits_half(double value) { return !(bits_of(value) & ((1ULL << 45) - 1)); }

/* An entry and its exact mirror image cancel. */
INLINE uint64_t signed_hash(uint64_t row, uint64_t column, double value) {
  uint64_t pair = hash64(bits_of(value) + MIN(row, column) * 0x9e3779b97f4a7c15ULL + MAX(row, column));
  return column == row || value == 0 ? 0 : column < row ? pair : -pair;
}

typedef struct {
  Csr A;
  Shape block;
  Numbering numbering;
  double *diagonal, *sum, *l1;
} Described;

INLINE void describe_row(Shape block, Described a, Index i, Team t, uint64_t *tally) {
  const Index node = i / block.rows, within = i % block.rows, size = block.rows;
  const Span span = a.A.row[node];
  const Global row = a.numbering.first * size + i;
  double largest = 0, diagonal = 0;
  EACH_ENTRY (t, p, span) {
    const Index j = a.A.col[p];
    tally[UNTIDY] |= p > start_of(span) && a.A.col[p - 1] >= j;
    for (int e = 0; e < size; e++) {
      const double value = block_row(a.A, block, p, within)[e];
      largest = MAX(largest, fabs(value));
      if (j == node && e == within) diagonal = value;
      tally[INEXACT] |= (j != node || size > 1) && !fits_half(value);
      tally[SKEW] += signed_hash(row, to_global(a.numbering, j) * size + e, value);
    }
  }
  largest = team_max(t, largest);
  FixedSum fixed_sum = fixed_start(largest, length_of(span) * size), fixed_l1 = fixed_sum, fixed_like = fixed_sum;
  EACH_ENTRY (t, p, span)
    for (int e = 0; e < size; e++) {
      int64_t term = nearest_integer(block_row(a.A, block, p, within)[e] * power_of_two(fixed_sum.shift));
      fixed_sum.total += (uint64_t)term, fixed_l1.total += (uint64_t)(term < 0 ? -term : term);
      const unsigned below = (unsigned)(exponent_of(largest) - exponent_of(block_row(a.A, block, p, within)[e]));
      tally[FAINT] |= below - FAINT_FROM < FAINT_TO - FAINT_FROM;
      if (e == within) fixed_like.total += (uint64_t)term;
    }
  double sum = fixed_total(t, fixed_sum), l1 = fixed_total(t, fixed_l1),
         like = size > 1 ? fixed_total(t, fixed_like) : 0;
  diagonal = team_sum(t, diagonal); /* one term at most */
  if (t.lane) return;
  a.diagonal[i] = diagonal, a.sum[i] = sum, a.l1[i] = l1;
  uint64_t spread = l1 >= SPREAD_CAP * fabs(diagonal) ? (uint64_t)SPREAD_CAP * SPREAD_UNIT
                                                      : (uint64_t)(SPREAD_UNIT * (l1 / fabs(diagonal)));
  tally[ENTRIES] += (uint64_t)length_of(span) * size;
  tally[POSITIVE] |= diagonal > 0, tally[NEGATIVE] |= diagonal < 0;
  tally[ROW_SUM] |= !sums_to_zero(sum, l1);
  keep_larger(&tally[LONGEST], (uint64_t)length_of(span) * size);
  if (diagonal == 0) keep_larger(&tally[ZERO_DIAGONAL], INT64_MAX - row);
  if (l1 == 0) return;
  tally[SPREAD] += spread;
  if (size > 1) {
    tally[SUM_SHARE] += (uint64_t)(SPREAD_UNIT * fabs(sum) / l1);
    tally[LIKE_SUM_SHARE] += (uint64_t)(SPREAD_UNIT * fabs(like) / l1);
  }
  keep_larger(&tally[LARGEST_SPREAD], spread);
  keep_larger(&tally[SMALLEST], EXPONENT_BIAS - exponent_of(l1));
  keep_larger(&tally[LARGEST], EXPONENT_BIAS + exponent_of(l1));
}

TALLY_KERNEL(describe_rows, DESCRIBE_SUMS, DESCRIBE_TALLIES - DESCRIBE_SUMS, Described d;) {
  describe_row(SCALAR, a.d, i, t, tally);
}
TALLY_KERNEL(describe_blocks, DESCRIBE_SUMS, DESCRIBE_TALLIES - DESCRIBE_SUMS, Described d;) {
  describe_row(a.d.block, a.d, i, t, tally);
}

/* The sum of a_ij w_ij, with hashed weights w_ij = -w_ji and each pair scaled to its rows. `l1` is ghosted. */
enum { SKEW_BITS = 56 };
INLINE void add_skew(Shape block, Described a, Index i, Team t, uint64_t *tally) {
  const uint64_t g = a.numbering.first * block.rows + i;
  EACH_ENTRY (t, p, a.A.row[i / block.rows])
    for (int e = 0; e < block.cols; e++) {
      const double value = block_row(a.A, block, p, i % block.rows)[e];
      const Index j = a.A.col[p] * block.cols + e;
      if (j == i || value == 0) continue;
      uint64_t h = to_global(a.numbering, a.A.col[p]) * block.cols + e;
      double weight = 1 + (double)(hash32((uint32_t)MIN(g, h) * 0x9e3779b1U + (uint32_t)MAX(g, h)) >> 8) / (1 << 24);
      tally[0] += (uint64_t)nearest_integer((j < i ? weight : -weight) * (value / MAX(a.l1[i], a.l1[j])) *
                                            power_of_two(SKEW_BITS));
    }
}
TALLY_KERNEL(measure_skew, 1, 0, Described d;) { BY_SHAPE(add_skew, a.d.block, a.d, i, t, tally); }

TALLY_KERNEL(hash_entries, 1, 0, Csr A; Global first; Numbering columns; int size;) {
  EACH_ENTRY (t, p, a.A.row[i]) {
    uint64_t hash = hash64(hash64(a.first + i + 1) + to_global(a.columns, a.A.col[p]));
    for (int e = 0; e < a.size; e++) hash = hash64(hash ^ bits_of(a.A.val[p * a.size + e]));
    tally[0] += hash;
  }
}

#if HOST_PASS

int mat_describe(Mat *A) {
  Ctx *c = A->c;
  const Index rows = own_unknowns(A);
  PHASE(c, "describe");
  phase_bytes(c, mat_bytes(A) + 24. * rows);
  SCOPE(scope, c);
  Facts *f = &A->facts;
  if (!f->diagonal) *f = (Facts){NEW(c, double, rows), NEW(c, double, rows), NEW(c, double, rows)};
  uint64_t *tally = TEMP_ZEROS(scope, uint64_t, DESCRIBE_TALLIES);
  int64_t total[DESCRIBE_TALLIES];
  const Described described = {A->csr, A->block, A->halo->numbering, f->diagonal, f->sum, f->l1};
  if (is_scalar(A->block))
    LAUNCH_TALLY(c, describe_rows, rows, mat_team(A), tally, described);
  else
    LAUNCH_TALLY(c, describe_blocks, rows, mat_team(A), tally, described);
  if (tally_over_ranks(c, tally, DESCRIBE_SUMS, DESCRIBE_TALLIES - DESCRIBE_SUMS, total)) return c->error.code;
  f->entries = total[ENTRIES], f->longest_row = total[LONGEST];
  f->zero_diagonal_row = total[ZERO_DIAGONAL] ? INT64_MAX - total[ZERO_DIAGONAL] : -1;
  f->smallest_exponent = total[SMALLEST] ? (int)(EXPONENT_BIAS - total[SMALLEST]) : 0;
  f->largest_exponent = total[LARGEST] ? (int)(total[LARGEST] - EXPONENT_BIAS) : 0;
  f->mean_spread = (double)total[SPREAD] / SPREAD_UNIT / (double)MAX(all_unknowns(A), 1);
  f->largest_spread = (double)total[LARGEST_SPREAD] / SPREAD_UNIT;
  f->one_field = total[LIKE_SUM_SHARE] > 2 * total[SUM_SHARE] + all_unknowns(A) * SPREAD_UNIT / 20;
  f->both_signs = total[POSITIVE] && total[NEGATIVE], f->negative = !total[POSITIVE] && total[NEGATIVE];
  f->zero_row_sums = !total[ROW_SUM];
  f->untidy = total[UNTIDY], f->exactly_symmetric = !total[SKEW];
  f->faint_entries = total[FAINT];
  f->exact_in_half = !total[INEXACT];
  return 0;
}

bool mat_is_symmetric(const Mat *A) {
  Ctx *c = A->c;
  if (A->facts.exactly_symmetric) return true;
  PHASE(c, "symmetry");
  phase_bytes(c, mat_bytes(A) + 8. * A->rows);
  SCOPE(scope, c);
  uint64_t *tally = TEMP_ZEROS(scope, uint64_t, 1);
  double *l1 = (double *)with_ghosts(&scope, A->halo, A->facts.l1, column_bytes(A));
  LAUNCH_TALLY(c, measure_skew, own_unknowns(A), mat_team(A), tally, {A->csr, A->block, A->halo->numbering, .l1 = l1});
  int64_t skew;
  tally_over_ranks(c, tally, 1, 0, &skew);
  return fabs(ldexp((double)skew, -SKEW_BITS)) <= 1e-13 * sqrt((double)A->facts.entries);
}

uint64_t mat_checksum(const Mat *A) {
  SCOPE(scope, A->c);
  uint64_t *tally = TEMP_ZEROS(scope, uint64_t, 1);
  LAUNCH_TALLY(A->c, hash_entries, A->rows, mat_team(A), tally, A->csr, A->space->first, A->halo->numbering,
               block_size(A));
  int64_t sum;
  tally_over_ranks(A->c, tally, 1, 0, &sum);
  return (uint64_t)sum;
}

#endif
