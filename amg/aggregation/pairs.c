/* Plain aggregation: nodes are matched in pairs, and the pairs again, as often as asked. */
#include "amg/aggregation/aggregation.h"
#include "core/kernel.h"

KERNEL(pick_component, const double *blocks; int size, component; double *to;) {
  a.to[i] = a.blocks[i * a.size + a.component];
}

KERNEL(read_diagonal, Csr A; double *diagonal, *slack;) {
  const Offset p = find_entry(a.A.col, a.A.row[i], (Index)i);
  double sum = 0;
  EACH_ENTRY (team_of(1), q, a.slack ? a.A.row[i] : 0) sum += a.A.val[q];
  a.diagonal[i] = p < 0 ? 0 : a.A.val[p];
  if (a.slack) a.slack[i] = a.diagonal[i] * sum > 0 ? sum : 0;
}

INLINE double in_series(double one, double other) { return one == 0 || other == 0 ? 0 : one * (other / (one + other)); }

/* One side of each edge's weight; for a symmetric matrix, both. With `slack`, one over the quality of the pair. */
TEAM_KERNEL(weigh_edges, Csr G; const double *diagonal, *slack; bool signed_formula, symmetric;) {
  EACH_ENTRY (t, p, a.G.row[i]) {
    const Index j = a.G.col[p];
    const double own = a.diagonal[i], other = a.diagonal[j], value = a.G.val[p];
    const double weight = a.slack            ? (in_series(a.slack[i], a.slack[j]) - value) / in_series(own, other)
                          : a.signed_formula ? -value / own - (a.symmetric ? value / other : 0)
                                             : fabs(value) / MAX(fabs(own), fabs(other));
    a.G.val[p] = j == i || value == 0 || exponent_of(weight) > 1023 ? 0 : weight;
  }
}

TEAM_KERNEL(find_heaviest, Csr G; double *heaviest;) {
  double heaviest = 0;
  EACH_ENTRY (t, p, a.G.row[i]) heaviest = MAX(heaviest, a.G.val[p]);
  a.heaviest[i] = team_max(t, heaviest);
}

TEAM_KERNEL(drop_light_edges, Csr G; const double *heaviest; double share;) {
  EACH_ENTRY (t, p, a.G.row[i])
    if (a.G.val[p] < a.share * sqrt(a.heaviest[i] * a.heaviest[a.G.col[p]])) a.G.val[p] = 0;
}

/* An offer is a weight to a few bits above a hash of the edge. Weights that fell steadily across a mesh would let only
 * one pair form in a round. */
enum { EDGE_BITS = 50 };
#define EDGE_MASK ((1ULL << EDGE_BITS) - 1)
#define NO_PARTNER INT32_MIN

INLINE uint64_t offer_of(Numbering numbering, Index i, Index j, double weight) {
  const uint64_t g = numbering.first + i, h = to_global(numbering, j);
  const uint64_t edge = hash64(hash64(MIN(g, h) + 1) + MAX(g, h));
  return (bits_of(1.1 * weight) & ~EDGE_MASK) | (edge & EDGE_MASK) | 1; /* 1.1 keeps round weights off the steps */
}

typedef struct {
  Csr G;
  Numbering numbering;
  uint64_t *offer; /* ghosted, as is `paired` */
  Index *paired, *partner;
} Matching;

/* A free node picks its best neighbour among the free ones or, at the end, among the paired ones. A pair far weaker
 * than its best edge is worse than none. */
TEAM_KERNEL(make_offers, Matching m; bool to_paired;) {
  const Span span = a.m.paired[i] ? 0 : a.m.G.row[i];
  uint64_t best = 0;
  Index chosen = NO_PARTNER;
  double strongest = 0;
  EACH_ENTRY (t, p, span) {
    const Index j = a.m.G.col[p];
    const double weight = j == i ? 0 : a.m.G.val[p];
    strongest = MAX(strongest, weight);
    const uint64_t offer = weight > 0 && a.m.paired[j] == a.to_paired ? offer_of(a.m.numbering, i, j, weight) : 0;
    if (offer > best) best = offer, chosen = j;
  }
  const uint64_t top = team_max_integer(t, best);
  strongest = team_max(t, strongest);
  const bool worthy = top && (a.to_paired || real_of(top) >= 0.25 * strongest);
  if (!t.lane) a.m.offer[i] = worthy ? top & EDGE_MASK : 0;
  if (!a.m.paired[i] && (worthy ? best == top : !t.lane)) a.m.partner[i] = worthy ? chosen : NO_PARTNER;
}

/* Counts the nodes that were turned down. */
TALLY_KERNEL(accept_offers, 1, 0, Matching m;) {
  if (a.m.offer[i] && a.m.offer[a.m.partner[i]] == a.m.offer[i]) a.m.paired[i] = 1;
  tally[0] += a.m.offer[i] && !a.m.paired[i];
}

