#include "core/io/binary.h"

#include <endian.h>
#include <math.h>
#include <string.h>

#include "core/comm.h"
#include "core/memory.h"

int64_t binary_peek(Input *in, size_t bytes, bool big_endian) {
  uint64_t wide = 0;
  if (!input_has(in, bytes)) return 0;
  memcpy(&wide, in->at, bytes);
  if (bytes == 4) return (int32_t)(big_endian ? be64toh(wide) >> 32 : le64toh(wide));
  return (int64_t)(big_endian ? be64toh(wide) : le64toh(wide));
}

int64_t binary_take(BinaryReader *r, size_t bytes) {
  if (!input_has(r->in, bytes)) {
    input_fail(r->in, "the file ends after %lld of the %lld %s", (long long)r->done, (long long)r->length, r->part);
    return 0;
  }
  int64_t bits = binary_peek(r->in, bytes, r->big_endian);
  r->in->at += bytes;
  r->done++;
  return bits;
}

void binary_begin(BinaryReader *r, const char *part, int64_t length, int64_t largest) {
  *r = (BinaryReader){r->in, r->big_endian, r->integer_bytes, part, .length = length, .largest = largest};
}

static int64_t take_integer(BinaryReader *r, int64_t smallest) {
  int64_t integer = binary_take(r, r->integer_bytes);
  if (integer < smallest || integer > r->largest)
    input_fail(r->in, "number %lld of the %s is %lld, outside %lld to %lld", (long long)r->done, r->part,
               (long long)integer, (long long)smallest, (long long)r->largest);
  return integer;
}

void binary_read_integers(void *reader, int64_t count, void *words) {
  BinaryReader *r = reader;
  for (int64_t k = 0; k < count && !failed(r->in->c); k++) ((int64_t *)words)[k] = take_integer(r, 0);
}

void binary_read_differences(void *reader, int64_t count, void *words) {
  BinaryReader *r = reader;
  for (int64_t k = 0; k < count && !failed(r->in->c); k++) {
    int64_t offset = take_integer(r, r->last_offset);
    ((int64_t *)words)[k] = offset - r->last_offset;
    r->last_offset = offset;
  }
}

void binary_read_reals(void *reader, int64_t count, void *words) {
  BinaryReader *r = reader;
  for (int64_t k = 0; k < count && !failed(r->in->c); k++) {
    int64_t bits = binary_take(r, sizeof bits);
    double real;
    memcpy(&real, &bits, sizeof real);
    if (!isfinite(real)) input_fail(r->in, "number %lld of the %s is not finite", (long long)r->done, r->part);
    if (words) ((double *)words)[k] = real;
    r->sum += real;
  }
}

int binary_read_rows(System *s, BinaryReader *r, WordReader *read_lengths, int64_t entries) {
  Ctx *c = s->c;
  int64_t side = s->entry_side, rows = system_local_rows(s) / side;
  int64_t *lengths = deal_my_words(c, rows, read_lengths, r);
  if (!lengths) return c->error.code;
  Offset *offsets = s->rows.offsets = HOST_NEW(c, Offset, rows + 1);
  for (int64_t i = 0; offsets && i < rows; i++) offsets[i + 1] = offsets[i] + lengths[i];
  mem_free(c, lengths);
  int64_t mine = offsets ? offsets[rows] : 0, all = sum_over_ranks(c, mine);
  if (c->rank == 0 && all != entries)
    input_fail(r->in, "the rows hold %lld entries, but the header says %lld", (long long)all, (long long)entries);
  binary_begin(r, "column indices", entries, s->facts.columns / side - 1);
  s->rows.columns = deal_my_words(c, mine, binary_read_integers, r);
  binary_begin(r, "values of the matrix", entries * side * side, 0);
  s->rows.values = deal_my_words(c, mine * side * side, binary_read_reals, r);
  s->facts.entries = r->length;
  s->facts.sum = r->sum;
  return c->error.code;
}
