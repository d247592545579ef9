/* What the readers and the gallery fill in. Each load is collective, and takes an Input that is open on rank 0. */
#pragma once

#include "cairn_io.h"
#include "core/io/deal.h"
#include "core/io/input.h"
#include "core/io/rows.h"

enum { LISTED_VECTORS = 16 };

typedef enum { FIELD_REAL, FIELD_INTEGER, FIELD_PATTERN, FIELD_COMPLEX, FIELD_COUNT } Field;
typedef enum { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN, SYMMETRY_COUNT } Symmetry;
extern const char *const field_names[FIELD_COUNT], *const symmetry_names[SYMMETRY_COUNT];

typedef enum { FORMAT_MARKET, FORMAT_PETSC, FORMAT_AMGX, FORMAT_GALLERY } Format;

/* Rank 0 collects these, and the other ranks get a copy. */
typedef struct {
  Global rows, columns;
  int64_t entries;
  double sum, imaginary_sum;
  int block_size; /* declared */
  int unknowns_per_node;
  Field field;
  Symmetry symmetry;
  bool separate_diagonal;
  bool in_order; /* the file asks that the order within a row be kept */
  int vector_count;
  cairn_stored_vector vectors[LISTED_VECTORS];
} Facts;

typedef struct {
  cairn_system shown;
  Ctx *c;
  const char *source;     /* while loading */
  Global coordinate_rows; /* likewise */
  Format format;
  bool as_amgx;
  Facts facts;
  Global *starts; /* of each rank's scalar rows */
  int entry_side; /* above 1 where entries are dense blocks */
  Rows rows;
  double *rhs, *guess, *coordinates;
  int dimensions;
  int32_t *node_owners, *row_owners; /* under a partition; the rows are those of `rows` */
  int32_t *maps;                     /* holds the arrays of cairn_system_localise */
} System;

/* Collective. Opens a file on rank 0. */
int system_open(Ctx *c, Input *in, const char *path);
/* Brings `shown` up to date. */
void system_show(System *s);
/* Collective. Sends rank 0's facts to all, and divides the rows. */
int system_share_rows(System *s);
static inline int64_t system_local_rows(const System *s) { return s->starts[s->c->rank + 1] - s->starts[s->c->rank]; }
void system_list_vector(System *s, int64_t length, double sum);

/* Collective. Checks the arguments of a call that takes a vector, and gives `starts_of` its shares. */
Global *vector_starts(Ctx *c, int64_t local_rows, const double *values);

/* `text` is NAME or NAME:SIDE on rank 0, and NULL elsewhere. */
int gallery_load(System *s, const char *text);

int market_load(System *s, Input *in);

#define AMGX_BANNER "%%NVAMGBinary\n"
/* The numbers that follow it. */
enum {
  AMGX_HAS_MATRIX,
  AMGX_HAS_RHS,
  AMGX_HAS_GUESS,
  AMGX_FORM,
  AMGX_HAS_DIAGONAL,
  AMGX_BLOCK_ROWS,
  AMGX_BLOCK_COLUMNS,
  AMGX_ROWS,
  AMGX_ENTRIES,
  AMGX_FIELDS
};
bool amgx_binary_recognise(Input *in);
int amgx_binary_load(System *s, Input *in);

enum { PETSC_VECTOR_CLASS = 1211214, PETSC_MATRIX_CLASS = 1211216 };
/* Whether the file starts like PETSc's. */
bool petsc_recognise(Input *in);
int petsc_load(System *s, Input *in);
/* Collective. This rank's values; mem_free them. */
double *petsc_read_vector(Ctx *c, Input *in, const Global *starts);
