// Files and the gallery. Rank 0 alone opens files, so it alone makes them.
#if CAIRN_MPI
#include <mpi.h>
#endif
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <clocale>
#include <cmath>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <numeric>
#include <random>
#include <thread>

#include "cairn_io.h"
#include "tests/support.h"

#include "core/comm.h"

namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using System = std::unique_ptr<cairn_system, decltype(&cairn_system_free)>;
using Dense = std::vector<double>; // row by row

std::string banner(const std::string &kind) { return "%%MatrixMarket matrix " + kind + "\n"; }
std::string general(const std::string &rest) { return banner("coordinate real general") + rest; }

std::string contents(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string big_endian(const std::vector<int64_t> &integers, int bytes = 4) {
  std::string data;
  for (int64_t integer : integers)
    for (int byte = bytes - 1; byte >= 0; byte--) data += char(integer >> 8 * byte);
  return data;
}

std::string little_endian(const std::vector<int64_t> &integers, int bytes = 4) {
  std::string data;
  for (int64_t integer : integers)
    for (int byte = 0; byte < bytes; byte++) data += char(integer >> 8 * byte);
  return data;
}

std::vector<int64_t> bits(const std::vector<double> &reals) {
  std::vector<int64_t> words(reals.size());
  if (!reals.empty()) memcpy(words.data(), reals.data(), sizeof(double) * reals.size());
  return words;
}

std::string petsc_vector(const std::vector<double> &values) {
  return big_endian({1211214, int64_t(values.size())}) + big_endian(bits(values), 8);
}

std::string petsc_matrix() { return big_endian({1211216, 2, 2, 3, 2, 1, 0, 1, 1}) + big_endian(bits({1, 2, 3}), 8); }

// Two rows of scalars, with a separate diagonal, b and a guess.
std::string amgx_binary(const std::vector<int64_t> &pattern = {0, 1, 1, 1}, int64_t form = 0) {
  return "%%NVAMGBinary\n" + little_endian({1, 1, 1, form, 1, 1, 1, 2, 1}) + little_endian(pattern) +
         little_endian(bits({2, 1, 3, 5, 6, 7, 8}), 8);
}

template <class Visit>
void each_entry(const cairn_system &s, Visit visit) {
  int64_t side = std::max(s.A.block_size, 1);
  for (int64_t i = 0; i < s.A.rows; i++)
    for (int64_t k = s.A.offsets64[i]; k < s.A.offsets64[i + 1]; k++)
      for (int64_t e = 0; e < side * side; e++)
        visit(s.first_row + i * side + e / side, s.A.columns64[k] * side + e % side, s.A.values[k * side * side + e]);
}

class Io : public testing::Test {
 protected:
  cairn_context *c = nullptr;
  fs::path folder = fs::temp_directory_path() / ("cairn io " + std::to_string(getpid()));

  void SetUp() override {
    cairn_context_options options = {};
    options.device = CAIRN_DEVICE_CPU;
    options.threads = 3;
#if CAIRN_MPI
    ASSERT_EQ(cairn_context_create_mpi(&c, MPI_COMM_WORLD, &options), 0);
#else
    ASSERT_EQ(cairn_context_create(&c, &options), 0);
#endif
    allocations_at_start = c->allocation_count;
    fs::create_directories(folder);
  }

  void TearDown() override {
    EXPECT_EQ(c->allocation_count, allocations_at_start);
    cairn_context_release(c);
    fs::remove_all(folder);
  }

  std::string save(const std::string &data, const char *name = "a.mtx") const {
    if (c->rank == 0) std::ofstream(folder / name, std::ios::binary) << data;
    return folder / name;
  }

  std::string gzipped(const std::string &data) const {
    gzFile file = gzopen((folder / "packed").c_str(), "wb");
    gzwrite(file, data.data(), data.size());
    gzclose(file);
    return contents(folder / "packed");
  }

  System load(const std::string &source, int unknowns_per_node = 0) const {
    cairn_system *system = nullptr;
    cairn_system_options options = {};
    options.unknowns_per_node = unknowns_per_node;
    if (cairn_system_load(&system, c, source.c_str(), &options)) throw std::runtime_error(cairn_context_message(c));
    return {system, cairn_system_free};
  }

  void expect_error(int result, const std::string &part, int code = CAIRN_ERROR_FILE) const {
    std::string message = cairn_context_message(c);
    EXPECT_EQ(result, code) << part;
    EXPECT_NE(message.find(part), std::string::npos) << "'" << message << "' lacks '" << part << "'";
  }

  void expect_refusal(const std::string &source, const std::string &part, int code = CAIRN_ERROR_FILE) const {
    cairn_system *system = nullptr;
    expect_error(cairn_system_load(&system, c, source.c_str(), nullptr), part, code);
    EXPECT_EQ(system, nullptr);
  }

  Dense summed(Dense values) const {
    reduce_reals(c, REDUCE_SUM, values.data(), int(values.size()));
    return values;
  }

  Dense dense(const System &s) const {
    Dense matrix(s->rows * s->columns);
    each_entry(*s, [&](int64_t i, int64_t j, double value) { matrix[i * s->columns + j] += value; });
    return summed(matrix);
  }

  Dense whole(const System &s, const double *share) const {
    Dense vector(s->rows);
    std::copy_n(share, s->local_rows, vector.begin() + s->first_row);
    return summed(vector);
  }

  // Uneven, and empty on rank 0 if there are others.
  Dense share(const Dense &all) const {
    auto start = [&](size_t rank) { return rank < 2 ? 0 : all.size() * rank * rank / c->size / c->size; };
    return c->size == 1 ? all : Dense(all.data() + start(c->rank), all.data() + start(c->rank + 1));
  }

  void expect_vector(const std::string &path, const Dense &all) const {
    Dense expected = share(all), read(expected.size(), -7);
    EXPECT_EQ(cairn_vector_read(c, path.c_str(), int64_t(read.size()), read.data()), 0) << cairn_context_message(c);
    EXPECT_EQ(bits(read), bits(expected));
  }

  int write(const std::string &path, const Dense &all) const {
    Dense mine = share(all);
    return cairn_vector_write(c, path.c_str(), int64_t(mine.size()), mine.data());
  }

 private:
  size_t allocations_at_start = 0;
};

TEST_F(Io, ReadsFilesThatOtherProgramsWrote) {
  fs::path formats = support::shared_folder() / "data/formats";
  if (!fs::exists(formats)) GTEST_SKIP() << formats << " is missing";
  const struct {
    const char *name;
    int64_t rows, columns, entries;
    double sum;
    std::vector<cairn_stored_vector> vectors;
  } files[] = {{"real_symmetric.mtx", 3, 3, 5, 90},
               {"real_skew.mtx", 5, 5, 8, 0},
               {"pattern_symmetric.mtx", 24, 24, 160, 160},
               {"integer_julia.mtx", 11, 12, 5, 5},
               {"array_general.mtx", 3, 2, 6, 96},
               {"array_symmetric.mtx", 3, 3, 9, 204},
               {"complex_hermitian.mtx", 3, 3, 5, 90},
               {"real_general.mtx.gz", 3, 3, 3, 3},
               {"crlf_uppercase_blank_lines.mtx", 5, 5, 8, 33.335},
               {"ani1_matlab.mtx", 36, 36, 208, 6.07377900268506},
               {"tentative_p_scipy.mtx", 373, 56, 373, 142.139370480349},
               {"opm_block3.mtx", 9, 9, 63, 1.70498856651262},
               {"opm_block3_rhs.mtx", 9, 1, 9, -0.0002994197152},
               {"amgx_example.mtx", 12, 12, 61, 1891},
               {"amgx_block2_rhs_solution.mtx", 50, 50, 420, 0.015001, {{50, 24.142135623731}, {50, 0}}},
               {"petsc_spd_int32_float64.bin", 12, 12, 46, 14, {{12, 14}, {7, 735}, {5, 432}, {9, 972}, {7, 640}}},
               {"petsc_ns_int64_float64.bin", 12, 12, 46, 14, {{12, 14}, {7, 735}, {5, 437}, {9, 972}, {7, 640}}},
               {"petsc_tiny_system_with_x0.bin", 4, 4, 10, 14, {{4, 14}, {4, 4}}}};
  for (const auto &file : files) {
    SCOPED_TRACE(file.name);
    System s = load(formats / file.name);
    EXPECT_EQ(std::tie(s->rows, s->columns, s->entries), std::tie(file.rows, file.columns, file.entries));
    EXPECT_EQ(sum_over_ranks(c, s->A.offsets64[s->A.rows]), file.entries);
    EXPECT_NEAR(s->sum, file.sum, 1e-11);
    if (s->A.values) {
      Dense matrix = dense(s);
      EXPECT_NEAR(std::accumulate(matrix.begin(), matrix.end(), 0.0), file.sum, 1e-11);
    } else {
      EXPECT_EQ(s->imaginary_sum, 3);
    }
    ASSERT_EQ(size_t(s->vector_count), file.vectors.size());
    for (int k = 0; k < s->vector_count; k++) {
      EXPECT_EQ(s->vectors[k].length, file.vectors[k].length);
      EXPECT_NEAR(s->vectors[k].sum, file.vectors[k].sum, 1e-11);
    }
  }
}

TEST_F(Io, UntidyTextReadsLikeCleanText) {
  std::string clean = general("2 2 3\n1 1 1\n1 2 2\n2 2 3\n");
  for (const std::string &data :
       {clean, gzipped(clean), petsc_matrix(), gzipped(petsc_matrix()), "\xEF\xBB\xBF\n" + clean,
        "%%matrixmarket MATRIX Coordinate REAL general \r\n%\r\n\r\n 2\t2 3\r\n1\t1\t1.\r\n\r\n1 2 +2\r\n2 2 3"s,
        general("2 2 4\n2 2 .3D+1 % late\n% between\n1 2 0.5\n1 1 100d-2\n1 2 1.5E0\n\n% after"),
        general("%%AMGX base0 mystery\n2 2 3\n0 0 1\n0 1 2\n1 1 3\n"), general("%%AMGX diagonal\n2 2 1\n1 2 2\n1 3\n"),
        banner("array integer general") + "2 2\n1\n0\n2\n3\n"})
    EXPECT_EQ(dense(load(save(data))), (Dense{1, 2, 0, 3})) << data;
}

TEST_F(Io, MirrorsEitherTriangle) {
  EXPECT_EQ(dense(load(save(banner("coordinate real symmetric") + "2 2 2\n1 2 5\n2 2 1\n"))), (Dense{0, 5, 5, 1}));
  EXPECT_EQ(dense(load(save(banner("coordinate pattern symmetric") + "2 2 1\n2 1\n"))), (Dense{0, 1, 1, 0}));
  EXPECT_EQ(dense(load(save(banner("array real symmetric") + "2 2\n1\n2\n3\n"))), (Dense{1, 2, 2, 3}));
  EXPECT_EQ(dense(load(save(banner("array real skew-symmetric") + "3 3\n1\n2\n3\n"))),
            (Dense{0, -1, -2, 1, 0, -3, 2, 3, 0}));
}

TEST_F(Io, ReadsWhatFollowsTheMatrix) {
  System amgx = load(save(general("%%NVAMG 2 2 diagonal rhs solution\n2 2 0\n1 2 3 4\n2\n5 6\n2\n7\n8")));
  EXPECT_EQ(dense(amgx), (Dense{1, 2, 3, 4}));
  EXPECT_EQ(whole(amgx, amgx->rhs), (Dense{5, 6}));
  EXPECT_EQ(whole(amgx, amgx->guess), (Dense{7, 8}));
  EXPECT_EQ(amgx->block_size, 2);
  EXPECT_EQ(amgx->A.unknowns_per_node, 2);
  EXPECT_EQ(amgx->local_rows % 2, 0);

  System petsc = load(save(petsc_matrix() + petsc_vector({5, 6}) + petsc_vector({7, 8})));
  EXPECT_EQ(whole(petsc, petsc->rhs), (Dense{5, 6}));
  EXPECT_EQ(whole(petsc, petsc->guess), (Dense{7, 8}));
  System misfit = load(save(petsc_matrix() + petsc_vector({5, 6, 7}) + petsc_vector({7, 8})));
  EXPECT_EQ(misfit->vector_count, 2);
  EXPECT_FALSE(misfit->rhs || misfit->guess);
}

TEST_F(Io, ReadsAmgxsBinaryAndOldFormats) {
  for (const std::string &data :
       {amgx_binary(), gzipped(amgx_binary()), "%%MatrixNVAMG\n% old\n2 2 1 1 1 1\n1 2 2\n1 3\n2\n5 6\n2\n7 8\n"s}) {
    System s = load(save(data));
    EXPECT_EQ(dense(s), (Dense{1, 2, 0, 3}));
    EXPECT_EQ(whole(s, s->rhs), (Dense{5, 6}));
    EXPECT_EQ(whole(s, s->guess), (Dense{7, 8}));
  }
  System blocks = load(save("%%MatrixNVAMG\n1 1 1 2 2 0\n1 1\n1 2 3 4\n2\n5 6\n0\n"));
  EXPECT_EQ(dense(blocks), (Dense{1, 2, 3, 4}));
  EXPECT_EQ(blocks->guess, nullptr);
}

TEST_F(Io, RefusesDamagedAmgxBinaries) {
  for (size_t length = 14; length < amgx_binary().size(); length += 5)
    expect_refusal(save(amgx_binary().substr(0, length)), "the file ends after");
  expect_refusal(save(amgx_binary({1, 1, 1, 1})), "the first row pointer is not 0");
  expect_refusal(save(amgx_binary({0, 1, 0, 1})), "of the row pointers is 0, outside 1 to 1");
  expect_refusal(save(amgx_binary({0, 1, 1, 2})), "of the column indices is 2, outside 0 to 1");
  expect_refusal(save(amgx_binary({0, 1, 1, 1}, 16)), "complex");
  expect_refusal(save(amgx_binary({0, 1, 1, 1}, 1)), "only CSR");
}

TEST_F(Io, TransposesTheMirroredBlocksOfASymmetricFile) {
  System s = load(save(banner("coordinate real symmetric") +
                       "%%AMGX 2\n4 4 8\n1 1 1\n1 2 2\n2 1 2\n2 2 3\n3 1 4\n3 2 5\n4 1 6\n4 2 7\n"));
  EXPECT_EQ(dense(s), (Dense{1, 2, 4, 6, 2, 3, 5, 7, 4, 5, 0, 0, 6, 7, 0, 0}));
}

TEST_F(Io, WrittenSystemsReadBackExactly) {
  const std::string sources[] = {"gallery:elasticity:3", "gallery:convdiff:4", save(amgx_binary(), "in.bin"),
                                 save(general("%%AMGX 2 diagonal rhs\n2 2 0\n0.1 2 3 4e-300\n2\n5 0.7\n"))};
  for (const std::string &source : sources) {
    for (cairn_format format : {CAIRN_FORMAT_MARKET, CAIRN_FORMAT_AMGX_BINARY, CAIRN_FORMAT_PETSC_BINARY}) {
      SCOPED_TRACE(source + " in format " + std::to_string(format));
      System original = load(source), dealt = load(source);
      std::vector<int32_t> owners(original->rows / original->unknowns_per_node);
      for (size_t node = 0; node < owners.size(); node++) owners[node] = int32_t((node + 1) % c->size);
      ASSERT_EQ(cairn_system_compress(dealt.get()), 0);
      ASSERT_EQ(cairn_system_partition(dealt.get(), owners.data(), int64_t(owners.size())), 0);
      ASSERT_EQ(cairn_system_write(c, (folder / "out").c_str(), dealt.get(), format), 0) << cairn_context_message(c);
      System again = load(folder / "out");
      EXPECT_EQ(dense(again), dense(original));
      EXPECT_EQ(again->block_size, format == CAIRN_FORMAT_PETSC_BINARY ? 1 : original->block_size);
      for (auto vector : {&cairn_system::rhs, &cairn_system::guess}) {
        ASSERT_EQ(!((*again).*vector), !((*original).*vector));
        if (!((*again).*vector)) continue;
        EXPECT_EQ(whole(again, (*again).*vector), whole(original, (*original).*vector));
      }
    }
  }
}

TEST_F(Io, NamesTheFileLineAndCause) {
  std::string symmetric = banner("coordinate real symmetric"), packed = gzipped(general("1 1 1\n1 1 1\n"));
  std::string damaged = packed;
  damaged[damaged.size() - 6] ^= 1;
  const std::pair<std::string, std::string> cases[] = {
      {"", "a.mtx:1: the file is empty"},
      {"1 1 1\n", "a.mtx:1: neither a Matrix Market file"},
      {"\xFF\xFE%", "a.mtx:1: the text is UTF-16"},
      {banner("coordinate real symetric"), "a.mtx:1: 'symetric' is not a word"},
      {general("% nothing\n"), "a.mtx:3: the file ends before the line of sizes"},
      {general("2 2\n"), "a.mtx:2: expected the sizes (rows, columns, entries), but found the end of the line"},
      {general("2 -2 1\n"), "a.mtx:2: expected the sizes (rows, columns, entries), but found '-2'"},
      {general("2 2 3\n1 1 1\n2 2 1"), "a.mtx:4: the file ends after 2 of 3 entries"},
      {general("2 2 2\n1 1 1\n2 2"), "a.mtx:4: expected a finite number, but found the end of the line"},
      {general("2 2 1\n1 1 1\n\n2 2 1\n"), "a.mtx:5: expected the end of the file after 1 entries"},
      {general("2 2 1\n0 1 1\n"), "a.mtx:3: a row index of 0 is outside 1 to 2"},
      {general("2 2 1\n1 3 1\n"), "a.mtx:3: a column index of 3 is outside 1 to 2"},
      {general("2 2 1\n1 18446744073709551617 1\n"), "a.mtx:3: expected a column index"},
      {general("2 2 1\n1 1 1,5\n"), "a.mtx:3: expected a finite number, but found '1,5'"},
      {general("2 2 1\n1 1 nan\n"), "a.mtx:3: expected a finite number, but found 'nan'"},
      {general("2 2 1\n1 1 1e999\n"), "a.mtx:3: expected a finite number, but found '1e999'"},
      {general("2 2 1\n1 1 1 0\n"), "a.mtx:3: expected the end of the line, but found '0'"},
      {general("%" + std::string(1 << 20, 'x') + "\n"), "a.mtx:2: the line is longer than"},
      {general("%%AMGX 2\n3 3 0\n"), "a.mtx:3: 3 x 3 does not divide into blocks of 2 x 2"},
      {general("%%AMGX rhs\n2 2 0\n"), "a.mtx:4: the file ends before the right-hand side"},
      {general("%%AMGX rhs\n2 2 0\n3\n1\n2\n3\n"), "a.mtx:4: expected the length of the right-hand side, 2"},
      {general("%%AMGX rhs\n2 2 0\n2\n1\n"), "a.mtx:6: the file ends inside the vectors"},
      {symmetric + "2 3 0\n", "a.mtx:2: a symmetric matrix must be square"},
      {symmetric + "2 2 2\n2 1 1\n1 2 1\n", "a.mtx:4: a symmetric file stores one triangle"},
      {banner("coordinate real skew-symmetric") + "2 2 1\n1 1 1\n", "a.mtx:3: the diagonal of a skew-symmetric"},
      {packed.substr(0, packed.size() - 4), "the gzip data is cut short"},
      {damaged, "the gzip data is damaged"},
      {petsc_matrix().substr(0, 50), "a.mtx: the file ends after 1 of the 3 values of the matrix"},
      {petsc_matrix() + big_endian(bits({4, 5, 6}), 8), "only real values of 8 bytes"},
      {petsc_vector({1}), "a.mtx: the first PETSc object is not a matrix"},
      {big_endian({1211216, 2, 2, -1}), "dense format"},
      {big_endian({1211216, 2, 2, 3, 1, 1}), "the rows hold 2 entries, but the header says 3"},
      {big_endian({1211216, 1, 1, 1, 1, 1}), "number 1 of the column indices is 1, outside 0 to 0"}};
  for (const auto &[data, message] : cases) expect_refusal(save(data), message);
  expect_refusal(folder / "absent", "absent: cannot open: No such file");
  expect_refusal(folder, "cannot read: Is a directory");
}

TEST_F(Io, BoastfulHeadersCostNoMemory) {
  int64_t before = c->peak_bytes;
  expect_refusal(save(general("2000000000 2000000000 1\n1 1 1\n")), "rows empty");
  expect_refusal(save(general("2000000000 2000000000 90000000000\n1 1 1\n")), "ends after 1 of 90000000000");
  expect_refusal(save(general("%%AMGX diagonal\n2000000000 2000000000 0\n1\n")), "ends inside the diagonal");
  expect_refusal(save(banner("array real general") + "2000000000 2000000000\n1\n"), "ends after 1 of");
  expect_refusal(save(banner("array real general") + "2000000000 0\n"), "rows empty");
  expect_refusal(save(big_endian({1211216, 2000000000, 2000000000, 2000000000, 1})), "ends after 1 of");
  EXPECT_LT(c->peak_bytes - before, 8 << 20);
}

// Several windows, each cut among threads, with rows in no order.
TEST_F(Io, ReadsLongFilesAndPipes) {
  const int rows = 120000;
  std::string lines;
  for (int64_t k = 0; k < rows; k++) {
    int64_t row = k * 7919 % rows + 1;
    lines += std::to_string(row) + " " + std::to_string(row / 2 + 1) + " " + std::to_string(row) + ".25\n";
  }
  std::string sizes = "120000 120000 120000\n", pipe = folder / "pipe";
  std::thread writer;
  if (c->rank == 0 && !mkfifo(pipe.c_str(), 0600)) writer = std::thread([&] { save(general(sizes + lines), "pipe"); });
  System s = load(pipe);
  if (writer.joinable()) writer.join();
  int64_t right = 0;
  each_entry(*s, [&](int64_t i, int64_t j, double value) { right += j == (i + 1) / 2 && value == i + 1.25; });
  EXPECT_EQ(right, s->local_rows);
  EXPECT_EQ(sum_over_ranks(c, right), rows);

  expect_refusal(save(general("120000 120000 120001\n" + lines + "1 x 1\n")), "a.mtx:120003: expected a column");
  expect_refusal(save(general("120000 120000 100000\n" + lines)), "a.mtx:100003: expected the end of the file");
  expect_refusal(save(banner("coordinate real symmetric") + "120000 120000 120001\n" + lines + "1 2 1\n"),
                 "a.mtx:120003: a symmetric file stores one triangle");
}

TEST_F(Io, RoundsNumbersAsTheCLibraryDoes) {
  std::vector<std::string> words = {"9007199254740993",
                                    "9007199254740993.0001",
                                    "4503599627370497.5",
                                    "4503599627370496.5",
                                    "-0.0",
                                    "0e-5",
                                    "1e23",
                                    "4.9e-324",
                                    "1.7976931348623157e308",
                                    "9999999999999999999e27",
                                    "0.000000000000000000012345",
                                    "1e-99999999999999999999"};
  std::mt19937_64 random(1);
  while (words.size() < 100000) {
    std::string digits = (std::to_string(random()) + std::to_string(random())).substr(0, 1 + random() % 21);
    digits.insert(random() % (digits.size() + 1), ".");
    words.push_back(digits + "e" + std::to_string(int(random() % 80) - 35));
  }
  std::string text;
  Dense expected;
  for (const std::string &word : words) {
    text += word + "\n";
    expected.push_back(strtod(word.c_str(), nullptr));
  }
  expect_vector(save(text), expected);
}

TEST_F(Io, ReadsEachFormOfVector) {
  for (const std::string &data :
       {"1\n0\n3"s, "\xEF\xBB\xBF# b\r\n1\r\n\r\n0\r\n3\r\n"s, banner("array real general") + "3 1\n1\n0\n3\n",
        banner("array real general") + "1 3\n1\n0\n3\n", general("3 1 3\n3 1 1\n1 1 1\n3 1 2\n"),
        "%%MatrixMarket vector coordinate real general\n3 2\n1 1\n3 3\n"s, petsc_vector({1, 0, 3})})
    expect_vector(save(data), {1, 0, 3});
}

TEST_F(Io, LeavesTheValuesAloneWhenAVectorDoesNotFit) {
  const std::pair<std::string, std::string> cases[] = {
      {"1\n2\n", "a.mtx:3: the file ends after 2 of 3"},
      {"1\n2\n3\n4\n", "a.mtx:4: expected the end of the file after 3"},
      {"1 2 3\n", "a.mtx:1: expected the end of the line"},
      {banner("array real general") + "2 1\n1\n2\n", "a.mtx:2: the vector has length 2, but 3 is needed"},
      {general("3 3 0\n"), "a.mtx:2: expected a vector, but found a matrix of 3 x 3"},
      {banner("array complex general") + "3 1\n", "complex"},
      {petsc_vector({1, 2}), "a.mtx: the vector has length 2, but 3 is needed"},
      {petsc_vector({1, 2, NAN}), "number 3 of the values of a vector is not finite"}};
  for (const auto &[data, message] : cases) {
    Dense values = share({7, 8, 9});
    expect_error(cairn_vector_read(c, save(data).c_str(), int64_t(values.size()), values.data()), message);
    EXPECT_EQ(values, share({7, 8, 9}));
  }
}

TEST_F(Io, WrittenVectorsReadBackExactly) {
  Dense values = {-0.0, 5e-324, 1.7976931348623157e308, 0.1};
  while (values.size() < 80000) values.push_back(std::ldexp(std::sin(values.size()), int(values.size() % 200) - 100));
  for (const char *name : {"x.mtx", "x.mtx.gz"}) {
    EXPECT_EQ(write(folder / name, values), 0);
    expect_vector(folder / name, values);
  }
  if (c->rank == 0) {
    EXPECT_EQ(contents(folder / "x.mtx.gz").substr(0, 2), "\x1f\x8b");
  }
}

TEST_F(Io, AFailedWriteLeavesTheOldFile) {
  std::string path = save("old");
  rlimit usual, tight;
  getrlimit(RLIMIT_FSIZE, &usual);
  tight = {1000, usual.rlim_max};
  auto handler = signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  int result = write(path, Dense(5000, 0.1));
  setrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, handler);
  expect_error(result, "a.mtx: cannot write: File too large");
  if (c->rank == 0) {
    EXPECT_EQ(contents(path), "old");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
  }
  expect_error(write(folder / "absent/x.mtx", {1}), "x.mtx: cannot write: No such file");
}

