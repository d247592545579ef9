/* Phases: named stretches of work. They are NVTX ranges always, and are timed while the context has a profile. */
#pragma once

#include "core/context.h"

C_LINKAGE_BEGIN

enum { PROFILE_CAPACITY = 2048, PROFILE_DEPTH = 128 };

typedef struct Profile {
  bool each_kernel; /* every launch is a phase too */
  const char *stage;
  int level, count, depth;
  double since, copy_bandwidth;
  int open[PROFILE_DEPTH]; /* the phases in progress; time goes to the innermost */
  cairn_phase phases[PROFILE_CAPACITY];
} Profile;

typedef struct {
  Ctx *c; /* NULL if there is nothing to end */
  int outer_level;
} Phase;

enum { SAME_LEVEL = -2 };

Phase phase_begin(Ctx *c, const char *name, int level);
void phase_end(Phase *phase);
/* Adds to the bytes that the innermost phase must move. */
void phase_bytes(Ctx *c, double bytes);
/* Bytes read plus written per second by a large copy. */
double measure_copy_bandwidth(Ctx *c);

/* These last to the end of the enclosing block. */
#define LEVEL_PHASE(c, name, level) \
  __attribute__((cleanup(phase_end), unused)) Phase phase = phase_begin(c, name, level)
#define PHASE(c, name) LEVEL_PHASE(c, name, SAME_LEVEL)
#define KERNEL_PHASE(c, name) PHASE((c)->profile && (c)->profile->each_kernel ? (c) : NULL, name)

C_LINKAGE_END
