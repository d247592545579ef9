/* A configuration is the texts that it was given, which each new solver reads in order. */
#include <errno.h>
#include <string.h>

#include "objects.h"

typedef struct {
  char **texts;
  int count;
} Config;

AMGX_RC config_apply(AMGX_config_handle cfg, cairn_solver *solver) {
  const Config *config = (const Config *)cfg;
  for (int i = 0; i < config->count; i++)
    TRY(solver_outcome(solver, cairn_configure(solver, config->texts[i], CAIRN_DIALECT_AMGX)));
  return AMGX_RC_OK;
}

/* Has a solver on the CPU read the configuration, and then a string or a file. */
static AMGX_RC try_out(AMGX_config_handle cfg, const char *source, bool is_file) {
  cairn_context *context;
  cairn_solver *solver = NULL;
  int err = cairn_context_create(&context, &(cairn_context_options){.device = CAIRN_DEVICE_CPU});
  AMGX_RC code = context_outcome(context, err);
  if (!code) {
    err = cairn_create_in(&solver, context, NULL);
    code = solver_outcome(solver, err);
  }
  if (!code) code = config_apply(cfg, solver);
  if (!code)
    code =
        solver_outcome(solver, (is_file ? cairn_configure_file : cairn_configure)(solver, source, CAIRN_DIALECT_AMGX));
  cairn_destroy(solver);
  cairn_context_release(context);
  return code;
}

/* Keeps the text, since a client may delete the file before it makes a solver. */
static char *read_file(const char *path) {
  FILE *file = fopen(path, "r");
  if (!file) return NULL;
  char *text = NULL;
  size_t capacity = 0;
  if (getdelim(&text, &capacity, '\0', file) < 0) {
    free(text);
    text = feof(file) ? strdup("") : NULL;
  }
  fclose(file);
  return text;
}

static AMGX_RC add(AMGX_config_handle cfg, const char *source, bool is_file) {
  Config *config = (Config *)cfg;
  REQUIRE(source, "the configuration's %s is NULL", is_file ? "file name" : "text");
  TRY(try_out(cfg, source, is_file));
  char **texts = realloc(config->texts, (config->count + 1) * sizeof *texts);
  if (!texts) return REFUSE(AMGX_RC_NO_MEMORY, "out of host memory");
  config->texts = texts;
  texts[config->count] = is_file ? read_file(source) : strdup(source);
  if (!texts[config->count])
    return REFUSE(errno == ENOMEM ? AMGX_RC_NO_MEMORY : AMGX_RC_IO_ERROR, "cannot keep the configuration: %s",
                  strerror(errno));
  config->count++;
  return AMGX_RC_OK;
}

static AMGX_RC discard_if_failed(AMGX_config_handle *cfg, AMGX_RC code) {
  if (code) {
    AMGX_config_destroy(*cfg);
    *cfg = NULL;
  }
  return code;
}

static AMGX_RC create(AMGX_config_handle *cfg, const char *source, bool is_file) {
  REQUIRE(cfg, "the place for the configuration is NULL");
  Config *config = calloc(1, sizeof *config);
  *cfg = (AMGX_config_handle)config;
  if (!config) return REFUSE(AMGX_RC_NO_MEMORY, "out of host memory");
  return discard_if_failed(cfg, add(*cfg, source, is_file));
}

AMGX_RC AMGX_config_create(AMGX_config_handle *cfg, const char *options) { return create(cfg, options, false); }

AMGX_RC AMGX_config_create_from_file(AMGX_config_handle *cfg, const char *param_file) {
  return create(cfg, param_file, true);
}

AMGX_RC AMGX_config_create_from_file_and_string(AMGX_config_handle *cfg, const char *param_file, const char *options) {
  TRY(create(cfg, param_file, true));
  return discard_if_failed(cfg, add(*cfg, options, false));
}

AMGX_RC AMGX_config_add_parameters(AMGX_config_handle *cfg, const char *options) {
  REQUIRE(cfg && *cfg, "the configuration is NULL");
  return add(*cfg, options, false);
}

AMGX_RC AMGX_config_destroy(AMGX_config_handle cfg) {
  Config *config = (Config *)cfg;
  REQUIRE(config, "the configuration is NULL");
  for (int i = 0; i < config->count; i++) free(config->texts[i]);
  free(config->texts);
  free(config);
  return AMGX_RC_OK;
}
