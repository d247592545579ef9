/* Smoothed aggregation of nodes, for any near-null space B. On each aggregate B = Q R; the Q are the blocks of the
 * tentative prolongator T, and the R are the next level's B. P = (I - w inv(D) A) T, where what falls outside a row's
 * strongest aggregates goes to its own in such a way that P R is unchanged. */
#include "amg/aggregation/aggregation.h"
#include "amg/aggregation/modes.h"
#include "amg/truncation.h"
#include "core/block_diagonal.h"
#include "solvers/lanczos.h"

KERNEL(invert_roots, const double *diagonal, *l1; double *scale;) {
  a.scale[i] = a.diagonal[i] == 0 || is_fixed_row(a.diagonal[i], a.l1[i]) ? 0 : 1 / sqrt(fabs(a.diagonal[i]));
}

/* A graph Laplacian whose weights are the norms of the blocks, scaled to a unit diagonal. Its diagonal is at least one,
 * so that a node that is hardly coupled stands out by its row sum. */
TEAM_KERNEL(weigh_blocks, Csr A, N; Shape block; const double *scale;) {
  const Span span = a.A.row[i];
  const int size = a.block.rows;
  FixedSum total = fixed_start(1, length_of(span));
  Offset diagonal = -1;
  EACH_ENTRY (t, p, span) {
    const Index j = a.N.col[p] = a.A.col[p];
    double squares = 0;
    for (int r = 0; r < size; r++)
      for (int e = 0; e < size; e++) {
        double value = block_row(a.A, a.block, p, r)[e] * (a.scale[i * size + r] * a.scale[j * size + e]);
        squares += value * value;
      }
    const double weight = MIN(sqrt(squares / size), 1);
    a.N.val[p] = -weight;
    if (j == i)
      diagonal = p;
    else
      fixed_add(&total, weight);
  }
  const double sum = fixed_total(t, total);
  if (diagonal >= 0) a.N.val[diagonal] = MAX(sum, 1);
  if (!t.lane) a.N.row[i] = span;
}

/* The modes on an aggregate, as a row of the transpose of T. */
typedef struct {
  Csr csr;
  Shape block;
  Span span;
} Basis;

INLINE double *mode_at(Basis q, int mode, Index k) {
  return block_row(q.csr, q.block, start_of(q.span) + k / q.block.cols, mode) + k % q.block.cols;
}

INLINE double mode_dot(Team t, Basis q, int u, int v) {
  const Index count = length_of(q.span) * q.block.cols;
  double largest = 0;
  EACH_LANE (t, k, count) largest = MAX(largest, fabs(*mode_at(q, u, k) * *mode_at(q, v, k)));
  FixedSum sum = fixed_start(team_max(t, largest), count);
  EACH_LANE (t, k, count) fixed_add(&sum, *mode_at(q, u, k) * *mode_at(q, v, k));
  return fixed_total(t, sum);
}

/* Modified Gram-Schmidt. A mode that depends on the earlier ones here is dead: its row of R is zero. */
TEAM_KERNEL(factor_modes, Csr transposed; Shape block; double *R;) {
  const Basis q = {a.transposed, a.block, a.transposed.row[i]};
  const int modes = a.block.rows;
  const Index count = length_of(q.span) * a.block.cols;
  double *R = a.R + (Offset)i * modes * modes;
  for (int m = 0; m < modes; m++) {
    double removed = 0;
    for (int earlier = 0; earlier < m; earlier++) {
      const double share = mode_dot(t, q, earlier, m);
      EACH_LANE (t, k, count) *mode_at(q, m, k) -= share * *mode_at(q, earlier, k);
      if (!t.lane) R[earlier * modes + m] = share, R[m * modes + earlier] = 0;
      removed += share * share;
    }
    const double left = mode_dot(t, q, m, m), norm = left > 1e-14 * removed ? sqrt(left) : 0;
    EACH_LANE (t, k, count) *mode_at(q, m, k) = norm > 0 ? *mode_at(q, m, k) / norm : 0;
    if (!t.lane) R[m * modes + m] = norm;
  }
}

