/* Vector updates and products for vectors of type Real. */
#include "core/kernel.h"
#include "core/solve_kernels.h"

#ifdef __CUDACC__
#define MULTIPLY_ADD(a, b, c) fma(a, b, c)
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

typedef struct {
  Real *y, *sweep_x;
  const Real *sweep_weight, *partner;
  Real sweep_factor;
  bool norm;
} Outputs;

/* Loaded early, so that all of a row's loads are in flight together. */
typedef struct {
  Real sweep_weight, partner;
} OutputTerms;

INLINE Real load_or(const Real *array, Offset i, Real otherwise) { return array ? array[i] : otherwise; }

INLINE OutputTerms load_output_terms(Outputs out, Offset i) {
  OutputTerms terms = {load_or(out.sweep_weight, i, 0), load_or(out.partner, i, 0)};
  return terms;
}

INLINE void store_outputs(Outputs out, OutputTerms terms, Offset i, Real y, double *sum) {
  if (out.y) out.y[i] = y;
  if (out.sweep_weight) out.sweep_x[i] = out.sweep_factor * terms.sweep_weight * y;
  if (out.norm) sum[0] = MULTIPLY_ADD((double)y, (double)y, sum[0]);
  if (out.partner) sum[1] = MULTIPLY_ADD((double)y, (double)terms.partner, sum[1]);
}

INLINE double value_of(Coefficient c) {
  UNROLL
  for (int k = 0; k < 2; k++)
    if (c.over[k]) c.factor *= !c.under[k] ? *c.over[k] : *c.under[k] == 0 ? 0 : *c.over[k] / *c.under[k];
  return c.factor;
}

enum { TERMS = 3, STEPS = 2 };

typedef struct {
  const Real *v[TERMS + STEPS];
  Coefficient times[TERMS + STEPS];
  double *wide_solution;
  Real *solution;
  Outputs out;
} Updating;

INLINE Real sum_of_terms(const double *times, Real u, Real v, Real w) {
  return MULTIPLY_ADD((Real)times[2], w, MULTIPLY_ADD((Real)times[1], v, (Real)times[0] * u));
}
INLINE double sum_of_steps(const double *times, Real u, Real v) {
  return MULTIPLY_ADD(times[TERMS], (double)u, times[TERMS + 1] * v);
}

/* All of a product but the matrix. */
typedef struct {
  const Real *x, *b, *weight;
  const Real *own; /* multiplies x_i: the diagonal or the row sum, where the entries leave that out */
  Real factor, keep, momentum;
  bool differences;
  Outputs out;
} Surround;

/* A row's result is base - scale * sum a_ij (x_j - centre). */
typedef struct {
  Real base, scale, centre;
  OutputTerms terms;
} RowStart;

INLINE RowStart row_from(Surround s, Real x, Real b, Real own, Real weight, Real y) {
  RowStart row = {0, s.factor * weight, s.differences ? x : 0};
  row.base = MULTIPLY_ADD(row.scale, b - own * x, MULTIPLY_ADD(s.keep, x, s.momentum * y));
  return row;
}

INLINE Real result_of(RowStart row, Real total) { return MULTIPLY_ADD(-row.scale, total, row.base); }

INLINE RowStart start_row(Surround s, Index i) {
  RowStart row = row_from(s, s.own || s.keep != 0 ? s.x[i] : 0, load_or(s.b, i, 0), load_or(s.own, i, 0),
                          load_or(s.weight, i, 1), s.momentum != 0 ? s.out.y[i] : 0);
  row.terms = load_output_terms(s.out, i);
  return row;
}

INLINE void finish_row(Surround s, RowStart row, Index i, Real total, double *sum) {
  store_outputs(s.out, row.terms, i, result_of(row, total), sum);
}

SUM_KERNEL(finish_rows, Surround s; const double *ax;) {
  EACH_ITEM (items, i) finish_row(a.s, start_row(a.s, (Index)i), (Index)i, (Real)a.ax[i], sum);
}

/* Entries are rounded as they would be in a slice, so that a symmetric matrix stays symmetric. */
INLINE Real rounded(double value, Precision stored) {
  return stored == DOUBLE   ? (Real)value
         : stored == SINGLE ? (Real)(float)value
                            : (Real)from_half(to_half((float)value));
}

