// The distributed matrix and its products, against plain loops.
#include <algorithm>
#include <functional>
#include <map>
#include <random>

#include "tests/support.h"

// Last, because the macro `fail` would break the standard streams.
#include "core/blocks.h"
#include "core/operator.h"

namespace {

using namespace support;
using Matrix = std::unique_ptr<Mat, decltype(&mat_release)>;

Matrix held(Mat *A) { return {A, mat_release}; }

// In column order, with repeats added up in the order given.
Row tidy(const Row &row) {
  std::map<int64_t, double> sums;
  for (auto [j, value] : row) sums[j] += value;
  return {sums.begin(), sums.end()};
}

// Unsorted rows of up to `longest` entries, with repeats. The values are eighths, so their sums are exact in any order.
Sparse random_sparse(int rows, int columns, int longest, unsigned seed) {
  std::mt19937 random(seed);
  Sparse A(rows);
  for (Row &row : A)
    for (auto k = random() % (longest + 1); k; k--) row.emplace_back(random() % columns, double(1 + random() % 99) / 8);
  return A;
}

Sparse tidy(Sparse A) {
  for (Row &row : A) row = tidy(row);
  return A;
}

// Tidy, with values of both signs that use every bit.
Sparse rough(Sparse A) {
  std::mt19937 random(7);
  A = tidy(A);
  for (Row &row : A)
    for (auto &entry : row) entry.second = std::uniform_real_distribution<>(-1, 1)(random);
  return A;
}

Sparse transposed(const Sparse &A, int columns) {
  Sparse T(columns);
  for (size_t i = 0; i < A.size(); i++)
    for (auto [j, value] : A[i]) T[j].emplace_back(i, value);
  return T;
}

// Each test runs as one call into the library, and must leave no error and no memory behind.
class Core : public testing::TestWithParam<Split> {
 protected:
  void SetUp() override { context_enter(c); }
  void TearDown() override {
    EXPECT_EQ(context_leave(c), 0) << c->error.text;
    EXPECT_EQ(c->allocation_count, allocations);
  }

  Range mine(size_t rows) const { return share(int64_t(rows), GetParam()); }

  template <class T>
  std::vector<T> read(const T *from, size_t count) {
    std::vector<T> items(count);
    mem_read(c, items.data(), from, sizeof(T) * count);
    return items;
  }
  template <class T>
  void write(void *to, const std::vector<T> &items) {
    mem_copy(c, to, items.data(), sizeof(T) * items.size());
  }

  Matrix import(const Sparse &A) {
    Arrays arrays(A, mine(A.size()));
    cairn_csr csr = arrays.csr();
    return held(mat_import(c, &csr));
  }

  // From tidy rows, in any shape. A block holds its entry's value plus 10 times its row plus its column.
  Matrix upload(const Sparse &A, int columns, Shape block = {1, 1}) {
    Arrays arrays(A, mine(A.size()));
    Space *row_space = space_create(c, mine(A.size()).size()), *column_space = space_create(c, mine(columns).size());
    std::vector<Global> used(arrays.columns.begin(), arrays.columns.end());
    Halo *halo = halo_create(column_space, used.data(), Offset(used.size()));
    halo_connect(c, halo, HALO_ITEM_BYTES);
    Matrix M = held(mat_create(row_space, halo, block, Offset(used.size())));
    std::vector<Span> spans;
    Reals values;
    M->entries = Offset(used.size()), M->longest = 0;
    for (Index i = 0; i < M->rows; i++) {
      spans.push_back(span_of(arrays.offsets[i], arrays.offsets[i + 1] - arrays.offsets[i]));
      M->longest = std::max(M->longest, length_of(spans.back()));
    }
    for (Index &j : arrays.columns) j = to_local(halo->host_numbering, j);
    for (double value : arrays.values)
      for (int r = 0; r < block.rows; r++)
        for (int k = 0; k < block.cols; k++) values.push_back(value + (10 * r + k));
    write(M->csr.row, spans), write(M->csr.col, arrays.columns), write(M->csr.val, values);
    halo_release(halo), space_release(column_space), space_release(row_space);
    return M;
  }