TEAM_KERNEL(mark_leaders, Matching m; bool merge, keep_isolated; uint8_t *leads;) {
  bool joined = a.keep_isolated;
  if (!a.m.paired[i])
    EACH_ENTRY (t, p, a.m.G.row[i]) joined |= a.m.G.col[p] != i && a.m.G.val[p] != 0;
  joined = team_any(t, joined);
  if (t.lane) return;
  if (!a.m.paired[i] && !a.merge) a.m.partner[i] = NO_PARTNER;
  a.leads[i] = a.m.paired[i] ? a.m.partner[i] > i : joined && a.m.partner[i] == NO_PARTNER;
}

KERNEL(follow_partners, Matching m; Index paired; Global *name;) {
  if (a.m.paired[i] == a.paired && a.name[i] == UNNAMED && a.m.partner[i] != NO_PARTNER)
    a.name[i] = a.name[a.m.partner[i]];
}

/* Ones, whose sums cannot cancel. */
TEAM_KERNEL(keep_pattern, Csr G;) {
  EACH_ENTRY (t, p, a.G.row[i]) a.G.val[p] = a.G.val[p] != 0;
}

KERNEL(fill_identities, int size; double *val;) { a.val[i] = i % ((Offset)a.size * a.size) % (a.size + 1) == 0; }

#if HOST_PASS

/* Collective. */
static void filter(const Mat *G, double share) {
  SCOPE(scope, G->c);
  double *heaviest = GHOSTED(scope, G->halo, double);
  LAUNCH_TEAMS(G->c, find_heaviest, G->rows, mat_team(G), G->csr, heaviest);
  halo_exchange(G->halo, heaviest, sizeof *heaviest);
  LAUNCH_TEAMS(G->c, drop_light_edges, G->rows, mat_team(G), G->csr, heaviest, share);
}

/* Collective. A symmetric graph. */
static Mat *edge_weights(const Coarsening *how, const Mat *N) {
  Ctx *c = N->c;
  SCOPE(scope, c);
  const bool multi = how->selector == MULTI_PAIRWISE;
  double *diagonal = GHOSTED(scope, N->halo, double),
         *slack = multi && how->notay_weights ? GHOSTED(scope, N->halo, double) : NULL;
  HELD Mat *sides = mat_copy(c, N);
  if (agree(c) || !sides) return NULL;
  LAUNCH(c, read_diagonal, N->rows, N->csr, diagonal, slack);
  halo_exchange(N->halo, diagonal, sizeof *diagonal);
  if (slack) halo_exchange(N->halo, slack, sizeof *slack);
  LAUNCH_TEAMS(c, weigh_edges, N->rows, mat_team(N), sides->csr, diagonal, slack, how->weight_formula, N->symmetric);
  Mat *G = N->symmetric ? mat_retain(sides) : mat_plus_transpose(c, sides);
  if (G && multi && how->filter_weights) filter(G, how->filter_weights_alpha);
  return G;
}

/* Collective. The indicator matrix of one matching. */
static Mat *match(const Coarsening *how, const Mat *G, bool keep_isolated) {
  Ctx *c = G->c;
  PHASE(c, "matching");
  SCOPE(scope, c);
  const int64_t rounds = (int64_t)how->max_matching_iterations * how->handshaking_phases;
  uint64_t *tally = TEMP_ZEROS(scope, uint64_t, 1);
  const Matching m = {G->csr, G->halo->numbering, GHOSTED(scope, G->halo, uint64_t),
                      GHOSTED_ZEROS(scope, G->halo, Index), TEMP(scope, Index, G->rows)};
  if (agree(c)) return NULL;
  /* Rounding can leave the two sides of an edge unequal, and a few offers then go round for ever. */
  for (int64_t round = 0, left = G->space->total, before = INT64_MAX;
       round < rounds && left < before && (double)left > how->max_unassigned_percentage * (double)G->space->total;
       round++) {
    LAUNCH_TEAMS(c, make_offers, G->rows, round < 2 ? mat_team(G) : MAX(mat_team(G) / 4, 1), m, false);
    halo_exchange(G->halo, m.offer, sizeof *m.offer);
    if (round % 2) mem_fill(c, tally, 0, sizeof *tally);
    LAUNCH_TALLY(c, accept_offers, G->rows, 1, tally, m);
    halo_exchange(G->halo, m.paired, sizeof *m.paired);
    if (round % 2) before = round > 1 ? left : INT64_MAX, tally_over_ranks(c, tally, 1, 0, &left);
  }
  LAUNCH_TEAMS(c, make_offers, G->rows, mat_team(G), m, true);
  uint8_t *leads = TEMP(scope, uint8_t, G->rows);
  Global *name = GHOSTED(scope, G->halo, Global);
  Index *aggregate = GHOSTED(scope, G->halo, Index);
  LAUNCH_TEAMS(c, mark_leaders, G->rows, 1, m, how->merge_singletons, keep_isolated, leads);
  Space *coarse = name_coarse_points(c, G->halo, leads, name);
  if (!coarse) return NULL;
  for (Index paired = 1; paired >= 0; paired--) {
    LAUNCH(c, follow_partners, G->rows, m, paired, name);
    halo_exchange(G->halo, name, sizeof *name);
  }
  Halo *columns = index_coarse_points(coarse, G->halo, name, aggregate);
  HELD Mat *T = columns ? mat_of_aggregates(G->space, columns, SCALAR, aggregate) : NULL;
  if (T) LAUNCH(c, fill_identities, T->extent, 1, T->csr.val);
  mat_own_columns(c, T, coarse);
  halo_release(columns);
  space_release(coarse);
  return mat_if_sound(c, T);
}

