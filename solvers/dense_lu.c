/* A direct solve of the whole system, on the first rank. */
#include "core/blocks.h"
#include "core/dense.h"
#include "solvers/solver.h"

typedef struct {
  Mat *A;       /* with scalar entries */
  Space *whole; /* NULL if the first rank has all rows already */
  Halo *move;   /* its ghosts are the other ranks' rows */
  Vec all_b, all_x, r, change;
  double *inverse;
} DenseLu;

static void analyse(Solver *s) {
  DenseLu *lu = s->self;
  if (all_unknowns(s->op->A) > MOST_DENSE_ROWS)
    fail(s->c, CAIRN_ERROR_LIMIT, "DENSE_LU_SOLVER takes at most %d rows, and this matrix has %lld", MOST_DENSE_ROWS,
         (long long)all_unknowns(s->op->A));
  if (!(lu->A = mat_unblocked(s->c, s->op->A))) return;
  Space *space = lu->A->space;
  if (space->range[1] == space->total || !(lu->whole = space_merge(space, 1))) return;
  lu->move = halo_of_move(s->c, space, lu->whole);
  Index rows = MAX(space->n, lu->whole->n);
  lu->all_b = vec_create(s->c, rows, s->precision), lu->all_x = vec_create(s->c, rows, s->precision);
  lu->all_b.rows = lu->all_x.rows = lu->whole->n;
}

static void compute(Solver *s) {
  DenseLu *lu = s->self;
  PHASE(s->c, "dense inverse");
  SCOPE(scope, s->c);
  Mat *A = lu->A;
  double *magnitude = s->op->A->magnitude ? s->op->A->magnitude : A->facts.l1;
  HELD Mat *whole = lu->whole ? mat_redistribute(s->c, A, lu->whole) : mat_retain(A);
  if (!whole) return;
  if (lu->whole) {
    double *all = GHOSTED(scope, lu->move, double);
    mem_copy(s->c, all, magnitude, sizeof *all * A->rows);
    halo_exchange(lu->move, magnitude = all, sizeof *all);
  }
  mem_free(s->c, lu->inverse);
  lu->inverse = dense_inverse(whole, magnitude, solver_root(s)->nullity);
}

static void solve(Solver *s, const Vec *b, Vec *x) {
  DenseLu *lu = s->self;
  if (!lu->whole) {
    dense_multiply(lu->inverse, b, x);
    return;
  }
  mem_copy(s->c, lu->all_b.data, b->data, vec_bytes(b));
  halo_exchange(lu->move, lu->all_b.data, bytes_of(s->precision));
  dense_multiply(lu->inverse, &lu->all_b, &lu->all_x);
  halo_put_to_owners(lu->move, lu->all_x.data, bytes_of(s->precision));
  mem_copy(s->c, x->data, lu->all_x.data, vec_bytes(x));
}

/* One solve is as good as any count of them. */
static void apply(Solver *s, Apply a) {
  DenseLu *lu = s->self;
  if (a.zero_guess) {
    solve(s, a.b, a.x);
  } else { /* a correction keeps the guess's part in the null space */
    if (!lu->r.data) lu->r = solver_vector(s);
    if (!lu->change.data) lu->change = solver_vector(s);
    op_residual(s->op, s->entries, a.b, a.x, &lu->r);
    solve(s, &lu->r, &lu->change);
    vec_update(&(Update){.solution = a.x, .steps = {{&lu->change, {1}}}});
  }
  if (a.dot) vec_dot(a.b, a.x, a.dot);
}

static void destroy(Solver *s) {
  DenseLu *lu = s->self;
  Vec *vectors[] = {&lu->change, &lu->r, &lu->all_x, &lu->all_b};
  for (size_t k = 0; k < LENGTH(vectors); k++) vec_free(vectors[k]);
  mem_free(s->c, lu->inverse);
  halo_release(lu->move);
  space_release(lu->whole);
  mat_release(lu->A);
}

const SolverType dense_lu_type = {
    {"DENSE_LU_SOLVER", NULL, "Dense direct solve of the whole system; a pseudo-inverse if it is singular",
     sizeof(DenseLu), NULL},
    analyse,
    compute,
    destroy,
    apply};