  // This rank's rows, ghost rows included, with global columns and one value of each block.
  Sparse download(const Matrix &A, int in_block = 0) {
    if (!A) return {};
    auto columns = read(A->csr.col, A->extent);
    Reals values = read(A->csr.val, A->extent * block_size(A.get()));
    Sparse rows;
    for (Span span : read(A->csr.row - A->rows_below, A->rows_below + A->rows + A->rows_above)) {
      Row &row = rows.emplace_back();
      for (Offset p = start_of(span); p < start_of(span) + length_of(span); p++)
        row.emplace_back(to_global(A->halo->host_numbering, columns[p]), values[p * block_size(A.get()) + in_block]);
    }
    return rows;
  }

  static testing::AssertionResult same(const Sparse &found, const Sparse &wanted, double tolerance = 0) {
    if (found.size() != wanted.size())
      return testing::AssertionFailure() << found.size() << " rows, not " << wanted.size();
    auto close = [=](auto a, auto b) { return a.first == b.first && std::abs(a.second - b.second) <= tolerance; };
    for (size_t i = 0; i < found.size(); i++)
      if (!std::equal(found[i].begin(), found[i].end(), wanted[i].begin(), wanted[i].end(), close))
        return testing::AssertionFailure() << "local row " << i << " is " << testing::PrintToString(found[i])
                                           << ", not " << testing::PrintToString(wanted[i]);
    return testing::AssertionSuccess();
  }

  void check_product(const Sparse &A, const Sparse &B, int columns);

