/* The list of settings that every syntax is read into. */
#pragma once

#include <string.h>

#include "config/config.h"
#include "config/words.h"

#define CHILD_NAMES "preconditioner|smoother|coarse_solver"
#define DEFAULT_SCOPE "default"

enum { CONFIG_MAX_DEPTH = 32, CONFIG_MAX_SOLVERS = 256, CONFIG_MAX_WORD = 1000 };

typedef struct {
  const char *scope; /* NULL in Cairn's form */
  const char *key;   /* path.name; a child's method is set under the child's name, and the root's under "solver" */
  const char *opens; /* the scope of the solver that it names, or NULL */
  const char *value;
  const char *file; /* or NULL */
  size_t line;      /* or 0 */
  size_t source;    /* which text it came from, counted from 1 */
  char *strings;    /* owns the above in a Config */
} Setting;

struct Config {
  Setting *settings;
  size_t count, capacity;
  size_t sources;
  bool has_amgx_text;
  Writer warnings; /* on what the syntax dropped */
};

typedef struct {
  Config *config;
  const char *file;
  size_t line;
  cairn_dialect dialect; /* each syntax settles CAIRN_DIALECT_DETECT */
  Error *error;
} Parser;

void parse_entries(Parser *parser, const char *text);
void parse_json(Parser *parser, const char *text);

/* Settles the dialect, given whether the text sets config_version. Returns whether it is AmgX's. */
bool parser_choose_dialect(Parser *parser, bool sets_version);
/* Checks what needs no registry, and adds the setting. */
void parser_add(Parser *parser, const char *scope, const char *key, const char *opens, const char *value);
void parser_fail(Parser *parser, Token item, const char *format, ...) __attribute__((format(printf, 3, 4)));
void parser_warn(Parser *parser, Token item, const char *cause);

static inline bool is_default_scope(const char *scope) { return scope && !strcmp(scope, DEFAULT_SCOPE); }
const char *setting_name(const Setting *setting); /* the key without its path */
void setting_print(Writer *out, const Setting *setting);
void setting_fail(Error *error, const Setting *setting, const char *format, ...) __attribute__((format(printf, 3, 4)));
void setting_warn(Writer *out, const Setting *setting, const char *cause);

void config_out_of_memory(Error *error);
