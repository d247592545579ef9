// libamgxsh.so, used as an AmgX client uses it.
#include <amgx_c.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <string>
#include <vector>

#define OK(call) ASSERT_EQ(call, AMGX_RC_OK) << printed
#define REFUSED(call, code, words) \
  do { \
    printed.clear(); \
    EXPECT_EQ(call, code); \
    EXPECT_NE(printed.find(words), std::string::npos) << printed; \
  } while (0)

namespace {

using Values = std::vector<double>;

std::string printed;
void collect(const char *text, int length) { printed.append(text, length); }

const std::string multigrid_cg =
    "config_version=2, solver(cg)=PCG, cg:preconditioner(amg)=AMG, cg:monitor_residual=1, cg:store_res_history=1,"
    "cg:convergence=RELATIVE_INI, cg:tolerance=1e-9, amg:max_iters=1, amg:interpolator=D2,"
    "amg:smoother(jacobi)=JACOBI_L1";

// The 5-point Laplacian, with each entry times a dense block that is not symmetric.
struct System {
  int rows, block;
  std::vector<int> start{0}, columns;
  Values entries, b;

  explicit System(int side, int block_size = 1) : rows(side * side), block(block_size) {
    for (int row = 0; row < rows; row++) {
      add(row, 4);
      if (row % side > 0) add(row - 1, -1);
      if (row % side < side - 1) add(row + 1, -1);
      if (row >= side) add(row - side, -1);
      if (row < rows - side) add(row + side, -1);
      start.push_back(nnz());
    }
    for (int i = 0; i < rows * block; i++) b.push_back(std::sin(i + 1));
  }

  int nnz() const { return static_cast<int>(columns.size()); }

  void add(int column, double value) {
    columns.push_back(column);
    for (int i = 0; i < block; i++)
      for (int j = 0; j < block; j++) entries.push_back(value * (i == j ? 1 : i < j ? 0.1 : 0.02));
  }

  Values times(const Values &x) const {
    Values y(x.size());
    for (int row = 0; row < rows; row++)
      for (int p = start[row]; p < start[row + 1]; p++)
        for (int k = 0; k < block * block; k++)
          y[row * block + k / block] += entries[p * block * block + k] * x[columns[p] * block + k % block];
    return y;
  }

  double residual(const Values &x) const {
    Values y = times(x);
    double squares = 0;
    for (size_t i = 0; i < y.size(); i++) squares += (b[i] - y[i]) * (b[i] - y[i]);
    return std::sqrt(squares);
  }

  double rhs_norm() const { return residual(Values(b.size())); }
};

class Amgx : public testing::TestWithParam<AMGX_Mode> {
 protected:
  AMGX_config_handle config = nullptr;
  AMGX_resources_handle resources = nullptr;
  AMGX_matrix_handle A = nullptr;
  AMGX_vector_handle b = nullptr, x = nullptr;
  AMGX_solver_handle solver = nullptr;
  System system{24};

  void SetUp() override {
    OK(AMGX_register_print_callback(collect));
    OK(AMGX_initialize());
    OK(AMGX_config_create(&config, multigrid_cg.c_str()));
    OK(AMGX_resources_create_simple(&resources, config));
    OK(AMGX_matrix_create(&A, resources, GetParam()));
    OK(AMGX_vector_create(&b, resources, GetParam()));
    OK(AMGX_vector_create(&x, resources, GetParam()));
    upload();
    printed.clear();
  }

  // The reverse of the documented order, which some clients get away with.
  void TearDown() override {
    OK(AMGX_config_destroy(config));
    OK(AMGX_resources_destroy(resources));
    OK(AMGX_matrix_destroy(A));
    OK(AMGX_vector_destroy(b));
    OK(AMGX_vector_destroy(x));
    if (solver) AMGX_solver_destroy(solver);
    OK(AMGX_finalize());
  }

  AMGX_RC upload_matrix(const System &s, const double *diagonal = nullptr) {
    return AMGX_matrix_upload_all(A, s.rows, s.nnz(), s.block, s.block, s.start.data(), s.columns.data(),
                                  s.entries.data(), diagonal);
  }

