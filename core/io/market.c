/* Matrix Market files to rows: rank 0 parses a window at a time, on all its threads, and deals out the entries. */
#include "core/io/market.h"

#include <string.h>

#include "core/comm.h"
#include "core/io/words.h"
#include "core/memory.h"

enum {
  MOST_EMPTY_ROWS = 1 << 22, /* without a limit, a file of a few bytes could ask for any amount of memory */
  SMALLEST_PIECE = 1 << 15   /* in bytes; less is not worth a thread */
};

typedef struct {
  Input *in;
  Header header;
  int64_t parsed; /* entry lines */
  int triangles;
  int block_triangle;            /* in which the diagonal blocks of a matrix with symmetry began */
  int64_t in_that, in_the_other; /* their entries */
  Global row, column;            /* of an array's next value; the row counts from the top of the column */
  int64_t diagonal_done;         /* values of AmgX's separate diagonal */
  Entry *batch;
  int64_t batch_count, batch_capacity;
  int64_t entries; /* with mirror images */
  double sum, imaginary_sum, vector_sum;
} Reader;

static bool begin_batch(Reader *r, int64_t capacity) {
  r->batch_count = 0;
  if (capacity <= r->batch_capacity) return true;
  mem_free(r->in->c, r->batch);
  r->batch_capacity = 2 * capacity;
  return (r->batch = HOST_NEW(r->in->c, Entry, r->batch_capacity));
}

static void add(Reader *r, Global row, Global column, double value, double imaginary) {
  r->batch[r->batch_count++] = (Entry){row, column, value};
  r->sum += value;
  r->imaginary_sum += imaginary;
  r->entries++;
}

/* An array goes down its columns; with symmetry, from the diagonal on. */
static Global top_of_column(const Header *h, Global column) {
  return h->symmetry == GENERAL ? 0 : column + (h->symmetry == SKEW_SYMMETRIC);
}

/* Diagonal blocks may come whole or as one triangle. The triangle met first is mirrored, and the other repeats it. */
static bool repeats_mirror_image(Reader *r, ComplexEntry e) {
  if (r->header.symmetry == GENERAL || e.row == e.column || !in_diagonal_block(&r->header, e.row, e.column))
    return false;
  int triangle = e.row > e.column ? LOWER_TRIANGLE : UPPER_TRIANGLE;
  if (!r->block_triangle) r->block_triangle = triangle;
  *(triangle == r->block_triangle ? &r->in_that : &r->in_the_other) += 1;
  return triangle != r->block_triangle;
}

static void add_piece(Reader *r, const Piece *piece) {
  const Header *h = &r->header;
  double sign = h->symmetry == SKEW_SYMMETRIC ? -1 : 1, imaginary_sign = h->symmetry == SYMMETRIC ? 1 : -1;
  for (int64_t k = 0; k < piece->count; k++) {
    ComplexEntry e = piece->entries[k];
    if (h->is_array) {
      e.row = top_of_column(h, r->column) + r->row++;
      e.column = r->column;
      if (e.row == h->rows - 1) {
        r->row = 0;
        r->column++;
      }
    }
    if (repeats_mirror_image(r, e)) continue;
    add(r, e.row, e.column, e.value, e.imaginary);
    if (h->symmetry != GENERAL && e.row != e.column)
      add(r, e.column, e.row, sign * e.value, imaginary_sign * e.imaginary);
  }
  r->parsed += piece->count;
  r->triangles |= piece->triangles;
  r->in->at = piece->stop;
  r->in->line += piece->newlines;
  if (piece->error.code) input_fail(r->in, "%s", piece->error.text);
}

static int64_t count_lines(const char *begin, const char *end) {
  int lines = 1;
#pragma omp simd reduction(+ : lines)
  for (int k = 0; k < (int)(end - begin); k++) lines += begin[k] == '\n';
  return lines;
}

/* Cuts the window into pieces at line ends, and gives each room for its entries. Returns the room in all. */
static int64_t cut_window(Scope *scope, const char *begin, const char *end, Piece *pieces, int count) {
  int64_t room = 0;
  for (int k = 0; k < count; k++) {
    const char *middle = begin + (end - begin) / (count - k), *newline = memchr(middle, '\n', (size_t)(end - middle));
    pieces[k].begin = begin;
    pieces[k].end = begin = newline ? newline + 1 : end;
    room += pieces[k].count = count_lines(pieces[k].begin, pieces[k].end);
  }
  ComplexEntry *entries = HOST_TEMP(*scope, ComplexEntry, room);
  for (int k = 0; entries && k < count; entries += pieces[k++].count) pieces[k].entries = entries;
  return room;
}

