// What concerns the whole process.
#include <csignal>

#include "client.h"

namespace {

TEST(AmgxLibrary, HasAmgxsModes) {
  static_assert(AMGX_mode_hDDI == 8192 && AMGX_mode_dDFI == 8449 && AMGX_mode_hFFI == 8464 && AMGX_mode_hZZI == 9008 &&
                AMGX_mode_hZCI == 9264 && AMGX_mode_hCCI == 9280 && AMGX_mode_hIDI == 8224 && AMGX_mode_hIFI == 8480);
  static_assert(AMGX_ASSEMBLE_MODE(AMGX_device, AMGX_vecDouble, AMGX_matFloat, AMGX_indInt) == AMGX_mode_dDFI);
  static_assert(AMGX_GET_MODE_VAL(AMGX_MatPrecision, AMGX_mode_dDFI) == AMGX_matFloat);
  static_assert(AMGX_SET_MODE_VAL(AMGX_VecPrecision, AMGX_mode_dDFI, AMGX_vecFloat) == AMGX_mode_dFFI);
}

TEST(AmgxLibrary, DescribesItself) {
  int major, minor;
  char *version, *date, *time, text[8];
  OK(AMGX_get_api_version(&major, &minor));
  EXPECT_EQ(std::pair(major, minor), std::pair(1, 0));
  OK(AMGX_get_build_info_strings(&version, &date, &time));
  EXPECT_STREQ(version, "2.5.0");
  OK(AMGX_get_error_string(AMGX_RC_IO_ERROR, text, sizeof text));
  EXPECT_STREQ(text, "I/O err");
}

TEST(AmgxDeathTest, SafeCallAborts) {
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  EXPECT_EXIT(AMGX_SAFE_CALL(AMGX_solver_destroy(nullptr)), testing::ExitedWithCode(1), "AMGX ERROR: Incorrect param");
}

void fail_with_exception_handling() {
  AMGX_config_handle config;
  AMGX_resources_handle resources;
  AMGX_vector_handle vector;
  AMGX_config_create(&config, "exception_handling=1");
  AMGX_resources_create_simple(&resources, config);
  AMGX_vector_create(&vector, resources, AMGX_mode_dCCI);
}

TEST(AmgxDeathTest, ExceptionHandlingAborts) {
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  EXPECT_EXIT(fail_with_exception_handling(), testing::ExitedWithCode(1), "complex.*AMGX ERROR: Incorrect C API mode");
}

void crash(bool reset) {
  signal(SIGFPE, [](int) { _exit(5); });
  AMGX_install_signal_handler();
  if (reset) AMGX_reset_signal_handler();
  raise(SIGFPE);
}

TEST(AmgxDeathTest, TheSignalHandlerTracesAndPassesOn) {
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  EXPECT_EXIT(crash(false), testing::ExitedWithCode(5), "fatal signal.*libamgxsh");
  EXPECT_EXIT(crash(true), testing::ExitedWithCode(5), "^$");
}

TEST(AmgxLibrary, PinsWithOrWithoutAGpu) {
  Values memory(1000, 1);
  for (double *array : {memory.data(), (double *)nullptr}) {
    OK(AMGX_pin_memory(array, sizeof(double) * memory.size()));
    OK(AMGX_unpin_memory(array));
  }
}

} // namespace
