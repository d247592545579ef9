/* solver=AUTO: from the facts about a matrix to an ordinary tree. docs/methods.md gives the rules in words. */
#include "api/api.h"

/* Below this, a solve is bound by latency, and a leaner hierarchy only adds iterations. */
enum { MANY_ENTRIES = 2000000 };
/* ILU's setup takes the square of a row's length. */
enum { LONGEST_ROW_FOR_ILU = 1000 };

typedef enum { FIRST, WIDER, STRONGER, OTHER_METHOD } Attempt;

typedef enum {
  DIFFUSION,     /* definite, and near an M-matrix */
  DEFINITE,      /* any other scalar one */
  WITH_MODES,    /* definite, with a near-null space */
  SYSTEM,        /* definite, with several fields and no modes */
  HELD_BY_ROWS,  /* like a solid with modes, but not symmetric or not of one sign */
  TRANSPORT,     /* scalar, and not definite */
  COUPLED_FIELDS /* blocks, and not definite */
} Kind;

static bool may_be_definite(const Mat *A) {
  return A->symmetric && !A->facts.both_signs && A->facts.zero_diagonal_row < 0;
}

static Kind kind_of(const cairn_solver *s) {
  const Mat *A = s->nodal;
  const bool scalar = is_scalar(A->block);
  const bool displacements = s->rigid_modes.columns && A->block.rows <= s->companions[COORDINATES].columns;
  const bool solid = (s->companions[NEAR_NULL_SPACE].columns > 1 || displacements) && A->facts.zero_diagonal_row < 0;
  if (!may_be_definite(s->A) || !may_be_definite(A)) return solid ? HELD_BY_ROWS : scalar ? TRANSPORT : COUPLED_FIELDS;
  if (modes_of(s) && (!A->facts.one_field || modes_of(s) != &s->rigid_modes)) return WITH_MODES;
  return is_near_m_matrix(A) ? DIFFUSION : (scalar ? s->interleaved == 1 : A->facts.one_field) ? DEFINITE : SYSTEM;
}

static bool is_definite(Kind kind) { return kind < HELD_BY_ROWS; }
static bool is_large(const Mat *A) { return A->facts.entries >= MANY_ENTRIES; }

/* Whether single precision has the range for the matrix, and its differences of x lose nothing to bad scaling. */
static bool fits_single(const Facts *f) {
  return f->smallest_exponent > -90 && f->largest_exponent < 90 && f->largest_exponent - f->smallest_exponent < 50 &&
         f->largest_spread < 1000;
}

static bool starts_narrow(const cairn_solver *s) {
  return kind_of(s) != COUPLED_FIELDS && fits_single(&s->A->facts) && fits_single(&s->nodal->facts);
}

/* No large jumps in the coefficients, across which classical interpolation does better. */
static bool has_even_rows(const Facts *f) { return f->largest_exponent - f->smallest_exponent <= 10; }

/* With a unit diagonal no entry of a definite matrix exceeds one, so a larger spread is the work of uneven scaling. */
static bool is_unevenly_scaled(const Mat *A) {
  return A->facts.mean_spread * (double)all_unknowns(A) > (double)A->facts.entries;
}

/* Their neighbours are all two connections apart, which fills the coarse levels. */
static bool has_hubs(const Mat *A) { return A->facts.longest_row > 50 * A->facts.entries / MAX(all_unknowns(A), 1); }

int next_attempt(const cairn_solver *s) {
  const Kind kind = kind_of(s);
  const bool slow = s->record.status == CAIRN_STAGNATED && !s->record.drifted;
  if (s->asked->method) return s->narrowed ? WIDER : 0;
  if (s->attempt == FIRST && starts_narrow(s) && !slow) return WIDER;
  if (s->attempt < STRONGER && kind != COUPLED_FIELDS) return STRONGER;
  /* Only a breakdown or growth speaks against a matrix that looks definite. */
  return s->attempt == OTHER_METHOD || (is_definite(kind) && s->record.status == CAIRN_STAGNATED) ? 0 : OTHER_METHOD;
}

#define SET(...) (text_add(&s->choice, __VA_ARGS__), text_add(&s->choice, "\n"))
#define AMG "preconditioner."
#define SMOOTHER AMG "smoother"
#define TWO_SWEEPS AMG "presweeps=2, " AMG "postsweeps=2"
#define MORE_SWEEPS_BELOW TWO_SWEEPS ", " AMG "finest_sweeps=1"

/* An attempt gives way at a pace that would take some 200 iterations, and the last at one that would pass the limit. On
 * a slender solid, though, CG's residual stays above the first one for long before it falls. */
