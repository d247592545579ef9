/* Text to a list of settings: what the syntaxes have in common. */
#include "config/settings.h"

#include <stdio.h>
#include <stdlib.h>

#include "config/amgx_names.h"

const char *setting_name(const Setting *setting) {
  const char *dot = strrchr(setting->key, '.');
  return dot ? dot + 1 : setting->key;
}

static void append_copy(Config *config, Setting setting, Error *error) {
  if (config->count == config->capacity) {
    size_t capacity = 2 * config->capacity + 16;
    Setting *larger = realloc(config->settings, capacity * sizeof *larger);
    if (!larger) {
      config_out_of_memory(error);
      return;
    }
    config->settings = larger;
    config->capacity = capacity;
  }
  const char **strings[] = {&setting.scope, &setting.key, &setting.opens, &setting.value, &setting.file};
  size_t bytes = 0;
  for (size_t i = 0; i < LENGTH(strings); i++) bytes += *strings[i] ? strlen(*strings[i]) + 1 : 1;
  char *next = setting.strings = malloc(bytes);
  if (!next) {
    config_out_of_memory(error);
    return;
  }
  for (size_t i = 0; i < LENGTH(strings); i++) {
    if (!*strings[i]) continue;
    size_t size = strlen(*strings[i]) + 1;
    *strings[i] = memcpy(next, *strings[i], size);
    next += size;
  }
  config->settings[config->count++] = setting;
}

void config_free(Config *config) {
  if (!config) return;
  for (size_t i = 0; i < config->count; i++) free(config->settings[i].strings);
  free(config->settings);
  free(config->warnings.data);
  free(config);
}

/* A step named "solver" stays where it is: smoother.solver is smoother, and solver.tolerance is tolerance. */
static void simplify_key(Error *error, const Setting *setting, char key[CONFIG_MAX_WORD + 1]) {
  size_t length = 0;
  for (const char *rest = setting->key; rest;) {
    Token step = {rest, strcspn(rest, ".")};
    rest = rest[step.length] ? rest + step.length + 1 : NULL;
    if (!step.length) setting_fail(error, setting, "a name is missing beside a dot");
    if (token_is(step, "solver", !setting->scope) && (rest || length)) continue;
    if (length) key[length++] = '.';
    char *name = memcpy(key + length, step.start, step.length);
    length += step.length;
    key[length] = '\0';
    if (!rest || list_find(CHILD_NAMES, name, !setting->scope) >= 0) continue;
    Speller speller = {.word = name};
    speller_offer_list(&speller, CHILD_NAMES);
    setting_fail(error, setting, "%s is not a child%s; a path is made of %s", name, speller.hint, CHILD_NAMES);
    return;
  }
}

static void check_amgx_setting(Error *error, const Setting *setting) {
  const char *name = setting_name(setting);
  if (setting->opens && list_find("solver|" CHILD_NAMES, name, false) < 0)
    setting_fail(error, setting, "only solver|" CHILD_NAMES " can open a scope");
  const AmgxName *known = amgx_name_find(name);
  if (!known) return;
  double number = 0;
  if (!amgx_name_has(known, AMGX_WORD) && !number_read(token_of(setting->value), &number))
    setting_fail(error, setting, "%s must be a number", name);
  if (known->choices && list_find(known->choices, setting->value, false) < 0) {
    Speller speller = {.word = setting->value};
    speller_offer_list(&speller, known->choices);
    setting_fail(error, setting, "%s must be one of %s%s", name, known->choices, speller.hint);
  }
  if (amgx_name_has(known, AMGX_ONLY_DEFAULT) && !is_default_scope(setting->scope))
    setting_fail(error, setting, "%s can be set only in scope default", name);
}

void parser_add(Parser *parser, const char *scope, const char *key, const char *opens, const char *value) {
  const char *words[] = {scope, key, opens, value};
  for (size_t i = 0; i < LENGTH(words); i++)
    if (words[i] && strlen(words[i]) > CONFIG_MAX_WORD)
      parser_fail(parser, token_of(words[i]), "longer than the limit of %d characters", CONFIG_MAX_WORD);
  if (parser->error->code) return;
  Setting setting = {scope, key, opens, value, parser->file, parser->line, parser->config->sources, NULL};
  char simple_key[CONFIG_MAX_WORD + 1] = "";
  simplify_key(parser->error, &setting, simple_key);
  setting.key = simple_key;
  if (scope) check_amgx_setting(parser->error, &setting);
  const char *stand_in = scope && !parser->error->code ? amgx_stand_in(setting_name(&setting), value) : NULL;
  if (stand_in) {
    char cause[100];
    snprintf(cause, sizeof cause, "Cairn does not have this method, and runs %s in its place", stand_in);
    setting_warn(&parser->config->warnings, &setting, cause);
    setting.value = stand_in;
  }
  if (!parser->error->code) append_copy(parser->config, setting, parser->error);
}

