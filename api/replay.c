/* Repeating a dumped call, and comparing the two runs. */
#include <stdlib.h>

#include "api/dump.h"

typedef struct {
  cairn_dump about; /* first, so that the caller's pointer is to the whole */
  Archive archive;
  Call call;
  json_t *config, *levels;
  int attempt, indefinite, searched;
} Dump;

static void read_outcome(Ctx *c, Dump *dump, json_t *result) {
  cairn_dump *about = &dump->about;
  json_t *residual;
  if (archive_unpack(c, &dump->archive, result, "{s:i,s:s,s:s,s:i,s:o,s:o}", "code", &about->code, "message",
                     &about->message, "status", &about->status, "iterations", &about->iterations, "relative_residual",
                     &residual, "levels", &dump->levels))
    about->relative_residual = json_is_number(residual) ? json_number_value(residual) : NAN;
}

static void read_description(Ctx *c, Dump *dump) {
  const Archive *archive = &dump->archive;
  cairn_dump *about = &dump->about;
  const char *device;
  json_t *result;
  about->path = archive->path, about->ranks = (int)json_array_size(archive->lines);
  if (!archive_unpack(c, archive, archive->manifest, "{s:{s:s},s:s,s:o,s:o,s?{s?i,s?b,s?b,s?b}}", "writer", "cairn",
                      &about->version, "call", &about->call, "config", &dump->config, "result", &result, "state",
                      "attempt", &dump->attempt, "indefinite", &dump->indefinite, "searched", &dump->searched,
                      "reused_prolongators", &about->reused_prolongators) ||
      !archive_unpack(c, archive, json_array_get(archive->lines, 0), "{s:s,s:i}", "device", &device, "threads",
                      &about->threads))
    return;
  about->device = strcmp(device, "gpu") ? CAIRN_DEVICE_CPU : CAIRN_DEVICE_GPU;
  while (dump->call < CALLS && strcmp(about->call, call_names[dump->call]) != 0) dump->call++;
  if (dump->call == CALLS) archive_fail(c, archive, "'%s' is not a call", about->call);
  read_outcome(c, dump, result);
  about->rows = shares_of(c, archive).rows;
}

int cairn_dump_open(cairn_dump **opened, cairn_context *c, const char *path) {
  if (!opened || !c) return CAIRN_ERROR_ARGUMENT;
  context_enter(c);
  Dump *dump = calloc(1, sizeof *dump);
  if (!dump) fail(c, CAIRN_ERROR_MEMORY, "out of host memory");
  if (!agree(c) && dump && !archive_open(c, &dump->archive, path)) read_description(c, dump);
  *opened = (cairn_dump *)dump;
  if (agree(c)) cairn_dump_close(*opened), *opened = NULL;
  return context_leave(c);
}

void cairn_dump_close(cairn_dump *dump) {
  if (dump) archive_close(&((Dump *)dump)->archive);
  free(dump);
}

int cairn_dump_configure(const cairn_dump *about, cairn_solver *s) {
  if (!about || !s) return CAIRN_ERROR_ARGUMENT;
  const Dump *dump = (const Dump *)about;
  solver_enter(s, NULL);
  adopt_config(s, config_from_json(s->c, &dump->archive, dump->config));
  return solver_leave(s);
}

/* What the ranks pass this time. */
typedef struct {
  cairn_csr A, approximation;
  bool has_approximation;
  DumpedTable companions[COMPANIONS], b, x, dumped_x;
  Array history;
} Inputs;

/* The calls take vectors one after another. */
static void transpose(Scope *scope, DumpedTable *table) {
  double *columns = HOST_TEMP(*scope, double, table->rows * table->columns);
  for (int64_t i = 0; i < table->rows && !failed(scope->c); i++)
    for (int k = 0; k < table->columns; k++) columns[k * table->rows + i] = table->values[i * table->columns + k];
  table->values = columns;
}

