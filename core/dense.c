#include "core/dense.h"

#include "core/cusparse_engine.h"
#include "core/kernel.h"

/* Powers of two, so that scaling rounds nothing. */
INLINE double scale_for(double magnitude) { return magnitude > 0 ? power_of_two(-exponent_of(magnitude) / 2) : 1; }

/* Row-major, which LAPACK and cuSOLVER read as the transpose; its inverse then comes out row-major too. */
TEAM_KERNEL(spread_rows, Csr A; Index n; const double *magnitude; double *dense;) {
  EACH_ENTRY (t, p, a.A.row[i])
    a.dense[(Offset)i * a.n + a.A.col[p]] = scale_for(a.magnitude[i]) * a.A.val[p] * scale_for(a.magnitude[a.A.col[p]]);
  team_wait(t);
  if (!t.lane && a.magnitude[i] == 0) a.dense[(Offset)i * a.n + i] = 1; /* an empty row need not make it singular */
}

KERNEL(set_identity, Index n; double *dense;) { a.dense[i] = i % (a.n + 1) == 0; }

KERNEL(unscale, Index n; const double *magnitude; double *inverse;) {
  const double row = a.magnitude[i / a.n], column = a.magnitude[i % a.n];
  a.inverse[i] = row == 0 || column == 0 ? 0 : scale_for(row) * a.inverse[i] * scale_for(column);
}

TALLY_KERNEL(largest_row_sum, 0, 1, Index n; const double *dense;) {
  double sum = 0;
  EACH_LANE (t, k, a.n) sum += fabs(a.dense[(Offset)i * a.n + k]);
  tally[0] = MAX(tally[0], bits_of(team_sum(t, sum)) << 1 >> 1);
}

TEAM_KERNEL(dense_rows, const double *dense; Vec x, y;) {
  double sum = 0;
  EACH_LANE (t, k, a.x.rows) sum += a.dense[(Offset)i * a.x.rows + k] * vec_get(a.x, k);
  sum = team_sum(t, sum);
  if (!t.lane) vec_set(a.y, i, sum);
}

#if HOST_PASS

void dgetrf_(const int *m, const int *n, double *A, const int *lda, int *pivots, int *info);
void dgetf2_(const int *m, const int *n, double *A, const int *lda, int *pivots, int *info);
void dgetrs_(const char *form, const int *n, const int *columns, const double *A, const int *lda, const int *pivots,
             double *B, const int *ldb, int *info, size_t form_length);
void dgesdd_(const char *job, const int *m, const int *n, double *A, const int *lda, double *singular, double *U,
             const int *ldu, double *VT, const int *ldvt, double *work, const int *work_size, int *integer_work,
             int *info, size_t job_length);
void dgemm_(const char *form_a, const char *form_b, const int *m, const int *n, const int *k, const double *alpha,
            const double *A, const int *lda, const double *B, const int *ldb, const double *beta, double *C,
            const int *ldc, size_t length_a, size_t length_b);

/* A singular value of the scaled matrix below this is taken for rounding. */
static const double NOISE = 3e-14, NULL_VECTOR_NOISE = 1e-7;
enum { LARGEST_ON_HOST = 512 }; /* beyond it, cuSOLVER repays the time that it takes to load */

static double *scaled_dense(Scope *scope, const Mat *A, const double *magnitude) {
  double *dense = TEMP_ZEROS(*scope, double, (Offset)A->rows * A->rows);
  LAUNCH_TEAMS(A->c, spread_rows, A->rows, MAX_TEAM, A->csr, A->rows, magnitude, dense);
  return dense;
}

/* Overwrites A with its factors and B with inv(A) B; nonzero if a pivot is zero. A small matrix goes unblocked and a
 * column at a time, which starts no BLAS threads: waking those costs many times the work. */
