find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
cmake_path(SET shared_folder NORMALIZE ${PROJECT_SOURCE_DIR}/../shared)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(cairn_tests ${test_sources})
target_link_libraries(cairn_tests PRIVATE cairn_objects GTest::gtest OpenMP::OpenMP_CXX)
target_compile_definitions(cairn_tests PRIVATE CAIRN_SHARED_DIR="${shared_folder}" CAIRN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# The launcher ends with the flag that takes the number of ranks.
set(launcher "")
if(Cairn_WITH_MPI)
  set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_PREFLAGS})
  execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE mpi_brand ERROR_QUIET)
  if(mpi_brand MATCHES "Open ?(MPI|RTE)")
    list(APPEND launcher --oversubscribe)
  endif()
  list(APPEND launcher ${MPIEXEC_NUMPROC_FLAG})
endif()
list(JOIN launcher " " launcher_text)

# Tests start more ranks than a small machine has cores, and often run as root in a container.
set(crowded OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OMPI_MCA_mpi_yield_when_idle=1
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
set(backends cpu)
if(Cairn_WITH_CUDA)
  list(APPEND backends gpu)
endif()
set(gpu_guard ${PROJECT_SOURCE_DIR}/ci/with-gpu)

# Adds cpu.NAME and gpu.NAME.
function(add_backend_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;ENVIRONMENT")
  foreach(backend ${backends})
    add_test(NAME ${backend}.${name} COMMAND ${${backend}_guard} ${test_COMMAND})
    set_tests_properties(${backend}.${name} PROPERTIES
      ENVIRONMENT "CAIRN_DEVICE=${backend};${test_ENVIRONMENT}" LABELS ${backend} SKIP_RETURN_CODE 77 TIMEOUT 900)
  endforeach()
endfunction()

set(suite $<TARGET_FILE:cairn_tests>)
add_backend_tests(library COMMAND ${suite})
add_backend_tests(example COMMAND $<TARGET_FILE:poisson>)
if(Cairn_WITH_MPI)
  add_backend_tests(library.3_ranks COMMAND ${launcher} 3 ${suite} ENVIRONMENT ${crowded})
  add_backend_tests(partition.8_ranks COMMAND ${launcher} 8 ${suite} --gtest_filter=Partition* ENVIRONMENT ${crowded})
  add_backend_tests(example.3_ranks COMMAND ${launcher} 3 $<TARGET_FILE:poisson_mpi> ENVIRONMENT ${crowded})
endif()

add_subdirectory(amgx)
if(Cairn_WITH_FORTRAN)
  add_subdirectory(fortran)
endif()
if(NOT CAIRN_SANITIZE) # Python cannot load a sanitized library
  add_subdirectory(python)
endif()

file(GLOB scripts CONFIGURE_DEPENDS *_test.py)
foreach(script ${scripts})
  string(REGEX REPLACE ".*/(.*)_test\\.py" "\\1" name ${script})
  add_backend_tests(${name} COMMAND ${Python3_EXECUTABLE} ${script} ENVIRONMENT ${crowded}
    CAIRN_CLI=$<TARGET_FILE:cairn_cli> "CAIRN_MPIEXEC=${launcher_text}" CAIRN_SHARED_DIR=${shared_folder})
endforeach()

# An ordinary program cannot link a sanitized library.
if(NOT CAIRN_SANITIZE)
  add_test(NAME install COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DLIBDIR=${CMAKE_INSTALL_LIBDIR}
    -DCC=${CMAKE_C_COMPILER} -DFC=${CMAKE_Fortran_COMPILER} -DNM=${CMAKE_NM} -DGENERATOR=${CMAKE_GENERATOR}
    -P ${PROJECT_SOURCE_DIR}/cmake/CheckInstall.cmake)
  set_tests_properties(install PROPERTIES ENVIRONMENT "CAIRN_DEVICE=cpu;${crowded}" TIMEOUT 300)
endif()
