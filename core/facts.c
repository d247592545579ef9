/* Passes that read a matrix and sum it up. All sums are integers, so the partition does not show in them. */
#include "core/kernel.h"
#include "core/matrix.h"

enum {
  SKEW,
  ENTRIES,
  SPREAD,
  DESCRIBE_SUMS,
  LONGEST = DESCRIBE_SUMS,
  ZERO_DIAGONAL,
  SMALLEST,
  LARGEST,
  LARGEST_SPREAD,
  TRAITS
};
enum { POSITIVE = TRAITS, NEGATIVE, ROW_SUM, INEXACT, UNTIDY, DESCRIBE_TALLIES };
enum { SPREAD_UNIT = 256, SPREAD_CAP = 1 << 20, EXPONENT_BIAS = 2048 };

INLINE void keep_larger(uint64_t *tally, uint64_t value) { *tally = MAX(*tally, value); }

/* In the manner of bfloat16: the range of a float, and 8 bits of significand. */
INLINE bool fits_half(double value) { return !(bits_of(value) & ((1ULL << 45) - 1)); }

/* An entry and its exact mirror image cancel. */
INLINE uint64_t signed_hash(uint64_t row, uint64_t column, double value) {
  uint64_t pair = hash64(bits_of(value) + MIN(row, column) * 0x9e3779b97f4a7c15ULL + MAX(row, column));
  return column == row || value == 0 ? 0 : column < row ? pair : -pair;
}

TALLY_KERNEL(describe_rows, DESCRIBE_SUMS, DESCRIBE_TALLIES - DESCRIBE_SUMS, Csr A; Numbering numbering;
             double *diagonal, *sum, *l1;) {
  const Span span = a.A.row[i];
  double largest = 0, diagonal = 0;
  EACH_ENTRY (t, p, span) {
    const Index j = a.A.col[p];
    const double value = a.A.val[p];
    largest = MAX(largest, fabs(value));
    if (j == i) diagonal = value;
    tally[INEXACT] |= j != i && !fits_half(value);
    tally[UNTIDY] |= p > start_of(span) && a.A.col[p - 1] >= j;
    tally[SKEW] += signed_hash(a.numbering.first + i, to_global(a.numbering, j), value);
  }
  FixedSum fixed_sum = fixed_start(team_max(t, largest), length_of(span)), fixed_l1 = fixed_sum;
  EACH_ENTRY (t, p, span) {
    int64_t term = nearest_integer(a.A.val[p] * power_of_two(fixed_sum.shift));
    fixed_sum.total += (uint64_t)term, fixed_l1.total += (uint64_t)(term < 0 ? -term : term);
  }
  double sum = fixed_total(t, fixed_sum), l1 = fixed_total(t, fixed_l1);
  diagonal = team_sum(t, diagonal); /* one term at most */
  if (t.lane) return;
  a.diagonal[i] = diagonal, a.sum[i] = sum, a.l1[i] = l1;
  uint64_t spread = l1 >= SPREAD_CAP * fabs(diagonal) ? (uint64_t)SPREAD_CAP * SPREAD_UNIT
                                                      : (uint64_t)(SPREAD_UNIT * (l1 / fabs(diagonal)));
  tally[ENTRIES] += length_of(span);
  tally[POSITIVE] |= diagonal > 0, tally[NEGATIVE] |= diagonal<0, tally[ROW_SUM] |= fabs(sum)> 1e-14 * l1;
  keep_larger(&tally[LONGEST], length_of(span));
  if (diagonal == 0) keep_larger(&tally[ZERO_DIAGONAL], INT64_MAX - (a.numbering.first + i));
  if (l1 == 0) return;
  tally[SPREAD] += spread;
  keep_larger(&tally[LARGEST_SPREAD], spread);
  keep_larger(&tally[SMALLEST], EXPONENT_BIAS - exponent_of(l1));
  keep_larger(&tally[LARGEST], EXPONENT_BIAS + exponent_of(l1));
}

/* The sum of a_ij w_ij, with hashed weights w_ij = -w_ji and each pair scaled to its rows. */
enum { SKEW_BITS = 56 };
TALLY_KERNEL(measure_skew, 1, 0, Csr A; Numbering numbering; const double *l1;) {
  EACH_ENTRY (t, p, a.A.row[i]) {
    Index j = a.A.col[p];
    if (j == i || a.A.val[p] == 0) continue;
    uint64_t g = a.numbering.first + i, h = to_global(a.numbering, j);
    double weight = 1 + (double)(hash32((uint32_t)MIN(g, h) * 0x9e3779b1U + (uint32_t)MAX(g, h)) >> 8) / (1 << 24);
    tally[0] += (uint64_t)nearest_integer((j < i ? weight : -weight) * (a.A.val[p] / MAX(a.l1[i], a.l1[j])) *
                                          power_of_two(SKEW_BITS));
  }
}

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
  PHASE(c, "describe");
  phase_bytes(c, mat_bytes(A) + 24. * A->rows);
  SCOPE(scope, c);
  Facts *f = &A->facts;
  if (!f->diagonal) *f = (Facts){NEW(c, double, A->rows), NEW(c, double, A->rows), NEW(c, double, A->rows)};
  uint64_t *tally = TEMP_ZEROS(scope, uint64_t, DESCRIBE_TALLIES);
  int64_t total[DESCRIBE_TALLIES];
  LAUNCH_TALLY(c, describe_rows, A->rows, mat_team(A), tally, A->csr, A->halo->numbering, f->diagonal, f->sum, f->l1);
  if (tally_over_ranks(c, tally, DESCRIBE_SUMS, DESCRIBE_TALLIES - DESCRIBE_SUMS, total)) return c->error.code;
  f->entries = total[ENTRIES], f->longest_row = total[LONGEST];
  f->zero_diagonal_row = total[ZERO_DIAGONAL] ? INT64_MAX - total[ZERO_DIAGONAL] : -1;
  f->smallest_exponent = total[SMALLEST] ? (int)(EXPONENT_BIAS - total[SMALLEST]) : 0;
  f->largest_exponent = total[LARGEST] ? (int)(total[LARGEST] - EXPONENT_BIAS) : 0;
  f->mean_spread = (double)total[SPREAD] / SPREAD_UNIT / (double)MAX(A->space->total, 1);
  f->largest_spread = (double)total[LARGEST_SPREAD] / SPREAD_UNIT;
  f->both_signs = total[POSITIVE] && total[NEGATIVE];
  f->zero_row_sums = !total[ROW_SUM];
  f->untidy = total[UNTIDY], f->exactly_symmetric = !total[SKEW];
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
  double *l1 = A->facts.l1;
  if (c->size > 1) {
    mem_copy(c, l1 = GHOSTED(scope, A->halo, double), A->facts.l1, sizeof *l1 * A->rows);
    halo_exchange(A->halo, l1, sizeof *l1);
  }
  LAUNCH_TALLY(c, measure_skew, A->rows, mat_team(A), tally, A->csr, A->halo->numbering, l1);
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
