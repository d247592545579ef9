#include "core/cuda/vendor.h"

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <cusparse.h>
#include <dlfcn.h>
#include <stdlib.h>

#include "core/gpu.h"
#include "core/memory.h"

#define TEXT_(x) #x
#define TEXT(x) TEXT_(x)

typedef enum { SPARSE, SOLVER, BLAS, LIBRARIES } Library;

static const char *const FILES[] = {"libcusparse.so." TEXT(CUSPARSE_VER_MAJOR),
                                    "libcusolver.so." TEXT(CUSOLVER_VER_MAJOR), "libcublas.so." TEXT(CUBLAS_VER_MAJOR)};

typedef struct Vendor {
  void *library[LIBRARIES];
  cusparseHandle_t sparse;
  cusolverDnHandle_t solver;
  cublasHandle_t blas;
} Vendor;

/* NULL after a failure, unless the library is loaded already: its objects can then still be destroyed. */
static void *find(Ctx *c, Library which, const char *name) {
  if (!c->gpu->vendor && !(c->gpu->vendor = calloc(1, sizeof(Vendor)))) {
    fail(c, CAIRN_ERROR_MEMORY, "out of host memory");
    return NULL;
  }
  void **library = &c->gpu->vendor->library[which];
  if (!*library && !failed(c)) *library = dlopen(FILES[which], RTLD_LAZY | RTLD_NODELETE);
  void *function = *library ? dlsym(*library, name) : NULL;
  if (!function && !failed(c))
    fail(c, CAIRN_ERROR_DEVICE, "%s is needed but cannot be loaded: %s", FILES[which], dlerror());
  return function;
}

static void check(Ctx *c, int status, const char *name) {
  if (status) fail(c, CAIRN_ERROR_DEVICE, "%s failed with status %d", name, status);
}

#define CALL_ALWAYS(which, function, ...) \
  do { \
    __typeof__(function) *found = (__typeof__(function) *)find(c, which, TEXT(function)); \
    if (found) check(c, (int)found(__VA_ARGS__), TEXT(function)); \
  } while (0)
#define CALL(which, function, ...) \
  do { \
    if (!failed(c)) CALL_ALWAYS(which, function, __VA_ARGS__); \
  } while (0)

