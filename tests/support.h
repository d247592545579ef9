// What the suites share. Every rank builds the whole of a test problem, and gives the library its own rows.
#pragma once

#if CAIRN_MPI
#include <mpi.h>
#endif
#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "cairn_io.h"

namespace support {

using Reals = std::vector<double>;
using Row = std::vector<std::pair<int64_t, double>>;
using Sparse = std::vector<Row>;
using Context = std::unique_ptr<cairn_context, decltype(&cairn_context_release)>;
using System = std::unique_ptr<cairn_system, decltype(&cairn_system_free)>;

std::filesystem::path shared_folder();
int my_rank();
int ranks();

// Collective. On all ranks.
Context new_context(cairn_context_options options = {});
// Made once each, since a GPU context is slow to start: on all ranks, and on this process alone.
cairn_context *world();
cairn_context *alone();
void release_contexts();

// Collective. The ranks' parts, joined in rank order.
Reals gather(const Reals &part);
// Collective.
bool same_on_all_ranks(double value);
bool contains(const std::string &text, const std::string &part);

struct Range {
  int64_t first, end;
  int64_t size() const { return end - first; }
  template <class T>
  std::vector<T> of(const std::vector<T> &whole) const {
    return {whole.begin() + first, whole.begin() + end};
  }
};
// In UNEVEN each rank has more than the one before. GAPPED is like it, but every third rank, from 1 on, has nothing.
enum Split { EVEN, UNEVEN, GAPPED };
Range share(int64_t rows, Split split = UNEVEN);

struct Arrays {
  Arrays(const Sparse &A, Range mine);
  cairn_csr csr() const;
  std::vector<int32_t> offsets{0}, columns;
  Reals values;
};

// 5 or 7 points, plus `shift` on the diagonal. With Neumann boundaries the rows sum to that.
Sparse laplacian(int dimensions, int side, double shift = 0, bool neumann = false);
Reals random_reals(size_t count, unsigned seed = 1);
Reals multiply(const Sparse &A, const Reals &x);
Reals residual(const Sparse &A, const Reals &b, const Reals &x);
double norm2(const Reals &v);

// Collective. A failure to load is a test failure, and gives an empty pointer.
System load(cairn_context *context, const std::string &source, int unknowns_per_node = 0);

// A solver with its printed text. A failure to make it, or to give it its matrix, is a test failure.
class Session {
 public:
  explicit Session(const std::string &config = "", cairn_context *context = world());
  Session(const Sparse &A, const std::string &config = "", Split split = UNEVEN);
  Session(const Session &) = delete;
  ~Session() { cairn_destroy(solver); }
  operator cairn_solver *() const { return solver; }

  void set(const Sparse &A, Range rows);
  // With a declared block size, and whole nodes on each rank.
  void set_nodes(const Sparse &A, int unknowns_per_node, Split split = UNEVEN);
  // These take and give whole vectors. Without a guess the solve starts from zero.
  int solve(const Reals &b, const Reals &guess = {});
  // Expects success, and that the test's own residual meets the tolerance. Returns the iterations.
  int expect_solves(const Sparse &A, const Reals &b, double tolerance = 1e-8);

  const cairn_result &result() const { return *cairn_get_result(solver); }
  std::string message() const { return cairn_message(solver); }
  std::vector<int64_t> level_rows() const;
  uint64_t checksum();

  Range mine{};
  Reals x;
  std::string printed;

 private:
  cairn_solver *solver = nullptr;
};

} // namespace support
