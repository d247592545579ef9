/* Messages between ranks, in host memory. The only code that calls MPI; on one rank it makes no MPI call. */
#pragma once

#include "core/context.h"

C_LINKAGE_BEGIN

#ifdef MPI_VERSION
/* Collective. Duplicates the communicator. */
int comm_attach(Ctx *c, MPI_Comm comm);
#endif
void comm_detach(Ctx *c);

typedef enum { REDUCE_SUM, REDUCE_MAX } Reduction;

/* Collective, in place. Like every collective here they also agree: if any rank has failed, all return its code, and
 * the values are zero. Integer sums wrap. */
int reduce_integers(Ctx *c, Reduction how, int64_t *values, int count);
int reduce_reals(Ctx *c, Reduction how, double *values, int count);
int64_t sum_over_ranks(Ctx *c, int64_t value);
int64_t max_over_ranks(Ctx *c, int64_t value);
/* Whether all ranks have this hash; true after a failure. */
bool same_on_all_ranks(Ctx *c, uint64_t hash);

int comm_broadcast(Ctx *c, void *data, size_t bytes, int root);
int comm_all_gather(Ctx *c, int64_t mine, int64_t *all);
/* This rank's place among those that share its node. */
void comm_node(Ctx *c, int *rank, int *size);

typedef struct {
  int rank;
  int64_t first, count; /* a run of items in a buffer */
} Peer;

typedef struct {
  Peer *peers; /* in rank order; mem_free it */
  int count;
  int64_t items;
} Peers;

/* Collective. From the ranks that this one will send to, finds those that will send to it and how many items, with
 * no all-to-all traffic. */
int comm_find_senders(Ctx *c, Peers to, Peers *from);

/* Sends runs of `out` and receives runs of `in`; no rank is its own peer. It involves only the peers, and goes on after
 * a failure, so the buffers must exist. One exchange is in flight at a time. */
void comm_exchange_begin(Ctx *c, size_t item_bytes, Peers to, const void *out, Peers from, void *in);
void comm_exchange_end(Ctx *c);
void comm_exchange(Ctx *c, size_t item_bytes, Peers to, const void *out, Peers from, void *in);

C_LINKAGE_END
