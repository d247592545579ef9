/* Who owns which rows, and the ghosts: rows of other ranks that this rank refers to. */
#pragma once

#include "core/comm.h"
#include "core/memory.h"
#include "core/team.h"

C_LINKAGE_BEGIN

/* Consecutive ranges of rows, in rank order. */
typedef struct {
  Ctx *c;
  int references;
  Index n; /* this rank's */
  Global first, total;
  Global *range; /* rank r owns range[r] to range[r + 1] - 1 */
} Space;

/* Collective. */
Space *space_create(Ctx *c, Global n);
/* Collective. The same rows on at most `ranks` ranks, each taking over a run of its successors. */
Space *space_merge(const Space *space, int ranks);
int space_ranks_in_use(const Space *space);
Space *space_retain(Space *space);
void space_release(Space *space);

/* Local indices keep the global order: lower ghosts are negative, owned rows 0 to n - 1, upper ghosts from n. */
typedef struct {
  Global first;
  Index n, lower, upper;
  const Global *ghost; /* ascending */
} Numbering;

INLINE bool is_ghost(Index n, Index j) { return (uint32_t)j >= (uint32_t)n; }
/* A ghost's place in the list of ghosts. */
INLINE Index ghost_slot(Numbering numbering, Index j) { return j + numbering.lower - (j < 0 ? 0 : numbering.n); }

INLINE Global to_global(Numbering numbering, Index j) {
  return is_ghost(numbering.n, j) ? numbering.ghost[ghost_slot(numbering, j)] : numbering.first + j;
}

/* How many of the ascending items are below the key. */
INLINE Index count_below(const Global *items, Index count, Global key) {
  Index low = 0;
  while (low < count) {
    Index middle = low + (count - low) / 2;
    if (items[middle] < key)
      low = middle + 1;
    else
      count = middle;
  }
  return low;
}

/* The row must be owned or a ghost. */
INLINE Index to_local(Numbering numbering, Global g) {
  if ((uint64_t)(g - numbering.first) < (uint64_t)numbering.n) return (Index)(g - numbering.first);
  return count_below(numbering.ghost, numbering.lower + numbering.upper, g) - numbering.lower +
         (g < numbering.first ? 0 : numbering.n);
}

enum { HALO_ITEM_BYTES = 8 };

typedef struct {
  Ctx *c;
  int references;
  Space *space;
  Numbering numbering, host_numbering; /* the ghosts where the context computes, and on the host */
  Index ghosts;
  /* Once connected: */
  bool connected;
  Peers owners, readers; /* of this rank's ghosts, and of its rows */
  Index *shared_rows;    /* the rows that the readers hold as ghosts */
  size_t item_bytes;     /* that the buffers have room for */
  void *outbox, *inbox;  /* on the host */
  void *ghost_values;    /* the inbox, where the context computes */
} Halo;

/* `rows` is on the host, in any order, and may hold repeats and owned rows; it is overwritten. */
Halo *halo_create(Space *space, Global *rows, Offset count);
/* Collective. Prepares the exchanges below, for items up to this size. Takes NULL after a failure. */
int halo_connect(Ctx *c, Halo *halo, size_t item_bytes);
Halo *halo_retain(Halo *halo);
void halo_release(Halo *halo);

/* A temporary array that is indexed by local row, ghosts included. With `clear` it starts as zeros. */
void *scope_ghosted(Scope *scope, const Halo *halo, size_t item_bytes, bool clear);
#define GHOSTED(scope, halo, Type) ((Type *)scope_ghosted(&(scope), halo, sizeof(Type), false))
#define GHOSTED_ZEROS(scope, halo, Type) ((Type *)scope_ghosted(&(scope), halo, sizeof(Type), true))

/* These involve only the peers and do not agree; a rank that has failed still takes part. */

/* Brings the owners' items into ghost_values. Work queued between the two calls overlaps the messages. */
void halo_begin(const Halo *halo, const void *owned, size_t item_bytes);
void halo_end(const Halo *halo, size_t item_bytes);
/* Fills the ghosts of a ghosted array. */
void halo_exchange(const Halo *halo, void *ghosted, size_t item_bytes);
/* Collective. The owned part of an array, ghosted for this halo. On one rank that is the array itself. */
const void *with_ghosts(Scope *scope, Halo *halo, const void *owned, size_t item_bytes);
/* The other way: the ghosts' items go to their owners, which add them to, or put them in place of, their own. */
void halo_add_to_owners(const Halo *halo, Index *ghosted);
void halo_put_to_owners(const Halo *halo, void *ghosted, size_t item_bytes);

C_LINKAGE_END
