/* PETSc's binary format: big-endian objects, one after another, each led by a class number. A matrix is its sizes, the
 * length of each row, all columns and all values. */
#include <endian.h>
#include <math.h>
#include <string.h>

#include "core/comm.h"
#include "core/io/system.h"
#include "core/memory.h"

enum { FIRST_CLASS = 1211200, VECTOR_CLASS = 1211214, MATRIX_CLASS = 1211216, LAST_CLASS = 1211299 };

typedef struct {
  Input *in;
  size_t integer_bytes;
  const char *part;     /* being read, for messages */
  int64_t done, length; /* items of that part */
  int64_t largest;      /* integer allowed in it */
  double sum;           /* of its reals */
} Reader;

static int64_t peek(Input *in, size_t bytes) {
  uint64_t wide = 0;
  if (!input_has(in, bytes)) return 0;
  memcpy(&wide, in->at, bytes);
  return bytes == 4 ? (int32_t)(be64toh(wide) >> 32) : (int64_t)be64toh(wide);
}

static bool is_class(int64_t number) { return number >= FIRST_CLASS && number <= LAST_CLASS; }

bool petsc_recognise(Input *in) { return is_class(peek(in, 4)) || is_class(peek(in, 8)); }

static Reader reader_start(Ctx *c, Input *in) {
  return (Reader){.in = in, .integer_bytes = c->rank == 0 && is_class(peek(in, 4)) ? 4 : 8};
}

static void begin_part(Reader *r, const char *part, int64_t length, int64_t largest) {
  *r = (Reader){.in = r->in, .integer_bytes = r->integer_bytes, .part = part, .length = length, .largest = largest};
}

static int64_t take(Reader *r, size_t bytes) {
  if (!input_has(r->in, bytes)) {
    input_fail(r->in, "the file ends after %lld of the %lld %s", (long long)r->done, (long long)r->length, r->part);
    return 0;
  }
  int64_t bits = peek(r->in, bytes);
  r->in->at += bytes;
  r->done++;
  return bits;
}

static void read_integers(void *reader, int64_t count, void *words) {
  Reader *r = reader;
  for (int64_t k = 0; k < count && !failed(r->in->c); k++) {
    int64_t integer = ((int64_t *)words)[k] = take(r, r->integer_bytes);
    if (integer < 0 || integer > r->largest)
      input_fail(r->in, "number %lld of the %s is %lld, outside 0 to %lld", (long long)r->done, r->part,
                 (long long)integer, (long long)r->largest);
  }
}

/* With NULL for `words` it only sums them. */
static void read_reals(void *reader, int64_t count, void *words) {
  Reader *r = reader;
  for (int64_t k = 0; k < count && !failed(r->in->c); k++) {
    int64_t bits = take(r, sizeof bits);
    double real;
    memcpy(&real, &bits, sizeof real);
    if (!isfinite(real)) input_fail(r->in, "number %lld of the %s is not finite", (long long)r->done, r->part);
    if (words) ((double *)words)[k] = real;
    r->sum += real;
  }
}

/* The header does not say how wide a value is, so a wrong width shows only in what follows the values. */
static int64_t next_class(Reader *r) {
  if (!input_has(r->in, 1)) return 0;
  int64_t number = peek(r->in, r->integer_bytes);
  if (!is_class(number))
    input_fail(r->in, "what follows the %s is no PETSc object; only real values of 8 bytes can be read", r->part);
  return failed(r->in->c) ? 0 : number;
}

static void read_matrix_header(Reader *r, Facts *facts) {
  if (next_class(r) != MATRIX_CLASS) input_fail(r->in, "the first PETSc object is not a matrix");
  int64_t header[3] = {0};
  begin_part(r, "numbers in the header", 4, INT64_MAX);
  read_integers(r, 3, header);
  facts->rows = header[1];
  facts->columns = header[2];
  facts->entries = take(r, r->integer_bytes);
  if (facts->entries < 0) input_fail(r->in, "the matrix is in PETSc's dense format; convert it to AIJ");
}

/* Collective. Starts the next object if it is a vector, and returns its length; else -1. */
static int64_t begin_vector(Ctx *c, Reader *r) {
  int64_t header[2] = {0, -1};
  if (c->rank == 0 && next_class(r) == VECTOR_CLASS) {
    begin_part(r, "numbers in a vector's header", 2, INT64_MAX);
    read_integers(r, 2, header);
    begin_part(r, "values of a vector", header[1], 0);
  }
  return comm_broadcast(c, header, sizeof header, 0) ? -1 : header[1];
}

/* Collective. Turns this rank's row lengths into offsets, and returns the starts of the ranks' entries. */
static Global *read_offsets(System *s, Reader *r) {
  Ctx *c = s->c;
  int64_t rows = system_local_rows(s), entries = s->facts.entries;
  /* The second bound keeps sums of lengths from wrapping. */
  begin_part(r, "row lengths", s->facts.rows, MIN(entries, INT64_MAX / MAX(s->facts.rows, 1)));
  int64_t *lengths = deal_words(c, s->starts, read_integers, r);
  if (!lengths) return NULL;
  s->offsets = HOST_NEW(c, Offset, rows + 1);
  for (int64_t i = 0; s->offsets && i < rows; i++) s->offsets[i + 1] = s->offsets[i] + lengths[i];
  mem_free(c, lengths);
  Global *starts = starts_of(c, s->offsets ? s->offsets[rows] : 0);
  if (starts && c->rank == 0 && starts[c->size] != entries)
    input_fail(r->in, "the rows hold %lld entries, but the header says %lld", (long long)starts[c->size],
               (long long)entries);
  return starts;
}

int petsc_load(System *s, Input *in) {
  Ctx *c = s->c;
  SCOPE(scope, c);
  Facts *facts = &s->facts;
  Reader r = reader_start(c, in);
  if (c->rank == 0) read_matrix_header(&r, facts);
  if (system_share_rows(s)) return c->error.code;
  const Global *entry_starts = scope_hold(&scope, read_offsets(s, &r));
  if (agree(c)) return c->error.code;
  begin_part(&r, "column indices", facts->entries, facts->columns - 1);
  s->columns = deal_words(c, entry_starts, read_integers, &r);
  begin_part(&r, "values of the matrix", facts->entries, 0);
  s->values = deal_words(c, entry_starts, read_reals, &r);
  facts->sum = r.sum;

  for (int64_t length; facts->vector_count < LISTED_VECTORS && (length = begin_vector(c, &r)) >= 0;) {
    if (length == facts->rows && facts->vector_count == 0) {
      s->rhs = deal_words(c, s->starts, read_reals, &r);
    } else if (length == facts->rows && facts->vector_count == 1 && s->rhs) {
      s->guess = deal_words(c, s->starts, read_reals, &r);
    } else if (c->rank == 0) {
      read_reals(&r, length, NULL);
    }
    system_list_vector(s, length, r.sum);
  }
  if (c->rank == 0) input_finish(in);
  return agree(c);
}

double *petsc_read_vector(Ctx *c, Input *in, const Global *starts) {
  Reader r = reader_start(c, in);
  int64_t length = begin_vector(c, &r);
  if (c->rank == 0 && length < 0) input_fail(in, "the first PETSc object is not a vector");
  if (c->rank == 0 && length != starts[c->size])
    input_fail(in, "the vector has length %lld, but %lld is needed", (long long)length, (long long)starts[c->size]);
  double *values = deal_words(c, starts, read_reals, &r);
  if (c->rank == 0) {
    next_class(&r);
    input_finish(in);
  }
  return values;
}
