# Sets Cairn_WITH_PETSC to 0 or 1, and Cairn_PETSC_PREFIX. The target cairn_petsc is PETSc itself, with MPI.

# Sets `cause` if the PETSc of PETSC_DIR and PETSC_ARCH, or else the system's, cannot be used.
function(cairn_find_petsc)
  find_package(PkgConfig QUIET)
  if(NOT Cairn_WITH_MPI OR NOT PKG_CONFIG_FOUND)
    set(cause "PETSc needs MPI, and pkg-config to be found" PARENT_SCOPE)
    return()
  endif()
  set(module PETSc)
  if(PETSC_DIR)
    cmake_path(SET module NORMALIZE ${PETSC_DIR}/${PETSC_ARCH}/lib/pkgconfig/PETSc.pc)
    if(NOT EXISTS ${module})
      set(cause "there is no ${module}; check PETSC_DIR and PETSC_ARCH" PARENT_SCOPE)
      return()
    endif()
  endif()
  pkg_check_modules(petsc QUIET ${module})
  if(NOT petsc_FOUND OR petsc_VERSION VERSION_LESS 3.18)
    set(cause "no PETSc 3.18 or later was found; PETSC_DIR can name one" PARENT_SCOPE)
    return()
  endif()

  # PETSc's headers refuse another MPI than its own.
  set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/petsc_probe.c)
  file(WRITE ${probe} [[
#include <petsc/private/kspimpl.h>
_Static_assert(_Generic((PetscScalar)0, double: 1, default: 0), "PetscScalar is not double");
int main(void) { return PetscFinalize(); }
]])
  try_compile(usable ${PROJECT_BINARY_DIR}/CMakeFiles/petsc_probe ${probe} C_STANDARD 11
              CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${petsc_INCLUDE_DIRS}" LINK_LIBRARIES ${petsc_LINK_LIBRARIES} MPI::MPI_C)
  if(NOT usable)
    set(cause "the PETSc in ${petsc_PREFIX} lacks real double scalars, or has another MPI than ${MPI_C_COMPILER}"
        PARENT_SCOPE)
  endif()
  unset(usable CACHE)
  target_include_directories(cairn_petsc SYSTEM INTERFACE ${petsc_INCLUDE_DIRS})
  target_link_libraries(cairn_petsc INTERFACE ${petsc_LINK_LIBRARIES} cairn_mpi m)
endfunction()

set(PETSC_DIR "$ENV{PETSC_DIR}" CACHE PATH "The PETSc to build for; empty for the one that pkg-config finds")
set(PETSC_ARCH "$ENV{PETSC_ARCH}" CACHE STRING "Its build folder, if it is not installed")

add_library(cairn_petsc INTERFACE)
set(Cairn_WITH_PETSC 0)
set(petsc_summary "no")
if(CAIRN_PETSC)
  set(cause "")
  cairn_find_petsc()
  if(cause)
    cairn_missing(CAIRN_PETSC "${cause}")
    set(petsc_summary "no: ${cause}")
  else()
    set(Cairn_WITH_PETSC 1)
    set(Cairn_PETSC_PREFIX ${petsc_PREFIX})
    set(petsc_summary "${petsc_VERSION}, from ${petsc_PREFIX}")
  endif()
endif()
