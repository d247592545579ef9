/* A matrix as the solve applies it: packed, in narrow entries, with the work around each product fused into it. */
#pragma once

#include "core/matrix.h"
#include "core/vector.h"

C_LINKAGE_BEGIN

/* Scalar rows are packed in slices, column by column. A row has one index for each block, in one of three forms. A
 * square matrix of scalar entries leaves out its diagonal. */
enum { SLICE_ROWS = 64, PAGES = 16, PAGE_BITS = 12, MOST_DIAGONALS = 32 };
typedef enum {
  DIAGONALS, /* none: a table gives each column of the slice its distance from the diagonal */
  PAGED,     /* 16 bits: a page from a table, and an offset in it */
  WIDE       /* 32 bits */
} IndexForm;

enum { INDEX_UNIT = PAGES }; /* the Index items in which the table and indices of a slice are counted */

typedef struct __attribute__((aligned(16))) {
  uint32_t values;     /* where they start, in columns of a slice */
  uint32_t indices;    /* where the table and then the indices start, in units */
  int32_t width, form; /* the width is in blocks */
  uint64_t skipped;    /* a bit for each row that is listed instead, or lies past the end */
} Slice;

/* A GPU lane takes two rows half a slice apart, and loads both entries at once. */
INLINE int row_at_position(int position) {
  return HOST_PASS ? position : position / 2 + position % 2 * (SLICE_ROWS / 2);
}

INLINE uint16_t to_half(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

INLINE float float_of(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

INLINE float from_half(uint16_t half) { return float_of((uint32_t)half << 16); }

/* Rows that are not packed are listed, and read from the matrix itself by a team each: long rows, rows that need
 * ghosts, and all rows of a small matrix. */
typedef struct {
  Mat *A;
  bool square; /* and described */
  bool plain;  /* never packed */
  bool planned;
  Index slice_count, listed_count;
  Slice *slices;
  Index *indices;
  Index *listed; /* NULL when all are */
  Offset slots, index_count, listed_entries;
  void *values[PRECISIONS];
  float *narrow_sums; /* of the rows */
  struct CusparseOperator *cusparse;
} Operator;

static inline bool keeps_diagonal_apart(const Operator *op) { return op->square && is_scalar(op->A->block); }

Operator *op_create(Ctx *c, Mat *A, bool square);
/* Straight from the double-precision rows; it needs no op_prepare. */
Operator op_plain(Mat *A);
void op_free(Operator *op);
/* Readies products with entries and vectors of these precisions. Entries are no wider than vectors; ask for
 * the widest first. */
void op_prepare(Operator *op, Precision entries, Precision vectors);

/* y = factor * weight * (b - A x) + keep * x + momentum * y, where a missing weight is one and a missing b is zero.
 * Narrow scalar entries of a square A are applied as s_i x_i + sum a_ij (x_j - x_i), with the row sum s of the
 * unrounded matrix, so that rounding cannot spoil the smoothest modes. */
typedef struct {
  Precision entries;
  const Vec *x, *b, *weight;
  Vec *y;
  double factor, keep, momentum;
  bool magnitudes; /* of A and x, in a plain operator */
  Extras extras;
} Product;

/* Exchanges the halo, and is collective where it gives a norm or dot product. */
void op_apply(const Operator *op, const Product *product);

static inline void op_multiply(const Operator *op, Precision entries, const Vec *x, Vec *y, Extras extras) {
  Product product = {entries, x, NULL, NULL, y, -1, 0, 0, false, extras};
  op_apply(op, &product);
}

static inline void op_residual(const Operator *op, Precision entries, const Vec *b, const Vec *x, Vec *r) {
  Product product = {entries, x, b, NULL, r, 1};
  op_apply(op, &product);
}

C_LINKAGE_END