static void read_window(Reader *r) {
  Input *in = r->in;
  const Header *h = &r->header;
  SCOPE(scope, in->c);
  const char *end = input_whole_lines(in);
  if (in->at == end)
    input_fail(in, "the file ends after %lld of %lld entries", (long long)r->parsed, (long long)h->stored);
  int count = (int)MIN(in->c->threads, (end - in->at) / SMALLEST_PIECE + 1);
  Piece *pieces = HOST_TEMP(scope, Piece, count);
  if (failed(in->c)) return;
  int64_t room = cut_window(&scope, in->at, end, pieces, count);
  if (failed(in->c) || !begin_batch(r, h->symmetry == GENERAL ? room : 2 * room)) return;

#pragma omp parallel for num_threads(count)
  for (int k = 0; k < count; k++) market_parse(h, in->c_locale, INT64_MAX, 0, &pieces[k]);

  for (Piece *piece = pieces; piece < pieces + count && r->parsed < h->stored && !failed(in->c); piece++) {
    /* The threads did not know what came before their pieces. Where that matters, parse again. */
    int64_t left = h->stored - r->parsed;
    if (piece->count >= left || (piece->triangles | r->triangles) == BOTH_TRIANGLES)
      market_parse(h, in->c_locale, left, r->triangles, piece);
    add_piece(r, piece);
  }
}

/* After the entries, line ends are only white space. Returns whether there is another word. */
static bool find_word(Input *in) {
  while (input_has(in, 1)) {
    if (starts_comment(*in->at)) {
      if (input_has_line(in)) input_skip_line(in);
    } else if (ends_word(*in->at)) {
      in->line += *in->at++ == '\n';
    } else {
      input_has(in, LONGEST_NUMBER + 1);
      return !failed(in->c);
    }
  }
  return false;
}

static double read_real(Input *in, const char *section) {
  double value = 0;
  if (!find_word(in)) {
    input_fail(in, "the file ends inside the %s", section);
  } else if (!take_real(&in->at, in->c_locale, &value)) {
    input_fail(in, "expected a finite number in the %s, but found %s", section, quote(in->at).text);
  }
  return value;
}

static double read_imaginary(Reader *r, const char *section) {
  return r->header.field == FIELD_COMPLEX ? read_real(r->in, section) : 0;
}

static Global read_block_index(Input *in, Global blocks) {
  Global index = 1;
  if (!find_word(in)) input_fail(in, "the file ends inside the matrix");
  const char *at = in->at;
  if (!take_count(&in->at, &index) || index < 1 || index > blocks)
    input_fail(in, "expected the index of a block, from 1 to %lld, but found %s", (long long)blocks, quote(at).text);
  return failed(in->c) ? 0 : index - 1;
}

static void read_old_blocks(Reader *r) {
  const Header *h = &r->header;
  if (!begin_batch(r, BATCH_WORDS)) return;
  for (; r->batch_count < BATCH_WORDS && r->parsed < h->stored && !failed(r->in->c); r->parsed++) {
    int64_t e = r->parsed % (h->block_rows * h->block_columns);
    if (!e) r->row = read_block_index(r->in, h->rows / h->block_rows) * h->block_rows;
    if (!e) r->column = read_block_index(r->in, h->columns / h->block_columns) * h->block_columns;
    add(r, r->row + e / h->block_columns, r->column + e % h->block_columns, read_real(r->in, "matrix"), 0);
  }
}

static void read_diagonal(Reader *r) {
  int64_t side = r->header.block_rows;
  if (!begin_batch(r, BATCH_WORDS)) return;
  while (r->batch_count < BATCH_WORDS && r->diagonal_done / side < r->header.rows && !failed(r->in->c)) {
    Global row = r->diagonal_done / side, column = row - row % side + r->diagonal_done % side;
    double value = read_real(r->in, "diagonal");
    add(r, row, column, value, read_imaginary(r, "diagonal"));
    r->diagonal_done++;
  }
}

static int64_t read_entries(void *reader, const Entry **entries) {
  Reader *r = reader;
  r->batch_count = 0;
  while (!r->batch_count && r->parsed < r->header.stored && !failed(r->in->c))
    (r->header.is_old ? read_old_blocks : read_window)(r);
  if (!r->batch_count && r->header.has_diagonal) read_diagonal(r);
  *entries = r->batch;
  return failed(r->in->c) ? 0 : r->batch_count;
}

static void read_appended_values(void *reader, int64_t count, void *words) {
  Reader *r = reader;
  for (int64_t k = 0; k < count && !failed(r->in->c); k++) {
    r->vector_sum += ((double *)words)[k] = read_real(r->in, "vectors after the matrix");
    read_imaginary(r, "vectors after the matrix");
  }
}

