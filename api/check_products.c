/* The self-check of products, against plain arithmetic on the host. */
#include <float.h>
#include <stdio.h>

#include "api/check.h"
#include "core/blocks.h"

/* A product, and for each row the sum of the magnitudes of the entries that made it. */
typedef struct {
  double *values, *sizes;
} Expected;

static Vec test_input(const Mat *A, Precision precision, int seed) {
  const Space *space = A->halo->space;
  return test_vector(A->c, space->first * A->block.cols, space->n * A->block.cols, precision, seed);
}

/* A times a test vector, with no kernel and no message. */
static Expected host_product(Scope *scope, const Mat *A, int seed) {
  const Expected y = {HOST_TEMP(*scope, double, own_unknowns(A)), HOST_TEMP(*scope, double, own_unknowns(A))};
  SCOPE(inner, A->c);
  const Csr host = {scope_download(&inner, A->csr.row, sizeof(Span) * A->rows),
                    scope_download(&inner, A->csr.col, sizeof(Index) * A->extent),
                    scope_download(&inner, A->csr.val, sizeof(double) * A->extent * block_size(A))};
  const Shape block = A->block;
  for (Index i = 0; i < A->rows && !failed(A->c); i++)
    for (Offset p = start_of(host.row[i]); p < start_of(host.row[i]) + length_of(host.row[i]); p++)
      for (int e = 0; e < block.cols; e++) {
        const double x = test_value(to_global(A->halo->host_numbering, host.col[p]) * block.cols + e, seed);
        for (int r = 0; r < block.rows; r++) {
          const double entry = block_row(host, block, p, r)[e];
          y.values[i * block.rows + r] += entry * x, y.sizes[i * block.rows + r] += fabs(entry);
        }
      }
  return y;
}

/* Collective. `rounding` is the share of a row's size that may be lost. */
static void compare_rows(Check *check, const char *operation, const Mat *A, const Vec *y, Expected expected,
                         double rounding) {
  SCOPE(scope, check->c);
  const double *found = host_values(&scope, y), underflow = rounding * (y->precision == DOUBLE ? DBL_MIN : FLT_MIN);
  char fault[FAULT_LENGTH] = "";
  for (Index i = 0; i < y->rows && !failed(check->c) && !*fault; i++)
    if (!(fabs(found[i] - expected.values[i]) <= rounding * expected.sizes[i] + underflow))
      snprintf(fault, sizeof fault, "row %lld is %.9g, and should be %.9g", (long long)first_unknown(A) + i, found[i],
               expected.values[i]);
  check_verdict(check, operation, true, fault);
}

/* Twice the worst case, for a product that may work on differences of x. */
static double rounding_of(const Mat *A, Precision entries, Precision vectors) {
  static const double unit[PRECISIONS] = {0x1p-53, 0x1p-24, 0x1p-8};
  return 4 * (unit[entries] + unit[vectors] * (4 + (double)A->longest * A->block.cols));
}

/* Collective. */
static void check_product(Check *check, const char *operation, const Operator *op, Precision entries, Precision vectors,
                          Expected expected) {
  HELD_VEC Vec x = test_input(op->A, vectors, 0), y = vec_create(check->c, own_unknowns(op->A), vectors);
  if (agree(check->c)) return;
  op_multiply(op, entries, &x, &y, (Extras){0});
  compare_rows(check, operation, op->A, &y, expected, rounding_of(op->A, entries, vectors));
}

static void switch_engine(Ctx *c) { c->engine = c->engine == ENGINE_CAIRN ? ENGINE_CUSPARSE : ENGINE_CAIRN; }

/* Collective. cuSPARSE may be missing, or want more memory than there is, and neither is a fault. */
static bool other_engine_served(Check *check) {
  if (!agree(check->c)) return true;
  check->c->error = (Error){0}, check->report->skipped++;
  return false;
}

static void check_other_engine(Check *check, const char *operation, const Operator *op, Expected expected) {
  Ctx *c = check->c;
  if (agree(c)) return;
  switch_engine(c);
  Operator *other = op_create(c, op->A, op->square);
  op_prepare(other, DOUBLE, DOUBLE);
  if (other_engine_served(check) && other) check_product(check, operation, other, DOUBLE, DOUBLE, expected);
  op_free(other);
  switch_engine(c);
}

