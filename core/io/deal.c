#include "core/io/deal.h"

#include <string.h>

#include "core/comm.h"
#include "core/memory.h"

void pile_drop(Ctx *c, Pile *pile) {
  Batch *batch = pile->first;
  pile->first = batch->next;
  mem_free(c, batch);
}

void pile_free(Ctx *c, Pile *pile) {
  while (pile->first) pile_drop(c, pile);
}

/* Collective. Zeroed memory on every rank, or on none. */
static void *allocate_together(Ctx *c, size_t bytes) {
  void *memory = host_alloc(c, bytes);
  if (!agree(c)) return memory;
  mem_free(c, memory);
  return NULL;
}

Global *starts_of(Ctx *c, int64_t mine) {
  Global *starts = allocate_together(c, sizeof(Global) * (c->size + 1));
  if (!starts) return NULL;
  comm_all_gather(c, mine, starts + 1);
  for (int rank = 0; rank < c->size; rank++) starts[rank + 1] += starts[rank];
  return starts;
}

Global *even_starts(Ctx *c, Global rows, int rows_per_node) {
  Global nodes = rows / rows_per_node, spare = nodes % c->size;
  return starts_of(c, (nodes / c->size + spare * (c->rank + 1) / c->size - spare * c->rank / c->size) * rows_per_node);
}

static int deal_batch(Ctx *c, size_t item_bytes, Peers to, const void *items, Pile *pile) {
  int64_t kept = 0; /* rank 0's own run comes first, and needs no message */
  if (to.count && to.peers->rank == 0) {
    kept = to.peers->count;
    to = (Peers){to.peers + 1, to.count - 1, to.items - kept};
  }
  Peers from;
  comm_find_senders(c, to, &from);
  Batch *batch = allocate_together(c, sizeof(Batch) + item_bytes * (kept + from.items));
  if (batch && kept) memcpy(batch->entries, items, item_bytes * kept);
  if (batch) comm_exchange(c, item_bytes, to, items, from, batch->entries);
  if (batch && (batch->count = kept + from.items)) {
    *(pile->first ? &pile->last->next : &pile->first) = batch;
    pile->last = batch;
    pile->count += batch->count;
  } else {
    mem_free(c, batch);
  }
  mem_free(c, from.peers);
  return c->error.code;
}

static int owner(const Ctx *c, const Global *starts, Global row, int guess) {
  if (row >= starts[guess] && row < starts[guess + 1]) return guess;
  int low = 0, high = c->size - 1;
  while (low < high) {
    int middle = (low + high) / 2;
    if (row < starts[middle + 1]) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

/* Sorts the entries by owner, keeping their order otherwise, and returns the runs. */
static Peers group_by_owner(Scope *scope, const Global *starts, const Entry **entries, int64_t count) {
  Ctx *c = scope->c;
  Peers to = {.items = count};
  if (!count) return to;
  to.peers = HOST_TEMP(*scope, Peer, c->size);
  int64_t *next = HOST_TEMP(*scope, int64_t, c->size + 1);
  if (failed(c)) return (Peers){0};
  const Entry *given = *entries;
  int rank = 0;
  for (int64_t k = 0; k < count; k++) next[(rank = owner(c, starts, given[k].row, rank)) + 1]++;
  for (int r = 0; r < c->size; r++) {
    if (next[r + 1]) to.peers[to.count++] = (Peer){r, next[r], next[r + 1]};
    next[r + 1] += next[r];
  }
  if (to.count == 1) return to;
  Entry *grouped = HOST_TEMP(*scope, Entry, count);
  if (!grouped) return (Peers){0};
  for (int64_t k = 0; k < count; k++) grouped[next[rank = owner(c, starts, given[k].row, rank)]++] = given[k];
  *entries = grouped;
  return to;
}

int deal_entries(Ctx *c, const Global *starts, EntryReader *read, void *reader, Pile *pile) {
  for (;;) {
    SCOPE(scope, c);
    const Entry *entries = NULL;
    int64_t count = c->rank == 0 ? read(reader, &entries) : 0;
    Peers to = group_by_owner(&scope, starts, &entries, count);
    if (!max_over_ranks(c, count) || deal_batch(c, sizeof(Entry), to, entries, pile)) return c->error.code;
  }
}

void *deal_words(Ctx *c, const Global *starts, WordReader *read, void *reader) {
  Pile pile = {0};
  int64_t *buffer = allocate_together(c, c->rank == 0 ? sizeof *buffer * MIN(starts[c->size], BATCH_WORDS) : 0);
  for (int rank = 0; rank < c->size; rank++) {
    for (Global at = starts[rank]; at < starts[rank + 1] && !failed(c); at += BATCH_WORDS) {
      Peer peer = {rank, 0, MIN(starts[rank + 1] - at, BATCH_WORDS)};
      if (c->rank == 0) read(reader, peer.count, buffer);
      deal_batch(c, sizeof *buffer, c->rank == 0 ? (Peers){&peer, 1, peer.count} : (Peers){0}, buffer, &pile);
    }
  }
  mem_free(c, buffer);
  int64_t *words = allocate_together(c, sizeof *words * pile.count);
  for (int64_t at = 0; pile.first; pile_drop(c, &pile)) {
    if (words) memcpy(words + at, pile.first->entries, sizeof *words * pile.first->count);
    at += pile.first->count;
  }
  return words;
}

void *deal_my_words(Ctx *c, int64_t count, WordReader *read, void *reader) {
  Global *starts = starts_of(c, count);
  void *words = starts ? deal_words(c, starts, read, reader) : NULL;
  mem_free(c, starts);
  return words;
}
