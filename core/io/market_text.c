#include <string.h>

#include "core/io/market.h"
#include "core/io/words.h"

static const char *skip_percent_signs(const char *at) {
  while (*at == '%') at++;
  return skip_blanks(at);
}

bool market_find_banner(Input *in) {
  in->line = 1;
  if (input_has(in, 3) && !memcmp(in->at, "\xEF\xBB\xBF", 3)) in->at += 3;
  if (input_has(in, 2) && (!memcmp(in->at, "\xFF\xFE", 2) || !memcmp(in->at, "\xFE\xFF", 2)))
    input_fail(in, "the text is UTF-16; save it as ASCII or UTF-8");
  while (input_has_line(in) && *skip_blanks(in->at) == '\n') input_skip_line(in);
  const char *at = skip_percent_signs(skip_blanks(in->at));
  if (failed(in->c) || !take_word(&at, "matrixmarket")) return false;
  in->at = at;
  return true;
}

bool market_find_old_banner(const Input *in) {
  const char *at = skip_percent_signs(skip_blanks(in->at));
  return !failed(in->c) && take_word(&at, "matrixnvamg");
}

static int take_choice(const char **at, const char *const *names, int count) {
  for (int k = 0; k < count; k++)
    if (take_word(at, names[k])) return k;
  return -1;
}

static bool take_header_word(const char **at, Header *h) {
  const struct {
    const char *word;
    bool *flag;
  } flags[] = {{"array", &h->is_array}, {"vector", &h->is_vector}, {"diagonal", &h->has_diagonal},
               {"rhs", &h->has_rhs},    {"sorted", &h->in_order},  {"solution", &h->has_guess}};
  for (size_t k = 0; k < LENGTH(flags); k++)
    if (take_word(at, flags[k].word)) return *flags[k].flag = true;
  int choice;
  if ((choice = take_choice(at, field_names, FIELD_COUNT)) >= 0) {
    h->field = (Field)choice;
  } else if ((choice = take_choice(at, symmetry_names, SYMMETRY_COUNT)) >= 0) {
    h->symmetry = (Symmetry)choice;
  } else if (take_word(at, "base0")) {
    h->base = 0;
  } else if (take_count(at, &h->block_rows)) {
    if (!take_count(at, &h->block_columns)) h->block_columns = h->block_rows;
  } else {
    static const char *const defaults[] = {"matrix", "coordinate", "double"};
    return take_choice(at, defaults, LENGTH(defaults)) >= 0;
  }
  return true;
}

/* AmgX and DUNE put facts in comments, among words that mean nothing here. */
static void read_comment(const char *at, Header *h) {
  bool amgx = at[0] == '%' && at[1] == '%';
  at = skip_percent_signs(at);
  if (amgx ? !take_word(&at, "amgx") && !take_word(&at, "nvamg") : !take_word(&at, "istl_struct")) return;
  while (*at != '\n')
    if (!take_header_word(&at, h)) at = skip_blanks(skip_word(at));
}

static int check_sizes(Input *in, Header *h) {
  long long rows = h->rows, columns = h->columns;
  if (h->symmetry != GENERAL && rows != columns)
    return input_fail(in, "a %s matrix must be square, not %lld x %lld", symmetry_names[h->symmetry], rows, columns);
  if (MIN(h->block_rows, h->block_columns) < 1 || MAX(h->block_rows, h->block_columns) > INT16_MAX ||
      rows % h->block_rows || columns % h->block_columns)
    return input_fail(in, "%lld x %lld does not divide into blocks of %lld x %lld", rows, columns,
                      (long long)h->block_rows, (long long)h->block_columns);
  if (h->has_diagonal && (rows != columns || h->block_rows != h->block_columns))
    return input_fail(in, "a separate diagonal needs a square matrix with square blocks");
  if (h->is_array && columns && rows > INT64_MAX / 2 / columns)
    return input_fail(in, "an array of %lld x %lld is too large", rows, columns);
  if (h->is_array && h->symmetry == GENERAL) h->stored = rows * columns;
  if (h->is_array && h->symmetry != GENERAL) h->stored = rows * (rows + (h->symmetry == SKEW_SYMMETRIC ? -1 : 1)) / 2;
  return 0;
}

static int read_sizes(Input *in, Header *h) {
  const char *at = skip_blanks(in->at);
  h->columns = 1;
  if (!take_count(&at, &h->rows) || (!h->is_vector && !take_count(&at, &h->columns)) ||
      (!h->is_array && !take_count(&at, &h->stored)) || *at != '\n')
    return input_fail(in, "expected the sizes (rows%s%s), but found %s", h->is_vector ? "" : ", columns",
                      h->is_array ? "" : ", entries", quote(at).text);
  return check_sizes(in, h);
}

/* Stops on the line of the sizes. */
static int read_comments(Input *in, Header *h) {
  for (input_skip_line(in); input_has_line(in); input_skip_line(in)) {
    const char *at = skip_blanks(in->at);
    if (*at != '\n' && !starts_comment(*at)) return 0;
    read_comment(at, h);
  }
  return input_fail(in, "the file ends before the line of sizes");
}