/* The aggregates to which a node is most strongly joined, and always its own. */
ROW_BUILDER(choose_aggregates, Strength s; const Index *aggregate; Truncation cut;) {
  const Index own = a.aggregate[i];
  const Span span = own == NOT_COARSE ? 0 : a.s.A.row[i];
  const double diagonal = a.s.diagonal[i], cut = a.s.cut[i];
  EACH_BATCH (t, k, length_of(span)) {
    Offset p = start_of(span) + k;
    Index col = k < length_of(span) && is_strong(a.s, i, p, diagonal, cut) ? a.aggregate[a.s.A.col[p]] : NOT_COARSE;
    row_add_each(t, row, col != NOT_COARSE, col, col != NOT_COARSE ? -a.s.A.val[p] : 0);
  }
  if (own != NOT_COARSE && !t.lane) row_add(t, row, own, 2 * diagonal);
  finish_weights(t, row, choose_weights(t, row, i, a.cut), 1, a.cut);
}

/* Which block of its row of P each entry of A adds to. */
TEAM_KERNEL(route_entries, Csr A, P; const Index *aggregate; Index *route;) {
  const Span span = a.P.row[i];
  const Offset own = find_entry(a.P.col, span, a.aggregate[i]);
  EACH_ENTRY (t, p, a.A.row[i]) {
    const Offset to = find_entry(a.P.col, span, a.aggregate[a.A.col[p]]);
    a.route[p] = (Index)((to < 0 ? own : to) - start_of(span));
  }
}

typedef struct {
  Csr A, P;
  Shape block;
  int modes;
  const Index *route;
  const double *inverse, *B; /* of the diagonal; B is ghosted */
  double damping;
} Smoothing;

/* A lane makes one column of one block of (I - w inv(D) A) B. */
INLINE void smooth_columns(int size, Smoothing s, Index i, Team t) {
  const Span span = s.P.row[i];
  const Offset end = start_of(s.A.row[i]) + length_of(s.A.row[i]);
  EACH_LANE (t, k, length_of(span) * s.modes) {
    const int block = k / s.modes, mode = k % s.modes;
    double y[MAX_BLOCK_SIZE];
    bool own = false;
    for (int r = 0; r < size; r++) y[r] = 0;
    for (Offset p = start_of(s.A.row[i]); p < end; p++) {
      while (p < end && s.route[p] != block) p++;
      if (p == end) break;
      own |= s.A.col[p] == i;
      for (int e = 0; e < size; e++)
        for (int r = 0; r < size; r++)
          y[r] += s.A.val[(p * size + r) * size + e] * s.B[((Offset)s.A.col[p] * size + e) * s.modes + mode];
    }
    for (int r = 0; r < size; r++) {
      double change = 0;
      for (int e = 0; e < size; e++) change += s.inverse[((Offset)i * size + r) * size + e] * y[e];
      s.P.val[((start_of(span) + block) * size + r) * s.modes + mode] =
          (own ? s.B[((Offset)i * size + r) * s.modes + mode] : 0) - s.damping * change;
    }
  }
}

TEAM_KERNEL(smooth_modes, Smoothing s;) {
  const Smoothing s = a.s;
  const int size = s.block.rows;
  size == 3 ? smooth_columns(3, s, i, t) : size == 6 ? smooth_columns(6, s, i, t) : smooth_columns(size, s, i, t);
}

/* Each row of a block becomes itself times inv(R). */
TEAM_KERNEL(divide_by_modes, Csr P; Shape block; const double *R;) {
  const Span span = a.P.row[i];
  const int modes = a.block.cols;
  EACH_LANE (t, k, length_of(span) * a.block.rows) {
    const Offset p = start_of(span) + k / a.block.rows;
    const double *R = a.R + (Offset)a.P.col[p] * modes * modes;
    double *y = block_row(a.P, a.block, p, k % a.block.rows);
    for (int m = 0; m < modes; m++) {
      double left = y[m];
      for (int earlier = 0; earlier < m; earlier++) left -= y[earlier] * R[earlier * modes + m];
      y[m] = R[m * modes + m] > 0 ? left / R[m * modes + m] : 0;
    }
  }
}

#if HOST_PASS

/* Collective. Described. */
static Mat *node_graph(const Mat *A) {
  Ctx *c = A->c;
  PHASE(c, "strength");
  phase_bytes(c, mat_bytes(A) + 12. * (double)A->entries);
  SCOPE(scope, c);
  double *scale = TEMP(scope, double, own_unknowns(A));
  LAUNCH(c, invert_roots, own_unknowns(A), A->facts.diagonal, A->facts.l1, scale);
  const double *all = with_ghosts(&scope, A->halo, scale, column_bytes(A));
  HELD Mat *N = mat_create(A->space, A->halo, SCALAR, A->extent);
  if (agree(c) || !N) return NULL;
  N->entries = A->entries, N->longest = A->longest;
  LAUNCH_TEAMS(c, weigh_blocks, A->rows, team_width(3 * A->entries, A->rows), A->csr, N->csr, A->block, all);
  mat_describe(N);
  return mat_if_sound(c, N);
}

