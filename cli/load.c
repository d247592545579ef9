/* The first steps of `solve` and `info`. */
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"

int check_context(App *app, int result) {
  return result ? complain(app, "%s", cairn_context_message(app->context)) : EXIT_OK;
}

int start_context_with(App *app, const cairn_context_options *options) {
  app->on_terminal = ranks_max(app->rank == 0 && isatty(STDERR_FILENO));
  return check_context(app, ranks_create_context(&app->context, options));
}

int start_context(App *app) {
  return start_context_with(app, &(cairn_context_options){.device = app->arguments.device});
}

static void show_reading(void *user, int64_t bytes_read, int64_t file_bytes) {
  show_progress(user, false, "Reading: %s%s%s", in_byte_units((double)bytes_read).text, file_bytes ? " of " : "",
                file_bytes ? in_byte_units((double)file_bytes).text : "");
}

int load_system(App *app, int64_t coordinate_rows, cairn_system **system) {
  cairn_system_options options = {.unknowns_per_node = app->arguments.block_size,
                                  .monitor = show_reading,
                                  .user = app,
                                  .coordinate_rows = coordinate_rows};
  show_progress(app, true, "Loading the matrix");
  put(app, "matrix", json_text(app->arguments.operand));
  return check_context(app, cairn_system_load(system, app->context, app->arguments.operand, &options));
}

bool is_complex(const cairn_system *system) { return !strcmp(system->field, "complex"); }
