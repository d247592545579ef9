/* Distance-one, extended+i and multipass interpolation. All form a fine point's row as a weighted sum of its strong
 * neighbours' rows. Extended+i is in the matrix-product form of Li, Sjogreen and Yang (2021), where a fine neighbour
 * passes its connection on to its own strong coarse neighbours and to the point itself. */
#include "amg/classical/classical.h"
#include "amg/truncation.h"
#include "core/primitives.h"

/* ---- Direct connections: a coarse point's row is itself, a fine point's its strong coarse entries of A. ---- */

TEAM_KERNEL(count_direct, Csr S; const Index *coarse; Index *length;) {
  Index count = 0;
  if (a.coarse[i] == NOT_COARSE)
    EACH_ENTRY (t, p, a.S.row[i]) count += a.coarse[a.S.col[p]] != NOT_COARSE;
  count = team_sum_index(t, count);
  if (!t.lane) a.length[i] = a.coarse[i] == NOT_COARSE ? count : 1;
}

/* `total` is the sum of a fine point's row, and zero for a coarse point. */
TEAM_KERNEL(fill_direct, Strength s; const Index *coarse; Csr D; double *total;) {
  const Index self = a.coarse[i];
  const Offset first = start_of(a.D.row[i]);
  const Span span = self == NOT_COARSE ? a.s.A.row[i] : 0;
  const double diagonal = a.s.diagonal[i], cut = a.s.cut[i];
  FixedSum sum = fixed_start(a.s.l1[i], 1);
  Index count = 0;
  EACH_BATCH (t, k, length_of(span)) {
    Offset p = start_of(span) + k;
    Index col = k < length_of(span) && is_strong(a.s, i, p, diagonal, cut) ? a.coarse[a.s.A.col[p]] : NOT_COARSE;
    Index at = team_append(t, col != NOT_COARSE, &count);
    if (col != NOT_COARSE) a.D.col[first + at] = col, a.D.val[first + at] = a.s.A.val[p], fixed_add(&sum, a.s.A.val[p]);
  }
  double total = fixed_total(t, sum);
  if (t.lane) return;
  if (self != NOT_COARSE) a.D.col[first] = self, a.D.val[first] = 1, count = 1;
  a.D.row[i] = span_of(first, count), a.total[i] = total;
}

/* The coarse points that a neighbour passes a connection on to. A hub would join every pair of its many. */
INLINE Span reach_through(Csr D, Index j) {
  enum { MOST_PASSED_ON = 256 };
  Span span = D.row[j];
  return length_of(span) <= MOST_PASSED_ON ? span : 0;
}

ROW_BUILDER(join_rows, Csr S, D; const Index *fine_of;) {
  const Span span = a.S.row[a.fine_of[i]];
  EACH_BATCH (t, k, length_of(span))
    row_add_rows(t, row, a.D, 0, k < length_of(span) ? reach_through(a.D, a.S.col[start_of(span) + k]) : 0);
}

/* The divisor of a fine point's row. Its terms and the divisor add up to the row sum of A, as nothing is lost but
 * only moved; should that leave next to nothing, the row is made to interpolate constants. */
INLINE double divisor_for(Strength s, Index i, double moved) {
  double rest = s.sum[i] - moved;
  return rest / s.diagonal[i] > 1e-3 ? rest : -moved;
}

/* `mirror` is A with ghost rows, unless A is symmetric. */
ROW_BUILDER(extended_rows, Strength s; Csr D, mirror; const double *total; Truncation cut;) {
  const bool coarse = a.total[i] == 0 && length_of(a.D.row[i]);
  const Span span = coarse ? 0 : a.s.A.row[i];
  if (coarse && !t.lane) row_add(t, row, a.D.col[start_of(a.D.row[i])], 1);
  const double diagonal = a.s.diagonal[i], cut = a.s.cut[i];
  EACH_BATCH (t, k, length_of(span)) {
    Offset p = start_of(span) + k;
    double weight = 0;
    Span reach = 0;
    if (k < length_of(span) && is_strong(a.s, i, p, diagonal, cut)) {
      Index j = a.s.A.col[p];
      double total = a.total[j], back = weight = a.s.A.val[p];
      reach = reach_through(a.D, j);
      if (total != 0 && a.mirror.row) {
        Offset q = find_entry(a.mirror.col, a.mirror.row[j], i);
        back = q < 0 ? 0 : a.mirror.val[q];
      }
      if (total != 0) weight /= total + ((back < 0) == (total < 0) ? back : 0);
    }
    row_add_rows(t, row, a.D, weight, reach);
  }
  Choice choice = choose_weights(t, row, i, a.cut);
  finish_weights(t, row, choice, coarse ? 1 : -1 / divisor_for(a.s, i, choice.sum), a.cut);
}

