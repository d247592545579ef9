# Also a project of its own, against an installed Cairn: cmake -S examples/fortran -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(CairnFortranExamples Fortran)
if(PROJECT_IS_TOP_LEVEL)
  find_package(Cairn 0.1 REQUIRED)
endif()

add_executable(fortran_poisson poisson.f90)
target_link_libraries(fortran_poisson PRIVATE Cairn::fortran)

if(Cairn_WITH_MPI)
  find_package(MPI COMPONENTS Fortran)
endif()
if(Cairn_WITH_MPI AND MPI_Fortran_HAVE_F08_MODULE)
  add_executable(fortran_poisson_mpi poisson_mpi.f90)
  target_link_libraries(fortran_poisson_mpi PRIVATE Cairn::fortran MPI::MPI_Fortran)
endif()
