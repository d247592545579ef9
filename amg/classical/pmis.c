/* PMIS: points that many depend on become coarse first, and those that depend on them become fine. */
#include "amg/classical/classical.h"
#include "core/kernel.h"
#include "core/primitives.h"

/* A point's key is its priority until it is decided. Equal keys go by global index. */
#define FINE 0U
#define COARSE UINT32_MAX
enum { HASH_BITS = 20, MOST_DEPENDANTS = 4000 };

INLINE bool is_open(uint32_t key) { return key != FINE && key != COARSE; }

TEAM_KERNEL(count_dependants, Csr S; Index *count;) {
  EACH_ENTRY (t, p, a.S.row[i]) atomic_add_index(&a.count[a.S.col[p]], 1);
}

KERNEL(make_keys, Csr S; Index *dependants; Global first; bool keep_isolated; const uint8_t *chosen; uint32_t *key;) {
  Index dependants = a.dependants[i];
  bool idle = !a.keep_isolated && (!dependants || !length_of(a.S.row[i]));
  uint32_t priority = (uint32_t)(MIN(dependants, MOST_DEPENDANTS) + 1) << HASH_BITS |
                      (uint32_t)(hash64(a.first + i + 1) >> (64 - HASH_BITS));
  a.key[i] = idle ? FINE : a.chosen && a.chosen[i] ? COARSE : priority;
  a.dependants[i] = 0;
}

typedef struct {
  Csr S;
  const Index *list; /* the points that may still be open; NULL for all */
  uint32_t *key;
  Index *beaten;
} Round;

INLINE Index point_at(Round r, Offset item) { return r.list ? r.list[item] : (Index)item; }

/* Of two open points that a connection joins, in either direction, the lower one is beaten. */
TEAM_KERNEL(contest, Round r;) {
  const Index point = point_at(a.r, i);
  const uint32_t key = a.r.key[point];
  if (!is_open(key)) return;
  bool beaten = false;
  EACH_ENTRY (t, p, a.r.S.row[point]) {
    Index j = a.r.S.col[p];
    uint32_t other = a.r.key[j];
    if (!is_open(other) || j == point) continue;
    if (other > key || (other == key && j > point))
      beaten = true;
    else if (!a.r.beaten[j])
      a.r.beaten[j] = 1;
  }
  if (beaten) a.r.beaten[point] = 1;
}

KERNEL(crown, Round r;) {
  const Index point = point_at(a.r, i);
  if (!is_open(a.r.key[point])) return;
  if (!a.r.beaten[point]) a.r.key[point] = COARSE;
  a.r.beaten[point] = 0;
}

TEAM_KERNEL(demote, Round r; uint8_t *still_open;) {
  const Index point = point_at(a.r, i);
  bool open = is_open(a.r.key[point]), served = false;
  if (open)
    EACH_ENTRY (t, p, a.r.S.row[point]) served |= a.r.key[a.r.S.col[p]] == COARSE;
  served = team_any(t, served);
  if (t.lane) return;
  if (served) a.r.key[point] = FINE;
  a.still_open[i] = open && !served;
}

KERNEL(read_keys, const uint32_t *key; uint8_t *is_coarse;) { a.is_coarse[i] = a.key[i] == COARSE; }

#if HOST_PASS

static void demote_dependants(const Mat *S, Round round, Index count, uint8_t *still_open) {
  int width = team_width(S->entries / 2 / MAX(S->rows, 1) * count, count);
  halo_exchange(S->halo, round.key, sizeof *round.key);
  LAUNCH_TEAMS(S->c, demote, count, width, round, still_open);
  halo_exchange(S->halo, round.key, sizeof *round.key);
}

static void play_round(const Mat *S, Round round, Index count, uint8_t *still_open) {
  Ctx *c = S->c;
  const Numbering at = S->halo->numbering;
  LAUNCH_TEAMS(c, contest, count, team_width(S->entries / 2 / MAX(S->rows, 1) * count, count), round);
  halo_add_to_owners(S->halo, round.beaten);
  mem_fill(c, round.beaten - at.lower, 0, sizeof(Index) * at.lower);
  mem_fill(c, round.beaten + at.n, 0, sizeof(Index) * at.upper);
  LAUNCH(c, crown, count, round);
  demote_dependants(S, round, count, still_open);
}

int select_coarse(const Mat *S, Selector selector, bool keep_isolated, uint8_t *is_coarse) {
  Ctx *c = S->c;
  PHASE(c, "coarse points");
  phase_bytes(c, 4. * (double)S->entries + 13. * S->rows);
  SCOPE(scope, c);
  Round round = {S->csr, NULL, GHOSTED(scope, S->halo, uint32_t), GHOSTED_ZEROS(scope, S->halo, Index)};
  Index *lists[] = {TEMP(scope, Index, S->rows), TEMP(scope, Index, S->rows)}, count = S->rows;
  uint8_t *still_open = TEMP(scope, uint8_t, S->rows);
  if (selector == HMIS) first_pass(S, is_coarse);
  if (agree(c)) return c->error.code;
  LAUNCH_TEAMS(c, count_dependants, S->rows, mat_team(S), S->csr, round.beaten);
  halo_add_to_owners(S->halo, round.beaten);
  LAUNCH(c, make_keys, S->rows, S->csr, round.beaten, S->space->first, keep_isolated,
         selector == HMIS ? is_coarse : NULL, round.key);
  mem_fill(c, round.beaten - S->halo->numbering.lower, 0, sizeof(Index) * S->halo->numbering.lower);
  mem_fill(c, round.beaten + S->rows, 0, sizeof(Index) * S->halo->numbering.upper);
  if (selector == HMIS)
    demote_dependants(S, round, count, still_open);
  else
    halo_exchange(S->halo, round.key, sizeof *round.key);

  for (int64_t open = S->space->total, turn = 0; open; turn ^= 1) {
    /* Waiting for the count costs a GPU more than a round over few points does. */
    for (int rounds = !c->gpu || open > 1000000 ? 1 : 3; rounds; rounds--) play_round(S, round, count, still_open);
    count = select_flagged(c, round.list, still_open, count, lists[turn]);
    round.list = lists[turn];
    open = sum_over_ranks(c, count);
  }
  LAUNCH(c, read_keys, S->rows, round.key, is_coarse);
  return agree(c);
}

#endif
