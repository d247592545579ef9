/* A solver in the tree. Any one can be the preconditioner, smoother or coarse solver of another. */
#pragma once

#include "config/config.h"
#include "core/operator.h"
#include "core/profile.h"

C_LINKAGE_BEGIN

typedef enum {
  RELATIVE_RHS,
  ABSOLUTE,
  RELATIVE_INI,
  RELATIVE_INI_CORE,
  RELATIVE_MAX,
  RELATIVE_MAX_CORE,
  COMBINED_REL_INI_ABS
} Convergence;
typedef enum { NORM_L2, NORM_L1, NORM_LMAX, NORM_L1_SCALED } NormKind;
typedef enum { FIND_NULL_SPACE, CONSTANT_NULL_SPACE, NO_NULL_SPACE } NullSpaceRule;
typedef enum { COUPLED_BLOCKS, SEPARATE_BLOCKS, IGNORED_BLOCKS } BlockUse;
enum { INHERIT }; /* the first choice of `precision` and `entries`; a Precision is one less than the others */

/* The parameters that every solver has. */
typedef struct {
  int max_iters, monitor_residual, convergence, norm, use_scalar_norm, stall_iters;
  double tolerance, absolute_tolerance, alt_rel_tolerance, rel_div_tolerance, stall_factor, oversolve;
  int precision, entries, kernels, profile, blocks, interleaved, null_space;
  int print_solve_stats, store_res_history, obtain_timings, print_config, verbosity_level;
} Options;
extern const Method common_method;

typedef struct Solver Solver;

/* Improve x by `count` iterations. Solvers may swap x's memory for their own. */
typedef struct {
  const Vec *b;
  Vec *x;
  int count;
  bool zero_guess; /* x is not to be read, unless... */
  bool swept;      /* ...it holds the solver's first sweep */
  double *dot;     /* if set, receives b . x */
} Apply;

/* A Krylov method works on the residual in its own precision and scale, and adds scale * its steps to x. */
typedef struct {
  Vec *x;
  double scale;
  bool watched; /* `step` is to return the norm of the residual, or NaN on a breakdown; this waits for the device */
} Correction;

typedef struct {
  Method method;
  /* Collective. `analyse` allocates and works on the pattern, `compute` on the values. `destroy` also runs after a
   * failure. Each may be NULL. */
  void (*analyse)(Solver *s);
  void (*compute)(Solver *s);
  void (*destroy)(Solver *s);
  /* A stationary method has: */
  void (*apply)(Solver *s, Apply apply);
  /* A Krylov method has these instead. `start` follows each new s->residual, and `flush` brings x up to date. */
  void (*start)(Solver *s, bool keep_direction);
  double (*step)(Solver *s, Correction to);
  void (*flush)(Solver *s, Correction to);
} SolverType;

struct Solver {
  const SolverType *type;
  const Node *node;
  Ctx *c;
  Options options;
  void *self;           /* the method's struct, filled from its parameter table */
  Operator *op, *inner; /* its matrix, and the one for its preconditioner; not owned */
  Precision precision, entries;
  FirstSweep first_sweep; /* where it begins with one; `x` is not set */
  bool diagonal;          /* that sweep is all that an iteration does */
  bool skew;              /* it, or a child, is not a fixed symmetric operator for a symmetric matrix */
  Vec residual;           /* of a Krylov method */
  bool wants_residual;    /* it cannot step again without a new one */
  Vec b, x;               /* for a caller whose vectors have another precision */
  Solver *parent, *children, *next;
  Solver *given_m;        /* the preconditioner of a helper */
  cairn_monitor *monitor; /* these are at the root */
  void *monitor_user;
  const Vec *modes; /* the near-null space, or NULL */
  Mat *const *kept; /* prolongators of an earlier hierarchy, ending with NULL */
  int64_t runs;     /* of `converge` */
  int nullity;      /* of the null space that is known */
};

/* Collective. Sets up the node's solver for `op`, as a child of `parent`, which then owns it. A NULL node gives NULL.
 */
Solver *solver_add(Solver *parent, const Node *node, Operator *op);
/* Collective. The same for a solver that no node describes. It runs one iteration at a time, with no parameters. */
Solver *solver_add_helper(Solver *parent, const SolverType *type, Operator *op, Solver *M);
/* Collective. The same with no parent, from a model that has c, node, op, inner and the fields of a root. Free it after
 * a failure too. */
Solver *solver_create_root(Solver model);
void solver_free(Solver *s);
/* Moves the solvers over to a tree that differs from theirs only in live parameters. */
void solver_follow(Solver *s, const Node *node);
/* The first solver of this type in the tree, or NULL. */
Solver *solver_find(Solver *s, const SolverType *type);
static inline const Solver *solver_root(const Solver *s) { return s->parent ? solver_root(s->parent) : s; }
/* The root's modes, if they are for this solver's matrix. */
const Vec *solver_modes(const Solver *s);
/* Tells the root's monitor, and returns its answer. */
int solver_report(const Solver *s, cairn_progress progress);

static inline Vec solver_vector(const Solver *s) { return vec_create(s->c, own_unknowns(s->op->A), s->precision); }
/* Collective. */
void solver_apply(Solver *s, Apply apply);
/* Collective. z = M r from a zero guess, where a NULL M is the identity. Returns z, or r for the identity. */
const Vec *precondition(Solver *M, const Vec *r, Vec *z, bool swept, double *dot);
/* What the kernel that writes b should do, so that s can be applied to x with `swept`. It may be nothing. */
FirstSweep first_sweep_of(const Solver *s, Vec *x);

#define PRECONDITIONER(Self) \
  { "preconditioner", PARAM_SOLVER, offsetof(Self, preconditioner), .init = "AMG", .help = "Applied from a zero guess" }

extern const SolverType cg_type, pcg_type, flexible_pcg_type, bicgstab_type, pbicgstab_type, gmres_type, fgmres_type;
extern const SolverType jacobi_type, block_jacobi_type, l1_jacobi_type, chebyshev_type, dense_lu_type;
extern const SolverType idr_type, chebyshev_poly_type, gauss_seidel_type, dilu_type, ilu_type;

C_LINKAGE_END