typedef struct {
  Csr A;
  Shape block;
  const Index *list;
  Numbering columns;
  const Real *ghosts;
  Precision stored;
  bool magnitudes;
} Listed;

/* This lane's part of a row. A `simple` one has no ghosts, and takes its entries as they are. */
INLINE Real add_listed_row(Shape block, bool simple, const Real *own, Listed a, Index i, Real centre, Team t) {
  enum { AHEAD = HOST_PASS ? 1 : 4 };
  const Span span = a.A.row[i / block.rows];
  Real total = 0;
  for (Index first = t.lane; first < length_of(span); first += AHEAD * t.width)
    for (int e = 0; e < block.cols; e++) {
      Index col[AHEAD];
      double val[AHEAD];
      Real x[AHEAD];
      UNROLL
      for (int u = 0; u < AHEAD; u++) {
        Index k = first + u * t.width;
        col[u] = a.A.col[start_of(span) + (k < length_of(span) ? k : first)],
        val[u] = k < length_of(span) ? block_row(a.A, block, start_of(span) + k, i % block.rows)[e] : 0;
      }
      UNROLL
      for (int u = 0; u < AHEAD; u++)
        x[u] = (!simple && is_ghost(a.columns.n, col[u]) ? a.ghosts + (Offset)ghost_slot(a.columns, col[u]) * block.cols
                                                         : own + (Offset)col[u] * block.cols)[e];
      UNROLL
      for (int u = 0; u < AHEAD; u++) {
        Real term = rounded(val[u], simple ? DOUBLE : a.stored) * (x[u] - centre);
        total += !simple && a.magnitudes ? (Real)fabs((double)term) : term;
      }
    }
  return total;
}

INLINE bool is_simple(Listed a, Span span) {
  if (a.stored != DOUBLE || a.magnitudes) return false;
  return !(a.columns.lower + a.columns.upper) ||
         (HOST_PASS && !a.list && length_of(span) && a.A.col[start_of(span)] >= 0 &&
          a.A.col[start_of(span) + length_of(span) - 1] < a.columns.n);
}

INLINE void multiply_listed(Shape block, Surround s, Listed a, Items items, Team t, double *sum) {
  for (Offset item = items.first; any_team(t, item < items.end); item += items.step) {
    const Index last = (Index)MIN(item, items.end - 1), i = a.list ? a.list[last] : last;
    const RowStart row = start_row(s, i);
    Real total = is_simple(a, a.A.row[i / block.rows]) ? add_listed_row(block, true, s.x, a, i, row.centre, t)
                                                       : add_listed_row(block, false, s.x, a, i, row.centre, t);
    for (int step = t.width / 2; step; step /= 2) total += team_read(t, total, t.lane ^ step);
    if (!t.lane && item < items.end) finish_row(s, row, i, total, sum);
  }
}

SUM_KERNEL(listed_rows, Surround s; Listed A;) { multiply_listed(SCALAR, a.s, a.A, items, t, sum); }
SUM_KERNEL(listed_blocks, Surround s; Listed A;) {
  if (a.A.block.rows == 3 && a.A.block.cols == 3)
    multiply_listed((Shape){3, 3}, a.s, a.A, items, t, sum);
  else
    multiply_listed(a.A.block, a.s, a.A, items, t, sum);
}

typedef struct {
  const Slice *slices;
  const Index *indices;
  const void *values;
  Index rows;
  Shape block;
} Packed;

#ifdef __CUDACC__
#include "core/cuda/slices.cuh"
#else
#include "core/slices_cpu.h"
#endif

SUM_KERNEL(update_vectors, Updating u;) {
  double times[TERMS + STEPS];
  UNROLL
  for (int k = 0; k < TERMS + STEPS; k++) times[k] = value_of(a.u.times[k]);
  Items rest = items;
#if HOST_PASS
  update_slices(a.u, times, &rest, sum);
#endif
  EACH_ITEM (rest, i) {
    Real v[TERMS + STEPS];
    UNROLL
    for (int k = 0; k < TERMS + STEPS; k++) v[k] = load_or(a.u.v[k], i, 0);
    double wide = a.u.wide_solution ? a.u.wide_solution[i] : 0;
    Real narrow = load_or(a.u.solution, i, 0);
    OutputTerms terms = load_output_terms(a.u.out, i);
    if (a.u.wide_solution) a.u.wide_solution[i] = wide + sum_of_steps(times, v[TERMS], v[TERMS + 1]);
    if (a.u.solution) a.u.solution[i] = narrow + (Real)sum_of_steps(times, v[TERMS], v[TERMS + 1]);
    store_outputs(a.u.out, terms, i, sum_of_terms(times, v[0], v[1], v[2]), sum);
  }
}

