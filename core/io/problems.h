/* The gallery's problems. Each is a pure function of its name and side, and lives on a square or cubic grid of cells.
 */
#pragma once

#include "core/memory.h"

enum { LONGEST_ROW = 256 }; /* in values */

/* What a rank needs to write its rows. The tables cover only the cells near those rows. */
typedef struct {
  Global side, cells;
  Global first, last;        /* this rank's rows of entries, the last excluded */
  Global low, high;          /* the cells in the tables, the last excluded */
  const Global *cell_shares; /* particles: the starts of an even split of the cells */
  const Global *row_shares;  /* particles: the first row of each of those shares */
  Global *old_of, *new_of;   /* tets: the shuffled numbering */
  Global *cell_start;        /* particles: the first in each cell */
  double *field;             /* permeabilities, positions of particles, or the element matrix */
} Grid;

typedef struct {
  const char *name;
  int default_side, dimensions, block;
  bool symmetric;
  /* Writes one row with its columns in order, and returns its length. An entry is a row-major block. */
  int (*row)(const Grid *grid, Global i, Global *columns, double *values);
  /* May be NULL. Makes the tables, in the scope. */
  void (*prepare)(Scope *scope, Grid *grid);
  /* NULL for one. */
  int (*rows_in_cell)(Global cell);
  /* Solids have it: writes the coordinates of node i. */
  void (*position)(const Grid *grid, Global i, double *coordinates);
} Problem;

extern const Problem gallery_problems[]; /* ends with a NULL name */

/* Uniform in [0, 1), from a hash of its arguments. */
double gallery_uniform(uint64_t stream, uint64_t i);
