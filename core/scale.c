#include "core/scale.h"

#include "core/block_diagonal.h"
#include "core/kernel.h"

KERNEL(invert_sizes, const double *size; bool root; double *weight;) {
  double size = a.root ? sqrt(fabs(a.size[i])) : a.size[i];
  a.weight[i] = size > 0 ? 1 / size : 1;
}

/* The weight that gives a row of A * right a 2-norm of one; with `halfway`, its geometric mean with right[i]. */
TEAM_KERNEL(normalise_rows, Csr A; Shape block; const double *right; bool halfway; double *left;) {
  const Span span = a.A.row[i / a.block.rows];
  double largest = 0;
  FixedSum squares = fixed_start(1, length_of(span) * a.block.cols);
  for (int pass = 0; pass < 2; pass++) {
    EACH_ENTRY (t, p, span)
      for (int e = 0; e < a.block.cols; e++) {
        double size = fabs(block_row(a.A, a.block, p, i % a.block.rows)[e] * a.right[a.A.col[p] * a.block.cols + e]);
        if (!pass) largest = MAX(largest, size);
        if (pass && size > 0) fixed_add(&squares, (size / largest) * (size / largest));
      }
    largest = team_max(t, largest);
  }
  const double norm = largest * sqrt(fixed_total(t, squares));
  if (!t.lane) a.left[i] = norm == 0 ? 1 : a.halfway ? sqrt(a.right[i] / norm) : 1 / norm;
}

/* The weights are multiplied first, so that a symmetric matrix stays exactly so. */
TEAM_KERNEL(scale_rows, Csr from, to; Shape block; const double *left, *right;) {
  const Index node = i / a.block.rows, within = i % a.block.rows;
  if (!t.lane && !within) a.to.row[node] = a.from.row[node];
  EACH_ENTRY (t, p, a.from.row[node]) {
    const Index j = a.from.col[p];
    if (!within) a.to.col[p] = j;
    for (int e = 0; e < a.block.cols; e++)
      block_row(a.to, a.block, p, within)[e] =
          block_row(a.from, a.block, p, within)[e] * (a.right ? a.left[i] * a.right[j * a.block.cols + e] : a.left[i]);
  }
}

#if HOST_PASS

enum { BALANCING_STEPS = 10 };

/* Collective. */
static void normalise(const Mat *A, const double *right, bool halfway, double *left) {
  SCOPE(scope, A->c);
  right = with_ghosts(&scope, A->halo, right, column_bytes(A));
  LAUNCH_TEAMS(A->c, normalise_rows, own_unknowns(A), mat_team(A), A->csr, A->block, right, halfway, left);
}

/* Collective. Brings all rows and columns near a 2-norm of one. */
static void balance(const Mat *A, Vec *left, Vec *right) {
  HELD Mat *T = A->symmetric ? NULL : mat_transpose(A->c, A);
  vec_zero(right);
  vec_shift(right, 1);
  for (int step = 0; step < BALANCING_STEPS && !agree(A->c); step++) {
    normalise(A, right->data, !T, left->data);
    if (T)
      normalise(T, left->data, false, right->data);
    else
      vec_copy(right, left, 1);
  }
}

static Vec narrowed(const Vec *wide, Precision precision) {
  Vec narrow = vec_create(wide->c, wide->rows, precision);
  vec_copy(&narrow, wide, 1);
  return narrow;
}

/* Collective. */
static Mat *scaled_by_weights(const Mat *A, Scaling how, Precision precision, Scales *scales) {
  Ctx *c = A->c;
  SCOPE(scope, c);
  const Index rows = own_unknowns(A);
  const bool both_sides = how != BY_ROWS;
  HELD_VEC Vec left = vec_create(c, rows, DOUBLE), right = vec_create(c, both_sides ? rows : 0, DOUBLE);
  if (how >= BINORMALIZATION) {
    balance(A, &left, &right);
  } else {
    LAUNCH(c, invert_sizes, rows, both_sides ? A->facts.diagonal : A->facts.l1, both_sides, left.data);
    if (both_sides) vec_copy(&right, &left, 1);
  }
  const double *all = both_sides ? with_ghosts(&scope, A->halo, right.data, column_bytes(A)) : NULL;
  Mat *scaled = mat_create(A->space, A->halo, A->block, A->extent);
  if (!scaled) return NULL;
  scaled->entries = A->entries, scaled->longest = A->longest, scaled->symmetric = A->symmetric && both_sides;
  LAUNCH_TEAMS(c, scale_rows, rows, mat_team(A), A->csr, scaled->csr, A->block, left.data, all);
  scales->left = narrowed(&left, precision);
  if (both_sides) scales->right = narrowed(&right, precision);
  return scaled;
}

/* Collective. */
static Mat *scaled_by_blocks(Mat *A, Precision precision, Scales *scales) {
  Ctx *c = A->c;
  HELD Mat *inverse = mat_inverse_diagonal(A);
  if (halo_connect(c, inverse ? inverse->halo : NULL, column_bytes(A)) || !inverse) return NULL;
  scales->blocks = op_create(c, inverse, false);
  op_prepare(scales->blocks, precision, precision);
  return mat_multiply(c, inverse, A, true);
}

Mat *mat_scaled(Mat *A, Scaling how, Precision precision, Scales *scales) {
  Ctx *c = A->c;
  PHASE(c, "scale");
  phase_bytes(c, 2 * mat_bytes(A));
  HELD Mat *scaled =
      how == BLOCK_DIAGONAL ? scaled_by_blocks(A, precision, scales) : scaled_by_weights(A, how, precision, scales);
  if (agree(c) || !scaled) return NULL;
  scaled->unknowns_per_node = A->unknowns_per_node;
  mat_describe(scaled);
  return mat_if_sound(c, scaled);
}

void scale_left(const Scales *scales, const Vec *from, Vec *to) {
  if (scales->blocks)
    op_multiply(scales->blocks, from->precision, from, to, (Extras){0});
  else
    vec_first_sweep((FirstSweep){&scales->left, 1, to}, from);
}

void scale_right(const Scales *scales, Vec *v) {
  if (scales->right.c) vec_first_sweep((FirstSweep){&scales->right, 1, v}, v);
}

void scales_free(Scales *scales) {
  op_free(scales->blocks);
  vec_free(&scales->right);
  vec_free(&scales->left);
}

#endif
