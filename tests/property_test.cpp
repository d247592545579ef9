// Random small systems against every method. CAIRN_PROPERTY_CASES sets the length of the run.
#include <algorithm>
#include <random>

#include "tests/problems.h"

namespace {

using namespace support;

enum Kind { DEFINITE, UNSYMMETRIC, SINGULAR, BADLY_SCALED, WILD, KINDS };

struct Case {
  explicit Case(unsigned seed) : random(seed) {
    const int nodes = 1 + below(below(4) ? 60 : 6), rows = nodes * block;
    A.resize(rows);
    for (int edges = below(4) * rows + below(rows); edges--;) add_edge(below(rows), below(rows));
    for (int j = 0, hub = below(5) ? -1 : below(rows); hub >= 0 && j < rows; j++) add_edge(hub, j);
    for (int i = 0; i < rows; i++)
      if (kind != SINGULAR && (kind != WILD || below(8)))
        A[i].emplace_back(i, kind == WILD ? 4 * uniform() - 2 : 0.01 + uniform());
    Reals scale(rows, 1);
    for (double &factor : scale) factor = kind == BADLY_SCALED ? std::pow(10, 8 * uniform() - 4) : 1;
    const double overall = (below(4) ? 1 : -1) * (below(4) ? 1 : std::pow(10, below(200) - 100));
    for (int i = 0; i < rows; i++)
      for (auto &[j, value] : A[i]) value *= overall * (scale[i] * scale[j]);
    exact = random_reals(rows, seed);
    b = multiply(A, exact);
    if (!below(3)) guess = random_reals(rows, seed + 1);
  }

  void add_edge(int i, int j) {
    const double weight = std::pow(10, 2 * uniform() - 1);
    if (i == j) return;
    if (kind == UNSYMMETRIC || kind == WILD)
      A[i].insert(A[i].end(), {{i, kind == WILD ? 0 : weight}, {j, below(4) ? -weight : weight}});
    else
      join(A, i, j, weight);
  }

  std::string any(const std::vector<std::string> &choices) { return choices[below(int(choices.size()))]; }

  std::string config() {
    if (!below(4)) return "max_coarse_rows=" + any({"2", "10", "128"});
    const std::vector<std::string> smoothers = {"JACOBI",          "BLOCK_JACOBI",   "JACOBI_L1",
                                                "CHEBYSHEV",       "CHEBYSHEV_POLY", "MULTICOLOR_GS",
                                                "MULTICOLOR_DILU", "MULTICOLOR_ILU", "DENSE_LU_SOLVER"};
    std::string text = "max_iters=100, precision=" + any({"DOUBLE", "DOUBLE", "SINGLE"}) + ", solver=";
    if (!below(8)) return text + any(below(2) ? smoothers : std::vector<std::string>{"CG", "BICGSTAB"});
    const std::string root = any({"AMG", "PCG", "PCGF", "PBICGSTAB", "GMRES", "FGMRES", "IDR"});
    text += root;
    if (root != "AMG" && !below(4)) return text + ", preconditioner=" + any(smoothers);
    text += ", smoother=" + any(smoothers);
    text += ", max_coarse_rows=" + any({"1", "4", "12"});
    text += ", cycle=" + any({"V", "V", "W", "F", "CG", "CGF"});
    text += ", error_scaling=" + any({"0", "0", "2", "3"});
    text +=
        ", scaling=" + any({"NONE", "NONE", "NONE", "DIAGONAL_SYMMETRIC", "ROWS", "BLOCK_DIAGONAL", "BINORMALIZATION"});
    return text + ", " +
           any({"selector=PMIS", "interpolator=D1", "interpolator=MULTIPASS", "selector=HMIS", "aggressive_levels=1",
                "algorithm=SMOOTHED_AGGREGATION", "algorithm=SMOOTHED_AGGREGATION, blocks=SEPARATE",
                "algorithm=AGGREGATION, selector=SIZE_2", "algorithm=AGGREGATION, selector=SIZE_8"});
  }

  int below(int end) { return int(random() % unsigned(end)); }
  double uniform() { return double(random()) / 4294967296.; }

  std::mt19937 random;
  Kind kind = Kind(below(KINDS));
  int block = below(2) ? 1 : 2 + below(3);
  Sparse A;
  Reals exact, b, guess;
};

// Past the range of a sum of squares.
double norm_of(Reals v) {
  double largest = 0;
  for (double value : v) largest = std::max(largest, std::abs(value));
  for (double &value : v) value /= largest > 0 ? largest : 1;
  return largest * norm2(v);
}

double rounding_level(Sparse A, Reals x, const Reals &b) {
  for (Row &row : A)
    for (auto &entry : row) entry.second = std::abs(entry.second);
  for (double &value : x) value = std::abs(value);
  return 1e-14 * (norm_of(multiply(A, x)) + norm_of(b));
}

void check(unsigned seed) {
  Case c(seed);
  const std::string config = c.config();
  SCOPED_TRACE("seed " + std::to_string(seed) + ", kind " + std::to_string(c.kind) + ": " + config);
  Session s(config);
  s.set_nodes(c.A, c.block, Split(c.below(3)));
  const int modes = c.below(4) ? 0 : 1 + c.below(4);
  const Reals values = random_reals(modes * c.A.size() + 1, seed);
  EXPECT_EQ(cairn_set_near_null_space(s, s.mine.size(), modes, values.data()), 0);
  const int code = s.solve(c.b, c.guess);
  ASSERT_TRUE(same_on_all_ranks(code));
  const bool automatic = !contains(config, "solver=");
  if (automatic && c.kind != WILD) {
    EXPECT_EQ(code, 0) << s.message();
  }
  if (code < 0) {
    EXPECT_EQ(code, CAIRN_ERROR_UNSUPPORTED) << s.message();
    return;
  }
  const double found = norm_of(residual(c.A, c.b, s.x)),
               level = rounding_level(c.A, s.x, c.b) + s.result().inconsistency * norm_of(c.b);
  EXPECT_NEAR(s.result().residual, found, level + 1e-6 * found);
  if (code) return;
  EXPECT_LE(found, (s.result().status == CAIRN_CONVERGED ? 1.001e-8 * norm_of(c.b) : 0) + level);
  if (c.kind == DEFINITE || c.kind == UNSYMMETRIC) {
    EXPECT_LT(relative_error(s.x, c.exact), 1e-3);
  }
}

TEST(Property, NoMethodClaimsWhatItHasNotSolved) {
  const char *asked = getenv("CAIRN_PROPERTY_CASES");
  const unsigned cases = asked ? std::stoul(asked) : ranks() > 1 ? 150 : 600;
  for (unsigned seed = 1; seed <= cases && same_on_all_ranks(HasFailure()) && (asked || !HasFailure()); seed++)
    check(seed);
}

} // namespace
