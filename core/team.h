/* Teams: the lanes that work on one row together. A team is 1 to 32 lanes of a warp on the GPU, and one lane on the
 * CPU. The teams of a warp keep in step, because the GPU would otherwise run them one after another: all must reach
 * each team_ call equally often. So a loop around one is EACH_BATCH, and a branch around one tests any_team. Only a
 * TEAM_KERNEL's team may leave early, by returning. Also the atomic operations, which are all on integers, so that
 * no result depends on their order. */
#pragma once

#include <math.h>
#include <string.h>

#include "core/context.h"

#ifdef __CUDACC__
#define INLINE static __device__ __forceinline__
#define EVERYWHERE static __host__ __device__ __forceinline__ /* for a header's host code too */
#define UNROLL _Pragma("unroll")
#define HOST_PASS 0
#else
#define INLINE static inline __attribute__((always_inline))
#define EVERYWHERE INLINE
#define UNROLL
#define HOST_PASS 1
#endif

enum { MAX_TEAM = 32, BLOCK_THREADS = 256 };

typedef struct {
  int lane, width;
  unsigned running; /* the lanes of the warp that have a row */
  int first;        /* its first lane in the warp */
} Team;

#define EACH_LANE(t, k, count) for (Index k = (t).lane; k < (count); k += (t).width)
/* All lanes take each turn, so k may be past the end. */
#define EACH_BATCH(t, k, count) for (Index k = (t).lane; any_team(t, k < (count)); k += (t).width)

#ifdef __CUDACC__

INLINE Team team_of(int width) {
  int lane = (int)threadIdx.x & (width - 1), first = ((int)threadIdx.x & 31) - lane;
  Team t = {lane, width, ~0U, first};
  return t;
}
INLINE void team_wait(Team t) { __syncwarp(t.running); }
/* A bit for each lane whose flag is set. */
INLINE unsigned team_vote(Team t, bool flag) {
  return t.width > 1 ? __ballot_sync(t.running, flag) >> t.first & ~0U >> (32 - t.width) : flag;
}
INLINE bool any_team(Team t, bool flag) { return __any_sync(t.running, flag); }
/* The value that another lane holds. */
#define team_read(t, value, from) ((t).width > 1 ? __shfl_sync((t).running, value, from, (t).width) : (value))
/* An array that the lanes of a 32-lane team share. */
#define TEAM_SHARED(Type, name, count) \
  __shared__ Type name##_all[BLOCK_THREADS / MAX_TEAM][count]; \
  Type *name = name##_all[threadIdx.x / MAX_TEAM]

INLINE int count_bits(unsigned bits) { return __popc(bits); }
INLINE int bit_length(unsigned bits) { return 32 - __clz((int)bits); }
INLINE Index atomic_add_index(Index *to, Index value) { return atomicAdd(to, value); }
INLINE uint64_t atomic_add(uint64_t *to, uint64_t value) { return atomicAdd((unsigned long long *)to, value); }
INLINE void atomic_max(uint64_t *to, uint64_t value) { atomicMax((unsigned long long *)to, value); }
/* Puts `value` in a team's slot if that holds `empty`; returns what it held. */
INLINE Index team_claim(Team t, Index *slot, Index empty, Index value) {
  if (t.width > 1) return atomicCAS(slot, empty, value);
  Index held = *slot;
  if (held == empty) *slot = value;
  return held;
}
INLINE int64_t nearest_integer(double value) { return __double2ll_rn(value); }

#else

INLINE Team team_of(int width) { return (Team){0, width, 1, 0}; }
INLINE void team_wait(Team t) { (void)t; }
INLINE unsigned team_vote(Team t, bool flag) { return (void)t, flag; }
INLINE bool any_team(Team t, bool flag) { return (void)t, flag; }
#define team_read(t, value, from) ((void)(t), (void)(from), (value))
#define TEAM_SHARED(Type, name, count) Type name[count] = {0}

