/* PETSc's options as Cairn's configuration. */
#include <jansson.h>
#include <stdlib.h>
#include <strings.h>

#include "engine.h"

enum { LONGEST_OPTION = 512 };

/* These would be overridden without a word, since the stopping test is the KSP's. */
static PetscBool is_stopping_test(const char *name) {
  static const char *const names[] = {"tolerance",   "absolute_tolerance", "alt_rel_tolerance", "rel_div_tolerance",
                                      "convergence", "max_iters",          "monitor_residual",  "norm"};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(names); k++)
    if (!strcasecmp(name, names[k])) return PETSC_TRUE;
  return PETSC_FALSE;
}

static PetscErrorCode read_parameter(OptionItems PetscOptionsObject, const char *stem, const char *name,
                                     Settings *settings) {
  char option[LONGEST_OPTION], value[LONGEST_OPTION] = "";
  PetscBool set;
  PetscFunctionBegin;
  PetscCall(PetscSNPrintf(option, sizeof option, "-%s%s", stem, name));
  PetscCall(PetscOptionsGetString(PetscOptionsObject->options, PetscOptionsObject->prefix, option, value, sizeof value,
                                  &set));
  if (!set) PetscFunctionReturn(PETSC_SUCCESS);
  REQUIRE(!is_stopping_test(name), PETSC_ERR_ARG_WRONG,
          "Cairn: %s would have no effect, because the KSP decides when to stop; use -ksp_rtol, -ksp_atol, "
          "-ksp_divtol or -ksp_max_it",
          option);
  const size_t used = strlen(settings->text), room = sizeof settings->text - used;
  const int length = snprintf(settings->text + used, room, "%s=%s,", name, *value ? value : "1");
  REQUIRE((size_t)length < room, PETSC_ERR_ARG_OUTOFRANGE, "Cairn: the options are too long; put them in a file");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A parameter may have any path before it, so the names come from the database and not from a list. */
PetscErrorCode read_settings(OptionItems PetscOptionsObject, const char *stem, Settings *settings) {
  const char *prefix = PetscOptionsObject->prefix;
  char start[LONGEST_OPTION], *all, *rest;
  PetscErrorCode error = PETSC_SUCCESS;
  PetscFunctionBegin;
  PetscCall(PetscSNPrintf(start, sizeof start, "-%sconfig", stem));
  PetscCall(PetscOptionsString(start, "Configuration file, in Cairn's form or AmgX's", "None", settings->file,
                               settings->file, sizeof settings->file, NULL));
  PetscCall(PetscSNPrintf(start, sizeof start, "-%s%s", prefix ? prefix : "", stem));
  const size_t length = strlen(start);
  PetscCall(PetscOptionsGetAll(PetscOptionsObject->options, &all));
  for (const char *word = strtok_r(all, " ", &rest); word && !error; word = strtok_r(NULL, " ", &rest))
    if (!strncasecmp(word, start, length) && strcasecmp(word + length, "config") != 0)
      error = read_parameter(PetscOptionsObject, stem, word + length, settings);
  PetscCall(PetscFree(all));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const char *field(const json_t *object, const char *name) {
  const char *text = json_string_value(json_object_get(object, name));
  return text ? text : "";
}

static PetscErrorCode list_table(OptionItems PetscOptionsObject, const char *stem, const json_t *table,
                                 const char *method) {
  const char *prefix = PetscOptionsObject->prefix;
  PetscFunctionBegin;
  for (size_t k = 0; k < json_array_size(table); k++) {
    const json_t *parameter = json_array_get(table, k);
    if (is_stopping_test(field(parameter, "name"))) continue;
    PetscCall((*PetscHelpPrintf)(PetscOptionsObject->comm, "  -%s%s%s <%s>: %s (%s)\n", prefix ? prefix : "", stem,
                                 field(parameter, "name"), field(parameter, "default"), field(parameter, "help"),
                                 method));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode list_parameters(OptionItems PetscOptionsObject, const char *stem) {
  PetscFunctionBegin;
  if (!PetscOptionsObject->printhelp || PetscOptionsObject->count != 1 || PetscOptionsObject->alreadyprinted)
    PetscFunctionReturn(PETSC_SUCCESS);
  char *text = cairn_describe_options(NULL, 1);
  json_t *all = text ? json_loads(text, 0, NULL) : NULL;
  free(text);
  REQUIRE(all, PETSC_ERR_MEM, "Cairn: out of memory");
  const json_t *methods = json_object_get(all, "methods");
  PetscErrorCode error = list_table(PetscOptionsObject, stem, json_object_get(all, "common"), "any solver");
  for (size_t k = 0; k < json_array_size(methods) && !error; k++) {
    const json_t *method = json_array_get(methods, k);
    error = list_table(PetscOptionsObject, stem, json_object_get(method, "parameters"), field(method, "name"));
  }
  json_decref(all);
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}
