/* A few huge rows, such as penalty rows, make up all of a norm, and would let a test pass while the rest of x is wrong.
 */
#pragma once

#include "solvers/converge.h"

C_LINKAGE_BEGIN

/* Collective. `converge`, which for a matrix with rows of very different sizes then goes on until the test also holds,
 * a hundred times looser, with each row divided by its size, and until more iterations hardly move x. */
void converge_in_all_rows(Solver *s, const Problem *problem, Record *record);

C_LINKAGE_END
