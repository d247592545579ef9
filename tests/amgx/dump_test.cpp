// CAIRN_DUMP under a program that knows only AmgX.
#include <cairn_io.h>

#include <filesystem>

#include "client.h"

namespace {

using AmgxDump = Client;
IN_BOTH_SPACES(AmgxDump);

TEST_P(AmgxDump, ReplaysASolveAfterNewCoefficients) {
  setenv("CAIRN_DUMP", path.c_str(), 1);
  system = System(12, 2).with_external_diagonal();
  upload();
  for (double &value : system.diagonal) value *= 2;
  EXPECT_EQ(AMGX_matrix_replace_coefficients(A, system.rows, system.nnz(), nullptr, system.external()), AMGX_RC_OK);
  solve();
  unsetenv("CAIRN_DUMP");

  cairn_context *context;
  cairn_dump *dump;
  cairn_solver *again;
  cairn_comparison found;
  const cairn_context_options options = {GetParam() == AMGX_mode_hDDI ? CAIRN_DEVICE_CPU : CAIRN_DEVICE_AUTO};
  ASSERT_EQ(cairn_context_create(&context, &options), 0);
  ASSERT_EQ(cairn_dump_open(&dump, context, path.c_str()), 0) << cairn_context_message(context);
  ASSERT_EQ(cairn_create_in(&again, context, nullptr), 0);
  EXPECT_EQ(cairn_dump_configure(dump, again), 0);
  EXPECT_EQ(cairn_dump_replay(dump, again, true, &found), 0) << cairn_message(again);
  EXPECT_EQ(cairn_get_result(again)->iterations, iterations());
  EXPECT_EQ(found.first_different_level, -1);
  EXPECT_EQ(found.first_different_iteration, -1);
  EXPECT_NE(contents(std::string(dump->path) + "/ranks.jsonl").find("\"as_given\":true"), std::string::npos);
  cairn_destroy(again);
  cairn_dump_close(dump);
  cairn_context_release(context);
  std::filesystem::remove_all(path);
}

} // namespace
