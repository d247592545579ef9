/* The self-check. Test vectors are functions of the global row, so that a rank knows what every message should hold
 * without trusting any. */
#pragma once

#include "api/api.h"

typedef struct {
  Ctx *c;
  cairn_check_report *report;
  int level; /* being tested, or -1 */
} Check;

/* In [-1, 1), and exact in single precision. */
static inline double test_value(Global row, int seed) {
  return 0x1p-23 * (double)(hash64(((uint64_t)(seed + 1) << 48) + row) >> 40) - 1;
}

/* Collective. Counts a test. `fault` says what this rank found wrong, or is "". The first fault of the lowest rank
 * becomes the error of all; one that is not `local` belongs to no rank. */
void check_verdict(Check *check, const char *operation, bool local, const char *fault);
/* Collective. Exchanges items of `width` doubles, and compares each ghost's. */
void check_halo(Check *check, const char *operation, Halo *halo, int width);
/* This rank's part of a test vector, where the context computes. */
Vec test_vector(Ctx *c, Global first, Index rows, Precision precision, int seed);
/* In double precision; NULL after a failure. */
double *host_values(Scope *scope, const Vec *v);

/* Collective. These test a matrix called `name`: its halo and its products; and that R is the transpose of P. */
void check_operator(Check *check, const char *name, const Operator *op, const Solver *user);
void check_transpose(Check *check, const Mat *P, const Mat *R);
/* Collective. That the next level's matrix is R A P. */
void check_galerkin(Check *check, const Level *fine);

enum { FAULT_LENGTH = 200 };