int market_read_old_header(Input *in, Header *h) {
  if (read_comments(in, &(Header){0})) return in->c->error.code;
  enum { ROWS, COLUMNS, BLOCKS, BLOCK_ROWS, BLOCK_COLUMNS, HAS_DIAGONAL, SIZES };
  int64_t sizes[SIZES];
  const char *at = skip_blanks(in->at);
  for (int k = 0; k < SIZES; k++)
    if (!take_count(&at, &sizes[k]) || sizes[k] > INT32_MAX)
      return input_fail(in, "expected the sizes (rows, columns, blocks, block shape, diagonal), but found %s",
                        quote(at).text);
  *h = (Header){.is_old = true,
                .has_diagonal = sizes[HAS_DIAGONAL],
                .has_rhs = true,
                .has_guess = true,
                .block_rows = sizes[BLOCK_ROWS],
                .block_columns = sizes[BLOCK_COLUMNS],
                .rows = sizes[ROWS] * sizes[BLOCK_ROWS],
                .columns = sizes[COLUMNS] * sizes[BLOCK_COLUMNS]};
  if (!check_sizes(in, h)) h->stored = sizes[BLOCKS] * h->block_rows * h->block_columns;
  return in->c->error.code;
}

int market_read_header(Input *in, Header *h) {
  *h = (Header){.base = 1, .block_rows = 1, .block_columns = 1};
  for (const char *at = in->at; *at != '\n';)
    if (!take_header_word(&at, h)) return input_fail(in, "%s is not a word of a Matrix Market banner", quote(at).text);
  if (h->is_array && h->field == FIELD_PATTERN) return input_fail(in, "an array cannot be a pattern");
  return read_comments(in, h) ? in->c->error.code : read_sizes(in, h);
}

static bool expected(Piece *piece, const char *what, const char *at) {
  error_set(&piece->error, CAIRN_ERROR_FILE, "expected %s, but found %s", what, quote(at).text);
  return false;
}

static bool take_index(const char **at, const char *what, Global count, int base, Global *index, Piece *piece) {
  if (!take_count(at, index)) return expected(piece, what, *at);
  *index -= base;
  if (*index >= 0 && *index < count) return true;
  error_set(&piece->error, CAIRN_ERROR_FILE, "%s of %lld is outside %d to %lld", what, (long long)*index + base, base,
            (long long)count - 1 + base);
  return false;
}

static bool check_symmetry(const Header *h, const ComplexEntry *entry, Piece *piece) {
  if (entry->row != entry->column && !h->lenient && !in_diagonal_block(h, entry->row, entry->column))
    piece->triangles |= entry->row > entry->column ? LOWER_TRIANGLE : UPPER_TRIANGLE;
  if (piece->triangles == BOTH_TRIANGLES)
    error_set(&piece->error, CAIRN_ERROR_FILE,
              "a %s file stores one triangle, but this one has entries in both; if it holds the whole matrix, its "
              "banner must say general",
              symmetry_names[h->symmetry]);
  if (h->symmetry == SKEW_SYMMETRIC && entry->row == entry->column && entry->value != 0)
    error_set(&piece->error, CAIRN_ERROR_FILE, "the diagonal of a skew-symmetric matrix must be zero");
  return !piece->error.code;
}

static bool parse_entry(const Header *h, locale_t c_locale, const char **at, Piece *piece) {
  ComplexEntry *entry = &piece->entries[piece->count];
  *entry = (ComplexEntry){.value = 1};
  if (!h->is_array) {
    if (!take_index(at, "a row index", h->rows, h->base, &entry->row, piece)) return false;
    if (!h->is_vector && !take_index(at, "a column index", h->columns, h->base, &entry->column, piece)) return false;
  }
  if (h->field != FIELD_PATTERN && !take_real(at, c_locale, &entry->value))
    return expected(piece, "a finite number", *at);
  if (h->field == FIELD_COMPLEX && !take_real(at, c_locale, &entry->imaginary))
    return expected(piece, "a finite imaginary part", *at);
  if (**at != '\n' && !starts_comment(**at)) return expected(piece, "the end of the line", *at);
  if (h->symmetry != GENERAL && !h->is_array && !check_symmetry(h, entry, piece)) return false;
  piece->count++;
  return true;
}

void market_parse(const Header *header, locale_t c_locale, int64_t most, int triangles, Piece *piece) {
  piece->count = piece->newlines = piece->error.code = 0;
  piece->triangles = triangles;
  const char *at = piece->begin;
  while (at < piece->end && piece->count < most) {
    at = skip_blanks(at);
    if (*at != '\n' && !starts_comment(*at) && !parse_entry(header, c_locale, &at, piece)) break;
    while (*at != '\n') at++;
    if (at == piece->end) break; /* the file has no final newline */
    at++;
    piece->newlines++;
  }
  piece->stop = at;
}
