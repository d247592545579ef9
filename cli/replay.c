/* `cairn replay`. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/job.h"

enum { MOST_THREADS = 1024 };

static const char *device_name(cairn_device device) { return device == CAIRN_DEVICE_GPU ? "gpu" : "cpu"; }

static void report_dump(App *app, const cairn_dump *dump) {
  put(app, "dump",
      json_pack("{s:o,s:o,s:o,s:i,s:s,s:i,s:o,s:o,s:i,s:o}", "path", json_text(dump->path), "version",
                json_text(dump->version), "call", json_text(dump->call), "ranks", dump->ranks, "device",
                device_name(dump->device), "threads", dump->threads, "status",
                json_text(dump->code < 0 ? "error" : dump->status), "message", json_text(dump->message), "iterations",
                dump->iterations, "relative_residual", json_finite(dump->relative_residual)));
  say_line(app, "Dump", "%s: cairn_%s, %s rows", dump->path, dump->call, with_commas(dump->rows).text);
  say_line(app, "", "made by Cairn %s on %d %s rank%s, with %d thread%s", dump->version, dump->ranks,
           dump->device == CAIRN_DEVICE_GPU ? "GPU" : "CPU", plural(dump->ranks), dump->threads, plural(dump->threads));
  if (dump->code)
    say_line(app, "", "%s", dump->message);
  else if (isfinite(dump->relative_residual))
    say_line(app, "", "%s after %d iteration%s, relative residual %.2e", dump->status, dump->iterations,
             plural(dump->iterations), dump->relative_residual);
}

/* Sums depend in their last bits on the device and the threads, so the dump's are the defaults. */
static int restart_context(App *app, const cairn_dump *dump) {
  cairn_context_info info;
  cairn_context_describe(app->context, &info);
  cairn_context_options options = {.device = app->arguments.device};
  if (!options.device && dump->device == CAIRN_DEVICE_CPU) options.device = CAIRN_DEVICE_CPU;
  if (dump->device == CAIRN_DEVICE_CPU && info.ranks == dump->ranks && dump->threads <= MOST_THREADS &&
      !getenv("OMP_NUM_THREADS"))
    options.threads = dump->threads;
  cairn_context_release(app->context);
  return start_context_with(app, &options);
}

static void say_history(App *app, const cairn_comparison *comparison) {
  if (comparison->first_different_iteration < 0)
    say_line(app, "History", "matches the dump's, bit for bit");
  else if (comparison->history_difference == 0)
    say_line(app, "History", "matches the dump's until one ends, before iteration %d",
             comparison->first_different_iteration);
  else
    say_line(app, "History", "differs from iteration %d on, by at most %.1e of a residual",
             comparison->first_different_iteration, comparison->history_difference);
}

static void report_comparison(App *app, const cairn_dump *dump, const cairn_comparison *comparison) {
  const int level = comparison->first_different_level, iteration = comparison->first_different_iteration;
  put(app, "outcome_matches", json_boolean(comparison->same_outcome));
  put(app, "hierarchy_matches", json_boolean(level < 0));
  put(app, "history_matches", json_boolean(iteration < 0));
  put(app, "first_different_level", json_index(level));
  put(app, "first_different_iteration", json_index(iteration));
  put(app, "history_difference", json_finite(comparison->history_difference));
  put(app, "x_difference", json_finite(comparison->x_difference));
  put(app, "reused_prolongators", json_boolean(dump->reused_prolongators));
  say(app, "\n");
  say_line(app, "Outcome", comparison->same_outcome ? "matches the dump's" : "differs from the dump's");
  if (level < 0)
    say_line(app, "Hierarchy", "matches the dump's, bit for bit");
  else
    say_line(app, "Hierarchy", "differs from level %d on%s", level,
             dump->reused_prolongators ? "; the dumped one reused prolongators of an earlier matrix" : "");
  if (iteration >= 0 || isfinite(dump->relative_residual)) say_history(app, comparison);
  if (comparison->x_difference == 0)
    say_line(app, "x", "matches the dump's, bit for bit");
  else if (!isnan(comparison->x_difference))
    say_line(app, "x", "differs by at most %.1e of its largest entry", comparison->x_difference);
}

static int replay(Job *job, const cairn_dump *dump) {
  App *app = job->app;
  const bool as_dumped = !app->arguments.configs.count;
  if (restart_context(app, dump) || create_solver(job) ||
      (as_dumped && check_solver(job, cairn_dump_configure(dump, job->solver))) || configure_solver(job))
    return EXIT_ERROR;
  report_device(app);
  cairn_comparison comparison;
  const int result = cairn_dump_replay(dump, job->solver, as_dumped, &comparison);
  int status = result < 0 ? check_solver(job, result) : result ? EXIT_NOT_CONVERGED : EXIT_OK;
  if (!comparison.repeated) return status;
  put(app, "rows", json_integer(dump->rows));
  put(app, "nonzeros", json_integer(comparison.nonzeros));
  if (result >= 0 && report_solve(app, job->solver)) status = EXIT_ERROR;
  report_comparison(app, dump, &comparison);
  return status;
}

int run_replay(App *app) {
  if (!app->arguments.operand) return complain(app, "replay needs a dump, or the folder that CAIRN_DUMP named");
  cairn_dump *dump;
  if (start_context_with(app, &(cairn_context_options){.device = CAIRN_DEVICE_CPU}) ||
      check_context(app, cairn_dump_open(&dump, app->context, app->arguments.operand)))
    return EXIT_ERROR;
  report_dump(app, dump);
  Job job = {.app = app};
  const int status = replay(&job, dump);
  cairn_destroy(job.solver);
  cairn_dump_close(dump);
  return status;
}
