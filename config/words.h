/* Names, numbers and growing strings, none of which depends on the host program's locale. */
#pragma once

#include <locale.h>
#include <stdbool.h>
#include <stddef.h>

/* Part of a string. */
typedef struct {
  const char *start;
  size_t length;
} Token;

Token token_of(const char *word);
bool token_is(Token token, const char *word, bool any_case); /* false for a NULL word */
static inline bool word_is(const char *a, const char *b, bool any_case) { return token_is(token_of(a), b, any_case); }

/* Takes the next word of a list such as "PMIS|HMIS". `*list` is NULL after the last. */
bool list_next(const char **list, Token *word);
/* The position of a word in such a list, or -1. Numbers match by value. */
int list_find(const char *list, const char *word, bool any_case);

/* Starts zeroed. Once memory has run out, additions do nothing. */
typedef struct {
  char *data;
  size_t length, capacity;
  bool failed;
} Writer;

void writer_add(Writer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Hands over the string, or NULL if memory ran out, and leaves the writer zeroed. */
char *writer_take(Writer *out);

/* Puts this thread in the "C" locale; `c_locale_leave` takes what `c_locale_enter` returned. */
locale_t c_locale_enter(void);
void c_locale_leave(locale_t previous);

bool token_is_boolean(Token text);
/* Takes a decimal number, `inf`, `true` or `false`, and nothing else. */
bool number_read(Token text, double *value);

typedef struct {
  char text[32];
} Numeral;

/* The fewest digits that read back exactly. */
Numeral number_print(double value);

/* Finds the name that a misspelt word most resembles. Start with only `word` set. */
typedef struct {
  const char *word;
  size_t distance;
  char hint[128]; /* " (did you mean X?)", or "" while nothing is close */
} Speller;

void speller_offer(Speller *speller, Token name);
void speller_offer_list(Speller *speller, const char *list);
