/* Kernels, written once. A file that has them is compiled twice: as C for the CPU, and by nvcc for the GPU, which sees
 * only what is outside `#if HOST_PASS`. Each macro takes a name and the fields of the argument struct `a`, and is
 * followed by the body for item `i`. A launch does nothing after a failure.
 *
 *   KERNEL(name, fields)                       LAUNCH(c, name, n, .field = ...)
 *   TEAM_KERNEL(name, fields)                  LAUNCH_TEAMS(c, name, n, width, ...)         the body has a team `t`
 *   TALLY_KERNEL(name, sums, maxima, fields)   LAUNCH_TALLY(c, name, n, width, out, ...)    and each lane a `tally`
 *   SUM_KERNEL(name, fields)                   LAUNCH_SUMS(c, name, n, width, out, ...)     see below
 *
 * A tally is unsigned integers: first some that are added up, then some of which the largest is kept. Both go on from
 * what `out` holds. The body of a SUM_KERNEL runs once per team: it loops over EACH_ITEM(items, i) and adds to the
 * reals in `sum`. Their order is the same in every run; `out` is a Sums. */
#pragma once

#include "core/gpu.h"
#include "core/memory.h"
#include "core/profile.h"
#include "core/team.h"

/* Where the totals of a reduction go, in the context's memory. A NULL one is dropped. */
typedef struct {
  double *to[MAX_SUMS];
  bool add; /* to what is there */
} Sums;

#define LAUNCH(c, name, n, ...) name##_launch(c, n, 1, 0, (name##_args){__VA_ARGS__})
#define LAUNCH_TEAMS(c, name, n, width, ...) name##_launch(c, n, width, 0, (name##_args){__VA_ARGS__})
#define LAUNCH_TALLY(c, name, n, width, out, ...) name##_launch(c, n, width, out, (name##_args){__VA_ARGS__})
#define LAUNCH_SUMS(c, name, n, width, out, ...) name##_launch(c, n, width, out, (name##_args){__VA_ARGS__})

typedef struct {
  Offset first, end, step;
} Items;
#define EACH_ITEM(items, i) for (Offset i = (items).first; i < (items).end; i += (items).step)

/* A file that is included once for each type sets its own. */
#ifndef KERNEL_PREFIX
#define KERNEL_PREFIX gpu_kernel_
#endif
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
#define GPU_ENTRY(name) PASTE(KERNEL_PREFIX, name)

#define KERNEL_ARGUMENTS(name, ...) \
  typedef struct { \
    __VA_ARGS__ \
  } name##_args;

#ifdef __CUDACC__
#include "core/cuda/launch.cuh"
#else
#include "core/launch_cpu.h"
#endif
