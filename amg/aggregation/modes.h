/* The near-null space of a level: a Vec with a column for each mode. */
#pragma once

#include "core/matrix.h"
#include "core/vector.h"

C_LINKAGE_BEGIN

enum { MOST_MODES = 16 };

/* Collective. A constant in each of a node's unknowns; and with `coordinates`, which may be NULL, the rotations of a
 * body whose first unknowns are displacements. */
Vec rigid_body_modes(const Mat *A, const Vec *coordinates);
/* How many those are. */
int count_rigid_body_modes(int unknowns, int dimensions);
/* Collective. Replaces the modes of the nodes in `from` by those of the nodes in `to`. */
void move_modes(Vec *modes, Space *from, const Space *to);
/* Zeroes the rows of fixed unknowns, whose diagonal outweighs the rest of their row, as they need no coarse level. */
void drop_fixed_rows(const Mat *A, Vec *modes);
/* Divides each row by its scale. */
void unscale_modes(Vec *modes, const Vec *scale);

C_LINKAGE_END
