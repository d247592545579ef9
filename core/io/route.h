/* Sends each of a rank's items to an owner of its own. Items arrive in the order of their ranks, and of each rank's
 * list. All arrays are host memory. */
#pragma once

#include "cairn_io.h"
#include "core/comm.h"
#include "core/memory.h"

typedef struct {
  int64_t count, arrivals; /* of items, with those that stay */
  const int64_t *order;    /* the items, grouped by owner */
  Peers to, from;
  int64_t staying, staying_out, staying_in; /* how many stay, and where their run starts on each side */
} Route;

/* Collective. The route lives in the scope. */
int route_create(Scope *scope, const int32_t *owners, int64_t count, Route *route);
/* Collective. `from` and `to` may be one array. */
int route_move(Ctx *c, const Route *route, cairn_move way, size_t item_bytes, const void *from, void *to);
/* Collective. The same into a new array; mem_free it. NULL, on all ranks, gives NULL. */
void *route_moved(Ctx *c, const Route *route, cairn_move way, size_t item_bytes, const void *from);
