add_library(cairn_petsc_bridge OBJECT bridge.c matrix.c null_spaces.c)
target_include_directories(cairn_petsc_bridge PUBLIC .)
target_link_libraries(cairn_petsc_bridge PUBLIC cairn cairn_petsc)

# It has no version in its name, since -dll_append derives the entry point from that.
add_library(cairnpetsc SHARED engine.c ksp.c ksp_solve.c options.c pc.c register.c view.c)
add_library(Cairn::cairnpetsc ALIAS cairnpetsc)
target_include_directories(cairnpetsc PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(cairnpetsc PUBLIC cairn PRIVATE cairn_petsc_bridge cairn_jansson)
# PetscFinalize closes the library, while OpenMP's threads still wait in code that came with it.
target_link_options(cairnpetsc PRIVATE LINKER:-z,nodelete)

cairn_install_client(cairnpetsc ${CMAKE_INSTALL_LIBDIR} EXPORT Cairn)
install(DIRECTORY include/ TYPE INCLUDE)
