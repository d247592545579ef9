/* Drops the couplings between different unknowns of a node. */
#include "core/kernel.h"
#include "core/matrix.h"

typedef struct {
  Csr A;
  Numbering numbering;
  unsigned unknowns;
} Coupled;

/* Owned columns need no 64-bit division. */
INLINE bool is_own_kind(Coupled from, Index i, Index j) {
  if (is_ghost(from.numbering.n, j))
    return (to_global(from.numbering, j) - from.numbering.first - i) % from.unknowns == 0;
  return (unsigned)(j < i ? i - j : j - i) % from.unknowns == 0;
}

TEAM_KERNEL(count_own_kind, Coupled from; Index *length;) {
  Index count = 0;
  EACH_ENTRY (t, p, a.from.A.row[i]) count += is_own_kind(a.from, i, a.from.A.col[p]);
  count = team_sum_index(t, count);
  if (!t.lane) a.length[i] = count;
}

TEAM_KERNEL(copy_own_kind, Coupled from; Csr to;) {
  const Span span = a.from.A.row[i];
  const Offset first = start_of(a.to.row[i]);
  Index count = 0;
  EACH_BATCH (t, k, length_of(span)) {
    const Offset p = start_of(span) + k;
    const bool keep = k < length_of(span) && is_own_kind(a.from, i, a.from.A.col[p]);
    const Index at = team_append(t, keep, &count);
    if (keep) a.to.col[first + at] = a.from.A.col[p], a.to.val[first + at] = a.from.A.val[p];
  }
  team_wait(t);
  if (!t.lane) a.to.row[i] = span_of(first, count);
}

#if HOST_PASS

Mat *mat_separate_unknowns(const Mat *A) {
  Ctx *c = A->c;
  PHASE(c, "separate unknowns");
  SCOPE(scope, c);
  const Coupled from = {A->csr, A->halo->numbering, A->unknowns_per_node};
  Index *lengths = TEMP(scope, Index, A->rows);
  LAUNCH_TEAMS(c, count_own_kind, A->rows, mat_team(A), from, lengths);
  HELD Mat *separate = mat_create_for_lengths(A->space, A->halo, SCALAR, lengths, 0, 0);
  if (agree(c) || !separate) return NULL;
  LAUNCH_TEAMS(c, copy_own_kind, A->rows, mat_team(A), from, separate->csr);
  phase_bytes(c, mat_bytes(A) + mat_bytes(separate));
  separate->symmetric = A->symmetric;
  mat_describe(separate);
  return mat_if_sound(c, separate);
}

#endif