  Ctx *c = world();
  size_t allocations = c->allocation_count;
};

INSTANTIATE_TEST_SUITE_P(, Core, testing::Values(UNEVEN, GAPPED),
                         [](const auto &info) { return info.param == UNEVEN ? "uneven" : "gapped"; });

TEST_P(Core, ImportSortsRowsAndAddsRepeats) {
  Sparse A = random_sparse(500, 500, 40, 1);
  A[3] = random_sparse(1, 500, 9000, 2)[0], A[499] = random_sparse(1, 500, 300, 3)[0];
  EXPECT_TRUE(same(download(import(A)), mine(500).of(tidy(A))));
}

TEST_P(Core, ImportTakesEveryWidthAndBase) {
  Sparse A = random_sparse(200, 200, 9, 2);
  for (int form = 0; form < 16; form++) {
    Arrays arrays(A, mine(200));
    cairn_csr csr = arrays.csr();
    csr.base = form & 1;
    for (auto *indices : {&arrays.offsets, &arrays.columns})
      for (int32_t &index : *indices) index += csr.base;
    std::vector<int64_t> offsets(arrays.offsets.begin(), arrays.offsets.end());
    std::vector<int64_t> columns(arrays.columns.begin(), arrays.columns.end());
    std::vector<float> values(arrays.values.begin(), arrays.values.end());
    if (form & 2) csr.offsets = nullptr, csr.offsets64 = offsets.data();
    if (form & 4) csr.columns = nullptr, csr.columns64 = columns.data();
    if (form & 8) csr.values = nullptr, csr.values32 = values.data();
    EXPECT_TRUE(same(download(held(mat_import(c, &csr))), mine(200).of(tidy(A)))) << "form " << form;
  }
}

TEST_P(Core, ImportKeepsBlocksThatSpreadIntoScalarRows) {
  Sparse A = random_sparse(60, 60, 8, 3);
  for (int size : {2, 3}) {
    Arrays arrays(A, mine(60));
    Reals values;
    Sparse wanted;
    for (const Row &row : mine(60).of(A)) {
      Sparse scalar(size);
      for (auto [j, value] : row)
        for (int e = 0; e < size * size; e++)
          scalar[e / size].emplace_back(j * size + e % size, values.emplace_back(value + e));
      wanted.insert(wanted.end(), scalar.begin(), scalar.end());
    }
    cairn_csr csr = arrays.csr();
    csr.values = values.data(), csr.block_size = size;
    auto blocks = held(mat_import(c, &csr));
    EXPECT_EQ(blocks->block.rows, size);
    EXPECT_TRUE(same(download(held(mat_unblocked(c, blocks.get()))), tidy(wanted))) << "size " << size;
  }
}

TEST_P(Core, ImportRenumbersByAPartitionVector) {
  const int n = 300;
  Sparse A = random_sparse(n, n, 9, 4), given;
  std::mt19937 random(5);
  std::vector<int32_t> owners(n), renumbered(n);
  for (int32_t &owner : owners) owner = int(random() % ranks()) & (GetParam() == GAPPED ? ~1 : ~0);
  for (int r = 0, next = 0; r < ranks(); r++)
    for (int i = 0; i < n; i++) {
      if (owners[i] == r) renumbered[i] = next++;
      if (owners[i] == r && r == my_rank()) given.push_back(A[i]);
    }
  Arrays arrays(given, {0, int64_t(given.size())});
  cairn_csr csr = arrays.csr();
  csr.partition = owners.data();
  for (Row &row : given)
    for (auto &entry : row) entry.first = renumbered[entry.first];
  EXPECT_TRUE(same(download(held(mat_import(c, &csr))), tidy(given)));
}

TEST_P(Core, ImportFindsTheFacts) {
  Sparse A = laplacian(2, 12, 0, true);
  Matrix M = import(A);
  ASSERT_TRUE(M); // the same on all ranks
  EXPECT_TRUE(M->symmetric && M->facts.zero_row_sums && !M->facts.both_signs);
  EXPECT_EQ(M->facts.entries, 5 * 144 - 4 * 12);
  EXPECT_EQ(M->facts.longest_row, 5);
  EXPECT_EQ(M->facts.zero_diagonal_row, -1);
  A[143] = {{0, 1}, {143, -2}}, A[100] = {{99, 1}};
  M = import(A);
  ASSERT_TRUE(M);
  EXPECT_TRUE(!M->symmetric && !M->facts.zero_row_sums && M->facts.both_signs);
  EXPECT_EQ(M->facts.zero_diagonal_row, 100);
}

TEST_P(Core, Transpose) {
  for (auto [rows, columns] : {std::pair{400, 150}, {150, 400}, {6000, 2}, {1, 50}}) {
    Sparse A = rough(random_sparse(rows, columns, 12, 6));
    Matrix M = upload(A, columns);
    EXPECT_TRUE(same(download(held(mat_transpose(c, M.get()))), mine(columns).of(transposed(A, columns)))) << rows;
  }
}

TEST_P(Core, TransposeTurnsRectangularBlocks) {
  Sparse A = tidy(random_sparse(90, 70, 8, 7));
  Matrix M = upload(A, 70, {2, 3}), T = held(mat_transpose(c, M.get()));
  ASSERT_TRUE(T);
  EXPECT_EQ(std::pair(T->block.rows, T->block.cols), std::pair(3, 2));
  for (int e = 0; e < 6; e++) {
    Sparse wanted = mine(70).of(transposed(A, 70));
    for (Row &row : wanted)
      for (auto &entry : row) entry.second += 10 * (e % 2) + (e >> 1);
    EXPECT_TRUE(same(download(T, e), wanted)) << "value " << e;
  }
}

TEST_P(Core, FetchRowsBringsTheGhostsInOrder) {
  Sparse A = tidy(random_sparse(80, 300, 4, 8)), B = rough(random_sparse(300, 500, 10, 9)), wanted;
  std::vector<bool> needed(300);
  for (const Row &row : mine(80).of(A))
    for (auto entry : row) needed[entry.first] = true;
  for (int i = 0; i < 300; i++)
    if (needed[i] || (i >= mine(300).first && i < mine(300).end)) wanted.push_back(B[i]);
  Matrix left = upload(A, 300), right = upload(B, 500);
  EXPECT_TRUE(same(download(held(mat_fetch_rows(c, right.get(), left->halo))), wanted));
}

TEST_P(Core, RedistributeKeepsTheMatrix) {
  Sparse A = rough(random_sparse(400, 400, 10, 10));
  Matrix M = upload(A, 400);
  for (Space *to : {space_create(c, share(400, EVEN).size()), space_merge(M->space, 1), space_merge(M->space, 2)}) {
    Matrix moved = held(mat_redistribute(c, M.get(), to));
    EXPECT_TRUE(same(download(moved), Range{to->first, to->first + to->n}.of(A)));
    if (moved) {
      EXPECT_EQ(mat_checksum(moved.get()), mat_checksum(M.get()));
    }
    space_release(to);
  }
}

// Cairn's own product adds in the order of the plain loop, and so matches it in every bit.
void Core::check_product(const Sparse &A, const Sparse &B, int columns) {
  Sparse wanted;
  for (const Row &row : mine(A.size()).of(A)) {
    Row terms;
    for (auto [k, a] : row)
      for (auto [j, b] : B[k]) terms.emplace_back(j, a * b);
    wanted.push_back(tidy(terms));
  }
  Matrix left = upload(A, int(B.size())), right = upload(B, columns);
  Sparse own = download(held(mat_multiply(c, left.get(), right.get(), true)));
  EXPECT_TRUE(same(own, wanted));
  EXPECT_TRUE(same(tidy(download(held(mat_multiply(c, left.get(), right.get(), false)))), wanted)) << "unfinished";
  c->engine = ENGINE_CUSPARSE;
  EXPECT_TRUE(same(own, download(held(mat_multiply(c, left.get(), right.get(), true))), 1e-11)) << "by cuSPARSE";
  c->engine = ENGINE_CAIRN;
}

TEST_P(Core, MultiplyRowsOfEveryWidth) {
  for (auto [left, right] : {std::pair{0, 3}, {3, 0}, {3, 2}, {8, 4}, {30, 8}, {70, 16}, {8, 90}, {50, 50}}) {
    SCOPED_TRACE(std::to_string(left) + " by " + std::to_string(right));
    check_product(rough(random_sparse(130, 260, left, 11)), rough(random_sparse(260, 900, right, 12)), 900);
  }
}

// A sample of the rows sizes the product, and misses the few long ones.
TEST_P(Core, MultiplyManyRowsAndAFewLongOnes) {
  const int n = 5000 * ranks(), inner = 8000, columns = 20000;
  Sparse A = random_sparse(n, inner - 1, 6, 13), B = random_sparse(inner, columns, 6, 14);
  for (int j = 0; j < 6000; j++)
    A[1].emplace_back(j, 1), A[n - 2].emplace_back(j + 1000, 1), B.back().emplace_back(3 * j, 1);
  A[n / 2 + 1].emplace_back(inner - 1, 1);
  check_product(rough(A), rough(B), columns);
}

// These are large enough on each rank for a GPU to pack them.
class CoreOperator : public Core {
 protected:
  Vec vector_of(const Reals &values, Precision precision) {
    Vec v = vec_create(c, Index(values.size()), precision);
    if (precision == DOUBLE)
      write(v.data, values);
    else
      write(v.data, std::vector<float>(values.begin(), values.end()));
    return v;
  }

