/* After a solve has failed: going on with a sturdier solver, or saying why it failed. */
#include "api/api.h"

/* The caller's own settings may override all that an attempt changes. */
static bool advance_to_a_new_tree(cairn_solver *s) {
  const int before = s->attempt;
  for (int next; (next = next_attempt(s));) {
    s->attempt = next;
    Node *tree = choose_tree(s);
    const bool same = !tree || node_same_setup(tree, s->tree);
    node_free(tree);
    if (agree(s->c) || !same) return !failed(s->c);
  }
  if (s->attempt != before) s->attempt = before, node_free(choose_tree(s));
  return false;
}

bool escalate(cairn_solver *s) {
  const Record *record = &s->record;
  const char *method = s->tree->method->name;
  const Solver *amg = solver_find(s->root, &amg_type);
  s->indefinite |= record->status == CAIRN_BREAKDOWN && s->root->type == &pcg_type && s->attempt;
  if (record->iterations >= s->root->options.max_iters || !advance_to_a_new_tree(s)) return false;
  if (amg && !s->first_checksum) s->first_checksum = hierarchy_checksum(amg);
  drop_setup(s);
  if (ensure_setup(s)) return false;
  amg = solver_find(s->root, &amg_type);
  const Node *smoother = amg ? ((const Amg *)amg->self)->smoother : NULL;
  text_add(&s->changes, "%s ended as %s after %d iterations, so Cairn went on with %s and %s, in %s precision.\n",
           method, cairn_status_name(record->status), record->iterations, s->tree->method->name,
           smoother ? smoother->method->name : "no smoother",
           (amg ? amg : s->root)->entries == DOUBLE ? "double" : "reduced");
  refresh_notes(s);
  return true;
}

static const char *likely_cause(const cairn_solver *s) {
  const Mat *A = s->A;
  const cairn_status status = s->record.status;
  if (status == CAIRN_ROUNDING_LIMIT && s->result.relative_residual > 1e-6)
    return "; A is singular or nearly so, as for a body that can still move, so declare its null space";
  if (!is_setback(status) && status != CAIRN_ITERATION_LIMIT) return "";
  if (A->symmetric ? A->facts.zero_diagonal_row >= 0 || A->facts.both_signs
                   : is_scalar(A->block) && A->facts.zero_diagonal_row >= 0)
    return "; A's diagonal has zeros or both signs, as a saddle point's does, so split the fields and give Cairn the "
           "definite blocks";
  if (s->indefinite || (status == CAIRN_BREAKDOWN && s->root->type == &pcg_type && A->symmetric))
    return "; A or its preconditioner is not definite: for a Helmholtz problem, precondition FGMRES with a definite "
           "shift of A or use a direct solver, and for a singular one, declare the null space";
  if (s->null.of_a && !s->null.of_transpose) return "; A is singular and unsymmetric, and b may lie outside its range";
  if (s->null.count) return "; A may have more null vectors than are known";
  if (A->symmetric && !is_scalar(A->block) && !modes_of(s)) return "; for a solid, give the coordinates of the nodes";
  return "";
}

int explain_failure(cairn_solver *s) {
  const cairn_result *result = &s->result;
  Text text = {0};
  if (result->status == CAIRN_INCONSISTENT)
    text_add(&text, "A is singular, and %.2g of the norm of b lies outside its range; %s", result->inconsistency,
             s->record.status == CAIRN_CONVERGED ? "x solves for the rest" : "for the rest, ");
  if (s->record.status != CAIRN_CONVERGED)
    text_add(&text, "the solve ended as %s after %d iterations, with a relative residual of %.3g%s",
             cairn_status_name(s->record.status), result->iterations, result->relative_residual, likely_cause(s));
  error_set(&s->error, result->status, "%s", text.chars ? text.chars : cairn_status_name(result->status));
  text_clear(&text);
  return result->status;
}
