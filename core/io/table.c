/* The public calls that read vectors and tables. */
#include "core/io/table.h"

#include <stdlib.h>
#include <string.h>

#include "core/comm.h"
#include "core/io/words.h"
#include "core/memory.h"

enum { MOST_COLUMNS = 4096 };

/* Skips blank lines and comments. Returns the first word of a row, or NULL at the end. */
static const char *find_row(Input *in) {
  for (; input_has_line(in); input_skip_line(in)) {
    const char *at = skip_blanks(in->at);
    if (*at != '\n' && !starts_comment(*at)) return at;
  }
  return NULL;
}

static Global count_words(const char *at) {
  Global count = 0;
  for (; *at != '\n' && !starts_comment(*at); at = skip_blanks(skip_word(at))) count++;
  return count;
}

static void check_size(Input *in, const Header *h, cairn_table_options wanted) {
  int most = wanted.most_columns ? MIN(wanted.most_columns, MOST_COLUMNS) : MOST_COLUMNS;
  long long rows = h->rows, columns = h->columns;
  if (h->field == FIELD_COMPLEX) input_fail(in, "the table is complex, and Cairn solves real systems");
  if (!h->is_plain && wanted.rows && rows != wanted.rows)
    input_fail(in, "the table has %lld rows, but %lld are needed", rows, (long long)wanted.rows);
  if (!columns || (!h->is_plain && !rows)) input_fail(in, "the table is empty");
  if (columns > most) input_fail(in, "the table has %lld columns, but may have at most %d", columns, most);
  /* Nothing else would keep a short file from asking for any amount of memory. */
  if (!h->is_array && !wanted.rows) input_fail(in, "this table must be an array, not a list of entries");
}

int table_read_header(Ctx *c, Input *in, cairn_table_options wanted, Header *h) {
  *h = (Header){.is_plain = true, .is_array = true, .rows = wanted.rows};
  if (c->rank == 0) {
    if (market_find_banner(in)) {
      market_read_header(in, h);
    } else if (find_row(in)) {
      h->columns = count_words(skip_blanks(in->at));
    }
    check_size(in, h, wanted);
    if (!h->is_plain) input_skip_line(in);
  }
  return comm_broadcast(c, h, sizeof *h, 0);
}

typedef struct {
  Input *in;
  const Header *header;
  Entry *batch;
  Global rows;
} PlainReader;

static int64_t read_plain_rows(void *reader, const Entry **entries) {
  PlainReader *r = reader;
  Input *in = r->in;
  long long wanted = r->header->rows, columns = r->header->columns, count = 0;
  for (const char *at; count + columns <= BATCH_WORDS && (at = find_row(in)); r->rows++, input_skip_line(in)) {
    if (wanted && r->rows == wanted) input_fail(in, "the table has more than the %lld rows that are needed", wanted);
    if (count_words(at) != columns)
      input_fail(in, "this row has %lld numbers, but the first has %lld", (long long)count_words(at), columns);
    for (Global j = 0; j < columns && !failed(in->c); j++) {
      r->batch[count] = (Entry){r->rows, j, 0};
      if (!take_real(&at, in->c_locale, &r->batch[count++].value))
        input_fail(in, "expected a finite number, but found %s", quote(at).text);
    }
  }
  if (!count && r->rows < wanted) input_fail(in, "the file ends after %lld of %lld rows", (long long)r->rows, wanted);
  if (!count) input_finish(in);
  *entries = r->batch;
  return failed(in->c) ? 0 : count;
}

int table_read_entries(Ctx *c, Input *in, Header *header, const Global *starts, Pile *pile) {
  if (!header->is_plain) return market_read_entries(c, in, header, starts, pile);
  SCOPE(scope, c);
  PlainReader reader = {in, header, HOST_TEMP(scope, Entry, c->rank == 0 ? BATCH_WORDS : 0), 0};
  if (!agree(c)) deal_entries(c, starts, read_plain_rows, &reader, pile);
  header->rows = max_over_ranks(c, reader.rows);
  return c->error.code;
}

/* Empties the pile into zeroed values, whose rows and columns lie these steps apart. */
static void add_up(Ctx *c, Pile *pile, Global first, int64_t row_step, int64_t column_step, double *values) {
  for (; pile->first; pile_drop(c, pile)) {
    for (const Entry *entry = pile->first->entries; entry < pile->first->entries + pile->first->count; entry++) {
      double *value = &values[(entry->row - first) * row_step + entry->column * column_step];
      *value = *value != 0 ? *value + entry->value : entry->value; /* adding to 0 would lose the sign of -0 */
    }
  }
}

