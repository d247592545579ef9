/* Moving rows and columns between ranks: ghost rows, transposes and new ranges. */
#include "core/kernel.h"
#include "core/matrix.h"
#include "core/primitives.h"

KERNEL(list_lengths, const Span *row; const Index *list; Index *length;) { a.length[i] = length_of(a.row[a.list[i]]); }

TEAM_KERNEL(pack_rows, Csr A; Numbering columns; int size; const Index *list; const Span *packed; Global *col; double *val;) {
  Span span = a.A.row[a.list[i]];
  EACH_LANE (t, k, length_of(span)) {
    a.col[start_of(a.packed[i]) + k] = to_global(a.columns, a.A.col[start_of(span) + k]);
    copy_block(a.val, start_of(a.packed[i]) + k, a.A.val, start_of(span) + k, a.size);
  }
}

/* With a `list`, row i goes to row list[i]. Entries are appended to what the row has, in any order. */
TEAM_KERNEL(append_rows, Csr from, to; int size; const Index *list; Numbering old_columns, new_columns;) {
  Span span = a.from.row[i], room = 0;
  if (!t.lane && a.list) room = atomic_add(&a.to.row[a.list[i]], length_of(span));
  if (!t.lane && !a.list) a.to.row[i] = (room = a.to.row[i]) + length_of(span);
  room = team_read(t, room, 0);
  EACH_LANE (t, k, length_of(span)) {
    Offset p = start_of(room) + length_of(room) + k, q = start_of(span) + k;
    const Index j = a.from.col[q];
    a.to.col[p] = is_ghost(a.old_columns.n, j) ? to_local(a.new_columns, to_global(a.old_columns, j)) : j;
    copy_block(a.to.val, p, a.from.val, q, a.size);
  }
}

KERNEL(add_lengths, const Span *row; const Index *list; Index *length;) {
  a.list ? atomic_add_index(&a.length[a.list[i]], length_of(a.row[i])) : (a.length[i] += length_of(a.row[i]));
}

TEAM_KERNEL(mark_columns, Csr A; uint8_t *used;) {
  EACH_ENTRY (t, p, a.A.row[i]) a.used[a.A.col[p]] = 1;
}

TEAM_KERNEL(renumber_columns, Csr A; Numbering old_columns, new_columns;) {
  EACH_ENTRY (t, p, a.A.row[i]) a.A.col[p] = to_local(a.new_columns, to_global(a.old_columns, a.A.col[p]));
}

TEAM_KERNEL(count_columns, Csr A; Index *count; bool alone;) {
  EACH_ENTRY (t, p, a.A.row[i]) a.alone ? a.count[a.A.col[p]]++ : atomic_add_index(&a.count[a.A.col[p]], 1);
}

TEAM_KERNEL(scatter_columns, Csr A, T; Shape block; bool alone;) {
  EACH_ENTRY (t, p, a.A.row[i]) {
    Span room = a.alone ? a.T.row[a.A.col[p]]++ : atomic_add(&a.T.row[a.A.col[p]], 1);
    Offset q = start_of(room) + length_of(room), size = a.block.rows * a.block.cols;
    a.T.col[q] = i;
    if (size == 1)
      a.T.val[q] = a.A.val[p];
    else
      for (int e = 0; e < a.block.cols; e++)
        for (int r = 0; r < a.block.rows; r++)
          a.T.val[q * size + e * a.block.rows + r] = block_row(a.A, a.block, p, r)[e];
  }
}

#if HOST_PASS

/* Rows with a numbering of their own. From other ranks, each entry has its own ghost. */
typedef struct {
  Index rows;
  Offset entries;
  Csr csr;
  Numbering columns;
  const Global *host_ghosts; /* the same list */
} Parcel;

