set(module_folder ${CMAKE_CURRENT_BINARY_DIR}/modules)
set(module_install_dir ${CMAKE_INSTALL_LIBDIR}/cairn/fortran)

add_library(cairn_fortran STATIC cairn.f90)
add_library(Cairn::fortran ALIAS cairn_fortran)
target_link_libraries(cairn_fortran PUBLIC cairn)
target_include_directories(cairn_fortran PUBLIC
  $<BUILD_INTERFACE:${module_folder}> $<INSTALL_INTERFACE:${module_install_dir}>)
set_target_properties(cairn_fortran PROPERTIES EXPORT_NAME fortran Fortran_MODULE_DIRECTORY ${module_folder})

install(TARGETS cairn_fortran EXPORT Cairn)
install(DIRECTORY ${module_folder}/ DESTINATION ${module_install_dir})
