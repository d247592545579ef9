/* `cairn solve`. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/job.h"

int check_solver(Job *job, int result) {
  return result < 0 ? complain(job->app, "%s", cairn_message(job->solver)) : EXIT_OK;
}

static int show_solver_progress(void *user, const cairn_progress *progress) {
  if (progress->solving) {
    show_progress(user, progress->step <= 1, "Solving: iteration %d, relative residual %.2e", progress->step,
                  progress->relative_residual);
  } else {
    show_progress(user, true, "Setting up: level %d, %s rows", progress->step, with_commas(progress->rows).text);
  }
  return 0;
}

int apply_flag(Job *job, const char *flag, const char *start, const char *value) {
  if (!value) return EXIT_OK;
  char *text;
  if (asprintf(&text, "%s%s", start, value) < 0) text = NULL;
  int status = ranks_max(!text) ? complain(job->app, "out of memory") : EXIT_OK;
  if (!status && cairn_configure(job->solver, text, CAIRN_DIALECT_CAIRN))
    status = complain(job->app, "%s %s: %s", flag, value, cairn_message(job->solver));
  free(text);
  return status;
}

int create_solver(Job *job) {
  App *app = job->app;
  if (check_solver(job, cairn_create_in(&job->solver, app->context, NULL))) return EXIT_ERROR;
  cairn_set_printer(job->solver, print_for_solver, app);
  if (app->on_terminal) cairn_set_monitor(job->solver, show_solver_progress, app);
  return EXIT_OK;
}

int configure_solver(Job *job) {
  const Arguments *a = &job->app->arguments;
  for (int k = 0; k < a->configs.count; k++)
    if (check_solver(job, cairn_configure_file(job->solver, a->configs.items[k], a->dialect))) return EXIT_ERROR;
  if (apply_flag(job, "--profile", "profile=", a->profile ? "1" : NULL)) return EXIT_ERROR;
  for (int k = 0; k < a->settings.count; k++)
    if (apply_flag(job, "--set", "", a->settings.items[k])) return EXIT_ERROR;
  if (apply_flag(job, "--max-iters", "max_iters=", a->max_iters)) return EXIT_ERROR;
  return apply_flag(job, "--rtol",
                    "convergence=RELATIVE_RHS,absolute_tolerance=0,norm=L2,monitor_residual=1,tolerance=", a->rtol);
}

static int load_matrix(Job *job) {
  App *app = job->app;
  const char *source = app->arguments.operand;
  if (load_system(app, job->coordinates.rows, &job->system)) return EXIT_ERROR;
  const cairn_system *system = job->system;
  if (is_complex(system)) return complain(app, "%s: the matrix is complex, and Cairn solves real systems", source);
  if (system->rows != system->columns)
    return complain(app, "%s: the matrix is rectangular (%lld x %lld), and Cairn solves square systems", source,
                    (long long)system->rows, (long long)system->columns);
  if (apply_partition(job)) return EXIT_ERROR;
  show_progress(app, true, "Checking the matrix");
  if (cairn_matrix_create(&job->matrix, app->context, &system->A))
    return complain(app, "%s: %s", source, cairn_context_message(app->context));
  cairn_matrix_describe(job->matrix, &job->info);
  put(app, "rows", json_integer(job->info.rows));
  put(app, "nonzeros", json_integer(job->info.nonzeros));
  say_line(app, "Matrix", "%s: %s rows, %s nonzeros, %s", source, with_commas(job->info.rows).text,
           with_commas(job->info.nonzeros).text, job->info.symmetric ? "symmetric" : "not symmetric");

  job->singular = job->info.zero_row_sums;
  if (check_solver(job, cairn_set_matrix(job->solver, job->matrix, NULL))) return EXIT_ERROR;

  int64_t room = job->local_rows > job->run_rows ? job->local_rows : job->run_rows;
  job->b = calloc(room + 1, sizeof *job->b);
  job->x = calloc(room + 1, sizeof *job->x);
  return ranks_max(!job->b || !job->x) ? complain(app, "out of memory for b and x") : EXIT_OK;
}

static int read_vector(Job *job, const char *path, double *values) {
  show_progress(job->app, true, "Reading a vector");
  if (check_context(job->app, cairn_vector_read(job->app->context, path, job->run_rows, values))) return EXIT_ERROR;
  return move_vector(job, CAIRN_TO_OWNERS, values);
}

static int fill_ones(Job *job) {
  for (int64_t i = 0; i < job->local_rows; i++) job->b[i] = 1;
  return EXIT_OK;
}

static int fill_random(Job *job) {
  cairn_gallery_random(job->first_row, job->run_rows, job->b);
  return move_vector(job, CAIRN_TO_OWNERS, job->b);
}

static int fill_sine(Job *job) {
  for (int64_t i = 0; i < job->run_rows; i++) job->x[i] = sin((double)(job->first_row + i + 1));
  if (move_vector(job, CAIRN_TO_OWNERS, job->x)) return EXIT_ERROR;
  int status = check_context(job->app, cairn_matrix_multiply(job->matrix, job->x, job->b));
  memset(job->x, 0, sizeof *job->x * job->local_rows);
  return status;
}

static const struct {
  const char *name, *meaning;
  int (*fill)(Job *job);
} keywords[] = {{"ones", "all ones", fill_ones},
                {"random", "uniform in [-1, 1)", fill_random},
                {"sine", "A x with x_i = sin(i + 1)", fill_sine}};

static int make_rhs(Job *job) {
  App *app = job->app;
  const cairn_system *system = job->system;
  const char *given = app->arguments.rhs, *name = given ? given : job->singular ? "sine" : "ones";
  if (!given && system->rhs) {
    memcpy(job->b, system->rhs, sizeof *job->b * job->local_rows);
    put(app, "rhs", json_string("stored"));
    say_line(app, "b", "stored with the matrix");
    return EXIT_OK;
  }
  if (!given && system->vector_count && !system->guess)
    return complain(app, "%s: the vector after the matrix has length %lld, but b needs %lld; choose b with --rhs",
                    app->arguments.operand, (long long)system->vectors[0].length, (long long)system->rows);
  put(app, "rhs", json_text(name));
  for (size_t k = 0; k < sizeof keywords / sizeof *keywords; k++) {
    if (given ? !is_keyword(app, given, keywords[k].name) : strcmp(name, keywords[k].name) != 0) continue;
    const char *why = job->singular ? " (none given, and the matrix is singular)" : " (none given)";
    say_line(app, "b", "%s%s", keywords[k].meaning, given ? "" : why);
    return keywords[k].fill(job);
  }
  say_line(app, "b", "%s", name);
  return read_vector(job, name, job->b);
}

static int make_guess(Job *job) {
  App *app = job->app;
  const char *path = app->arguments.guess;
  job->has_guess = path || job->system->guess;
  put(app, "guess", json_text(path ? path : job->has_guess ? "stored" : "zero"));
  if (!job->has_guess) return EXIT_OK;
  say_line(app, "Guess", "%s", path ? path : "stored with the matrix");
  if (path) return read_vector(job, path, job->x);
  memcpy(job->x, job->system->guess, sizeof *job->x * job->local_rows);
  return EXIT_OK;
}

static int solve(Job *job) {
  App *app = job->app;
  if (make_rhs(job) || make_guess(job)) return EXIT_ERROR;
  /* The matrix holds a copy, and the setup can use the room. */
  cairn_system_free(job->system);
  job->system = NULL;
  report_device(app);
  show_progress(app, true, "Setting up");
  int result = (job->has_guess ? cairn_solve : cairn_solve_from_zero)(job->solver, job->b, job->x);
  if (check_solver(job, result)) return EXIT_ERROR;
  if (report_solve(app, job->solver)) return EXIT_ERROR;
  const char *output = app->arguments.output;
  if (output) {
    show_progress(app, true, "Writing x");
    fflush(stdout);
    if (move_vector(job, CAIRN_TO_RUNS, job->x) ||
        check_context(app, cairn_vector_write(app->context, output, job->run_rows, job->x)))
      return EXIT_ERROR;
  }
  return result ? EXIT_NOT_CONVERGED : EXIT_OK;
}

int run_job(App *app, int (*work)(Job *job)) {
  Job job = {.app = app};
  bool failed = start_context(app) || create_solver(&job) || configure_solver(&job) || read_coordinates(&job) ||
                load_matrix(&job) || attach_companions(&job);
  int status = failed ? EXIT_ERROR : work(&job);
  free(job.coordinates.values);
  free(job.owners);
  free(job.b);
  free(job.x);
  cairn_destroy(job.solver);
  cairn_matrix_release(job.matrix);
  cairn_system_free(job.system);
  return status;
}

int run_solve(App *app) {
  if (!app->arguments.operand) return complain(app, "solve needs a matrix: a file, or one such as gallery:poisson7:50");
  return run_job(app, solve);
}
