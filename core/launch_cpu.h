/* The CPU's side of core/kernel.h, and the choice of backend at each launch. */
#pragma once

#include <omp.h>

/* Starting threads costs more than a few thousand short rows. */
static inline int threads_for(const Ctx *c, Offset work) { return work < 8192 ? 1 : c->threads; }

/* Runs the statements for each i, in equal shares; they can use `thread`. */
#define IN_THREADS(threads, n, before, each, after) \
  _Pragma("omp parallel num_threads(threads) if (threads > 1) firstprivate(a)") { \
    const int thread = omp_get_thread_num(), running = omp_get_num_threads(); \
    before; \
    for (Offset i = (n)*thread / running, end = (n) * (thread + 1) / running; i < end; i++) each; \
    after; \
  }

/* Built for each instruction set that pays, and chosen when the library loads. Results are the same for all. */
#if defined(__x86_64__) && !defined(__clang__)
#define CPU_VARIANTS __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define CPU_VARIANTS
#endif

/* The static analyser cannot see that a NULL array implies a recorded failure, so it takes each kernel on its own. */
#ifdef __clang_analyzer__
#define RUN_ON_CPU(function, ...) ((void)(function))
#else
#define RUN_ON_CPU(function, ...) function(__VA_ARGS__)
#endif

#define KERNEL_LAUNCHER(name, Out) \
  void GPU_ENTRY(name)(Ctx * c, Offset n, int width, Out out, name##_args a); \
  static inline void name##_launch(Ctx *c, Offset n, int width, Out out, name##_args a) { \
    if (failed(c)) return; \
    KERNEL_PHASE(c, #name); \
    if (ON_GPU(c)) \
      GPU_ENTRY(name)(c, n, width, out, a); \
    else \
      RUN_ON_CPU(name##_cpu, c, n, threads_for(c, (n) * (width)), out, a); \
  }

#define KERNEL(name, ...) \
  KERNEL_ARGUMENTS(name, __VA_ARGS__) \
  INLINE void name##_item(name##_args a, Offset i); \
  CPU_VARIANTS static void name##_cpu(Ctx *c, Offset n, int threads, int none, name##_args a) { \
    IN_THREADS(threads, n, (void)c, name##_item(a, i), (void)none); \
  } \
  KERNEL_LAUNCHER(name, int) \
  INLINE void name##_item(const name##_args a, const Offset i)

#define TEAM_KERNEL(name, ...) \
  KERNEL_ARGUMENTS(name, __VA_ARGS__) \
  INLINE void name##_item(name##_args a, Index i, Team t); \
  CPU_VARIANTS static void name##_cpu(Ctx *c, Offset n, int threads, int none, name##_args a) { \
    IN_THREADS(threads, n, (void)c, name##_item(a, (Index)i, team_of(1)), (void)none); \
  } \
  KERNEL_LAUNCHER(name, int) \
  INLINE void name##_item(const name##_args a, const Index i, const Team t)

static inline void merge_tally(uint64_t *out, const uint64_t *tally, int sums, int maxima) {
  for (int k = 0; k < sums; k++) atomic_add(&out[k], tally[k]);
  for (int k = sums; k < sums + maxima; k++) atomic_max(&out[k], tally[k]);
}

#define TALLY_KERNEL(name, sums, maxima, ...) \
  KERNEL_ARGUMENTS(name, __VA_ARGS__) \
  INLINE void name##_item(name##_args a, Index i, Team t, uint64_t *tally); \
  CPU_VARIANTS static void name##_cpu(Ctx *c, Offset n, int threads, uint64_t *out, name##_args a) { \
    (void)c; \
    IN_THREADS(threads, n, uint64_t tally[(sums) + (maxima)] = {0}, name##_item(a, (Index)i, team_of(1), tally), \
               merge_tally(out, tally, sums, maxima)) \
  } \
  KERNEL_LAUNCHER(name, uint64_t *) \
  INLINE void name##_item(const name##_args a, const Index i, __attribute__((unused)) const Team t, uint64_t *tally)

/* Adds up, in the order of the threads, the partial sums that they left in the context. */
static inline void merge_sums(Ctx *c, int threads, Sums out) {
  for (int k = 0; k < MAX_SUMS; k++) {
    if (!out.to[k]) continue;
    double total = out.add ? *out.to[k] : 0;
    for (int thread = 0; thread < threads; thread++) total += c->partials[thread * MAX_SUMS + k];
    *out.to[k] = total;
  }
}

#define SUM_KERNEL(name, ...) \
  KERNEL_ARGUMENTS(name, __VA_ARGS__) \
  INLINE void name##_items(name##_args a, Items items, Team t, double *sum); \
  INLINE void name##_share(name##_args a, Items items, double *partial) { \
    double sum[MAX_SUMS] = {0}; \
    name##_items(a, items, team_of(1), sum); \
    memcpy(partial, sum, sizeof sum); \
  } \
  CPU_VARIANTS static void name##_cpu(Ctx *c, Offset n, int threads, Sums out, name##_args a) { \
    IN_THREADS(threads, (Offset)threads, , \
               name##_share(a, (Items){n * i / threads, n * (i + 1) / threads, 1}, c->partials + i * MAX_SUMS), ) \
    merge_sums(c, threads, out); \
  } \
  KERNEL_LAUNCHER(name, Sums) \
  INLINE void name##_items(const name##_args a, const Items items, __attribute__((unused)) const Team t, double *sum)
