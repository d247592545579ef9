#include "core/io/halo_maps.h"

#include <string.h>

#include "core/halo.h"
#include "core/io/system.h"
#include "core/primitives.h"

static void check_starts(Ctx *c, const int32_t *starts, int neighbours) {
  for (int k = 0; k < neighbours; k++)
    if (starts[0] || starts[k + 1] < starts[k])
      fail(c, CAIRN_ERROR_ARGUMENT, "the maps of rank %d must start at 0, and have no negative size", c->rank);
}

static void check_neighbours(Ctx *c, const cairn_halo_maps *maps) {
  if (maps->neighbours < 0 || (maps->neighbours && (!maps->ranks || !maps->send_starts || !maps->send_rows ||
                                                    !maps->receive_starts || !maps->receive_columns))) {
    fail(c, CAIRN_ERROR_ARGUMENT, "the maps of rank %d are not complete", c->rank);
    return;
  }
  check_starts(c, maps->send_starts, maps->neighbours);
  check_starts(c, maps->receive_starts, maps->neighbours);
  for (int k = 0; k < maps->neighbours; k++)
    if (maps->ranks[k] < 0 || maps->ranks[k] >= c->size)
      fail(c, CAIRN_ERROR_ARGUMENT, "rank %d names neighbour %d, but the ranks are 0 to %d", c->rank, maps->ranks[k],
           c->size - 1);
}

/* Collective. The global numbers of the rows that the neighbours send here, in the order of their ranks. */
static const Global *exchange_rows(Scope *scope, const cairn_halo_maps *maps, const Global *starts, Index *arrivals) {
  Ctx *c = scope->c;
  SCOPE(inner, c);
  const int64_t rows = starts[c->rank + 1] - starts[c->rank];
  const int64_t count = failed(c) || !maps->neighbours ? 0 : maps->send_starts[maps->neighbours];
  int32_t *readers = HOST_TEMP(inner, int32_t, count);
  Global *sent = HOST_TEMP(inner, Global, count);
  for (int64_t p = 0, k = 0; p < count && !failed(c); p++) {
    while (p >= maps->send_starts[k + 1]) k++;
    if (maps->send_rows[p] < 0 || maps->send_rows[p] >= rows)
      fail(c, CAIRN_ERROR_ARGUMENT, "rank %d is to send row %d, but it has %lld rows", c->rank, maps->send_rows[p],
           (long long)rows);
    readers[p] = maps->ranks[k], sent[p] = starts[c->rank] + maps->send_rows[p];
  }
  Route route;
  if (route_create(&inner, readers, count, &route)) return NULL;
  *arrivals = (Index)route.arrivals;
  return scope_hold(scope, route_moved(c, &route, CAIRN_TO_OWNERS, sizeof *sent, sent));
}

Global *number_local_columns(Scope *scope, const cairn_halo_maps *maps, const Global *starts, int64_t *count) {
  Ctx *c = scope->c;
  check_neighbours(c, maps);
  Index arrivals = 0;
  const Global *arrived = exchange_rows(scope, maps, starts, &arrivals);
  const int64_t rows = starts[c->rank + 1] - starts[c->rank];
  Global *numbers = HOST_TEMP(*scope, Global, *count = rows + arrivals);
  for (int64_t j = 0; numbers && j < *count; j++) numbers[j] = j < rows ? starts[c->rank] + j : -1;
  if (!failed(c) && arrivals != (maps->neighbours ? maps->receive_starts[maps->neighbours] : 0))
    fail(c, CAIRN_ERROR_ARGUMENT, "the maps of rank %d do not receive the %d rows that are sent to it", c->rank,
         arrivals);
  for (int k = 0; k < maps->neighbours && !failed(c); k++) {
    /* The arrivals need not ascend within a rank for this search, only from one rank to the next. */
    const int rank = maps->ranks[k], first = count_below(arrived, arrivals, starts[rank]);
    const int sent = count_below(arrived, arrivals, starts[rank + 1]) - first;
    const int expected = maps->receive_starts[k + 1] - maps->receive_starts[k];
    if (sent != expected)
      fail(c, CAIRN_ERROR_ARGUMENT, "rank %d expects %d rows from rank %d, which sends %d", c->rank, expected, rank,
           sent);
    for (int p = 0; p < expected && !failed(c); p++) {
      const int column = maps->receive_columns[maps->receive_starts[k] + p];
      if (column < rows || column >= *count || numbers[column] >= 0)
        fail(c, CAIRN_ERROR_ARGUMENT, "rank %d must receive into each of columns %lld to %lld once, but names %d",
             c->rank, (long long)rows, (long long)*count - 1, column);
      else
        numbers[column] = arrived[first + p];
    }
  }
  return agree(c) ? NULL : numbers;
}

