// cairn_interop.h when memory runs out. The clients in amgx/ test what it computes.
#include "tests/support.h"

#include <functional>
#include <utility>

#include "cairn_interop.h"
#include "core/context.h"

namespace {

using namespace support;

// Fails each allocation of the call in turn, on the last rank.
void expect_survives(cairn_context *c, const std::function<int()> &call) {
  int failures = 0;
  for (int result = 1; result; failures += result != 0) {
    c->allocations_until_failure = my_rank() == ranks() - 1 ? failures + 1 : 0;
    result = call();
    ASSERT_TRUE(!result || result == CAIRN_ERROR_MEMORY) << cairn_context_message(c);
    ASSERT_TRUE(same_on_all_ranks(result));
  }
  c->allocations_until_failure = 0;
  EXPECT_GT(failures, 0);
}

TEST(Interop, AnyAllocationMayFailOnOneRank) {
  const Context context = new_context();
  cairn_context *c = context.get();
  std::vector<int32_t> owners(25);
  for (size_t row = 0; row < owners.size(); row++) owners[row] = int32_t(row % ranks());

  System system(nullptr, cairn_system_free);
  cairn_halo_maps maps = {};
  expect_survives(c, [&] {
    const int64_t countdown = std::exchange(c->allocations_until_failure, 0);
    system = load(c, "gallery:poisson5:5");
    EXPECT_EQ(cairn_system_partition(system.get(), owners.data(), 25), 0);
    c->allocations_until_failure = countdown;
    const int result = cairn_system_compress(system.get());
    return result ? result : cairn_system_localise(system.get(), &maps);
  });

  const cairn_csr &A = system->A;
  const std::vector<int32_t> offsets(A.offsets64, A.offsets64 + A.rows + 1);
  const Reals ones(A.rows, 1), twos(A.rows, 2);
  cairn_parts parts = {};
  parts.rows = A.rows, parts.entries = offsets.back(), parts.block_size = 1, parts.maps = &maps;
  parts.offsets = offsets.data(), parts.columns64 = A.columns64, parts.values = A.values, parts.diagonal = ones.data();
  cairn_assembly *assembly = nullptr;
  cairn_norms norms = {};
  expect_survives(c, [&] { return cairn_assembly_create(&assembly, c, &parts); });
  expect_survives(c, [&] { return cairn_assembly_update(assembly, A.values, twos.data(), 0); });
  expect_survives(
      c, [&] { return cairn_matrix_residual(cairn_assembly_matrix(assembly), twos.data(), ones.data(), 1, &norms); });
  EXPECT_EQ(norms.l1, 20); // what is left is the Laplacian's row sums: 1 for each edge of the boundary
  cairn_assembly_free(assembly);
}

} // namespace
