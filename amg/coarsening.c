#include "amg/coarsening.h"

#include "core/kernel.h"
#include "core/primitives.h"

TEAM_KERNEL(strong_rows, Strength s; double threshold, max_row_sum; double *cut, *own_sum; Csr S;) {
  const Span span = a.s.A.row[i];
  const double diagonal = a.s.diagonal[i];
  double strongest = 0, sum = a.own_sum || a.max_row_sum >= 1 ? 0 : a.s.sum[i];
  EACH_ENTRY (t, p, span) {
    const double candidate = value_if(is_strong(a.s, i, p, diagonal, 0), opposition(diagonal, a.s.A.val[p]));
    strongest = MAX(strongest, candidate);
  }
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
    if (HOST_PASS || strong) a.S.col[start_of(span) + at] = a.s.A.col[start_of(span) + k];
  }
  if (!t.lane) a.S.row[i] = span_of(start_of(span), count), a.cut[i] = cut;
}

KERNEL(widen_flags, const uint8_t *flag; Index n; Index *count;) { a.count[i] = i < a.n && a.flag[i]; }
KERNEL(name_marked, const uint8_t *marked; const Offset *rank; Global first; Global *name;) {
  a.name[i] = a.marked[i] ? a.first + a.rank[i] : UNNAMED;
}
KERNEL(list_foreign_names, const Global *name; Global first, end; uint64_t *count; Global *list;) {
  if (a.name[i] != UNNAMED && (a.name[i] < a.first || a.name[i] >= a.end)) a.list[atomic_add(a.count, 1)] = a.name[i];
}
KERNEL(index_names, const Global *name; Numbering coarse; Index *index;) {
  a.index[i] = a.name[i] == UNNAMED ? NOT_COARSE : to_local(a.coarse, a.name[i]);
}

#if HOST_PASS

Mat *find_strong(Scope *scope, const Coarsening *how, const Mat *A, const Index *kind, Strength *strength) {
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

Space *name_coarse_points(Ctx *c, const Halo *fine, const uint8_t *marked, Global *name) {
  SCOPE(scope, c);
  const Index n = fine->numbering.n;
  Index *count = TEMP(scope, Index, n + 1);
  Offset *rank = TEMP(scope, Offset, n + 1);
  LAUNCH(c, widen_flags, n + 1, marked, n, count);
  scan_counts(c, count, n + 1, rank);
  Space *space = space_create(c, rank ? mem_read_integer(c, rank + n) : 0);
  if (!space) return NULL;
  LAUNCH(c, name_marked, n, marked, rank, space->first, name);
  halo_exchange(fine, name, sizeof *name);
  return space;
}

Halo *index_coarse_points(Space *coarse, const Halo *fine, const Global *name, Index *index) {
  Ctx *c = fine->c;
  if (failed(c)) return NULL;
  SCOPE(scope, c);
  const Index lower = fine->numbering.lower, all = fine->numbering.n + fine->ghosts;
  Global *foreign = NULL, count = 0;
  if (c->size > 1) {
    uint64_t *counter = TEMP_ZEROS(scope, uint64_t, 1);
    Global *list = TEMP(scope, Global, all);
    LAUNCH(c, list_foreign_names, all, name - lower, coarse->first, coarse->first + coarse->n, counter, list);
    count = mem_read_integer(c, (int64_t *)counter);
    foreign = scope_download(&scope, list, sizeof *list * count);
  }
  Halo *halo = halo_create(coarse, foreign, count);
  if (halo) LAUNCH(c, index_names, all, name - lower, halo->numbering, index - lower);
  return halo;
}

#endif
