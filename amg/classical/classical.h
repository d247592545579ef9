/* Classical coarsening: strong connections, a split into coarse and fine points, and interpolation between them. */
#pragma once

#include "core/matrix.h"

C_LINKAGE_BEGIN

typedef enum { PMIS, HMIS } Selector;
typedef enum { EXTENDED, MULTIPASS } Interpolator;
enum { SAME_SELECTOR }; /* the first choice of aggressive_selector; a Selector is one less than the others */

typedef struct {
  int strength, selector, interpolator, interp_max_elements;
  double strength_threshold, max_row_sum;
  int aggressive_levels, aggressive_selector, aggressive_interpolator;
} Classical;

/* Collective. The prolongator for a described matrix, with a connected halo; it may have no columns. `kind` is NULL,
 * or a ghosted array of which of a node's unknowns each row is. With `narrow`, the weights fit HALF precision. */
Mat *classical_prolongator(const Classical *how, Mat *A, const Index *kind, bool aggressive, bool narrow);

/* ---- The steps ---- */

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
  return opposition(diagonal, s.A.val[p]) > cut && s.A.col[p] != i && same_kind(s, i, s.A.col[p]);
}

/* Returns the pattern of strong connections; the arrays of *strength live in the scope. */
Mat *find_strong(Scope *scope, const Classical *how, const Mat *A, const Index *kind, Strength *strength);

/* Collective. Sets is_coarse for each owned row of the graph S. A point that depends on none is fine, unless
 * `keep_isolated`. */
int select_coarse(const Mat *S, Selector selector, bool keep_isolated, uint8_t *is_coarse);

/* Ruge and Stueben's first pass over this rank's points, on the host. Marks the coarse points that no ghost can
 * contest. */
void first_pass(const Mat *graph, uint8_t *is_coarse);

typedef struct {
  Halo *halo;   /* of the coarse points */
  Index *index; /* ghosted: each point's coarse column, or NOT_COARSE */
} Splitting;
#define NOT_COARSE INT32_MIN

/* Collective. `fine` is the halo of S. Release the splitting's halo after use. */
int number_coarse(Scope *scope, const Halo *fine, const uint8_t *is_coarse, Splitting *splitting);

/* Collective. The graph of coarse points that a path of one or two strong connections joins. */
Mat *join_coarse_points(Strength strength, const Mat *S, const uint8_t *is_coarse, const Index *fine_of);

typedef struct {
  Interpolator method;
  Index most_entries; /* in a row; 0 for all */
  bool narrow;
  bool reach_all; /* go on by multipass until every point with a path to a coarse one has a row */
} Interpolation;

/* Collective. */
Mat *interpolate(Mat *A, Strength strength, const Mat *S, const uint8_t *is_coarse, Interpolation how);

C_LINKAGE_END
