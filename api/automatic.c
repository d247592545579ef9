/* solver=AUTO: from the facts about a matrix to an ordinary tree. docs/methods.md gives the rules in words. */
#include "api/api.h"

/* Below this, a solve is bound by latency, and a leaner hierarchy only adds iterations. */
enum { MANY_ENTRIES = 2000000 };

#define TWO_SWEEPS "preconditioner.presweeps=2, preconditioner.postsweeps=2\n"

/* Whether single precision has the range for the matrix, and its differences of x lose nothing to bad scaling. */
static bool fits_single(const Facts *f) {
  return f->smallest_exponent > -90 && f->largest_exponent < 90 && f->largest_exponent - f->smallest_exponent < 50 &&
         f->largest_spread < 1000;
}

/* Near an M-matrix: the smooth modes are locally constant, and a weak smoother and rounded entries do no harm. */
static bool is_diffusion_like(const Mat *A) { return A->unknowns_per_node == 1 && A->facts.mean_spread < 3; }

static bool may_be_definite(const Mat *A) {
  return A->symmetric && !A->facts.both_signs && A->facts.zero_diagonal_row < 0;
}

/* No large jumps in the coefficients, across which classical interpolation does better. */
static bool has_even_rows(const Facts *f) { return f->largest_exponent - f->smallest_exponent <= 10; }

/* The attempts after the first: in double, then scaled, and for a matrix that seemed definite, one that does not rely
 * on that. */
enum { SCALED = 2 };

static bool is_definite(const cairn_solver *s) { return may_be_definite(s->A) && may_be_definite(s->approximation); }

static bool starts_narrow(const cairn_solver *s) {
  return fits_single(&s->A->facts) && fits_single(&s->approximation->facts);
}

int next_attempt(const cairn_solver *s) {
  if (s->asked->method || s->attempt == SCALED + is_definite(s)) return 0;
  return !s->attempt && is_definite(s) && !starts_narrow(s) ? SCALED : s->attempt + 1;
}

/* For a definite system, such as a solid, a hierarchy for each unknown costs a third and adds a third more iterations.
 */
static bool is_worth_separating(const Mat *A, bool definite) {
  return definite && A->unknowns_per_node > 1 && A->facts.entries >= MANY_ENTRIES;
}

/* With a unit diagonal no entry of a definite matrix exceeds one, so a larger spread is the work of uneven scaling. */
static bool is_unevenly_scaled(const Mat *A, bool definite) {
  return definite && A->facts.mean_spread * (double)all_unknowns(A) > (double)A->facts.entries;
}

static void choose_hierarchy(Text *choice, const Mat *A, bool definite, bool may_aggregate) {
  const bool large = A->facts.entries >= MANY_ENTRIES;
  text_add(choice, "preconditioner.smoother.relaxation_factor=1.75\n");
  if (is_unevenly_scaled(A, definite)) text_add(choice, "preconditioner.scaling=DIAGONAL_SYMMETRIC\n");
  if (is_worth_separating(A, definite)) text_add(choice, "separate_unknowns=1\n");
  if (may_aggregate && definite && is_diffusion_like(A) && has_even_rows(&A->facts)) {
    text_add(choice, "preconditioner.algorithm=SMOOTHED_AGGREGATION, preconditioner.strength_threshold=0.35\n");
  } else if (large) {
    /* Upwind connections alone coarsen slowly, and the wide stencils of a system hold many that are only half strong.
     */
    double threshold = !definite ? 0.1 : A->unknowns_per_node > 1 ? 0.5 : 0.3;
    text_add(choice, "preconditioner.aggressive_levels=1, preconditioner.strength_threshold=%g\n", threshold);
  } else if (!is_diffusion_like(A)) {
    text_add(choice, TWO_SWEEPS);
  }
}

/* Away from diffusion, rounded entries shift the smoothest modes, so the Krylov method keeps the exact ones. */
static const char *choose_precision(const Mat *A, bool definite) {
  if (is_diffusion_like(A)) return "precision=SINGLE, preconditioner.entries=HALF";
  if (is_worth_separating(A, definite)) return "preconditioner.precision=SINGLE, preconditioner.entries=HALF";
  return A->facts.entries >= MANY_ENTRIES ? "preconditioner.precision=SINGLE" : "preconditioner.entries=SINGLE";
}

static void write_choice(cairn_solver *s, bool may_aggregate) {
  Text *choice = &s->choice;
  const bool definite = is_definite(s), gmres = s->attempt > (definite ? SCALED : 0);
  text_clear(choice);
  /* On a slender solid, CG's residual can stay above the first one for long before it falls. */
  const int patience = definite && !is_diffusion_like(s->A) ? 250 : 80;
  text_add(choice, "solver=%s, stall_iters=%d, preconditioner=AMG\n",
           gmres      ? "FGMRES"
           : definite ? "PCG"
                      : "PBICGSTAB",
           patience);
  if (gmres) text_add(choice, "gmres_n_restart=50\n");
  if (s->attempt == SCALED) text_add(choice, "preconditioner.scaling=%s\n", definite ? "DIAGONAL_SYMMETRIC" : "ROWS");
  if (s->attempt)
    text_add(choice, TWO_SWEEPS);
  else
    choose_hierarchy(choice, s->approximation, definite, may_aggregate);
  if (!s->attempt && starts_narrow(s)) text_add(choice, "%s\n", choose_precision(s->approximation, definite));
  if (choice->failed) fail(s->c, CAIRN_ERROR_MEMORY, "out of host memory");
}

/* Whether the user has set something that only classical coarsening reads. */
static bool asks_for_classical(const Node *node) {
  static const char *const names[] = {"selector", "interpolator", "aggressive_levels", "aggressive_selector",
                                      "aggressive_interpolator"};
  for (size_t k = 0; node->method == &amg_type.method && k < LENGTH(names); k++)
    if (node_setter(node, names[k]) != SET_BY_DEFAULT) return true;
  for (const Param *p = node->method->params; p && p->name; p++)
    if (p->type == PARAM_SOLVER && node_child(node, p) && asks_for_classical(node_child(node, p))) return true;
  return false;
}

Node *choose_tree(cairn_solver *s) {
  Ctx *c = s->c;
  text_clear(&s->choice);
  if (!s->asked->method) write_choice(s, true);
  Node *tree = failed(c) ? NULL : config_resolve(s->config, s->choice.chars, &registry, &c->error);
  if (!tree || s->asked->method || !asks_for_classical(tree)) return tree;
  node_free(tree);
  write_choice(s, false);
  return failed(c) ? NULL : config_resolve(s->config, s->choice.chars, &registry, &c->error);
}
