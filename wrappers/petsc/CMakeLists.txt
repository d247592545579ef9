add_library(cairn_petsc_bridge OBJECT bridge.c matrix.c null_spaces.c)
target_include_directories(cairn_petsc_bridge PUBLIC .)
target_link_libraries(cairn_petsc_bridge PUBLIC cairn cairn_petsc)

add_library(cairnpetsc_types MODULE engine.c ksp.c ksp_solve.c options.c pc.c register.c view.c)
target_include_directories(cairnpetsc_types PRIVATE include)
target_link_libraries(cairnpetsc_types PRIVATE cairn_petsc_bridge cairn_jansson)

# It has no version in its name, since -dll_append derives the entry point from that.
add_library(cairnpetsc SHARED loader.c)
add_library(Cairn::cairnpetsc ALIAS cairnpetsc)
add_dependencies(cairnpetsc cairnpetsc_types)
target_compile_definitions(cairnpetsc PRIVATE TYPES_FILE="$<TARGET_FILE_NAME:cairnpetsc_types>")
target_include_directories(cairnpetsc PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(cairnpetsc SYSTEM PRIVATE $<TARGET_PROPERTY:cairn_petsc,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(cairnpetsc PRIVATE ${CMAKE_DL_LIBS})

cairn_install_client(cairnpetsc_types ${CMAKE_INSTALL_LIBDIR})
install(TARGETS cairnpetsc EXPORT Cairn)
install(DIRECTORY include/ TYPE INCLUDE)
