/* Compressed rows on the host, with global columns. Each entry has `area` values. */
#pragma once

#include "cairn_io.h"
#include "core/io/route.h"

typedef struct {
  Offset *offsets;
  Global *columns;
  double *values;
} Rows;

/* Zeroed. */
Rows rows_create(Ctx *c, int64_t rows, int64_t entries, int64_t area);
void rows_free(Ctx *c, Rows rows);

/* Collective. Moves rows either way along the route of a run of nodes, whose owners these are. */
Rows rows_move(Ctx *c, const Route *nodes, const int32_t *owners, int rows_per_node, int64_t area, cairn_move way,
               Rows from);
