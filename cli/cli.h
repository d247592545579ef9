/* The `cairn` program. Every rank runs the same steps and reaches the same exit status; rank 0 alone prints. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "cairn_io.h"

enum { EXIT_OK, EXIT_NOT_CONVERGED, EXIT_FAULT = EXIT_NOT_CONVERGED, EXIT_ERROR };

typedef enum {
  COMMAND_NONE,
  COMMAND_SOLVE,
  COMMAND_INFO,
  COMMAND_OPTIONS,
  COMMAND_CONVERT,
  COMMAND_REPLAY,
  COMMAND_CHECK
} Command;

typedef struct {
  const char **items;
  int count;
} Strings;

typedef struct {
  Command command;
  const char *operand; /* MATRIX, NAME or DUMP */
  const char *target;  /* of a conversion */
  const char *explain;
  cairn_format format;
  bool has_format;
  const char *rhs, *guess, *output, *rtol, *max_iters;
  const char *coords, *near_nullspace, *nullspace, *partition;
  Strings configs, settings;
  cairn_dialect dialect;
  cairn_device device;
  int block_size;
  bool profile, json, help, version;
} Arguments;

typedef struct {
  Arguments arguments;
  int rank;
  json_t *report; /* what --json prints at the end */
  cairn_context *context;
  bool on_terminal;      /* rank 0's standard error is; the same on all ranks */
  bool progress_showing; /* a line of progress must be wiped before other output */
  double progress_time;
  char error[2048]; /* the first one */
} App;

/* arguments.c */
int parse_arguments(App *app, int count, char **words);
void free_arguments(Arguments *arguments);
int run_help(App *app);

/* ranks.c */
int ranks_start(int *count, char ***words); /* returns this rank */
void ranks_stop(void);
int64_t ranks_max(int64_t value);
int ranks_create_context(cairn_context **context, const cairn_context_options *options);

/* output.c */
/* Plain output, which --json turns off. */
void say(App *app, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* A line of plain output, after a label in the left column. */
void say_line(App *app, const char *label, const char *format, ...) __attribute__((format(printf, 3, 4)));
/* Adds a field to the JSON object, taking over the reference. */
void put(App *app, const char *key, json_t *value);
/* Records an error, and returns EXIT_ERROR. */
int complain(App *app, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Rewrites the line of progress on a terminal. Without `at_once` it does so at most ten times a second. */
void show_progress(App *app, bool at_once, const char *format, ...) __attribute__((format(printf, 3, 4)));
cairn_printer print_for_solver;
/* Prints the error and the JSON object. Returns the final exit status. */
int finish_output(App *app, int status);

json_t *json_finite(double value);   /* null if it is not */
json_t *json_index(int index);       /* null if it is negative */
json_t *json_text(const char *text); /* with U+FFFD for each byte that is not UTF-8 */

typedef struct {
  char text[32];
} Text;
static inline const char *plural(int count) { return count == 1 ? "" : "s"; }
Text with_commas(int64_t number);
Text in_time_units(double seconds);
Text in_byte_units(double bytes);

/* load.c */
/* Turns the result of a call on the context into an exit status. */
int check_context(App *app, int result);
int start_context_with(App *app, const cairn_context_options *options);
int start_context(App *app);
int load_system(App *app, int64_t coordinate_rows, cairn_system **system);
bool is_complex(const cairn_system *system);

/* info.c */
void report_device(App *app);
int run_info(App *app);

/* options.c */
int run_options(App *app);

/* convert.c */
extern const char *const format_names[]; /* by cairn_format; ends with NULL */
int run_convert(App *app);

/* solve.c */
int run_solve(App *app);

/* check.c */
int run_check(App *app);

/* replay.c */
int run_replay(App *app);

/* report.c */
/* Collective. */
int report_solve(App *app, cairn_solver *solver);
