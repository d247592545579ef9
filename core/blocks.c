/* Between blocks and scalar entries. */
#include "core/blocks.h"

#include "core/row_builder.h"

/* With `like_only`, a block gives a row just the entry that joins like unknowns. */
TEAM_KERNEL(unblock, Csr from, to; Shape block; bool like_only;) {
  const Span blocks = a.from.row[i / a.block.rows];
  const Index within = i % a.block.rows, run = a.like_only ? 1 : a.block.cols, length = length_of(blocks) * run;
  const Offset first = start_of(blocks) * a.block.rows * run + (Offset)within * length;
  if (!t.lane) a.to.row[i] = span_of(first, length);
  EACH_LANE (t, k, length) {
    Offset p = start_of(blocks) + (a.like_only ? k : k / run);
    int e = a.like_only ? within : k % run;
    a.to.col[first + k] = a.from.col[p] * a.block.cols + e;
    a.to.val[first + k] = block_row(a.from, a.block, p, within)[e];
  }
}

typedef struct {
  Csr A;
  Numbering unknowns, nodes;
  int size;
} Interleaved;

INLINE Index node_of_column(Interleaved from, Index j, int *within) {
  if (!is_ghost(from.unknowns.n, j)) return *within = j % from.size, j / from.size;
  Global g = to_global(from.unknowns, j);
  return *within = (int)(g % from.size), to_local(from.nodes, g / from.size);
}

/* A node's rows mostly have the same columns, and those that repeat the first row's are passed over. */
ROW_BUILDER(join_node_rows, Interleaved from;) {
  const Span *rows = a.from.A.row + (Offset)i * a.from.size;
  const Index *model = a.from.A.col + start_of(rows[0]);
  for (int r = 0, within; r < a.from.size; r++)
    EACH_LANE (t, k, length_of(rows[r])) {
      Index j = a.from.A.col[start_of(rows[r]) + k];
      if (r && k < length_of(rows[0]) && model[k] == j) continue;
      Index node = node_of_column(a.from, j, &within);
      if (r || !within || !k || model[k - 1] != j - 1 || is_ghost(a.from.unknowns.n, j)) row_mark(t, row, node);
    }
}

TEAM_KERNEL(fill_blocks, Interleaved from; Csr to;) {
  const int size = a.from.size;
  const Span span = a.from.A.row[i], blocks = a.to.row[i / size];
  const bool full = length_of(span) == length_of(blocks) * size;
  EACH_LANE (t, k, length_of(span)) {
    int e = k % size;
    Offset p = full ? start_of(blocks) + k / size
                    : find_entry(a.to.col, blocks, node_of_column(a.from, a.from.A.col[start_of(span) + k], &e));
    a.to.val[(p * size + i % size) * size + e] = a.from.A.val[start_of(span) + k];
  }
}

INLINE bool is_like(Numbering numbering, int size, Index i, Index j) {
  return (to_global(numbering, j) - numbering.first - i) % size == 0;
}

TALLY_KERNEL(keep_like_entries, 1, 0, Csr from, to; Numbering numbering; int size;) {
  const Span span = a.from.row[i];
  Index count = 0;
  EACH_BATCH (t, k, length_of(span)) {
    const Offset p = start_of(span) + k;
    const bool like = k < length_of(span) && is_like(a.numbering, a.size, i, a.from.col[p]);
    const Offset q = start_of(span) + team_append(t, like, &count);
    if (like) a.to.col[q] = a.from.col[p], a.to.val[q] = a.from.val[p];
  }
  if (!t.lane) a.to.row[i] = span_of(start_of(span), count), tally[0] += count;
}

/* Counts the rows that are made of whole nodes, and whose like entries sum to zero. Each row is judged alone. */
TALLY_KERNEL(count_nodal_rows, 1, 0, Csr A; Numbering numbering; const double *l1; int size;) {
  const Span span = a.A.row[i] * (length_of(a.A.row[i]) % a.size == 0);
  FixedSum sum = fixed_start(a.l1[i], 1);
  bool ragged = !length_of(span);
  EACH_LANE (t, k, length_of(span)) {
    const Index j = a.A.col[start_of(span) + k];
    ragged |= to_global(a.numbering, j) % a.size != k % a.size;
    if (is_like(a.numbering, a.size, i, j)) fixed_add(&sum, a.A.val[start_of(span) + k]);
  }
  const bool balanced = fabs(fixed_total(t, sum)) <= 1e-3 * a.l1[i];
  tally[0] += !team_any(t, ragged) && balanced && !t.lane;
}

#if HOST_PASS

/* The ghosts of `halo`, each split into `split` or merged with its neighbours by `merge`, as a halo of `space`. */
static Halo *rescaled_halo(Space *space, const Halo *halo, int split, int merge) {
  SCOPE(scope, halo->c);
  Offset count = (Offset)halo->ghosts * split;
  Global *ghosts = HOST_TEMP(scope, Global, count);
  for (Offset k = 0; ghosts && k < count; k++)
    ghosts[k] = halo->host_numbering.ghost[k / split] * split / merge + k % split;
  return ghosts && space ? halo_create(space, ghosts, count) : NULL;
}

