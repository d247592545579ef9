/* A solver's life: creation, configuration, matrices and setup. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/api.h"
#include "core/blocks.h"
#include "core/gpu.h"

enum { LONGEST_CONFIG = 16 << 20 };

void solver_enter(cairn_solver *s, const char *stage) {
  Ctx *c = s->c;
  context_enter(c);
  const Options *options = s->asked ? s->asked->common : NULL;
  if (!options || !stage) return;
  c->engine = options->kernels;
  if (!options->profile) return;
  if (!s->profile && !(s->profile = calloc(1, sizeof *s->profile))) {
    fail(c, CAIRN_ERROR_MEMORY, "out of host memory");
    return;
  }
  c->profile = s->profile;
  c->profile->each_kernel = options->profile > 1, c->profile->stage = stage, c->profile->level = -1;
}

int solver_leave(cairn_solver *s) {
  context_leave(s->c);
  s->error = s->c->error;
  return s->error.code;
}

static void drop_kept(cairn_solver *s) {
  for (Mat **P = s->kept; *P; P++) mat_release_at(P);
}

void drop_setup(cairn_solver *s) {
  solver_free(s->root);
  if (s->inner != s->op) op_free(s->inner);
  op_free(s->op);
  node_free(s->tree);
  s->root = NULL, s->op = s->inner = NULL, s->tree = NULL;
  s->level_count = 0;
}

void start_over(cairn_solver *s) {
  drop_setup(s);
  forget_knowledge(s);
  text_clear(&s->changes);
  s->attempt = 0, s->first_checksum = 0, s->result.setup_seconds = 0;
  refresh_notes(s);
}

void refresh_notes(cairn_solver *s) {
  text_clear(&s->notes);
  if (s->asked)
    text_add(&s->notes, "%s%s", node_warnings(s->tree ? s->tree : s->asked), s->changes.chars ? s->changes.chars : "");
}

/* Ranks that set up different trees would wait for each other for ever. */
static void check_ranks_agree(Ctx *c, const Node *tree) {
  char *text = tree && c->size > 1 ? node_print(tree) : NULL;
  uint64_t hash = 0;
  for (const char *at = text; at && *at; at++) hash = hash64(hash + (unsigned char)*at);
  if (tree && c->size > 1 && !text) fail(c, CAIRN_ERROR_MEMORY, "out of host memory");
  free(text);
  if (!same_on_all_ranks(c, hash)) fail(c, CAIRN_ERROR_CONFIG, "the ranks were given different configurations");
}

void adopt_config(cairn_solver *s, Config *config) {
  Ctx *c = s->c;
  Node *asked = config ? config_resolve(config, NULL, &registry, &c->error) : NULL;
  Node *tree = asked && s->root ? resolve_tree(s, config) : NULL;
  check_ranks_agree(c, asked);
  if (failed(c)) {
    node_free(asked);
    config_free(config);
  } else {
    node_free(s->asked);
    config_free(s->config);
    s->config = config, s->asked = asked;
    if (tree && node_same_setup(tree, s->tree)) {
      Node *old = s->tree;
      solver_follow(s->root, s->tree = tree);
      tree = old;
      refresh_notes(s);
    } else {
      start_over(s), drop_kept(s);
    }
  }
  node_free(tree);
}

static void configure(cairn_solver *s, const char *text, const char *path, cairn_dialect dialect) {
  adopt_config(s, failed(s->c) ? NULL : config_parse(s->config, text, path, dialect, &s->c->error));
}

int cairn_configure(cairn_solver *s, const char *text, cairn_dialect dialect) {
  if (!s) return CAIRN_ERROR_ARGUMENT;
  solver_enter(s, NULL);
  configure(s, text, NULL, dialect);
  return solver_leave(s);
}

char *read_config(Scope *scope, const char *path) {
  Ctx *c = scope->c;
  int64_t length = 0;
  char *text = NULL;
  if (!path) fail(c, CAIRN_ERROR_ARGUMENT, "the path of the configuration is NULL");
  if (!c->rank && path && (text = HOST_TEMP(*scope, char, LONGEST_CONFIG + 2))) {
    FILE *file = fopen(path, "rb");
    if (file) length = (int64_t)fread(text, 1, LONGEST_CONFIG + 1, file);
    if (!file || ferror(file)) fail(c, CAIRN_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));
    if (file) fclose(file);
    if (length > LONGEST_CONFIG) fail(c, CAIRN_ERROR_LIMIT, "%s is over 16 MiB, too long for a configuration", path);
    if (memchr(text, 0, length))
      fail(c, CAIRN_ERROR_CONFIG, "%s holds zero bytes: it is binary or UTF-16; save it as UTF-8 text", path);
  }
  length = max_over_ranks(c, length);
  if (c->rank) text = HOST_TEMP(*scope, char, length + 1);
  comm_broadcast(c, text, length, 0);
  return text;
}

