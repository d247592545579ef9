/* Configuration apart from a solver, and what it means to people. */
#include <stdlib.h>

#include "api/api.h"
#include "cairn_interop.h"

struct cairn_settings {
  Config *config; /* NULL after a failure */
  Error error;
};

static void add_text(cairn_settings *settings, const Config *earlier, const char *text, const char *path) {
  if (settings->error.code) return;
  Config *longer = config_parse(earlier, text, path, CAIRN_DIALECT_AMGX, &settings->error);
  config_free(settings->config);
  settings->config = longer;
}

static void add_file(cairn_settings *settings, const Config *earlier, const char *path) {
  Ctx alone = {.size = 1, .threads = 1};
  {
    SCOPE(scope, &alone);
    const char *text = read_config(&scope, path);
    settings->error = alone.error;
    add_text(settings, earlier, text, path);
  }
  context_stop(&alone);
}

int cairn_settings_create(cairn_settings **made, const cairn_settings *earlier, const char *path, const char *text) {
  if (!made) return CAIRN_ERROR_ARGUMENT;
  cairn_settings *settings = *made = calloc(1, sizeof *settings);
  if (!settings) return CAIRN_ERROR_MEMORY;
  const Config *start = earlier ? earlier->config : NULL;
  if (path) add_file(settings, start, path);
  add_text(settings, path ? settings->config : start, text, NULL);
  if (!settings->error.code) config_check_names(settings->config, &registry, &settings->error);
  return settings->error.code;
}

void cairn_settings_free(cairn_settings *settings) {
  if (settings) config_free(settings->config);
  free(settings);
}

const char *cairn_settings_message(const cairn_settings *settings) {
  return settings ? settings->error.text : "out of host memory";
}

const char *cairn_settings_value(const cairn_settings *settings, const char *path) {
  const char *value = settings && path ? config_amgx_value(settings->config, path) : NULL;
  return value ? value : "";
}

int cairn_use_settings(cairn_solver *s, const cairn_settings *settings) {
  if (!s) return CAIRN_ERROR_ARGUMENT;
  solver_enter(s, NULL);
  if (!settings || settings->error.code) fail(s->c, CAIRN_ERROR_ARGUMENT, "the settings are NULL or not valid");
  adopt_config(s, failed(s->c) || !settings ? NULL : config_for_solvers(settings->config, &s->c->error));
  return solver_leave(s);
}

char *cairn_describe_amgx_parameters(void) { return registry_describe_amgx(&registry); }

char *cairn_explain_config(const cairn_solver *s) {
  return s && s->asked ? node_explain(s->tree ? s->tree : s->asked) : NULL;
}
