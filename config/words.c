#include "config/words.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/context.h"

/* Not tolower(), which follows the locale. */
static int lower(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

Token token_of(const char *word) { return (Token){word, strlen(word)}; }

bool token_is(Token token, const char *word, bool any_case) {
  if (!word) return false;
  for (size_t i = 0; i < token.length; i++)
    if (!word[i] || (any_case ? lower(token.start[i]) != lower(word[i]) : token.start[i] != word[i])) return false;
  return !word[token.length];
}

bool list_next(const char **list, Token *word) {
  if (!*list) return false;
  *word = (Token){*list, strcspn(*list, "|")};
  *list = word->start[word->length] ? word->start + word->length + 1 : NULL;
  return true;
}

int list_find(const char *list, const char *word, bool any_case) {
  double number = 0, other = 0;
  bool numeric = number_read(token_of(word), &number);
  Token item;
  for (int i = 0; list_next(&list, &item); i++)
    if (token_is(item, word, any_case) || (numeric && number_read(item, &other) && other == number)) return i;
  return -1;
}

void writer_add(Writer *out, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int added = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  if (added < 0) out->failed = true;
  if (out->failed) return;
  size_t needed = out->length + (size_t)added + 1;
  if (needed > out->capacity) {
    char *larger = realloc(out->data, 2 * needed);
    out->failed = !larger;
    if (!larger) return;
    out->data = larger;
    out->capacity = 2 * needed;
  }
  va_start(arguments, format);
  vsnprintf(out->data + out->length, (size_t)added + 1, format, arguments);
  va_end(arguments);
  out->length += (size_t)added;
}

char *writer_take(Writer *out) {
  writer_add(out, "%s", "");
  char *text = out->failed ? NULL : out->data;
  if (!text) free(out->data);
  *out = (Writer){0};
  return text;
}

locale_t c_locale_enter(void) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  return plain ? uselocale(plain) : plain;
}

void c_locale_leave(locale_t previous) {
  if (previous) freelocale(uselocale(previous));
}

bool token_is_boolean(Token text) { return token_is(text, "true", true) || token_is(text, "false", true); }

bool number_read(Token text, double *value) {
  if (token_is_boolean(text)) {
    *value = lower(*text.start) == 't';
    return true;
  }
  char digits[400]; /* holds any double as %f writes it */
  if (!text.length || text.length >= sizeof digits) return false;
  for (size_t i = 0; i < text.length; i++) /* Fortran writes its exponents with a D */
    digits[i] = (char)(lower(text.start[i]) == 'd' ? 'e' : lower(text.start[i]));
  digits[text.length] = '\0';
  if (digits[strspn(digits, "+-.0123456789einf")]) return false;
  char *end = NULL;
  locale_t previous = c_locale_enter();
  *value = strtod(digits, &end);
  c_locale_leave(previous);
  return !*end;
}

Numeral number_print(double value) {
  Numeral numeral;
  locale_t previous = c_locale_enter();
  /* Starting at 6 digits keeps 100 from becoming 1e2; %g drops the trailing zeros. */
  for (int digits = fabs(value) < 1 ? 1 : 6; digits <= 17; digits++) {
    snprintf(numeral.text, sizeof numeral.text, "%.*g", digits, value);
    if (strtod(numeral.text, NULL) == value) break;
  }
  c_locale_leave(previous);
  char *exponent = strchr(numeral.text, 'e');
  if (exponent) {
    exponent += exponent[1] == '-' ? 2 : 1;
    const char *significant = exponent + strspn(exponent, "+0");
    memmove(exponent, significant, strlen(significant) + 1);
  }
  return numeral;
}

enum { LONGEST_SPELT = 63 };

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t edit_distance(Token a, Token b) {
  unsigned char cost[LONGEST_SPELT + 1][LONGEST_SPELT + 1] = {{0}};
  for (size_t i = 0; i <= a.length; i++)
    for (size_t j = 0; j <= b.length; j++) {
      int least = (int)(i + j);
      if (i && j) {
        least = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
        least = MIN(least, cost[i - 1][j - 1] + (lower(a.start[i - 1]) != lower(b.start[j - 1])));
      }
      if (i > 1 && j > 1 && lower(a.start[i - 1]) == lower(b.start[j - 2]) &&
          lower(a.start[i - 2]) == lower(b.start[j - 1]))
        least = MIN(least, cost[i - 2][j - 2] + 1);
      cost[i][j] = (unsigned char)least;
    }
  return cost[a.length][b.length];
}

void speller_offer(Speller *speller, Token name) {
  Token word = token_of(speller->word);
  size_t longer = MAX(word.length, name.length);
  if (longer > LONGEST_SPELT) return;
  size_t distance = edit_distance(word, name);
  if (3 * distance > 2 * longer || (speller->hint[0] && distance >= speller->distance)) return;
  speller->distance = distance;
  snprintf(speller->hint, sizeof speller->hint, " (did you mean %.*s?)", (int)name.length, name.start);
}

void speller_offer_list(Speller *speller, const char *list) {
  for (Token name; list_next(&list, &name);) speller_offer(speller, name);
}
