# Programs of their own, which use libamgxsh.so as an AmgX client does. The first never starts MPI.
add_executable(amgx_tests solver_test.cpp matrix_test.cpp files_test.cpp library_test.cpp dump_test.cpp)
target_link_libraries(amgx_tests PRIVATE amgxsh cairn GTest::gtest_main)
add_backend_tests(amgx COMMAND $<TARGET_FILE:amgx_tests>)

if(Cairn_WITH_MPI)
  add_executable(amgx_mpi_tests distributed_test.cpp)
  target_link_libraries(amgx_mpi_tests PRIVATE amgxsh cairn_mpi GTest::gtest)
  add_backend_tests(amgx.3_ranks COMMAND ${launcher} 3 $<TARGET_FILE:amgx_mpi_tests> ENVIRONMENT ${crowded})
endif()
