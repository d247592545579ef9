/* The caller's arrays of a matrix, kept for dumps. */
#include "api/dump.h"

Array array_copy(Ctx *c, Array array) {
  void *copy = host_alloc(c, array_bytes(array));
  mem_copy_any(c, copy, array.items, array_bytes(array));
  return (Array){array.type, array.count, copy};
}

Given *given_retain(Given *given) {
  if (given) given->references++;
  return given;
}

void given_release(Ctx *c, Given *given) {
  if (!given || --given->references) return;
  const void *owned[] = {given->offsets.items, given->columns.items, given->values.items, given->partition.items,
                         given};
  for (size_t k = 0; k < LENGTH(owned); k++) mem_free(c, (void *)owned[k]);
}

static Array indices(const int32_t *narrow, const int64_t *wide, int64_t count) {
  return wide ? (Array){INT64_ITEMS, count, wide} : (Array){INT32_ITEMS, count, narrow};
}

/* The import has checked the arrays, so their lengths can be trusted. */
static Given *copy_arrays(Ctx *c, const cairn_csr *A, int64_t all_rows) {
  Given *given = HOST_NEW(c, Given, 1);
  if (!given) return NULL;
  *given = (Given){1, true, A->rows, A->base, MAX(A->block_size, 1), MAX(A->unknowns_per_node, 1)};
  given->offsets = array_copy(c, indices(A->offsets, A->offsets64, A->rows ? A->rows + 1 : 0));
  const int64_t entries = A->rows && !failed(c) ? integer_at(given->offsets, A->rows) - A->base : 0;
  const int64_t values = entries * given->block_size * given->block_size;
  given->columns = array_copy(c, indices(A->columns, A->columns64, entries));
  given->values = array_copy(
      c, A->values32 ? (Array){FLOAT32_ITEMS, values, A->values32} : (Array){FLOAT64_ITEMS, values, A->values});
  if (A->partition && !c->rank) given->partition = array_copy(c, indices(A->partition, NULL, all_rows));
  return given;
}

void keep_given(Ctx *c, Given **kept, const cairn_csr *A, bool wanted) {
  if (failed(c)) return;
  given_release(c, *kept);
  *kept = wanted ? copy_arrays(c, A, sum_over_ranks(c, A->rows)) : NULL;
  if (!wanted || !agree(c)) return;
  /* The matrix itself is sound, and a dump can be made from that. */
  given_release(c, *kept);
  *kept = NULL, c->error = (Error){0};
}

Given *given_from_matrix(const Mat *A) {
  Ctx *c = A->c;
  SCOPE(scope, c);
  const int area = block_size(A);
  const Span *row = scope_download(&scope, A->csr.row, sizeof *row * A->rows);
  const Index *col = scope_download(&scope, A->csr.col, sizeof *col * A->extent);
  const double *val = scope_download(&scope, A->csr.val, sizeof *val * A->extent * area);
  int64_t *offsets = HOST_TEMP(scope, int64_t, A->rows + 1), *columns = HOST_TEMP(scope, int64_t, A->extent);
  double *values = HOST_TEMP(scope, double, A->extent *area);
  if (failed(c)) return NULL;
  Offset q = 0;
  for (Index i = 0; i < A->rows; offsets[++i] = q)
    for (Offset p = start_of(row[i]); p < start_of(row[i]) + length_of(row[i]); p++, q++)
      columns[q] = to_global(A->halo->host_numbering, col[p]), copy_block(values, q, val, p, area);
  const cairn_csr csr = {
      .rows = A->rows, .offsets64 = offsets, .columns64 = columns, .values = values, .block_size = A->block.rows};
  Given *given = copy_arrays(c, &csr, 0);
  if (given) given->as_given = false;
  return given;
}