bool parser_choose_dialect(Parser *parser, bool sets_version) {
  if (sets_version && parser->dialect == CAIRN_DIALECT_CAIRN)
    parser_fail(parser, token_of("config_version"), "this text is in AmgX's dialect, but Cairn's was asked for");
  if (parser->dialect == CAIRN_DIALECT_DETECT)
    parser->dialect = sets_version ? CAIRN_DIALECT_AMGX : CAIRN_DIALECT_CAIRN;
  parser->config->has_amgx_text |= parser->dialect == CAIRN_DIALECT_AMGX;
  return parser->dialect == CAIRN_DIALECT_AMGX;
}

/* A scope with a key in it, or with "" where the scope is being opened. */
typedef struct {
  const char *scope, *key;
  size_t index;
} Mention;

static int compare_subjects(const Mention *a, const Mention *b) {
  int order = a->scope && b->scope ? strcmp(a->scope, b->scope) : !b->scope - !a->scope;
  return order ? order : strcmp(a->key, b->key);
}

static int compare_mentions(const void *left, const void *right) {
  const Mention *a = left, *b = right;
  int order = compare_subjects(a, b);
  return order ? order : (a->index > b->index) - (a->index < b->index);
}

static void drop_keyless(Config *config) {
  size_t kept = 0;
  for (size_t i = 0; i < config->count; i++) {
    if (config->settings[i].key)
      config->settings[kept++] = config->settings[i];
    else
      free(config->settings[i].strings);
  }
  config->count = kept;
}

/* Refuses a scope that the last text opens twice, and drops overridden settings so that a program that changes a
 * tolerance at every step does not pile them up. */
static void settle_repeats(Config *config, Error *error) {
  Mention *mentions = malloc((2 * config->count + 1) * sizeof *mentions);
  if (!mentions) {
    config_out_of_memory(error);
    return;
  }
  Setting *settings = config->settings;
  size_t count = 0;
  for (size_t i = 0; i < config->count; i++) {
    mentions[count++] = (Mention){settings[i].scope, settings[i].key, i};
    if (settings[i].opens && settings[i].source == config->sources && !is_default_scope(settings[i].opens))
      mentions[count++] = (Mention){settings[i].opens, "", i};
  }
  qsort(mentions, count, sizeof *mentions, compare_mentions);
  for (size_t i = 1; i < count && !error->code; i++) {
    if (compare_subjects(&mentions[i - 1], &mentions[i])) continue;
    if (*mentions[i].key)
      settings[mentions[i - 1].index].key = NULL;
    else
      setting_fail(error, &settings[mentions[i].index], "scope %s is opened twice", mentions[i].scope);
  }
  free(mentions);
  drop_keyless(config);
}

static void check_encoding(Parser *parser, const char *text) {
  /* UTF-16 with no byte-order mark ends, as a C string, after one character. */
  if (!strncmp(text, "\xFF\xFE", 2) || !strncmp(text, "\xFE\xFF", 2) || (parser->file && *text > ' ' && !text[1]))
    parser_fail(parser, (Token){0}, "the text looks like UTF-16; save it as UTF-8 or ASCII");
  Parser at = *parser;
  for (const unsigned char *c = (const unsigned char *)text; *c && !at.error->code; c++) {
    at.line += *c == '\n';
    if (*c < '\t' || (*c > '\r' && *c < ' ') || *c == 0x7F)
      parser_fail(&at, (Token){0}, "byte 0x%02X is binary data, not configuration text", *c);
  }
}

Config *config_parse(const Config *earlier, const char *text, const char *path, cairn_dialect dialect, Error *error) {
  Config *config = calloc(1, sizeof *config);
  if (!config) {
    config_out_of_memory(error);
    return NULL;
  }
  if (earlier) {
    for (size_t i = 0; i < earlier->count; i++) append_copy(config, earlier->settings[i], error);
    config->sources = earlier->sources;
    config->has_amgx_text = earlier->has_amgx_text;
    if (earlier->warnings.data) writer_add(&config->warnings, "%s", earlier->warnings.data);
  }
  config->sources++;
  if (!text) text = "";
  if (!strncmp(text, "\xEF\xBB\xBF", 3)) text += 3;
  Parser parser = {config, path, path || strpbrk(text, "\r\n"), dialect, error};
  if (dialect != CAIRN_DIALECT_DETECT && dialect != CAIRN_DIALECT_CAIRN && dialect != CAIRN_DIALECT_AMGX)
    error_set(error, CAIRN_ERROR_ARGUMENT, "%d is not a cairn_dialect", (int)dialect);
  check_encoding(&parser, text);
  if (!error->code) (text[strspn(text, " \t\r\n")] == '{' ? parse_json : parse_entries)(&parser, text);
  if (!error->code) settle_repeats(config, error);
  if (config->warnings.failed) config_out_of_memory(error);
  if (!error->code) return config;
  config_free(config);
  return NULL;
}

Config *config_for_solvers(const Config *config, Error *error) {
  Config *copy = config_parse(config, "", NULL, CAIRN_DIALECT_AMGX, error);
  if (!copy) return NULL;
  for (Setting *setting = copy->settings; setting < copy->settings + copy->count; setting++)
    if (is_default_scope(setting->scope) && amgx_name_has(amgx_name_find(setting->key), AMGX_PROCESS))
      setting->key = NULL;
  drop_keyless(copy);
  return copy;
}
