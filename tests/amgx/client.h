// A client of libamgxsh.so, with a test problem.
#pragma once

#include <amgx_c.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <string>
#include <vector>

#define OK(call) ASSERT_EQ(call, AMGX_RC_OK) << printed
#define EXPECT_PRINTED(words) EXPECT_NE(printed.find(words), std::string::npos) << printed
#define REFUSED(call, code, words) \
  do { \
    printed.clear(); \
    EXPECT_EQ(call, code); \
    EXPECT_PRINTED(words); \
  } while (0)

using Values = std::vector<double>;
using Ints = std::vector<int>;

inline std::string printed;
inline void collect(const char *text, int length) { printed.append(text, length); }

inline const std::string multigrid_cg =
    "config_version=2, solver(cg)=PCG, cg:preconditioner(amg)=AMG, cg:monitor_residual=1, cg:store_res_history=1,"
    "cg:convergence=RELATIVE_INI, cg:tolerance=1e-9, amg:max_iters=1, amg:interpolator=D2,"
    "amg:smoother(jacobi)=JACOBI_L1";

inline std::string contents(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// The 5-point Laplacian, with each entry times a dense block that is not symmetric. Rows start with their diagonal,
// and floats hold every value exactly.
struct System {
  int rows = 0, block = 1;
  Ints start{0}, columns;
  Values entries, diagonal, b;

  System() = default;
  explicit System(int side, int block_size = 1) : rows(side * side), block(block_size) {
    for (int row = 0; row < rows; row++) {
      add(row, 4);
      if (row % side > 0) add(row - 1, -1);
      if (row % side < side - 1) add(row + 1, -1);
      if (row >= side) add(row - side, -1);
      if (row < rows - side) add(row + side, -1);
      start.push_back(nnz());
    }
    for (int i = 0; i < rows * block; i++) b.push_back(float(std::sin(i + 1)));
  }

  int nnz() const { return static_cast<int>(columns.size()); }
  const double *external() const { return diagonal.empty() ? nullptr : diagonal.data(); }

  void add(int column, double value) {
    columns.push_back(column);
    for (int i = 0; i < block; i++)
      for (int j = 0; j < block; j++) entries.push_back(value * (i == j ? 1 : i < j ? 0.125 : 0.03125));
  }

  // These rows, with or without their diagonal set apart.
  System part(const Ints &chosen, bool external_diagonal) const {
    System part;
    part.rows = int(chosen.size()), part.block = block;
    for (int row : chosen) {
      for (int p = start[row]; p < start[row + 1]; p++) {
        const bool apart = external_diagonal && columns[p] == row;
        Values &to = apart ? part.diagonal : part.entries;
        to.insert(to.end(), entries.begin() + p * block * block, entries.begin() + (p + 1) * block * block);
        if (!apart) part.columns.push_back(columns[p]);
      }
      part.start.push_back(part.nnz());
    }
    part.b = pick(b, chosen);
    return part;
  }

  System with_external_diagonal() const {
    Ints all;
    for (int row = 0; row < rows; row++) all.push_back(row);
    return part(all, true);
  }

  Values pick(const Values &whole, const Ints &chosen) const {
    Values picked;
    for (int row : chosen) picked.insert(picked.end(), whole.begin() + row * block, whole.begin() + (row + 1) * block);
    return picked;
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

class Client : public testing::TestWithParam<AMGX_Mode> {
 protected:
  AMGX_config_handle config = nullptr;
  AMGX_resources_handle resources = nullptr;
  AMGX_matrix_handle A = nullptr;
  AMGX_vector_handle b = nullptr, x = nullptr;
  AMGX_solver_handle solver = nullptr;
  System system{24};
  std::string path = testing::TempDir() + "amgx_test_" + std::to_string(getpid());

  void start(void *communicator) {
    const int device = 0;
    OK(AMGX_register_print_callback(collect));
    OK(AMGX_initialize());
    OK(AMGX_config_create(&config, multigrid_cg.c_str()));
    OK(communicator ? AMGX_resources_create(&resources, config, communicator, 1, &device)
                    : AMGX_resources_create_simple(&resources, config));
    OK(AMGX_matrix_create(&A, resources, GetParam()));
    OK(AMGX_vector_create(&b, resources, GetParam()));
    OK(AMGX_vector_create(&x, resources, GetParam()));
    printed.clear();
  }

  void SetUp() override {
    start(nullptr);
    upload();
  }

  // The reverse of the documented order, which some clients get away with.
  void TearDown() override {
    std::remove(path.c_str());
    OK(AMGX_config_destroy(config));
    OK(AMGX_resources_destroy(resources));
    OK(AMGX_matrix_destroy(A));
    OK(AMGX_vector_destroy(b));
    OK(AMGX_vector_destroy(x));
    if (solver) AMGX_solver_destroy(solver);
    OK(AMGX_finalize());
  }

  AMGX_RC upload_matrix(const System &s) {
    return AMGX_matrix_upload_all(A, s.rows, s.nnz(), s.block, s.block, s.start.data(), s.columns.data(),
                                  s.entries.data(), s.external());
  }

  void upload_vectors(const System &s) {
    OK(AMGX_vector_bind(b, A));
    OK(AMGX_vector_upload(b, s.rows, s.block, s.b.data()));
    OK(AMGX_vector_set_zero(x, s.rows, s.block));
  }

  void upload() {
    OK(upload_matrix(system));
    upload_vectors(system);
  }

  // For the solver. The resources keep the first configuration, with what was added to it.
  void use_config(const std::string &text) {
    OK(AMGX_config_destroy(config));
    OK(AMGX_config_create(&config, text.c_str()));
  }

  void add(const std::string &text) { OK(AMGX_config_add_parameters(&config, ("config_version=2," + text).c_str())); }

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

  System download_matrix() {
    System s;
    int nnz = 0;
    void *diagonal = nullptr;
    EXPECT_EQ(AMGX_matrix_get_size(A, &s.rows, &s.block, &s.block), AMGX_RC_OK);
    EXPECT_EQ(AMGX_matrix_get_nnz(A, &nnz), AMGX_RC_OK);
    s.start.resize(s.rows + 1), s.columns.resize(nnz), s.entries.resize(nnz * s.block * s.block);
    EXPECT_EQ(AMGX_matrix_download_all(A, s.start.data(), s.columns.data(), s.entries.data(), &diagonal), AMGX_RC_OK);
    if (diagonal) s.diagonal.assign((double *)diagonal, (double *)diagonal + s.rows * s.block * s.block);
    free(diagonal);
    return s;
  }

  void expect_matrix(const System &expected) {
    const System s = download_matrix();
    EXPECT_EQ(
        std::tie(s.rows, s.block, s.start, s.columns, s.entries, s.diagonal),
        std::tie(expected.rows, expected.block, expected.start, expected.columns, expected.entries, expected.diagonal));
  }

  // x = A b, which is exact for the test problems.
  Values product() {
    EXPECT_EQ(AMGX_matrix_vector_multiply(A, b, x), AMGX_RC_OK) << printed;
    return download(x);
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

#define IN_BOTH_SPACES(Suite) \
  INSTANTIATE_TEST_SUITE_P(Modes, Suite, testing::Values(AMGX_mode_hDDI, AMGX_mode_dDDI), \
                           [](const auto &test) { return test.param == AMGX_mode_hDDI ? "host" : "device"; })
