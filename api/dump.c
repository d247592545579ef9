/* Saving a call: what each rank passed, and what came of it. */
#include "api/dump.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "core/io/versions.h"

const char *const call_names[CALLS] = {"setup", "solve", "solve_from_zero", "precondition"};
const char *const companion_names[COMPANIONS] = {"coordinates", "near_null_space", "null_space"};

/* ---- Turning dumps on ---- */

/* Rank 0 decides, since a launcher may pass the environment to no other node. */
static const char *folder_in_environment(const Ctx *c) {
  const char *folder = c->rank ? NULL : getenv("CAIRN_DUMP");
  return folder && *folder ? folder : NULL;
}

bool environment_dumps(Ctx *c) { return max_over_ranks(c, folder_in_environment(c) != NULL); }

/* Collective. Only rank 0's arguments count. */
static void set_dump(cairn_solver *s, const char *folder, cairn_dump_when when, bool announced) {
  Ctx *c = s->c;
  char *kept = NULL;
  if (!c->rank && folder && !failed(c)) {
    if (!*folder) fail(c, CAIRN_ERROR_ARGUMENT, "the folder for dumps has an empty name");
    if (when != CAIRN_DUMP_ALWAYS && when != CAIRN_DUMP_FAILURES)
      fail(c, CAIRN_ERROR_ARGUMENT, "%d is not a cairn_dump_when", (int)when);
    archive_prepare(c, folder);
    /* The program may change its working directory later. */
    if (!failed(c) && !(kept = realpath(folder, NULL))) fail(c, CAIRN_ERROR_FILE, "%s: cannot find it", folder);
  }
  int64_t choice[] = {kept != NULL, kept && when == CAIRN_DUMP_FAILURES};
  if (reduce_integers(c, REDUCE_MAX, choice, LENGTH(choice))) {
    free(kept);
    return;
  }
  Dumping *dump = &s->dump;
  free(dump->folder);
  dump->folder = kept, dump->on = choice[0], dump->failures_only = choice[1], dump->announced = announced;
}

int cairn_set_dump(cairn_solver *s, const char *folder, cairn_dump_when when) {
  if (!s) return CAIRN_ERROR_ARGUMENT;
  solver_enter(s, NULL);
  set_dump(s, folder, when, false);
  return solver_leave(s);
}

void dump_start(cairn_solver *s) {
  const char *folder = folder_in_environment(s->c), *when = folder ? getenv("CAIRN_DUMP_WHEN") : NULL;
  const bool failures = when && !strcasecmp(when, "failures");
  if (when && *when && !failures && strcasecmp(when, "always") != 0)
    fail(s->c, CAIRN_ERROR_ARGUMENT, "CAIRN_DUMP_WHEN is '%s'; it must be always or failures", when);
  set_dump(s, folder, failures ? CAIRN_DUMP_FAILURES : CAIRN_DUMP_ALWAYS, true);
}

void dump_hold(cairn_solver *s, Given *A, Given *approximation) {
  given_retain(A), given_retain(approximation);
  given_release(s->c, s->dump.A), given_release(s->c, s->dump.approximation);
  s->dump.A = A, s->dump.approximation = approximation;
}

void dump_stop(cairn_solver *s) {
  dump_hold(s, NULL, NULL);
  free(s->dump.folder);
}

/* ---- The manifest ---- */

/* A call in progress. */
typedef struct {
  Call call;
  Array b, guess; /* copies, where the call overwrites them */
  Error error;    /* of making those */
  int attempt;    /* these three are what earlier calls had taught the solver */
  bool indefinite, searched;
} Before;

static json_t *json_checksum(uint64_t checksum) { return json_sprintf("%016" PRIx64, checksum); }
static json_t *json_if_finite(double value) { return isfinite(value) ? json_real(value) : json_null(); }

json_t *describe_levels(cairn_solver *s) {
  const Solver *amg = solver_find(s->root, &amg_type);
  json_t *list = json_array();
  for (int l = 0; amg && l < s->level_count; l++) {
    const Level *level = &((const Amg *)amg->self)->levels[l];
    const uint64_t of_a = mat_checksum(level->A->A), of_p = level->P ? mat_checksum(level->P->A) : 0;
    list = json_appended(list, json_pack("{s:I,s:I,s:o,s:o}", "rows", (json_int_t)s->levels[l].rows, "nonzeros",
                                         (json_int_t)s->levels[l].nonzeros, "matrix", json_checksum(of_a),
                                         "prolongator", json_checksum(of_p)));
  }
  return list;
}