TEST_F(Io, IgnoresADecimalCommaInTheLocale) {
  if (!setlocale(LC_NUMERIC, "de_DE.UTF-8")) GTEST_SKIP() << "the locale de_DE.UTF-8 is not installed";
  EXPECT_EQ(write(folder / "x.mtx", {0.5, 1.25e-300}), 0);
  expect_vector(folder / "x.mtx", {0.5, 1.25e-300});
  setlocale(LC_NUMERIC, "C");
}

TEST_F(Io, AnyAllocationMayFailOnOneRank) {
  std::string market = save(general("%%AMGX rhs\n2 2 2\n2 2 1\n1 1 1\n2\n1\n2\n"));
  std::string petsc = save(petsc_matrix() + petsc_vector({5, 6}), "a.bin"), vector = folder / "x.mtx";
  std::string amgx = save(amgx_binary(), "b.bin");
  Dense values = share({1, 2, 3});
  auto load_from = [&](const std::string &source) {
    cairn_system *system = nullptr;
    int result = cairn_system_load(&system, c, source.c_str(), nullptr);
    cairn_system_free(system);
    return result;
  };
  const std::function<int()> calls[] = {
      [&] { return load_from(market); },
      [&] { return load_from(petsc); },
      [&] { return load_from(amgx); },
      [&] { return load_from("gallery:particles:3"); },
      [&] { return load_from("gallery:tets:3"); },
      [&] {
        return write(vector, {1, 2, 3});
      },
      [&] { return cairn_vector_read(c, vector.c_str(), int64_t(values.size()), values.data()); }};
  for (const auto &call : calls) {
    for (int rank : {0, c->size - 1}) {
      for (int result = 1, k = 1; result; k++) {
        c->allocations_until_failure = c->rank == rank ? k : 0;
        if ((result = call())) expect_error(result, "out of host memory", CAIRN_ERROR_MEMORY);
        EXPECT_TRUE(result || k > 1);
      }
    }
  }
  c->allocations_until_failure = 0;
}

