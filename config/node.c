/* Making, comparing and printing trees. */
#include "config/node.h"

#include <stdlib.h>
#include <string.h>

#include "config/params.h"

static void *add_fields(NodeOrigin *origin, const Method *table) {
  char *values = calloc(1, MAX(table->size, 1));
  for (const Param *param = table->params; values && param && param->name; param++)
    origin->fields[origin->count++] = (Field){param, values + param->offset, SET_BY_DEFAULT};
  return values;
}

Node *node_create(const Method *method, const Method *common) {
  size_t count = method_param_count(common) + method_param_count(method);
  Node *node = calloc(1, sizeof *node);
  NodeOrigin *origin = calloc(1, sizeof *origin + count * sizeof(Field));
  if (!node || !origin) {
    free(node);
    free(origin);
    return NULL;
  }
  node->method = method;
  node->origin = origin;
  node->common = add_fields(origin, common);
  if (method) node->own = add_fields(origin, method);
  if (node->common && (node->own || !method)) return node;
  node_free(node);
  return NULL;
}

void node_free(Node *root) {
  if (!root) return;
  for (size_t i = 0; i < root->origin->count; i++) node_free(field_child(&root->origin->fields[i]));
  free(root->origin->warnings);
  free(root->origin->harmless);
  free(root->origin->pending);
  free(root->origin);
  free(root->common);
  free(root->own);
  free(root);
}

Field *node_field(const Node *node, Token name, bool any_case) {
  for (size_t i = 0; i < node->origin->count; i++)
    if (token_is(name, node->origin->fields[i].param->name, any_case)) return &node->origin->fields[i];
  return NULL;
}

Setter node_setter(const Node *node, const char *name) {
  if (!strcmp(name, "solver")) return node->origin->method_setter;
  const Field *field = node_field(node, token_of(name), false);
  return field ? field->setter : SET_BY_DEFAULT;
}

bool node_is_amgx(const Node *node) { return node->origin->amgx; }

static const char *or_empty(const char *text) { return text ? text : ""; }

const char *node_warnings(const Node *root) { return or_empty(root->origin->warnings); }

static bool same_value(const Field *a, const Field *b) {
  if (a->param->type == PARAM_SOLVER) return node_same_setup(field_child(a), field_child(b));
  if (a->param->type == PARAM_REAL) return *(const double *)a->value == *(const double *)b->value;
  return *(const int *)a->value == *(const int *)b->value;
}

bool node_same_setup(const Node *a, const Node *b) {
  if (!a || !b) return a == b;
  if (a->method != b->method || strcmp(or_empty(a->origin->pending), or_empty(b->origin->pending)) != 0) return false;
  for (size_t i = 0; i < a->origin->count; i++)
    if (!a->origin->fields[i].param->live && !same_value(&a->origin->fields[i], &b->origin->fields[i])) return false;
  return true;
}

void field_print(Writer *out, const Field *field) {
  const Param *param = field->param;
  if (param->type == PARAM_SOLVER) {
    const Node *child = field_child(field);
    writer_add(out, "%s", child ? child->method->name : NO_SOLVER_NAME);
  } else if (param->type == PARAM_REAL) {
    Numeral numeral = number_print(*(const double *)field->value);
    writer_add(out, "%s", numeral.text);
  } else if (param->type == PARAM_INT) {
    writer_add(out, "%d", *(const int *)field->value);
  } else {
    const char *choices = param->range;
    Token choice = token_of("");
    for (int i = 0; i <= *(const int *)field->value; i++) list_next(&choices, &choice);
    writer_add(out, "%.*s", (int)choice.length, choice.start);
  }
}

/* `path` is "" or ends in a dot. A node's own values come before its children, so that each solver is one block. */
static void print_fields(Writer *out, const Node *node, const char *path) {
  for (int children = 0; children < 2; children++)
    for (size_t i = 0; i < node->origin->count; i++) {
      const Field *field = &node->origin->fields[i];
      if ((field->param->type == PARAM_SOLVER) != children) continue;
      writer_add(out, "%s%s=", path, field->param->name);
      field_print(out, field);
      writer_add(out, "\n");
      if (!field_child(field)) continue;
      Writer longer = {0};
      writer_add(&longer, "%s%s.", path, field->param->name);
      if (longer.failed)
        out->failed = true;
      else
        print_fields(out, field_child(field), longer.data);
      free(longer.data);
    }
}

char *node_print(const Node *root) {
  Writer out = {0};
  writer_add(&out, "solver=%s\n", root->method ? root->method->name : AUTO_NAME);
  print_fields(&out, root, "");
  writer_add(&out, "%s", or_empty(root->origin->pending));
  return writer_take(&out);
}