static int solve_on_host(Scope *scope, int n, double *A, double *B) {
  const bool small = n <= 256;
  int columns = small ? 1 : n, info = 0, *pivots = HOST_TEMP(*scope, int, n);
  if (failed(scope->c)) return 0;
  (small ? dgetf2_ : dgetrf_)(&n, &n, A, &n, pivots, &info);
  for (int k = 0; k < n && !info; k += columns)
    dgetrs_("N", &n, &columns, A, &n, pivots, B + (size_t)k * n, &n, &info, 1);
  return info;
}

/* By LU. False if the matrix is singular, or close enough that rounding may have hidden it. */
static bool invert(const Mat *A, const double *magnitude, double noise, double *inverse) {
  Ctx *c = A->c;
  SCOPE(scope, c);
  int n = A->rows, zero_pivot = 0;
  size_t bytes = sizeof(double) * n * n;
  double *dense = scaled_dense(&scope, A, magnitude);
  LAUNCH(c, set_identity, (Offset)n * n, n, inverse);
  if (ON_GPU(c) && (n > LARGEST_ON_HOST || uses_cusparse(c))) {
    zero_pivot = !vendor_dense_solve(c, n, dense, inverse);
  } else {
    double *result = c->gpu ? scope_download(&scope, inverse, bytes) : inverse;
    zero_pivot = solve_on_host(&scope, n, c->gpu ? scope_download(&scope, dense, bytes) : dense, result);
    mem_copy(c, inverse, result, bytes);
  }
  uint64_t *largest = TEMP_ZEROS(scope, uint64_t, 1);
  LAUNCH_TALLY(c, largest_row_sum, n, MAX_TEAM, largest, n, inverse);
  return !zero_pivot && real_of(mem_read_integer(c, (int64_t *)largest)) < 0.1 / noise;
}

static void pseudo_invert(const Mat *A, const double *magnitude, int nullity, double *inverse) {
  Ctx *c = A->c;
  SCOPE(scope, c);
  int n = A->rows, work_size = 4 * n * n + 80 * n, info = 0;
  size_t count = (size_t)n * n;
  double *dense = scope_download(&scope, scaled_dense(&scope, A, magnitude), sizeof(double) * count);
  double *U = HOST_TEMP(scope, double, count), *VT = HOST_TEMP(scope, double, count);
  double *singular = HOST_TEMP(scope, double, n), *work = HOST_TEMP(scope, double, work_size);
  int *integer_work = HOST_TEMP(scope, int, 8 * n);
  if (failed(c)) return;
  dgesdd_("A", &n, &n, dense, &n, singular, U, &n, VT, &n, work, &work_size, integer_work, &info, 1);
  if (info)
    fail(c, CAIRN_ERROR_UNSUPPORTED,
         "the dense level of %d rows has no singular value decomposition; are its entries finite?", n);
  for (size_t k = 0; k < count; k++)
    U[k] = singular[k / n] > ((int)(k / n) < n - nullity ? NOISE : NULL_VECTOR_NOISE) ? U[k] / singular[k / n] : 0;
  const double one = 1, zero = 0;
  dgemm_("T", "T", &n, &n, &n, &one, VT, &n, U, &n, &zero, dense, &n, 1, 1);
  mem_copy(c, inverse, dense, sizeof(double) * count);
}

double *dense_inverse(const Mat *A, const double *magnitude, int nullity) {
  Ctx *c = A->c;
  Offset count = (Offset)A->rows * A->rows;
  double *inverse = NEW(c, double, count);
  if (!inverse || !count) return inverse;
  if (!invert(A, magnitude, nullity ? NULL_VECTOR_NOISE : NOISE, inverse))
    pseudo_invert(A, magnitude, nullity, inverse);
  LAUNCH(c, unscale, count, A->rows, magnitude, inverse);
  return inverse;
}

void dense_multiply(const double *inverse, const Vec *x, Vec *y) {
  Ctx *c = x->c;
  phase_bytes(c, 8. * x->rows * x->rows);
  if (ON_GPU(c) && uses_cusparse(c) && x->rows)
    vendor_dense_product(c, x->rows, inverse, x->data, y->data);
  else
    LAUNCH_TEAMS(c, dense_rows, x->rows, MAX_TEAM, inverse, *x, *y);
}

#endif