static void choose_krylov_method(cairn_solver *s, Kind kind) {
  const int limit = ((const Options *)s->asked->common)->max_iters;
  const bool cg = is_definite(kind) && s->attempt < OTHER_METHOD;
  const bool gmres = !cg && (s->attempt >= STRONGER || kind != TRANSPORT);
  SET("solver=%s, preconditioner=AMG", cg ? "PCG" : gmres ? "FGMRES, gmres_n_restart=50" : "PBICGSTAB");
  if (cg && (s->attempt == STRONGER || kind >= WITH_MODES))
    SET("stall_iters=%d", s->attempt == STRONGER ? MAX(limit / 2, 250) : kind == SYSTEM ? 150 : 250);
  else if (kind == HELD_BY_ROWS && s->attempt < STRONGER)
    SET("stall_iters=200, gmres_n_restart=200");
  else if (gmres)
    SET("stall_iters=%d, stall_factor=0.1", MAX(limit / 8, 60));
  else
    SET("stall_iters=40, stall_factor=0.03");
}

/* An aggregate of scalar rows must gather enough of them for all the modes. */
static void aggregate_with_modes(cairn_solver *s) {
  SET(AMG "algorithm=SMOOTHED_AGGREGATION, " AMG "prolongator_damping=1.5, " AMG "strength_threshold=%g",
      is_scalar(s->nodal->block) && modes_of(s)->columns > 1 ? 0.15 : 0.4);
}

/* Upwind entries alone coarsen slowly, and a system has many that are only half strong. */
static double aggressive_threshold(Kind kind) { return kind == TRANSPORT ? 0.1 : kind == DIFFUSION ? 0.3 : 0.5; }

/* Long rows make the products of the setup dear, and give a row of P many small weights. */
static void aggregate_by_constants(cairn_solver *s, Kind kind) {
  SET(AMG "algorithm=SMOOTHED_AGGREGATION, " AMG "strength_threshold=%g, " MORE_SWEEPS_BELOW,
      kind == SYSTEM ? 0.2 : 0.3);
  if (kind == DIFFUSION && s->nodal->facts.entries > 20 * all_unknowns(s->nodal)) SET(AMG "interp_max_elements=3");
}

static void choose_fast_cycle(cairn_solver *s, Kind kind, bool may_aggregate) {
  const Mat *A = s->nodal;
  if ((kind == WITH_MODES || kind == HELD_BY_ROWS) && may_aggregate) {
    aggregate_with_modes(s);
    SET(SMOOTHER "=CHEBYSHEV, " SMOOTHER ".preconditioner=%s", is_large(A) ? "JACOBI" : "BLOCK_JACOBI");
    return;
  }
  SET(SMOOTHER ".relaxation_factor=1.75");
  if (is_definite(kind) && is_unevenly_scaled(A)) SET(AMG "scaling=DIAGONAL_SYMMETRIC");
  /* A hierarchy for each field costs a third, and adds a third more iterations. */
  if (kind == SYSTEM && is_large(A)) SET("blocks=SEPARATE");
  if ((kind == DIFFUSION || (kind == SYSTEM && is_large(A))) && may_aggregate && has_even_rows(&A->facts))
    aggregate_by_constants(s, kind);
  else if (kind == DEFINITE) /* Stretched elements give a weak direction entries up to half as large as the strong. */
    SET(AMG "strength_threshold=0.6, " TWO_SWEEPS);
  else if (is_near_m_matrix(A) || is_large(A) || has_hubs(A))
    SET(AMG "aggressive_levels=1, " AMG "strength_threshold=%g", aggressive_threshold(kind));
  else
    SET(TWO_SWEEPS);
  if (kind == TRANSPORT && (is_near_m_matrix(A) || is_large(A))) SET(AMG "interp_max_elements=3, " MORE_SWEEPS_BELOW);
}

static void choose_strong_cycle(cairn_solver *s, Kind kind, bool may_aggregate) {
  /* Off a mesh the lower levels fill up, and then have too many colours. */
  SET(AMG "jacobi_above_length=%d", (int)MIN(MAX(150, 8 * s->nodal->facts.entries / all_unknowns(s->nodal)), 1 << 20));
  if (!is_definite(kind)) {
    SET(AMG "scaling=%s, " SMOOTHER "=%s", is_scalar(s->nodal->block) ? "ROWS" : "BLOCK_DIAGONAL",
        s->nodal->facts.longest_row > LONGEST_ROW_FOR_ILU ? "MULTICOLOR_DILU" : "MULTICOLOR_ILU");
    return;
  }
  SET(SMOOTHER "=MULTICOLOR_GS");
  if (kind == WITH_MODES && may_aggregate)
    aggregate_with_modes(s), SET(AMG "cycle=W");
  else
    SET(AMG "strength_threshold=0.6");
}

