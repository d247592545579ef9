/* Vectors of the solve, and the scalars that stay beside them. */
#pragma once

#include "core/halo.h"

C_LINKAGE_BEGIN

/* HALF is for matrix entries only. It has a float's range and 8 bits of significand, like bfloat16. */
typedef enum { DOUBLE, SINGLE, HALF, PRECISIONS } Precision;
static inline int bytes_of(Precision precision) { return 8 >> precision; }

/* This rank's rows, without ghosts. */
typedef struct {
  Ctx *c;
  void *data;
  Index rows;
  int columns; /* lie side by side in each row */
  Precision precision;
} Vec;

INLINE double vec_get(Vec v, Offset k) {
  return v.precision == DOUBLE ? ((const double *)v.data)[k] : ((const float *)v.data)[k];
}
INLINE void vec_set(Vec v, Offset k, double value) {
  if (v.precision == DOUBLE)
    ((double *)v.data)[k] = value;
  else
    ((float *)v.data)[k] = (float)value;
}

static inline Offset vec_size(const Vec *v) { return (Offset)v->rows * v->columns; }
static inline size_t vec_bytes(const Vec *v) { return v ? (size_t)vec_size(v) * bytes_of(v->precision) : 0; }

/* One column, not cleared. */
Vec vec_create(Ctx *c, Index rows, Precision precision);
/* In double precision. */
Vec vec_create_wide(Ctx *c, Index rows, int columns);
/* Takes a zeroed Vec too. */
void vec_free(Vec *v);
#define HELD_VEC __attribute__((cleanup(vec_free)))
/* An out-of-place step ends with this. Both must own their memory. */
void vec_swap(Vec *a, Vec *b);

void vec_zero(Vec *v);
/* to = factor * from, in any two precisions. */
void vec_copy(Vec *to, const Vec *from, double factor);
/* Fills a double `to` from its columns, which lie one after another. */
void vec_interleave(Vec *to, const double *columns);
void vec_column(Vec *to, const Vec *from, int column);
/* Values in [-1, 1) that depend only on the global row. */
void vec_hashed(Vec *v, Global first);
void vec_shift(Vec *v, double amount);

typedef struct {
  double l1, l2, largest;
  Global bad_row; /* the first that holds a NaN or infinity, or -1; the norms are then NaN */
} Norms;
/* Collective. Safe from overflow and underflow. */
Norms vec_norms(const Vec *v, Global first);

/* factor * (*over[0] / *under[0]) * (*over[1] / *under[1]), for the scalars that are given. The scalars are where the
 * context computes, so no kernel waits for the host. A zero denominator gives zero. */
typedef struct {
  double factor;
  const double *over[2], *under[2];
} Coefficient;

typedef struct {
  const Vec *v;
  Coefficient times;
} Term;

/* A smoother's first sweep from a zero guess is x = factor * weight * b, row by row. The kernel that writes b can do it
 * in passing. */
typedef struct {
  const Vec *weight; /* NULL if there is no such sweep */
  double factor;
  Vec *x;
} FirstSweep;

/* What else a kernel does with the y that it computes. Each part may be left out. */
typedef struct {
  FirstSweep sweep;
  double *norm2; /* y . y */
  double *dot;   /* y . partner */
  const Vec *partner;
} Extras;

/* y = the sum of the terms, and solution += the sum of the steps, in one pass that reads before it writes. y and the
 * solution may be NULL; the solution may be wider than the rest. */
typedef struct {
  Vec *y;
  Term terms[3];
  Vec *solution;
  Term steps[2];
  Extras extras;
} Update;

/* These are collective where they give a norm or dot product. */
void vec_update(const Update *update);
void vec_dot(const Vec *a, const Vec *b, double *dot);
void vec_first_sweep(FirstSweep sweep, const Vec *b);
/* Collective. Turns this rank's share of the sums into their totals. */
void sum_extras_over_ranks(Ctx *c, const Extras *extras);

C_LINKAGE_END