void check_operator(Check *check, const char *name, const Operator *op, const Solver *user) {
  SCOPE(scope, check->c);
  char operation[sizeof check->report->operation];
  snprintf(operation, sizeof operation, "halo exchange of %s", name);
  check_halo(check, operation, op->A->halo, op->A->block.cols);
  const Expected expected = host_product(&scope, op->A, 0);
  const Operator plain = op_plain(op->A);
  snprintf(operation, sizeof operation, "plain product with %s", name);
  check_product(check, operation, &plain, DOUBLE, DOUBLE, expected);
  snprintf(operation, sizeof operation, "product with %s", name);
  if (user) check_product(check, operation, op, user->entries, user->precision, expected);
  snprintf(operation, sizeof operation, "other engine's product with %s", name);
  check_other_engine(check, operation, op, expected);
}

/* Adds this rank's share of sign * left . (A right), and of a bound on its terms. */
static void add_form(const Mat *A, int left_seed, int right_seed, double sign, double sums[2]) {
  SCOPE(scope, A->c);
  const Expected y = host_product(&scope, A, right_seed);
  long double sum = 0, size = 0;
  for (Index i = 0; i < own_unknowns(A) && !failed(A->c); i++)
    sum += test_value(first_unknown(A) + i, left_seed) * y.values[i], size += y.sizes[i];
  sums[0] += sign * (double)sum, sums[1] += (double)size;
}

void check_transpose(Check *check, const Mat *P, const Mat *R) {
  double sums[2] = {0};
  add_form(P, 0, 1, 1, sums), add_form(R, 1, 0, -1, sums);
  reduce_reals(check->c, REDUCE_SUM, sums, LENGTH(sums));
  char fault[FAULT_LENGTH] = "";
  if (!(fabs(sums[0]) <= 1e-13 * sums[1]))
    snprintf(fault, sizeof fault, "u.Pv and v.Ru differ by %.2g of their terms", fabs(sums[0]) / sums[1]);
  check_verdict(check, "transpose of P", false, fault);
}

/* Collective. R (A (P x)) for a test vector, or the same with the magnitudes of all four. */
static double *chain_of_products(Scope *scope, const Level *fine, bool magnitudes) {
  Mat *factors[] = {fine->P->A, fine->A->A, fine->R->A};
  HELD_VEC Vec x = test_input(fine->P->A, DOUBLE, 0);
  for (size_t k = 0; k < LENGTH(factors); k++) {
    HELD_VEC Vec y = vec_create(scope->c, own_unknowns(factors[k]), DOUBLE);
    const Operator plain = op_plain(factors[k]);
    if (!agree(scope->c)) op_apply(&plain, &(Product){DOUBLE, &x, .y = &y, .factor = -1, .magnitudes = magnitudes});
    vec_swap(&x, &y);
  }
  return host_values(scope, &x);
}

/* Collective. NULL if the other engine cannot make it. */
static Mat *galerkin_by_other_engine(Check *check, const Level *fine) {
  Ctx *c = check->c;
  if (agree(c)) return NULL;
  Mat *P = fine->P->A, *given = fine->A->A;
  HELD Mat *A = given->space->total == P->space->total ? mat_retain(given) : mat_unblocked(c, given);
  switch_engine(c);
  HELD Mat *coarse = agree(c) ? NULL : mat_triple_product(c, fine->R->A, A, P);
  switch_engine(c);
  return other_engine_served(check) ? mat_if_sound(c, coarse) : NULL;
}

static void check_coarse_matrix(Check *check, const char *operation, Mat *coarse, Expected expected) {
  Ctx *c = check->c;
  HELD_VEC Vec x = test_input(coarse, DOUBLE, 0), y = vec_create(c, own_unknowns(coarse), DOUBLE);
  if (halo_connect(c, coarse->halo, column_bytes(coarse))) return;
  const Operator plain = op_plain(coarse);
  op_multiply(&plain, DOUBLE, &x, &y, (Extras){0});
  compare_rows(check, operation, coarse, &y, expected, 1e-11);
}

void check_galerkin(Check *check, const Level *fine) {
  SCOPE(scope, check->c);
  Expected expected;
  expected.values = chain_of_products(&scope, fine, false), expected.sizes = chain_of_products(&scope, fine, true);
  check_coarse_matrix(check, "Galerkin product", fine[1].A->A, expected);
  HELD Mat *again = galerkin_by_other_engine(check, fine);
  if (again) check_coarse_matrix(check, "other engine's Galerkin product", again, expected);
}