/* Lays rows of these lengths end to end, and turns runs of rows into runs of entries. */
static Span *lay_out_message(Scope *scope, const Index *lengths, Peers rows, Peers *entries) {
  Span *row = HOST_TEMP(*scope, Span, rows.items);
  *entries = (Peers){HOST_TEMP(*scope, Peer, rows.count), rows.count, 0};
  for (int p = 0; p < rows.count && !failed(scope->c); p++) {
    Peer *peer = &entries->peers[p];
    *peer = (Peer){rows.peers[p].rank, entries->items, 0};
    for (Offset k = rows.peers[p].first; k < rows.peers[p].first + rows.peers[p].count; entries->items += lengths[k++])
      row[k] = span_of(entries->items, lengths[k]);
    peer->count = entries->items - peer->first;
  }
  if (entries->items >= INT32_MAX)
    fail(scope->c, CAIRN_ERROR_LIMIT, "rank %d would exchange 2^31 entries or more", scope->c->rank);
  return row;
}

static void *upload(Scope *scope, const void *array, size_t bytes) {
  void *copy = TEMP(*scope, char, bytes);
  mem_copy(scope->c, copy, array, bytes);
  return copy;
}

/* Collective. Sends the listed rows of A. What arrives lives in `keep`. */
static int send_rows(Scope *keep, const Mat *A, const Index *list, Peers to, Peers from, Parcel *parcel) {
  Ctx *c = keep->c;
  SCOPE(scope, c);
  int size = block_size(A);
  Index *lengths = TEMP(scope, Index, to.items), *lengths_in = HOST_TEMP(scope, Index, from.items);
  LAUNCH(c, list_lengths, to.items, A->csr.row, list, lengths);
  const Index *lengths_out = scope_download(&scope, lengths, sizeof *lengths * to.items);
  if (agree(c)) return c->error.code;
  comm_exchange(c, sizeof(Index), to, lengths_out, from, lengths_in);

  Peers out, in;
  const Span *rows_out = lay_out_message(&scope, lengths_out, to, &out),
             *rows_in = lay_out_message(&scope, lengths_in, from, &in);
  Global *col = TEMP(scope, Global, out.items), *col_in = HOST_TEMP(*keep, Global, in.items);
  double *val = TEMP(scope, double, out.items *size), *val_in = HOST_TEMP(scope, double, in.items *size);
  const Span *packed = upload(&scope, rows_out, sizeof(Span) * to.items);
  LAUNCH_TEAMS(c, pack_rows, to.items, mat_team(A), A->csr, A->halo->numbering, size, list, packed, col, val);
  const Global *col_out = scope_download(&scope, col, sizeof *col * out.items);
  const double *val_out = scope_download(&scope, val, sizeof *val * out.items * size);
  Index *positions = HOST_TEMP(scope, Index, in.items);
  if (agree(c)) return c->error.code;
  comm_exchange(c, sizeof(Global), out, col_out, in, col_in);
  comm_exchange(c, sizeof(double) * size, out, val_out, in, val_in);

  for (Index k = 0; k < in.items; k++) positions[k] = k;
  *parcel = (Parcel){(Index)from.items, in.items, .host_ghosts = col_in};
  parcel->csr =
      (Csr){upload(keep, rows_in, sizeof(Span) * from.items), upload(keep, positions, sizeof(Index) * in.items),
            upload(keep, val_in, sizeof(double) * in.items * size)};
  parcel->columns = (Numbering){.upper = (Index)in.items, .ghost = upload(keep, col_in, sizeof(Global) * in.items)};
  return 0;
}

/* The local indices of a halo's ghosts. */
static const Index *list_ghosts(Scope *scope, const Halo *halo) {
  Numbering at = halo->numbering;
  Index *list = HOST_TEMP(*scope, Index, halo->ghosts);
  for (Index k = 0; list && k < halo->ghosts; k++) list[k] = k - at.lower + (k < at.lower ? 0 : at.n);
  return upload(scope, list, sizeof *list * halo->ghosts);
}