static Mat *unblocked(Ctx *c, const Mat *A, bool like_only) {
  if (agree(c) || !A) return NULL;
  PHASE(c, "scalar copy");
  const Shape block = A->block;
  const int run = like_only ? 1 : block.cols;
  if ((Offset)A->longest * run > MAX_ROW_LENGTH) fail(c, CAIRN_ERROR_LIMIT, "a row has 2^28 entries or more");
  Space *rows = space_create(c, (Global)A->rows * block.rows),
        *columns = space_create(c, (Global)A->halo->space->n * block.cols);
  Halo *halo = rescaled_halo(columns, A->halo, block.cols, 1);
  HELD Mat *scalar = halo ? mat_create(rows, halo, SCALAR, A->extent * block.rows * run) : NULL;
  if (scalar) {
    scalar->entries = A->entries * block.rows * run, scalar->longest = A->longest * run;
    scalar->symmetric = A->symmetric, scalar->unknowns_per_node = like_only ? 1 : block.rows;
    LAUNCH_TEAMS(c, unblock, scalar->rows, mat_team(scalar), A->csr, scalar->csr, block, like_only);
    phase_bytes(c, mat_bytes(A) + mat_bytes(scalar));
  }
  halo_connect(c, halo, HALO_ITEM_BYTES);
  halo_release(halo);
  space_release(columns);
  space_release(rows);
  if (!failed(c) && scalar && A->facts.l1) mat_describe(scalar);
  return mat_if_sound(c, scalar);
}

Mat *mat_unblocked(Ctx *c, Mat *A) { return A && is_scalar(A->block) ? mat_if_sound(c, A) : unblocked(c, A, false); }

Mat *mat_separate_unknowns(const Mat *A, int interleaved) {
  Ctx *c = A->c;
  if (!is_scalar(A->block)) return unblocked(c, A, true);
  HELD Mat *like = mat_create(A->space, A->halo, SCALAR, A->extent);
  if (agree(c) || !like) return NULL;
  like->longest = A->longest, like->symmetric = A->symmetric;
  SCOPE(scope, c);
  uint64_t *tally = TEMP_ZEROS(scope, uint64_t, 1);
  LAUNCH_TALLY(c, keep_like_entries, A->rows, mat_team(A), tally, A->csr, like->csr, A->halo->numbering, interleaved);
  like->entries = mem_read_integer(c, (int64_t *)tally);
  mat_describe(like);
  return mat_if_sound(c, like);
}

int mat_find_interleaving(const Mat *A) {
  enum { LARGEST_SOUGHT = 6 };
  for (int size = LARGEST_SOUGHT; size > 1; size--) {
    if (A->space->total % size) continue;
    SCOPE(scope, A->c);
    uint64_t *tally = TEMP_ZEROS(scope, uint64_t, 1);
    int64_t nodal;
    LAUNCH_TALLY(A->c, count_nodal_rows, A->rows, mat_team(A), tally, A->csr, A->halo->numbering, A->facts.l1, size);
    if (!tally_over_ranks(A->c, tally, 1, 0, &nodal) && 3 * nodal > 2 * A->space->total) return size;
  }
  return 1;
}

Mat *mat_blocked(Ctx *c, const Mat *A, int size) {
  if (agree(c)) return NULL;
  PHASE(c, "blocks");
  Space *nodes = space_create(c, A->rows / size);
  Halo *halo = rescaled_halo(nodes, A->halo, 1, size);
  HELD Mat *blocks = NULL;
  if (halo) {
    const Interleaved from = {A->csr, A->halo->numbering, halo->numbering, size};
    Recipe recipe = {nodes, halo, .sorted = true, .natural_width = 2 * mat_team(A), .pattern = true};
    HELD Mat *pattern = BUILD_ROWS(join_node_rows, &recipe, from);
    blocks = mat_with_pattern(c, pattern, (Shape){size, size});
    if (blocks && blocks->entries * size * size > A->entries)
      mem_fill(c, blocks->csr.val, 0, sizeof(double) * blocks->entries * size * size);
    if (blocks) LAUNCH_TEAMS(c, fill_blocks, A->rows, team_width(2 * A->entries, A->rows), from, blocks->csr);
    if (blocks) phase_bytes(c, mat_bytes(A) + mat_bytes(blocks));
  }
  halo_connect(c, halo, sizeof(double) * size);
  halo_release(halo);
  space_release(nodes);
  if (!failed(c) && blocks) blocks->symmetric = A->symmetric, blocks->unknowns_per_node = size, mat_describe(blocks);
  return mat_if_sound(c, blocks);
}

#endif
