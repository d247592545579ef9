// Matrices and vectors on one process.
#include <cairn.h>

#include <memory>

#include "client.h"

namespace {

using AmgxMatrix = Client;
IN_BOTH_SPACES(AmgxMatrix);

Values transposed_blocks(Values blocks, int size) {
  for (size_t first = 0; first < blocks.size(); first += size * size)
    for (int i = 0; i < size; i++)
      for (int j = 0; j < i; j++) std::swap(blocks[first + i * size + j], blocks[first + j * size + i]);
  return blocks;
}

TEST_P(AmgxMatrix, MultipliesAndDownloadsEveryLayout) {
  for (bool column_major : {false, true}) {
    add(column_major ? "block_format=COL_MAJOR" : "block_format=ROW_MAJOR");
    for (int block : {1, 3}) {
      const System whole(5, block);
      for (System given : {whole, whole.with_external_diagonal()}) {
        if (column_major) given.entries = transposed_blocks(given.entries, block);
        if (column_major) given.diagonal = transposed_blocks(given.diagonal, block);
        OK(upload_matrix(given));
        upload_vectors(given);
        EXPECT_EQ(product(), whole.times(whole.b));
        expect_matrix(given);
      }
    }
  }
}

TEST_P(AmgxMatrix, TakesTheBlockFormatFromTheSolverToo) {
  use_config("solver=AUTO, block_format=COL_MAJOR");
  System given = system = System(6, 2);
  given.entries = transposed_blocks(given.entries, 2);
  OK(upload_matrix(given));
  upload_vectors(given);
  solve();
  expect_solved();
  EXPECT_EQ(printed, "");
}

TEST_P(AmgxMatrix, ReplacesEitherPartInTheOrderOfTheUpload) {
  System given = system.with_external_diagonal();
  OK(upload_matrix(given));
  for (int p = 0, q = 0, row = 0; p < system.nnz(); p++) {
    if (p == system.start[row])
      system.entries[p] = given.diagonal[row++] = 9 + p % 3;
    else
      system.entries[p] = given.entries[q++] = -(p % 5) / 4.;
  }
  OK(AMGX_matrix_replace_coefficients(A, given.rows, given.nnz(), given.entries.data(), nullptr));
  OK(AMGX_matrix_replace_coefficients(A, given.rows, given.nnz(), nullptr, given.external()));
  EXPECT_EQ(product(), system.times(system.b));

  const Values bad(given.nnz(), NAN);
  REFUSED(AMGX_matrix_replace_coefficients(A, given.rows, 5, bad.data(), nullptr), AMGX_RC_BAD_PARAMETERS, "nnz is 5");
  REFUSED(AMGX_matrix_replace_coefficients(A, given.rows, given.nnz(), bad.data(), nullptr), AMGX_RC_BAD_PARAMETERS,
          "NaN");
  expect_matrix(given);
  upload();
  REFUSED(AMGX_matrix_replace_coefficients(A, system.rows, system.nnz(), nullptr, given.external()),
          AMGX_RC_BAD_PARAMETERS, "without one");
}

TEST_P(AmgxMatrix, TakesArraysInTheMemoryOfTheGpuIfThereIsOne) {
  cairn_context *context;
  ASSERT_EQ(cairn_context_create(&context, nullptr), 0);
  const std::unique_ptr<cairn_context, decltype(&cairn_context_release)> holder(context, cairn_context_release);
  auto resident = [&](const auto &array) {
    void *copy = nullptr;
    EXPECT_EQ(cairn_allocate(context, array.size() * sizeof array[0], &copy), 0);
    EXPECT_EQ(cairn_copy(context, copy, array.data(), array.size() * sizeof array[0]), 0);
    return copy;
  };
  const System s = system.with_external_diagonal();
  OK(AMGX_matrix_upload_all(A, s.rows, s.nnz(), 1, 1, (int *)resident(s.start), (int *)resident(s.columns),
                            resident(Values(s.nnz())), resident(s.diagonal)));
  OK(AMGX_matrix_replace_coefficients(A, s.rows, s.nnz(), resident(s.entries), nullptr));
  OK(AMGX_vector_upload(b, s.rows, 1, resident(s.b)));
  OK(AMGX_matrix_vector_multiply(A, b, x));
  Values result(s.rows);
  void *place = resident(result);
  OK(AMGX_vector_download(x, place));
  EXPECT_EQ(cairn_copy(context, result.data(), place, s.rows * sizeof(double)), 0);
  EXPECT_EQ(result, system.times(s.b));
}

TEST_P(AmgxMatrix, RefusesBadMatricesAndKeepsTheLast) {
  for (const System &good : {system, system.with_external_diagonal()}) {
    System bad = good;
    bad.columns[7] = -1;
    REFUSED(upload_matrix(bad), AMGX_RC_BAD_PARAMETERS, "column -1");
    bad.start[3] = 1 << 30;
    REFUSED(upload_matrix(bad), AMGX_RC_BAD_PARAMETERS, "never decrease");
    bad.columns.pop_back();
    REFUSED(upload_matrix(bad), AMGX_RC_BAD_PARAMETERS, "nnz");
  }
  REFUSED(upload_matrix(System()), AMGX_RC_BAD_PARAMETERS, "no rows");
  REFUSED(
      AMGX_matrix_upload_all(A, 1, 3, 1, 2, system.start.data(), system.columns.data(), system.entries.data(), nullptr),
      AMGX_RC_NOT_SUPPORTED_BLOCKSIZE, "square");
  solve();
  expect_solved();
}

TEST_P(AmgxMatrix, KeepsAWideMatrixButDoesNotComputeWithIt) {
  system.columns[7] = system.rows;
  upload();
  EXPECT_PRINTED("cannot be solved");
  expect_matrix(system);
  OK(AMGX_solver_create(&solver, resources, GetParam(), config));
  REFUSED(AMGX_solver_setup(solver, A), AMGX_RC_BAD_PARAMETERS, "not square");
  REFUSED(AMGX_matrix_vector_multiply(A, b, x), AMGX_RC_BAD_PARAMETERS, "not square");
}

TEST_P(AmgxMatrix, ChecksSymmetryAndDominance) {
  auto traits = [&] {
    Ints found(3, -1);
    upload();
    EXPECT_EQ(AMGX_matrix_check_symmetry(A, &found[0], &found[1]), AMGX_RC_OK);
    EXPECT_EQ(AMGX_matrix_check_diag_dominant(A, &found[2]), AMGX_RC_OK);
    return found;
  };
  EXPECT_EQ(traits(), (Ints{1, 1, 1}));
  system.entries[1] = -3.5;
  EXPECT_EQ(traits(), (Ints{1, 0, 0}));
  EXPECT_PRINTED("575 of 576 rows");
  system.entries[1] = -1, system.columns[1] = 5;
  EXPECT_EQ(traits(), (Ints{0, 0, 1}));
}

TEST_P(AmgxMatrix, ChecksHints) {
  double *points = system.b.data();
  OK(AMGX_matrix_attach_geometry(A, points, points, nullptr, system.rows));
  REFUSED(AMGX_matrix_attach_geometry(A, points, points, points, 3), AMGX_RC_BAD_PARAMETERS, "3 points");
  Ints colours(system.rows, 1);
  OK(AMGX_matrix_attach_coloring(A, colours.data(), system.rows, 2));
  REFUSED(AMGX_matrix_attach_coloring(A, colours.data(), system.rows, 1), AMGX_RC_BAD_PARAMETERS, "colour 1");
  OK(AMGX_matrix_set_boundary_separation(A, 1));
  solve();
  expect_solved();
}

TEST_P(AmgxMatrix, ResizesAndFillsVectors) {
  OK(AMGX_vector_set_zero(b, system.rows, 1));
  EXPECT_EQ(download(b), Values(system.rows));
  Values six{1, 2, 3, 4, 5, 6};
  OK(AMGX_vector_upload(b, 3, 2, six.data()));
  EXPECT_EQ(download(b), six);
  OK(AMGX_vector_upload(b, 0, 1, nullptr));
  EXPECT_EQ(download(b), Values());
  REFUSED(AMGX_vector_set_zero(b, -1, 1), AMGX_RC_BAD_PARAMETERS, "-1");
  OK(AMGX_vector_set_random(b, 1000));
  double sum = 0;
  for (double value : download(b)) sum += value;
  EXPECT_NEAR(sum, 500, 50);
}

TEST_P(AmgxMatrix, RefusesComplexAndMixedModes) {
  AMGX_vector_handle other;
  REFUSED(AMGX_vector_create(&other, resources, AMGX_mode_dZZI), AMGX_RC_BAD_MODE, "complex");
  REFUSED(AMGX_vector_create(&other, resources, AMGX_mode_dIDI), AMGX_RC_BAD_MODE, "not valid");
  OK(AMGX_vector_create(&other, resources, AMGX_SET_MODE_VAL(AMGX_MatPrecision, GetParam(), AMGX_matFloat)));
  REFUSED(AMGX_vector_bind(other, A), AMGX_RC_BAD_PARAMETERS, "mode");
  OK(AMGX_vector_destroy(other));
}

class AmgxFloats : public Client {
 protected:
  void SetUp() override { start(nullptr); }

