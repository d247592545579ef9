/* What a configuration means: one value as AmgX would look it up, or the whole tree for people to read. */
#include "config/resolver.h"

enum { INDENT = 4, LINE_WIDTH = 100 };

static const Setting *last_setting(const Config *config, const char *scope, Token name) {
  for (size_t i = config ? config->count : 0; i--;) {
    const Setting *setting = &config->settings[i];
    if (setting->scope && !strcmp(setting->scope, scope) && token_is(name, setting->key, false)) return setting;
  }
  return NULL;
}

const char *config_amgx_value(const Config *config, const char *path) {
  for (const char *scope = DEFAULT_SCOPE;;) {
    Token step = {path, strcspn(path, ".")};
    const Setting *setting = last_setting(config, scope, step);
    if (!path[step.length]) {
      const AmgxName *known = amgx_name_find(path);
      return setting ? setting->value : known ? known->init : NULL;
    }
    scope = setting && setting->opens ? setting->opens : DEFAULT_SCOPE;
    path += step.length + 1;
  }
}

/* Below the root, the defaults that every solver has would bury the ones that matter. */
static bool is_worth_showing(const Node *node, const Field *field, bool at_root) {
  const char *name = field->param->name;
  if (field->param->type == PARAM_SOLVER) return false;
  return at_root || field->setter != SET_BY_DEFAULT || !strcmp(name, "max_iters") ||
         method_param(node->method, name, false);
}

/* The values that were set, or else the defaults, on as few lines as fit. */
static void explain_values(Writer *out, const Node *node, int indent, bool set) {
  size_t line_start = 0;
  for (const Field *field = node->origin->fields; field < node->origin->fields + node->origin->count; field++) {
    if (!is_worth_showing(node, field, indent == INDENT) || (field->setter != SET_BY_DEFAULT) != set) continue;
    if (!line_start || out->length - line_start + strlen(field->param->name) > LINE_WIDTH) {
      const char *label = line_start ? "" : set ? "set" : "default";
      line_start = out->length;
      writer_add(out, "\n%*s%-8s", indent, "", label);
    }
    writer_add(out, " %s=", field->param->name);
    field_print(out, field);
  }
}

static void explain_solver(Writer *out, const Node *node, const char *role, Setter setter, int indent) {
  const char *name = !node ? NO_SOLVER_NAME : node->method ? node->method->name : AUTO_NAME;
  writer_add(out, "%s%*s%s: %s%s", indent ? "\n" : "", indent, "", role, name,
             setter == SET_BY_DEFAULT ? " (by default)" : "");
  if (!node) return;
  explain_values(out, node, indent + INDENT, true);
  explain_values(out, node, indent + INDENT, false);
  for (const Field *field = node->origin->fields; field < node->origin->fields + node->origin->count; field++)
    if (field->param->type == PARAM_SOLVER)
      explain_solver(out, field_child(field), field->param->name, field->setter, indent + INDENT);
}

char *node_explain(const Node *root) {
  Writer out = {0};
  explain_solver(&out, root, "solver", root->origin->method_setter, 0);
  writer_add(&out, "\n");
  const char *pending = root->origin->pending;
  if (pending && *pending) writer_add(&out, "\nThese apply to the tree that AUTO chooses:\n%s", pending);
  const char *unread = root->origin->warnings, *harmless = root->origin->harmless;
  writer_add(&out, "\n%s\n%s%s", *unread || *harmless ? "Settings with no effect:" : "No setting goes unread.", unread,
             harmless);
  return writer_take(&out);
}