#define SLICE_KERNEL(name, stored, blocks) \
  SUM_KERNEL(name, Surround s; Packed A;) { multiply_slices(a.s, a.A, stored, blocks, items, sum); }
SLICE_KERNEL(slices_half, HALF, false)
SLICE_KERNEL(slices_single, SINGLE, false)
SLICE_KERNEL(slices_double, DOUBLE, false)
SLICE_KERNEL(blocks_half, HALF, true)
SLICE_KERNEL(blocks_single, SINGLE, true)
SLICE_KERNEL(blocks_double, DOUBLE, true)

#if HOST_PASS

static Real *data_of(const Vec *v) { return v ? v->data : NULL; }

static Outputs outputs_of(const Vec *y, const Extras *e) {
  return (Outputs){data_of(y),          data_of(e->sweep.x),   data_of(e->sweep.weight),
                   data_of(e->partner), (Real)e->sweep.factor, e->norm2};
}

static Sums sums_of(const Extras *extras, bool add) { return (Sums){{extras->norm2, extras->dot}, add}; }

static void run_update(const Vec *like, const Update *u) {
  Updating a = {.out = outputs_of(u->y, &u->extras)};
  for (int k = 0; k < TERMS + STEPS; k++) {
    Term term = k < TERMS ? u->terms[k] : u->steps[k - TERMS];
    a.v[k] = data_of(term.v), a.times[k] = term.times;
  }
  if (u->solution && u->solution->precision == DOUBLE)
    a.wide_solution = u->solution->data;
  else
    a.solution = data_of(u->solution);
  LAUNCH_SUMS(like->c, update_vectors, vec_size(like), 1, sums_of(&u->extras, false), a);
}

static Surround surround_of(const Operator *op, const Product *p, Precision stored, bool without_diagonal) {
  bool differences = keeps_diagonal_apart(op) && stored != DOUBLE;
  const void *sums = sizeof(Real) == sizeof(double) ? (void *)op->A->facts.sum : op->narrow_sums;
  const void *own = differences ? sums : keeps_diagonal_apart(op) && without_diagonal ? op->A->facts.diagonal : NULL;
  return (Surround){p->x->data,        data_of(p->b), data_of(p->weight),          own, (Real)p->factor, (Real)p->keep,
                    (Real)p->momentum, differences,   outputs_of(p->y, &p->extras)};
}

static void run_slices(const Operator *op, const Product *p, Precision stored) {
  Ctx *c = op->A->c;
  Surround s = surround_of(op, p, stored, true);
  Packed A = {op->slices, op->indices, op->values[stored], own_unknowns(op->A), op->A->block};
  Sums out = sums_of(&p->extras, false);
#define RUN(name) LAUNCH_SUMS(c, name, op->slice_count, MAX_TEAM, out, s, A)
  if (is_scalar(A.block))
    stored == HALF ? RUN(slices_half) : stored == SINGLE ? RUN(slices_single) : RUN(slices_double);
  else
    stored == HALF ? RUN(blocks_half) : stored == SINGLE ? RUN(blocks_single) : RUN(blocks_double);
#undef RUN
}

static void run_listed(const Operator *op, const Product *p, Precision stored) {
  const Mat *A = op->A;
  const Listed rows = {A->csr, A->block, op->listed, A->halo->numbering, A->halo->ghost_values, stored, p->magnitudes};
  const int width = team_width(op->listed_entries, op->listed_count);
  const Sums out = sums_of(&p->extras, op->slice_count);
  if (is_scalar(A->block))
    LAUNCH_SUMS(A->c, listed_rows, op->listed_count, width, out, surround_of(op, p, stored, false), rows);
  else
    LAUNCH_SUMS(A->c, listed_blocks, op->listed_count, width, out, surround_of(op, p, stored, false), rows);
}

static void run_finish(const Operator *op, const Product *p, const double *ax) {
  LAUNCH_SUMS(op->A->c, finish_rows, op->A->rows, 1, sums_of(&p->extras, false), surround_of(op, p, DOUBLE, false), ax);
}

#endif
