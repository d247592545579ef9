#include "amg/aggregation/modes.h"

#include "core/kernel.h"

KERNEL(make_modes, Vec modes; int unknowns, dimensions; const double *coordinates; double origin[3];) {
  const Offset row = i / a.modes.columns, node = row / a.unknowns;
  const int mode = (int)(i % a.modes.columns), within = (int)(row % a.unknowns);
  double value = mode == within;
  if (mode >= a.unknowns) { /* a rotation from one axis towards the next */
    const int from = mode - a.unknowns, to = (from + 1) % MIN(a.dimensions, a.unknowns),
              other = within == from ? to : from;
    if (within == from || within == to)
      value = (within == from ? -1 : 1) * (a.coordinates[node * a.dimensions + other] - a.origin[other]);
  }
  vec_set(a.modes, i, value);
}

KERNEL(zero_fixed_rows, const double *diagonal, *l1; Vec modes;) {
  const Offset row = i / a.modes.columns;
  if (is_fixed_row(a.diagonal[row], a.l1[row])) vec_set(a.modes, i, 0);
}

KERNEL(divide_modes, Vec modes, scale;) {
  vec_set(a.modes, i, vec_get(a.modes, i) / vec_get(a.scale, i / a.modes.columns));
}

#if HOST_PASS

int count_rigid_body_modes(int unknowns, int dimensions) {
  const int axes = MIN(unknowns, dimensions);
  return unknowns + axes * (axes - 1) / 2;
}

Vec rigid_body_modes(const Mat *A, const Vec *coordinates) {
  Ctx *c = A->c;
  const int unknowns = A->block.rows, dimensions = coordinates ? coordinates->columns : 0;
  Vec modes = vec_create_wide(c, own_unknowns(A), count_rigid_body_modes(unknowns, dimensions));
  /* About the first node, since a far origin would drown the rotations in translations. */
  double origin[3] = {0};
  if (coordinates && A->rows && !A->space->first) mem_read(c, origin, coordinates->data, sizeof *origin * dimensions);
  reduce_reals(c, REDUCE_SUM, origin, 3);
  LAUNCH(c, make_modes, vec_size(&modes), modes, unknowns, dimensions, coordinates ? coordinates->data : NULL,
         {origin[0], origin[1], origin[2]});
  return modes;
}

void move_modes(Vec *modes, Space *from, const Space *to) {
  Ctx *c = modes->c;
  SCOPE(scope, c);
  Halo *move = halo_of_move(c, from, to);
  if (!move) return;
  const size_t node_bytes = sizeof(double) * modes->columns * modes->columns;
  const char *all = with_ghosts(&scope, move, modes->data, node_bytes);
  HELD_VEC Vec old = *modes;
  *modes = vec_create_wide(c, to->n * old.columns, old.columns);
  if (to->n && !failed(c))
    mem_copy(c, modes->data, all + (ptrdiff_t)node_bytes * to_local(move->host_numbering, to->first), vec_bytes(modes));
  halo_release(move);
}

void drop_fixed_rows(const Mat *A, Vec *modes) {
  LAUNCH(A->c, zero_fixed_rows, vec_size(modes), A->facts.diagonal, A->facts.l1, *modes);
}

void unscale_modes(Vec *modes, const Vec *scale) { LAUNCH(modes->c, divide_modes, vec_size(modes), *modes, *scale); }

#endif