INLINE int count_bits(unsigned bits) { return (int)bits; /* of a vote, which has one lane */ }
INLINE int bit_length(unsigned bits) { return bits ? 32 - __builtin_clz(bits) : 0; }
INLINE Index atomic_add_index(Index *to, Index value) { return __atomic_fetch_add(to, value, __ATOMIC_RELAXED); }
INLINE uint64_t atomic_add(uint64_t *to, uint64_t value) { return __atomic_fetch_add(to, value, __ATOMIC_RELAXED); }
INLINE void atomic_max(uint64_t *to, uint64_t value) {
  uint64_t held = __atomic_load_n(to, __ATOMIC_RELAXED);
  while (held < value && !__atomic_compare_exchange_n(to, &held, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}
INLINE Index team_claim(Team t, Index *slot, Index empty, Index value) {
  Index held = *slot;
  if (held == empty) *slot = value;
  return (void)t, held;
}
INLINE int64_t nearest_integer(double value) { return llrint(value); }

#endif

/* Of bits that are not all set. */
INLINE int trailing_ones(uint64_t bits) {
  const uint64_t ones = bits & ~(bits + 1);
  return bit_length((unsigned)ones) + bit_length((unsigned)(ones >> 32));
}

INLINE bool team_any(Team t, bool flag) { return team_vote(t, flag) != 0; }

/* Where this lane's item goes in a list of the items that lanes keep; advances *count by how many they keep. */
INLINE Index team_append(Team t, bool keep, Index *count) {
  unsigned kept = team_vote(t, keep);
  Index at = *count + count_bits(kept & ((1U << t.lane) - 1));
  *count += count_bits(kept);
  return at;
}

#define TEAM_REDUCTION(name, Type, combined) \
  INLINE Type name(Team t, Type a) { \
    for (int step = t.width / 2; step; step /= 2) { \
      Type b = team_read(t, a, t.lane ^ step); \
      a = (combined); \
    } \
    return a; \
  }
TEAM_REDUCTION(team_sum_integer, uint64_t, a + b)
TEAM_REDUCTION(team_max_integer, uint64_t, MAX(a, b))
TEAM_REDUCTION(team_union, uint64_t, a | b)
TEAM_REDUCTION(team_sum_index, Index, a + b)
TEAM_REDUCTION(team_max, double, MAX(a, b))
TEAM_REDUCTION(team_sum, double, a + b) /* depends on the width: for the solve, not for setup */

INLINE uint64_t bits_of(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

INLINE double real_of(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* Or zero, without a branch. */
INLINE double value_if(bool condition, double value) { return real_of(bits_of(value) & -(uint64_t)condition); }

/* Floor of log2, read from the exponent field. */
INLINE int exponent_of(double value) { return (int)(bits_of(value) >> 52 & 2047) - 1023; }
INLINE double power_of_two(int exponent) { return real_of((uint64_t)(MAX(-1022, MIN(exponent, 1023)) + 1023) << 52); }

/* A sum in 64-bit fixed point, which is the same in any order and for any width of team. */
typedef struct {
  int shift;
  uint64_t total;
} FixedSum;

/* For at most `terms` terms, none larger than `largest` in magnitude. */
INLINE FixedSum fixed_start(double largest, Index terms) {
  FixedSum sum = {MIN(61 - bit_length((unsigned)terms) - exponent_of(largest), 1022), 0};
  return sum;
}
INLINE void fixed_add(FixedSum *sum, double term) {
  sum->total += (uint64_t)nearest_integer(term * power_of_two(sum->shift));
}
INLINE double fixed_total(Team t, FixedSum sum) {
  return (double)(int64_t)team_sum_integer(t, sum.total) * power_of_two(-sum.shift);
}

/* Both hashes are one to one. */
INLINE uint64_t hash64(uint64_t z) {
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
  z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
  return z ^ z >> 31;
}

INLINE uint32_t hash32(uint32_t z) {
  z = (z ^ z >> 16) * 0x7feb352dU;
  z = (z ^ z >> 15) * 0x846ca68bU;
  return z ^ z >> 16;
}
