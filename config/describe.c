/* The reference of methods and parameters, as text or JSON. */
#include <jansson.h>
#include <stdlib.h>

#include "config/amgx_names.h"
#include "config/params.h"

static const Param root_params[] = {
    {"solver", PARAM_SOLVER, .init = AUTO_NAME, .amgx_init = "AMG", .help = "The outermost method"}, {0}};
static const Method root = {.params = root_params};
static const Method automatic = {
    .name = AUTO_NAME,
    .help = "Inspects the matrix and chooses the tree; a parameter set beside it overrides that one choice"};
static const Method no_solver = {.name = NO_SOLVER_NAME,
                                 .help = "Leaves out a preconditioner, smoother or coarse solver"};

static const char *const type_names[] = {
    [PARAM_INT] = "integer", [PARAM_REAL] = "real", [PARAM_CHOICE] = "choice", [PARAM_SOLVER] = "method"};

typedef struct {
  const char *name; /* what was asked for, or NULL for everything */
  bool found;
  Writer text;
  json_t *common, *methods; /* arrays, or NULL when writing text */
} Description;

static void write_param(Writer *out, const Param *param) {
  writer_add(out, "  %s=%s  (", param->name, param->init);
  if (param->type == PARAM_CHOICE)
    writer_add(out, "%s", param->range);
  else
    writer_add(out, "%s%s%s", type_names[param->type], param->range ? " in " : "", param->range ? param->range : "");
  if (param->nested_init) writer_add(out, "; %s below the root", param->nested_init);
  if (param->amgx_init) writer_add(out, "; %s in AmgX's dialect", param->amgx_init);
  writer_add(out, "%s)\n", param->live ? "; changes without a new setup" : "");
  if (param->help) writer_add(out, "      %s\n", param->help);
}

/* Takes over `item`. */
static void append(Description *d, json_t *array, json_t *item) {
  d->text.failed |= json_array_append_new(array, item) != 0;
}

static json_t *param_json(Description *d, const Param *param) {
  bool is_choice = param->type == PARAM_CHOICE;
  json_t *choices = is_choice ? json_array() : NULL;
  const char *list = is_choice ? param->range : NULL;
  for (Token choice; list_next(&list, &choice);) append(d, choices, json_stringn(choice.start, choice.length));
  return json_pack("{s:s, s:s, s:s?, s:s*, s:s*, s:s*, s:o*, s:b, s:s?}", "name", param->name, "type",
                   type_names[param->type], "default", param->init, "nested_default", param->nested_init,
                   "amgx_default", param->amgx_init, "range", is_choice ? NULL : param->range, "choices", choices,
                   "live", param->live, "help", param->help);
}

/* Writes the heading, and returns the JSON array that the table's parameters go to. */
static json_t *begin_table(Description *d, const Method *table, const char *heading) {
  if (!d->methods) {
    writer_add(&d->text, "%s%s", d->text.length ? "\n" : "", heading ? heading : table->name);
    if (!heading && table->alias) writer_add(&d->text, " or %s", table->alias);
    if (!heading && table->help) writer_add(&d->text, ": %s", table->help);
    writer_add(&d->text, "\n");
    return NULL;
  }
  if (heading) return d->common;
  json_t *method = json_pack("{s:s, s:s*, s:s?, s:[]}", "name", table->name, "alias", table->alias, "help", table->help,
                             "parameters");
  append(d, d->methods, method);
  return d->text.failed ? NULL : json_object_get(method, "parameters");
}

/* `heading` is NULL for a method. */
static void describe_table(Description *d, const Method *table, const char *heading) {
  bool whole = !d->name || (!heading && method_is_named(table, d->name, true));
  const Param *only = whole ? NULL : method_param(table, d->name, true);
  if (!whole && !only) return;
  d->found = true;
  json_t *array = begin_table(d, table, heading);
  for (const Param *param = table->params; param && param->name; param++) {
    if (only && param != only) continue;
    if (d->methods)
      append(d, array, param_json(d, param));
    else
      write_param(&d->text, param);
  }
}

static int write_piece(const char *piece, size_t length, void *out) {
  writer_add(out, "%.*s", (int)length, piece);
  return 0;
}

/* Takes over `top`. */
static void write_json(Writer *out, json_t *top) {
  if (json_dump_callback(top, write_piece, out, JSON_INDENT(2))) out->failed = true;
  writer_add(out, "\n");
  json_decref(top);
}

char *registry_describe(const Registry *registry, const char *name, bool as_json) {
  json_t *top = as_json ? json_pack("{s:[], s:[]}", "common", "methods") : NULL;
  if (as_json && !top) return NULL;
  Description d = {.name = name, .common = json_object_get(top, "common"), .methods = json_object_get(top, "methods")};
  describe_table(&d, &root, "The top of the tree");
  describe_table(&d, registry->common, "Common to every solver");
  describe_table(&d, &automatic, NULL);
  for (const Method *const *method = registry->methods; *method; method++) describe_table(&d, *method, NULL);
  describe_table(&d, &no_solver, NULL);
  if (as_json) write_json(&d.text, top);
  d.text.failed |= !d.found;
  return writer_take(&d.text);
}

static json_t *amgx_name_json(const Registry *registry, const AmgxName *known) {
  const Param *param = method_param(&root, known->name, false);
  for (size_t i = 0; !param && registry_table(registry, i); i++)
    param = method_param(registry_table(registry, i), known->name, false);
  const bool for_interface = amgx_name_has(known, AMGX_PROCESS) && !amgx_name_has(known, AMGX_HARMLESS);
  const char *help = param ? param->help : for_interface ? "For AmgX's C interface" : "Accepted, with no effect";
  return json_pack("{s:s?, s:s, s:s*}", "description", help, "type",
                   amgx_name_has(known, AMGX_WORD) ? "word" : "number", "default", known->init);
}

char *registry_describe_amgx(const Registry *registry) {
  Writer out = {0};
  json_t *top = json_object();
  for (const AmgxName *known = amgx_names; known->name; known++)
    out.failed |= json_object_set_new(top, known->name, amgx_name_json(registry, known)) != 0;
  write_json(&out, top);
  return writer_take(&out);
}
