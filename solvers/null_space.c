#include "solvers/null_space.h"

#include "core/kernel.h"

KERNEL(mark_anchored_rows, const double *sum, *l1; double *anchored;) {
  a.anchored[i] = !sums_to_zero(a.sum[i], a.l1[i]);
}

TALLY_KERNEL(share_floating_pieces, 1, 0, const Span *members; const double *anchors; double *share;) {
  const bool floating = a.anchors[i] == 0;
  a.share[i] = floating ? 1. / length_of(a.members[i]) : 0;
  tally[0] += floating;
}

#if HOST_PASS

/* Collective. The norm of |A||v|. */
static double norm_of_terms(const Operator *A, const Vec *v, Vec *spare) {
  op_apply(A, &(Product){DOUBLE, v, .y = spare, .factor = 1, .magnitudes = true});
  return vec_norms(spare, 0).l2;
}

double distance_from_null(Mat *A, const Vec *v) {
  const Operator op = op_plain(A);
  HELD_VEC Vec Av = vec_create(A->c, v->rows, DOUBLE);
  const double terms = norm_of_terms(&op, v, &Av);
  op_multiply(&op, DOUBLE, v, &Av, (Extras){0});
  const double norm = vec_norms(&Av, 0).l2;
  return norm == 0 ? 0 : norm / terms;
}

/* v . A h for a hashed h, which needs no transpose. */
bool is_null_for_transpose(Mat *A, const Vec *v) {
  Ctx *c = A->c;
  SCOPE(scope, c);
  const Operator op = op_plain(A);
  HELD_VEC Vec h = vec_create(c, v->rows, DOUBLE), Ah = vec_create(c, v->rows, DOUBLE);
  double *dot = TEMP(scope, double, 1), found;
  if (agree(c)) return false;
  vec_hashed(&h, first_unknown(A));
  const double typical_sum = norm_of_terms(&op, &h, &Ah) * vec_norms(v, 0).largest;
  op_multiply(&op, DOUBLE, &h, &Ah, (Extras){.dot = dot, .partner = v});
  mem_read(c, &found, dot, sizeof found);
  return fabs(found) <= 1e-13 * typical_sum;
}

void null_space_add(NullSpace *null, const Vec *v) {
  Ctx *c = v->c;
  if (!null->vectors) null->vectors = HOST_NEW(c, Vec, MOST_NULL_VECTORS);
  HELD_VEC Vec added = vec_create(c, v->rows, DOUBLE);
  const double norm = vec_norms(v, 0).l2;
  if (agree(c) || !null->vectors || norm == 0) return;
  vec_copy(&added, v, 1 / norm);
  for (int pass = 0; pass < 2; pass++) null_space_remove(null, &added);
  const double left = vec_norms(&added, 0).l2;
  if (!(left > 1e-8)) return;
  vec_copy(&added, &added, 1 / left);
  null->vectors[null->count++] = added, added = (Vec){0};
}

bool null_space_take_pieces(NullSpace *null, Mat *A, Mat *pieces) {
  Ctx *c = A->c;
  SCOPE(scope, c);
  HELD Mat *sum = mat_transpose(c, pieces);
  if (!sum) return false;
  const Operator add_up = op_plain(sum);
  HELD_VEC Vec anchored = vec_create(c, A->rows, DOUBLE), share = vec_create(c, sum->rows, DOUBLE);
  uint64_t *tally = TEMP_ZEROS(scope, uint64_t, 1);
  LAUNCH(c, mark_anchored_rows, A->rows, A->facts.sum, A->facts.l1, anchored.data);
  op_multiply(&add_up, DOUBLE, &anchored, &share, (Extras){0});
  LAUNCH_TALLY(c, share_floating_pieces, sum->rows, 1, tally, sum->csr.row, share.data, share.data);
  int64_t floating;
  if (tally_over_ranks(c, tally, 1, 0, &floating) || floating <= null->count) return false;
  null_space_free(c, null);
  *null = (NullSpace){(int)MIN(floating, INT32_MAX), NULL, mat_retain(pieces), mat_retain(sum), share, true, true};
  share = (Vec){0};
  return true;
}

static void remove_means(const NullSpace *null, Vec *v) {
  const Operator add_up = op_plain(null->sum), spread = op_plain(null->pieces);
  HELD_VEC Vec means = vec_create(v->c, null->share.rows, DOUBLE);
  op_apply(&add_up, &(Product){DOUBLE, v, .weight = &null->share, .y = &means, .factor = -1});
  op_apply(&spread, &(Product){DOUBLE, &means, .y = v, .factor = 1, .momentum = 1});
}

void null_space_remove(const NullSpace *null, Vec *v) {
  if (null->pieces) remove_means(null, v);
  if (!null->vectors || !null->count) return;
  SCOPE(scope, v->c);
  double *part = TEMP(scope, double, 1);
  if (agree(v->c)) return;
  for (const Vec *q = null->vectors; q < null->vectors + null->count; q++) {
    vec_dot(q, v, part);
    vec_update(&(Update){v, {{v, {1}}, {q, {-1, {part}}}}});
  }
}

void null_space_free(Ctx *c, NullSpace *null) {
  vec_free(&null->share);
  mat_release(null->sum);
  mat_release(null->pieces);
  for (int k = 0; null->vectors && k < null->count; k++) vec_free(&null->vectors[k]);
  mem_free(c, null->vectors);
  *null = (NullSpace){0};
}

#endif
