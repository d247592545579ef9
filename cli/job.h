/* One run of `cairn solve`. Files hold rows in order, so each rank reads and writes a consecutive run of them; under
 * --partition it solves for other rows. */
#pragma once

#include "cli/cli.h"

typedef struct {
  App *app;
  cairn_solver *solver;
  cairn_system *system;
  cairn_matrix *matrix;
  cairn_matrix_info info;
  cairn_table coordinates;
  int unknowns_per_node;
  int64_t first_row, run_rows; /* this rank's run */
  int64_t local_rows;          /* that it owns */
  int32_t *owners;             /* of each node, or NULL */
  double *b, *x;               /* with room for the run and for the owned rows */
  bool has_guess;
  bool singular;
} Job;

/* solve.c */
int check_solver(Job *job, int result);
/* Makes the solver that the command line describes, gives it the matrix, and returns what `work` does. */
int run_job(App *app, int (*work)(Job *job));
int create_solver(Job *job);
/* Adds the files and settings of the command line. */
int configure_solver(Job *job);
/* Configures `start` followed by `value`. Does nothing without a value. */
int apply_flag(Job *job, const char *flag, const char *start, const char *value);

/* companions.c */
/* Collective. Whether the word is this keyword, and not the name of a file. */
bool is_keyword(App *app, const char *word, const char *keyword);
/* The steps that come before the matrix is read, before it is checked, and after the solver has it. */
int read_coordinates(Job *job);
int apply_partition(Job *job);
int attach_companions(Job *job);
/* Collective. Moves a vector in place. */
int move_vector(Job *job, cairn_move way, double *values);
