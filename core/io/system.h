/* What the readers and the gallery fill in. Each load is collective, and takes an Input that is open on rank 0. */
#pragma once

#include "cairn_io.h"
#include "core/io/deal.h"
#include "core/io/input.h"

enum { LISTED_VECTORS = 16 };

typedef enum { FIELD_REAL, FIELD_INTEGER, FIELD_PATTERN, FIELD_COMPLEX, FIELD_COUNT } Field;
typedef enum { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN, SYMMETRY_COUNT } Symmetry;
extern const char *const field_names[FIELD_COUNT], *const symmetry_names[SYMMETRY_COUNT];

typedef enum { FORMAT_MARKET, FORMAT_PETSC, FORMAT_GALLERY } Format;

/* Rank 0 collects these, and the other ranks get a copy. */
typedef struct {
  Global rows, columns;
  int64_t entries;
  double sum, imaginary_sum;
  int block_size; /* declared */
  int unknowns_per_node;
  Field field;
  Symmetry symmetry;
  int vector_count;
  cairn_stored_vector vectors[LISTED_VECTORS];
} Facts;

typedef struct {
  cairn_system shown;
  Ctx *c;
  const char *source;     /* while loading */
  Global coordinate_rows; /* likewise */
  Format format;
  Facts facts;
  Global *starts; /* of each rank's scalar rows */
  int entry_side; /* above 1 where entries are dense blocks */
  Offset *offsets;
  Global *columns;
  double *values, *rhs, *guess, *coordinates;
  int dimensions;
  int32_t *node_owners, *row_owners; /* under a partition; the rows are those of `offsets` */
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

/* Whether the file starts like PETSc's. */
bool petsc_recognise(Input *in);
int petsc_load(System *s, Input *in);
/* Collective. This rank's values; mem_free them. */
double *petsc_read_vector(Ctx *c, Input *in, const Global *starts);
