#include "config/params.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

size_t method_param_count(const Method *method) {
  size_t count = 0;
  while (method && method->params && method->params[count].name) count++;
  return count;
}

const Param *method_param(const Method *method, const char *name, bool any_case) {
  Token token = token_of(name);
  for (const Param *param = method->params; param && param->name; param++)
    if (token_is(token, param->name, any_case)) return param;
  return NULL;
}

bool method_is_named(const Method *method, const char *name, bool any_case) {
  return word_is(name, method->name, any_case) || word_is(name, method->alias, any_case);
}

const Method *registry_method(const Registry *registry, const char *name, bool any_case) {
  for (const Method *const *method = registry->methods; *method; method++)
    if (method_is_named(*method, name, any_case)) return *method;
  return NULL;
}

#define REFUSE(cause, ...) (error_set(cause, CAIRN_ERROR_CONFIG, __VA_ARGS__), false)

bool registry_read_method(const Registry *registry, const char *text, bool amgx, bool at_root, const Method **method,
                          Error *cause) {
  const char *special = at_root ? AUTO_NAME : NO_SOLVER_NAME;
  *method = registry_method(registry, text, !amgx);
  if (*method || word_is(text, special, !amgx)) return true;
  if (!at_root && word_is(text, AUTO_NAME, true)) return REFUSE(cause, "only the outermost solver can be AUTO");
  if (at_root && word_is(text, NO_SOLVER_NAME, true)) return REFUSE(cause, "the outermost solver cannot be NOSOLVER");
  Writer out = {0};
  for (const Method *const *known = registry->methods; *known; known++) {
    writer_add(&out, "%s|", (*known)->name);
    if ((*known)->alias) writer_add(&out, "%s|", (*known)->alias);
  }
  writer_add(&out, "%s", special);
  char *names = writer_take(&out);
  Speller speller = {.word = text};
  speller_offer_list(&speller, names);
  error_set(cause, CAIRN_ERROR_CONFIG, "Cairn has no method %.80s%s; it has %s", text, speller.hint,
            names ? names : "others");
  free(names);
  return false;
}

static bool in_range(const char *range, double value) {
  if (!range) return isfinite(value);
  const char *comma = strchr(range, ',');
  if (!comma) return false;
  const char *upper = comma + 1 + strspn(comma + 1, " "), *close = range + strlen(range) - 1;
  double low = 0, high = 0;
  return number_read((Token){range + 1, (size_t)(comma - range - 1)}, &low) &&
         number_read((Token){upper, (size_t)(close - upper)}, &high) && (*range == '[' ? value >= low : value > low) &&
         (*close == ']' ? value <= high : value < high);
}

static bool read_choice(const Param *param, const char *text, bool amgx, int *value, Error *cause) {
  *value = list_find(param->range, text, !amgx);
  if (*value >= 0) return true;
  Speller speller = {.word = text};
  speller_offer_list(&speller, param->range);
  return REFUSE(cause, "Cairn has no %s %.80s%s; it has %s", param->name, text, speller.hint, param->range);
}

bool param_read(const Param *param, const char *text, bool amgx, void *value, Error *cause) {
  if (param->type == PARAM_CHOICE) return read_choice(param, text, amgx, value, cause);
  bool whole = param->type == PARAM_INT;
  double number = 0;
  if (!number_read(token_of(text), &number) || (!whole && token_is_boolean(token_of(text))))
    return REFUSE(cause, "%s must be a number", param->name);
  if (whole && !amgx && number != trunc(number)) return REFUSE(cause, "%s must be a whole number", param->name);
  if (whole) number = trunc(number);
  if (!in_range(param->range, number))
    return REFUSE(cause, "%s must lie in %s, and %.80s does not", param->name,
                  param->range ? param->range : "(-inf,inf)", text);
  if (whole && (number < INT_MIN || number > INT_MAX))
    return REFUSE(cause, "%s must lie in [%d,%d], and %.80s does not", param->name, INT_MIN, INT_MAX, text);
  if (whole)
    *(int *)value = (int)number;
  else
    *(double *)value = number;
  return true;
}
