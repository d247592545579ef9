#include "core/comm.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

int64_t sum_over_ranks(Ctx *c, int64_t value) {
  reduce_integers(c, REDUCE_SUM, &value, 1);
  return value;
}

int64_t max_over_ranks(Ctx *c, int64_t value) {
  reduce_integers(c, REDUCE_MAX, &value, 1);
  return value;
}

bool same_on_all_ranks(Ctx *c, uint64_t hash) {
  int64_t bounds[] = {(int64_t)(hash >> 1), -(int64_t)(hash >> 1)};
  reduce_integers(c, REDUCE_MAX, bounds, 2);
  return bounds[0] == -bounds[1];
}

void comm_exchange(Ctx *c, size_t item_bytes, Peers to, const void *out, Peers from, void *in) {
  comm_exchange_begin(c, item_bytes, to, out, from, in);
  comm_exchange_end(c);
}

#if CAIRN_MPI

enum { TAG_COUNT = 1, TAG_ITEMS, REDUCTION_BATCH = 63 };

typedef struct Comm {
  MPI_Comm ranks;
  int pending;
  MPI_Request requests[]; /* a send and a receive for each rank */
} Comm;

int comm_attach(Ctx *c, MPI_Comm comm) {
  int started = 0, finished = 0, size = 1;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  if (!started || finished) return fail(c, CAIRN_ERROR_ARGUMENT, "a communicator was given, but MPI is not running");
  if (comm == MPI_COMM_NULL) return fail(c, CAIRN_ERROR_ARGUMENT, "the communicator is MPI_COMM_NULL");
  MPI_Comm_size(comm, &size);
  if (size == 1) return 0;
  Comm *own = calloc(1, sizeof *own + 2 * sizeof(MPI_Request) * size);
  int missing = !own || failed(c);
  MPI_Allreduce(MPI_IN_PLACE, &missing, 1, MPI_INT, MPI_MAX, comm);
  if (missing || !own) {
    free(own);
    return fail(c, CAIRN_ERROR_MEMORY, "out of host memory");
  }
  MPI_Comm_dup(comm, &own->ranks);
  MPI_Comm_rank(comm, &c->rank);
  c->size = size;
  c->comm = own;
  return 0;
}

void comm_detach(Ctx *c) {
  if (!c->comm) return;
  int finished = 0;
  MPI_Finalized(&finished);
  if (!finished) MPI_Comm_free(&c->comm->ranks);
  free(c->comm);
}

int agree(Ctx *c) {
  if (!c->comm) return c->error.code;
  int who = failed(c) ? c->rank : c->size;
  MPI_Allreduce(MPI_IN_PLACE, &who, 1, MPI_INT, MPI_MIN, c->comm->ranks);
  if (who < c->size) MPI_Bcast(&c->error, sizeof c->error, MPI_BYTE, who, c->comm->ranks);
  return c->error.code;
}

/* The failure flag rides along with the values, so agreeing costs no message of its own. */
static void all_reduce(Ctx *c, Reduction how, void *values, int count, bool real) {
  MPI_Datatype type = real ? MPI_DOUBLE : how == REDUCE_SUM ? MPI_UINT64_T : MPI_INT64_T;
  for (int done = 0; c->comm && done < count; done += REDUCTION_BATCH) {
    int n = MIN(REDUCTION_BATCH, count - done);
    union {
      double real;
      int64_t integer;
    } batch[REDUCTION_BATCH + 1];
    memcpy(batch, (int64_t *)values + done, sizeof *batch * n);
    if (real)
      batch[n].real = failed(c);
    else
      batch[n].integer = failed(c);
    MPI_Allreduce(MPI_IN_PLACE, batch, n + 1, type, how == REDUCE_SUM ? MPI_SUM : MPI_MAX, c->comm->ranks);
    memcpy((int64_t *)values + done, batch, sizeof *batch * n);
    if (batch[n].integer) agree(c);
  }
}

int comm_broadcast(Ctx *c, void *data, size_t bytes, int root) {
  if (agree(c) || !c->comm) return c->error.code;
  for (size_t done = 0; done < bytes; done += INT_MAX)
    MPI_Bcast((char *)data + done, (int)MIN(bytes - done, INT_MAX), MPI_BYTE, root, c->comm->ranks);
  return 0;
}

int comm_all_gather(Ctx *c, int64_t mine, int64_t *all) {
  if (agree(c)) return c->error.code;
  if (c->comm)
    MPI_Allgather(&mine, 1, MPI_INT64_T, all, 1, MPI_INT64_T, c->comm->ranks);
  else
    *all = mine;
  return 0;
}

