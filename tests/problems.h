// Test problems beyond the Laplacian.
#pragma once

#include <array>
#include <functional>

#include "tests/support.h"

namespace support {

Reals with_zero_mean(Reals v);
double relative_error(const Reals &x, const Reals &exact);
// Adds a spring between two rows.
void join(Sparse &A, int64_t i, int64_t j, double stiffness = 1);
Sparse side_by_side(Sparse A, const Sparse &B);

// Two-point fluxes with harmonic means and Dirichlet walls; the coefficient is a function on the unit cube.
Sparse diffusion(int dimensions, int side, const std::function<double(std::array<double, 3>)> &coefficient);
// Upwind flow in a square at this cell Peclet number, round a vortex or along a diagonal.
Sparse advection(int side, double peclet, bool vortex);
// Each entry of A times one dense, definite block.
Sparse with_dense_blocks(const Sparse &A, int size);

struct Solid {
  Sparse A;
  Reals coordinates;
  Reals modes(int64_t first_row, int64_t end_row) const; // the rigid ones, one after another
  // Without these rows and columns; `unknown` then says what is left.
  void remove(const std::function<bool(const double *point, int axis)> &fixed);
  std::vector<int64_t> unknown;
};
// Unit cubes of trilinear elasticity, held nowhere.
Solid free_beam(int length, int width);
// The same, clamped at one end, where the nodes are left out.
Solid clamped_beam(int length, int width);
// Gives the session its matrix in blocks of three, and its coordinates.
void set_solid(Session &s, const Solid &solid, Split split = UNEVEN);

} // namespace support
