/* The objects behind cairn.h. */
#pragma once

#include "amg/amg.h"
#include "solvers/converge.h"

C_LINKAGE_BEGIN

typedef struct Given Given; /* a copy of the caller's arrays, kept only for dumps */

struct cairn_matrix {
  Ctx *c;
  Mat *A;
  Given *given;
};

/* Grows as it is written. */
typedef struct {
  char *chars;
  size_t length;
  bool failed; /* memory ran out, and a piece is missing */
} Text;
void text_add(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_clear(Text *text);

typedef enum { COORDINATES, NEAR_NULL_SPACE, NULL_SPACE, COMPANIONS } Companion;

typedef enum { CALL_SETUP, CALL_SOLVE, CALL_SOLVE_FROM_ZERO, CALL_PRECONDITION, CALLS } Call;

typedef struct {
  bool on, failures_only;
  bool announced; /* on standard error, because the environment asked for them */
  char *folder;   /* on rank 0 */
  Given *A, *approximation;
  bool reused_prolongators, application_saved; /* of this setup */
} Dumping;

struct cairn_solver {
  Ctx *c;
  Error error;
  Config *config;
  Node *asked;   /* the tree as configured, which may be AUTO */
  Node *tree;    /* the one that is set up */
  Text choice;   /* what AUTO chose */
  bool narrowed; /* a configured tree, unasked */
  int attempt;   /* which of AUTO's choices that is */
  Mat *A, *approximation;
  Vec companions[COMPANIONS]; /* as given; with no columns if not */
  Mat *nodal;                 /* the approximation, in blocks if the coordinates show them */
  int interleaved;            /* the fields that AUTO has found in a scalar matrix */
  Vec rigid_modes;            /* from the coordinates */
  NullSpace null;
  bool indefinite; /* as PCG in double precision has found */
  bool searched;   /* for the null vectors that take long to find */
  Operator *op, *inner;
  Solver *root;
  Mat *kept[MOST_LEVELS]; /* prolongators for the next setup, ending with NULL */
  Record record;
  cairn_result result;
  cairn_level levels[MOST_LEVELS];
  int level_count;
  uint64_t first_checksum; /* of a hierarchy that AUTO has replaced */
  Text notes, changes;
  char *config_text;
  Profile *profile;
  cairn_printer *printer;
  void *printer_user;
  cairn_monitor *monitor;
  void *monitor_user;
  Dumping dump;
  bool checks_setups;
  cairn_check_report check; /* the last */
};

extern const Registry registry;

/* Every call on a solver runs between these. */
void solver_enter(cairn_solver *s, const char *stage);
int solver_leave(cairn_solver *s);
/* Collective. Takes over the configuration, which is NULL after a failure, if it gives a valid tree. */
void adopt_config(cairn_solver *s, Config *config);
/* Collective. The text of a file. */
char *read_config(Scope *scope, const char *path);
/* Collective. Sets up, if that is not done. */
int ensure_setup(cairn_solver *s);
void drop_setup(cairn_solver *s);
/* For another matrix or configuration, AUTO starts from its first choice again. */
void start_over(cairn_solver *s);
void refresh_notes(cairn_solver *s);

/* Collective. The first two do nothing where their work is done; the second needs the tree. */
void find_modes(cairn_solver *s);
void find_null_space(cairn_solver *s);
/* For a solve that has failed: a constant on each floating piece of A, or one that its transpose sends to zero. */
bool find_more_null_space(cairn_solver *s);
void forget_knowledge(cairn_solver *s);
/* The near-null space for the hierarchy, or NULL. */
const Vec *modes_of(const cairn_solver *s);

/* The smooth modes are then locally constant, and a weak smoother and rounded entries do no harm. */
static inline bool is_near_m_matrix(const Mat *A) { return is_scalar(A->block) && A->facts.mean_spread < 2.5; }
/* The tree for the solver's matrix: as configured, or AUTO's choice for its attempt. NULL after a failure. */
Node *choose_tree(cairn_solver *s);
/* The same for another configuration, with the choice that was made. */
Node *resolve_tree(cairn_solver *s, const Config *config);
/* Stops Cairn from narrowing a tree that the caller has configured. */
void keep_double(cairn_solver *s);
/* AUTO's next, sturdier attempt, or 0 if it has none. */
int next_attempt(const cairn_solver *s);
/* Collective. Sets up the first later attempt that differs, if there is one, and notes it. */
bool escalate(cairn_solver *s);
/* Makes the solver's error say why its solve failed, and returns the status. */
int explain_failure(cairn_solver *s);

/* Collective. Whether CAIRN_DUMP is set. */
bool environment_dumps(Ctx *c);
/* Collective. After an import that succeeded, replaces *kept by a copy of the arrays if it is `wanted`, else by NULL.
 */
void keep_given(Ctx *c, Given **kept, const cairn_csr *A, bool wanted);
/* These two take NULL. */
Given *given_retain(Given *given);
void given_release(Ctx *c, Given *given);
/* Collective. Follows CAIRN_DUMP. */
void dump_start(cairn_solver *s);
void dump_stop(cairn_solver *s);
void dump_hold(cairn_solver *s, Given *A, Given *approximation);
/* Collective. Makes the public call, and saves it if that is wanted. */
int dump_call(cairn_solver *s, Call call, const double *b, double *x);

/* Collective. The first follows CAIRN_CHECK, and the second does what that asks for. */
void check_start(cairn_solver *s);
void check_setup(cairn_solver *s);

void print_setup(cairn_solver *s);
void print_solve(cairn_solver *s);

C_LINKAGE_END
