/* PETSc's binary format: big-endian objects, one after another, each led by a class number. A matrix is its sizes, the
 * length of each row, all columns and all values. */
#include "core/comm.h"
#include "core/io/binary.h"

enum { FIRST_CLASS = 1211200, LAST_CLASS = 1211299 };

static int64_t peek(Input *in, size_t bytes) { return binary_peek(in, bytes, true); }

static bool is_class(int64_t number) { return number >= FIRST_CLASS && number <= LAST_CLASS; }

bool petsc_recognise(Input *in) { return is_class(peek(in, 4)) || is_class(peek(in, 8)); }

static BinaryReader reader_start(Ctx *c, Input *in) {
  return (BinaryReader){.in = in, .big_endian = true, .integer_bytes = c->rank == 0 && is_class(peek(in, 4)) ? 4 : 8};
}

/* The header does not say how wide a value is, so a wrong width shows only in what follows the values. */
static int64_t next_class(BinaryReader *r) {
  if (!input_has(r->in, 1)) return 0;
  int64_t number = peek(r->in, r->integer_bytes);
  if (!is_class(number))
    input_fail(r->in, "what follows the %s is no PETSc object; only real values of 8 bytes can be read", r->part);
  return failed(r->in->c) ? 0 : number;
}

static void read_matrix_header(BinaryReader *r, Facts *facts) {
  if (next_class(r) != PETSC_MATRIX_CLASS) input_fail(r->in, "the first PETSc object is not a matrix");
  int64_t header[3] = {0};
  binary_begin(r, "numbers in the header", 4, INT64_MAX);
  binary_read_integers(r, 3, header);
  facts->rows = header[1];
  facts->columns = header[2];
  facts->entries = binary_take(r, r->integer_bytes);
  if (facts->entries < 0) input_fail(r->in, "the matrix is in PETSc's dense format; convert it to AIJ");
}

/* Collective. Starts the next object if it is a vector, and returns its length; else -1. */
static int64_t begin_vector(Ctx *c, BinaryReader *r) {
  int64_t header[2] = {0, -1};
  if (c->rank == 0 && next_class(r) == PETSC_VECTOR_CLASS) {
    binary_begin(r, "numbers in a vector's header", 2, INT64_MAX);
    binary_read_integers(r, 2, header);
    binary_begin(r, "values of a vector", header[1], 0);
  }
  return comm_broadcast(c, header, sizeof header, 0) ? -1 : header[1];
}

int petsc_load(System *s, Input *in) {
  Ctx *c = s->c;
  Facts *facts = &s->facts;
  BinaryReader r = reader_start(c, in);
  if (c->rank == 0) read_matrix_header(&r, facts);
  if (system_share_rows(s)) return c->error.code;
  /* The second bound keeps sums of lengths from wrapping. */
  binary_begin(&r, "row lengths", facts->rows, MIN(facts->entries, INT64_MAX / MAX(facts->rows, 1)));
  if (binary_read_rows(s, &r, binary_read_integers, facts->entries)) return c->error.code;

  for (int64_t length; facts->vector_count < LISTED_VECTORS && (length = begin_vector(c, &r)) >= 0;) {
    if (length == facts->rows && facts->vector_count == 0) {
      s->rhs = deal_words(c, s->starts, binary_read_reals, &r);
    } else if (length == facts->rows && facts->vector_count == 1 && s->rhs) {
      s->guess = deal_words(c, s->starts, binary_read_reals, &r);
    } else if (c->rank == 0) {
      binary_read_reals(&r, length, NULL);
    }
    system_list_vector(s, length, r.sum);
  }
  if (c->rank == 0) input_finish(in);
  return agree(c);
}

double *petsc_read_vector(Ctx *c, Input *in, const Global *starts) {
  BinaryReader r = reader_start(c, in);
  int64_t length = begin_vector(c, &r);
  if (c->rank == 0 && length < 0) input_fail(in, "the first PETSc object is not a vector");
  if (c->rank == 0 && length != starts[c->size])
    input_fail(in, "the vector has length %lld, but %lld is needed", (long long)length, (long long)starts[c->size]);
  double *values = deal_words(c, starts, binary_read_reals, &r);
  if (c->rank == 0) {
    next_class(&r);
    input_finish(in);
  }
  return values;
}
