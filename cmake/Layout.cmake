# Where things go. Binaries find libcairn.so by a relative path, so the build and install trees can both be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # an MPI or LAPACK outside the system's folders

function(cairn_relative_path result from to)
  cmake_path(ABSOLUTE_PATH from BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH path ${from} ${to})
  set(${result} ${path} PARENT_SCOPE)
endfunction()

# Installs a program or library that links libcairn.so.
function(cairn_install_client target destination)
  cairn_relative_path(library_folder ${destination} ${CMAKE_INSTALL_LIBDIR})
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${library_folder})
  install(TARGETS ${target} DESTINATION ${destination})
endfunction()

install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY config/files/ DESTINATION ${CMAKE_INSTALL_DATADIR}/cairn/configs OPTIONAL)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/cairn)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Cairn)
install(EXPORT Cairn NAMESPACE Cairn:: FILE CairnTargets.cmake DESTINATION ${package_folder})
configure_file(cmake/CairnConfig.cmake.in CairnConfig.cmake @ONLY)
write_basic_package_version_file(CairnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/CairnConfig.cmake ${PROJECT_BINARY_DIR}/CairnConfigVersion.cmake
        DESTINATION ${package_folder})

cairn_relative_path(include_from_lib ${CMAKE_INSTALL_LIBDIR} ${CMAKE_INSTALL_INCLUDEDIR})
configure_file(cmake/cairn.pc.in cairn.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/cairn.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
