// The hierarchy depends on the numbering of the rows, and on nothing else.
#include "tests/support.h"

namespace {

using namespace support;

uint64_t checksum(cairn_context *context, const std::string &problem, const std::string &config) {
  System system = load(context, "gallery:" + problem);
  if (!system) return 0;
  Session s(config, context);
  EXPECT_EQ(cairn_set_a(s, &system->A), 0) << s.message();
  uint64_t sum = s.checksum();
  EXPECT_GE(s.level_rows().size(), 2u);
  return sum;
}

class PartitionGallery : public testing::TestWithParam<std::string> {
 protected:
  static constexpr const char *CONFIGS[] = {
      "max_coarse_rows=30", "max_coarse_rows=30, aggressive_levels=1, blocks=SEPARATE",
      "max_coarse_rows=30, aggressive_levels=1", "max_coarse_rows=30, algorithm=CLASSICAL, scaling=DIAGONAL_SYMMETRIC",
      "max_coarse_rows=30, algorithm=SMOOTHED_AGGREGATION"};
  static bool on_gpu() {
    cairn_context_info info;
    cairn_context_describe(alone(), &info);
    return info.device == CAIRN_DEVICE_GPU;
  }
};

TEST_P(PartitionGallery, RanksDoNotMatter) {
  for (const char *config : CONFIGS)
    EXPECT_EQ(checksum(world(), GetParam(), config), checksum(alone(), GetParam(), config)) << config;
}

TEST_P(PartitionGallery, ThreadsDoNotMatter) {
  if (on_gpu()) GTEST_SKIP() << "the GPU does not use the threads";
  if (ranks() > 1) GTEST_SKIP() << "the ranks' threads would fight for the cores";
  Context one = new_context({.threads = 1}), two = new_context({.threads = 2}), five = new_context({.threads = 5});
  for (const char *config : CONFIGS) {
    uint64_t serial = checksum(one.get(), GetParam(), config);
    EXPECT_EQ(checksum(two.get(), GetParam(), config), serial) << config;
    EXPECT_EQ(checksum(five.get(), GetParam(), config), serial) << config;
  }
}

TEST_P(PartitionGallery, TheDeviceDoesNotMatter) {
  if (!on_gpu()) GTEST_SKIP() << "this run is on the CPU";
  const char *variable = getenv("CAIRN_DEVICE");
  const std::string saved = variable ? variable : "auto";
  unsetenv("CAIRN_DEVICE");
  Context cpu = new_context({.device = CAIRN_DEVICE_CPU, .threads = 1});
  setenv("CAIRN_DEVICE", saved.c_str(), 1);
  for (const char *more : CONFIGS) {
    std::string config = "solver=FGMRES, preconditioner=AMG, selector=PMIS, interpolator=D2, " + std::string(more);
    EXPECT_EQ(checksum(world(), GetParam(), config), checksum(cpu.get(), GetParam(), config)) << config;
  }
}

INSTANTIATE_TEST_SUITE_P(, PartitionGallery,
                         testing::Values("poisson7:24", "tets:16", "particles:8", "convdiff:20", "elasticity:6"),
                         [](const auto &info) { return info.param.substr(0, info.param.find(':')); });

TEST(Partition, TheSplitDoesNotMatter) {
  Sparse A = laplacian(3, 14);
  Reals b = random_reals(A.size());
  for (const char *config :
       {"", "interpolator=MULTIPASS", "aggressive_levels=2, max_coarse_rows=4", "interp_max_elements=0"}) {
    SCOPED_TRACE(config);
    Session lone(config, alone());
    lone.set(A, {0, int64_t(A.size())});
    Reals x(A.size());
    EXPECT_EQ(cairn_solve(lone, b.data(), x.data()), 0);
    for (Split split : {UNEVEN, GAPPED}) {
      Session s(A, config, split);
      EXPECT_NEAR(s.expect_solves(A, b), lone.result().iterations, 1);
      EXPECT_EQ(s.checksum(), lone.checksum());
      EXPECT_EQ(s.level_rows(), lone.level_rows());
    }
  }
}

TEST(Partition, TheChecksumSeesOneChangedBit) {
  Sparse A = laplacian(2, 16), B = A;
  B[200][0].second = std::nextafter(B[200][0].second, 0);
  EXPECT_NE(Session(A).checksum(), Session(B).checksum());
}

TEST(Partition, RanksMayBeEmpty) {
  Sparse A = laplacian(2, 16), tiny = {{{0, 2}, {1, -1}}, {{0, -1}, {1, 2}, {2, -1}}, {{1, -1}, {2, 2}}};
  Session s;
  s.set(A, my_rank() == ranks() - 1 ? Range{ranks() > 2 ? 200 : 0, 256} : Range{0, my_rank() == 1 ? 200 : 0});
  s.expect_solves(A, Reals(256, 1));
  Session(tiny, "", EVEN).expect_solves(tiny, Reals(3, 1));
}

} // namespace
