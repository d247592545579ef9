/* What `cairn solve` may be given beside the system: coordinates, null spaces and a partition. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/job.h"

bool is_keyword(App *app, const char *word, const char *keyword) {
  return !strcmp(word, keyword) && !ranks_max(app->rank == 0 && !access(word, F_OK));
}

int read_coordinates(Job *job) {
  App *app = job->app;
  const char *path = app->arguments.coords;
  if (!path || is_keyword(app, path, "gallery")) return EXIT_OK;
  show_progress(app, true, "Reading the coordinates");
  cairn_table_options options = {.most_columns = 3, .by_rows = true};
  return check_context(app, cairn_table_read(&job->coordinates, app->context, path, &options));
}

int apply_partition(Job *job) {
  App *app = job->app;
  const char *path = app->arguments.partition;
  cairn_system *system = job->system;
  job->unknowns_per_node = system->unknowns_per_node;
  job->first_row = system->first_row;
  job->run_rows = job->local_rows = system->local_rows;
  if (!path) return EXIT_OK;
  int64_t count;
  if (check_context(app, cairn_partition_read(app->context, path, &job->owners, &count))) return EXIT_ERROR;
  if (cairn_system_partition(system, job->owners, count))
    return complain(app, "%s: %s", path, cairn_context_message(app->context));
  memcpy(job->owners, system->owners, sizeof *job->owners * (system->rows / job->unknowns_per_node));
  job->local_rows = system->local_rows;
  put(app, "partition", json_text(path));
  return EXIT_OK;
}

static int move_nodes(Job *job, int width, cairn_move way, const double *from, double *to) {
  int64_t run = job->run_rows / job->unknowns_per_node;
  return check_context(job->app, cairn_partition_move(job->app->context, job->owners, run, width, way, from, to));
}

int move_vector(Job *job, cairn_move way, double *values) {
  return job->owners ? move_nodes(job, job->unknowns_per_node, way, values, values) : EXIT_OK;
}

/* Moves a table, which consists of `pieces` arrays with `width` values for each node. */
static int move_table(Job *job, cairn_table *table, int pieces, int width) {
  if (!job->owners) return EXIT_OK;
  int64_t run = job->run_rows / job->unknowns_per_node * width, own = job->local_rows / job->unknowns_per_node * width;
  double *moved = calloc(own * pieces + 1, sizeof *moved);
  int status = ranks_max(!moved) ? complain(job->app, "out of memory") : EXIT_OK;
  for (int k = 0; k < pieces && !status; k++)
    status = move_nodes(job, width, CAIRN_TO_OWNERS, table->values + k * run, moved + k * own);
  free(table->values);
  table->values = moved;
  return status;
}

static int check_companion(Job *job, const char *path, int result) {
  return result < 0 ? complain(job->app, "%s: %s", path, cairn_message(job->solver)) : EXIT_OK;
}

static int attach_coordinates(Job *job) {
  App *app = job->app;
  const char *path = app->arguments.coords;
  if (!path) return EXIT_OK;
  cairn_table *table = &job->coordinates;
  const cairn_system *system = job->system;
  int unknowns = job->unknowns_per_node, dimensions = table->values ? table->columns : system->dimensions;
  if (!dimensions) return complain(app, "--coords gallery: only the gallery's solids have coordinates");
  if (table->values && table->rows * unknowns != system->rows)
    return complain(app, "%s: there are coordinates for %lld nodes, but the matrix has %lld (%lld rows, %d for a node)",
                    path, (long long)table->rows, (long long)system->rows / unknowns, (long long)system->rows,
                    unknowns);
  if (table->values && move_table(job, table, 1, dimensions)) return EXIT_ERROR;
  put(app, "coords", json_text(path));
  say_line(app, "Nodes", "%s: %s in %dD", path, with_commas(system->rows / unknowns).text, dimensions);
  if (!app->arguments.block_size && unknowns != system->block_size)
    say_line(app, "", "the matrix has %d rows for each, so its block size is taken to be %d", unknowns, unknowns);
  const double *values = table->values ? table->values : system->coordinates;
  return check_companion(job, path, cairn_set_coordinates(job->solver, job->local_rows / unknowns, dimensions, values));
}

typedef int SpaceSetter(cairn_solver *solver, int64_t rows, int count, const double *vectors);

static int attach_space(Job *job, const char *path, const char *label, SpaceSetter *set) {
  App *app = job->app;
  cairn_table table;
  cairn_table_options options = {.rows = job->system->rows, .rows_per_node = job->unknowns_per_node};
  show_progress(app, true, "Reading vectors");
  int status = check_context(app, cairn_table_read(&table, app->context, path, &options));
  if (!status) status = move_table(job, &table, table.columns, job->unknowns_per_node);
  if (!status) status = check_companion(job, path, set(job->solver, job->local_rows, table.columns, table.values));
  if (!status) say_line(app, label, "%s: %d vector%s", path, table.columns, plural(table.columns));
  free(table.values);
  return status;
}

static int attach_null_space(Job *job) {
  App *app = job->app;
  const char *given = app->arguments.nullspace;
  if (!given) return EXIT_OK;
  put(app, "nullspace", json_text(given));
  if (is_keyword(app, given, "none")) return apply_flag(job, "--nullspace", "null_space=", "NONE");
  job->singular = true;
  if (!is_keyword(app, given, "constant")) return attach_space(job, given, "Null", cairn_set_null_space);
  say_line(app, "Null", "the constant");
  return apply_flag(job, "--nullspace", "null_space=", "CONSTANT");
}

int attach_companions(Job *job) {
  const char *modes = job->app->arguments.near_nullspace;
  put(job->app, "block_size", json_integer(job->unknowns_per_node));
  if (modes) put(job->app, "near_nullspace", json_text(modes));
  if (attach_coordinates(job) || (modes && attach_space(job, modes, "Near-null", cairn_set_near_null_space)))
    return EXIT_ERROR;
  return attach_null_space(job);
}
