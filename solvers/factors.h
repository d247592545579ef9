/* A splitting or incomplete factorisation in the order of the colours: (E + L) inv(E) (E + U). */
#pragma once

#include "core/operator.h"

C_LINKAGE_BEGIN

typedef enum {
  NO_UPDATES,       /* E, L and U are the parts of A */
  DIAGONAL_UPDATES, /* DILU */
  ALL_UPDATES       /* ILU(0) */
} Updates;
typedef enum { LOWER, UPPER, BOTH_SIDES, PARTS } Part;

typedef struct {
  int colours;
  Index *first; /* on the host: where each colour starts in `rows`, and where the last ends */
  Index *rows;  /* this rank's scalar rows, by colour */
  Mat *inverse; /* of E */
  Mat *sides;   /* inv(E) (L + U), with L first in each row */
  Span *spans[UPPER + 1];
} Factors;

/* Collective. A, described, with stored zeros wherever its square has an entry. */
Mat *mat_with_room_for_fill(Mat *A);
/* Collective. Free them after a failure too. */
void factorise(Mat *A, Updates updates, Factors *factors);
void factors_free(Ctx *c, Factors *factors);
/* Runs the product, with a part of inv(E) (L + U), on the rows of one colour. Its x and y may be the same. */
void apply_colour(const Factors *factors, int colour, Part part, const Product *product);

C_LINKAGE_END
