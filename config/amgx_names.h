/* What AmgX's dialect knows of AmgX's parameters, whether or not Cairn has them. */
#pragma once

#include <stdbool.h>

/* The methods that AmgX refuses as children in scope `default`. */
#define AMGX_NEEDS_OWN_SCOPE "AMG|PCG|PCGF|PBICGSTAB|FGMRES"

typedef enum {
  AMGX_WORD = 1 << 0,         /* the value is not a number */
  AMGX_HARMLESS = 1 << 1,     /* has no effect in Cairn, by design */
  AMGX_REPORTING = 1 << 2,    /* does not change the mathematics */
  AMGX_PROCESS = 1 << 3,      /* belongs to no solver, and is read from scope `default` */
  AMGX_ONLY_DEFAULT = 1 << 4, /* an error in any other scope */
  AMGX_TRAVELS = 1 << 6,      /* goes on to the first solver below that has it */
  AMGX_NOT_SHARED = 1 << 5    /* of the solvers that live in scope `default`, only the first reads it */
} AmgxFlag;

typedef struct {
  const char *name; /* NULL ends the table */
  const char *init; /* NULL where it does not matter */
  unsigned flags;
  const char *readers; /* the methods that read it in AmgX; NULL for all */
  const char *choices; /* where no table of Cairn's checks them */
} AmgxName;

extern const AmgxName amgx_names[];

const AmgxName *amgx_name_find(const char *name);
static inline bool amgx_name_has(const AmgxName *name, unsigned flags) { return name && (name->flags & flags); }
/* Whether this value asks for other mathematics than AmgX's default does. */
bool amgx_name_alters(const AmgxName *name, const char *value);
/* The nearest choice that Cairn has, where it lacks this value of the parameter; else NULL. */
const char *amgx_stand_in(const char *name, const char *value);