/* A's own rows, in the numbering of `halo`, with each row of the parcel appended to the row that `list` names. */
static Mat *join_in(Halo *halo, const Mat *A, const Parcel *parcel, const Index *list, Index below, Index above) {
  Ctx *c = A->c;
  SCOPE(scope, c);
  Index *lengths = TEMP_ZEROS(scope, Index, (Offset)below + A->rows + above);
  if (failed(c)) return NULL;
  LAUNCH(c, add_lengths, A->rows, A->csr.row, NULL, lengths + below);
  LAUNCH(c, add_lengths, parcel->rows, parcel->csr.row, list, lengths + below);
  HELD Mat *joined = mat_create_for_lengths(A->space, halo, A->block, lengths + below, below, above);
  if (!joined) return NULL;
  int width = team_width(3 * A->entries, A->rows);
  LAUNCH_TEAMS(c, append_rows, A->rows, width, A->csr, joined->csr, block_size(A), NULL, A->halo->numbering,
               halo->numbering);
  LAUNCH_TEAMS(c, append_rows, parcel->rows, width, parcel->csr, joined->csr, block_size(A), list, parcel->columns,
               halo->numbering);
  return mat_if_sound(c, joined);
}

Mat *mat_append_rows(Ctx *c, const Mat *A, const Mat *rows, const Index *list) {
  return failed(c)
             ? NULL
             : join_in(A->halo, A, &(Parcel){rows->rows, rows->entries, rows->csr, A->halo->numbering}, list, 0, 0);
}

/* The same for a parcel from other ranks, which may bring new ghosts. */
static Mat *join_rows(Ctx *c, const Mat *A, const Parcel *parcel, const Index *list, Index below, Index above) {
  SCOPE(scope, c);
  const Offset brought = parcel->columns.lower + parcel->columns.upper, count = A->halo->ghosts + brought;
  Global *columns = HOST_TEMP(scope, Global, count);
  if (!columns) return NULL;
  for (Offset k = 0; k < count; k++)
    columns[k] = k < brought ? parcel->host_ghosts[k] : A->halo->host_numbering.ghost[k - brought];
  Halo *halo = halo_create(A->halo->space, columns, count);
  Mat *joined = join_in(halo, A, parcel, list, below, above);
  halo_release(halo);
  return joined;
}

Mat *mat_fetch_rows(Ctx *c, Mat *B, const Halo *halo) {
  if (agree(c) || c->size == 1) return mat_if_sound(c, B);
  PHASE(c, "fetch rows");
  SCOPE(scope, c);
  Parcel parcel = {0};
  send_rows(&scope, B, halo->shared_rows, halo->readers, halo->owners, &parcel);
  HELD Mat *all = join_rows(c, B, &parcel, list_ghosts(&scope, halo), halo->numbering.lower, halo->numbering.upper);
  agree(c);
  return mat_if_sound(c, all);
}

int mat_own_columns(Ctx *c, Mat *A, Space *owners) {
  if (agree(c) || !A || c->size == 1) return c->error.code;
  SCOPE(scope, c);
  const Numbering old = A->halo->host_numbering;
  Index all = old.n + A->halo->ghosts;
  uint8_t *marks = TEMP_ZEROS(scope, uint8_t, all);
  if (marks) LAUNCH_TEAMS(c, mark_columns, A->rows, mat_team(A), A->csr, marks + old.lower);
  const uint8_t *used = scope_download(&scope, marks, all);
  bool same_range = owners->first == old.first && owners->n == old.n;
  Global *columns = HOST_TEMP(scope, Global, same_range ? A->halo->ghosts : all);
  Offset count = 0;
  for (Index j = -old.lower; columns && j < old.n + old.upper; j++)
    if (used[j + old.lower] && (!same_range || is_ghost(old.n, j))) columns[count++] = to_global(old, j);
  Halo *halo = halo_create(owners, columns, count);
  if (halo) {
    if (!same_range || halo->ghosts != A->halo->ghosts)
      LAUNCH_TEAMS(c, renumber_columns, A->rows, mat_team(A), A->csr, A->halo->numbering, halo->numbering);
    halo_release(A->halo);
    A->halo = halo;
  }
  return halo_connect(c, halo, column_bytes(A));
}