/* Away from diffusion, rounded entries shift the smoothest modes. That would undo what given modes gain, so there the
 * Krylov method keeps the exact ones. */
static void choose_narrow_precision(cairn_solver *s, Kind kind) {
  const Mat *A = s->nodal;
  if (kind == SYSTEM ? is_large(A) : is_near_m_matrix(A) && kind != WITH_MODES && kind != HELD_BY_ROWS)
    SET("precision=SINGLE, " AMG "entries=HALF");
  else
    SET(is_large(A) ? AMG "precision=SINGLE" : AMG "entries=SINGLE");
}

static void write_choice(cairn_solver *s, bool may_aggregate) {
  const Kind kind = kind_of(s);
  text_clear(&s->choice);
  choose_krylov_method(s, kind);
  if (kind == DEFINITE && !is_scalar(s->nodal->block)) SET("blocks=IGNORED");
  if (kind == SYSTEM && s->interleaved > 1 && s->attempt < STRONGER)
    SET("blocks=SEPARATE, interleaved=%d", s->interleaved);
  /* Rows that were scaled to one size hide a jump from the check on small rows, and x can then be far off. */
  if (kind == TRANSPORT && is_near_m_matrix(s->A) && s->A->facts.faint_entries && has_even_rows(&s->A->facts))
    SET("oversolve=1e6");
  if (s->attempt == OTHER_METHOD)
    SET(TWO_SWEEPS);
  else if (s->attempt == STRONGER || kind == COUPLED_FIELDS)
    choose_strong_cycle(s, kind, may_aggregate);
  else
    choose_fast_cycle(s, kind, may_aggregate);
  if (s->attempt == FIRST && starts_narrow(s)) choose_narrow_precision(s, kind);
  if (s->choice.failed) fail(s->c, CAIRN_ERROR_MEMORY, "out of host memory");
}

/* Whether the user has set something that only classical coarsening reads. */
static bool asks_for_classical(const Node *node) {
  static const char *const names[] = {"selector", "interpolator", "aggressive_levels", "aggressive_selector",
                                      "aggressive_interpolator"};
  for (size_t k = 0; node->method == &amg_type.method && k < LENGTH(names); k++)
    if (node_setter(node, names[k]) != SET_BY_DEFAULT) return true;
  return false;
}

static bool any_node(const Node *node, bool (*holds)(const Node *)) {
  for (const Param *p = node->method->params; p && p->name; p++)
    if (p->type == PARAM_SOLVER && node_child(node, p) && any_node(node_child(node, p), holds)) return true;
  return holds(node);
}

static bool sets_precision(const Node *node) {
  return node_setter(node, "precision") != SET_BY_DEFAULT || node_setter(node, "entries") != SET_BY_DEFAULT;
}

/* AmgX's configurations have no word on precision, so where the answer is checked Cairn chooses it. */
static bool narrow_amgx_tree(const cairn_solver *s, Node *root) {
  Options *outer = root->common;
  if (!node_is_amgx(root) || s->attempt || !outer->monitor_residual || !is_near_m_matrix(s->nodal) ||
      !is_large(s->nodal) || !starts_narrow(s) || any_node(root, sets_precision))
    return false;
  const Param *first = root->method->params;
  const Node *amg = root->method == &amg_type.method       ? root
                    : first && first->type == PARAM_SOLVER ? node_child(root, first)
                                                           : NULL;
  if (!amg || amg->method != &amg_type.method || (amg != root && ((const Options *)amg->common)->monitor_residual))
    return false;
  /* Each check restarts the methods that keep a basis. */
  const bool short_recurrence = root->method == &pcg_type.method || root->method == &flexible_pcg_type.method ||
                                root->method == &pbicgstab_type.method;
  if (short_recurrence) outer->precision = SINGLE + 1;
  ((Options *)amg->common)->precision = SINGLE + 1, ((Options *)amg->common)->entries = HALF + 1;
  return true;
}

Node *resolve_tree(cairn_solver *s, const Config *config) {
  Node *tree = failed(s->c) ? NULL : config_resolve(config, s->choice.chars, &registry, &s->c->error);
  if (tree) s->narrowed = narrow_amgx_tree(s, tree);
  return tree;
}

Node *choose_tree(cairn_solver *s) {
  text_clear(&s->choice);
  if (!s->asked->method) write_choice(s, true);
  Node *tree = resolve_tree(s, s->config);
  if (!tree || s->asked->method || !any_node(tree, asks_for_classical)) return tree;
  node_free(tree);
  write_choice(s, false);
  return resolve_tree(s, s->config);
}

void keep_double(cairn_solver *s) {
  if (!s->asked || !s->asked->method || s->attempt) return;
  if (s->narrowed) drop_setup(s);
  s->attempt = WIDER;
}
