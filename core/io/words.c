#include "core/io/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef unsigned __int128 Wide;

enum { MOST_DIGITS = 19, MOST_FIVES = 27 }; /* that 64 bits hold */

static bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
static int lower(char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; }

static bool finish_word(const char **at, const char *end) {
  if (!ends_word(*end)) return false;
  *at = skip_blanks(end);
  return true;
}

/* Appends digits to *value, which wraps if there are too many. Returns how many there were. */
static ptrdiff_t add_digits(const char **at, uint64_t *value) {
  const char *first = *at, *p = first;
  uint64_t sum = *value;
  for (; is_digit(*p); p++) sum = sum * 10 + (uint64_t)(*p - '0');
  *value = sum;
  *at = p;
  return p - first;
}

static bool take_sign(const char **at) {
  bool negative = **at == '-';
  *at += negative || **at == '+';
  return negative;
}

bool take_word(const char **at, const char *word) {
  const char *p = *at;
  for (; *word && lower(*p) == *word; word++) p++;
  return !*word && finish_word(at, p);
}

bool take_count(const char **at, int64_t *value) {
  const char *p = *at;
  uint64_t sum = 0;
  ptrdiff_t digits = add_digits(&p, &sum);
  if (!digits || digits >= MOST_DIGITS || !finish_word(at, p)) return false;
  *value = (int64_t)sum;
  return true;
}

static double power_of_two(int exponent) {
  uint64_t bits = (uint64_t)(1023 + exponent) << 52;
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* mantissa * 5^exponent * 2^exponent in integers, so that the conversion to double is the only rounding. */
static double scale_exactly(uint64_t mantissa, int exponent) {
  static const uint64_t low_fives[] = {1, 5, 25, 125, 625, 3125, 15625};
  static const uint64_t high_fives[] = {1, 78125, 6103515625, 476837158203125};
  uint64_t fives = low_fives[abs(exponent) % 7] * high_fives[abs(exponent) / 7];
  if (exponent >= 0 || !mantissa) return (double)((Wide)mantissa * fives) * power_of_two(exponent);
  /* The quotient gets 62 or 63 bits. Its last one records a remainder, which is all that rounding needs of it. */
  int shift = 62 + __builtin_clzll(mantissa) - __builtin_clzll(fives);
  Wide dividend = (Wide)mantissa << shift;
  uint64_t quotient = (uint64_t)(dividend / fives);
  quotient |= (Wide)quotient * fives != dividend;
  return (double)(int64_t)quotient * power_of_two(exponent - shift);
}

static double convert_slowly(const char *first, const char *end, locale_t c_locale) {
  char copy[LONGEST_NUMBER + 1], *to = copy;
  if (end - first > LONGEST_NUMBER) return NAN;
  for (; first < end; first++) *to++ = (char)(lower(*first) == 'd' ? 'e' : *first);
  *to = 0;
  return strtod_l(copy, NULL, c_locale);
}

bool take_real(const char **at, locale_t c_locale, double *value) {
  const char *p = *at;
  bool negative = take_sign(&p);
  const char *first = p;
  uint64_t mantissa = 0;
  ptrdiff_t digits = add_digits(&p, &mantissa), decimals = 0;
  if (*p == '.') {
    p++;
    decimals = add_digits(&p, &mantissa);
    digits += decimals;
  }
  if (!digits) return false;
  for (const char *lead = first; digits > MOST_DIGITS && (*lead == '0' || *lead == '.'); lead++) digits -= *lead == '0';

  int64_t exponent = -decimals;
  if (lower(*p) == 'e' || lower(*p) == 'd') {
    p++;
    bool downwards = take_sign(&p);
    uint64_t power = 0;
    ptrdiff_t power_digits = add_digits(&p, &power);
    if (!power_digits) return false;
    exponent = power_digits >= MOST_DIGITS ? INT64_MAX : exponent + (downwards ? -(int64_t)power : (int64_t)power);
  }
  bool fits = digits <= MOST_DIGITS && llabs(exponent) <= MOST_FIVES;
  double size = fits ? scale_exactly(mantissa, (int)exponent) : convert_slowly(first, p, c_locale);
  *value = negative ? -size : size;
  return isfinite(size) && finish_word(at, p);
}

Quote quote(const char *at) {
  if (*at == '\n') return (Quote){"the end of the line"};
  Quote quoted = {"'"};
  size_t length = 1;
  for (; !ends_word(*at) && length < sizeof quoted.text - 2; at++)
    quoted.text[length++] = (char)(*at > ' ' && *at <= '~' ? *at : '?');
  quoted.text[length] = '\'';
  return quoted;
}
