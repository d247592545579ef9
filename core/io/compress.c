/* From entries as a file had them to whole blocks, with no repeats. */
#include "core/halo.h"
#include "core/io/system.h"
#include "core/primitives.h"

typedef struct {
  Rows from;
  int64_t side, ratio; /* of an old entry; and how many of those lie along a block */
  bool drop_zeros, keep_order;
  Global *distinct; /* the block columns of one node, ascending */
  Offset *place;    /* where each of them goes, or -1 */
} Compression;

static bool is_dropped(const Compression *z, Offset p) { return z->drop_zeros && z->from.values[p] == 0; }

static Index list_columns(const Compression *z, int64_t node) {
  Offset count = 0;
  for (Offset p = z->from.offsets[node * z->ratio]; p < z->from.offsets[(node + 1) * z->ratio]; p++)
    if (!is_dropped(z, p)) z->distinct[count++] = z->from.columns[p] / z->ratio;
  return (Index)sort_unique(z->distinct, count);
}

static void fill_node(const Compression *z, int64_t node, Rows to) {
  const int64_t side = z->side, size = side * z->ratio;
  const Index count = list_columns(z, node);
  Offset next = to.offsets[node];
  to.offsets[node + 1] = next + count;
  for (Index k = 0; k < count; k++) z->place[k] = z->keep_order ? -1 : next + k;
  for (int64_t row = 0; row < z->ratio; row++) {
    for (Offset p = z->from.offsets[node * z->ratio + row]; p < z->from.offsets[node * z->ratio + row + 1]; p++) {
      if (is_dropped(z, p)) continue;
      Global column = z->from.columns[p];
      Offset *place = &z->place[count_below(z->distinct, count, column / z->ratio)];
      if (*place < 0) *place = next++;
      to.columns[*place] = column / z->ratio;
      double *corner = to.values + (*place * size + row * side) * size + column % z->ratio * side;
      for (int64_t e = 0; e < side * side; e++)
        corner[e / side * size + e % side] += z->from.values[p * side * side + e];
    }
  }
}

static void compress_rows(System *s) {
  Ctx *c = s->c;
  SCOPE(scope, c);
  const Facts *facts = &s->facts;
  const int size = facts->unknowns_per_node;
  if (facts->field == FIELD_COMPLEX)
    fail(c, CAIRN_ERROR_UNSUPPORTED, "the matrix is complex, and Cairn is for real ones");
  if (facts->columns % size)
    fail(c, CAIRN_ERROR_ARGUMENT, "%lld columns do not divide into blocks of %d", (long long)facts->columns, size);
  Compression z = {s->rows, s->entry_side, size / s->entry_side,
                   .drop_zeros = s->as_amgx && facts->block_size == 1 && s->format == FORMAT_MARKET,
                   .keep_order = s->as_amgx && facts->in_order};
  int64_t nodes = system_local_rows(s) / size, longest = 0, blocks = 0;
  for (int64_t i = 0; i < nodes; i++)
    longest = MAX(longest, s->rows.offsets[(i + 1) * z.ratio] - s->rows.offsets[i * z.ratio]);
  z.distinct = HOST_TEMP(scope, Global, longest);
  z.place = HOST_TEMP(scope, Offset, longest);
  for (int64_t i = 0; i < nodes && !failed(c); i++) blocks += list_columns(&z, i);
  Rows to = rows_create(c, nodes, blocks, (int64_t)size * size);
  if (agree(c)) {
    rows_free(c, to);
    return;
  }
  for (int64_t i = 0; i < nodes; i++) fill_node(&z, i, to);
  rows_free(c, s->rows);
  s->rows = to;
  s->entry_side = size;
  system_show(s);
}

int cairn_system_compress(cairn_system *system) {
  if (!system) return CAIRN_ERROR_ARGUMENT;
  System *s = (System *)system;
  context_enter(s->c);
  compress_rows(s);
  return context_leave(s->c);
}
