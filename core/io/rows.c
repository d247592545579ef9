#include "core/io/rows.h"

Rows rows_create(Ctx *c, int64_t rows, int64_t entries, int64_t area) {
  return (Rows){HOST_NEW(c, Offset, rows + 1), HOST_NEW(c, Global, entries), HOST_NEW(c, double, entries *area)};
}

void rows_free(Ctx *c, Rows rows) {
  mem_free(c, rows.offsets);
  mem_free(c, rows.columns);
  mem_free(c, rows.values);
}

Rows rows_move(Ctx *c, const Route *nodes, const int32_t *owners, int rows_per_node, int64_t area, cairn_move way,
               Rows from) {
  SCOPE(scope, c);
  const bool outwards = way == CAIRN_TO_OWNERS;
  int64_t in_run = nodes->count * rows_per_node, owned = nodes->arrivals * rows_per_node;
  int64_t leaving = outwards ? in_run : owned, arriving = outwards ? owned : in_run;
  Offset *lengths = HOST_TEMP(scope, Offset, leaving);
  Rows to = {.offsets = HOST_NEW(c, Offset, arriving + 1)};
  if (agree(c)) return to;
  for (int64_t i = 0; i < leaving; i++) lengths[i] = from.offsets[i + 1] - from.offsets[i];
  if (route_move(c, nodes, way, sizeof *lengths * rows_per_node, lengths, to.offsets + 1)) return to;
  for (int64_t i = 0; i < arriving; i++) to.offsets[i + 1] += to.offsets[i];

  const Offset *run = outwards ? from.offsets : to.offsets;
  int32_t *entry_owners = HOST_TEMP(scope, int32_t, run[in_run]);
  for (int64_t i = 0; entry_owners && i < in_run; i++)
    for (Offset p = run[i]; p < run[i + 1]; p++) entry_owners[p] = owners[i / rows_per_node];
  Route entries;
  if (route_create(&scope, entry_owners, run[in_run], &entries)) return to;
  to.columns = route_moved(c, &entries, way, sizeof *to.columns, from.columns);
  to.values = route_moved(c, &entries, way, sizeof *to.values * area, from.values);
  return to;
}
