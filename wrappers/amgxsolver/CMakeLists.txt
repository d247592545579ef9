# Beside the AmgX interface, where a client's AMGX_DIR leads.
set(build_dir ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cairn/amgx)
set(install_dir ${CMAKE_INSTALL_LIBDIR}/cairn/amgx)

add_library(AmgXWrapper SHARED AmgXSolver.cpp leaders.cpp)
target_include_directories(AmgXWrapper PUBLIC include ../amgx/include)
target_link_libraries(AmgXWrapper PUBLIC cairn_petsc PRIVATE cairn_petsc_bridge)
set_target_properties(AmgXWrapper PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${build_dir}/lib)
configure_file(include/AmgXSolver.hpp ${build_dir}/include/AmgXSolver.hpp COPYONLY)

cairn_install_client(AmgXWrapper ${install_dir}/lib)
install(DIRECTORY include DESTINATION ${install_dir})