  template <class Real>
  void solve_with_vectors_of() {
    std::vector<Real> rhs(system.b.begin(), system.b.end()), answer(rhs.size());
    OK(AMGX_vector_upload(b, system.rows, 1, rhs.data()));
    OK(AMGX_vector_set_zero(x, system.rows, 1));
    OK(AMGX_write_system(A, b, x, path.c_str()));
    OK(AMGX_read_system(A, b, x, path.c_str()));
    solve();
    OK(AMGX_vector_download(x, answer.data()));
    EXPECT_LE(system.residual({answer.begin(), answer.end()}), (sizeof(Real) == 4 ? 1e-6 : 1e-8) * system.rhs_norm());
    Real norm = -1;
    OK(AMGX_vector_set_zero(x, system.rows, 1));
    OK(AMGX_solver_calculate_residual_norm(solver, A, b, x, &norm));
    EXPECT_FLOAT_EQ(norm, system.rhs_norm());
  }
};
INSTANTIATE_TEST_SUITE_P(Modes, AmgxFloats,
                         testing::Values(AMGX_mode_hDFI, AMGX_mode_dDFI, AMGX_mode_hFFI, AMGX_mode_dFFI));

TEST_P(AmgxFloats, AreConvertedAtTheBoundary) {
  for (const System &s : {system, system.with_external_diagonal()}) {
    const std::vector<float> entries(s.entries.begin(), s.entries.end()),
        diagonal(s.diagonal.begin(), s.diagonal.end());
    OK(AMGX_matrix_upload_all(A, s.rows, s.nnz(), 1, 1, s.start.data(), s.columns.data(), entries.data(),
                              s.external() ? diagonal.data() : nullptr));
    if (AMGX_GET_MODE_VAL(AMGX_VecPrecision, GetParam()) == AMGX_vecFloat)
      solve_with_vectors_of<float>();
    else
      solve_with_vectors_of<double>();
  }
}

} // namespace