int cairn_configure_file(cairn_solver *s, const char *path, cairn_dialect dialect) {
  if (!s) return CAIRN_ERROR_ARGUMENT;
  solver_enter(s, NULL);
  {
    SCOPE(scope, s->c);
    configure(s, read_config(&scope, path), path, dialect);
  }
  return solver_leave(s);
}

int cairn_create_in(cairn_solver **solver, cairn_context *c, const char *config) {
  if (!solver) return CAIRN_ERROR_ARGUMENT;
  *solver = NULL;
  if (!c) return CAIRN_ERROR_ARGUMENT;
  cairn_solver *s = *solver = calloc(1, sizeof *s);
  context_enter(c);
  if (!s) fail(c, CAIRN_ERROR_MEMORY, "out of host memory");
  int error = agree(c);
  if (!s) return context_leave(c);
  s->c = c, c->references++;
  s->result.status = CAIRN_NOT_SOLVED;
  if (!error) configure(s, config, NULL, CAIRN_DIALECT_DETECT);
  if (!agree(c)) dump_start(s), check_start(s);
  return solver_leave(s);
}

/* A context that failed to start keeps its error, and so passes it on. */
static int create_in_own_context(cairn_solver **solver, cairn_context *context, const char *config) {
  if (solver) *solver = NULL;
  int error = context ? cairn_create_in(solver, context, config) : CAIRN_ERROR_MEMORY;
  cairn_context_release(context);
  return error;
}

int cairn_create(cairn_solver **solver, const char *config) {
  cairn_context *context;
  cairn_context_create(&context, NULL);
  return create_in_own_context(solver, context, config);
}

#if CAIRN_MPI
int cairn_create_mpi(cairn_solver **solver, MPI_Comm comm, const char *config) {
  cairn_context *context;
  cairn_context_create_mpi(&context, comm, NULL);
  return create_in_own_context(solver, context, config);
}
#endif

void cairn_destroy(cairn_solver *s) {
  if (!s) return;
  solver_enter(s, NULL);
  start_over(s), drop_kept(s);
  mat_release(s->approximation);
  mat_release(s->A);
  for (int k = 0; k < COMPANIONS; k++) vec_free(&s->companions[k]);
  mem_free(s->c, s->record.history);
  dump_stop(s);
  context_leave(s->c);
  cairn_context_release(s->c);
  node_free(s->asked);
  config_free(s->config);
  text_clear(&s->choice);
  text_clear(&s->notes);
  text_clear(&s->changes);
  free(s->config_text);
  free(s->profile);
  free(s);
}

static bool has_same_rows(const Mat *A, const Mat *B) {
  return A->block.rows == B->block.rows && !memcmp(A->space->range, B->space->range, sizeof(Global) * (A->c->size + 1));
}

static void adopt(cairn_solver *s, Mat *A, Mat *approximation) {
  mat_retain(A), mat_retain(approximation);
  Mat *kept[MOST_LEVELS] = {NULL};
  const Solver *amg = solver_find(s->root, &amg_type);
  if (amg && s->asked->method && has_same_rows(approximation, s->approximation)) hierarchy_keep(amg, kept);
  start_over(s), drop_kept(s);
  memcpy(s->kept, kept, sizeof kept);
  mat_release(s->A);
  mat_release(s->approximation);
  s->A = A, s->approximation = approximation;
}

int cairn_set_a(cairn_solver *s, const cairn_csr *given) {
  if (!s) return CAIRN_ERROR_ARGUMENT;
  solver_enter(s, "setup");
  double start = wall_seconds();
  Mat *A = mat_import(s->c, given);
  if (A) adopt(s, A, A), s->result.setup_seconds = wall_seconds() - start;
  mat_release(A);
  if (A) dump_hold(s, NULL, NULL), keep_given(s->c, &s->dump.A, given, s->dump.on);
  return solver_leave(s);
}

int cairn_set_matrix(cairn_solver *s, cairn_matrix *A, cairn_matrix *approximation) {
  if (!s) return CAIRN_ERROR_ARGUMENT;
  solver_enter(s, NULL);
  Ctx *c = s->c;
  if (!approximation) approximation = A;
  if (!A)
    fail(c, CAIRN_ERROR_ARGUMENT, "the matrix is NULL on rank %d", c->rank);
  else if (A->c != c || approximation->c != c)
    fail(c, CAIRN_ERROR_ARGUMENT, "the matrix belongs to another context than the solver");
  else if (own_unknowns(A->A) != own_unknowns(approximation->A))
    fail(c, CAIRN_ERROR_ARGUMENT, "the two matrices have different rows on rank %d", c->rank);
  if (!agree(c) && A) adopt(s, A->A, approximation->A), dump_hold(s, A->given, approximation->given);
  return solver_leave(s);
}

