/* The solve on the CPU, a slice of rows at a time, so that each loop runs in vector instructions. */
#pragma once

#define EIGHT_ONES 1, 1, 1, 1, 1, 1, 1, 1
static const Real ZEROS[SLICE_ROWS],
    ONES[SLICE_ROWS] = {EIGHT_ONES, EIGHT_ONES, EIGHT_ONES, EIGHT_ONES, EIGHT_ONES, EIGHT_ONES, EIGHT_ONES, EIGHT_ONES};
enum { SUM_LANES = 16 };

#define EACH_ROW(r) _Pragma("omp simd") for (int r = 0; r < SLICE_ROWS; r++)

/* A slice's part of an array. A missing array gets a stand-in, which spares each row a test. */
INLINE const Real *part_of(const Real *array, Offset first, const Real *otherwise) {
  return array ? array + first : otherwise;
}

typedef struct {
  double lanes[MAX_SUMS][SUM_LANES];
} LaneSums;

INLINE void add_products(double *lanes, const Real *u, const Real *v) {
  for (int r = 0; r < SLICE_ROWS; r += SUM_LANES)
#pragma omp simd
    for (int lane = 0; lane < SUM_LANES; lane++) lanes[lane] += (double)u[r + lane] * (double)v[r + lane];
}

INLINE void store_slice(Outputs out, Offset first, const Real *y, LaneSums *sums) {
  if (out.norm) add_products(sums->lanes[0], y, y);
  if (out.partner) add_products(sums->lanes[1], y, out.partner + first);
  if (out.sweep_weight)
    EACH_ROW (r) out.sweep_x[first + r] = out.sweep_factor * out.sweep_weight[first + r] * y[r];
  if (out.y)
    EACH_ROW (r) out.y[first + r] = y[r];
}

INLINE void add_lanes(const LaneSums *sums, double *sum) {
  for (int k = 0; k < MAX_SUMS; k++)
    for (int lane = 0; lane < SUM_LANES; lane++) sum[k] += sums->lanes[k][lane];
}

/* Does the whole slices among the items, and leaves the rest. */
INLINE void update_slices(Updating u, const double *times, Items *items, double *sum) {
  LaneSums sums = {{{0}}};
  for (; items->first + SLICE_ROWS <= items->end; items->first += SLICE_ROWS) {
    const Offset first = items->first;
    const Real *v[TERMS + STEPS];
    Real y[SLICE_ROWS];
    for (int k = 0; k < TERMS + STEPS; k++) v[k] = part_of(u.v[k], first, ZEROS);
    EACH_ROW (r) y[r] = sum_of_terms(times, v[0][r], v[1][r], v[2][r]);
    if (u.wide_solution)
      EACH_ROW (r) u.wide_solution[first + r] += sum_of_steps(times, v[TERMS][r], v[TERMS + 1][r]);
    if (u.solution)
      EACH_ROW (r) u.solution[first + r] += (Real)sum_of_steps(times, v[TERMS][r], v[TERMS + 1][r]);
    store_slice(u.out, first, y, &sums);
  }
  add_lanes(&sums, sum);
}

INLINE void finish_slice(Surround s, Index first, const Real *total, LaneSums *sums) {
  const Real *x = part_of(s.own || s.keep != 0 ? s.x : NULL, first, ZEROS), *b = part_of(s.b, first, ZEROS);
  const Real *own = part_of(s.own, first, ZEROS), *weight = part_of(s.weight, first, ONES);
  const Real *old = part_of(s.momentum != 0 ? s.out.y : NULL, first, ZEROS);
  Real y[SLICE_ROWS];
  EACH_ROW (r) y[r] = result_of(row_from(s, x[r], b[r], own[r], weight[r], old[r]), total[r]);
  store_slice(s.out, first, y, sums);
}

INLINE Real stored_value(const void *values, Offset slot, Precision stored) {
  if (stored == HALF) return from_half(((const uint16_t *)values)[slot]);
  return stored == SINGLE ? (Real)((const float *)values)[slot] : (Real)((const double *)values)[slot];
}

/* Four at a time, which is faster than a gather instruction or than what the compiler makes of a plain loop. */
INLINE void gather(Real *to, const Real *x, const Index *col, int run) {
  typedef Real Four __attribute__((vector_size(4 * sizeof(Real))));
  for (int r = 0; r < SLICE_ROWS; r += 4) {
    const Four four = {x[col[r] * run], x[col[r + 1] * run], x[col[r + 2] * run], x[col[r + 3] * run]};
    memcpy(to + r, &four, sizeof four);
  }
}

/* `run` is the columns of a block. The CPU has no paged slices: it gains less by their bytes than it loses by decoding.
 */
INLINE void add_slice(const Real *x, Packed A, Slice slice, Index first, Precision stored, int run, bool blocks,
                      const Real *centre, Real *total) {
  const Index *table = A.indices + (Offset)slice.indices * INDEX_UNIT;
  const Offset start = (Offset)slice.values * SLICE_ROWS;
  if (!blocks && slice.form == DIAGONALS) {
    for (Offset k = 0; k < slice.width; k++) {
      const Real *along = x + first + table[k];
      __asm__ volatile(""); /* or GCC merges two turns of this loop, and then fails to vectorise the next */
      EACH_ROW (r) total[r] += stored_value(A.values, start + k * SLICE_ROWS + r, stored) * (along[r] - centre[r]);
    }
    return;
  }
  Index node[SLICE_ROWS];
  if (blocks && slice.form == DIAGONALS)
    EACH_ROW (r) node[r] = (first + r) / A.block.rows;
  for (Offset k = 0; k < slice.width; k++) {
    const bool shifted = blocks && slice.form == DIAGONALS;
    const Index *col = shifted ? node : table + k * SLICE_ROWS;
    for (int e = 0; e < run; e++) {
      Real gathered[SLICE_ROWS];
      gather(gathered, x + (shifted ? (Offset)table[k] * run : 0) + e, col, run);
      const Offset column = start + (k * run + e) * SLICE_ROWS;
      EACH_ROW (r) total[r] += stored_value(A.values, column + r, stored) * (gathered[r] - centre[r]);
    }
  }
}

INLINE void multiply_slices(Surround s, Packed A, Precision stored, bool blocks, Items items, double *sum) {
  LaneSums sums = {{{0}}};
  EACH_ITEM (items, i) {
    const Slice slice = A.slices[i];
    const Index first = (Index)i * SLICE_ROWS;
    Real centre[SLICE_ROWS] = {0}, total[SLICE_ROWS] = {0};
    if (s.differences && first + SLICE_ROWS <= A.rows)
      EACH_ROW (r) centre[r] = s.x[first + r];
    else if (s.differences)
      memcpy(centre, s.x + first, sizeof(Real) * (A.rows - first));
    add_slice(s.x, A, slice, first, stored, blocks ? A.block.cols : 1, blocks, blocks ? ZEROS : centre, total);
    if (!slice.skipped) finish_slice(s, first, total, &sums);
    for (int r = 0; slice.skipped && r < SLICE_ROWS; r++)
      if (!(slice.skipped >> r & 1)) finish_row(s, start_row(s, first + r), first + r, total[r], sum);
  }
  add_lanes(&sums, sum);
}
