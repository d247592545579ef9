/* The serial first pass of HMIS. */
#include "amg/classical/classical.h"
#include "core/profile.h"

enum { NONE = -1 };

/* The open points, in a queue for each measure. */
typedef struct {
  Index *measure, *next, *previous; /* a decided point's measure is NONE */
  Index *head, *tail, top;
} Queues;

static void enter(Queues *q, Index i, Index measure) {
  q->measure[i] = measure, q->next[i] = NONE, q->previous[i] = q->tail[measure];
  *(q->tail[measure] == NONE ? &q->head[measure] : &q->next[q->tail[measure]]) = i;
  q->tail[measure] = i;
  q->top = MAX(q->top, measure);
}

static Index leave(Queues *q, Index i) {
  Index measure = q->measure[i];
  *(q->previous[i] == NONE ? &q->head[measure] : &q->next[q->previous[i]]) = q->next[i];
  *(q->next[i] == NONE ? &q->tail[measure] : &q->previous[q->next[i]]) = q->previous[i];
  q->measure[i] = NONE;
  return measure;
}

typedef struct {
  Index n;
  const Span *row;
  const Index *col;
} Graph;

#define EACH_NEIGHBOUR(graph, i, j) \
  for (Index k_ = 0, j; k_ < length_of((graph).row[i]); k_++) \
    if (j = (graph).col[start_of((graph).row[i]) + k_], j != (i) && !is_ghost((graph).n, j))

static Graph reverse(Scope *scope, Graph S, Offset entries) {
  Span *row = HOST_TEMP(*scope, Span, S.n);
  Index *col = HOST_TEMP(*scope, Index, entries);
  if (!col) return (Graph){0};
  for (Index i = 0; i < S.n; i++)
    EACH_NEIGHBOUR (S, i, j) row[j]++;
  for (Offset i = 0, start = 0; i < S.n; i++) {
    Index length = length_of(row[i]);
    row[i] = span_of(start, 0);
    start += length;
  }
  for (Index i = 0; i < S.n; i++)
    EACH_NEIGHBOUR (S, i, j) col[start_of(row[j]) + length_of(row[j])] = i, row[j]++;
  return (Graph){S.n, row, col};
}

static void change_measures(Queues *q, Graph S, Index i, Index by) {
  EACH_NEIGHBOUR (S, i, j)
    if (q->measure[j] != NONE) enter(q, j, leave(q, j) + by);
}

void first_pass(const Mat *graph, uint8_t *is_coarse) {
  Ctx *c = graph->c;
  PHASE(c, "first pass");
  SCOPE(scope, c);
  const Index n = graph->rows;
  Graph S = {n, graph->csr.row, graph->csr.col};
  if (c->gpu)
    S = (Graph){n, scope_download(&scope, S.row, sizeof(Span) * n),
                scope_download(&scope, S.col, sizeof(Index) * graph->extent)};
  const Graph dependants = reverse(&scope, S, graph->entries);
  size_t measures = 1;
  for (Index i = 0; i < dependants.n; i++) measures = MAX(measures, 2 * (size_t)length_of(dependants.row[i]) + 1);
  Queues q = {HOST_TEMP(scope, Index, n), HOST_TEMP(scope, Index, n), HOST_TEMP(scope, Index, n),
              HOST_TEMP(scope, Index, measures), HOST_TEMP(scope, Index, measures)};
  uint8_t *chosen = HOST_TEMP(scope, uint8_t, n);
  if (!chosen || !dependants.row) return;
  memset(q.head, NONE, sizeof(Index) * measures);
  memset(q.tail, NONE, sizeof(Index) * measures);
  for (Index i = 0; i < n; i++) {
    q.measure[i] = NONE;
    if (length_of(S.row[i])) enter(&q, i, length_of(dependants.row[i]));
  }
  while (q.top > 0) {
    Index i = q.head[q.top];
    if (i == NONE) {
      q.top--;
      continue;
    }
    leave(&q, i);
    chosen[i] = true;
    for (Index k = 0; k < length_of(S.row[i]); k++) chosen[i] &= !is_ghost(n, S.col[start_of(S.row[i]) + k]);
    EACH_NEIGHBOUR (dependants, i, j)
      if (q.measure[j] != NONE) leave(&q, j), change_measures(&q, S, j, 1);
    change_measures(&q, S, i, -1);
  }
  mem_copy(c, is_coarse, chosen, n);
}