static int64_t read_batch_of_pile(void *reader, const Entry **entries) {
  const Batch **next = reader, *batch = *next;
  if (!batch) return 0;
  *next = batch->next;
  *entries = batch->entries;
  return batch->count;
}

/* Collective. Returns the starts of the shares. Text of unknown length stays on rank 0 until it has been counted. */
static Global *deal_table(Ctx *c, Input *in, Header *h, int rows_per_node, Pile *pile) {
  SCOPE(scope, c);
  Pile whole = {0};
  const Global *on_root = h->rows ? NULL : scope_hold(&scope, root_starts(c));
  if (on_root) table_read_entries(c, in, h, on_root, &whole);
  if (c->rank == 0 && h->rows % rows_per_node)
    input_fail(in, "%lld rows do not divide into nodes of %d", (long long)h->rows, rows_per_node);
  Global *starts = even_starts(c, h->rows, rows_per_node);
  const Batch *next = whole.first;
  if (starts && on_root) deal_entries(c, starts, read_batch_of_pile, &next, pile);
  if (starts && !on_root) table_read_entries(c, in, h, starts, pile);
  pile_free(c, &whole);
  return starts;
}

static void read_table(Ctx *c, Input *in, cairn_table_options options, cairn_table *table) {
  SCOPE(scope, c);
  Header h;
  Pile pile = {0};
  if (table_read_header(c, in, options, &h)) return;
  const Global *starts = scope_hold(&scope, deal_table(c, in, &h, MAX(options.rows_per_node, 1), &pile));
  int64_t rows = failed(c) ? 0 : starts[c->rank + 1] - starts[c->rank];
  double *values = calloc(rows * h.columns + 1, sizeof *values);
  if (!values) fail(c, CAIRN_ERROR_MEMORY, "out of memory for a table");
  if (!agree(c) && values) {
    add_up(c, &pile, starts[c->rank], options.by_rows ? h.columns : 1, options.by_rows ? 1 : rows, values);
    *table = (cairn_table){h.rows, rows, (int)h.columns, values};
  } else {
    free(values);
  }
  pile_free(c, &pile);
}

int cairn_table_read(cairn_table *table, cairn_context *c, const char *path, const cairn_table_options *options) {
  if (!c || !table) return CAIRN_ERROR_ARGUMENT;
  context_enter(c);
  *table = (cairn_table){0};
  cairn_table_options chosen = options ? *options : (cairn_table_options){0};
  if (chosen.rows < 0 || chosen.most_columns < 0) fail(c, CAIRN_ERROR_ARGUMENT, "a size of the table is negative");
  Input in = {0};
  if (!system_open(c, &in, path) && !comm_broadcast(c, &chosen, sizeof chosen, 0)) read_table(c, &in, chosen, table);
  input_close(&in);
  return context_leave(c);
}

static void read_vector_header(Input *in, Global length, Header *h) {
  if (!market_find_banner(in)) {
    *h = (Header){.is_array = true, .rows = length, .columns = 1, .stored = length};
    return;
  }
  if (market_read_header(in, h)) return;
  if (h->is_array && h->rows == 1) {
    h->rows = h->columns;
    h->columns = 1;
  }
  if (h->field == FIELD_COMPLEX) input_fail(in, "the vector is complex, and Cairn solves real systems");
  if (h->columns != 1)
    input_fail(in, "expected a vector, but found a matrix of %lld x %lld", (long long)h->rows, (long long)h->columns);
  if (h->rows != length)
    input_fail(in, "the vector has length %lld, but %lld is needed", (long long)h->rows, (long long)length);
  input_skip_line(in);
}

static void read_vector(Ctx *c, Input *in, const Global *starts, double *values) {
  Global first = starts[c->rank], count = starts[c->rank + 1] - first;
  if (max_over_ranks(c, c->rank == 0 && petsc_recognise(in))) {
    double *dealt = petsc_read_vector(c, in, starts);
    if (!agree(c) && count) memcpy(values, dealt, sizeof *values * count);
    mem_free(c, dealt);
    return;
  }
  Header header = {0};
  Pile pile = {0};
  if (c->rank == 0) read_vector_header(in, starts[c->size], &header);
  if (!market_read_entries(c, in, &header, starts, &pile) && count) {
    memset(values, 0, sizeof *values * count);
    add_up(c, &pile, first, 1, 0, values);
  }
  pile_free(c, &pile);
}

int cairn_vector_read(cairn_context *c, const char *path, int64_t local_rows, double *values) {
  if (!c) return CAIRN_ERROR_ARGUMENT;
  context_enter(c);
  Input in = {0};
  Global *starts = vector_starts(c, local_rows, values);
  if (!system_open(c, &in, path)) read_vector(c, &in, starts, values);
  input_close(&in);
  mem_free(c, starts);
  return context_leave(c);
}
