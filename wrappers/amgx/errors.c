#include <stdarg.h>
#include <string.h>

#include "objects.h"

enum { LONGEST_LINE = 1200 };

#define FORMAT_INTO(buffer, size, format) \
  do { \
    va_list arguments; \
    va_start(arguments, format); \
    vsnprintf(buffer, size, format, arguments); \
    va_end(arguments); \
  } while (0)

static _Atomic AMGX_print_callback print_callback;

AMGX_RC AMGX_register_print_callback(AMGX_print_callback func) {
  print_callback = func;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_solver_register_print_callback(AMGX_print_callback func) { return AMGX_register_print_callback(func); }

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

void announce(const void *owner, const char *format, ...) {
  char text[LONGEST_LINE];
  FORMAT_INTO(text, sizeof text, format);
  if (is_first_rank(owner)) print_text(NULL, text);
}

static const char *error_string(AMGX_RC code) {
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
  return texts[(unsigned)code <= AMGX_RC_INTERNAL ? code : AMGX_RC_UNKNOWN];
}

AMGX_RC AMGX_get_error_string(AMGX_RC err, char *buf, int buf_len) {
  REQUIRE(NULL, buf && buf_len > 0, "there is no room for the error string");
  snprintf(buf, buf_len, "%s", error_string(err));
  return AMGX_RC_OK;
}

void report_failure(const void *owner, AMGX_RC code, const char *format, ...) {
  char cause[LONGEST_LINE], line[sizeof cause + 20];
  FORMAT_INTO(cause, sizeof cause, format);
  snprintf(line, sizeof line, "Cairn error: %s\n", cause);
  print_text(NULL, line);
  if (!owner || !resource_number(owner, "exception_handling")) return;
  /* The cause again, since callbacks drop what other ranks than the first print. */
  fprintf(stderr, "%sAMGX ERROR: file %s line %6d\nAMGX ERROR: %s\n", line, "libamgxsh.so", 0, error_string(code));
  AMGX_abort((AMGX_resources_handle)((const Object *)owner)->resources, 1);
}

static AMGX_RC code_of(int err) {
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

AMGX_RC outcome(const void *owner, int err, const char *message) {
  return err >= 0 ? AMGX_RC_OK : REFUSE(owner, code_of(err), "%s", message);
}

AMGX_RC context_outcome(const void *owner, const cairn_context *context, int err) {
  return outcome(owner, err, cairn_context_message(context));
}

void describe_fault(char *cause, const char *format, ...) { FORMAT_INTO(cause, sizeof((Fault){0}.cause), format); }

AMGX_RC share_fault(const void *owner, cairn_context *context, Fault fault) {
  const cairn_context_info info = describe_context(context);
  const size_t length = strlen(fault.cause);
  if (fault.code && info.ranks > 1)
    snprintf(fault.cause + length, sizeof fault.cause - length, " (rank %d)", info.rank);
  const int code = cairn_agree(context, fault.code, fault.cause);
  return code > 0 ? REFUSE(owner, (AMGX_RC)code, "%s", cairn_context_message(context))
                  : context_outcome(owner, context, code);
}
