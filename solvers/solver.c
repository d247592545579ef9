#include "solvers/solver.h"

#include "solvers/converge.h"

#define OPTION(name, type) #name, type, offsetof(Options, name)
#define SWITCH(name) OPTION(name, PARAM_INT), .range = "[0,1]", .live = true

static const Param params[] = {
    {OPTION(max_iters, PARAM_INT), "500", "1", "100", "[0,inf)",
     "Most iterations; below the root, iterations per application", true},
    {SWITCH(monitor_residual), .init = "1", .nested_init = "0", .amgx_init = "0",
     .help = "Test for convergence; with 0, max_iters iterations run"},
    {OPTION(convergence, PARAM_CHOICE), "RELATIVE_RHS", NULL, "ABSOLUTE",
     "RELATIVE_RHS|ABSOLUTE|RELATIVE_INI|RELATIVE_INI_CORE|RELATIVE_MAX|RELATIVE_MAX_CORE|COMBINED_REL_INI_ABS",
     "What the tolerance is relative to: b, nothing, the first residual or the largest one", true},
    {OPTION(tolerance, PARAM_REAL), "1e-8", NULL, "1e-12", "[0,inf)", "Threshold of that test", true},
    {OPTION(oversolve, PARAM_REAL), "1", NULL, NULL, "[1,inf)",
     "At the root: try to pass the test by this factor; the verdict is on the test itself", true},
    {OPTION(absolute_tolerance, PARAM_REAL), "0", NULL, NULL, "[0,inf)", "A residual this small always passes", true},
    {OPTION(alt_rel_tolerance, PARAM_REAL), "1e-12", NULL, NULL, "[0,inf)",
     "Relative threshold of COMBINED_REL_INI_ABS", true},
    {OPTION(rel_div_tolerance, PARAM_REAL), "1e12", NULL, "-1", "[-1,inf)",
     "Growth of the residual that counts as divergence; not positive: only overflow", true},
    {OPTION(norm, PARAM_CHOICE), "L2", NULL, NULL, "L2|L1|LMAX|L1_SCALED", "Norm of the residual", true},
    {SWITCH(use_scalar_norm), .init = "1", .amgx_init = "0",
     .help = "With 0, the test must also hold for each unknown of the nodes alone"},
    {OPTION(stall_iters, PARAM_INT), "0", NULL, NULL, "[0,inf)",
     "Stop after this many iterations that do not reduce the residual by stall_factor; 0: never", true},
    {OPTION(stall_factor, PARAM_REAL), "0.5", NULL, NULL, "(0,1]", "That reduction", true},
    {OPTION(precision, PARAM_CHOICE), "INHERIT", NULL, NULL, "INHERIT|DOUBLE|SINGLE",
     "Of the solver's vectors; the root inherits DOUBLE. x and the check are always double"},
    {OPTION(entries, PARAM_CHOICE), "INHERIT", NULL, NULL, "INHERIT|DOUBLE|SINGLE|HALF",
     "Precision of the matrix entries that it applies; HALF has 8 significant bits"},
    {OPTION(kernels, PARAM_CHOICE), "CAIRN", NULL, NULL, "CAIRN|CUSPARSE",
     "At the root: the engine for products. CUSPARSE is all double, and plain CSR on a CPU"},
    {OPTION(blocks, PARAM_CHOICE), "COUPLED", NULL, NULL, "COUPLED|SEPARATE|IGNORED",
     "At the root: the preconditioner sees blocks, only their entries that join like unknowns, or a scalar matrix"},
    {OPTION(interleaved, PARAM_INT), "1", NULL, NULL, "[1,64]",
     "The unknowns per node that blocks=SEPARATE takes a scalar matrix to have"},
    {OPTION(null_space, PARAM_CHOICE), "AUTO", NULL, NULL, "AUTO|CONSTANT|NONE",
     "At the root, where no null vectors are given: look for constant ones, declare the constant, or assume none"},
    {OPTION(profile, PARAM_INT), "0", NULL, NULL, "[0,2]", "At the root: 1 times each phase, 2 each kernel too", true},
    {SWITCH(print_solve_stats), .init = "0", .help = "At the root: print the residuals after a solve"},
    {SWITCH(store_res_history), .init = "1", .help = "The history is kept with either value"},
    {SWITCH(obtain_timings), .init = "0", .help = "At the root: print the times after a solve"},
    {SWITCH(print_config), .init = "0", .help = "At the root: print the settings in force after setup"},
    {OPTION(verbosity_level, PARAM_INT), "3", NULL, NULL, "[0,inf)", "Tables: 0 none, 1 and 2 short, 3 full", true},
    {0}};

const Method common_method = {"Every solver", NULL, "Stopping, precision and reports", sizeof(Options), params};

static void choose_precision(Solver *s) {
  const Solver *parent = s->parent;
  Options *o = &s->options;
  s->precision = o->precision != INHERIT ? (Precision)(o->precision - 1) : parent ? parent->precision : DOUBLE;
  s->entries = o->entries != INHERIT ? (Precision)(o->entries - 1) : parent ? parent->entries : DOUBLE;
  s->entries = MAX(s->entries, s->precision);
  if (s->c->engine == ENGINE_CUSPARSE) s->precision = s->entries = DOUBLE;
}