  Reals values_of(const Vec &v) {
    if (v.precision == DOUBLE) return read(static_cast<double *>(v.data), v.rows);
    auto narrow = read(static_cast<float *>(v.data), v.rows);
    return {narrow.begin(), narrow.end()};
  }

  static constexpr int64_t ROWS = 72003; // on each rank

  // A matrix with random values in the columns that `pattern` lists for a row.
  void check(bool square, const std::function<std::vector<int64_t>(int64_t)> &pattern) {
    A.assign(ROWS * ranks(), {});
    const auto n = int64_t(A.size()), columns = square ? n : n + ranks();
    for (int64_t i = mine(n).first; i < mine(n).end; i++) {
      for (int64_t j : pattern(i))
        if (j >= 0 && j < columns) A[i].emplace_back(j, std::uniform_real_distribution<>(-1, 1)(random));
      A[i] = tidy(A[i]);
    }
    x = random_reals(columns, 2);
    Matrix M = square ? import(A) : upload(A, int(columns));
    ASSERT_TRUE(M); // the same on all ranks
    // Entries are never wider than the vectors.
    for (Precision entries : {DOUBLE, SINGLE, HALF}) check_operator(M.get(), square, entries, DOUBLE);
    for (Precision entries : {SINGLE, HALF}) check_operator(M.get(), square, entries, SINGLE);
    c->engine = ENGINE_CUSPARSE;
    check_operator(M.get(), square, DOUBLE, DOUBLE);
    c->engine = ENGINE_CAIRN;
  }