  void upload() {
    OK(upload_matrix(system));
    OK(AMGX_vector_bind(b, A));
    OK(AMGX_vector_upload(b, system.rows, system.block, system.b.data()));
    OK(AMGX_vector_set_zero(x, system.rows, system.block));
  }

  void use_config(const std::string &text) {
    OK(AMGX_config_destroy(config));
    OK(AMGX_config_create(&config, text.c_str()));
  }

  void solve() {
    if (!solver) {
      OK(AMGX_solver_create(&solver, resources, GetParam(), config));
    }
    OK(AMGX_solver_setup(solver, A));
    OK(AMGX_solver_solve(solver, b, x));
  }

  Values download(AMGX_vector_handle vector) {
    int n = 0, block = 0;
    EXPECT_EQ(AMGX_vector_get_size(vector, &n, &block), AMGX_RC_OK);
    Values values(n * block);
    EXPECT_EQ(AMGX_vector_download(vector, values.data()), AMGX_RC_OK);
    return values;
  }

  AMGX_SOLVE_STATUS status() {
    AMGX_SOLVE_STATUS result = AMGX_SOLVE_FAILED;
    EXPECT_EQ(AMGX_solver_get_status(solver, &result), AMGX_RC_OK);
    return result;
  }

  int iterations() {
    int count = -1;
    EXPECT_EQ(AMGX_solver_get_iterations_number(solver, &count), AMGX_RC_OK);
    return count;
  }

