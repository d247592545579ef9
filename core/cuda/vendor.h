/* cuSPARSE, cuSOLVER and cuBLAS. They are slow to load, so each is loaded on first use. Call under ON_GPU. */
#pragma once

#include "core/context.h"

C_LINKAGE_BEGIN

/* As cuSPARSE wants it: consecutive sorted rows, and 32-bit indices from zero. */
typedef struct {
  Index rows, columns, entries;
  Index *start, *col;
  double *val;
} PlainCsr;

/* Allocates C's arrays, which the caller frees, after a failure too. */
void vendor_multiply(Ctx *c, PlainCsr A, PlainCsr B, PlainCsr *C);

/* y = A x, for these arrays. */
typedef struct VendorProduct VendorProduct;
VendorProduct *vendor_product_create(Ctx *c, PlainCsr A, double *x, double *y);
void vendor_product_apply(Ctx *c, const VendorProduct *product);
void vendor_product_free(Ctx *c, VendorProduct *product);

/* Overwrites the column-major A with its LU factors and B with inv(A) B. False if a pivot is zero. */
bool vendor_dense_solve(Ctx *c, int n, double *A, double *B);
/* y = A x for a row-major A. */
void vendor_dense_product(Ctx *c, int n, const double *A, const double *x, double *y);

void vendor_unload(Ctx *c);

C_LINKAGE_END
