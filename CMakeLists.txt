cmake_minimum_required(VERSION 3.22)
project(Cairn VERSION 0.1.0 DESCRIPTION "Algebraic multigrid on GPUs and CPUs, over MPI" LANGUAGES C CXX)

set(CAIRN_CUDA AUTO CACHE STRING "Build the GPU backend: AUTO, ON or OFF")
set(CAIRN_MPI AUTO CACHE STRING "Build for several ranks: AUTO, ON or OFF")
set_property(CACHE CAIRN_CUDA CAIRN_MPI PROPERTY STRINGS AUTO ON OFF)
option(CAIRN_TESTS "Build the tests, examples and benchmark" ${PROJECT_IS_TOP_LEVEL})
option(CAIRN_WERROR "Treat warnings as errors" OFF)
option(CAIRN_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release, RelWithDebInfo or MinSizeRel" FORCE)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Flags.cmake)
include(cmake/Layout.cmake)

# The library's objects. The tests link them directly, to reach what libcairn.so hides.
set(patterns "")
foreach(folder core config solvers amg api)
  list(APPEND patterns ${folder}/*.c ${folder}/*.cu)
endforeach()
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${patterns})
if(Cairn_WITH_CUDA)
  cairn_add_device_passes(sources)
else()
  list(FILTER sources EXCLUDE REGEX "^core/cuda/|\\.cu$")
endif()
add_library(cairn_objects OBJECT ${sources})
target_include_directories(cairn_objects PUBLIC . include)
target_link_libraries(cairn_objects PUBLIC
  cairn_mpi cairn_cuda cairn_jansson OpenMP::OpenMP_C ZLIB::ZLIB LAPACK::LAPACK m ${CMAKE_DL_LIBS})

add_library(cairn SHARED)
add_library(Cairn::cairn ALIAS cairn)
target_link_libraries(cairn PRIVATE cairn_objects)
target_include_directories(cairn PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# The static CUDA runtime must not stand in for the caller's own.
target_link_options(cairn PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(cairn PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
install(TARGETS cairn EXPORT Cairn)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(cairn_cli ${cli_sources})
target_include_directories(cairn_cli PRIVATE .)
target_link_libraries(cairn_cli PRIVATE cairn cairn_jansson cairn_mpi m)
set_target_properties(cairn_cli PROPERTIES OUTPUT_NAME cairn)
cairn_install_client(cairn_cli ${CMAKE_INSTALL_BINDIR})

add_subdirectory(wrappers/amgx)

if(CAIRN_TESTS)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()

message(STATUS "Cairn ${PROJECT_VERSION}, ${CMAKE_BUILD_TYPE}")
message(STATUS "  CUDA:       ${cuda_summary}")
message(STATUS "  MPI:        ${mpi_summary}")
message(STATUS "  LAPACK:     ${lapack_summary}")
message(STATUS "  Tests:      ${CAIRN_TESTS}")
message(STATUS "  Sanitizers: ${CAIRN_SANITIZE}")