// The weighted sums are those of the benchmark's own generator, so they pin each entry's place and value.
TEST_F(Io, GalleryGivesTheBenchmarkProblems) {
  const struct {
    std::string name;
    int64_t rows, entries;
    double weighted_sum;
  } problems[] = {{"poisson7:5", 125, 725, 8447},
                  {"poisson27:4", 64, 1000, 17225},
                  {"aniso2d:9", 81, 625, 1448.46632090603},
                  {"reservoir:14", 2744, 18032, 41602955.2434727},
                  {"convdiff:6", 216, 1296, 38130.2440488049},
                  {"tets:23", 12167, 170083, 1008099.07448637},
                  {"particles:7", 2134, 49330, 233189.263896717},
                  {"elasticity:6", 648, 36864, 57211.9584377864},
                  {"small:3", 27, 135, 1785}};
  for (const auto &problem : problems) {
    SCOPED_TRACE(problem.name);
    System s = load("gallery:" + problem.name);
    EXPECT_EQ(std::tie(s->rows, s->entries), std::tie(problem.rows, problem.entries));
    double sum = 0;
    each_entry(*s, [&](int64_t i, int64_t j, double value) {
      sum += std::abs(value) * double(1 + (i * 7 + j * 3) % 11) + value * double(j % 5);
    });
    EXPECT_NEAR(summed({sum})[0] / problem.weighted_sum, 1, 1e-12);
  }
  double b;
  cairn_gallery_random(100, 1, &b);
  EXPECT_EQ(b, 0.011439677329010633);
}

