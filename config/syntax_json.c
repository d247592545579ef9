/* JSON: nested objects are scopes in AmgX's dialect, and paths in Cairn's. */
#include <jansson.h>
#include <stdlib.h>

#include "config/amgx_names.h"
#include "config/settings.h"

typedef struct {
  Parser *parser;
  const char *cursor; /* just past the last key that was found in the text */
} Walk;

/* jansson keeps members in order but not their positions, so the text is followed alongside. */
static void find_line(Walk *walk, const char *key) {
  while (*walk->cursor) {
    char c = *walk->cursor++;
    walk->parser->line += c == '\n';
    if (c != '"') continue;
    const char *start = walk->cursor, *end = start;
    while (*end != '"') end += *end == '\\' ? 2 : 1;
    walk->cursor = end + 1;
    Token string = {start, (size_t)(end - start)};
    for (end++; *end && *end <= ' ';) end++;
    if (*end == ':' && token_is(string, key, false)) return;
  }
}

static void add_value(Parser *parser, const char *scope, const char *key, const json_t *value) {
  const AmgxName *known = scope ? amgx_name_find(key) : NULL;
  if (json_is_number(value)) {
    Numeral numeral = number_print(json_number_value(value));
    parser_add(parser, scope, key, NULL, numeral.text);
  } else if (json_is_boolean(value)) {
    parser_add(parser, scope, key, NULL, json_is_true(value) ? "true" : "false");
  } else if (json_is_string(value)) {
    if (known && !amgx_name_has(known, AMGX_WORD))
      parser_fail(parser, token_of(key), "expected a number, without quotes");
    parser_add(parser, scope, key, NULL, json_string_value(value));
  } else if (scope) {
    parser_warn(parser, token_of(key), "skipped, as AmgX skips null and arrays");
  } else {
    parser_fail(parser, token_of(key), "null and arrays are not values");
  }
}

static char *join(Parser *parser, const char *before, const char *between, const char *after) {
  Writer out = {0};
  writer_add(&out, "%s%s%s", before, between, after);
  char *joined = writer_take(&out);
  if (!joined) config_out_of_memory(parser->error);
  return joined;
}

static bool may_descend(Parser *parser, const char *key, int depth) {
  if (depth > CONFIG_MAX_DEPTH)
    parser_fail(parser, token_of(key), "objects are nested deeper than the limit of %d", CONFIG_MAX_DEPTH);
  return !parser->error->code;
}

static void walk_paths(Walk *walk, json_t *object, const char *path, int depth) {
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(object, key, value) {
    find_line(walk, key);
    char *full = join(walk->parser, path, *path ? "." : "", key);
    if (full && !json_is_object(value))
      add_value(walk->parser, NULL, full, value);
    else if (full && may_descend(walk->parser, key, depth + 1))
      walk_paths(walk, value, full, depth + 1);
    free(full);
    if (walk->parser->error->code) return;
  }
}

static const char *scope_of(Parser *parser, const json_t *object, const char *otherwise) {
  const json_t *scope = json_object_get(object, "scope");
  if (json_string_length(scope)) return json_string_value(scope);
  if (scope) parser_fail(parser, token_of("scope"), "expected a name, in quotes");
  return otherwise;
}

static void walk_scope(Walk *walk, json_t *object, const char *scope, int depth);

static void open_scope(Walk *walk, json_t *object, const char *parent, const char *key, int depth) {
  Parser *parser = walk->parser;
  char *unnamed = join(parser, parent, "_sub_", key);
  const char *scope = scope_of(parser, object, unnamed), *method = json_string_value(json_object_get(object, "solver"));
  if (!method)
    parser_fail(parser, token_of(key), "this object needs a member \"solver\" that names a method");
  else
    parser_add(parser, parent, key, scope, method);
  if (scope && may_descend(parser, key, depth)) walk_scope(walk, object, scope, depth);
  free(unnamed);
}

static void walk_scope(Walk *walk, json_t *object, const char *scope, int depth) {
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(object, key, value) {
    find_line(walk, key);
    if (!strcmp(key, "scope") || !strcmp(key, "config_version") || (depth && !strcmp(key, "solver"))) continue;
    if (json_is_object(value))
      open_scope(walk, value, scope, key, depth + 1);
    else
      add_value(walk->parser, scope, key, value);
    if (walk->parser->error->code) return;
  }
}

void parse_json(Parser *parser, const char *text) {
  json_error_t problem;
  locale_t previous = c_locale_enter();
  json_t *top = json_loads(text, JSON_DECODE_INT_AS_REAL, &problem);
  c_locale_leave(previous);
  if (!top) {
    if (parser->line && problem.line > 0) parser->line = (size_t)problem.line;
    parser_fail(parser, (Token){0}, "invalid JSON at column %d: %s", problem.column, problem.text);
    return;
  }
  Walk walk = {parser, text};
  if (parser_choose_dialect(parser, json_object_get(top, "config_version") != NULL))
    walk_scope(&walk, top, scope_of(parser, top, DEFAULT_SCOPE), 0);
  else
    walk_paths(&walk, top, "", 0);
  json_decref(top);
}