/* The share of coarse point j in what a fine neighbour has of the point's own coarse neighbours. */
INLINE double share_of(Csr D, Span own, Span neighbour, Index j) {
  const Offset to_j = find_entry(D.col, neighbour, j);
  double common = 0;
  EACH_ENTRY (team_of(1), p, to_j < 0 ? 0 : neighbour) common += find_entry(D.col, own, D.col[p]) < 0 ? 0 : D.val[p];
  return common == 0 ? 0 : D.val[to_j] / common;
}

/* Ruge and Stueben's: a lane makes the weight of one strong coarse neighbour. */
ROW_BUILDER(distance_one_rows, Strength s; Csr D; const double *total; Truncation cut;) {
  const Span own = a.D.row[i];
  const bool coarse = a.total[i] == 0 && length_of(own);
  EACH_ENTRY (t, q, own) {
    double weight = a.D.val[q];
    EACH_ENTRY (team_of(1), p, coarse ? 0 : a.s.A.row[i])
      if (is_strong(a.s, i, p, a.s.diagonal[i], a.s.cut[i]) && a.total[a.s.A.col[p]] != 0)
        weight += a.s.A.val[p] * share_of(a.D, own, reach_through(a.D, a.s.A.col[p]), a.D.col[q]);
    row_add(t, row, a.D.col[q], weight);
  }
  Choice choice = choose_weights(t, row, i, a.cut);
  finish_weights(t, row, choice, coarse ? 1 : -1 / divisor_for(a.s, i, choice.sum), a.cut);
}

KERNEL(keep_coarse_rows, const double *total; Span *row;) {
  if (a.total[i] != 0) a.row[i] = 0;
}

/* For a list of points that have no row yet: one made from the rows of their strong neighbours. */
ROW_BUILDER(multipass_rows, Strength s; Csr P; const Index *points; Truncation cut;) {
  const Index point = a.points[i];
  const Span span = a.s.A.row[point];
  const double diagonal = a.s.diagonal[point], cut = a.s.cut[point];
  FixedSum used = fixed_start(a.s.l1[point], 1);
  EACH_BATCH (t, k, length_of(span)) {
    Offset p = start_of(span) + k;
    Span reach = k < length_of(span) && is_strong(a.s, point, p, diagonal, cut) ? a.P.row[a.s.A.col[p]] : 0;
    double weight = length_of(reach) ? a.s.A.val[p] : 0;
    fixed_add(&used, weight);
    row_add_rows(t, row, a.P, weight, reach);
  }
  double divisor = divisor_for(a.s, point, fixed_total(t, used));
  finish_weights(t, row, choose_weights(t, row, point, a.cut), -1 / divisor, a.cut);
}

KERNEL(flag_unreached, const Span *S, *P; uint8_t *unreached;) {
  a.unreached[i] = !length_of(a.P[i]) && length_of(a.S[i]);
}

#if HOST_PASS

/* Collective. `total` is ghosted, and gets its ghosts too. */
static Mat *direct_connections(Strength strength, const Mat *S, const uint8_t *is_coarse, double *total) {
  Ctx *c = S->c;
  PHASE(c, "direct connections");
  SCOPE(scope, c);
  Global *name = GHOSTED(scope, S->halo, Global);
  Index *index = GHOSTED(scope, S->halo, Index);
  Space *coarse = name_coarse_points(c, S->halo, is_coarse, name);
  Halo *columns = index_coarse_points(coarse, S->halo, name, index);
  space_release(coarse);
  HELD Mat *D = NULL;
  if (!agree(c)) {
    Index *length = TEMP(scope, Index, S->rows);
    LAUNCH_TEAMS(c, count_direct, S->rows, team_width(S->entries / 2, S->rows), S->csr, index, length);
    D = mat_create_for_lengths(S->space, columns, SCALAR, length, 0, 0);
    if (D) LAUNCH_TEAMS(c, fill_direct, S->rows, mat_team(S), strength, index, D->csr, total);
    if (D) phase_bytes(c, 12. * (double)S->entries + mat_bytes(D) + 44. * S->rows);
    halo_exchange(S->halo, total, sizeof *total);
  }
  halo_release(columns);
  agree(c);
  return mat_if_sound(c, D);
}

