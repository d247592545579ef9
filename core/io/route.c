#include "core/io/route.h"

#include <string.h>

int route_create(Scope *scope, const int32_t *owners, int64_t count, Route *route) {
  Ctx *c = scope->c;
  int64_t *order = HOST_TEMP(*scope, int64_t, count), *next = HOST_TEMP(*scope, int64_t, c->size + 1);
  *route = (Route){.count = count, .order = order, .to = {HOST_TEMP(*scope, Peer, c->size)}};
  for (int64_t k = 0; k < count && !failed(c); k++)
    if (owners[k] < 0 || owners[k] >= c->size)
      fail(c, CAIRN_ERROR_ARGUMENT, "an owner in the partition is %d, but the ranks are 0 to %d", owners[k],
           c->size - 1);
  if (agree(c)) return c->error.code;
  for (int64_t k = 0; k < count; k++) next[owners[k] + 1]++;
  route->staying = next[c->rank + 1];
  for (int rank = 0; rank < c->size; rank++) {
    if (next[rank + 1] && rank != c->rank)
      route->to.peers[route->to.count++] = (Peer){rank, next[rank], next[rank + 1]};
    next[rank + 1] += next[rank];
  }
  route->staying_out = next[c->rank];
  route->to.items = count - route->staying;
  for (int64_t k = 0; k < count; k++) order[next[owners[k]]++] = k;

  comm_find_senders(c, route->to, &route->from);
  scope_hold(scope, route->from.peers);
  for (Peer *sender = route->from.peers; sender != route->from.peers + route->from.count; sender++) {
    if (sender->rank < c->rank) route->staying_in += sender->count;
    if (sender->rank > c->rank) sender->first += route->staying;
  }
  route->arrivals = route->from.items + route->staying;
  return agree(c);
}

static void copy_items(void *to, int64_t at, const void *from, int64_t first, int64_t count, size_t item_bytes) {
  if (count) memcpy((char *)to + at * item_bytes, (const char *)from + first * item_bytes, count * item_bytes);
}

int route_move(Ctx *c, const Route *route, cairn_move way, size_t item_bytes, const void *from, void *to) {
  SCOPE(scope, c);
  void *grouped = HOST_TEMP(scope, char, item_bytes * route->count);
  if (agree(c)) return c->error.code;
  if (way == CAIRN_TO_OWNERS) {
    for (int64_t k = 0; k < route->count; k++) copy_items(grouped, k, from, route->order[k], 1, item_bytes);
    comm_exchange(c, item_bytes, route->to, grouped, route->from, to);
    copy_items(to, route->staying_in, grouped, route->staying_out, route->staying, item_bytes);
  } else {
    comm_exchange(c, item_bytes, route->from, from, route->to, grouped);
    copy_items(grouped, route->staying_out, from, route->staying_in, route->staying, item_bytes);
    for (int64_t k = 0; k < route->count; k++) copy_items(to, route->order[k], grouped, k, 1, item_bytes);
  }
  return 0;
}

void *route_moved(Ctx *c, const Route *route, cairn_move way, size_t item_bytes, const void *from) {
  if (!from) return NULL;
  void *to = host_alloc(c, item_bytes * (way == CAIRN_TO_OWNERS ? route->arrivals : route->count));
  route_move(c, route, way, item_bytes, from, to);
  return to;
}
