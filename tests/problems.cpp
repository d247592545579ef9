#include "tests/problems.h"

#include <map>

namespace support {

Reals with_zero_mean(Reals v) {
  double mean = 0;
  for (double value : v) mean += value / double(v.size());
  for (double &value : v) value -= mean;
  return v;
}

double relative_error(const Reals &x, const Reals &exact) {
  Reals error = exact;
  for (size_t i = 0; i < error.size() && i < x.size(); i++) error[i] -= x[i];
  return norm2(error) / norm2(exact);
}

void join(Sparse &A, int64_t i, int64_t j, double stiffness) {
  A[i].insert(A[i].end(), {{i, stiffness}, {j, -stiffness}});
  A[j].insert(A[j].end(), {{j, stiffness}, {i, -stiffness}});
}

Sparse side_by_side(Sparse A, const Sparse &B) {
  const auto shift = int64_t(A.size());
  for (Row row : B) {
    for (auto &entry : row) entry.first += shift;
    A.push_back(row);
  }
  return A;
}

Sparse diffusion(int dimensions, int side, const std::function<double(std::array<double, 3>)> &coefficient) {
  Sparse A = laplacian(dimensions, side);
  auto at = [&](int64_t i) {
    const int64_t x = i % side, y = i / side % side, z = i / side / side;
    return coefficient({(double(x) + .5) / side, (double(y) + .5) / side, (double(z) + .5) / side});
  };
  for (int64_t i = 0; i < int64_t(A.size()); i++) {
    double diagonal = at(i) * double(2 * dimensions + 1 - A[i].size());
    for (auto &[j, value] : A[i]) diagonal -= value = j == i ? 0 : -2 * at(i) * at(j) / (at(i) + at(j));
    for (auto &[j, value] : A[i]) value += j == i ? diagonal : 0;
  }
  return A;
}

Sparse advection(int side, double peclet, bool vortex) {
  Sparse A = laplacian(2, side);
  for (int64_t i = 0; i < int64_t(A.size()); i++) {
    const int64_t column = i % side, line = i / side;
    const double x = 2 * (double(column) + .5) / side - 1, y = 2 * (double(line) + .5) / side - 1;
    const double u = peclet * (vortex ? y * (1 - x * x) : 0.8), v = peclet * (vortex ? -x * (1 - y * y) : 0.6);
    for (auto &[j, value] : A[i]) {
      const double inflow = j == i - 1 ? u : j == i + 1 ? -u : j < i ? v : -v;
      value += j == i ? std::abs(u) + std::abs(v) : -std::max(inflow, 0.);
    }
  }
  return A;
}

Sparse with_dense_blocks(const Sparse &A, int size) {
  Sparse blocked(A.size() * size);
  for (size_t i = 0; i < blocked.size(); i++)
    for (auto [j, value] : A[i / size])
      for (int e = 0; e < size; e++) {
        const int r = int(i % size);
        blocked[i].emplace_back(j * size + e, value * (1 + r) * (1 + e) * std::pow(-0.6, std::abs(r - e)));
      }
  return blocked;
}

// The integral over a unit cube of the derivatives, along two axes, of the shape functions of two corners.
static double gradient_product(int corner, int axis, int other_corner, int other_axis) {
  double product = 1;
  for (int d = 0; d < 3; d++) {
    const int slope = corner >> d & 1 ? 1 : -1, other_slope = other_corner >> d & 1 ? 1 : -1;
    product *= d == axis && d == other_axis ? slope * other_slope
               : d == axis                  ? slope / 2.
               : d == other_axis            ? other_slope / 2.
                                            : (slope == other_slope ? 2 : 1) / 6.;
  }
  return product;
}

static double stiffness(int a, int r, int b, int e) {
  const double lambda = 1.5, mu = 1;
  double value = lambda * gradient_product(a, r, b, e) + mu * gradient_product(a, e, b, r);
  for (int d = 0; r == e && d < 3; d++) value += mu * gradient_product(a, d, b, d);
  return value;
}

Solid free_beam(int length, int width) {
  const int64_t across = width + 1, nodes = across * across * (length + 1);
  std::vector<std::map<int64_t, double>> rows(3 * nodes);
  Solid solid;
  for (int64_t node = 0; node < nodes; node++) {
    const int64_t x = node % across, y = node / across % across, z = node / across / across;
    solid.coordinates.insert(solid.coordinates.end(), {double(x), double(y), double(z)});
    auto corner = [&](int k) { return node + (k & 1) + across * (k >> 1 & 1) + across * across * (k >> 2); };
    for (int k = 0; x < width && y < width && z < length && k < 24; k++)
      for (int l = 0; l < 24; l++)
        rows[3 * corner(k / 3) + k % 3][3 * corner(l / 3) + l % 3] += stiffness(k / 3, k % 3, l / 3, l % 3);
  }
  for (const auto &row : rows)
    solid.unknown.push_back(int64_t(solid.A.size())), solid.A.emplace_back(row.begin(), row.end());
  return solid;
}

void Solid::remove(const std::function<bool(const double *point, int axis)> &fixed) {
  std::vector<int64_t> place(A.size(), -1), left;
  Sparse kept;
  for (size_t i = 0; i < A.size(); i++)
    if (!fixed(&coordinates[unknown[i] / 3 * 3], int(unknown[i] % 3)))
      place[i] = int64_t(left.size()), left.push_back(unknown[i]);
  for (size_t i = 0; i < A.size(); i++) {
    if (place[i] >= 0) kept.emplace_back();
    for (auto [j, value] : A[i])
      if (place[i] >= 0 && place[j] >= 0) kept.back().emplace_back(place[j], value);
  }
  A = kept, unknown = left;
}

Solid clamped_beam(int length, int width) {
  Solid solid = free_beam(length, width);
  solid.remove([&](const double *point, int) { return point[2] == length; });
  return solid;
}

Reals Solid::modes(int64_t first_row, int64_t end_row) const {
  Reals all;
  for (int mode = 0; mode < 6; mode++)
    for (int64_t i = first_row; i < end_row; i++) {
      const int axis = int(unknown[i] % 3), from = mode % 3, to = (mode + 1) % 3;
      const double *point = &coordinates[unknown[i] / 3 * 3];
      all.push_back(mode < 3 ? axis == mode : axis == from ? -point[to] : axis == to ? point[from] : 0);
    }
  return all;
}

void set_solid(Session &s, const Solid &solid, Split split) {
  s.set_nodes(solid.A, 3, split);
  EXPECT_EQ(cairn_set_coordinates(s, s.mine.size() / 3, 3, solid.coordinates.data() + s.mine.first), 0) << s.message();
}

} // namespace support