  void check_operator(Mat *M, bool square, Precision entries, Precision vectors) {
    SCOPED_TRACE(testing::Message() << "entries " << entries << ", vectors " << vectors << ", engine " << c->engine);
    const double vector_error = vectors == SINGLE ? 1e-5 : 1e-13;
    const double error = entries == HALF ? 4e-3 : entries == SINGLE ? 1e-5 : vector_error;
    const Range rows = mine(A.size());
    const Reals b = random_reals(rows.size(), 3), w = random_reals(rows.size(), 4), old = random_reals(rows.size(), 5);
    HELD_VEC Vec vx = vector_of(mine(x.size()).of(x), vectors), vb = vector_of(b, vectors), vw = vector_of(w, vectors),
                 plain = vector_of(Reals(rows.size(), NAN), vectors), fused = vector_of(old, vectors),
                 swept = vector_of(old, vectors), scalars = vector_of({NAN, NAN}, DOUBLE);
    auto *sums = static_cast<double *>(scalars.data);
    const double keep = square ? 1.25 : 0;
    Operator *op = op_create(c, M, square);
    if (entries == HALF && vectors == SINGLE) op_prepare(op, SINGLE, SINGLE); // the halves then come from these
    op_prepare(op, entries, vectors);
    EXPECT_TRUE(op->slice_count > 0 || c->engine == ENGINE_CUSPARSE) << "it was not packed";
    op_multiply(op, entries, &vx, &plain, {{&vw, 0.5, &swept}, sums, sums + 1, &vb});
    Product product = {entries, &vx, &vb, &vw, &fused, 0.75, keep, -0.5};
    op_apply(op, &product);
    op_free(op);

    const Reals y = values_of(plain), z = values_of(fused), first_sweep = values_of(swept), totals = values_of(scalars);
    double yy = 0, yb = 0;
    for (int64_t i = 0, wrong = 0; i < rows.size() && wrong < 3; i++) {
      double ax = 0, size = 0, own = square ? x[rows.first + i] : 0;
      for (auto [j, a] : A[rows.first + i]) ax += a * x[j], size += std::abs(a) * (std::abs(x[j]) + std::abs(own));
      double step = 0.75 * w[i] * (b[i] - ax) + keep * own - 0.5 * old[i], slack = error * size + vector_error;
      bool right = std::abs(y[i] - ax) <= slack && std::abs(z[i] - step) <= slack &&
                   std::abs(first_sweep[i] - 0.5 * w[i] * y[i]) <= vector_error * std::abs(y[i]);
      EXPECT_TRUE(right) << "row " << i << ": " << y[i] << " for " << ax << ", " << z[i] << " for " << step;
      wrong += !right, yy += y[i] * y[i], yb += y[i] * b[i];
    }
    Reals parts = gather({yy, yb});
    for (size_t k = 2; k < parts.size(); k++) parts[k % 2] += parts[k];
    EXPECT_NEAR(totals[0], parts[0], 10 * vector_error * parts[0]);
    EXPECT_NEAR(totals[1], parts[1], 10 * vector_error * parts[0]);
  }

  std::vector<int64_t> scattered(int64_t i, int64_t first, int64_t span, int count) {
    std::vector<int64_t> columns{i};
    while (count--) columns.push_back(first + int64_t(random() % span));
    return columns;
  }

  Sparse A;
  Reals x;
  std::mt19937 random{15};
};

INSTANTIATE_TEST_SUITE_P(, CoreOperator, testing::Values(EVEN), [](const auto &) { return "even"; });

TEST_P(CoreOperator, Stencil) {
  for (bool square : {true, false})
    check(square, [](int64_t i) {
      std::vector<int64_t> columns;
      for (int k = 0; k < 9; k++)
        if (int64_t across = i % 300 + k % 3 - 1; across >= 0 && across < 300)
          columns.push_back(i + k % 3 + k / 3 * 300 - 301);
      return columns;
    });
}

// Near the diagonal in some stretches and anywhere on the rank in others, with a few ghosts and missing diagonals.
TEST_P(CoreOperator, Scattered) {
  for (bool square : {true, false})
    check(square, [&](int64_t i) {
      int count = 4 + int(random() % 8);
      if (i % 97 == 0) return scattered(-1, 0, ROWS * ranks(), i % 2 ? count : 0);
      return i / 5000 % 2 ? scattered(i, i - 3000, 6000, count) : scattered(i, i / ROWS * ROWS, ROWS, count);
    });
}

TEST_P(CoreOperator, Hubs) {
  for (bool square : {true, false})
    check(square, [&](int64_t i) {
      if (i % 19999 == 7) return scattered(i, 0, ROWS * ranks(), 9000);
      return scattered(i, i - 500, 1000, i % 211 == 0 ? 200 : i % 101 == 0 ? 30 : 7);
    });
}

} // namespace