/* Numbers the columns rank by rank, so that each rank owns a run of them. */
static void renumber_by_owner(System *s, const Global *starts, Offset entries) {
  Ctx *c = s->c;
  SCOPE(scope, c);
  Global *next = HOST_TEMP(scope, Global, c->size), *renumbered = HOST_TEMP(scope, Global, starts[c->size]);
  if (!next || !renumbered) return;
  memcpy(next, starts, sizeof *next * c->size);
  for (Global g = 0; g < starts[c->size]; g++) renumbered[g] = next[s->node_owners[g]]++;
  for (Offset p = 0; p < entries; p++) s->rows.columns[p] = renumbered[s->rows.columns[p]];
}

/* Gives the ghosts the columns after the rank's own, in their global order, and lists them. */
static const Global *make_columns_local(Scope *scope, Rows A, Global first, Index rows, Index *count) {
  Offset found = 0;
  Global *ghosts = HOST_TEMP(*scope, Global, A.offsets[rows]);
  if (!ghosts) return NULL;
  for (Offset p = 0; p < A.offsets[rows]; p++)
    if (A.columns[p] < first || A.columns[p] >= first + rows) ghosts[found++] = A.columns[p];
  *count = (Index)sort_unique(ghosts, found);
  for (Global *g = A.columns; g < A.columns + A.offsets[rows]; g++)
    *g = *g >= first && *g < first + rows ? *g - first : rows + count_below(ghosts, *count, *g);
  return ghosts;
}

static int32_t count_for(Peers peers, int rank) {
  for (int k = 0; k < peers.count; k++)
    if (peers.peers[k].rank == rank) return (int32_t)peers.peers[k].count;
  return 0;
}

/* The route has taken each ghost to its owner, where they are `wanted`. */
static cairn_halo_maps list_maps(System *s, const Route *route, const Global *wanted, Global first, Index rows) {
  Ctx *c = s->c;
  const int room = route->to.count + route->from.count + 1;
  int32_t *ranks = s->maps = HOST_NEW(c, int32_t, 3 * (int64_t)room + route->arrivals + route->count);
  if (!ranks) return (cairn_halo_maps){0};
  int32_t *send_starts = ranks + room, *receive_starts = send_starts + room, *send_rows = receive_starts + room;
  int32_t *receive_columns = send_rows + route->arrivals, k = 0;
  for (int rank = 0; rank < c->size; rank++) {
    const int32_t sent = count_for(route->from, rank), received = count_for(route->to, rank);
    if (!sent && !received) continue;
    send_starts[k + 1] = send_starts[k] + sent, receive_starts[k + 1] = receive_starts[k] + received;
    ranks[k++] = rank;
  }
  for (int64_t p = 0; p < route->arrivals; p++) send_rows[p] = (int32_t)(wanted[p] - first);
  for (int64_t p = 0; p < route->count; p++) receive_columns[p] = (int32_t)(rows + p);
  return (cairn_halo_maps){k, ranks, send_starts, send_rows, receive_starts, receive_columns};
}

static void localise(System *s, cairn_halo_maps *maps) {
  Ctx *c = s->c;
  SCOPE(scope, c);
  if (!maps || s->maps || s->entry_side != s->facts.unknowns_per_node || s->facts.rows != s->facts.columns)
    fail(c, CAIRN_ERROR_ARGUMENT, "only a compressed, square system can be made local, and only once");
  const Index rows = (Index)(system_local_rows(s) / s->entry_side);
  const Global *starts = scope_hold(&scope, starts_of(c, rows));
  if (!starts || !maps) return;
  if (s->node_owners) renumber_by_owner(s, starts, s->rows.offsets[rows]);
  Index count = 0;
  const Global *ghosts = make_columns_local(&scope, s->rows, starts[c->rank], rows, &count);
  int32_t *owners = HOST_TEMP(scope, int32_t, count);
  for (Index k = 0; ghosts && owners && k < count; k++) owners[k] = count_below(starts, c->size, ghosts[k] + 1) - 1;
  Route route;
  if (route_create(&scope, owners, count, &route)) return;
  const Global *wanted = scope_hold(&scope, route_moved(c, &route, CAIRN_TO_OWNERS, sizeof *ghosts, ghosts));
  if (wanted) *maps = list_maps(s, &route, wanted, starts[c->rank], rows);
  agree(c);
}

int cairn_system_localise(cairn_system *system, cairn_halo_maps *maps) {
  if (!system) return CAIRN_ERROR_ARGUMENT;
  System *s = (System *)system;
  context_enter(s->c);
  localise(s, maps);
  return context_leave(s->c);
}
