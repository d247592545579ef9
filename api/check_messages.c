/* The self-check of messages. The ranks form a ring, in which each receives from the next. */
#include <stdio.h>

#include "api/check.h"

enum { SHORT = 1, LONG = 1 << 18 }; /* doubles in a message */

static int next_rank(const Ctx *c) { return (c->rank + 1) % c->size; }
static int repeats_for(Index count) { return count == SHORT ? 100 : 10; }

/* Collective. Of the slowest rank. */
static double seconds_each(Ctx *c, double start, Index count) {
  double seconds = (wall_seconds() - start) / repeats_for(count);
  reduce_reals(c, REDUCE_MAX, &seconds, 1);
  return seconds;
}

static void check_collectives(Check *check) {
  Ctx *c = check->c;
  double expected = 0, sum = test_value(c->rank, 0), sent = sum;
  for (int rank = 0; rank < c->size; rank++) expected += test_value(rank, 0); /* exact, in any order */
  reduce_reals(c, REDUCE_SUM, &sum, 1);
  check_verdict(check, "sum over the ranks", true, sum == expected ? "" : "it has the wrong value");
  comm_broadcast(c, &sent, sizeof sent, c->size - 1);
  check_verdict(check, "broadcast", true, sent == test_value(c->size - 1, 0) ? "" : "it has the wrong value");
}

/* Collective. These two test an exchange, and return its time. */
static double exchange_host_memory(Check *check, Index count) {
  Ctx *c = check->c;
  SCOPE(scope, c);
  double *out = HOST_TEMP(scope, double, count), *in = HOST_TEMP(scope, double, count);
  if (agree(c)) return 0;
  for (Index k = 0; k < count; k++) out[k] = test_value(k, c->rank);
  const Peers to = {&(Peer){(c->rank + c->size - 1) % c->size, 0, count}, 1, count};
  const Peers from = {&(Peer){next_rank(c), 0, count}, 1, count};
  comm_exchange(c, sizeof *out, to, out, from, in);
  char fault[FAULT_LENGTH] = "";
  for (Index k = 0; k < count && !*fault; k++)
    if (in[k] != test_value(k, next_rank(c)))
      snprintf(fault, sizeof fault, "number %d of %d from rank %d is wrong", k, count, next_rank(c));
  check_verdict(check, "exchange of host memory", true, fault);
  if (failed(c)) return 0;
  const double start = wall_seconds();
  for (int k = 0; k < repeats_for(count); k++) comm_exchange(c, sizeof *out, to, out, from, in);
  return seconds_each(c, start, count);
}

static double exchange_halo(Check *check, Index count) {
  Ctx *c = check->c;
  SCOPE(scope, c);
  Global *ghosts = HOST_TEMP(scope, Global, count);
  HELD_VEC Vec owned = test_vector(c, 0, count, DOUBLE, 0);
  Space *space = space_create(c, count);
  for (Index k = 0; k < count && !failed(c); k++) ghosts[k] = (Global)next_rank(c) * count + k;
  Halo *halo = space ? halo_create(space, ghosts, count) : NULL;
  if (!agree(c) && halo) check_halo(check, "halo exchange", halo, 1);
  const bool sound = !agree(c) && halo;
  const double start = wall_seconds();
  for (int k = 0; sound && k < repeats_for(count); k++)
    halo_begin(halo, owned.data, sizeof(double)), halo_end(halo, sizeof(double)), mem_wait(c);
  const double seconds = seconds_each(c, start, count);
  halo_release(halo);
  space_release(space);
  return seconds;
}

static cairn_link measure(Check *check, double (*exchange)(Check *, Index)) {
  const double latency = exchange(check, SHORT), seconds = exchange(check, LONG);
  return failed(check->c) ? (cairn_link){0} : (cairn_link){latency, sizeof(double) * LONG / seconds};
}

int cairn_check_messages(cairn_context *c, cairn_check_report *report) {
  if (!c) return CAIRN_ERROR_ARGUMENT;
  context_enter(c);
  cairn_check_report found = {.level = -1, .rank = -1};
  Check check = {c, &found, -1};
  if (!agree(c) && c->size > 1) {
    check_collectives(&check);
    found.host = measure(&check, exchange_host_memory);
    found.halo = measure(&check, exchange_halo);
  }
  if (report) *report = found;
  return context_leave(c);
}
