/* The tables that a configuration turns on, laid out as AmgX's are for the scripts that read those. */
#include <stdio.h>

#include "api/api.h"

enum { SHORT_LEVELS = 2, FULL_TABLES = 3 }; /* of verbosity_level */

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
    text_add(text, "%12d(%c)%13lld%18lld", l, s->c->gpu ? 'D' : 'H', (long long)level->rows,
             (long long)level->nonzeros);
    if (s->c->gpu) text_add(text, "%7d", level->ranks);
    text_add(text, "%10.3g%15.3g\n", (double)level->nonzeros / rows / rows, size);
    all += size;
  }
  text_add(text,
           INDENT RULE INDENT "Grid Complexity: %g\n" INDENT "Operator Complexity: %g\n" INDENT
                              "Total Memory Usage: %g GB\n" INDENT RULE,
           s->result.grid_complexity, s->result.operator_complexity, all);
}

/* The verbosity of the first hierarchy, or 0 if it prints no levels. */
static int grid_verbosity(cairn_solver *s) {
  const Solver *amg = solver_find(s->root, &amg_type);
  return amg && ((const Amg *)amg->self)->print_grid_stats ? amg->options.verbosity_level : 0;
}

void print_setup(cairn_solver *s) {
  Text text = {0};
  if (s->root->options.print_config) text_add(&text, "AMG Configuration: \n%s", cairn_get_config(s));
  if (grid_verbosity(s) >= FULL_TABLES) add_levels(&text, s);
  print(s, &text);
}

static void add_history(Text *text, const cairn_result *result) {
  const double *norm = result->history, memory = (double)result->peak_bytes / GIB,
               reduction = norm[0] > 0 ? result->residual / norm[0] : 0;
  text_add(text, "%15s%20s%15s%15s\n" INDENT RULE "%15s%20g%15.6e\n", "iter", "Mem Usage (GB)", "residual", "rate",
           "Ini", memory, norm[0]);
  for (int k = 0; k < result->iterations; k++)
    text_add(text, k ? "%15d%20.4f%15.6e%15.4f\n" : "%15d%20g%15.6e%15.4f\n", k, memory, norm[k + 1],
             norm[k + 1] / norm[k]);
  text_add(text,
           INDENT RULE INDENT "Total Iterations: %d\n" INDENT "Avg Convergence Rate: \t\t%15.4f\n" INDENT
                              "Final Residual: \t\t%15.6e\n" INDENT "Total Reduction in Residual: \t%15.6e\n" INDENT
                              "Maximum Memory Usage: \t\t%15.3f GB\n" INDENT RULE,
           result->iterations, pow(reduction, 1. / MAX(result->iterations, 1)), result->residual, reduction, memory);
}

static void add_short_history(Text *text, const cairn_result *result) {
  text_add(text, "tol. %.4e \n", 1e-20 * result->rhs_norm); /* AmgX's floor, and not the tolerance */
  for (int k = 0; k < result->iterations; k++) text_add(text, "%4d %.4e \n", k, result->history[k + 1]);
}

static void add_short_levels(Text *text, const cairn_solver *s) {
  text_add(text, " multigrid levels:\n");
  for (int l = 0; l < s->level_count; l++) text_add(text, "%5d %5lld\n", l, (long long)s->levels[l].rows);
}

void print_solve(cairn_solver *s) {
  Text text = {0};
  const cairn_result *result = &s->result;
  const Options *options = &s->root->options;
  const bool full = options->verbosity_level >= FULL_TABLES;
  if (options->print_solve_stats && options->verbosity_level) (full ? add_history : add_short_history)(&text, result);
  if (grid_verbosity(s) == SHORT_LEVELS) add_short_levels(&text, s);
  if (options->obtain_timings && full)
    text_add(&text, "Total Time: %g\n    setup: %g s\n    solve: %g s\n    solve(per iteration): %g s\n",
             result->setup_seconds + result->solve_seconds, result->setup_seconds, result->solve_seconds,
             result->solve_seconds / MAX(result->iterations, 1));
  print(s, &text);
}