/* Collective. The next level's modes. */
static Vec factor_on_aggregates(const Mat *A, const Vec *B, const Index *aggregate, Halo *columns) {
  Ctx *c = A->c;
  const int modes = B->columns;
  HELD Mat *T = mat_of_aggregates(A->space, columns, (Shape){A->block.rows, modes}, aggregate);
  if (T) mem_copy(c, T->csr.val, B->data, vec_bytes(B));
  halo_connect(c, columns, HALO_ITEM_BYTES);
  HELD Mat *transposed = mat_transpose(c, T);
  if (!transposed) return (Vec){0};
  Vec R = vec_create_wide(c, own_unknowns(transposed), modes);
  LAUNCH_TEAMS(c, factor_modes, transposed->rows, team_width(transposed->entries * A->block.rows, transposed->rows),
               transposed->csr, transposed->block, R.data);
  return R;
}

static const Vec *apply_inverse(void *inverse, const Vec *r, Vec *z, double *dot) {
  op_multiply(inverse, DOUBLE, r, z, (Extras){.dot = dot, .partner = r});
  return z;
}

/* Collective. The largest eigenvalue of inv(D) A. */
static double jacobi_radius(Mat *A, Mat *inverse) {
  enum { STEPS = 6 };
  Operator op = op_plain(A), jacobi = op_plain(inverse);
  double lowest = 0, highest = 2;
  estimate_spectrum(&(Lanczos){&op, DOUBLE, DOUBLE, apply_inverse, &jacobi, STEPS}, &lowest, &highest);
  return coarsely(1.1 * fabs(highest));
}

/* Collective. */
static Mat *smooth(const Coarsening *how, Mat *A, Strength strength, const Index *aggregate, Halo *columns,
                   const Vec *B, const Vec *R) {
  Ctx *c = A->c;
  SCOPE(scope, c);
  const int modes = B->columns, most_entries = MAX(how->interp_max_elements, 0);
  HELD Mat *inverse = mat_inverse_diagonal(A);
  if (agree(c) || !inverse) return NULL;
  const double damping = how->prolongator_damping / jacobi_radius(A, inverse);
  const double *all_B = with_ghosts(&scope, A->halo, B->data, column_bytes(A) * modes),
               *all_R = with_ghosts(&scope, columns, R->data, sizeof(double) * modes * modes);
  const Truncation cut = {most_entries, false, A->space->first, columns->numbering};
  HELD Mat *pattern = BUILD_ROWS(choose_aggregates, (&(Recipe){A->space, columns, most_entries, true, .pattern = true}),
                                 strength, aggregate, cut);
  Mat *P = mat_with_pattern(c, pattern, (Shape){A->block.rows, modes});
  Index *route = TEMP(scope, Index, A->extent);
  if (!P) return NULL;
  LAUNCH_TEAMS(c, route_entries, A->rows, mat_team(A), A->csr, P->csr, aggregate, route);
  LAUNCH_TEAMS(c, smooth_modes, A->rows, team_width(3 * P->entries * modes, P->rows),
               {A->csr, P->csr, A->block, modes, route, inverse->csr.val, all_B, damping});
  LAUNCH_TEAMS(c, divide_by_modes, A->rows, team_width(3 * P->entries * P->block.rows, P->rows), P->csr, P->block,
               all_R);
  phase_bytes(c, mat_bytes(A) + mat_bytes(P));
  return P;
}

Mat *modal_prolongator(const Coarsening *how, Mat *A, Vec *modes) {
  Ctx *c = A->c;
  PHASE(c, "prolongator");
  SCOPE(scope, c);
  Strength strength;
  HELD Mat *N = node_graph(A), *S = N ? find_strong(&scope, how, N, NULL, &strength) : NULL;
  Index *aggregate = GHOSTED(scope, A->halo, Index);
  if (agree(c) || !S) return NULL;
  Halo *columns = aggregate_points(S, aggregate);
  HELD Mat *P = NULL;
  if (!agree(c) && columns) {
    HELD_VEC Vec B = *modes;
    drop_fixed_rows(A, &B);
    *modes = factor_on_aggregates(A, &B, aggregate, columns);
    P = smooth(how, A, strength, aggregate, columns, &B, modes);
  }
  mat_own_columns(c, P, P ? columns->space : NULL);
  halo_release(columns);
  return mat_if_sound(c, P);
}

#endif
