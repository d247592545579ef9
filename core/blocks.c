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
Mat *mat_separate_unknowns(const Mat *A) { return unblocked(A->c, A, true); }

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