static DumpedTable read_vector(Scope *scope, const Shares *shares, const char *name, int64_t rows) {
  const DumpedTable vector = share_of_table(scope, shares, name);
  if (vector.columns != 1 || vector.rows != rows)
    archive_fail(scope->c, shares->archive, "'%s' is missing, or does not fit the matrix", name);
  return vector;
}

/* Collective. */
static Inputs read_inputs(Scope *scope, const Dump *dump) {
  Ctx *c = scope->c;
  const Shares shares = shares_of(c, &dump->archive);
  json_t *first_line = json_array_get(dump->archive.lines, 0);
  Inputs in = {share_of_matrix(scope, &shares, "A"),
               .has_approximation = json_is_object(json_object_get(first_line, "approximation")),
               .history = archive_array(c, &dump->archive, first_line, "history", true)};
  if (in.has_approximation) in.approximation = share_of_matrix(scope, &shares, "approximation");
  for (int k = 0; k < COMPANIONS; k++) {
    in.companions[k] = share_of_table(scope, &shares, companion_names[k]);
    if (k != COORDINATES) transpose(scope, &in.companions[k]);
  }
  const int64_t rows = in.A.rows * in.A.block_size;
  if (dump->call != CALL_SETUP) {
    in.b = read_vector(scope, &shares, "b", rows);
    in.x = dump->call == CALL_SOLVE ? read_vector(scope, &shares, "guess", rows)
                                    : (DumpedTable){rows, 1, HOST_TEMP(*scope, double, rows)};
    if (dump->about.code >= 0) in.dumped_x = read_vector(scope, &shares, "x", rows);
  }
  agree(c);
  return in;
}

/* Collective. */
static int pass_inputs(cairn_solver *s, const Inputs *in) {
  cairn_matrix *A = NULL, *approximation = NULL;
  int error = cairn_matrix_create(&A, s->c, &in->A);
  if (!error && in->has_approximation) error = cairn_matrix_create(&approximation, s->c, &in->approximation);
  if (error)
    s->error = s->c->error;
  else
    error = cairn_set_matrix(s, A, approximation);
  cairn_matrix_release(approximation), cairn_matrix_release(A);
  static int (*const setters[COMPANIONS])(cairn_solver *, int64_t, int, const double *) = {
      cairn_set_coordinates, cairn_set_near_null_space, cairn_set_null_space};
  for (int k = 0; k < COMPANIONS && !error; k++)
    error = setters[k](s, in->companions[k].rows, in->companions[k].columns, in->companions[k].values);
  return error;
}

/* Collective. Takes the solver to where earlier calls had taken the dumped one. Another version may count its attempts
 * differently. A setup that fails here fails again in the call. */
static void resume(cairn_solver *s, const Dump *dump) {
  if (strcmp(dump->about.version, CAIRN_VERSION) != 0) return;
  s->attempt = MAX(dump->attempt, 0), s->indefinite = dump->indefinite;
  if (!dump->searched) return;
  solver_enter(s, "setup");
  if (!ensure_setup(s)) find_more_null_space(s);
  solver_leave(s);
}

static int stop_at_step(void *step, const cairn_progress *progress) {
  return progress->solving && progress->step >= *(const int *)step;
}

/* Collective. Where the caller's monitor stopped the solve, another stands in for it. */
static void repeat_call(cairn_solver *s, const Dump *dump, const Inputs *in, bool as_dumped) {
  cairn_monitor *monitor = s->monitor;
  void *user = s->monitor_user;
  if (as_dumped) resume(s, dump);
  if (as_dumped && !strcmp(dump->about.status, cairn_status_name(CAIRN_STOPPED)))
    cairn_set_monitor(s, stop_at_step, (void *)&dump->about.iterations);
  s->result.status = CAIRN_NOT_SOLVED, s->result.history = NULL;
  make_call(s, dump->call, in->b.values, in->x.values);
  cairn_set_monitor(s, monitor, user);
}

