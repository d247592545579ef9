/* A distance-two independent set of roots, which the other points then join. */
#include "amg/aggregation/aggregation.h"
#include "core/kernel.h"
#include "core/primitives.h"

/* A point's key is its priority until it is decided. */
#define OUT 0U
#define ROOT UINT32_MAX

INLINE bool is_open(uint32_t key) { return key != OUT && key != ROOT; }

KERNEL(draw_keys, const Span *S; Global first; uint32_t *key;) {
  uint32_t priority = hash32((uint32_t)(a.first + i) + 1);
  a.key[i] = length_of(a.S[i]) ? MAX(OUT + 1, MIN(priority, ROOT - 1)) : OUT;
}

/* One hop: the largest value within a connection of each listed point. */
typedef struct {
  Csr S;
  const Index *list; /* NULL for all */
  const uint32_t *from;
  uint32_t *to;
  uint8_t *still_open;
} Hop;

/* The largest value, above the point that holds it. Without `search` that is the point's own. */
INLINE uint64_t largest_near(Team t, Hop hop, Index point, bool search) {
  uint64_t largest = (uint64_t)hop.from[point] << 32 | (uint32_t)point;
  if (search && hop.from[point] != ROOT)
    EACH_ENTRY (t, p, hop.S.row[point]) {
      const uint64_t other = (uint64_t)hop.from[hop.S.col[p]] << 32 | (uint32_t)hop.S.col[p];
      largest = MAX(largest, other);
    }
  return team_max_integer(t, largest);
}

/* Keys only ever leave, so a point need look round again only once the holder of its largest is out. */
TEAM_KERNEL(spread_keys, Hop hop; Index *holder; bool first_round;) {
  const Index point = a.hop.list ? a.hop.list[i] : i;
  uint32_t near = a.first_round ? OUT : a.hop.to[point];
  const bool open = a.first_round || is_open(near);
  if (open && !a.first_round) near = a.hop.from[a.holder[point]];
  const bool search = open && near == OUT;
  const uint64_t found = largest_near(t, a.hop, point, search);
  if (t.lane) return;
  if (search) near = (uint32_t)(found >> 32), a.holder[point] = (Index)(uint32_t)found;
  if (open) a.hop.to[point] = near;
  a.hop.still_open[i] = is_open(near);
}

TEAM_KERNEL(decide_roots, Hop hop;) {
  const Index point = a.hop.list ? a.hop.list[i] : i;
  uint32_t key = a.hop.to[point], largest = (uint32_t)(largest_near(t, a.hop, point, is_open(key)) >> 32);
  if (t.lane) return;
  if (is_open(key) && (largest == ROOT || largest == key)) a.hop.to[point] = key = largest == ROOT ? OUT : ROOT;
  a.hop.still_open[i] = is_open(key);
}

KERNEL(mark_roots, const uint32_t *key; uint8_t *is_root;) { a.is_root[i] = a.key[i] == ROOT; }

/* A point follows one of its neighbours that have a name, drawn by a hash: so, most likely, the commonest name. */
TEAM_KERNEL(follow_neighbour, Csr S; Numbering numbering; const Global *name; Global *followed;) {
  const uint32_t salt = hash32((uint32_t)(a.numbering.first + i));
  Global name = a.name[i];
  uint64_t best = 0;
  if (name == UNNAMED)
    EACH_ENTRY (t, p, a.S.row[i]) {
      Index j = a.S.col[p];
      uint64_t draw = (uint64_t)(((uint32_t)to_global(a.numbering, j) ^ salt) * 0x9e3779b1U | 1) << 32 |
                      (uint32_t)(j + a.numbering.lower);
      draw &= HOST_PASS || draw > best ? -(uint64_t)(a.name[j] != UNNAMED) : 0; /* a CPU would mispredict a test */
      best = MAX(best, draw);
    }
  best = team_max_integer(t, best);
  if (!t.lane) a.followed[i] = best ? a.name[(Index)(uint32_t)best - a.numbering.lower] : name;
}

