#include "amg/classical/classical.h"

#include "core/kernel.h"
#include "core/primitives.h"

KERNEL(thin_out, const Index *fine_of; const uint8_t *stays; uint8_t *is_coarse;) {
  a.is_coarse[a.fine_of[i]] = a.stays[i];
}

#if HOST_PASS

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

Mat *classical_prolongator(const Coarsening *how, Mat *A, Strength strength, const Mat *S, bool aggressive,
                           bool narrow) {
  Ctx *c = A->c;
  SCOPE(scope, c);
  uint8_t *is_coarse = TEMP(scope, uint8_t, A->rows);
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