  void expect_solved() {
    EXPECT_EQ(status(), AMGX_SOLVE_SUCCESS);
    EXPECT_LE(system.residual(download(x)), 1e-8 * system.rhs_norm());
  }
};

INSTANTIATE_TEST_SUITE_P(Modes, Amgx, testing::Values(AMGX_mode_hDDI, AMGX_mode_dDDI),
                         [](const auto &test) { return test.param == AMGX_mode_hDDI ? "host" : "device"; });

TEST_P(Amgx, SolvesAndKeepsTheHistory) {
  solve();
  expect_solved();
  double first, last, beyond;
  OK(AMGX_solver_get_iteration_residual(solver, 0, 0, &first));
  OK(AMGX_solver_get_iteration_residual(solver, iterations(), 0, &last));
  EXPECT_NEAR(first, system.rhs_norm(), 1e-6 * first);
  EXPECT_LE(last, 1e-9 * first);
  REFUSED(AMGX_solver_get_iteration_residual(solver, iterations() + 1, 0, &beyond), AMGX_RC_BAD_PARAMETERS, "among");
  EXPECT_EQ(beyond, -1);
}

TEST_P(Amgx, StartsFromTheGuessUnlessToldNotTo) {
  use_config("solver=AUTO");
  solve();
  OK(AMGX_solver_solve(solver, b, x));
  EXPECT_EQ(iterations(), 0);

  OK(AMGX_vector_upload(x, system.rows, 1, Values(system.rows, NAN).data()));
  OK(AMGX_solver_solve_with_0_initial_guess(solver, b, x));
  EXPECT_GT(iterations(), 0);
  expect_solved();
}

TEST_P(Amgx, TakesAnotherMatrixWithBlocks) {
  use_config("solver=AUTO");
  solve();
  system = System(12, 2);
  upload();
  int n, width, height, nnz;
  OK(AMGX_matrix_get_size(A, &n, &width, &height));
  OK(AMGX_matrix_get_nnz(A, &nnz));
  EXPECT_EQ((std::vector{n, width, height, nnz}), (std::vector{144, 2, 2, system.nnz()}));
  solve();
  expect_solved();
}

TEST_P(Amgx, SolverOutlivesItsMatrix) {
  solve();
  OK(AMGX_matrix_destroy(A));
  OK(AMGX_matrix_create(&A, resources, GetParam()));
  OK(AMGX_solver_solve_with_0_initial_guess(solver, b, x));
  expect_solved();
}

TEST_P(Amgx, NotConvergingIsAStatus) {
  OK(AMGX_config_add_parameters(&config, "config_version=2, cg:max_iters=2"));
  solve();
  EXPECT_EQ(status(), AMGX_SOLVE_NOT_CONVERGED);
  EXPECT_EQ(iterations(), 2);
}

TEST_P(Amgx, PrintsTablesThroughTheCallback) {
  OK(AMGX_config_add_parameters(&config, "config_version=2, amg:print_grid_stats=1"));
  solve();
  EXPECT_NE(printed.find(std::to_string(system.nnz())), std::string::npos) << printed;
}

TEST_P(Amgx, WarnsOfSettingsWithNoEffect) {
  OK(AMGX_config_add_parameters(&config, "config_version=2, unopened:presweeps=3"));
  printed.clear();
  solve();
  EXPECT_NE(printed.find("presweeps"), std::string::npos) << printed;
}

TEST_P(Amgx, ReadsAFileOnceAndThenTheString) {
  std::string path = testing::TempDir() + "amgx_test_" + std::to_string(getpid()) + ".cfg";
  std::ofstream(path) << "# a comment, with a comma\n" << multigrid_cg << "\n  # another\ncg:max_iters=1\n";
  OK(AMGX_config_destroy(config));
  OK(AMGX_config_create_from_file_and_string(&config, path.c_str(), "config_version=2, cg:max_iters=3"));
  std::remove(path.c_str());
  solve();
  EXPECT_EQ(iterations(), 3);

  AMGX_config_handle missing;
  REFUSED(AMGX_config_create_from_file(&missing, path.c_str()), AMGX_RC_IO_ERROR, path);
}

TEST_P(Amgx, TakesJson) {
  use_config(R"({"config_version": 2, "solver": {"solver": "CG", "scope": "cg", "max_iters": 4}})");
  solve();
  EXPECT_EQ(iterations(), 4);
}

TEST_P(Amgx, RefusesBadConfigurations) {
  AMGX_config_handle bad;
  REFUSED(AMGX_config_create(&bad, "no_such_name=1"), AMGX_RC_BAD_CONFIGURATION, "no_such_name");
  REFUSED(AMGX_config_create(&bad, nullptr), AMGX_RC_BAD_PARAMETERS, "NULL");
  REFUSED(AMGX_config_add_parameters(&config, "no_such_name=1"), AMGX_RC_BAD_CONFIGURATION, "no_such_name");
  solve();
  expect_solved();
}

TEST_P(Amgx, Multiplies) {
  system = System(5, 3);
  upload();
  OK(AMGX_vector_set_random(b, 75));
  OK(AMGX_matrix_vector_multiply(A, b, x));
  Values product = download(x), expected = system.times(download(b));
  EXPECT_NE(expected[0], 0);
  for (size_t i = 0; i < expected.size(); i++) EXPECT_NEAR(product[i], expected[i], 1e-13);
}

TEST_P(Amgx, ResizesAndClearsVectors) {
  OK(AMGX_vector_set_zero(b, system.rows, 1));
  EXPECT_EQ(download(b), Values(system.rows));
  Values six{1, 2, 3, 4, 5, 6};
  OK(AMGX_vector_upload(b, 3, 2, six.data()));
  EXPECT_EQ(download(b), six);
  OK(AMGX_vector_upload(b, 0, 1, nullptr));
  EXPECT_EQ(download(b), Values());
  REFUSED(AMGX_vector_set_zero(b, -1, 1), AMGX_RC_BAD_PARAMETERS, "-1");
}

TEST_P(Amgx, RefusesBadMatricesAndKeepsTheLast) {
  System bad = system;
  bad.columns[7] = system.rows;
  REFUSED(upload_matrix(bad), AMGX_RC_BAD_PARAMETERS, "column");
  bad.columns.pop_back();
  REFUSED(upload_matrix(bad), AMGX_RC_BAD_PARAMETERS, "nnz");
  REFUSED(upload_matrix(system, system.b.data()), AMGX_RC_NOT_IMPLEMENTED, "diagonal");
  REFUSED(AMGX_matrix_upload_all(A, 1, 3, 1, 2, bad.start.data(), bad.columns.data(), bad.entries.data(), nullptr),
          AMGX_RC_NOT_SUPPORTED_BLOCKSIZE, "square");
  solve();
  expect_solved();
}

TEST_P(Amgx, ChecksGeometry) {
  double *points = system.b.data();
  OK(AMGX_matrix_attach_geometry(A, points, points, nullptr, system.rows));
  REFUSED(AMGX_matrix_attach_geometry(A, points, points, points, 3), AMGX_RC_BAD_PARAMETERS, "3 points");
}

TEST_P(Amgx, RefusesBadSolves) {
  OK(AMGX_solver_create(&solver, resources, GetParam(), config));
  EXPECT_EQ(status(), AMGX_SOLVE_FAILED);
  REFUSED(AMGX_solver_solve(solver, b, x), AMGX_RC_BAD_CONFIGURATION, "setup");
  solve();
  REFUSED(AMGX_solver_solve(solver, b, nullptr), AMGX_RC_BAD_PARAMETERS, "NULL");
  REFUSED(AMGX_solver_solve(solver, b, b), AMGX_RC_BAD_PARAMETERS, "both");
  OK(AMGX_vector_upload(b, system.rows, 1, Values(system.rows, NAN).data()));
  REFUSED(AMGX_solver_solve(solver, b, x), AMGX_RC_BAD_PARAMETERS, "Cairn error");
  OK(AMGX_vector_set_zero(x, 5, 1));
  REFUSED(AMGX_solver_solve(solver, b, x), AMGX_RC_BAD_PARAMETERS, "and 5");
  EXPECT_EQ(status(), AMGX_SOLVE_FAILED);
}

TEST_P(Amgx, RefusesOtherAndMixedModes) {
  AMGX_vector_handle other;
  REFUSED(AMGX_vector_create(&other, resources, AMGX_mode_dZZI), AMGX_RC_BAD_MODE, "AMGX_mode_dDDI");
  OK(AMGX_vector_create(&other, resources, GetParam() == AMGX_mode_hDDI ? AMGX_mode_dDDI : AMGX_mode_hDDI));
  REFUSED(AMGX_vector_bind(other, A), AMGX_RC_BAD_PARAMETERS, "mode");
  OK(AMGX_vector_destroy(other));
}

TEST(AmgxLibrary, HasAmgxsModes) {
  static_assert(AMGX_mode_hDDI == 8192 && AMGX_mode_dDFI == 8449 && AMGX_mode_hFFI == 8464 && AMGX_mode_hZZI == 9008 &&
                AMGX_mode_hZCI == 9264 && AMGX_mode_hCCI == 9280 && AMGX_mode_hIDI == 8224 && AMGX_mode_hIFI == 8480);
  static_assert(AMGX_ASSEMBLE_MODE(AMGX_device, AMGX_vecDouble, AMGX_matFloat, AMGX_indInt) == AMGX_mode_dDFI);
  static_assert(AMGX_GET_MODE_VAL(AMGX_MatPrecision, AMGX_mode_dDFI) == AMGX_matFloat);
  static_assert(AMGX_SET_MODE_VAL(AMGX_VecPrecision, AMGX_mode_dDFI, AMGX_vecFloat) == AMGX_mode_dFFI);
}

TEST(AmgxLibrary, DescribesItself) {
  int major, minor;
  char *version, *date, *time, text[8];
  OK(AMGX_get_api_version(&major, &minor));
  EXPECT_EQ(std::pair(major, minor), std::pair(1, 0));
  OK(AMGX_get_build_info_strings(&version, &date, &time));
  EXPECT_STREQ(version, "2.5.0");
  OK(AMGX_get_error_string(AMGX_RC_IO_ERROR, text, sizeof text));
  EXPECT_STREQ(text, "I/O err");
}

TEST(AmgxDeathTest, SafeCallAborts) {
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  EXPECT_EXIT(AMGX_SAFE_CALL(AMGX_solver_destroy(nullptr)), testing::ExitedWithCode(1), "AMGX ERROR: Incorrect param");
}

} // namespace