/* The library's handle, on the context's stream. */
#define HANDLE(which, field, prefix) \
  static __typeof__(((Vendor *)0)->field) field##_handle(Ctx *c) { \
    if (!c->gpu->vendor || !c->gpu->vendor->field) CALL(which, prefix##Create, &c->gpu->vendor->field); \
    CALL(which, prefix##SetStream, c->gpu->vendor->field, c->stream); \
    return failed(c) ? NULL : c->gpu->vendor->field; \
  }
HANDLE(SPARSE, sparse, cusparse)
HANDLE(SOLVER, solver, cusolverDn)
HANDLE(BLAS, blas, cublas)

void vendor_unload(Ctx *c) {
  Vendor *vendor = c->gpu->vendor;
  if (!vendor) return;
  if (vendor->sparse) CALL_ALWAYS(SPARSE, cusparseDestroy, vendor->sparse);
  if (vendor->solver) CALL_ALWAYS(SOLVER, cusolverDnDestroy, vendor->solver);
  if (vendor->blas) CALL_ALWAYS(BLAS, cublasDestroy, vendor->blas);
  for (int which = 0; which < LIBRARIES; which++)
    if (vendor->library[which]) dlclose(vendor->library[which]);
  free(vendor);
}

static const double ONE = 1, ZERO = 0;

static cusparseSpMatDescr_t describe(Ctx *c, PlainCsr A) {
  cusparseSpMatDescr_t matrix = NULL;
  CALL(SPARSE, cusparseCreateCsr, &matrix, A.rows, A.columns, A.entries, A.start, A.col, A.val, CUSPARSE_INDEX_32I,
       CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
  return matrix;
}

void vendor_multiply(Ctx *c, PlainCsr A, PlainCsr B, PlainCsr *C) {
  SCOPE(scope, c);
  *C = (PlainCsr){A.rows, B.columns, 0, NEW(c, Index, A.rows + 1)};
  mem_fill(c, C->start, 0, sizeof(Index) * (A.rows + 1));
  if (!A.entries || !B.entries) return;
  cusparseHandle_t handle = sparse_handle(c);
  cusparseSpMatDescr_t matrices[] = {describe(c, A), describe(c, B), describe(c, *C)};
  cusparseSpGEMMDescr_t plan = NULL;
  CALL(SPARSE, cusparseSpGEMM_createDescr, &plan);
#define PRODUCT \
  handle, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &ONE, matrices[0], matrices[1], &ZERO, \
      matrices[2], CUDA_R_64F, CUSPARSE_SPGEMM_DEFAULT, plan
  size_t bytes = 0;
  CALL(SPARSE, cusparseSpGEMM_workEstimation, PRODUCT, &bytes, NULL);
  void *work = TEMP(scope, char, bytes);
  CALL(SPARSE, cusparseSpGEMM_workEstimation, PRODUCT, &bytes, work);
  CALL(SPARSE, cusparseSpGEMM_compute, PRODUCT, &bytes, NULL);
  work = TEMP(scope, char, bytes);
  CALL(SPARSE, cusparseSpGEMM_compute, PRODUCT, &bytes, work);
  int64_t rows, columns, entries = 0;
  CALL(SPARSE, cusparseSpMatGetSize, matrices[2], &rows, &columns, &entries);
  C->entries = (Index)entries, C->col = NEW(c, Index, entries), C->val = NEW(c, double, entries);
  CALL(SPARSE, cusparseCsrSetPointers, matrices[2], C->start, C->col, C->val);
  CALL(SPARSE, cusparseSpGEMM_copy, PRODUCT);
  if (plan) CALL_ALWAYS(SPARSE, cusparseSpGEMM_destroyDescr, plan);
  for (size_t k = 0; k < LENGTH(matrices); k++)
    if (matrices[k]) CALL_ALWAYS(SPARSE, cusparseDestroySpMat, matrices[k]);
}

struct VendorProduct {
  cusparseSpMatDescr_t A;
  cusparseDnVecDescr_t x, y;
  void *work;
};

/* The second algorithm is the one that gives the same result in every run. */
#define SPMV(p) \
  CUSPARSE_OPERATION_NON_TRANSPOSE, &ONE, (p)->A, (p)->x, &ZERO, (p)->y, CUDA_R_64F, CUSPARSE_SPMV_CSR_ALG2

VendorProduct *vendor_product_create(Ctx *c, PlainCsr A, double *x, double *y) {
  cusparseHandle_t handle = sparse_handle(c);
  VendorProduct *product = HOST_NEW(c, VendorProduct, 1);
  if (!product) return NULL;
  product->A = describe(c, A);
  CALL(SPARSE, cusparseCreateDnVec, &product->x, A.columns, x, CUDA_R_64F);
  CALL(SPARSE, cusparseCreateDnVec, &product->y, A.rows, y, CUDA_R_64F);
  size_t bytes = 0;
  CALL(SPARSE, cusparseSpMV_bufferSize, handle, SPMV(product), &bytes);
  product->work = mem_alloc(c, bytes);
  return product;
}

void vendor_product_apply(Ctx *c, const VendorProduct *product) {
  cusparseHandle_t handle = sparse_handle(c);
  CALL(SPARSE, cusparseSpMV, handle, SPMV(product), product->work);
}

void vendor_product_free(Ctx *c, VendorProduct *product) {
  if (!product) return;
  if (product->A) CALL_ALWAYS(SPARSE, cusparseDestroySpMat, product->A);
  if (product->x) CALL_ALWAYS(SPARSE, cusparseDestroyDnVec, product->x);
  if (product->y) CALL_ALWAYS(SPARSE, cusparseDestroyDnVec, product->y);
  mem_free(c, product->work);
  mem_free(c, product);
}

bool vendor_dense_solve(Ctx *c, int n, double *A, double *B) {
  SCOPE(scope, c);
  cusolverDnHandle_t handle = solver_handle(c);
  int size = 0, zero_pivot = 0;
  CALL(SOLVER, cusolverDnDgetrf_bufferSize, handle, n, n, A, n, &size);
  double *work = TEMP(scope, double, size);
  int *pivots = TEMP(scope, int, n), *verdict = TEMP(scope, int, 1);
  CALL(SOLVER, cusolverDnDgetrf, handle, n, n, A, n, work, pivots, verdict);
  mem_read(c, &zero_pivot, verdict, sizeof zero_pivot);
  if (!zero_pivot) CALL(SOLVER, cusolverDnDgetrs, handle, CUBLAS_OP_N, n, n, A, n, pivots, B, n, verdict);
  return !zero_pivot;
}

void vendor_dense_product(Ctx *c, int n, const double *A, const double *x, double *y) {
  cublasHandle_t handle = blas_handle(c);
  CALL(BLAS, cublasDgemv, handle, CUBLAS_OP_T, n, n, &ONE, A, n, x, 1, &ZERO, y, 1);
}
