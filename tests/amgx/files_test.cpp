// Reading and writing systems on one process.
#include "client.h"

namespace {

class AmgxFiles : public Client {
 protected:
  AMGX_RC read(const std::string &rest, const std::string &kind = "real general") {
    std::ofstream(path) << "%%MatrixMarket matrix coordinate " << kind << "\n" << rest;
    printed.clear();
    return AMGX_read_system(A, b, x, path.c_str());
  }
};
IN_BOTH_SPACES(AmgxFiles);

TEST_P(AmgxFiles, FillInMissingVectorsAndSaySo) {
  const std::string matrix = "2 2 3\n1 1 2\n1 2 3\n2 2 4\n";
  OK(read(matrix));
  EXPECT_EQ(printed,
            "Reading data...\nRHS vector was not found. Using RHS b=[1,…,1]^T\n"
            "Solution vector was not found. Setting initial solution to x=[0,…,0]^T\nFinished reading\n");
  EXPECT_EQ(std::pair(download(b), download(x)), std::pair(Values{1, 1}, Values{0, 0}));
  add("rhs_from_a=1");
  OK(read(matrix));
  EXPECT_PRINTED("b=A*e where e=[1,…,1]^T");
  EXPECT_EQ(download(b), (Values{5, 4}));
}

TEST_P(AmgxFiles, DropZerosSumRepeatsAndSortUnlessSorted) {
  const std::string matrix = "2 2 5\n1 2 3\n1 1 2\n1 2 1\n2 1 0\n2 2 5\nleft over\n";
  OK(read(matrix));
  EXPECT_EQ(download_matrix().entries, (Values{2, 4, 5}));
  OK(read("%%AMGX sorted\n" + matrix));
  EXPECT_EQ(download_matrix().entries, (Values{4, 2, 5}));
}

TEST_P(AmgxFiles, KeepADiagonalApartUnlessClassical) {
  const std::string text = "%%AMGX diagonal rhs solution\n2 2 1\n1 2 3\n5 6\n2\n1 2\n2\n7 8\n";
  OK(read(text));
  EXPECT_EQ(download_matrix().entries, (Values{5, 3, 6}));
  add("amg:algorithm=AGGREGATION");
  OK(AMGX_vector_set_zero(x, 1, 1));
  OK(AMGX_read_system(A, nullptr, x, path.c_str()));
  EXPECT_EQ(std::pair(download_matrix().diagonal, download(x)), std::pair(Values{5, 6}, Values{7, 8}));
}

TEST_P(AmgxFiles, RegroupIntoBlocks) {
  add("block_convert=2");
  OK(read("2 2 3\n1 1 2\n1 2 3\n2 2 4\n"));
  EXPECT_EQ(std::pair(download_matrix().block, download_matrix().entries), std::pair(2, Values{2, 3, 0, 4}));
}

TEST_P(AmgxFiles, AreWrittenInAmgxsLayout) {
  OK(read("%%AMGX rhs\n1 1 1\n1 1 0.5\n1\n3\n"));
  OK(AMGX_write_system(A, b, nullptr, path.c_str()));
  EXPECT_EQ(
      contents(path),
      "%%MatrixMarket matrix coordinate real general\n%%NVAMG 1 1 rhs \n1 1 1\n1 1 5.0000000000000000e-01\n1\n3\n");
}

TEST_P(AmgxFiles, ReadBackExactly) {
  add("amg:algorithm=AGGREGATION");
  const System whole(4, 2), given = whole.with_external_diagonal();
  for (const std::string writer : {"matrixmarket", "binary"}) {
    add("matrix_writer=" + writer);
    OK(upload_matrix(given));
    upload_vectors(given);
    const Values guess = product();
    OK(AMGX_write_system(A, b, x, path.c_str()));
    EXPECT_EQ(contents(path).substr(0, 7), writer == "binary" ? "%%NVAMG" : "%%Matri");
    upload();
    OK(AMGX_read_system(A, b, x, path.c_str()));
    EXPECT_EQ(std::pair(download(b), download(x)), std::pair(given.b, guess));
    EXPECT_EQ(download_matrix().diagonal, given.diagonal);
    EXPECT_EQ(product(), guess);
  }
}

TEST_P(AmgxFiles, ThatAreBadLeaveTheMatrix) {
  REFUSED(read("2 2 2\n1 1 1\n"), AMGX_RC_IO_ERROR, "ends after 1 of 2");
  REFUSED(read("2 2 1\n1 3 1\n"), AMGX_RC_IO_ERROR, ":3: a column index of 3");
  REFUSED(read("2 1 1\n1 1 1\n"), AMGX_RC_IO_ERROR, "rectangular");
  REFUSED(read("1 1 1\n1 1 1 2\n", "complex general"), AMGX_RC_IO_ERROR, "complex");
  REFUSED(AMGX_write_system(A, b, x, (path + "/x").c_str()), AMGX_RC_IO_ERROR, "cannot write");
  add("matrix_writer=pdf");
  REFUSED(AMGX_write_system(A, b, x, path.c_str()), AMGX_RC_BAD_CONFIGURATION, "pdf");
  expect_matrix(system);
}

TEST_P(AmgxFiles, DescribeAllParameters) {
  OK(AMGX_write_parameters_description(path.data(), AMGX_GET_PARAMS_DESC_JSON_TO_FILE));
  const std::string text = contents(path);
  int count = 0;
  for (size_t at = 0; (at = text.find("\"description\"", at)) != std::string::npos; at++) count++;
  EXPECT_EQ(count, 146);
  REFUSED(AMGX_write_parameters_description(path.data(), AMGX_GET_PARAMS_DESC_TEXT_TO_FILE), AMGX_RC_NOT_IMPLEMENTED,
          "JSON");
}

} // namespace
