// Other people's systems and configurations, from the shared folder.
#include <algorithm>

#include "tests/support.h"

namespace {

using namespace support;

// This rank's rows of A x, for a system without blocks.
Reals times(const cairn_csr &A, const Reals &x) {
  Reals y(A.rows);
  for (int64_t i = 0; i < A.rows; i++)
    for (int64_t p = A.offsets64[i]; p < A.offsets64[i + 1]; p++) y[i] += A.values[p] * x[A.columns64[p]];
  return y;
}

double relative_residual(const cairn_csr &A, const Reals &b, const Reals &x) {
  Reals r = times(A, gather(x));
  for (size_t i = 0; i < r.size(); i++) r[i] -= b[i];
  double norm = norm2(gather(r));
  return norm / norm2(gather(b));
}

struct Reference {
  const char *name;
  int iterations; // the larger of BoomerAMG's and GAMG's
};
void PrintTo(const Reference &reference, std::ostream *to) { *to << reference.name; }

class Systems : public testing::TestWithParam<Reference> {
 protected:
  void SetUp() override {
    const std::string stem = shared_folder() / "data/matrices" / GetParam().name, rhs = stem + "_rhs.mtx.gz";
    if (!std::filesystem::exists(stem + ".mtx.gz")) GTEST_SKIP() << stem << ".mtx.gz is missing";
    system = load(world(), stem + ".mtx.gz");
    ASSERT_TRUE(system); // the same on all ranks
    Reals known(system->rows);
    for (size_t i = 0; i < known.size(); i++) known[i] = std::sin(double(i + 1));
    b = times(system->A, known);
    if (!std::filesystem::exists(rhs)) return;
    EXPECT_EQ(cairn_vector_read(world(), rhs.c_str(), system->local_rows, b.data()), 0);
  }

  int solve(const std::string &config) {
    Session s(config);
    Reals x(b.size());
    EXPECT_EQ(cairn_set_a(s, &system->A), 0) << s.message();
    EXPECT_EQ(cairn_solve(s, b.data(), x.data()), 0) << s.message();
    EXPECT_LE(relative_residual(system->A, b, x), 1.001e-8);
    return s.result().iterations;
  }

  System system{nullptr, cairn_system_free};
  Reals b;
};

TEST_P(Systems, SolvesWithNoOptions) { solve(""); }
TEST_P(Systems, KeepsPaceWithOtherLibraries) {
  EXPECT_LE(solve("max_coarse_rows=100"), 2 * GetParam().iterations + 10);
}

const Reference REFERENCES[] = {{"bodyy4", 52},
                                {"fv1", 7},
                                {"ani4", 51},
                                {"1138_bus", 68},
                                {"gr_30_30", 9},
                                {"nos7", 10},
                                {"local_disc_galerkin_diffusion", 52},
                                {"tucker21935", 28},
                                {"unit_square", 10},
                                {"bar", 51},
                                {"beam_tet", 114},
                                {"bcsstk16", 40}};
INSTANTIATE_TEST_SUITE_P(, Systems, testing::ValuesIn(REFERENCES), testing::PrintToStringParamName());

// A user's file, whose tolerance of 1e-20 is out of reach. Returns the iterations.
int solve_with_hmis(cairn_context *context, const std::string &path, const char *engine) {
  System system = load(context, "gallery:poisson7:50");
  if (!system) return 0;
  Session s("", context);
  Reals b(system->local_rows, 1), x(b.size());
  EXPECT_EQ(cairn_configure_file(s, path.c_str(), CAIRN_DIALECT_DETECT), 0) << s.message();
  EXPECT_EQ(cairn_configure(s, engine, CAIRN_DIALECT_CAIRN), 0) << s.message();
  EXPECT_EQ(cairn_set_a(s, &system->A), 0) << s.message();
  EXPECT_EQ(cairn_solve(s, b.data(), x.data()), 0) << s.message();
  EXPECT_EQ(s.result().status, CAIRN_ROUNDING_LIMIT);
  EXPECT_LT(s.result().iterations, 50);
  if (context == world()) {
    EXPECT_LT(relative_residual(system->A, b, x), 1e-12);
  }
  for (const char *part : {"125000", "omplexity", "esidual", "HMIS", "etup"})
    EXPECT_EQ(contains(s.printed, part), my_rank() == 0) << part << " in\n" << s.printed;
  return s.result().iterations;
}

TEST(PartitionSystems, AnAmgxConfigurationEndsAtTheRoundingLimit) {
  const std::string path = shared_folder() / "compat/configs/classical-hmis-d2.cfg";
  if (!std::filesystem::exists(path)) GTEST_SKIP() << path << " is missing";
  double lone = gather({my_rank() ? 0. : solve_with_hmis(alone(), path, "kernels=CAIRN")})[0];
  for (const char *engine : {"kernels=CAIRN", "kernels=CUSPARSE"}) {
    SCOPED_TRACE(engine);
    EXPECT_NEAR(solve_with_hmis(world(), path, engine), lone, std::max(2., 0.2 * lone));
  }
}

} // namespace
