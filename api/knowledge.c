/* From the caller's companions and the facts about the matrix to its modes and its null space. */
#include "amg/aggregation/aggregation.h"
#include "amg/aggregation/modes.h"
#include "api/api.h"
#include "core/blocks.h"

/* A declared null vector may come from a file of few digits; one that Cairn finds must be exact. */
static const double DECLARED_NULL = 1e-6, FOUND_NULL = 1e-13;

/* Collective. The coordinates may tell a block size that the matrix does not. */
static int unknowns_per_point(const cairn_solver *s) {
  const Mat *A = s->approximation;
  const Vec *coordinates = &s->companions[COORDINATES];
  if (!coordinates->columns) return A->block.rows;
  const Global nodes = sum_over_ranks(s->c, coordinates->rows);
  const Global size = is_scalar(A->block) && nodes ? all_unknowns(A) / nodes : A->block.rows;
  if (size > MOST_MODES || coordinates->rows * size != own_unknowns(A))
    fail(s->c, CAIRN_ERROR_ARGUMENT, "rank %d has coordinates for %d nodes, but %d rows in blocks of %d", s->c->rank,
         coordinates->rows, own_unknowns(A), A->block.rows);
  return agree(s->c) ? A->block.rows : (int)size;
}

static void check_rows(const cairn_solver *s, Companion which, const char *name) {
  const Vec *table = &s->companions[which];
  if (table->columns && table->rows != own_unknowns(s->A))
    fail(s->c, CAIRN_ERROR_ARGUMENT, "%s has %d rows on rank %d, but the matrix has %d", name, table->rows, s->c->rank,
         own_unknowns(s->A));
}

const Vec *modes_of(const cairn_solver *s) {
  const Vec *near = &s->companions[NEAR_NULL_SPACE], *null = &s->companions[NULL_SPACE];
  if (near->columns) return near;
  if (s->rigid_modes.columns) return &s->rigid_modes;
  if (s->A->facts.zero_row_sums && is_near_m_matrix(s->A)) return NULL; /* the constant does as well */
  return null->columns >= s->A->block.rows && null->columns <= MOST_MODES ? null : NULL;
}

void find_modes(cairn_solver *s) {
  Ctx *c = s->c;
  if (s->nodal) return;
  check_rows(s, NEAR_NULL_SPACE, "the near-null space");
  check_rows(s, NULL_SPACE, "the null space");
  const int size = unknowns_per_point(s);
  if (agree(c)) return;
  s->nodal =
      size == s->approximation->block.rows ? mat_retain(s->approximation) : mat_blocked(c, s->approximation, size);
  const bool may_be_system =
      s->nodal && is_scalar(s->nodal->block) && s->nodal->symmetric && !is_near_m_matrix(s->nodal);
  s->interleaved = may_be_system && !s->asked->method ? mat_find_interleaving(s->nodal) : 1;
  const Vec *coordinates = &s->companions[COORDINATES];
  if (s->nodal && !s->companions[NEAR_NULL_SPACE].columns &&
      count_rigid_body_modes(size, coordinates->columns) > size &&
      count_rigid_body_modes(size, coordinates->columns) <= MOST_MODES)
    s->rigid_modes = rigid_body_modes(s->nodal, coordinates);
}

/* Collective. Adds the columns that are null vectors. If they are `declared`, all must be. */
static void add_columns(cairn_solver *s, const Vec *table, bool declared) {
  HELD_VEC Vec v = vec_create(s->c, table->rows, DOUBLE);
  for (int k = 0; k < table->columns && !agree(s->c); k++) {
    vec_column(&v, table, k);
    const double distance = distance_from_null(s->A, &v);
    if (distance <= (declared ? DECLARED_NULL : FOUND_NULL))
      null_space_add(&s->null, &v);
    else if (declared)
      fail(s->c, CAIRN_ERROR_ARGUMENT,
           "null vector %d (counting from 0) is not one: A times it is %.2g of its terms; a vector that A only makes "
           "small belongs in the near-null space",
           k, distance);
  }
}

static Vec ones(const Mat *A) {
  Vec v = vec_create(A->c, own_unknowns(A), DOUBLE);
  vec_zero(&v);
  vec_shift(&v, 1);
  return v;
}

static NullSpaceRule rule_of(const cairn_solver *s) { return ((const Options *)s->tree->common)->null_space; }

void find_null_space(cairn_solver *s) {
  Mat *A = s->A;
  NullSpace *null = &s->null;
  if (null->count) return;
  if (s->companions[NULL_SPACE].columns) {
    add_columns(s, &s->companions[NULL_SPACE], true);
  } else if (rule_of(s) == CONSTANT_NULL_SPACE || (rule_of(s) == FIND_NULL_SPACE && A->facts.zero_row_sums)) {
    HELD_VEC Vec constant = ones(A), translations = {0};
    add_columns(s, &constant, true);
    if (!modes_of(s) && !is_scalar(A->block) && A->block.rows <= MOST_MODES) translations = rigid_body_modes(A, NULL);
    if (rule_of(s) == FIND_NULL_SPACE) add_columns(s, modes_of(s) ? modes_of(s) : &translations, false);
  }
  null->of_a = null->of_transpose = null->count;
  for (int k = 0; !A->symmetric && k < null->count; k++)
    null->of_transpose &= is_null_for_transpose(A, &null->vectors[k]);
}

bool find_more_null_space(cairn_solver *s) {
  Mat *A = s->A;
  if (s->searched || rule_of(s) != FIND_NULL_SPACE || s->companions[NULL_SPACE].columns) return false;
  s->searched = true;
  if (A->symmetric) {
    HELD Mat *scalar = mat_unblocked(s->c, A), *pieces = scalar ? connected_pieces(scalar) : NULL;
    return pieces && null_space_take_pieces(&s->null, scalar, pieces);
  }
  HELD_VEC Vec constant = ones(A);
  if (s->null.count || !is_null_for_transpose(A, &constant)) return false;
  null_space_add(&s->null, &constant);
  return s->null.of_transpose = s->null.count;
}

void forget_knowledge(cairn_solver *s) {
  null_space_free(s->c, &s->null);
  vec_free(&s->rigid_modes);
  mat_release(s->nodal);
  s->rigid_modes = (Vec){0}, s->nodal = NULL, s->searched = s->indefinite = false;
}
