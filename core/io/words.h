/* The words of a line of text, whatever the host program's locale. The line must end in a newline. */
#pragma once

#include <locale.h>

#include "core/context.h"

enum { LONGEST_NUMBER = 1024 };

static inline bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }
static inline bool ends_word(char letter) { return is_blank(letter) || letter == '\n'; }
static inline bool starts_comment(char letter) { return letter == '%' || letter == '#'; }

static inline const char *skip_blanks(const char *at) {
  while (is_blank(*at)) at++;
  return at;
}

static inline const char *skip_word(const char *at) {
  while (!ends_word(*at)) at++;
  return at;
}

/* These read the word at *at, and on success move to the start of the next word or to the newline. */

/* `word` is in lower case, and matches any case. */
bool take_word(const char **at, const char *word);
/* A whole number from 0 to 10^18 - 1. */
bool take_count(const char **at, int64_t *value);
/* A finite number, correctly rounded. Its exponent may start with Fortran's D. */
bool take_real(const char **at, locale_t c_locale, double *value);

typedef struct {
  char text[48];
} Quote;
/* The word, made short and printable for a message; or "the end of the line". */
Quote quote(const char *at);
