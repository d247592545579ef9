/* P = (I - w F) T: one l1-Jacobi step on the aggregates' indicator vectors T. The filtered matrix F has the strong
 * entries of A, with the others moved to its diagonal. */
#include "amg/aggregation/aggregation.h"
#include "amg/truncation.h"

ROW_BUILDER(smoothed_rows, Strength s; const Index *aggregate; double damping; Truncation cut;) {
  const Index own = a.aggregate[i];
  const Span span = own == NOT_COARSE ? 0 : a.s.A.row[i];
  const double diagonal = a.s.diagonal[i], cut = a.s.cut[i];
  FixedSum fixed = fixed_start(a.s.l1[i], 1);
  EACH_BATCH (t, k, length_of(span)) {
    Offset p = start_of(span) + k;
    bool strong = k < length_of(span) && is_strong(a.s, i, p, diagonal, cut);
    /* On a CPU it is faster to add a zero than to guess whether an entry counts. */
    const Index col = HOST_PASS ? a.aggregate[strong ? a.s.A.col[p] : i]
                      : strong  ? a.aggregate[a.s.A.col[p]]
                                : NOT_COARSE;
    const double value = HOST_PASS || strong ? value_if(strong, a.s.A.val[p]) : 0;
    fixed_add(&fixed, value);
    row_add_each(t, row, col != NOT_COARSE, col, value);
  }
  const double strong = fixed_total(t, fixed), lumped = a.s.sum[i] - strong;
  const double inverse_weight = copysign(MAX((fabs(lumped) + fabs(strong)) / a.damping, fabs(lumped)), diagonal);
  if (own != NOT_COARSE && !t.lane) row_add(t, row, own, lumped - inverse_weight);
  finish_weights(t, row, choose_weights(t, row, i, a.cut), -1 / inverse_weight, a.cut);
}

#if HOST_PASS

Mat *smoothed_prolongator(const Coarsening *how, Strength strength, const Mat *S, bool narrow) {
  Ctx *c = S->c;
  PHASE(c, "prolongator");
  SCOPE(scope, c);
  Index *aggregate = GHOSTED(scope, S->halo, Index), most_entries = MAX(how->interp_max_elements, 0);
  Halo *columns = aggregate_points(S, aggregate);
  HELD Mat *P = NULL;
  if (columns) {
    Truncation cut = {most_entries, narrow, S->space->first, columns->numbering};
    P = BUILD_ROWS(smoothed_rows, (&(Recipe){S->space, columns, most_entries, true}), strength, aggregate,
                   how->prolongator_damping, cut);
  }
  if (P) phase_bytes(c, 12. * (double)S->entries + mat_bytes(P) + 44. * S->rows);
  mat_own_columns(c, P, P ? columns->space : NULL);
  halo_release(columns);
  return mat_if_sound(c, P);
}

#endif
