#include "core/halo.h"

#include "core/kernel.h"
#include "core/primitives.h"

/* Items are whole 32-bit words. */
KERNEL(gather_words, const Index *rows; int words; const uint32_t *from; uint32_t *to;) {
  for (int w = 0; w < a.words; w++) a.to[i * a.words + w] = a.from[(Offset)a.rows[i] * a.words + w];
}

KERNEL(scatter_words, const Index *rows; int words; const uint32_t *from; uint32_t *to;) {
  for (int w = 0; w < a.words; w++) a.to[(Offset)a.rows[i] * a.words + w] = a.from[i * a.words + w];
}

KERNEL(scatter_add, const Index *rows, *from; Index *to;) { atomic_add_index(&a.to[a.rows[i]], a.from[i]); }

#if HOST_PASS

Space *space_create(Ctx *c, Global n) {
  if (n >= INT32_MAX)
    fail(c, CAIRN_ERROR_LIMIT, "rank %d would own %lld rows; the limit is 2^31 - 2", c->rank, (long long)n);
  Space *space = HOST_NEW(c, Space, 1);
  Global *range = HOST_NEW(c, Global, c->size + 1);
  if (comm_all_gather(c, n, range ? range + 1 : NULL) || !range) {
    mem_free(c, range);
    mem_free(c, space);
    return NULL;
  }
  for (int rank = 0; rank < c->size; rank++) range[rank + 1] += range[rank];
  *space = (Space){c, 1, (Index)n, range[c->rank], range[c->size], range};
  return space;
}

Space *space_merge(const Space *space, int ranks) {
  Ctx *c = space->c;
  int run = 1; /* a power of two, so that the runs of successive merges nest */
  while ((c->size + run - 1) / run > ranks) run *= 2;
  return space_create(c, c->rank % run ? 0 : space->range[MIN(c->rank + run, c->size)] - space->first);
}

int space_ranks_in_use(const Space *space) {
  int count = 0;
  for (int rank = 0; rank < space->c->size; rank++) count += space->range[rank + 1] > space->range[rank];
  return count;
}

Space *space_retain(Space *space) {
  space->references++;
  return space;
}

void space_release(Space *space) {
  if (!space || --space->references) return;
  mem_free(space->c, space->range);
  mem_free(space->c, space);
}

Halo *halo_create(Space *space, Global *rows, Offset count) {
  Ctx *c = space->c;
  if (failed(c)) return NULL;
  Offset ghosts = 0;
  for (Offset k = 0; k < count; k++)
    if (rows[k] < space->first || rows[k] >= space->first + space->n) rows[ghosts++] = rows[k];
  ghosts = sort_unique(rows, ghosts);
  if (ghosts + space->n >= INT32_MAX) fail(c, CAIRN_ERROR_LIMIT, "rank %d refers to 2^31 columns or more", c->rank);
  Halo *halo = HOST_NEW(c, Halo, 1);
  if (!halo) return NULL;
  Global *on_host = ghosts ? HOST_NEW(c, Global, ghosts) : NULL, *resident = ghosts ? NEW(c, Global, ghosts) : NULL;
  if (on_host) memcpy(on_host, rows, sizeof *rows * ghosts);
  mem_copy(c, resident, on_host, sizeof *rows * ghosts);
  Index lower = count_below(rows, (Index)ghosts, space->first);
  *halo = (Halo){c,
                 1,
                 space_retain(space),
                 {space->first, space->n, lower, (Index)ghosts - lower, resident},
                 .ghosts = (Index)ghosts};
  halo->host_numbering = halo->numbering;
  halo->host_numbering.ghost = on_host;
  if (!failed(c)) return halo;
  halo_release(halo);
  return NULL;
}

static void find_owners(Halo *halo) {
  Ctx *c = halo->c;
  const Global *ghost = halo->host_numbering.ghost;
  Peers *owners = &halo->owners;
  *owners = (Peers){HOST_NEW(c, Peer, MIN(c->size, halo->ghosts)), 0, halo->ghosts};
  for (Index first = 0, end; owners->peers && first < halo->ghosts; first = end) {
    int rank = count_below(halo->space->range, c->size + 1, ghost[first] + 1) - 1;
    end = count_below(ghost, halo->ghosts, halo->space->range[rank + 1]);
    owners->peers[owners->count++] = (Peer){rank, first, end - first};
  }
}

static int find_shared_rows(Ctx *c, Halo *halo) {
  SCOPE(scope, c);
  find_owners(halo);
  if (comm_find_senders(c, halo->owners, &halo->readers)) return c->error.code;
  Offset count = halo->readers.items;
  Global *wanted = HOST_TEMP(scope, Global, count);
  Index *rows = HOST_TEMP(scope, Index, count);
  halo->shared_rows = NEW(c, Index, count);
  if (agree(c)) return c->error.code;
  comm_exchange(c, sizeof(Global), halo->owners, halo->host_numbering.ghost, halo->readers, wanted);
  for (Offset k = 0; k < count; k++) rows[k] = (Index)(wanted[k] - halo->space->first);
  mem_copy(c, halo->shared_rows, rows, sizeof *rows * count);
  halo->connected = true;
  return 0;
}

static void free_buffers(Halo *halo) {
  if (halo->ghost_values != halo->inbox) mem_free(halo->c, halo->ghost_values);
  mem_free(halo->c, halo->outbox);
  halo->ghost_values = halo->inbox = halo->outbox = NULL;
  halo->item_bytes = 0;
}

