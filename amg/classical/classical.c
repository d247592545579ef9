#include "amg/classical/classical.h"

#include "core/kernel.h"
#include "core/primitives.h"

TEAM_KERNEL(strong_rows, Strength s; double threshold, max_row_sum; double *cut, *own_sum; Csr S;) {
  const Span span = a.s.A.row[i];
  const double diagonal = a.s.diagonal[i];
  double strongest = 0, sum = a.own_sum || a.max_row_sum >= 1 ? 0 : a.s.sum[i];
  EACH_ENTRY (t, p, span)
    if (is_strong(a.s, i, p, diagonal, strongest)) strongest = opposition(diagonal, a.s.A.val[p]);
  double cut = a.threshold * team_max(t, strongest);
  if (a.own_sum) {
    FixedSum own = fixed_start(a.s.l1[i], 1);
    EACH_ENTRY (t, p, span)
      if (same_kind(a.s, i, a.s.A.col[p])) fixed_add(&own, a.s.A.val[p]);
    sum = fixed_total(t, own);
    if (!t.lane) a.own_sum[i] = sum;
  }
  if (diagonal == 0 || (a.max_row_sum < 1 && fabs(sum) > a.max_row_sum * fabs(diagonal))) cut = INFINITY;
  Index count = 0;
  EACH_BATCH (t, k, length_of(span)) {
    bool strong = k < length_of(span) && is_strong(a.s, i, start_of(span) + k, diagonal, cut);
    Index at = team_append(t, strong, &count);
    if (strong) a.S.col[start_of(span) + at] = a.s.A.col[start_of(span) + k];
  }
  if (!t.lane) a.S.row[i] = span_of(start_of(span), count), a.cut[i] = cut;
}

KERNEL(widen_flags, const uint8_t *flag; Index n; Index *count;) { a.count[i] = i < a.n && a.flag[i]; }
KERNEL(name_coarse, const uint8_t *is_coarse; const Offset *rank; Global first; Global *name;) {
  a.name[i] = a.is_coarse[i] ? a.first + a.rank[i] : -1;
}
KERNEL(index_coarse, const Global *name; Numbering coarse; Index *index;) {
  a.index[i] = a.name[i] < 0 ? NOT_COARSE : to_local(a.coarse, a.name[i]);
}
KERNEL(thin_out, const Index *fine_of; const uint8_t *stays; uint8_t *is_coarse;) {
  a.is_coarse[a.fine_of[i]] = a.stays[i];
}

#if HOST_PASS

Mat *find_strong(Scope *scope, const Classical *how, const Mat *A, const Index *kind, Strength *strength) {
  Ctx *c = A->c;
  PHASE(c, "strength");
  phase_bytes(c, mat_bytes(A) + 4. * (double)A->entries + 24. * A->rows);
  double *cut = TEMP(*scope, double, A->rows), *own_sum = kind ? TEMP(*scope, double, A->rows) : NULL;
  *strength = (Strength){A->csr, kind, A->facts.diagonal, A->facts.l1, kind ? own_sum : A->facts.sum, cut};
  Mat *S = mat_create(A->space, A->halo, (Shape){0, 0}, A->extent);
  if (!S) return NULL;
  S->entries = A->entries, S->longest = A->longest; /* bounds, which serve to size the teams */
  LAUNCH_TEAMS(c, strong_rows, A->rows, mat_team(A), *strength, how->strength_threshold, how->max_row_sum, cut, own_sum,
               S->csr);
  return S;
}

int number_coarse(Scope *scope, const Halo *fine, const uint8_t *is_coarse, Splitting *splitting) {
  Ctx *c = scope->c;
  const Numbering at = fine->numbering;
  *splitting = (Splitting){NULL, GHOSTED(*scope, fine, Index)};
  SCOPE(inner, c);
  Index *count = TEMP(inner, Index, at.n + 1);
  Offset *rank = TEMP(inner, Offset, at.n + 1);
  Global *name = GHOSTED(inner, fine, Global), *ghosts = HOST_TEMP(inner, Global, fine->ghosts);
  LAUNCH(c, widen_flags, at.n + 1, is_coarse, at.n, count);
  scan_counts(c, count, at.n + 1, rank);
  Space *space = space_create(c, rank ? mem_read_integer(c, rank + at.n) : 0);
  if (!space) return c->error.code;
  LAUNCH(c, name_coarse, at.n, is_coarse, rank, space->first, name);
  halo_exchange(fine, name, sizeof *name);
  mem_read(c, ghosts, name - at.lower, sizeof *name * at.lower);
  mem_read(c, ghosts + at.lower, name + at.n, sizeof *name * at.upper);
  Index coarse_ghosts = 0;
  for (Index k = 0; k < fine->ghosts; k++)
    if (ghosts[k] >= 0) ghosts[coarse_ghosts++] = ghosts[k];
  splitting->halo = halo_create(space, ghosts, coarse_ghosts);
  space_release(space);
  if (splitting->halo)
    LAUNCH(c, index_coarse, at.n + fine->ghosts, name - at.lower, splitting->halo->numbering,
           splitting->index - at.lower);
  return agree(c);
}

/* Selects again, among the coarse points. */
static void coarsen_further(Strength strength, const Mat *S, Selector selector, uint8_t *is_coarse) {
  Ctx *c = S->c;
  PHASE(c, "aggressive");
  SCOPE(scope, c);
  Index *fine_of = TEMP(scope, Index, S->rows), count = select_flagged(c, NULL, is_coarse, S->rows, fine_of);
  uint8_t *stays = TEMP(scope, uint8_t, count);
  HELD Mat *paths = join_coarse_points(strength, S, is_coarse, fine_of);
  if (paths && !select_coarse(paths, selector, true, stays)) LAUNCH(c, thin_out, count, fine_of, stays, is_coarse);
}

Mat *classical_prolongator(const Classical *how, Mat *A, const Index *kind, bool aggressive, bool narrow) {
  Ctx *c = A->c;
  SCOPE(scope, c);
  Strength strength;
  uint8_t *is_coarse = TEMP(scope, uint8_t, A->rows);
  HELD Mat *S = find_strong(&scope, how, A, kind, &strength);
  Selector selector =
      aggressive && how->aggressive_selector != SAME_SELECTOR ? how->aggressive_selector - 1 : how->selector;
  if (agree(c) || select_coarse(S, selector, false, is_coarse)) return NULL;
  if (aggressive) coarsen_further(strength, S, selector, is_coarse);
  Interpolator method = aggressive ? how->aggressive_interpolator : how->interpolator;
  return interpolate(
      A, strength, S, is_coarse,
      (Interpolation){method, MAX(how->interp_max_elements, 0), narrow, aggressive || method == MULTIPASS});
}

#endif
