#include "tests/support.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace support {

static Context world_context{nullptr, cairn_context_release}, lone_context{nullptr, cairn_context_release};

std::filesystem::path shared_folder() {
  const char *folder = getenv("CAIRN_SHARED_DIR");
  return folder ? folder : CAIRN_SHARED_DIR;
}

int my_rank() {
  int rank = 0;
#if CAIRN_MPI
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
  return rank;
}

int ranks() {
  int size = 1;
#if CAIRN_MPI
  MPI_Comm_size(MPI_COMM_WORLD, &size);
#endif
  return size;
}

Context new_context(cairn_context_options options) {
  cairn_context *context;
#if CAIRN_MPI
  int code = cairn_context_create_mpi(&context, MPI_COMM_WORLD, &options);
#else
  int code = cairn_context_create(&context, &options);
#endif
  EXPECT_EQ(code, 0) << cairn_context_message(context);
  return {context, cairn_context_release};
}

cairn_context *world() {
  if (!world_context) world_context = new_context();
  return world_context.get();
}

cairn_context *alone() {
  if (!lone_context) {
    cairn_context *context;
    cairn_context_create(&context, nullptr);
    lone_context.reset(context);
  }
  return lone_context.get();
}

void release_contexts() { world_context.reset(), lone_context.reset(); }

Reals gather(const Reals &part) {
#if CAIRN_MPI
  int count = int(part.size());
  std::vector<int> counts(ranks()), starts(ranks() + 1);
  MPI_Allgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
  Reals whole(starts.back());
  MPI_Allgatherv(part.data(), count, MPI_DOUBLE, whole.data(), counts.data(), starts.data(), MPI_DOUBLE,
                 MPI_COMM_WORLD);
  return whole;
#else
  return part;
#endif
}

bool same_on_all_ranks(double value) { return gather({value}) == Reals(ranks(), value); }
bool contains(const std::string &text, const std::string &part) { return text.find(part) != std::string::npos; }

Range share(int64_t rows, Split split) {
  std::vector<int64_t> sums{0};
  for (int r = 0; r < ranks(); r++)
    sums.push_back(sums.back() + (split == EVEN ? 1 : split == GAPPED && r % 3 == 1 ? 0 : r + 1));
  return {rows * sums[my_rank()] / sums.back(), rows * sums[my_rank() + 1] / sums.back()};
}

Arrays::Arrays(const Sparse &A, Range mine) {
  for (int64_t i = mine.first; i < mine.end; i++) {
    for (auto [j, value] : A[i]) columns.push_back(int32_t(j)), values.push_back(value);
    offsets.push_back(int32_t(columns.size()));
  }
}

cairn_csr Arrays::csr() const {
  cairn_csr A{};
  A.rows = int64_t(offsets.size()) - 1;
  if (A.rows) A.offsets = offsets.data(), A.columns = columns.data(), A.values = values.data();
  return A;
}

Sparse laplacian(int dimensions, int side, double shift, bool neumann) {
  Sparse A(size_t(side) * side * (dimensions == 3 ? side : 1));
  const auto n = int64_t(A.size());
  for (int64_t i = 0; i < n; i++) {
    for (int64_t step = 1; step < n; step *= side) {
      if (i / step % side > 0) A[i].emplace_back(i - step, -1);
      if (i / step % side < side - 1) A[i].emplace_back(i + step, -1);
    }
    A[i].emplace_back(i, shift + (neumann ? int(A[i].size()) : 2 * dimensions));
    std::sort(A[i].begin(), A[i].end());
  }
  return A;
}

Reals random_reals(size_t count, unsigned seed) {
  std::mt19937 random(seed);
  Reals values(count);
  for (double &value : values) value = std::uniform_real_distribution<>(-1, 1)(random);
  return values;
}

Reals multiply(const Sparse &A, const Reals &x) {
  Reals y(A.size());
  for (size_t i = 0; i < A.size(); i++)
    for (auto [j, value] : A[i]) y[i] += value * x[j];
  return y;
}

Reals residual(const Sparse &A, const Reals &b, const Reals &x) {
  Reals r = multiply(A, x);
  for (size_t i = 0; i < r.size(); i++) r[i] = b[i] - r[i];
  return r;
}

double norm2(const Reals &v) { return std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.)); }

System load(cairn_context *context, const std::string &source, int unknowns_per_node) {
  cairn_system *system;
  cairn_system_options options{unknowns_per_node};
  EXPECT_EQ(cairn_system_load(&system, context, source.c_str(), &options), 0) << cairn_context_message(context);
  return {system, cairn_system_free};
}

Session::Session(const std::string &config, cairn_context *context) {
  EXPECT_EQ(cairn_create_in(&solver, context, config.c_str()), 0) << message();
  cairn_set_printer(
      solver, [](void *to, const char *text) { *static_cast<std::string *>(to) += text; }, &printed);
}

Session::Session(const Sparse &A, const std::string &config, Split split) : Session(config) {
  set(A, share(int64_t(A.size()), split));
}

void Session::set(const Sparse &A, Range rows) {
  Arrays arrays(A, mine = rows);
  cairn_csr csr = arrays.csr();
  EXPECT_EQ(cairn_set_a(solver, &csr), 0) << message();
}

void Session::set_nodes(const Sparse &A, int unknowns_per_node, Split split) {
  const Range nodes = share(static_cast<int64_t>(A.size()) / unknowns_per_node, split);
  mine = {nodes.first * unknowns_per_node, nodes.end * unknowns_per_node};
  Arrays arrays(A, mine);
  cairn_csr csr = arrays.csr();
  csr.unknowns_per_node = unknowns_per_node;
  EXPECT_EQ(cairn_set_a(solver, &csr), 0) << message();
}

int Session::solve(const Reals &b, const Reals &guess) {
  Reals my_b = mine.of(b), my_x = guess.empty() ? Reals(mine.size(), NAN) : mine.of(guess);
  int code = (guess.empty() ? cairn_solve_from_zero : cairn_solve)(solver, my_b.data(), my_x.data());
  x = gather(my_x);
  EXPECT_TRUE(same_on_all_ranks(code));
  EXPECT_TRUE(same_on_all_ranks(result().iterations));
  return code;
}

int Session::expect_solves(const Sparse &A, const Reals &b, double tolerance) {
  EXPECT_EQ(solve(b), 0) << message();
  EXPECT_STREQ(cairn_status_name(result().status), "converged");
  EXPECT_LE(norm2(residual(A, b, x)), 1.001 * tolerance * norm2(b));
  return result().iterations;
}

std::vector<int64_t> Session::level_rows() const {
  int count;
  const cairn_level *levels = cairn_get_levels(solver, &count);
  std::vector<int64_t> rows(count);
  for (int k = 0; k < count; k++) rows[k] = levels[k].rows;
  return rows;
}

uint64_t Session::checksum() {
  uint64_t sum = 0;
  EXPECT_EQ(cairn_setup(solver), 0) << message();
  EXPECT_EQ(cairn_hierarchy_checksum(solver, &sum), 0) << message();
  return sum;
}

} // namespace support
