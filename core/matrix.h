/* The distributed matrix of the setup. A rank holds whole rows, and a row's entries lie in global column order, so a
 * kernel meets the same numbers in the same order on any partition.
 *
 * Functions that return a matrix give NULL after a failure, and take NULL then. Collective ones fail on all ranks. */
#pragma once

#include "core/halo.h"

C_LINKAGE_BEGIN

/* Where a row starts and how long it is, in one load. Rows may lie in any order and leave gaps, which lets a product
 * write each row as soon as it is known. */
typedef uint64_t Span;
enum { LENGTH_BITS = 28, MAX_ROW_LENGTH = (1 << LENGTH_BITS) - 1 };
#define MAX_ENTRIES (((Offset)1 << (64 - LENGTH_BITS)) - 1)

INLINE Span span_of(Offset start, Index length) { return (Span)start << LENGTH_BITS | (Span)length; }
INLINE Offset start_of(Span span) { return (Offset)(span >> LENGTH_BITS); }
INLINE Index length_of(Span span) { return (Index)(span & MAX_ROW_LENGTH); }

typedef struct {
  Span *row;
  Index *col;
  double *val; /* a row-major block for each entry; NULL in a pattern */
} Csr;

/* This lane's share of a row's positions. */
#define EACH_ENTRY(t, p, span) \
  for (Offset p = start_of(span) + (t).lane, p##_end = start_of(span) + length_of(span); p < p##_end; p += (t).width)

typedef struct {
  int rows, cols;
} Shape;
#define SCALAR ((Shape){1, 1})
#define PATTERN ((Shape){0, 0})
enum { MAX_BLOCK_SIZE = 64 };

EVERYWHERE bool is_scalar(Shape block) { return block.rows == 1 && block.cols == 1; }
/* Calls an inlined function, which for scalar entries is then compiled without its loops over a block. */
#define BY_SHAPE(function, block, ...) (is_scalar(block) ? function(SCALAR, __VA_ARGS__) : function(block, __VA_ARGS__))

/* One row of the block at position p. */
INLINE double *block_row(Csr A, Shape block, Offset p, int row) { return A.val + (p * block.rows + row) * block.cols; }

INLINE void copy_block(double *to, Offset p, const double *from, Offset q, int size) {
  if (size == 1)
    to[p] = from[q];
  else
    for (int e = 0; e < size; e++) to[p * size + e] = from[q * size + e];
}

/* The position of column j in a sorted row, or -1. */
INLINE Offset find_entry(const Index *col, Span span, Index j) {
  Index low = 0, high = length_of(span);
  while (low < high) {
    Index middle = (low + high) / 2;
    if (col[start_of(span) + middle] < j)
      low = middle + 1;
    else
      high = middle;
  }
  return low < length_of(span) && col[start_of(span) + low] == j ? start_of(span) + low : -1;
}

/* An identity or penalty row. */
INLINE bool is_fixed_row(double diagonal, double l1) { return l1 <= (1 + 1e-4) * fabs(diagonal); }
INLINE bool sums_to_zero(double sum, double l1) { return fabs(sum) <= 1e-14 * l1; }

/* What one pass tells about the scalar rows of a square matrix. The figures are global, and the same on any partition.
 */
typedef struct {
  double *diagonal, *sum, *l1; /* of each row; l1 is the sum of magnitudes */
  Global entries, longest_row;
  Global zero_diagonal_row;                /* the first, or -1 */
  int smallest_exponent, largest_exponent; /* of l1, over the rows that are not zero */
  double mean_spread, largest_spread;      /* of l1 over the diagonal: at most 2 for a dominant diagonal */
  bool both_signs, negative;               /* on the diagonal */
  bool one_field; /* of blocks: whole rows sum to far less than their entries that join like unknowns do */
  bool zero_row_sums, exactly_symmetric;
  bool untidy;        /* a row is out of order or repeats a column, so that the other facts are not to be trusted */
  bool faint_entries; /* some are millions of times smaller than the largest of their row, as at a jump */
  bool exact_in_half; /* no off-diagonal entry needs more than 16 bits */
} Facts;

typedef struct Mat {
  Ctx *c;
  int references;
  Space *space;                       /* of the rows */
  Halo *halo;                         /* of the columns */
  Index rows, rows_below, rows_above; /* owned; and ghost rows, which are numbered like ghost columns */
  Shape block;
  Csr csr;
  Offset entries, extent; /* on this rank, without and with the gaps */
  Index longest;          /* no row on this rank is longer */
  bool symmetric;         /* known to be, to rounding */
  bool renumbered;        /* by a partition vector, so that its row numbers are not the caller's */
  bool reordered;         /* its entries are not in the order in which they were imported */
  int unknowns_per_node;  /* the size of its blocks, or how many its scalar rows interleave */
  Facts facts;            /* after mat_describe */
  double *magnitude;      /* on a coarse level, the size of the terms that were summed into each diagonal entry */
} Mat;

/* With room for `extent` entries; nothing is set. */
Mat *mat_create(Space *rows, Halo *columns, Shape block, Offset extent);
/* Its rows are consecutive and empty, each with room for its length. `lengths` is indexed like them, ghost rows too. */
Mat *mat_create_for_lengths(Space *rows, Halo *columns, Shape block, const Index *lengths, Index below, Index above);
/* The entries of a pattern, laid end to end, with room for blocks that are not set. */
Mat *mat_with_pattern(Ctx *c, const Mat *pattern, Shape block);
/* Of the entries alone. */
Mat *mat_copy(Ctx *c, const Mat *A);
Mat *mat_retain(Mat *A);
void mat_release(Mat *A);
void mat_release_at(Mat **A);
/* Releases the variable's matrix when its block ends. */
#define HELD __attribute__((cleanup(mat_release_at)))
/* A new reference, or NULL after a failure. */
Mat *mat_if_sound(Ctx *c, Mat *A);

static inline int block_size(const Mat *A) { return A->block.rows * A->block.cols; }
/* Its scalar rows: on this rank, the global number of the first, and on all ranks. */
static inline Index own_unknowns(const Mat *A) { return A->rows * A->block.rows; }
static inline Global first_unknown(const Mat *A) { return A->space->first * A->block.rows; }
static inline Global all_unknowns(const Mat *A) { return A->space->total * A->block.rows; }
/* The room that a halo needs for A's products. */
static inline size_t column_bytes(const Mat *A) { return sizeof(double) * MAX(A->block.cols, 1); }
static inline double mat_bytes(const Mat *A) { return 8. * A->rows + (4. + 8 * block_size(A)) * (double)A->entries; }
/* The lanes that suit a pass over rows of this mean length. */
int team_width(Offset entries, Index rows);
static inline int mat_team(const Mat *A) { return team_width(A->entries, A->rows); }

/* Collective. Reads a tally back and merges the ranks' tallies. */
int tally_over_ranks(Ctx *c, const uint64_t *tally, int sums, int maxima, int64_t *totals);

/* Collective. Copies and checks the caller's matrix, and describes it. Several unknowns per node make blocks. */
Mat *mat_import(Ctx *c, const cairn_csr *given);
/* Collective. Fills A->facts. */
int mat_describe(Mat *A);
/* Collective. Whether a described matrix equals its transpose, to rounding. */
bool mat_is_symmetric(const Mat *A);
/* Collective. A hash of the global pattern and values. */
uint64_t mat_checksum(const Mat *A);

/* Each row in column order; equal columns keep their order. */
Mat *mat_sorted(Ctx *c, const Mat *A);
/* Adds up the entries of a sorted row that have the same column. */
void mat_merge_repeats(Mat *A);

/* A's own rows, with row k of `rows`, which has the same halo, appended to row list[k]. */
Mat *mat_append_rows(Ctx *c, const Mat *A, const Mat *rows, const Index *list);
/* Collective. B, with the rows that a connected halo of its row space lists as ghosts. */
Mat *mat_fetch_rows(Ctx *c, Mat *B, const Halo *halo);
/* Collective. Renumbers A's columns for these owners, keeping only the ghosts in use, and connects the halo. */
int mat_own_columns(Ctx *c, Mat *A, Space *owners);
/* Collective. A's halo is connected; so is the result's. */
Mat *mat_transpose(Ctx *c, const Mat *A);
/* Collective. A + its transpose, for a square matrix whose halo is connected; so is the result's. */
Mat *mat_plus_transpose(Ctx *c, const Mat *A);
/* Collective. A connected halo of `from`, whose ghosts are the rows that this rank gains in `to`. */
Halo *halo_of_move(Ctx *c, Space *from, const Space *to);
/* Collective. A square matrix on other ranges. */
Mat *mat_redistribute(Ctx *c, Mat *A, Space *to);

/* Collective. A B; A's halo is connected. Each entry's terms are added in ascending inner index.
 * A product that is only the right factor of another needs no `finish`: sorted rows and a connected halo. */
Mat *mat_multiply(Ctx *c, const Mat *A, Mat *B, bool finish);
/* Collective. R A P, finished, where R has the pattern of the transpose of P. */
Mat *mat_triple_product(Ctx *c, const Mat *R, const Mat *A, Mat *P);

C_LINKAGE_END
