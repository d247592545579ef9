# Also a project of its own, against an installed Cairn: cmake -S examples -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(CairnExamples C)
if(PROJECT_IS_TOP_LEVEL)
  find_package(Cairn 0.1 REQUIRED)
endif()

add_executable(poisson poisson.c)
target_link_libraries(poisson PRIVATE Cairn::cairn m)

if(Cairn_WITH_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
  add_executable(poisson_mpi poisson_mpi.c)
  target_link_libraries(poisson_mpi PRIVATE Cairn::cairn MPI::MPI_C m)
endif()