void comm_node(Ctx *c, int *rank, int *size) {
  *rank = 0, *size = 1;
  if (!c->comm) return;
  MPI_Comm node;
  MPI_Comm_split_type(c->comm->ranks, MPI_COMM_TYPE_SHARED, c->rank, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, rank);
  MPI_Comm_size(node, size);
  MPI_Comm_free(&node);
}

/* Synchronous sends, then a non-blocking barrier: when it ends, every count has been received. */
static void receive_counts(Ctx *c, Peers to, int64_t *counts) {
  Comm *comm = c->comm;
  for (int p = 0; p < to.count; p++)
    MPI_Issend(&to.peers[p].count, 1, MPI_INT64_T, to.peers[p].rank, TAG_COUNT, comm->ranks, &comm->requests[p]);
  MPI_Request barrier = MPI_REQUEST_NULL;
  for (int sent = 0, finished = 0; !finished;) {
    int arrived;
    MPI_Status from;
    MPI_Iprobe(MPI_ANY_SOURCE, TAG_COUNT, comm->ranks, &arrived, &from);
    if (arrived)
      MPI_Recv(&counts[from.MPI_SOURCE], 1, MPI_INT64_T, from.MPI_SOURCE, TAG_COUNT, comm->ranks, MPI_STATUS_IGNORE);
    if (sent) {
      MPI_Test(&barrier, &finished, MPI_STATUS_IGNORE);
    } else {
      MPI_Testall(to.count, comm->requests, &sent, MPI_STATUSES_IGNORE);
      if (sent) MPI_Ibarrier(comm->ranks, &barrier);
    }
  }
}

void comm_exchange_begin(Ctx *c, size_t item_bytes, Peers to, const void *out, Peers from, void *in) {
  if (!to.count && !from.count) return;
  Comm *comm = c->comm;
  MPI_Datatype item; /* counting items, not bytes, lets a message pass 2 GiB */
  MPI_Type_contiguous((int)item_bytes, MPI_BYTE, &item);
  MPI_Type_commit(&item);
  for (const Peer *p = from.peers; p != from.peers + from.count; p++)
    MPI_Irecv((char *)in + p->first * item_bytes, (int)p->count, item, p->rank, TAG_ITEMS, comm->ranks,
              &comm->requests[comm->pending++]);
  for (const Peer *p = to.peers; p != to.peers + to.count; p++)
    MPI_Isend((const char *)out + p->first * item_bytes, (int)p->count, item, p->rank, TAG_ITEMS, comm->ranks,
              &comm->requests[comm->pending++]);
  MPI_Type_free(&item);
}

void comm_exchange_end(Ctx *c) {
  if (!c->comm || !c->comm->pending) return;
  MPI_Waitall(c->comm->pending, c->comm->requests, MPI_STATUSES_IGNORE);
  c->comm->pending = 0;
}

#else /* a lone process has no peers */
#pragma GCC diagnostic ignored "-Wunused-parameter"

void comm_detach(Ctx *c) {}
int agree(Ctx *c) { return c->error.code; }
static void all_reduce(Ctx *c, Reduction how, void *values, int count, bool real) {}
int comm_broadcast(Ctx *c, void *data, size_t bytes, int root) { return c->error.code; }
int comm_all_gather(Ctx *c, int64_t mine, int64_t *all) {
  if (!failed(c)) *all = mine;
  return c->error.code;
}
void comm_node(Ctx *c, int *rank, int *size) { *rank = 0, *size = 1; }
static void receive_counts(Ctx *c, Peers to, int64_t *counts) {}
void comm_exchange_begin(Ctx *c, size_t item_bytes, Peers to, const void *out, Peers from, void *in) {}
void comm_exchange_end(Ctx *c) {}

#endif

static int reduce(Ctx *c, Reduction how, void *values, int count, bool real) {
  all_reduce(c, how, values, count, real);
  if (failed(c)) memset(values, 0, sizeof(double) * count);
  return c->error.code;
}

int reduce_integers(Ctx *c, Reduction how, int64_t *values, int count) { return reduce(c, how, values, count, false); }
int reduce_reals(Ctx *c, Reduction how, double *values, int count) { return reduce(c, how, values, count, true); }

int comm_find_senders(Ctx *c, Peers to, Peers *from) {
  *from = (Peers){0};
  if (!c->comm) return c->error.code;
  SCOPE(scope, c);
  int64_t *counts = HOST_TEMP(scope, int64_t, c->size);
  if (agree(c)) return c->error.code;
  receive_counts(c, to, counts);
  int senders = 0;
  for (int rank = 0; rank < c->size; rank++) senders += counts[rank] > 0;
  from->peers = HOST_NEW(c, Peer, senders);
  for (int rank = 0; from->peers && rank < c->size; rank++) {
    if (counts[rank] > 0) from->peers[from->count++] = (Peer){rank, from->items, counts[rank]};
    from->items += counts[rank];
  }
  return agree(c);
}
