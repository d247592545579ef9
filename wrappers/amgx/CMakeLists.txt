# A folder of its own, laid out as a client's AMGX_DIR, so that it cannot shadow a real AmgX.
set(amgx_build_dir ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cairn/amgx)
set(amgx_install_dir ${CMAKE_INSTALL_LIBDIR}/cairn/amgx)

file(GLOB amgx_sources CONFIGURE_DEPENDS *.c)
add_library(amgxsh SHARED ${amgx_sources})
target_include_directories(amgxsh PUBLIC include)
target_link_libraries(amgxsh PRIVATE cairn cairn_mpi)
# Clients that load it at run time call dlclose while OpenMP's idle threads still run, and have variables with the names
# of its functions.
target_link_options(amgxsh PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic)
set_target_properties(amgxsh PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${amgx_build_dir}/lib)
foreach(header amgx_c.h amgx_config.h)
  configure_file(include/${header} ${amgx_build_dir}/include/${header} COPYONLY)
endforeach()

cairn_install_client(amgxsh ${amgx_install_dir}/lib)
install(DIRECTORY include DESTINATION ${amgx_install_dir})