/* One entry of each block. */
static Mat *component_of(const Coarsening *how, Mat *A) {
  Ctx *c = A->c;
  if (how->aggregation_edge_weight_component >= block_size(A))
    fail(c, CAIRN_ERROR_CONFIG, "aggregation_edge_weight_component is %d, but a block has %d entries",
         how->aggregation_edge_weight_component, block_size(A));
  if (is_scalar(A->block)) return mat_if_sound(c, A);
  Mat *N = mat_create(A->space, A->halo, SCALAR, A->extent);
  if (!N) return NULL;
  N->entries = A->entries, N->longest = A->longest;
  N->symmetric = A->symmetric && how->aggregation_edge_weight_component % (A->block.rows + 1) == 0;
  mem_copy(c, N->csr.row, A->csr.row, sizeof(Span) * A->rows);
  mem_copy(c, N->csr.col, A->csr.col, sizeof(Index) * A->extent);
  LAUNCH(c, pick_component, A->extent, A->csr.val, block_size(A), how->aggregation_edge_weight_component, N->csr.val);
  return N;
}

static int passes_of(const Coarsening *how) {
  return how->selector == MULTI_PAIRWISE ? how->aggregation_passes
         : how->selector == SIZE_8       ? 3
         : how->selector == SIZE_4       ? 2
                                         : 1;
}

/* Collective. The product of up to `passes` matchings, each of the pairs before it. Between them the graph G is
 * coarsened, or else the matrix that it came from, if that is given. */
static Mat *match_repeatedly(const Coarsening *how, Mat *G, Mat *matrix, int passes, bool keep_isolated) {
  Ctx *c = G->c;
  HELD Mat *N = mat_retain(matrix ? matrix : G), *last = match(how, G, keep_isolated), *P = mat_retain(last);
  for (int pass = 1; pass < passes && P && P->halo->space->total > 1 && last->halo->space->total < N->space->total;
       pass++) {
    HELD Mat *R = mat_transpose(c, last), *finer = N, *before = last, *so_far = P;
    N = mat_triple_product(c, R, finer, before);
    HELD Mat *graph = N && matrix ? edge_weights(how, N) : mat_retain(N);
    last = graph ? match(how, graph, true) : NULL;
    P = mat_multiply(c, so_far, last, true);
  }
  return mat_if_sound(c, P);
}

Mat *connected_pieces(Mat *A) {
  Ctx *c = A->c;
  const Coarsening how = {.max_matching_iterations = 4, .merge_singletons = 1, .handshaking_phases = 1};
  HELD Mat *G = mat_copy(c, A);
  if (agree(c) || !G) return NULL;
  G->symmetric = true;
  LAUNCH_TEAMS(c, keep_pattern, G->rows, mat_team(G), G->csr);
  return match_repeatedly(&how, G, NULL, INT32_MAX, true);
}

Mat *pairwise_prolongator(const Coarsening *how, Mat *A) {
  Ctx *c = A->c;
  PHASE(c, "aggregates");
  HELD Mat *N = component_of(how, A);
  if (agree(c) || !N) return NULL;
  HELD Mat *G = edge_weights(how, N);
  Mat *matrix = how->selector == MULTI_PAIRWISE && (how->full_ghost_level || how->notay_weights) ? N : NULL;
  HELD Mat *P = G ? match_repeatedly(how, G, matrix, passes_of(how), false) : NULL;
  if (!P || is_scalar(A->block)) return mat_if_sound(c, P);
  HELD Mat *blocks = mat_with_pattern(c, P, A->block);
  if (blocks) LAUNCH(c, fill_identities, blocks->extent * block_size(A), A->block.rows, blocks->csr.val);
  halo_connect(c, P->halo, column_bytes(A));
  return mat_if_sound(c, blocks);
}

#endif