static bool is_solve(Call call) { return call == CALL_SOLVE || call == CALL_SOLVE_FROM_ZERO; }

/* Collective. */
static json_t *describe_result(cairn_solver *s, Call call) {
  const cairn_result *result =
      is_solve(call) ? &s->result : &(cairn_result){CAIRN_NOT_SOLVED, .relative_residual = NAN};
  char *tree = node_print(s->tree ? s->tree : s->asked);
  json_t *json =
      json_pack("{s:i,s:o,s:s,s:i,s:o,s:o,s:o,s:o}", "code", s->error.code, "message", json_any_text(s->error.text),
                "status", cairn_status_name(result->status), "iterations", result->iterations, "relative_residual",
                json_if_finite(result->relative_residual), "notes", json_any_text(cairn_get_notes(s)), "tree",
                tree ? json_any_text(tree) : NULL, "levels", describe_levels(s));
  free(tree);
  return json;
}

static json_t *describe_writer(void) {
  char mpi[256], now[32] = "";
  mpi_library_name(mpi, sizeof mpi);
  struct tm utc;
  if (gmtime_r(&(time_t){time(NULL)}, &utc)) strftime(now, sizeof now, "%Y-%m-%dT%H:%M:%SZ", &utc);
  int runtime, driver;
  cuda_versions(&runtime, &driver);
  return json_pack("{s:s,s:s,s:o,s:i,s:i,s:o}", "cairn", CAIRN_VERSION, "time", now, "compiler",
                   json_any_text(__VERSION__), "cuda_runtime", runtime, "cuda_driver", driver, "mpi",
                   json_any_text(mpi));
}

/* Collective. */
static json_t *describe_call(cairn_solver *s, const Before *before) {
  return json_pack("{s:o,s:s,s:o,s:{s:i,s:b,s:b,s:b},s:o}", "writer", describe_writer(), "call",
                   call_names[before->call], "config", config_to_json(s->config), "state", "attempt", before->attempt,
                   "indefinite", before->indefinite, "searched", before->searched, "reused_prolongators",
                   s->dump.reused_prolongators, "result", describe_result(s, before->call));
}

/* ---- A rank's line ---- */

static json_t *describe_matrix(Cargo *cargo, const Given *A) {
  if (!A) return json_null();
  json_t *offsets = cargo_add(cargo, A->offsets), *columns = cargo_add(cargo, A->columns);
  json_t *values = cargo_add(cargo, A->values), *partition = cargo_add(cargo, A->partition);
  return json_pack("{s:b,s:I,s:i,s:i,s:i,s:o,s:o,s:o,s:o}", "as_given", A->as_given, "rows", (json_int_t)A->rows,
                   "base", A->base, "block_size", A->block_size, "unknowns_per_node", A->unknowns_per_node, "offsets",
                   offsets, "columns", columns, "values", values, "partition", partition);
}

static Array reals(const void *values, int64_t count) { return (Array){FLOAT64_ITEMS, count, values}; }

static Array scope_copy(Scope *scope, Array array) {
  const Array copy = array_copy(scope->c, array);
  scope_hold(scope, (void *)copy.items);
  return copy;
}

static json_t *add_table(Cargo *cargo, json_t *line, const char *name, Array values, int columns) {
  if (!values.items) return line;
  if (!json_object_set_new(line, name,
                           json_pack("{s:I,s:i,s:o}", "rows", (json_int_t)(values.count / columns), "columns", columns,
                                     "values", cargo_add(cargo, values))))
    return line;
  json_decref(line);
  return NULL;
}

static json_t *describe_rank(const Ctx *c, Cargo *cargo, const Given *A, const Given *approximation, Array history) {
  char host[256] = "";
  gethostname(host, sizeof host - 1);
  cairn_context_info info;
  cairn_context_describe(c, &info);
  json_t *of_a = describe_matrix(cargo, A), *of_approximation = describe_matrix(cargo, approximation);
  return json_pack("{s:o,s:s,s:o,s:i,s:i,s:o,s:o,s:o}", "host", json_any_text(host), "device", c->gpu ? "gpu" : "cpu",
                   "device_name", json_any_text(info.device_name), "gpu", info.gpu, "threads", info.threads, "A", of_a,
                   "approximation", of_approximation, "history", cargo_add(cargo, history));
}

