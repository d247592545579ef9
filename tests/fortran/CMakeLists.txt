add_executable(fortran_tests module_test.f90)
target_link_libraries(fortran_tests PRIVATE Cairn::fortran)

add_backend_tests(fortran COMMAND $<TARGET_FILE:fortran_tests>)
add_backend_tests(fortran.example COMMAND $<TARGET_FILE:fortran_poisson>)
if(TARGET fortran_poisson_mpi)
  add_backend_tests(fortran.example.3_ranks COMMAND ${launcher} 3 $<TARGET_FILE:fortran_poisson_mpi>
    ENVIRONMENT ${crowded})
endif()
