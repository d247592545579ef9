#include "core/profile.h"

#include <string.h>

#include "core/gpu.h"
#include "core/memory.h"

static cairn_phase *innermost(Profile *p) {
  return p->depth ? &p->phases[p->open[MIN(p->depth, PROFILE_DEPTH) - 1]] : NULL;
}

static void charge_time(Ctx *c) {
  mem_wait(c);
  cairn_phase *phase = innermost(c->profile);
  if (phase) phase->seconds += wall_seconds() - c->profile->since;
}

/* A full table puts the rest in its last row. */
static int find_phase(Profile *p, const char *name) {
  for (int k = p->count - 1; k >= 0; k--)
    if (p->phases[k].level == p->level && p->phases[k].stage == p->stage && !strcmp(p->phases[k].name, name)) return k;
  if (p->count < PROFILE_CAPACITY - 1)
    p->phases[p->count++] = (cairn_phase){p->stage, name, p->level};
  else if (p->count < PROFILE_CAPACITY)
    p->phases[p->count++] = (cairn_phase){p->stage, "the rest", -1};
  return p->count - 1;
}

Phase phase_begin(Ctx *c, const char *name, int level) {
  if (!c) return (Phase){0};
  if (ON_GPU(c)) gpu_range_push(name);
  Profile *p = c->profile;
  if (!p) return (Phase){c};
  charge_time(c);
  Phase phase = {c, p->level};
  if (level != SAME_LEVEL) p->level = level;
  int k = find_phase(p, name);
  p->phases[k].calls++;
  if (p->depth < PROFILE_DEPTH) p->open[p->depth] = k;
  p->depth++;
  p->since = wall_seconds();
  return phase;
}

void phase_end(Phase *phase) {
  Ctx *c = phase->c;
  if (!c) return;
  if (c->profile) {
    charge_time(c);
    c->profile->depth--;
    c->profile->level = phase->outer_level;
    c->profile->since = wall_seconds();
  }
  if (ON_GPU(c)) gpu_range_pop();
}

void phase_bytes(Ctx *c, double bytes) {
  cairn_phase *phase = c->profile ? innermost(c->profile) : NULL;
  if (phase) phase->bytes += bytes;
}

double measure_copy_bandwidth(Ctx *c) {
  const size_t bytes = c->gpu ? 512 << 20 : 128 << 20; /* well past the caches */
  int64_t peak = c->peak_bytes;
  double best = 0;
  SCOPE(scope, c);
  char *from = TEMP_ZEROS(scope, char, bytes), *to = TEMP_ZEROS(scope, char, bytes);
  for (int run = 0; run < 4 && !failed(c); run++) {
    mem_wait(c);
    double start = wall_seconds();
    mem_copy(c, to, from, bytes);
    mem_wait(c);
    double rate = 2 * (double)bytes / (wall_seconds() - start);
    best = MAX(best, rate);
  }
  c->peak_bytes = peak;
  return best;
}
