/* What every kind of coarsening starts from and ends with: strong connections, and the numbering of coarse points. */
#pragma once

#include "core/matrix.h"

C_LINKAGE_BEGIN

typedef enum { CLASSICAL, SMOOTHED_AGGREGATION, AGGREGATION } Algorithm;
typedef enum { PMIS, HMIS, SIZE_2, SIZE_4, SIZE_8, MULTI_PAIRWISE } Selector;
typedef enum { EXTENDED, MULTIPASS, DISTANCE_ONE } Interpolator;
enum { SAME_SELECTOR }; /* the first choice of aggressive_selector; a Selector is one less than the others */

typedef struct {
  int algorithm, strength, selector, interpolator, interp_max_elements;
  double strength_threshold, max_row_sum, prolongator_damping;
  int aggressive_levels, aggressive_selector, aggressive_interpolator;
  int aggregation_passes, weight_formula, aggregation_edge_weight_component, max_matching_iterations, merge_singletons;
  int handshaking_phases, filter_weights, notay_weights, full_ghost_level;
  double max_unassigned_percentage, filter_weights_alpha;
} Coarsening;

typedef struct {
  Csr A;
  const Index *kind;
  const double *diagonal, *l1;
  const double *sum; /* of the row's entries of its own kind */
  const double *cut; /* a strong entry opposes the diagonal by more than this */
} Strength;

INLINE bool same_kind(Strength s, Index i, Index j) { return !s.kind || s.kind[i] == s.kind[j]; }
INLINE double opposition(double diagonal, double value) { return diagonal < 0 ? value : -value; }
INLINE bool is_strong(Strength s, Index i, Offset p, double diagonal, double cut) {
  const bool strong = (opposition(diagonal, s.A.val[p]) > cut) & (s.A.col[p] != i); /* with no branch to mispredict */
  return s.kind ? strong && same_kind(s, i, s.A.col[p]) : strong;
}

/* Returns the pattern of a described matrix's strong connections; the arrays of *strength live in the scope. `kind` is
 * NULL, or a ghosted array of which of a node's unknowns each row is. */
Mat *find_strong(Scope *scope, const Coarsening *how, const Mat *A, const Index *kind, Strength *strength);

#define UNNAMED ((Global)-1)
#define NOT_COARSE INT32_MIN

/* Collective. Numbers the marked points in their order and returns their space, or NULL. `name` is ghosted for `fine`,
 * and gets each point's global coarse index, or UNNAMED. */
Space *name_coarse_points(Ctx *c, const Halo *fine, const uint8_t *marked, Global *name);
/* Turns those names into columns, or NOT_COARSE, in the ghosted `index`. Returns the halo that numbers them. */
Halo *index_coarse_points(Space *coarse, const Halo *fine, const Global *name, Index *index);

C_LINKAGE_END
