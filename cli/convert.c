/* `cairn convert`. */
#include <string.h>

#include "cli/cli.h"

const char *const format_names[] = {[CAIRN_FORMAT_MARKET] = "matrix-market",
                                    [CAIRN_FORMAT_AMGX_BINARY] = "amgx-binary",
                                    [CAIRN_FORMAT_PETSC_BINARY] = "petsc-binary",
                                    NULL};

static bool has_extension(const char *path, const char *extension) {
  size_t length = strlen(path), wanted = strlen(extension);
  if (length >= 3 && !strcmp(path + length - 3, ".gz")) length -= 3;
  return length >= wanted && !strncmp(path + length - wanted, extension, wanted);
}

static cairn_format choose_format(const Arguments *a) {
  if (a->has_format) return a->format;
  if (has_extension(a->target, ".petsc")) return CAIRN_FORMAT_PETSC_BINARY;
  return has_extension(a->target, ".bin") ? CAIRN_FORMAT_AMGX_BINARY : CAIRN_FORMAT_MARKET;
}

static int convert(App *app, cairn_system *system) {
  const Arguments *a = &app->arguments;
  const cairn_format format = choose_format(a);
  if (cairn_system_compress(system)) return complain(app, "%s: %s", a->operand, cairn_context_message(app->context));
  show_progress(app, true, "Writing");
  if (check_context(app, cairn_system_write(app->context, a->target, system, format))) return EXIT_ERROR;
  bool has_guess = system->guess && (system->rhs || format != CAIRN_FORMAT_PETSC_BINARY);
  put(app, "output", json_text(a->target));
  put(app, "format", json_string(format_names[format]));
  put(app, "rows", json_integer(system->rows));
  put(app, "columns", json_integer(system->columns));
  put(app, "has_rhs", json_boolean(system->rhs));
  put(app, "has_guess", json_boolean(has_guess));
  say_line(app, "Wrote", "%s as %s: %s rows%s%s", a->target, format_names[format], with_commas(system->rows).text,
           system->rhs ? ", with b" : "", has_guess ? ", with a first guess" : "");
  return EXIT_OK;
}

int run_convert(App *app) {
  if (!app->arguments.target) return complain(app, "convert needs a matrix, and the name of the file to write");
  cairn_system *system;
  if (start_context(app) || load_system(app, 0, &system)) return EXIT_ERROR;
  int status = convert(app, system);
  cairn_system_free(system);
  return status;
}
