/* Entries of the form [scope:]key[(new_scope)]=value: AmgX's legacy syntax, and without the scopes, Cairn's. */
#include "config/settings.h"

typedef char Word[CONFIG_MAX_WORD + 1];

static bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

static bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.' ||
         c == '+' || c == '-';
}

static Token trim(Token token) {
  while (token.length && is_blank(token.start[token.length - 1])) token.length--;
  while (token.length && is_blank(*token.start)) token = (Token){token.start + 1, token.length - 1};
  return token;
}

/* Cuts `whole` at the first `mark`, which neither side keeps. Changes nothing if there is none. */
static bool split(Token whole, char mark, Token *before, Token *after) {
  const char *at = memchr(whole.start, mark, whole.length);
  if (!at) return false;
  size_t length = (size_t)(at - whole.start);
  *before = trim((Token){whole.start, length});
  *after = trim((Token){at + 1, whole.length - length - 1});
  return true;
}

static void read_word(Parser *parser, Token entry, Token token, const char *what, Word word) {
  size_t valid = 0;
  while (valid < token.length && is_word_character(token.start[valid])) valid++;
  if (!token.length) {
    parser_fail(parser, entry, "the %s is missing", what);
  } else if (valid < token.length) {
    bool blank = is_blank(token.start[valid]);
    parser_fail(parser, entry, "the %s cannot contain '%c'%s", what, token.start[valid],
                blank ? "; commas, semicolons and line ends separate entries" : "");
  } else if (token.length > CONFIG_MAX_WORD) {
    parser_fail(parser, entry, "the %s is longer than the limit of %d characters", what, CONFIG_MAX_WORD);
  } else {
    memcpy(word, token.start, token.length);
    word[token.length] = '\0';
  }
}

typedef struct {
  Word scope, key, opens, value; /* "" where absent */
} Parts;

static void read_parts(Parser *parser, Token entry, Parts *parts) {
  *parts->scope = *parts->key = *parts->opens = *parts->value = '\0';
  for (size_t i = 0; i < entry.length && !parser->error->code; i++)
    if ((unsigned char)entry.start[i] > 0x7F)
      parser_fail(parser, (Token){entry.start, i}, "byte 0x%02X is not ASCII, which only a comment may contain",
                  (unsigned char)entry.start[i]);
  Token key, value, scope, opens, rest;
  if (!split(entry, '=', &key, &value)) {
    parser_fail(parser, entry, "expected name=value");
    return;
  }
  if (split(key, ':', &scope, &key)) read_word(parser, entry, scope, "scope", parts->scope);
  if (split(key, '(', &key, &opens)) {
    if (!split(opens, ')', &opens, &rest) || rest.length) parser_fail(parser, entry, "expected name(scope)=value");
    read_word(parser, entry, opens, "new scope", parts->opens);
  }
  read_word(parser, entry, key, "name", parts->key);
  read_word(parser, entry, value, "value", parts->value);
}

static void add_version_1(Parser *parser, const Parts *parts) {
  const char *key = parts->key, *value = parts->value;
  if (!strcmp(key, "smoother_weight")) key = "relaxation_factor";
  if (!strcmp(key, "min_block_rows")) key = "min_coarse_rows";
  if (!strcmp(value, "JACOBI") || !strcmp(value, "JACOBI_NO_CUSP")) value = "BLOCK_JACOBI";
  parser_add(parser, DEFAULT_SCOPE, key, NULL, value);
}

typedef enum { BEFORE_FIRST_ENTRY, CAIRN_FORM, AMGX_VERSION_1, AMGX_VERSION_2 } Syntax;

static Syntax parse_entry(Parser *parser, Token entry, Syntax syntax) {
  if (entry.length <= 2 && parser->dialect == CAIRN_DIALECT_AMGX) {
    parser_warn(parser, entry, "skipped, as AmgX skips any entry this short");
    return syntax;
  }
  Parts parts;
  read_parts(parser, entry, &parts);
  bool sets_version = !strcmp(parts.key, "config_version");
  if (syntax == BEFORE_FIRST_ENTRY) {
    syntax = parser_choose_dialect(parser, sets_version) ? AMGX_VERSION_1 : CAIRN_FORM;
    if (sets_version) {
      int version = list_find("1|2", parts.value, false) + 1;
      if (!version) parser_fail(parser, entry, "the version must be 1 or 2");
      return version == 2 ? AMGX_VERSION_2 : AMGX_VERSION_1;
    }
  }
  bool scoped = *parts.opens || (*parts.scope && !(syntax == AMGX_VERSION_1 && is_default_scope(parts.scope)));
  if (sets_version) parser_fail(parser, entry, "config_version must be the first entry");
  if (scoped && syntax != AMGX_VERSION_2) parser_fail(parser, entry, "scopes need config_version=2 as the first entry");
  if (is_default_scope(parts.opens)) parser_fail(parser, entry, "scope default cannot be opened");
  if (syntax == CAIRN_FORM)
    parser_add(parser, NULL, parts.key, NULL, parts.value);
  else if (syntax == AMGX_VERSION_1)
    add_version_1(parser, &parts);
  else
    parser_add(parser, *parts.scope ? parts.scope : DEFAULT_SCOPE, parts.key, *parts.opens ? parts.opens : NULL,
               parts.value);
  return syntax;
}

/* Not strcspn(), whose checked form in AddressSanitizer measures the whole text on each call. */
static const char *skip_to(const char *text, const char *marks) {
  while (!strchr(marks, *text)) text++;
  return text;
}

void parse_entries(Parser *parser, const char *text) {
  Syntax syntax = BEFORE_FIRST_ENTRY;
  while (*text && !parser->error->code) {
    const char *end = skip_to(text, ",;#\r\n");
    Token entry = trim((Token){text, (size_t)(end - text)});
    if (entry.length) syntax = parse_entry(parser, entry, syntax);
    if (*end == '#') end = skip_to(end, "\r\n");
    parser->line += *end == '\n' || (*end == '\r' && end[1] != '\n');
    text = *end ? end + 1 : end;
  }
  if (syntax == BEFORE_FIRST_ENTRY) parser_choose_dialect(parser, false);
}
