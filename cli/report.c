/* What a solve did, as text and as JSON. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"

enum { HISTORY_HEAD = 10, HISTORY_TAIL = 10 }; /* the lines shown of a long history */

static void report_levels(App *app, cairn_solver *solver, const cairn_result *result) {
  int count;
  const cairn_level *levels = cairn_get_levels(solver, &count);
  json_t *list = json_array();
  if (count) say(app, "\n%10s %15s %17s %9s %7s\n", "level", "rows", "nonzeros", "per row", "ranks");
  for (int k = 0; k < count; k++) {
    cairn_level level = levels[k];
    json_array_append_new(list, json_pack("{s:I,s:I,s:i}", "rows", (json_int_t)level.rows, "nonzeros",
                                          (json_int_t)level.nonzeros, "ranks", level.ranks));
    say(app, "%10d %15s %17s %9.1f %7d\n", k, with_commas(level.rows).text, with_commas(level.nonzeros).text,
        level.rows ? (double)level.nonzeros / (double)level.rows : 0, level.ranks);
  }
  if (count) say(app, "%10s %15.2f %17.2f\n", "complexity", result->grid_complexity, result->operator_complexity);
  put(app, "levels", list);
  put(app, "operator_complexity", json_finite(result->operator_complexity));
  put(app, "grid_complexity", json_finite(result->grid_complexity));
}

static void report_history(App *app, const cairn_result *result) {
  json_t *list = json_array();
  int count = result->history ? result->iterations + 1 : 0;
  if (count) say(app, "\n%10s %15s %17s %9s\n", "iteration", "residual", "relative", "rate");
  for (int k = 0; k < count; k++) {
    double residual = result->history[k], relative = residual == 0 ? 0 : residual / result->rhs_norm;
    json_array_append_new(list, json_finite(relative));
    if (count > HISTORY_HEAD + HISTORY_TAIL + 1 && k >= HISTORY_HEAD && k < count - HISTORY_TAIL) {
      if (k == HISTORY_HEAD) say(app, "%10s\n", "...");
      continue;
    }
    say(app, "%10d %15.3e %17.3e", k, residual, relative);
    if (k && result->history[k - 1] > 0) say(app, " %9.3f", residual / result->history[k - 1]);
    say(app, "\n");
  }
  put(app, "history", list);
}

static void say_phase(App *app, const cairn_phase *phase, double copy_bandwidth) {
  char level[16] = "";
  if (phase->level >= 0) snprintf(level, sizeof level, "%d", phase->level);
  say(app, "%-6s %5s  %-28s %8s %10.3f", phase->stage, level, phase->name, with_commas(phase->calls).text,
      1e3 * phase->seconds);
  if (phase->bytes > 0 && phase->seconds > 0) {
    double bandwidth = phase->bytes / phase->seconds;
    say(app, " %10s %8.1f %7.0f%%", in_byte_units(phase->bytes).text, bandwidth / 1e9,
        100 * bandwidth / copy_bandwidth);
  }
  say(app, "\n");
}

static void report_profile(App *app, cairn_solver *solver) {
  int count;
  double copy_bandwidth;
  const cairn_phase *phases = cairn_get_profile(solver, &count, &copy_bandwidth);
  if (!count) return;
  json_t *list = json_array();
  int deepest = -1;
  for (const cairn_phase *p = phases; p < phases + count; p++) {
    json_array_append_new(
        list, json_pack("{s:s,s:s,s:i,s:I,s:o,s:o}", "stage", p->stage, "name", p->name, "level", p->level, "calls",
                        (json_int_t)p->calls, "seconds", json_finite(p->seconds), "bytes", json_finite(p->bytes)));
    if (p->level > deepest) deepest = p->level;
  }
  put(app, "profile", list);
  put(app, "copy_bandwidth", json_finite(copy_bandwidth));

  say(app, "\n%-6s %5s  %-28s %8s %10s %10s %8s %8s\n", "stage", "level", "phase", "calls", "ms", "moved", "GB/s",
      "of copy");
  static const char *const stages[] = {"setup", "solve"};
  for (int stage = 0; stage < 2; stage++)
    for (int level = -1; level <= deepest; level++)
      for (const cairn_phase *p = phases; p < phases + count; p++)
        if (p->level == level && !strcmp(p->stage, stages[stage])) say_phase(app, p, copy_bandwidth);
  say(app, "These are rank 0's phases. A plain copy moves %.1f GB/s there.\n", copy_bandwidth / 1e9);
}

static void say_lines(App *app, const char *label, const char *lines) {
  while (*lines) {
    int length = (int)strcspn(lines, "\n");
    say_line(app, label, "%.*s", length, lines);
    lines += length + (lines[length] == '\n');
  }
}

static void report_outcome(App *app, cairn_solver *solver, const cairn_result *result) {
  const char *status = cairn_status_name(result->status), *message = cairn_message(solver);
  put(app, "status", json_string(status));
  put(app, "message", json_text(message));
  put(app, "iterations", json_integer(result->iterations));
  put(app, "residual", json_finite(result->residual));
  put(app, "relative_residual", json_finite(result->relative_residual));
  put(app, "inconsistency", json_finite(result->inconsistency));
  put(app, "setup_seconds", json_finite(result->setup_seconds));
  put(app, "solve_seconds", json_finite(result->solve_seconds));
  put(app, "peak_bytes", json_integer(result->peak_bytes));
  put(app, "notes", json_text(cairn_get_notes(solver)));
  say(app, "\n");
  if (result->status == CAIRN_NOT_SOLVED)
    say_line(app, "Status", "the call, which was not a solve, succeeded");
  else
    say_line(app, "Status", "%s after %d iteration%s, relative residual %.2e", status, result->iterations,
             plural(result->iterations), result->relative_residual);
  say_lines(app, "", message);
  if (result->inconsistency > 0)
    say_line(app, "", "a share of %.2e of b lies outside the range of A", result->inconsistency);
  say_line(app, "Time", "setup %s, solve %s", in_time_units(result->setup_seconds).text,
           in_time_units(result->solve_seconds).text);
  say_line(app, "Memory", "at most %s on a rank", in_byte_units((double)result->peak_bytes).text);
  say_lines(app, "Note", cairn_get_notes(solver));
}

int report_solve(App *app, cairn_solver *solver) {
  const cairn_result *result = cairn_get_result(solver);
  report_levels(app, solver, result);
  report_history(app, result);
  report_outcome(app, solver, result);
  report_profile(app, solver);
  if (!app->arguments.json) return EXIT_OK;
  put(app, "config", json_text(cairn_get_config(solver)));
  uint64_t checksum;
  if (cairn_hierarchy_checksum(solver, &checksum)) return complain(app, "%s", cairn_message(solver));
  put(app, "hierarchy_checksum", json_sprintf("%016" PRIx64, checksum));
  return EXIT_OK;
}
