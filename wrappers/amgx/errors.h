/* Printing, and how a call fails. An `owner` is the handle that the call works on, or NULL: its resources decide
 * whether a failure aborts the program. */
#pragma once

#include <stdbool.h>

#include "amgx_c.h"
#include "cairn_interop.h"

#define PRINTF_LIKE(position) __attribute__((format(printf, position, position + 1)))

/* A cairn_printer that feeds the print callback. */
void print_text(void *user, const char *text);
/* Only on the first rank of the owner's communicator. */
void announce(const void *owner, const char *format, ...) PRINTF_LIKE(2);

void report_failure(const void *owner, AMGX_RC code, const char *format, ...) PRINTF_LIKE(3);
#define REFUSE(owner, code, ...) (report_failure(owner, code, __VA_ARGS__), code)
#define REQUIRE(owner, condition, ...) \
  do { \
    if (!(condition)) return REFUSE(owner, AMGX_RC_BAD_PARAMETERS, __VA_ARGS__); \
  } while (0)
#define OUT_OF_MEMORY(owner) REFUSE(owner, AMGX_RC_NO_MEMORY, "out of host memory")
#define TRY(call) \
  do { \
    AMGX_RC code_ = (call); \
    if (code_) return code_; \
  } while (0)

/* These turn what a Cairn call returned into AmgX's code, and report an error. */
AMGX_RC outcome(const void *owner, int err, const char *message);
AMGX_RC context_outcome(const void *owner, const cairn_context *context, int err);

/* A collective call must not return on one rank alone. It notes its first fault instead, and then settles. */
typedef struct {
  AMGX_RC code;
  char cause[256];
} Fault;
void describe_fault(char *cause, const char *format, ...) PRINTF_LIKE(2);
#define EXPECT_AS(fault, error, condition, ...) \
  do { \
    if (!(fault)->code && !(condition)) describe_fault((fault)->cause, __VA_ARGS__), (fault)->code = error; \
  } while (0)
#define EXPECT(fault, ...) EXPECT_AS(fault, AMGX_RC_BAD_PARAMETERS, __VA_ARGS__)
#define EXPECT_MEMORY(fault, condition) EXPECT_AS(fault, AMGX_RC_NO_MEMORY, condition, "out of host memory")

AMGX_RC share_fault(const void *owner, cairn_context *context, Fault fault);
/* Collective. Every rank reports the fault of the lowest rank that has one. */
static inline AMGX_RC settle(const void *owner, cairn_context *context, Fault fault) {
  AMGX_RC code = share_fault(owner, context, fault);
  return code ? code : fault.code;
}
