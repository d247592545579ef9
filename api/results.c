/* What a solver tells about itself, when asked. */
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/api.h"

void text_clear(Text *text) {
  free(text->chars);
  *text = (Text){0};
}

/* Numbers have a decimal point whatever the host program's locale. */
void text_add(Text *text, const char *format, ...) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), callers = uselocale(plain);
  va_list arguments;
  va_start(arguments, format);
  char *piece = NULL;
  int length = vasprintf(&piece, format, arguments);
  va_end(arguments);
  uselocale(callers);
  if (plain) freelocale(plain);
  char *grown = length < 0 ? NULL : realloc(text->chars, text->length + length + 1);
  if (grown) memcpy(grown + text->length, piece, length + 1), text->chars = grown, text->length += length;
  text->failed |= !grown;
  if (length >= 0) free(piece);
}

const char *cairn_message(const cairn_solver *s) {
  return s ? s->error.text : "there is no solver: it was NULL, or memory ran out";
}
cairn_context *cairn_get_context(const cairn_solver *s) { return s ? s->c : NULL; }
const cairn_result *cairn_get_result(const cairn_solver *s) { return s ? &s->result : NULL; }
const char *cairn_get_notes(const cairn_solver *s) { return s && s->notes.chars ? s->notes.chars : ""; }

const cairn_level *cairn_get_levels(const cairn_solver *s, int *count) {
  if (count) *count = s ? s->level_count : 0;
  return s ? s->levels : NULL;
}

const char *cairn_status_name(cairn_status status) {
  static const char *const names[] = {"converged", "rounding_limit", "unchecked",    "iteration_limit", "stagnated",
                                      "diverged",  "breakdown",      "inconsistent", "stopped",         "not_solved"};
  return (size_t)status < LENGTH(names) ? names[status] : "unknown";
}

int cairn_hierarchy_checksum(cairn_solver *s, uint64_t *checksum) {
  if (!s || !checksum) return CAIRN_ERROR_ARGUMENT;
  solver_enter(s, NULL);
  const Solver *amg = solver_find(s->root, &amg_type);
  *checksum = s->first_checksum ? s->first_checksum : amg ? hierarchy_checksum(amg) : 0;
  return solver_leave(s);
}

const char *cairn_get_config(cairn_solver *s) {
  if (!s || !s->asked) return "";
  free(s->config_text);
  s->config_text = node_print(s->tree ? s->tree : s->asked);
  return s->config_text ? s->config_text : "";
}

const cairn_phase *cairn_get_profile(cairn_solver *s, int *count, double *copy_bandwidth) {
  Profile *profile = s ? s->profile : NULL;
  if (profile && copy_bandwidth && profile->copy_bandwidth == 0) {
    context_enter(s->c);
    profile->copy_bandwidth = measure_copy_bandwidth(s->c);
    context_leave(s->c);
  }
  if (count) *count = profile ? profile->count : 0;
  if (copy_bandwidth) *copy_bandwidth = profile ? profile->copy_bandwidth : 0;
  return profile ? profile->phases : NULL;
}
