/* Start-up, versions, and services for the whole process. */
#include <execinfo.h>
#include <signal.h>
#include <unistd.h>

#include "objects.h"

#define IMITATED_VERSION "2.5.0"

AMGX_RC AMGX_initialize(void) {
  announce(NULL, "AMGX version " IMITATED_VERSION "\nBuilt on %s, %s\nServed by Cairn " CAIRN_VERSION "\n", __DATE__,
           __TIME__);
  return AMGX_RC_OK;
}

AMGX_RC AMGX_finalize(void) { return AMGX_reset_signal_handler(); }
AMGX_RC AMGX_initialize_plugins(void) { return AMGX_RC_OK; }
AMGX_RC AMGX_finalize_plugins(void) { return AMGX_RC_OK; }

AMGX_RC AMGX_get_api_version(int *major, int *minor) {
  REQUIRE(NULL, major && minor, "a place for the version is NULL");
  *major = 1;
  *minor = 0;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_get_build_info_strings(char **version, char **date, char **time) {
  REQUIRE(NULL, version && date && time, "a place for the build information is NULL");
  *version = IMITATED_VERSION;
  *date = __DATE__;
  *time = __TIME__;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_pin_memory(void *ptr, unsigned int bytes) {
  cairn_pin(ptr, bytes);
  return AMGX_RC_OK;
}

AMGX_RC AMGX_unpin_memory(void *ptr) {
  cairn_unpin(ptr);
  return AMGX_RC_OK;
}

enum { FATAL_SIGNALS = 4, DEEPEST_TRACE = 64 };
static const int fatal_signals[FATAL_SIGNALS] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
static struct sigaction earlier_actions[FATAL_SIGNALS];
static bool hooked;

static void trace_and_pass_on(int number) {
  static const char heading[] = "Caught a fatal signal at:\n";
  void *frames[DEEPEST_TRACE];
  if (write(STDERR_FILENO, heading, sizeof heading - 1) > 0)
    backtrace_symbols_fd(frames, backtrace(frames, DEEPEST_TRACE), STDERR_FILENO);
  for (int k = 0; k < FATAL_SIGNALS; k++) sigaction(fatal_signals[k], &earlier_actions[k], NULL);
  raise(number);
}

AMGX_RC AMGX_install_signal_handler(void) {
  void *frame;
  backtrace(&frame, 1); /* its first call loads a library, which a handler must not do */
  for (int k = 0; k < FATAL_SIGNALS && !hooked; k++)
    sigaction(fatal_signals[k], &(struct sigaction){.sa_handler = trace_and_pass_on}, &earlier_actions[k]);
  hooked = true;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_reset_signal_handler(void) {
  for (int k = 0; k < FATAL_SIGNALS && hooked; k++) {
    struct sigaction now;
    if (!sigaction(fatal_signals[k], NULL, &now) && now.sa_handler == trace_and_pass_on)
      sigaction(fatal_signals[k], &earlier_actions[k], NULL);
  }
  hooked = false;
  return AMGX_RC_OK;
}
