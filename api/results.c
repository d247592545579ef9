/* What a solver tells about itself, when asked and in the tables that a configuration turns on. */
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/api.h"

void text_clear(Text *text) {
  free(text->chars);
  *text = (Text){0};
}

/* Numbers have a decimal point whatever the host program's locale. */
void text_add(Text *text, const char *format, ...) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), callers = uselocale(plain);
  va_list arguments;
  va_start(arguments, format);
  char *piece = NULL;
  int length = vasprintf(&piece, format, arguments);
  va_end(arguments);
  uselocale(callers);
  if (plain) freelocale(plain);
  char *grown = length < 0 ? NULL : realloc(text->chars, text->length + length + 1);
  if (grown) memcpy(grown + text->length, piece, length + 1), text->chars = grown, text->length += length;
  text->failed |= !grown;
  if (length >= 0) free(piece);
}

const char *cairn_message(const cairn_solver *s) {
  return s ? s->error.text : "there is no solver: it was NULL, or memory ran out";
}
cairn_context *cairn_get_context(const cairn_solver *s) { return s ? s->c : NULL; }
const cairn_result *cairn_get_result(const cairn_solver *s) { return s ? &s->result : NULL; }
const char *cairn_get_notes(const cairn_solver *s) { return s && s->notes.chars ? s->notes.chars : ""; }

const cairn_level *cairn_get_levels(const cairn_solver *s, int *count) {
  if (count) *count = s ? s->level_count : 0;
  return s ? s->levels : NULL;
}

const char *cairn_status_name(cairn_status status) {
  static const char *const names[] = {"converged", "rounding_limit", "unchecked",    "iteration_limit", "stagnated",
                                      "diverged",  "breakdown",      "inconsistent", "stopped",         "not_solved"};
  return (size_t)status < LENGTH(names) ? names[status] : "unknown";
}

int cairn_hierarchy_checksum(cairn_solver *s, uint64_t *checksum) {
  if (!s || !checksum) return CAIRN_ERROR_ARGUMENT;
  solver_enter(s, NULL);
  const Solver *amg = solver_find(s->root, &amg_type);
  *checksum = s->first_checksum ? s->first_checksum : amg ? hierarchy_checksum(amg) : 0;
  return solver_leave(s);
}

const char *cairn_get_config(cairn_solver *s) {
  if (!s || !s->asked) return "";
  free(s->config_text);
  s->config_text = node_print(s->tree ? s->tree : s->asked);
  return s->config_text ? s->config_text : "";
}

const cairn_phase *cairn_get_profile(cairn_solver *s, int *count, double *copy_bandwidth) {
  Profile *profile = s ? s->profile : NULL;
  if (profile && copy_bandwidth && profile->copy_bandwidth == 0) {
    context_enter(s->c);
    profile->copy_bandwidth = measure_copy_bandwidth(s->c);
    context_leave(s->c);
  }
  if (count) *count = profile ? profile->count : 0;
  if (copy_bandwidth) *copy_bandwidth = profile ? profile->copy_bandwidth : 0;
  return profile ? profile->phases : NULL;
}

/* ---- Tables, laid out as AmgX's are, for the scripts that read those ---- */

#define INDENT "         "
#define RULE "----------------------------------------------------------------------\n"
static const double GIB = 1 << 30;

static void print(const cairn_solver *s, Text *text) {
  if (text->chars && !s->c->rank && s->printer)
    s->printer(s->printer_user, text->chars);
  else if (text->chars && !s->c->rank)
    fputs(text->chars, stdout), fflush(stdout);
  text_clear(text);
}

static void add_levels(Text *text, const cairn_solver *s) {
  double all = 0;
  text_add(text, "AMG Grid:\n" INDENT "Number of Levels: %d\n%15s%13s%18s%7s%10s%15s\n        " RULE, s->level_count,
           "LVL", "ROWS", "NNZ", "PARTS", "SPRSTY", "Mem (GB)");
  for (int l = 0; l < s->level_count; l++) {
    const cairn_level *level = &s->levels[l];
    double rows = (double)level->rows, size = (8 * rows + 12 * (double)level->nonzeros) / GIB;
    text_add(text, "%12d(%c)%13lld%18lld%7d%10.3g%15.3g\n", l, s->c->gpu ? 'D' : 'H', (long long)level->rows,
             (long long)level->nonzeros, level->ranks, (double)level->nonzeros / rows / rows, size);
    all += size;
  }
  text_add(text,
           INDENT RULE INDENT "Grid Complexity: %g\n" INDENT "Operator Complexity: %g\n" INDENT
                              "Total Memory Usage: %g GB\n" INDENT RULE,
           s->result.grid_complexity, s->result.operator_complexity, all);
}

void print_setup(cairn_solver *s) {
  Text text = {0};
  const Solver *amg = solver_find(s->root, &amg_type);
  if (s->root->options.print_config) text_add(&text, "AMG Configuration:\n%s", cairn_get_config(s));
  if (amg && ((const Amg *)amg->self)->print_grid_stats) add_levels(&text, s);
  print(s, &text);
}

static void add_history(Text *text, const cairn_result *result) {
  const double *norm = result->history, memory = (double)result->peak_bytes / GIB,
               reduction = norm[0] > 0 ? result->residual / norm[0] : 0;
  text_add(text, "%15s%20s%15s%15s\n" INDENT RULE "%15s%20g%15.6e\n", "iter", "Mem Usage (GB)", "residual", "rate",
           "Ini", memory, norm[0]);
  for (int k = 0; k < result->iterations; k++)
    text_add(text, "%15d%20.4f%15.6e%15.4f\n", k, memory, norm[k + 1], norm[k + 1] / norm[k]);
  text_add(text,
           INDENT RULE INDENT "Total Iterations: %d\n" INDENT "Avg Convergence Rate: \t\t%15.4f\n" INDENT
                              "Final Residual: \t\t%15.6e\n" INDENT "Total Reduction in Residual: \t%15.6e\n" INDENT
                              "Maximum Memory Usage: \t\t%15.3f GB\n" INDENT RULE,
           result->iterations, pow(reduction, 1. / MAX(result->iterations, 1)), result->residual, reduction, memory);
}

void print_solve(cairn_solver *s) {
  Text text = {0};
  const cairn_result *result = &s->result;
  if (s->root->options.print_solve_stats) add_history(&text, result);
  if (s->root->options.obtain_timings)
    text_add(&text, "Total Time: %g\n    setup: %g s\n    solve: %g s\n    solve(per iteration): %g s\n",
             result->setup_seconds + result->solve_seconds, result->setup_seconds, result->solve_seconds,
             result->solve_seconds / MAX(result->iterations, 1));
  print(s, &text);
}
