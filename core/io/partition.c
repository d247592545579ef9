/* Partition vectors: reading one, and moving rows to the owners that it names. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/io/route.h"
#include "core/io/table.h"

/* The owner of each node, from the owner of each row or node. */
static int32_t *owners_of_nodes(const System *s, const int32_t *owners, int64_t count) {
  Ctx *c = s->c;
  Global rows = s->facts.rows, nodes = rows / s->facts.unknowns_per_node;
  if (count != rows && count != nodes)
    fail(c, CAIRN_ERROR_ARGUMENT, "the partition has %lld entries, but the matrix has %lld rows in %lld nodes",
         (long long)count, (long long)rows, (long long)nodes);
  int32_t *of_node = HOST_NEW(c, int32_t, nodes);
  for (int64_t k = 0; k < count && !failed(c); k++) {
    int64_t per_node = count / nodes;
    if (k % per_node && owners[k] != owners[k - 1])
      fail(c, CAIRN_ERROR_ARGUMENT, "the partition splits a node: rows %lld and %lld (counting from 0) differ in owner",
           (long long)k - 1, (long long)k);
    of_node[k / per_node] = owners[k];
  }
  return of_node;
}

/* Collective. */
static void send_to_owners(Ctx *c, const Route *nodes, int width, double **values) {
  double *arrived = route_moved(c, nodes, CAIRN_TO_OWNERS, sizeof **values * width, *values);
  mem_free(c, *values);
  *values = arrived;
}

static void partition_system(System *s, const int32_t *owners, int64_t count) {
  Ctx *c = s->c;
  SCOPE(scope, c);
  if (s->node_owners) fail(c, CAIRN_ERROR_ARGUMENT, "the system has a partition already");
  if (!owners) fail(c, CAIRN_ERROR_ARGUMENT, "the partition is NULL on rank %d", c->rank);
  if (agree(c) || !owners) return;
  int32_t *of_node = owners_of_nodes(s, owners, count);
  int unknowns = s->facts.unknowns_per_node, rows_per_node = unknowns / s->entry_side;
  Global rows = s->facts.rows / s->entry_side, first_node = s->starts[c->rank] / unknowns;
  Route nodes;
  if (agree(c) || route_create(&scope, of_node + first_node, system_local_rows(s) / unknowns, &nodes)) {
    mem_free(c, of_node);
    return;
  }
  s->node_owners = of_node;
  s->row_owners = HOST_NEW(c, int32_t, rows);
  for (Global g = 0; s->row_owners && g < rows; g++) s->row_owners[g] = of_node[g / rows_per_node];
  Rows old = s->rows;
  s->rows = rows_move(c, &nodes, of_node + first_node, rows_per_node, (int64_t)s->entry_side * s->entry_side,
                      CAIRN_TO_OWNERS, old);
  rows_free(c, old);
  send_to_owners(c, &nodes, unknowns, &s->rhs);
  send_to_owners(c, &nodes, unknowns, &s->guess);
  send_to_owners(c, &nodes, s->dimensions, &s->coordinates);
  mem_free(c, s->starts);
  if ((s->starts = starts_of(c, nodes.arrivals * unknowns))) system_show(s);
}

int cairn_system_partition(cairn_system *system, const int32_t *owners, int64_t count) {
  if (!system) return CAIRN_ERROR_ARGUMENT;
  System *s = (System *)system;
  context_enter(s->c);
  partition_system(s, owners, count);
  return context_leave(s->c);
}

static void move_values(Ctx *c, const int32_t *owners, int64_t run, int width, cairn_move way, const double *from,
                        double *to) {
  SCOPE(scope, c);
  if (!owners || run < 0 || width < 1) fail(c, CAIRN_ERROR_ARGUMENT, "a move needs owners, a run and a width");
  const Global *starts = scope_hold(&scope, starts_of(c, run));
  if (!starts || !owners) return;
  Route route;
  if (!route_create(&scope, owners + starts[c->rank], run, &route))
    route_move(c, &route, way, sizeof *from * width, from, to);
}

int cairn_partition_move(cairn_context *c, const int32_t *owners, int64_t run, int width, cairn_move way,
                         const double *from, double *to) {
  if (!c) return CAIRN_ERROR_ARGUMENT;
  context_enter(c);
  move_values(c, owners, run, width, way, from, to);
  return context_leave(c);
}

/* Every rank number has a zero byte, and no text has. */
static bool is_raw(Input *in) { return input_has(in, 1) && memchr(in->at, 0, (size_t)(in->end - in->at)); }

typedef struct {
  Input *in;
  Entry *batch;
  Global rows;
} RawReader;

static int64_t read_raw(void *reader, const Entry **entries) {
  RawReader *r = reader;
  Input *in = r->in;
  int64_t count = 0;
  for (int32_t owner; count < BATCH_WORDS && input_has(in, sizeof owner); in->at += sizeof owner) {
    memcpy(&owner, in->at, sizeof owner);
    r->batch[count++] = (Entry){r->rows++, 0, owner};
  }
  if (!count && in->at < in->end) input_fail(in, "a binary partition holds 32-bit integers, but bytes are left over");
  *entries = r->batch;
  return count;
}

/* Collective. Rank 0 gets the entries. Returns their number. */
static Global read_owners(Ctx *c, Input *in, Pile *pile) {
  SCOPE(scope, c);
  const Global *starts = scope_hold(&scope, root_starts(c));
  if (!starts) return 0;
  if (max_over_ranks(c, c->rank == 0 && is_raw(in))) {
    RawReader reader = {in, HOST_TEMP(scope, Entry, c->rank == 0 ? BATCH_WORDS : 0), 0};
    if (!agree(c) && !deal_entries(c, starts, read_raw, &reader, pile) && c->rank == 0) input_finish(in);
  } else {
    Header header;
    if (!table_read_header(c, in, (cairn_table_options){.most_columns = 1}, &header))
      table_read_entries(c, in, &header, starts, pile);
  }
  return max_over_ranks(c, pile->count);
}

int cairn_partition_read(cairn_context *c, const char *path, int32_t **owners, int64_t *count) {
  if (!c || !owners || !count) return CAIRN_ERROR_ARGUMENT;
  context_enter(c);
  Input in = {0};
  Pile pile = {0};
  *count = system_open(c, &in, path) ? 0 : read_owners(c, &in, &pile);
  if (!(*owners = calloc(*count + 1, sizeof **owners))) fail(c, CAIRN_ERROR_MEMORY, "out of memory for the partition");
  for (; pile.first; pile_drop(c, &pile)) {
    for (const Entry *e = pile.first->entries; e < pile.first->entries + pile.first->count && !failed(c); e++) {
      if (e->value != floor(e->value) || e->value < 0 || e->value > INT32_MAX)
        fail(c, CAIRN_ERROR_FILE, "%s: entry %lld (counting from 0) is %g, which is no rank", path, (long long)e->row,
             e->value);
      else if (*owners)
        (*owners)[e->row] = (int32_t)e->value;
    }
  }
  input_close(&in);
  if (comm_broadcast(c, *owners, sizeof **owners * *count, 0)) {
    free(*owners);
    *owners = NULL, *count = 0;
  }
  return context_leave(c);
}
