/* `cairn info`. */
#include <string.h>

#include "cli/cli.h"

static const char *yes_or_no(bool answer) { return answer ? "yes" : "no"; }

void report_device(App *app) {
  cairn_context_info info;
  cairn_context_describe(app->context, &info);
  bool gpu = info.device == CAIRN_DEVICE_GPU;
  put(app, "device", json_string(gpu ? "gpu" : "cpu"));
  put(app, "device_name", json_text(info.device_name));
  put(app, "ranks", json_integer(info.ranks));
  put(app, "threads", json_integer(info.threads));
  if (gpu) {
    say_line(app, "Device", "GPU %d (%s), %d rank%s", info.gpu, info.device_name, info.ranks, plural(info.ranks));
  } else {
    say_line(app, "Device", "CPU, %d rank%s of %d thread%s", info.ranks, plural(info.ranks), info.threads,
             plural(info.threads));
  }
}

static void report_build(App *app) {
  cairn_context_info info;
  cairn_context_describe(app->context, &info);
  put(app, "version", json_string(CAIRN_VERSION));
  put(app, "cuda", json_boolean(info.built_with_cuda));
  put(app, "mpi", json_boolean(info.built_with_mpi));
  say_line(app, "Cairn", "%s, built %s CUDA and %s MPI", CAIRN_VERSION, info.built_with_cuda ? "with" : "without",
           info.built_with_mpi ? "with" : "without");
  report_device(app);
}

static void report_storage(App *app, const cairn_system *system) {
  put(app, "format", json_string(system->format));
  put(app, "field", json_string(system->field));
  put(app, "declared_symmetry", json_string(system->symmetry));
  put(app, "rows", json_integer(system->rows));
  put(app, "columns", json_integer(system->columns));
  put(app, "nonzeros", json_integer(system->entries));
  put(app, "sum", json_finite(system->sum));
  put(app, "block_size", json_integer(system->block_size));
  say_line(app, "Matrix", "%s", app->arguments.operand);
  say_line(app, "Format", "%s, %s, %s", system->format, system->field, system->symmetry);
  say_line(app, "Rows", "%s", with_commas(system->rows).text);
  say_line(app, "Columns", "%s", with_commas(system->columns).text);
  say_line(app, "Nonzeros", "%s", with_commas(system->entries).text);
  if (is_complex(system)) {
    put(app, "imaginary_sum", json_finite(system->imaginary_sum));
    say_line(app, "Sum", "%.15g%+.15gi", system->sum, system->imaginary_sum);
  } else {
    say_line(app, "Sum", "%.15g", system->sum);
  }
  if (system->block_size > 1) say_line(app, "Blocks", "%d x %d", system->block_size, system->block_size);
}

static void report_vectors(App *app, const cairn_system *system) {
  json_t *vectors = json_array();
  for (int k = 0; k < system->vector_count; k++) {
    cairn_stored_vector vector = system->vectors[k];
    json_array_append_new(vectors,
                          json_pack("{s:I,s:o}", "length", (json_int_t)vector.length, "sum", json_finite(vector.sum)));
    const char *role = k == 0 && system->rhs ? " (b)" : k == !!system->rhs && system->guess ? " (first guess)" : "";
    say_line(app, k ? "" : "Vectors", "length %s, sum %.15g%s", with_commas(vector.length).text, vector.sum, role);
  }
  put(app, "vectors", vectors);
  put(app, "has_rhs", json_boolean(system->rhs));
  put(app, "has_guess", json_boolean(system->guess));
}

static void report_symmetry(App *app, bool symmetric) {
  put(app, "symmetric", json_boolean(symmetric));
  say_line(app, "Symmetric", "%s", yes_or_no(symmetric));
}

static int report_values(App *app, const cairn_system *system) {
  if (is_complex(system) || system->rows != system->columns) {
    report_symmetry(app, !strcmp(system->symmetry, "symmetric"));
    return EXIT_OK;
  }
  cairn_matrix *matrix;
  show_progress(app, true, "Checking the matrix");
  if (check_context(app, cairn_matrix_create(&matrix, app->context, &system->A))) return EXIT_ERROR;
  cairn_matrix_info info;
  cairn_matrix_describe(matrix, &info);
  cairn_matrix_release(matrix);
  report_symmetry(app, info.symmetric);
  put(app, "distinct_nonzeros", json_integer(info.nonzeros));
  put(app, "longest_row", json_integer(info.longest_row));
  put(app, "zero_row_sums", json_boolean(info.zero_row_sums));
  say_line(app, "Per row", "%.1f on average, at most %s", info.rows ? (double)info.nonzeros / (double)info.rows : 0,
           with_commas(info.longest_row).text);
  if (info.nonzeros < system->entries)
    say_line(app, "Repeats", "%s entries add to earlier ones", with_commas(system->entries - info.nonzeros).text);
  if (info.zero_row_sums) say_line(app, "Singular", "yes: every row sums to zero");
  return EXIT_OK;
}

int run_info(App *app) {
  if (start_context(app)) return EXIT_ERROR;
  if (!app->arguments.operand) {
    report_build(app);
    return EXIT_OK;
  }
  cairn_system *system;
  if (load_system(app, 0, &system)) return EXIT_ERROR;
  report_storage(app, system);
  int status = report_values(app, system);
  report_vectors(app, system);
  cairn_system_free(system);
  return status;
}
