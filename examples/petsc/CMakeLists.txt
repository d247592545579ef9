# Also a project of its own, against an installed Cairn and the PETSc that it was built for:
#   cmake -S examples/petsc -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(CairnPetscExamples C)
if(PROJECT_IS_TOP_LEVEL)
  find_package(Cairn 0.1 REQUIRED)
  list(APPEND CMAKE_PREFIX_PATH ${Cairn_PETSC_PREFIX})
  find_package(MPI REQUIRED COMPONENTS C)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(petsc REQUIRED IMPORTED_TARGET PETSc)
  set(petsc PkgConfig::petsc MPI::MPI_C m)
else()
  set(petsc cairn_petsc)
endif()

foreach(example poisson solve_files)
  add_executable(petsc_${example} ${example}.c)
  target_link_libraries(petsc_${example} PRIVATE Cairn::cairnpetsc ${petsc})
endforeach()