int halo_connect(Ctx *c, Halo *halo, size_t item_bytes) {
  if (agree(c) || c->size == 1 || halo->item_bytes >= item_bytes) return c->error.code;
  if (!halo->connected && find_shared_rows(c, halo)) return c->error.code;
  free_buffers(halo);
  if (halo->readers.items || halo->ghosts) { /* one allocation, since pinning is slow */
    halo->outbox = pinned_alloc(c, item_bytes * (halo->readers.items + halo->ghosts));
    halo->inbox = halo->outbox ? (char *)halo->outbox + item_bytes * halo->readers.items : NULL;
    halo->ghost_values = c->gpu ? mem_alloc(c, item_bytes * halo->ghosts) : halo->inbox;
  }
  if (!agree(c)) halo->item_bytes = item_bytes;
  return c->error.code;
}

Halo *halo_retain(Halo *halo) {
  halo->references++;
  return halo;
}

void halo_release(Halo *halo) {
  if (!halo || --halo->references) return;
  Ctx *c = halo->c;
  free_buffers(halo);
  mem_free(c, halo->shared_rows);
  mem_free(c, halo->readers.peers);
  mem_free(c, halo->owners.peers);
  mem_free(c, (void *)halo->numbering.ghost);
  mem_free(c, (void *)halo->host_numbering.ghost);
  space_release(halo->space);
  mem_free(c, halo);
}

void *scope_ghosted(Scope *scope, const Halo *halo, size_t item_bytes, bool clear) {
  size_t bytes = item_bytes * ((size_t)halo->numbering.n + halo->ghosts);
  char *array = clear ? TEMP_ZEROS(*scope, char, bytes) : TEMP(*scope, char, bytes);
  return array ? array + item_bytes * halo->numbering.lower : NULL;
}

static bool is_idle(const Halo *halo) { return !halo->owners.count && !halo->readers.count; }

/* On the GPU the gather writes straight into pinned memory, and the host sends once that has landed. */
void halo_begin(const Halo *halo, const void *owned, size_t item_bytes) {
  Ctx *c = halo->c;
  if (is_idle(halo)) return;
  LAUNCH(c, gather_words, halo->readers.items, halo->shared_rows, (int)(item_bytes / 4), owned, halo->outbox);
  if (ON_GPU(c))
    gpu_mark(c);
  else
    comm_exchange_begin(c, item_bytes, halo->readers, halo->outbox, halo->owners, halo->inbox);
}

void halo_end(const Halo *halo, size_t item_bytes) {
  Ctx *c = halo->c;
  if (is_idle(halo)) return;
  if (ON_GPU(c)) {
    gpu_wait_for_mark(c);
    comm_exchange_begin(c, item_bytes, halo->readers, halo->outbox, halo->owners, halo->inbox);
  }
  comm_exchange_end(c);
  mem_copy(c, halo->ghost_values, halo->inbox, item_bytes * halo->ghosts);
}

/* Between a ghosted array and a list of its ghosts' items. */
static void copy_ghosts(const Halo *halo, char *ghosted, char *list, size_t item_bytes, bool into_list) {
  if (failed(halo->c) || !halo->ghosts) return;
  Numbering at = halo->numbering;
  char *in_array[] = {ghosted - item_bytes * at.lower, ghosted + item_bytes * at.n},
       *in_list[] = {list, list + item_bytes * at.lower};
  for (int side = 0; side < 2; side++)
    mem_copy(halo->c, (into_list ? in_list : in_array)[side], (into_list ? in_array : in_list)[side],
             item_bytes * (side ? at.upper : at.lower));
}

void halo_exchange(const Halo *halo, void *ghosted, size_t item_bytes) {
  halo_begin(halo, ghosted, item_bytes);
  halo_end(halo, item_bytes);
  copy_ghosts(halo, ghosted, halo->ghost_values, item_bytes, false);
}

const void *with_ghosts(Scope *scope, Halo *halo, const void *owned, size_t item_bytes) {
  if (scope->c->size == 1) return owned;
  void *ghosted = scope_ghosted(scope, halo, item_bytes, false);
  mem_copy(scope->c, ghosted, owned, item_bytes * halo->numbering.n);
  if (!halo_connect(scope->c, halo, item_bytes)) halo_exchange(halo, ghosted, item_bytes);
  return ghosted;
}

/* Leaves in the outbox an item for each shared row. */
static void send_to_owners(const Halo *halo, void *ghosted, size_t item_bytes) {
  if (is_idle(halo)) return;
  copy_ghosts(halo, ghosted, halo->inbox, item_bytes, true);
  mem_wait(halo->c);
  comm_exchange(halo->c, item_bytes, halo->owners, halo->inbox, halo->readers, halo->outbox);
}

void halo_add_to_owners(const Halo *halo, Index *ghosted) {
  send_to_owners(halo, ghosted, sizeof(Index));
  if (halo->readers.items) LAUNCH(halo->c, scatter_add, halo->readers.items, halo->shared_rows, halo->outbox, ghosted);
}

void halo_put_to_owners(const Halo *halo, void *ghosted, size_t item_bytes) {
  send_to_owners(halo, ghosted, item_bytes);
  if (halo->readers.items)
    LAUNCH(halo->c, scatter_words, halo->readers.items, halo->shared_rows, (int)(item_bytes / 4), halo->outbox,
           ghosted);
}

#endif
