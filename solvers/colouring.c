#include "solvers/colouring.h"

#include "core/kernel.h"
#include "core/primitives.h"

enum { NO_COLOUR = -1, WINDOW = 64 };

INLINE uint64_t precedence(Numbering numbering, Index j) { return hash64((uint64_t)to_global(numbering, j) + 1); }

/* A node waits for the neighbours that precede it, and then takes the lowest colour that none of them has. It does not
 * matter in which round it sees theirs. */
TEAM_KERNEL(take_colours, Csr G; Numbering numbering; const Index *list; Index *colour; uint8_t *waiting;) {
  const Index node = a.list ? a.list[i] : i;
  const uint64_t own = precedence(a.numbering, node);
  const volatile Index *colour = a.colour;
  bool waits = false, open = colour[node] == NO_COLOUR;
  for (Index base = 0; any_team(t, open); base += WINDOW) {
    uint64_t taken = 0;
    EACH_ENTRY (t, p, open ? a.G.row[node] : 0) {
      if (precedence(a.numbering, a.G.col[p]) <= own) continue;
      const Index other = colour[a.G.col[p]];
      if ((waits = other == NO_COLOUR)) break;
      if (other >= base && other < base + WINDOW) taken |= 1ULL << (other - base);
    }
    waits = team_any(t, waits), taken = team_union(t, taken);
    if (open && !waits && ~taken && !t.lane) a.colour[node] = base + trailing_ones(taken);
    open &= !waits && !~taken;
  }
  if (!t.lane) a.waiting[i] = waits;
}

TALLY_KERNEL(count_colours, 0, 1, const Index *colour;) { tally[0] = MAX(tally[0], (uint64_t)a.colour[i] + 1); }

#if HOST_PASS

/* Collective. The pattern of A and its transpose together. */
static Mat *undirected(Mat *A) {
  if (A->symmetric) return mat_retain(A);
  Mat pattern = *A;
  pattern.block = PATTERN;
  return mat_plus_transpose(A->c, &pattern);
}

int colour_nodes(Mat *A, Index *colour) {
  Ctx *c = A->c;
  PHASE(c, "colouring");
  SCOPE(scope, c);
  HELD Mat *G = undirected(A);
  if (!G) return 0;
  const Numbering at = G->halo->numbering;
  Index *found = GHOSTED(scope, G->halo, Index), *lists[] = {TEMP(scope, Index, at.n), TEMP(scope, Index, at.n)};
  uint8_t *waiting = TEMP(scope, uint8_t, at.n);
  uint64_t *tally = TEMP_ZEROS(scope, uint64_t, 1);
  if (agree(c)) return 0;
  mem_fill(c, found - at.lower, 0xff, sizeof *found * (at.n + G->halo->ghosts));
  const Index *list = NULL;
  for (int64_t open = G->space->total, count = at.n, turn = 0; open; turn ^= 1) {
    /* Waiting for the count costs a GPU more than a few rounds do. */
    for (int rounds = c->gpu ? 6 : 1; rounds; rounds--) {
      LAUNCH_TEAMS(c, take_colours, count, team_width(G->entries / MAX(at.n, 1) * count, (Index)count), G->csr, at,
                   list, found, waiting);
      halo_exchange(G->halo, found, sizeof *found);
    }
    count = select_flagged(c, list, waiting, (Index)count, lists[turn]);
    list = lists[turn];
    open = sum_over_ranks(c, count);
  }
  mem_copy(c, colour, found, sizeof *colour * at.n);
  halo_exchange(A->halo, colour, sizeof *colour);
  LAUNCH_TALLY(c, count_colours, at.n, 1, tally, found);
  int64_t colours;
  tally_over_ranks(c, tally, 0, 1, &colours);
  return (int)colours;
}

#endif
