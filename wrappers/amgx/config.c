/* A configuration is checked for its syntax and names at once. Only a solver asks that it make sense as a whole. */
#include <errno.h>
#include <string.h>

#include "objects.h"

Config *config_retain(AMGX_config_handle cfg) {
  Config *config = (Config *)cfg;
  config->references++;
  return config;
}

void config_release(Config *config) {
  if (!config || --config->references) return;
  cairn_settings_free(config->settings);
  free(config);
}

bool setting_is(const cairn_settings *settings, const char *path, const char *value) {
  return !strcmp(cairn_settings_value(settings, path), value);
}

int setting_number(const cairn_settings *settings, const char *path) {
  return (int)strtol(cairn_settings_value(settings, path), NULL, 10);
}

bool is_classical(const cairn_settings *settings) {
  if (setting_is(settings, "solver", "AMG")) return setting_is(settings, "solver.algorithm", "CLASSICAL");
  return setting_is(settings, "solver.preconditioner", "AMG") &&
         setting_is(settings, "solver.preconditioner.algorithm", "CLASSICAL");
}

/* Cairn lets a line end separate entries anywhere, but clients test that AmgX does so only in a file. */
static bool lacks_separator(const char *text) {
  if (text[strspn(text, " \t\r\n")] == '{') return false;
  for (const char *mark = strchr(text, '='), *next; mark && (next = strpbrk(mark + 1, "=,;")); mark = next)
    if (*mark == '=' && *next == '=') return true;
  return false;
}

static AMGX_RC extend(Config *config, const char *path, const char *text) {
  if (text && lacks_separator(text))
    return REFUSE(NULL, AMGX_RC_BAD_CONFIGURATION, "only commas and semicolons separate the entries of a string: %s",
                  text);
  cairn_settings *longer;
  const int err = cairn_settings_create(&longer, config->settings, path, text);
  const AMGX_RC code = outcome(NULL, err, cairn_settings_message(longer));
  cairn_settings_free(code ? longer : config->settings);
  if (!code) config->settings = longer;
  return code;
}

static AMGX_RC create(AMGX_config_handle *cfg, bool given, const char *path, const char *text) {
  REQUIRE(NULL, cfg, "the place for the configuration is NULL");
  *cfg = NULL;
  REQUIRE(NULL, given, "the configuration's text or file name is NULL");
  Config *config = calloc(1, sizeof *config);
  if (!config) return OUT_OF_MEMORY(NULL);
  const AMGX_RC code = extend(config, path, text);
  if (code) {
    free(config);
    return code;
  }
  config->references = 1;
  *cfg = (AMGX_config_handle)config;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_config_create(AMGX_config_handle *cfg, const char *options) { return create(cfg, options, NULL, options); }

AMGX_RC AMGX_config_create_from_file(AMGX_config_handle *cfg, const char *param_file) {
  return create(cfg, param_file, param_file, NULL);
}

AMGX_RC AMGX_config_create_from_file_and_string(AMGX_config_handle *cfg, const char *param_file, const char *options) {
  return create(cfg, param_file && options, param_file, options);
}

AMGX_RC AMGX_config_add_parameters(AMGX_config_handle *cfg, const char *options) {
  REQUIRE(NULL, cfg && *cfg && options, "the configuration or the text is NULL");
  return extend((Config *)*cfg, NULL, options);
}

AMGX_RC AMGX_config_get_default_number_of_rings(AMGX_config_handle cfg, int *num_import_rings) {
  REQUIRE(NULL, cfg && num_import_rings, "the configuration or the place for its rings is NULL");
  *num_import_rings = is_classical(((Config *)cfg)->settings) ? 2 : 1;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_config_destroy(AMGX_config_handle cfg) {
  config_release((Config *)cfg);
  return AMGX_RC_OK;
}

AMGX_RC AMGX_write_parameters_description(char *filename, AMGX_GET_PARAMS_DESC_FLAG mode) {
  if (mode != AMGX_GET_PARAMS_DESC_JSON_TO_FILE)
    return REFUSE(NULL, AMGX_RC_NOT_IMPLEMENTED, "as in AmgX, the parameters can be written only as JSON to a file");
  REQUIRE(NULL, filename, "the file name is NULL");
  char *text = cairn_describe_amgx_parameters();
  if (!text) return OUT_OF_MEMORY(NULL);
  FILE *file = fopen(filename, "w");
  bool written = file && fputs(text, file) >= 0;
  if (file && fclose(file)) written = false;
  free(text);
  return written ? AMGX_RC_OK : REFUSE(NULL, AMGX_RC_IO_ERROR, "%s: cannot write: %s", filename, strerror(errno));
}