/* Collective. */
static int first_different_level(cairn_solver *s, const json_t *dumped) {
  static const char *const keys[] = {"rows", "nonzeros", "matrix", "prolongator"};
  json_t *levels = describe_levels(s);
  if (!levels) fail(s->c, CAIRN_ERROR_MEMORY, "out of host memory");
  int first = -1;
  for (int l = (int)MAX(json_array_size(levels), json_array_size(dumped)) - 1; l >= 0; l--)
    for (size_t k = 0; k < LENGTH(keys); k++)
      if (!json_equal(json_object_get(json_array_get(levels, l), keys[k]),
                      json_object_get(json_array_get(dumped, l), keys[k])))
        first = l;
  json_decref(levels);
  return first;
}

/* Infinite between a number and something that is not one. */
static double distance(double a, double b) {
  return a == b || (isnan(a) && isnan(b)) ? 0 : isfinite(a) && isfinite(b) ? fabs(a - b) : INFINITY;
}

static double relative(double difference, double size) {
  return difference == 0 || isinf(difference) ? difference : difference / size;
}

static void compare_histories(const cairn_result *result, Array dumped, cairn_comparison *comparison) {
  const int64_t count = result->history ? result->iterations + 1 : 0, shared = MIN(count, dumped.count);
  comparison->first_different_iteration = count == dumped.count ? -1 : (int)shared;
  for (int64_t k = shared - 1; k >= 0; k--) {
    const double then = real_at(dumped, k), now = result->history[k];
    const double difference = relative(distance(then, now), MAX(then, now));
    if (difference > 0) comparison->first_different_iteration = (int)k;
    comparison->history_difference = MAX(comparison->history_difference, difference);
  }
}

/* Collective. */
static double difference_in_x(Ctx *c, const Inputs *in) {
  enum { DIFFERENCE, SIZE, FIGURES };
  double largest[FIGURES] = {0};
  for (int64_t i = 0; i < in->dumped_x.rows; i++) {
    const double then = in->dumped_x.values[i];
    largest[DIFFERENCE] = MAX(largest[DIFFERENCE], distance(then, in->x.values[i]));
    if (isfinite(then)) largest[SIZE] = MAX(largest[SIZE], fabs(then));
  }
  reduce_reals(c, REDUCE_MAX, largest, FIGURES);
  return relative(largest[DIFFERENCE], largest[SIZE]);
}

/* Collective. The solver keeps the outcome of the call, unless this fails. */
static void compare(cairn_solver *s, const Dump *dump, const Inputs *in, cairn_comparison *comparison) {
  Ctx *c = s->c;
  const int code = s->error.code;
  context_enter(c);
  comparison->same_outcome =
      code == dump->about.code && !strcmp(cairn_status_name(s->result.status), dump->about.status);
  comparison->nonzeros = s->A->facts.entries;
  comparison->first_different_level = first_different_level(s, dump->levels);
  compare_histories(&s->result, in->history, comparison);
  comparison->x_difference = in->dumped_x.columns && code >= 0 ? difference_in_x(c, in) : NAN;
  if (!(comparison->repeated = !agree(c))) s->error = c->error;
  context_leave(c);
}

int cairn_dump_replay(const cairn_dump *about, cairn_solver *s, int as_dumped, cairn_comparison *comparison) {
  if (!about || !s || !comparison) return CAIRN_ERROR_ARGUMENT;
  const Dump *dump = (const Dump *)about;
  *comparison = (cairn_comparison){0};
  SCOPE(scope, s->c); /* of host memory alone, which may be freed outside a call */
  solver_enter(s, NULL);
  const Inputs in = read_inputs(&scope, dump);
  if (solver_leave(s) || pass_inputs(s, &in)) return s->error.code;
  repeat_call(s, dump, &in, as_dumped);
  compare(s, dump, &in, comparison);
  return s->error.code;
}