/* Unsorted, and with a ghost row for each of A's ghost columns. */
static Mat *transpose_locally(Ctx *c, const Mat *A) {
  SCOPE(scope, c);
  const Numbering at = A->halo->numbering;
  const bool alone = !c->gpu && c->threads == 1; /* and so needs no atomics */
  Index *count = GHOSTED_ZEROS(scope, A->halo, Index);
  LAUNCH_TEAMS(c, count_columns, A->rows, team_width(3 * A->entries, A->rows), A->csr, count, alone);
  Halo *columns = halo_create(A->space, NULL, 0);
  Mat *T =
      mat_create_for_lengths(A->halo->space, columns, (Shape){A->block.cols, A->block.rows}, count, at.lower, at.upper);
  halo_release(columns);
  if (T)
    LAUNCH_TEAMS(c, scatter_columns, A->rows, team_width(3 * A->entries, A->rows), A->csr, T->csr, A->block, alone);
  return T;
}

Mat *mat_transpose(Ctx *c, const Mat *A) {
  if (agree(c)) return NULL;
  PHASE(c, "transpose");
  phase_bytes(c, 2 * mat_bytes(A));
  HELD Mat *unsorted = transpose_locally(c, A);
  if (agree(c) || !unsorted) return NULL;
  if (c->size > 1) {
    SCOPE(scope, c);
    HELD Mat *local = unsorted;
    Parcel parcel = {0};
    send_rows(&scope, local, list_ghosts(&scope, A->halo), A->halo->owners, A->halo->readers, &parcel);
    unsorted = join_rows(c, local, &parcel, A->halo->shared_rows, 0, 0);
  }
  HELD Mat *T = mat_sorted(c, unsorted);
  halo_connect(c, T ? T->halo : NULL, sizeof(double) * MAX(A->block.rows, 1));
  return mat_if_sound(c, T);
}

Mat *mat_plus_transpose(Ctx *c, const Mat *A) {
  HELD Mat *T = mat_transpose(c, A);
  if (!T) return NULL;
  SCOPE(scope, c);
  const Parcel parcel = {T->rows, T->entries, T->csr, T->halo->numbering, T->halo->host_numbering.ghost};
  HELD Mat *both = join_rows(c, A, &parcel, count_up(&scope, T->rows), 0, 0), *sum = mat_sorted(c, both);
  if (sum) mat_merge_repeats(sum);
  halo_connect(c, sum ? sum->halo : NULL, column_bytes(A));
  return mat_if_sound(c, sum);
}

Halo *halo_of_move(Ctx *c, Space *from, const Space *to) {
  SCOPE(scope, c);
  Global *rows = HOST_TEMP(scope, Global, to->n);
  for (Index i = 0; rows && i < to->n; i++) rows[i] = to->first + i;
  Halo *halo = halo_create(from, rows, to->n);
  if (!halo_connect(c, halo, HALO_ITEM_BYTES)) return halo;
  halo_release(halo);
  return NULL;
}

Mat *mat_redistribute(Ctx *c, Mat *A, Space *to) {
  if (agree(c) || c->size == 1) return mat_if_sound(c, A);
  SCOPE(scope, c);
  Halo *move = halo_of_move(c, A->space, to);
  HELD Mat *all = mat_fetch_rows(c, A, move);
  /* With its ghost rows, `all` holds the new range as one run. */
  Index first = all && to->n ? to_local(move->host_numbering, to->first) : 0;
  halo_release(move);
  if (!all) return NULL;
  Csr run = {all->csr.row + first, all->csr.col, all->csr.val};
  Index *lengths = TEMP_ZEROS(scope, Index, to->n);
  LAUNCH(c, add_lengths, to->n, run.row, NULL, lengths);
  HELD Mat *moved = mat_create_for_lengths(to, all->halo, A->block, lengths, 0, 0);
  if (moved)
    LAUNCH_TEAMS(c, append_rows, to->n, mat_team(moved), run, moved->csr, block_size(A), NULL, all->halo->numbering,
                 all->halo->numbering);
  mat_own_columns(c, moved, to);
  return mat_if_sound(c, moved);
}

#endif