KERNEL(place_points, const Index *aggregate; Csr T;) {
  const bool placed = a.aggregate[i] != NOT_COARSE;
  a.T.row[i] = span_of(i, placed), a.T.col[i] = placed ? a.aggregate[i] : 0;
}

#if HOST_PASS

Mat *mat_of_aggregates(Space *rows, Halo *columns, Shape block, const Index *aggregate) {
  Mat *T = mat_create(rows, columns, block, rows->n);
  if (!T) return NULL;
  T->entries = rows->n, T->longest = 1;
  LAUNCH(rows->c, place_points, rows->n, aggregate, T->csr);
  return T;
}

/* The points that a hop still has to visit. */
typedef struct {
  Hop hop;
  Index count, *lists[2];
} Stage;

static Stage start_stage(Scope *scope, const Mat *S, const uint32_t *from, uint32_t *to) {
  return (Stage){{S->csr, NULL, from, to, TEMP(*scope, uint8_t, S->rows)},
                 S->rows,
                 {TEMP(*scope, Index, S->rows), TEMP(*scope, Index, S->rows)}};
}

static void shrink(Ctx *c, Stage *stage) {
  Index *next = stage->lists[stage->hop.list == stage->lists[0]];
  stage->count = select_flagged(c, stage->hop.list, stage->hop.still_open, stage->count, next);
  stage->hop.list = next;
}

static void find_roots(const Mat *S, uint8_t *is_root) {
  Ctx *c = S->c;
  SCOPE(scope, c);
  uint32_t *key = GHOSTED(scope, S->halo, uint32_t), *near = GHOSTED(scope, S->halo, uint32_t);
  Stage spread = start_stage(&scope, S, key, near), decide = start_stage(&scope, S, near, key);
  Index *holder = TEMP(scope, Index, S->rows);
  const Offset mean_length = S->entries / MAX(S->rows, 1);
  LAUNCH(c, draw_keys, S->rows, S->csr.row, S->space->first, key);
  for (int64_t open = S->space->total, round = 0; open;) {
    /* A new root shows only in the next round, and waiting for a count costs a GPU more than a round over few points.
     */
    for (int rounds = c->gpu && open < 300000 ? 4 : 2; rounds; rounds--) {
      halo_exchange(S->halo, key, sizeof *key);
      LAUNCH_TEAMS(c, spread_keys, spread.count, team_width(mean_length * spread.count / 2, spread.count), spread.hop,
                   holder, !round++);
      halo_exchange(S->halo, near, sizeof *near);
      LAUNCH_TEAMS(c, decide_roots, decide.count, team_width(mean_length * decide.count / 2, decide.count), decide.hop);
    }
    shrink(c, &decide);
    open = sum_over_ranks(c, decide.count);
    if (open) shrink(c, &spread);
  }
  LAUNCH(c, mark_roots, S->rows, key, is_root);
}

Halo *aggregate_points(const Mat *S, Index *aggregate) {
  Ctx *c = S->c;
  PHASE(c, "aggregates");
  phase_bytes(c, 4. * (double)S->entries + 12. * S->rows);
  SCOPE(scope, c);
  uint8_t *is_root = TEMP(scope, uint8_t, S->rows);
  find_roots(S, is_root);
  Global *names[] = {GHOSTED(scope, S->halo, Global), GHOSTED(scope, S->halo, Global)};
  Space *coarse = name_coarse_points(c, S->halo, is_root, names[0]);
  if (!coarse) return NULL;
  for (int hop = 0; hop < 2; hop++) {
    LAUNCH_TEAMS(c, follow_neighbour, S->rows, mat_team(S), S->csr, S->halo->numbering, names[hop], names[!hop]);
    halo_exchange(S->halo, names[!hop], sizeof(Global));
  }
  Halo *columns = index_coarse_points(coarse, S->halo, names[0], aggregate);
  space_release(coarse);
  return columns;
}

#endif
