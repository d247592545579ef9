/* Start-up, versions, printing and error codes. */
#include <stdarg.h>
#include <string.h>

#include "objects.h"

#define IMITATED_VERSION "2.5.0"

static _Atomic AMGX_print_callback print_callback;

void print_text(void *user, const char *text) {
  (void)user;
  AMGX_print_callback callback = print_callback;
  if (callback) {
    callback(text, (int)strlen(text));
  } else {
    fputs(text, stdout);
    fflush(stdout);
  }
}

void print_error(const char *format, ...) {
  char cause[1200], line[sizeof cause + 20];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  snprintf(line, sizeof line, "Cairn error: %s\n", cause);
  print_text(NULL, line);
}

static AMGX_RC outcome(int err, const char *message) {
  if (err >= 0) return AMGX_RC_OK;
  print_error("%s", message);
  switch (err) {
    case CAIRN_ERROR_ARGUMENT:
    case CAIRN_ERROR_LIMIT: return AMGX_RC_BAD_PARAMETERS;
    case CAIRN_ERROR_CONFIG: return AMGX_RC_BAD_CONFIGURATION;
    case CAIRN_ERROR_FILE: return AMGX_RC_IO_ERROR;
    case CAIRN_ERROR_MEMORY: return AMGX_RC_NO_MEMORY;
    case CAIRN_ERROR_DEVICE: return AMGX_RC_CUDA_FAILURE;
    case CAIRN_ERROR_UNSUPPORTED: return AMGX_RC_NOT_IMPLEMENTED;
    default: return AMGX_RC_UNKNOWN;
  }
}

AMGX_RC context_outcome(const cairn_context *context, int err) { return outcome(err, cairn_context_message(context)); }
AMGX_RC solver_outcome(const cairn_solver *solver, int err) { return outcome(err, cairn_message(solver)); }

AMGX_RC AMGX_initialize(void) {
  print_text(NULL, "AMGX version " IMITATED_VERSION "\nServed by Cairn " CAIRN_VERSION "\n");
  return AMGX_RC_OK;
}

AMGX_RC AMGX_finalize(void) { return AMGX_RC_OK; }
AMGX_RC AMGX_initialize_plugins(void) { return AMGX_RC_OK; }
AMGX_RC AMGX_finalize_plugins(void) { return AMGX_RC_OK; }

AMGX_RC AMGX_get_api_version(int *major, int *minor) {
  REQUIRE(major && minor, "a place for the version is NULL");
  *major = 1;
  *minor = 0;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_get_build_info_strings(char **version, char **date, char **time) {
  REQUIRE(version && date && time, "a place for the build information is NULL");
  *version = IMITATED_VERSION;
  *date = __DATE__;
  *time = __TIME__;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_get_error_string(AMGX_RC err, char *buf, int buf_len) {
  static const char *const texts[] = {
      [AMGX_RC_OK] = "No error.",
      [AMGX_RC_BAD_PARAMETERS] = "Incorrect parameters for amgx call.",
      [AMGX_RC_UNKNOWN] = "Unknown error.",
      [AMGX_RC_NOT_SUPPORTED_TARGET] = "Unsupported device/host algorithm.",
      [AMGX_RC_NOT_SUPPORTED_BLOCKSIZE] = "Unsupported block size for the algorithm.",
      [AMGX_RC_CUDA_FAILURE] = "CUDA kernel launch error.",
      [AMGX_RC_THRUST_FAILURE] = "Thrust failure.",
      [AMGX_RC_NO_MEMORY] = "Insufficient memory.",
      [AMGX_RC_IO_ERROR] = "I/O error.",
      [AMGX_RC_BAD_MODE] = "Incorrect C API mode.",
      [AMGX_RC_CORE] = "Error initializing amgx core.",
      [AMGX_RC_PLUGIN] = "Error initializing plugins.",
      [AMGX_RC_BAD_CONFIGURATION] = "Incorrect amgx configuration provided.",
      [AMGX_RC_NOT_IMPLEMENTED] = "Configuration feature is not implemented.",
      [AMGX_RC_LICENSE_NOT_FOUND] = "Valid license is not found.",
      [AMGX_RC_INTERNAL] = "Internal error.",
  };
  REQUIRE(buf && buf_len > 0, "there is no room for the error string");
  snprintf(buf, buf_len, "%s", texts[(unsigned)err <= AMGX_RC_INTERNAL ? err : AMGX_RC_UNKNOWN]);
  return AMGX_RC_OK;
}

AMGX_RC AMGX_register_print_callback(AMGX_print_callback func) {
  print_callback = func;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_solver_register_print_callback(AMGX_print_callback func) { return AMGX_register_print_callback(func); }