static Solver *create(Solver model) {
  Ctx *c = model.c;
  Solver *s = HOST_NEW(c, Solver, 1);
  if (s) {
    *s = model;
    if (s->node) s->type = (const SolverType *)s->node->method, s->options = *(const Options *)s->node->common;
    if ((s->self = host_alloc(c, s->type->method.size)) && s->node) memcpy(s->self, s->node->own, s->type->method.size);
    if (s->parent) s->next = s->parent->children, s->parent->children = s;
    choose_precision(s);
    op_prepare(s->op, s->entries, s->precision);
    if (s->type->step) s->residual = solver_vector(s);
  }
  if (agree(c) || !s) return s;
  if (s->type->analyse) s->type->analyse(s);
  if (!agree(c) && s->type->compute) s->type->compute(s);
  if (s->parent) s->parent->skew |= s->skew |= s->type->step != NULL;
  if (s->precision != (s->parent ? s->parent->precision : DOUBLE) && (s->parent || !s->type->step))
    s->b = solver_vector(s), s->x = solver_vector(s);
  agree(c);
  return s;
}

Solver *solver_add(Solver *parent, const Node *node, Operator *op) {
  if (agree(parent->c) || !node) return NULL;
  Solver *s = create((Solver){.node = node, .c = parent->c, .op = op, .inner = op, .parent = parent});
  return failed(parent->c) ? NULL : s;
}

Solver *solver_add_helper(Solver *parent, const SolverType *type, Operator *op, Solver *M) {
  if (agree(parent->c)) return NULL;
  Solver *s =
      create((Solver){type, NULL, parent->c, {.max_iters = 1}, .op = op, .inner = op, .parent = parent, .given_m = M});
  return failed(parent->c) ? NULL : s;
}

Solver *solver_create_root(Solver model) {
  if (agree(model.c)) return NULL;
  /* A stationary method is its own preconditioner. */
  if (!((const SolverType *)model.node->method)->step) model.op = model.inner;
  return create(model);
}

const Vec *solver_modes(const Solver *s) {
  const Solver *root = solver_root(s);
  return s->op == root->op || s->op == root->inner ? root->modes : NULL;
}

void solver_free(Solver *s) {
  while (s) {
    Solver *next = s->next;
    solver_free(s->children);
    if (s->self && s->type->destroy) s->type->destroy(s);
    vec_free(&s->x);
    vec_free(&s->b);
    vec_free(&s->residual);
    mem_free(s->c, s->self);
    mem_free(s->c, s);
    s = next;
  }
}

void solver_follow(Solver *s, const Node *node) {
  for (const Param *p = node->method->params; p && p->name; p++) {
    if (p->type != PARAM_SOLVER) continue;
    const Node **old = (const Node **)((char *)s->self + p->offset), *child_node = node_child(node, p);
    for (Solver *child = s->children; child; child = child->next)
      if (*old && child->node == *old) solver_follow(child, child_node);
    *old = child_node;
  }
  s->node = node;
  s->options = *(const Options *)node->common;
}

Solver *solver_find(Solver *s, const SolverType *type) {
  for (; s; s = s->next) {
    Solver *found = s->type == type ? s : solver_find(s->children, type);
    if (found) return found;
  }
  return NULL;
}

int solver_report(const Solver *s, cairn_progress progress) {
  s = solver_root(s);
  return s->monitor ? s->monitor(s->monitor_user, &progress) : 0;
}

FirstSweep first_sweep_of(const Solver *s, Vec *x) {
  if (!s || !s->first_sweep.weight || s->precision != x->precision || s->options.monitor_residual ||
      !s->options.max_iters)
    return (FirstSweep){0};
  return (FirstSweep){s->first_sweep.weight, s->first_sweep.factor, x};
}

static void run_krylov(Solver *s, Apply a) {
  Correction to = {a.x, 1, false};
  if (a.zero_guess) vec_zero(a.x);
  for (int k = 0; k < a.count; k++) {
    if (!k || s->wants_residual) {
      if (!k && a.zero_guess)
        vec_copy(&s->residual, a.b, 1);
      else
        op_residual(s->op, s->entries, a.b, a.x, &s->residual);
      s->type->start(s, false);
    }
    s->type->step(s, to);
    if (s->type->flush && (s->wants_residual || k == a.count - 1)) s->type->flush(s, to);
  }
}

void solver_iterate(Solver *s, Apply a) {
  if (a.x->precision != s->precision) {
    vec_copy(&s->b, a.b, 1);
    if (!a.zero_guess) vec_copy(&s->x, a.x, 1);
    solver_iterate(s, (Apply){&s->b, &s->x, a.count, a.zero_guess});
    vec_copy(a.x, &s->x, 1);
  } else if (!a.count || s->type->step) {
    run_krylov(s, a);
  } else {
    s->type->apply(s, a);
    return;
  }
  if (a.dot) vec_dot(a.b, a.x, a.dot);
}

void solver_apply(Solver *s, Apply a) {
  if (!s->options.monitor_residual) {
    solver_iterate(s, a);
    return;
  }
  Operator plain = op_plain(s->op->A);
  converge(s, &(Problem){&plain, a.b, a.x, a.zero_guess, a.count}, NULL);
  if (a.dot) vec_dot(a.b, a.x, a.dot);
}

const Vec *precondition(Solver *M, const Vec *r, Vec *z, bool swept, double *dot) {
  if (M)
    solver_apply(M, (Apply){r, z, M->options.max_iters, true, swept, dot});
  else if (dot)
    vec_dot(r, r, dot);
  return M ? z : r;
}
