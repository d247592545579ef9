/* Looking up methods and parameters, and turning text into their values. */
#pragma once

#include "config/config.h"
#include "config/words.h"

#define AUTO_NAME "AUTO"
#define NO_SOLVER_NAME "NOSOLVER"

size_t method_param_count(const Method *method); /* takes NULL */
const Param *method_param(const Method *method, const char *name, bool any_case);
bool method_is_named(const Method *method, const char *name, bool any_case);

/* Table 0 is the common one, and the methods' follow. NULL after the last. */
static inline const Method *registry_table(const Registry *registry, size_t i) {
  return i ? registry->methods[i - 1] : registry->common;
}
const Method *registry_method(const Registry *registry, const char *name, bool any_case);

/* These return false with the cause, which does not say where the text came from. In AmgX's dialect, case matters and
 * an integer drops its fraction. */
bool registry_read_method(const Registry *registry, const char *text, bool amgx, bool at_root, const Method **method,
                          Error *cause); /* NULL for NOSOLVER and AUTO */
bool param_read(const Param *param, const char *text, bool amgx, void *value, Error *cause); /* not for PARAM_SOLVER */