/* Collective. */
static double *read_appended_vector(System *s, Reader *r, const char *name, bool optional) {
  Input *in = r->in;
  int64_t length = 0;
  if (s->c->rank == 0 && (!optional || find_word(in))) {
    if (!find_word(in)) input_fail(in, "the file ends before the %s that its header announces", name);
    const char *at = in->at;
    if (!take_count(&in->at, &length) || (length != s->facts.rows && (length || !optional) && !r->header.lenient))
      input_fail(in, "expected the length of the %s, %lld, but found %s", name, (long long)s->facts.rows,
                 quote(at).text);
  }
  if (optional && !max_over_ranks(s->c, length)) return NULL;
  r->vector_sum = 0;
  double *values = deal_words(s->c, s->starts, read_appended_values, r);
  system_list_vector(s, s->facts.rows, r->vector_sum);
  return values;
}

static void expect_end(Reader *r) {
  if (r->in_the_other && r->in_the_other != r->in_that)
    input_fail(r->in, "with symmetry, the diagonal blocks must all be whole or all hold one triangle");
  if (!r->header.lenient && find_word(r->in))
    input_fail(r->in, "expected the end of the file after %lld entries%s, but found %s", (long long)r->header.stored,
               r->header.has_rhs || r->header.has_guess ? " and the vectors" : "", quote(r->in->at).text);
  input_finish(r->in);
}

/* A counting sort by row, which keeps the file's order within each. */
static void assemble(System *s, Pile *pile) {
  Ctx *c = s->c;
  Global first = s->starts[c->rank], rows = system_local_rows(s);
  s->rows.offsets = HOST_NEW(c, Offset, rows + 2);
  s->rows.columns = HOST_NEW(c, Global, pile->count);
  s->rows.values = HOST_NEW(c, double, pile->count);
  if (failed(c)) return;
  Offset *next = s->rows.offsets + 1;
  for (const Batch *batch = pile->first; batch; batch = batch->next)
    for (int64_t k = 0; k < batch->count; k++) next[batch->entries[k].row - first + 1]++;
  for (Global i = 0; i < rows; i++) next[i + 1] += next[i];
  for (; pile->first; pile_drop(c, pile)) {
    for (const Entry *entry = pile->first->entries; entry < pile->first->entries + pile->first->count; entry++) {
      Offset at = next[entry->row - first]++;
      s->rows.columns[at] = entry->column;
      s->rows.values[at] = entry->value;
    }
  }
}

static void begin_matrix(Reader *r, Facts *facts, bool lenient) {
  Input *in = r->in;
  const Header *h = &r->header;
  if (market_find_banner(in)) {
    market_read_header(in, &r->header);
  } else if (market_find_old_banner(in)) {
    market_read_old_header(in, &r->header);
  } else {
    input_fail(
        in, "%s",
        in->at == in->end
            ? "the file is empty"
            : "neither a Matrix Market file, which starts with %%MatrixMarket, nor a binary one of PETSc's or AmgX's");
  }
  if (failed(in->c)) return;
  r->header.lenient = lenient;
  if (!h->has_diagonal && (h->rows - MOST_EMPTY_ROWS) / 2 > h->stored)
    input_fail(in, "%lld entries would leave more than %d of the %lld rows empty", (long long)h->stored,
               MOST_EMPTY_ROWS, (long long)h->rows);
  input_skip_line(in);
  facts->rows = h->rows;
  facts->columns = h->columns;
  facts->separate_diagonal = h->has_diagonal;
  facts->in_order = h->in_order;
  facts->field = h->field;
  facts->symmetry = h->symmetry;
  facts->block_size = h->block_rows == h->block_columns ? (int)h->block_rows : 1;
}

int market_load(System *s, Input *in) {
  Ctx *c = s->c;
  Reader r = {.in = in};
  Pile pile = {0};
  if (c->rank == 0) begin_matrix(&r, &s->facts, s->as_amgx);
  if (!system_share_rows(s) && !comm_broadcast(c, &r.header, sizeof r.header, 0) &&
      !deal_entries(c, s->starts, read_entries, &r, &pile)) {
    if (r.header.has_rhs) s->rhs = read_appended_vector(s, &r, "right-hand side", false);
    if (r.header.has_guess) s->guess = read_appended_vector(s, &r, "first guess", r.header.is_old);
    if (c->rank == 0) expect_end(&r);
    assemble(s, &pile);
  }
  s->facts.entries = r.entries;
  s->facts.sum = r.sum;
  s->facts.imaginary_sum = r.imaginary_sum;
  pile_free(c, &pile);
  mem_free(c, r.batch);
  return agree(c);
}

int market_read_entries(Ctx *c, Input *in, const Header *header, const Global *starts, Pile *pile) {
  Reader r = {.in = in, .header = *header};
  if (!deal_entries(c, starts, read_entries, &r, pile) && c->rank == 0) expect_end(&r);
  mem_free(c, r.batch);
  return agree(c);
}
