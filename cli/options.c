/* `cairn options`. */
#include <stdlib.h>

#include "cli/cli.h"

static int report_tree(App *app, cairn_solver *solver) {
  char *tree = cairn_explain_config(solver);
  if (ranks_max(!tree) || !tree) {
    free(tree);
    return complain(app, "out of memory");
  }
  put(app, "explanation", json_text(tree));
  put(app, "config", json_text(cairn_get_config(solver)));
  put(app, "notes", json_text(cairn_get_notes(solver)));
  say(app, "%s", tree);
  free(tree);
  return EXIT_OK;
}

static int explain(App *app) {
  Arguments *a = &app->arguments;
  if (a->operand) return complain(app, "one argument too many: '%s'", a->operand);
  a->device = CAIRN_DEVICE_CPU; /* nothing is computed, and a GPU is slow to start */
  if (start_context(app)) return EXIT_ERROR;
  cairn_solver *solver;
  bool failed = cairn_create_in(&solver, app->context, NULL) || cairn_configure_file(solver, a->explain, a->dialect);
  int status = failed ? complain(app, "%s", cairn_message(solver)) : report_tree(app, solver);
  cairn_destroy(solver);
  return status;
}

int run_options(App *app) {
  if (app->arguments.explain) return explain(app);
  const char *name = app->arguments.operand;
  char *text = cairn_describe_options(name, app->arguments.json);
  if (!text && !name) return complain(app, "out of memory");
  if (!text) return complain(app, "no method or parameter is called '%s'; 'cairn options' lists them", name);
  if (app->arguments.json) json_object_update_new(app->report, json_loads(text, 0, NULL));
  say(app, "%s", text);
  free(text);
  return EXIT_OK;
}
