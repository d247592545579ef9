/* Configuration: text to a checked tree of solvers, and back. It knows methods only through their parameter tables. */
#pragma once

#include "core/context.h"

C_LINKAGE_BEGIN

typedef enum {
  PARAM_INT,    /* stored as int */
  PARAM_REAL,   /* double */
  PARAM_CHOICE, /* int: the position of the value in `range` */
  PARAM_SOLVER  /* const Node *: a child, or NULL for NOSOLVER */
} ParamType;

typedef struct {
  const char *name; /* NULL ends a table */
  ParamType type;
  size_t offset;
  const char *init;        /* the default */
  const char *nested_init; /* Cairn's default below the root, where it differs */
  const char *amgx_init;   /* the default in AmgX's dialect, where it differs */
  const char *range;       /* "[0,inf)", "(0,2]"; or the choices, "PMIS|HMIS" */
  const char *help;
  bool live; /* may change without a new setup */
} Param;

typedef struct {
  const char *name, *alias; /* the alias may be NULL */
  const char *help;
  size_t size;         /* of the struct that `params` fills */
  const Param *params; /* may be NULL */
} Method;

typedef struct {
  const Method *const *methods; /* ends with NULL; AUTO and NOSOLVER are not among them */
  const Method *common;         /* the parameters that every solver has */
} Registry;

typedef struct Node {
  const Method *method; /* NULL at a root that is still AUTO; `common` is filled even so */
  void *common, *own;   /* zeroed structs of the two tables' sizes, filled from them */
  struct NodeOrigin *origin;
} Node;

static inline const Node *node_child(const Node *node, const Param *param) {
  return *(const Node *const *)((const char *)node->own + param->offset);
}

/* Settings as they were given, in order. */
typedef struct Config Config;

/* Returns `earlier` (which may be NULL, and is left alone) with the text's settings added, or NULL with an error.
 * `path` names the file that the text came from, or is NULL for a string. */
Config *config_parse(const Config *earlier, const char *text, const char *path, cairn_dialect dialect, Error *error);
void config_free(Config *config);
/* Fails on a name that neither the registry nor AmgX has. */
void config_check_names(const Config *config, const Registry *registry, Error *error);
/* A copy without AmgX's process-wide settings, or NULL with an error. */
Config *config_for_solvers(const Config *config, Error *error);
/* See cairn_settings_value. */
const char *config_amgx_value(const Config *config, const char *path);

/* Builds the tree, or returns NULL with an error. A NULL config has no settings. Where the root is AUTO, `automatic`
 * is the tree that AUTO chose, in Cairn's form, and the settings override it; if it is NULL, the root's method stays
 * NULL and the other settings are only checked against every table. The tree does not refer to `config`. */
Node *config_resolve(const Config *config, const char *automatic, const Registry *registry, Error *error);
void node_free(Node *root);

/* Who set one of a node's parameters. What AUTO chose counts as a default. */
typedef enum { SET_BY_DEFAULT, SET_IN_CAIRN_DIALECT, SET_IN_AMGX_DIALECT } Setter;
Setter node_setter(const Node *node, const char *name);
/* Whether the node takes AmgX's defaults. */
bool node_is_amgx(const Node *node);
/* Whether two trees differ only in live parameters. */
bool node_same_setup(const Node *a, const Node *b);
/* A line for each setting that no solver in the tree reads, or "". Owned by the root. */
const char *node_warnings(const Node *root);

/* These return text that the caller frees with free(), or NULL when out of memory. */
char *node_print(const Node *root);   /* in Cairn's form; resolves to the same tree */
char *node_explain(const Node *root); /* indented, for people */
char *registry_describe(const Registry *registry, const char *name, bool as_json); /* also NULL for an unknown name */
char *registry_describe_amgx(const Registry *registry);

C_LINKAGE_END
