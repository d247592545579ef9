/* One application of the preconditioner, inside someone else's Krylov method. */
#include "api/api.h"

static bool has_double_vectors(const Solver *s) {
  for (const Solver *child = s->children; child; child = child->next)
    if (!has_double_vectors(child)) return false;
  return s->precision == DOUBLE;
}

/* In double precision a solver has no use for its own b and x, so they serve from one call to the next. */
static Vec *work_vector(const Solver *M, Vec *kept) {
  if (!kept->c) *kept = solver_vector(M);
  return kept;
}

static void apply_once(Solver *M, int count, const double *given_b, double *given_x) {
  Ctx *c = M->c;
  Vec *x = work_vector(M, &M->x); /* not the caller's array, because a smoother swaps x's memory for its own */
  Vec b = {c, (void *)given_b, x->rows, 1, DOUBLE};
  if (!mem_is_resident(c, given_b)) {
    b = *work_vector(M, &M->b);
    mem_copy_any(c, b.data, given_b, vec_bytes(&b));
  }
  solver_iterate(M, (Apply){&b, x, count, true});
  if (!agree(c)) mem_copy_any(c, given_x, x->data, vec_bytes(x));
}

static void precondition_arrays(cairn_solver *s, const double *b, double *x) {
  Ctx *c = s->c;
  Solver *M = s->root->type->step ? s->root->children : s->root;
  if (!M)
    fail(c, CAIRN_ERROR_CONFIG, "%s has no preconditioner to apply", s->tree->method->name);
  else if (!has_double_vectors(M))
    fail(c, CAIRN_ERROR_CONFIG, "a preconditioner with single-precision vectors is not linear; set %sprecision=DOUBLE",
         M == s->root ? "" : "preconditioner.");
  if (failed(c) || !M) return; /* on all ranks, since they have one tree */
  apply_once(M, M == s->root ? 1 : M->options.max_iters, b, x);
  if (failed(c)) drop_setup(s); /* its vectors may be incomplete */
}

int cairn_precondition(cairn_solver *s, const double *b, double *x) {
  if (!s) return CAIRN_ERROR_ARGUMENT;
  if (s->dump.on) return dump_call(s, CALL_PRECONDITION, b, x);
  solver_enter(s, "solve");
  if (s->A && s->A->rows && (!b || !x))
    fail(s->c, CAIRN_ERROR_ARGUMENT, "%s is NULL on rank %d", b ? "x" : "b", s->c->rank);
  keep_double(s);
  if (!ensure_setup(s)) precondition_arrays(s, b, x);
  return solver_leave(s);
}