TEST_F(Io, GalleryHasPlaneAndSingularLaplacians) {
  EXPECT_EQ(dense(load("gallery:poisson5:2")), (Dense{4, -1, -1, 0, -1, 4, 0, -1, -1, 0, 4, -1, 0, -1, -1, 4}));
  Dense neumann = dense(load("gallery:neumann7:3")), dirichlet = dense(load("gallery:poisson7:3"));
  for (ptrdiff_t i = 0; i < 27; i++)
    dirichlet[i * 28] -= std::accumulate(dirichlet.begin() + i * 27, dirichlet.begin() + (i + 1) * 27, 0.0);
  EXPECT_EQ(neumann, dirichlet);
}

TEST_F(Io, GalleryTakesAnySmallSideAndExplainsBadRequests) {
  for (int k = 0; cairn_gallery_name(k); k++) EXPECT_GE(load("gallery:"s + cairn_gallery_name(k) + ":1")->rows, 1);
  EXPECT_EQ(load("gallery:poisson5")->rows, 256 * 256);
  EXPECT_EQ(load("gallery:elasticity:2")->A.block_size, 3);
  EXPECT_EQ(load("gallery:poisson5:10", 4)->local_rows % 4, 0);
  EXPECT_THROW(load("gallery:poisson5:3", 2), std::runtime_error);
  expect_refusal("gallery:poison7:5", "the gallery has poisson5, poisson7,", CAIRN_ERROR_ARGUMENT);
  for (const char *side : {"", "0", "-3", "5x", "99999999999999999999"})
    expect_refusal("gallery:tets:"s + side, "the side must be a whole number", CAIRN_ERROR_ARGUMENT);
  expect_refusal("gallery:particles:100000", "use more ranks", CAIRN_ERROR_LIMIT);
}

} // namespace
