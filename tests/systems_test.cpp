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
  int iterations; // the larger of BoomerAMG's and GAMG's, or 0 where neither converges
  int block_size = 1;
  int with_companions = 200;
};
void PrintTo(const Reference &reference, std::ostream *to) { *to << reference.name; }

class Systems : public testing::TestWithParam<Reference> {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(path(""))) GTEST_SKIP() << path("") << " is missing";
    system = load(world(), path(""), GetParam().block_size);
    ASSERT_TRUE(system); // the same on all ranks
    Reals known(system->rows);
    for (size_t i = 0; i < known.size(); i++) known[i] = std::sin(double(i + 1));
    b = std::filesystem::exists(path("_rhs")) ? table("_rhs", 1) : times(system->A, known);
  }

  static std::string path(const std::string &suffix) {
    return shared_folder() / "data/matrices" / (GetParam().name + suffix + ".mtx.gz");
  }

  Reals table(const char *suffix, int columns) {
    cairn_table read{};
    cairn_table_options options{};
    options.rows_per_node = GetParam().block_size;
    EXPECT_EQ(cairn_table_read(&read, world(), path(suffix).c_str(), &options), 0);
    EXPECT_EQ(read.columns, columns);
    Reals values(read.values, read.values + read.local_rows * read.columns);
    free(read.values);
    return values;
  }

  int solve(const std::string &config, bool with_companions) {
    Session s(config);
    Reals x(b.size());
    cairn_csr A = system->A;
    if (!with_companions) A.unknowns_per_node = 0;
    EXPECT_EQ(cairn_set_a(s, &A), 0) << s.message();
    if (with_companions && std::filesystem::exists(path("_nullspace"))) {
      EXPECT_EQ(cairn_set_near_null_space(s, system->local_rows, 6, table("_nullspace", 6).data()), 0);
    }
    EXPECT_EQ(cairn_solve(s, b.data(), x.data()), 0) << s.message();
    EXPECT_LE(relative_residual(system->A, b, x), 1.001e-8);
    return s.result().iterations;
  }

  System system{nullptr, cairn_system_free};
  Reals b;
};

TEST_P(Systems, SolvesGivenItsBlockSizeAndCompanions) {
  for (const char *config : {"", "max_coarse_rows=100"}) EXPECT_LE(solve(config, true), GetParam().with_companions);
}
TEST_P(Systems, KeepsPaceWithOtherLibrariesGivenNothing) {
  if (!GetParam().iterations) GTEST_SKIP() << "they do not solve it";
  EXPECT_LE(solve("max_coarse_rows=100", false), 2 * GetParam().iterations + 15);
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
                                {"bar", 51, 3, 20},
                                {"beam_tet", 114, 3, 42},
                                {"bcsstk16", 40},
                                {"sherman1", 36},
                                {"orsirr_1", 94},
                                {"recirc_flow", 10},
                                {"sherman5", 0, 3},
                                {"spe01", 0, 3}};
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
