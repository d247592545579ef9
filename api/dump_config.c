/* A configuration in a dump. It is the list of settings and not the tree, because AUTO's later choices, AmgX's defaults
 * and the verdict on a solve all depend on who set what. */
#include "api/dump.h"
#include "config/settings.h"

static json_t *text_or_null(const char *text) { return text ? json_any_text(text) : json_null(); }

json_t *config_to_json(const Config *config) {
  json_t *list = json_array();
  for (const Setting *setting = config->settings; setting < config->settings + config->count; setting++)
    list = json_appended(list, json_pack("{s:I,s:o,s:o,s:o,s:o}", "text", (json_int_t)setting->source, "scope",
                                         text_or_null(setting->scope), "key", json_any_text(setting->key), "opens",
                                         text_or_null(setting->opens), "value", json_any_text(setting->value)));
  return json_pack("{s:b,s:o}", "amgx", config->has_amgx_text, "settings", list);
}

Config *config_from_json(Ctx *c, const Archive *archive, json_t *json) {
  int amgx;
  json_t *list;
  if (!archive_unpack(c, archive, json, "{s:b,s:o}", "amgx", &amgx, "settings", &list)) return NULL;
  Parser parser = {config_parse(NULL, "", NULL, CAIRN_DIALECT_CAIRN, &c->error), .error = &c->error};
  if (!parser.config) return NULL;
  parser.config->has_amgx_text = amgx;
  for (size_t k = 0; k < json_array_size(list); k++) {
    int text;
    json_t *scope, *opens;
    const char *key, *value;
    if (!archive_unpack(c, archive, json_array_get(list, k), "{s:i,s:o,s:s,s:o,s:s}", "text", &text, "scope", &scope,
                        "key", &key, "opens", &opens, "value", &value))
      break;
    parser.config->sources = MAX(text, 1);
    parser_add(&parser, json_string_value(scope), key, json_string_value(opens), value);
  }
  if (!failed(c)) return parser.config;
  config_free(parser.config);
  return NULL;
}