/* Collective. */
static int save(cairn_solver *s, const Before *before, const double *b, const double *x, char path[PATH_MAX]) {
  Ctx *c = s->c;
  SCOPE(scope, c);
  const Dumping *dump = &s->dump;
  const Index rows = own_unknowns(s->A);
  const bool has_history = !c->rank && is_solve(before->call) && s->result.history;
  Given *A = dump->A ? given_retain(dump->A) : given_from_matrix(s->A);
  Given *approximation = s->approximation == s->A ? NULL
                         : dump->approximation    ? given_retain(dump->approximation)
                                                  : given_from_matrix(s->approximation);
  Cargo cargo = {0};
  json_t *line = describe_rank(c, &cargo, A, approximation,
                               reals(has_history ? s->result.history : NULL, s->result.iterations + 1));
  for (int k = 0; k < COMPANIONS; k++) {
    const Vec *table = &s->companions[k];
    if (table->columns)
      line = add_table(&cargo, line, companion_names[k], scope_copy(&scope, reals(table->data, vec_size(table))),
                       table->columns);
  }
  if (before->call != CALL_SETUP) {
    line = add_table(&cargo, line, "b", before->b.items ? before->b : scope_copy(&scope, reals(b, rows)), 1);
    line = add_table(&cargo, line, "guess", before->guess, 1);
    if (s->error.code >= 0) line = add_table(&cargo, line, "x", scope_copy(&scope, reals(x, rows)), 1);
  }
  json_t *manifest = agree(c) ? NULL : describe_call(s, before);
  archive_write(c, dump->folder, manifest, line, &cargo, path);
  json_decref(manifest), json_decref(line);
  given_release(c, approximation), given_release(c, A);
  return c->error.code;
}

/* ---- Around a call ---- */

int make_call(cairn_solver *s, Call call, const double *b, double *x) {
  const bool on = s->dump.on;
  s->dump.on = false;
  const int code = call == CALL_SETUP             ? cairn_setup(s)
                   : call == CALL_SOLVE           ? cairn_solve(s, b, x)
                   : call == CALL_SOLVE_FROM_ZERO ? cairn_solve_from_zero(s, b, x)
                                                  : cairn_precondition(s, b, x);
  s->dump.on = on;
  return code;
}

static Before remember(cairn_solver *s, Call call, const double *b, const double *x) {
  Ctx *c = s->c;
  Before before = {call, .attempt = s->attempt, .indefinite = s->indefinite, .searched = s->searched};
  if (call == CALL_SETUP) return before;
  const Index rows = own_unknowns(s->A);
  context_enter(c);
  if (rows && (!b || !x)) fail(c, CAIRN_ERROR_ARGUMENT, "b or x is NULL on rank %d", c->rank);
  if (b == x) before.b = array_copy(c, reals(b, rows));
  if (call == CALL_SOLVE) before.guess = array_copy(c, reals(x, rows));
  context_leave(c);
  before.error = c->error;
  return before;
}

/* A good setup is saved with its solves, and one application of a preconditioner stands for all. */
static bool is_worth_saving(const Dumping *dump, Call call, int code) {
  return code || (!dump->failures_only && (is_solve(call) || (call == CALL_PRECONDITION && !dump->application_saved)));
}

static void tell(cairn_solver *s, const char *verb, const char *detail) {
  text_add(&s->notes, "The call was %s %s\n", verb, detail);
  if (s->dump.announced && !s->c->rank) fprintf(stderr, "CAIRN_DUMP: the call was %s %s\n", verb, detail);
}

int dump_call(cairn_solver *s, Call call, const double *b, double *x) {
  if (!s->A || !s->asked) return make_call(s, call, b, x);
  Ctx *c = s->c;
  refresh_notes(s);
  const Before before = remember(s, call, b, x);
  const int code = make_call(s, call, b, x);
  /* Whatever becomes of the dump, the call keeps its own outcome. */
  const Error outcome = c->error;
  context_enter(c);
  if (is_worth_saving(&s->dump, call, code)) {
    char path[PATH_MAX] = "";
    c->error = before.error;
    if (agree(c) || save(s, &before, b, x, path))
      tell(s, "not saved:", c->error.text);
    else
      tell(s, "saved in", path);
    s->dump.application_saved |= call == CALL_PRECONDITION;
  }
  mem_free(c, (void *)before.guess.items), mem_free(c, (void *)before.b.items);
  context_leave(c);
  c->error = outcome;
  return code;
}