Mat *join_coarse_points(Strength strength, const Mat *S, const uint8_t *is_coarse, const Index *fine_of) {
  Ctx *c = S->c;
  SCOPE(scope, c);
  HELD Mat *D = direct_connections(strength, S, is_coarse, GHOSTED(scope, S->halo, double)),
           *all = mat_fetch_rows(c, D, S->halo);
  if (!all) return NULL;
  Space *coarse = D->halo->space;
  HELD Mat *paths = BUILD_ROWS(join_rows, (&(Recipe){coarse, all->halo}), S->csr, all->csr, fine_of);
  mat_own_columns(c, paths, coarse);
  return mat_if_sound(c, paths);
}

static Truncation truncation_for(const Mat *rows_added, Interpolation how) {
  return (Truncation){how.most_entries, how.narrow, rows_added->space->first, rows_added->halo->numbering};
}

static Mat *extend(Mat *A, Strength strength, Mat *D, const double *total, Interpolation how) {
  Ctx *c = A->c;
  HELD Mat *all = mat_fetch_rows(c, D, A->halo),
           *mirror = A->symmetric || how.method != EXTENDED ? NULL : mat_fetch_rows(c, A, A->halo);
  if (failed(c)) return NULL;
  Recipe recipe = {A->space, all->halo, how.most_entries, true};
  Mat *P = how.method == DISTANCE_ONE
               ? BUILD_ROWS(distance_one_rows, &recipe, strength, all->csr, total, truncation_for(all, how))
               : BUILD_ROWS(extended_rows, &recipe, strength, all->csr, mirror ? mirror->csr : (Csr){0}, total,
                            truncation_for(all, how));
  if (P) phase_bytes(c, mat_bytes(A) + mat_bytes(D) + mat_bytes(P) + 32. * A->rows);
  return P;
}

/* Collective. Replaces *P by one with the rows that a further pass reaches. Returns how many rows were missing, unless
 * that is no fewer than `before`: then the rest have no path to a coarse point. */
static int64_t add_pass(Mat **P, Strength strength, const Mat *S, Interpolation how, int64_t before) {
  Ctx *c = S->c;
  SCOPE(scope, c);
  uint8_t *unreached = TEMP(scope, uint8_t, S->rows);
  Index *points = TEMP(scope, Index, S->rows);
  if (*P) LAUNCH(c, flag_unreached, S->rows, S->csr.row, (*P)->csr.row, unreached);
  Space listed = {c, 1, select_flagged(c, NULL, unreached, S->rows, points)};
  int64_t missing = sum_over_ranks(c, listed.n);
  if (!missing || missing >= before) return 0;
  HELD Mat *all = mat_fetch_rows(c, *P, S->halo);
  mat_release_at(P);
  if (!all) return 0;
  Recipe recipe = {&listed, all->halo, how.most_entries, true};
  HELD Mat *found = BUILD_ROWS(multipass_rows, &recipe, strength, all->csr, points, truncation_for(all, how));
  *P = mat_append_rows(c, all, found, points);
  if (*P) phase_bytes(c, mat_bytes(all) + mat_bytes(*P));
  return missing;
}

Mat *interpolate(Mat *A, Strength strength, const Mat *S, const uint8_t *is_coarse, Interpolation how) {
  Ctx *c = A->c;
  PHASE(c, "interpolation");
  SCOPE(scope, c);
  double *total = GHOSTED(scope, A->halo, double);
  HELD Mat *P = direct_connections(strength, S, is_coarse, total);
  if (!P) return NULL;
  if (how.method != MULTIPASS) {
    HELD Mat *D = P;
    P = extend(A, strength, D, total, how);
  } else {
    LAUNCH(c, keep_coarse_rows, A->rows, total, P->csr.row);
  }
  for (int64_t missing = how.reach_all ? INT64_MAX : 0; missing;) missing = add_pass(&P, strength, S, how, missing);
  mat_own_columns(c, P, P ? P->halo->space : NULL);
  return mat_if_sound(c, P);
}

#endif
