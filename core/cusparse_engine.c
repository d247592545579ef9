#include "core/cusparse_engine.h"

#include "core/kernel.h"
#include "core/primitives.h"

KERNEL(plain_lengths, const Span *row; Index rows; Index *length;) {
  a.length[i] = i < a.rows ? length_of(a.row[i]) : 0;
}

TEAM_KERNEL(to_plain, Csr A; const Offset *start; Index lower; PlainCsr plain;) {
  if (!t.lane) a.plain.start[i] = (Index)a.start[i];
  if (i == a.plain.rows) return;
  Span span = a.A.row[i];
  EACH_LANE (t, k, length_of(span)) {
    a.plain.col[a.start[i] + k] = a.A.col[start_of(span) + k] + a.lower;
    a.plain.val[a.start[i] + k] = a.A.val[start_of(span) + k];
  }
}

TALLY_KERNEL(from_plain, 0, 1, PlainCsr plain; Index lower; Csr A;) {
  Span span = span_of(a.plain.start[i], a.plain.start[i + 1] - a.plain.start[i]);
  if (!t.lane) a.A.row[i] = span;
  EACH_ENTRY (t, p, span) a.A.col[p] = a.plain.col[p] - a.lower, a.A.val[p] = a.plain.val[p];
  tally[0] = MAX(tally[0], (uint64_t)length_of(span));
}

#if HOST_PASS

static PlainCsr plain_copy(const Mat *A) {
  Ctx *c = A->c;
  SCOPE(scope, c);
  if (A->entries > INT32_MAX) fail(c, CAIRN_ERROR_LIMIT, "kernels=CUSPARSE takes at most 2^31 - 1 entries on a rank");
  Index rows = A->rows_below + A->rows + A->rows_above;
  PlainCsr plain = {rows,
                    A->halo->numbering.n + A->halo->ghosts,
                    (Index)A->entries,
                    NEW(c, Index, rows + 1),
                    NEW(c, Index, A->entries),
                    NEW(c, double, A->entries)};
  Csr all = {A->csr.row - A->rows_below, A->csr.col, A->csr.val};
  Index *lengths = TEMP(scope, Index, rows + 1);
  Offset *start = TEMP(scope, Offset, rows + 1);
  LAUNCH(c, plain_lengths, rows + 1, all.row, rows, lengths);
  scan_counts(c, lengths, rows + 1, start);
  LAUNCH_TEAMS(c, to_plain, rows + 1, mat_team(A), all, start, A->halo->numbering.lower, plain);
  return plain;
}

static void plain_free(Ctx *c, PlainCsr plain) {
  mem_free(c, plain.val);
  mem_free(c, plain.col);
  mem_free(c, plain.start);
}

Mat *cusparse_multiply(const Mat *A, const Mat *B) {
  Ctx *c = A->c;
  SCOPE(scope, c);
  PlainCsr left = plain_copy(A), right = plain_copy(B), product = {0};
  if (ON_GPU(c)) vendor_multiply(c, left, right, &product);
  plain_free(c, right);
  plain_free(c, left);
  uint64_t *longest = TEMP_ZEROS(scope, uint64_t, 1);
  HELD Mat *C = mat_create(A->space, B->halo, SCALAR, product.entries);
  if (C) {
    C->entries = product.entries;
    LAUNCH_TALLY(c, from_plain, C->rows, mat_team(C), longest, product, B->halo->numbering.lower, C->csr);
    C->longest = (Index)mem_read_integer(c, (int64_t *)longest);
  }
  plain_free(c, product);
  return mat_if_sound(c, C);
}

struct CusparseOperator {
  Halo *halo;
  PlainCsr plain;
  double *x, *y; /* x has room for the ghosts */
  VendorProduct *product;
};

CusparseOperator *cusparse_operator_create(const Mat *A) {
  Ctx *c = A->c;
  CusparseOperator *op = HOST_NEW(c, CusparseOperator, 1);
  if (!op) return NULL;
  op->halo = halo_retain(A->halo);
  op->plain = plain_copy(A);
  op->x = NEW(c, double, op->plain.columns), op->y = NEW(c, double, A->rows);
  mem_fill(c, op->y, 0, sizeof(double) * A->rows);
  if (ON_GPU(c) && A->entries) op->product = vendor_product_create(c, op->plain, op->x, op->y);
  return op;
}

const double *cusparse_operator_apply(const CusparseOperator *op, const double *x) {
  Ctx *c = op->halo->c;
  double *owned = op->x + op->halo->numbering.lower;
  mem_copy(c, owned, x, sizeof *x * op->halo->numbering.n);
  halo_exchange(op->halo, owned, sizeof *x);
  if (ON_GPU(c) && op->product) vendor_product_apply(c, op->product);
  return op->y;
}

void cusparse_operator_free(CusparseOperator *op) {
  if (!op) return;
  Ctx *c = op->halo->c;
  if (ON_GPU(c)) vendor_product_free(c, op->product);
  mem_free(c, op->y);
  mem_free(c, op->x);
  plain_free(c, op->plain);
  halo_release(op->halo);
  mem_free(c, op);
}

#endif
