/* The text of a Matrix Market file, with AmgX's extensions. Not collective, unless marked. */
#pragma once

#include "core/io/system.h"

typedef struct {
  Field field;
  Symmetry symmetry;
  bool is_array, is_vector;
  bool is_plain; /* a table with no banner */
  bool is_old;   /* AmgX's %%MatrixNVAMG, whose entries are blocks */
  bool lenient;  /* takes what AmgX lets pass: both triangles, wrong lengths of vectors, data left over */
  bool in_order;
  bool has_diagonal, has_rhs, has_guess; /* AmgX's sections after the entries */
  int base;
  int64_t block_rows, block_columns;
  Global rows, columns;
  int64_t stored; /* entry lines */
} Header;

/* Whether a banner comes next, after any byte-order mark and blank lines. */
bool market_find_banner(Input *in);
/* Whether that line is the banner of AmgX's old format instead. */
bool market_find_old_banner(const Input *in);
/* Reads from the banner to the sizes, and stops on the line of the sizes. */
int market_read_header(Input *in, Header *header);
/* The same for the old format. */
int market_read_old_header(Input *in, Header *header);
/* Collective. Reads the rest of a file that holds only entries, and adds this rank's to `pile`. */
int market_read_entries(Ctx *c, Input *in, const Header *header, const Global *starts, Pile *pile);

typedef struct {
  Global row, column;
  double value, imaginary;
} ComplexEntry;

/* A run of whole lines, which one thread parses. */
typedef struct {
  const char *begin, *end;
  ComplexEntry *entries; /* with room for one per line; an array's have no row or column yet */
  const char *stop;
  int64_t count, newlines; /* before `stop` */
  int triangles;           /* a bit for each in which a matrix with symmetry has had an entry */
  Error error;             /* of the line at `stop` */
} Piece;

enum { LOWER_TRIANGLE = 1, UPPER_TRIANGLE = 2, BOTH_TRIANGLES = 3 };

/* With symmetry, AmgX stores these blocks whole. */
static inline bool in_diagonal_block(const Header *h, Global row, Global column) {
  return h->block_rows > 1 && !h->is_array && row / h->block_rows == column / h->block_rows;
}

/* Parses up to `most` entries, stopping at a bad line. `triangles` comes from the lines before the piece. */
void market_parse(const Header *header, locale_t c_locale, int64_t most, int triangles, Piece *piece);
