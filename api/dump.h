/* What writing a dump and replaying one have in common. docs/dump-format.md defines the format. */
#pragma once

#include "api/api.h"
#include "cairn_io.h"
#include "core/io/archive.h"

/* One rank's cairn_csr, in host memory. */
struct Given {
  int references;
  bool as_given; /* else it was made from the checked matrix */
  int64_t rows;
  int base, block_size, unknowns_per_node;
  Array offsets, columns, values;
  Array partition; /* a dump has only rank 0's */
};

/* A host copy of an array that may be anywhere; mem_free its items. */
Array array_copy(Ctx *c, Array array);
/* What stands in where no copy was kept. NULL after a failure. */
Given *given_from_matrix(const Mat *A);

extern const char *const call_names[CALLS], *const companion_names[COMPANIONS];
/* Collective. The public call. */
int make_call(cairn_solver *s, Call call, const double *b, double *x);
/* Collective. The sizes and checksums of each level, or NULL. */
json_t *describe_levels(cairn_solver *s);

/* dump_config.c. Each gives NULL after a failure. */
json_t *config_to_json(const Config *config);
Config *config_from_json(Ctx *c, const Archive *archive, json_t *json);

/* dump_shares.c. A rank's share is what the rank of that number passed or, on another number of ranks, a nearly equal
 * run of the rows, taken rank after rank. Arrays lie in the archive or in the scope. */
typedef struct {
  Ctx *c;
  const Archive *archive;
  int64_t rows;  /* scalar, of all ranks */
  int64_t nodes; /* the pieces that a run may not split */
} Shares;

Shares shares_of(Ctx *c, const Archive *archive);
cairn_csr share_of_matrix(Scope *scope, const Shares *shares, const char *name);

typedef struct {
  int64_t rows;
  int columns;    /* 0 if the dump has no such table */
  double *values; /* row after row */
} DumpedTable;
DumpedTable share_of_table(Scope *scope, const Shares *shares, const char *name);
