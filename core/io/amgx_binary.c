/* AmgX's binary format: a banner, nine 32-bit numbers, block CSR from 0, and then a diagonal, b and x if announced. */
#include <string.h>

#include "core/comm.h"
#include "core/io/binary.h"
#include "core/memory.h"

enum { FORM_COORDINATES = 1, FORM_COMPLEX = 16 };

bool amgx_binary_recognise(Input *in) {
  return input_has(in, strlen(AMGX_BANNER)) && !memcmp(in->at, AMGX_BANNER, strlen(AMGX_BANNER));
}

static void read_header(BinaryReader *r, int64_t *header, Facts *facts) {
  Input *in = r->in;
  in->at += strlen(AMGX_BANNER);
  binary_begin(r, "numbers in the header", AMGX_FIELDS, INT32_MAX);
  binary_read_integers(r, AMGX_FIELDS, header);
  long long side = header[AMGX_BLOCK_ROWS], width = header[AMGX_BLOCK_COLUMNS];
  if (!header[AMGX_HAS_MATRIX]) input_fail(in, "the file holds no matrix");
  if (header[AMGX_FORM] & FORM_COMPLEX) input_fail(in, "the system is complex, and Cairn solves real ones");
  if (header[AMGX_FORM] & FORM_COORDINATES) input_fail(in, "the matrix is a list of coordinates; only CSR can be read");
  if (side != width || side < 1 || side > INT16_MAX)
    input_fail(in, "blocks of %lld x %lld cannot be read", side, width);
  binary_begin(r, "row pointers", header[AMGX_ROWS] + 1, header[AMGX_ENTRIES]);
  if (binary_take(r, r->integer_bytes)) input_fail(in, "the first row pointer is not 0");
  if (failed(in->c)) return;
  facts->rows = facts->columns = header[AMGX_ROWS] * side;
  facts->block_size = (int)side;
  facts->separate_diagonal = header[AMGX_HAS_DIAGONAL];
  facts->in_order = true;
}

/* Collective. Each diagonal block goes to the end of its row. */
static void read_diagonal(System *s, BinaryReader *r) {
  Ctx *c = s->c;
  SCOPE(scope, c);
  int64_t side = s->entry_side, area = side * side, rows = system_local_rows(s) / side;
  binary_begin(r, "values of the diagonal", s->facts.rows * side, 0);
  const double *diagonal = scope_hold(&scope, deal_my_words(c, rows * area, binary_read_reals, r));
  s->facts.entries += r->length;
  s->facts.sum += r->sum;
  Rows old = s->rows, all = s->rows = rows_create(c, rows, old.offsets[rows] + rows, area);
  for (int64_t i = 0; i < rows && !failed(c); i++) {
    Offset first = old.offsets[i], length = old.offsets[i + 1] - first, last = first + i + length;
    memcpy(all.columns + first + i, old.columns + first, sizeof(Global) * length);
    memcpy(all.values + (first + i) * area, old.values + first * area, sizeof(double) * length * area);
    all.columns[last] = s->starts[c->rank] / side + i;
    memcpy(all.values + last * area, diagonal + i * area, sizeof(double) * area);
    all.offsets[i + 1] = last + 1;
  }
  rows_free(c, old);
}

/* Collective. */
static double *read_vector(System *s, BinaryReader *r, const char *part) {
  binary_begin(r, part, s->facts.rows, 0);
  double *values = deal_words(s->c, s->starts, binary_read_reals, r);
  system_list_vector(s, s->facts.rows, r->sum);
  return values;
}

int amgx_binary_load(System *s, Input *in) {
  Ctx *c = s->c;
  BinaryReader r = {.in = in, .integer_bytes = 4};
  int64_t header[AMGX_FIELDS] = {0};
  if (c->rank == 0) read_header(&r, header, &s->facts);
  if (system_share_rows(s) || comm_broadcast(c, header, sizeof header, 0)) return c->error.code;
  s->entry_side = s->facts.block_size;
  if (c->rank == 0 && s->facts.unknowns_per_node % s->entry_side)
    fail(c, CAIRN_ERROR_ARGUMENT, "%s has blocks of size %d, which nodes of %d unknowns would split", s->source,
         s->entry_side, s->facts.unknowns_per_node);
  if (agree(c) || binary_read_rows(s, &r, binary_read_differences, header[AMGX_ENTRIES])) return c->error.code;
  if (header[AMGX_HAS_DIAGONAL]) read_diagonal(s, &r);
  if (header[AMGX_HAS_RHS]) s->rhs = read_vector(s, &r, "values of the right-hand side");
  if (header[AMGX_HAS_GUESS]) s->guess = read_vector(s, &r, "values of the first guess");
  if (c->rank == 0) input_finish(in);
  return agree(c);
}
