/* The second engine: the same products through cuSPARSE. On the CPU, asking for it gives plain, unpacked CSR loops. */
#pragma once

#include "core/cuda/vendor.h"
#include "core/gpu.h"
#include "core/matrix.h"

C_LINKAGE_BEGIN

static inline bool uses_cusparse(const Ctx *c) { return ON_GPU(c) && c->engine == ENGINE_CUSPARSE; }

/* A B, where B has a row for each of A's columns, ghosts included. */
Mat *cusparse_multiply(const Mat *A, const Mat *B);

typedef struct CusparseOperator CusparseOperator;
CusparseOperator *cusparse_operator_create(const Mat *A);
/* Returns A x, in the operator's own array. It exchanges the halo. */
const double *cusparse_operator_apply(const CusparseOperator *op, const double *x);
void cusparse_operator_free(CusparseOperator *op);

C_LINKAGE_END
