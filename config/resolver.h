/* The state of config_resolve, shared by the two halves: building the tree, and judging the settings left over. */
#pragma once

#include "config/amgx_names.h"
#include "config/node.h"
#include "config/params.h"
#include "config/settings.h"

/* A node while the tree is being built. */
typedef struct Place {
  Node *node;
  const struct Place *parent;
  const char *scope;    /* the AmgX scope that it reads, or NULL */
  int depth;            /* 1 at the root */
  bool takes_automatic; /* the user has replaced neither it nor a solver above it */
} Place;

/* A setting on its way to a node. In a tree with AmgX's defaults, a plain name is read in its scope and nowhere else.
 * Any other setting travels: it goes to the first node, at or below its anchor, that has the next step of its key. */
typedef struct {
  const Setting *setting;
  const AmgxName *amgx_name; /* in AmgX's dialect, if AmgX has the name */
  const char *rest;          /* of the key */
  const Place *anchor;       /* NULL unless it travels */
  bool automatic;            /* AUTO chose it */
  bool placed;               /* a node has taken it */
  bool stranded;             /* its path leads into a NOSOLVER */
  const Node *lacking;       /* a node that would read it in AmgX, but has no such parameter */
} Entry;

typedef struct {
  const Registry *registry;
  Error *error;
  Entry *entries; /* AUTO's first, so that the user's override them */
  size_t entry_count;
  Place places[CONFIG_MAX_SOLVERS]; /* breadth first */
  size_t place_count;
  const Place *first_in_default;
  bool under_auto;
  bool automatic_replaced;
  size_t last_method_source; /* the latest text that chose a method in the tree */
} Resolver;

/* Turns each setting that no node took into an error, a warning or, before AUTO has chosen, a pending line. */
void judge_leftovers(const Resolver *resolver, const Config *config);
