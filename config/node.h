/* The inside of a node. */
#pragma once

#include "config/config.h"
#include "config/words.h"

typedef struct {
  const Param *param;
  void *value; /* in the node's `common` or `own` */
  Setter setter;
} Field;

typedef struct NodeOrigin {
  bool amgx;
  Setter method_setter;
  char *warnings; /* at the root */
  char *harmless; /* at the root: AmgX's settings that are ignored by design, and earn no warning */
  char *pending;  /* at a root that is still AUTO: a line for each setting that awaits the tree */
  size_t count;
  Field fields[]; /* the common parameters, then the method's */
} NodeOrigin;

Node *node_create(const Method *method, const Method *common); /* NULL when out of memory */
Field *node_field(const Node *node, Token name, bool any_case);
void field_print(Writer *out, const Field *field); /* its value */
static inline Node *field_child(const Field *field) {
  return field->param->type == PARAM_SOLVER ? *(Node **)field->value : NULL;
}