static void list_levels(cairn_solver *s) {
  const Solver *found = solver_find(s->root, &amg_type);
  const Amg *amg = found ? found->self : NULL;
  s->level_count = amg ? amg->depth : 0;
  const Level *last = amg ? &amg->levels[amg->depth - 1] : NULL;
  if (last && amg->coarse_solver && !last->solves)
    text_add(&s->changes, "Coarsening ended at %lld rows, too many to invert, so that level is only relaxed.\n",
             (long long)all_unknowns(last->A->A));
  if (amg && amg->coarsening.algorithm == AGGREGATION && amg->coarsening.selector < SIZE_2)
    text_add(&s->changes, "AGGREGATION has no selector that matches pairs, so it uses SIZE_2.\n");
  if (s->root->type == &pcg_type && s->root->skew)
    text_add(&s->changes, "The preconditioner is unsymmetric or nonlinear, so PCG runs as PCGF.\n");
  s->result.operator_complexity = s->result.grid_complexity = amg ? 0 : 1;
  for (int l = 0; amg && l < amg->depth; l++) {
    const Mat *A = amg->levels[l].A->A;
    s->levels[l] = (cairn_level){all_unknowns(A), A->facts.entries, space_ranks_in_use(A->space)};
    s->result.grid_complexity += (double)s->levels[l].rows / (double)s->levels[0].rows;
    s->result.operator_complexity += (double)s->levels[l].nonzeros / (double)MAX(s->levels[0].nonzeros, 1);
  }
}

/* Collective. */
static void create_operators(cairn_solver *s) {
  const Options *options = s->tree->common;
  const bool plain = is_scalar(s->nodal->block) && (options->blocks != SEPARATE_BLOCKS || options->interleaved == 1);
  const BlockUse use = plain ? COUPLED_BLOCKS : options->blocks;
  HELD Mat *inner = use == COUPLED_BLOCKS    ? mat_retain(s->nodal)
                    : use == SEPARATE_BLOCKS ? mat_separate_unknowns(s->nodal, options->interleaved)
                                             : mat_unblocked(s->c, s->nodal);
  if (inner && use == IGNORED_BLOCKS) inner->unknowns_per_node = 1;
  s->op = op_create(s->c, s->A, true);
  s->inner = inner == s->A ? s->op : op_create(s->c, inner, true);
}

int ensure_setup(cairn_solver *s) {
  Ctx *c = s->c;
  if (!s->asked) fail(c, CAIRN_ERROR_ARGUMENT, "the solver has no valid configuration");
  if (!s->A) fail(c, CAIRN_ERROR_ARGUMENT, "the solver has no matrix; call cairn_set_a first");
  if (agree(c) || s->root || !s->A || !s->asked) return c->error.code;
  const char *stage = c->profile ? c->profile->stage : NULL;
  if (c->profile) c->profile->stage = "setup";
  double start = wall_seconds();
  s->dump.reused_prolongators = *s->kept, s->dump.application_saved = false;
  find_modes(s);
  if (!agree(c)) s->tree = choose_tree(s);
  if (!agree(c) && s->tree) find_null_space(s);
  if (!agree(c) && s->tree) create_operators(s);
  s->root = solver_create_root((Solver){.node = s->tree,
                                        .c = c,
                                        .op = s->op,
                                        .inner = s->inner,
                                        .monitor = s->monitor,
                                        .monitor_user = s->monitor_user,
                                        .modes = modes_of(s),
                                        .kept = s->kept,
                                        .nullity = s->null.count});
  drop_kept(s);
  mem_wait(c);
  if (c->profile) c->profile->stage = stage;
  s->result.setup_seconds += wall_seconds() - start;
  if (s->checks_setups) check_setup(s);
  int64_t peak = max_over_ranks(c, c->peak_bytes);
  if (failed(c)) {
    drop_setup(s);
    forget_knowledge(s);
    return c->error.code;
  }
  s->result.peak_bytes = peak;
  list_levels(s);
  refresh_notes(s);
  print_setup(s);
  return 0;
}

int cairn_setup(cairn_solver *s) {
  if (!s) return CAIRN_ERROR_ARGUMENT;
  if (s->dump.on) return dump_call(s, CALL_SETUP, NULL, NULL);
  solver_enter(s, "setup");
  ensure_setup(s);
  return solver_leave(s);
}

int cairn_set_stream(cairn_solver *s, void *stream) {
  if (!s) return CAIRN_ERROR_ARGUMENT;
  solver_enter(s, NULL);
  if (ON_GPU(s->c)) gpu_set_stream(s->c, stream);
  return solver_leave(s);
}

void cairn_set_printer(cairn_solver *s, cairn_printer *printer, void *user) {
  if (s) s->printer = printer, s->printer_user = user;
}

void cairn_set_monitor(cairn_solver *s, cairn_monitor *monitor, void *user) {
  if (!s) return;
  s->monitor = monitor, s->monitor_user = user;
  if (s->root) s->root->monitor = monitor, s->root->monitor_user = user;
}
