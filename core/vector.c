#include "core/vector.h"

#include "core/kernel.h"
#include "core/matrix.h"
#include "core/solve_kernels.h"

KERNEL(copy_scaled, Vec to, from; double factor;) { vec_set(a.to, i, a.factor * vec_get(a.from, i)); }
KERNEL(interleave, Vec to; const double *from;) {
  vec_set(a.to, i, a.from[i % a.to.columns * a.to.rows + i / a.to.columns]);
}
KERNEL(take_column, Vec to, from; int column;) { vec_set(a.to, i, vec_get(a.from, i * a.from.columns + a.column)); }
KERNEL(shift_all, Vec v; double amount;) { vec_set(a.v, i, vec_get(a.v, i) + a.amount); }
KERNEL(fill_hashed, Vec v; Global first;) { vec_set(a.v, i, (double)(hash64(a.first + i + 1) >> 40) / (1 << 23) - 1); }

/* The bits of a magnitude order it like an integer, with infinity and NaN on top. */
TALLY_KERNEL(find_largest, 0, 2, Vec v; Global first;) {
  double value = vec_get(a.v, i);
  tally[0] = MAX(tally[0], bits_of(value) << 1 >> 1);
  if (exponent_of(value) > 1023) tally[1] = MAX(tally[1], (uint64_t)(INT64_MAX - (a.first + i / a.v.columns)));
}

SUM_KERNEL(add_powers, Vec v; double scale;) {
  EACH_ITEM (items, i) {
    double value = a.scale * vec_get(a.v, i);
    sum[0] += fabs(value), sum[1] += value * value;
  }
}

#if HOST_PASS

Vec vec_create(Ctx *c, Index rows, Precision precision) {
  return (Vec){c, mem_alloc(c, (size_t)rows * bytes_of(precision)), rows, 1, precision};
}

Vec vec_create_wide(Ctx *c, Index rows, int columns) {
  return (Vec){c, NEW(c, double, (Offset)rows *columns), rows, columns, DOUBLE};
}

void vec_free(Vec *v) {
  if (v->c) mem_free(v->c, v->data);
  v->data = NULL;
}

void vec_swap(Vec *a, Vec *b) {
  void *data = a->data;
  a->data = b->data, b->data = data;
}

void vec_zero(Vec *v) { mem_fill(v->c, v->data, 0, vec_bytes(v)); }
void vec_interleave(Vec *to, const double *columns) { LAUNCH(to->c, interleave, vec_size(to), *to, columns); }
void vec_column(Vec *to, const Vec *from, int column) { LAUNCH(to->c, take_column, to->rows, *to, *from, column); }
void vec_hashed(Vec *v, Global first) { LAUNCH(v->c, fill_hashed, vec_size(v), *v, first * v->columns); }
void vec_shift(Vec *v, double amount) { LAUNCH(v->c, shift_all, vec_size(v), *v, amount); }

void vec_copy(Vec *to, const Vec *from, double factor) {
  phase_bytes(to->c, (double)(vec_bytes(to) + vec_bytes(from)));
  if (factor == 1 && to->precision == from->precision)
    mem_copy(to->c, to->data, from->data, vec_bytes(to));
  else
    LAUNCH(to->c, copy_scaled, vec_size(to), *to, *from, factor);
}

/* Collective. The sum of the magnitudes, and the root of the sum of their squares. */
static void add_up(const Vec *v, double largest, double *sum, double *l2) {
  Ctx *c = v->c;
  SCOPE(scope, c);
  double scale = power_of_two(-exponent_of(largest)), totals[2], *sums = TEMP(scope, double, 2);
  if (sums) LAUNCH_SUMS(c, add_powers, vec_size(v), 1, ((Sums){{sums, sums + 1}}), *v, scale);
  mem_read(c, totals, sums, sizeof totals);
  reduce_reals(c, REDUCE_SUM, totals, 2);
  *sum = totals[0] / scale, *l2 = sqrt(totals[1]) / scale;
}

Norms vec_norms(const Vec *v, Global first) {
  SCOPE(scope, v->c);
  phase_bytes(v->c, (double)vec_bytes(v));
  uint64_t *tally = TEMP_ZEROS(scope, uint64_t, 2);
  int64_t found[2];
  LAUNCH_TALLY(v->c, find_largest, vec_size(v), 1, tally, *v, first);
  tally_over_ranks(v->c, tally, 0, 2, found);
  if (found[1]) return (Norms){NAN, NAN, NAN, INT64_MAX - found[1]};
  Norms norms = {.largest = real_of(found[0]), .bad_row = -1};
  add_up(v, norms.largest, &norms.l1, &norms.l2);
  return norms;
}

void sum_extras_over_ranks(Ctx *c, const Extras *extras) {
  double *scalars[] = {extras->norm2, extras->dot}, values[2] = {0};
  if (c->size == 1 || (!extras->norm2 && !extras->dot)) return;
  for (int k = 0; k < 2; k++)
    if (scalars[k]) mem_read(c, &values[k], scalars[k], sizeof(double));
  reduce_reals(c, REDUCE_SUM, values, 2);
  for (int k = 0; k < 2; k++)
    if (scalars[k]) mem_copy(c, scalars[k], &values[k], sizeof(double));
}

void vec_update(const Update *update) {
  const Vec *like = update->terms[0].v ? update->terms[0].v : update->steps[0].v;
  if (!like) return;
  const Vec *read[] = {update->terms[0].v, update->terms[1].v,     update->terms[2].v,          update->steps[0].v,
                       update->steps[1].v, update->extras.partner, update->extras.sweep.weight, update->solution};
  const Vec *written[] = {update->y, update->solution, update->extras.sweep.weight};
  count_vector_bytes(like->c, read, LENGTH(read));
  count_vector_bytes(like->c, written, LENGTH(written));
  solve_kernels(like->precision)->update(like, update);
  sum_extras_over_ranks(like->c, &update->extras);
}

void vec_dot(const Vec *a, const Vec *b, double *dot) {
  vec_update(&(Update){.terms = {{a, {1}}}, .extras = {.dot = dot, .partner = b}});
}
void vec_first_sweep(FirstSweep sweep, const Vec *b) { vec_update(&(Update){.terms = {{b, {1}}}, .extras = {sweep}}); }

void count_vector_bytes(Ctx *c, const Vec *const *vectors, size_t count) {
  for (size_t k = 0; c->profile && k < count; k++) {
    bool repeat = false;
    for (size_t earlier = 0; earlier < k; earlier++) repeat |= vectors[earlier] == vectors[k];
    if (!repeat) phase_bytes(c, (double)vec_bytes(vectors[k]));
  }
}

#endif
