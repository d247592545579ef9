find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
# What add_backend_tests and the launches need, as the main suites define it.
foreach(name backends gpu_guard launcher launcher_text crowded shared_folder)
  get_directory_property(${name} DIRECTORY .. DEFINITION ${name})
endforeach()

add_executable(petsc_tests amgxsolver_test.cpp ksp_test.cpp support.cpp types_test.cpp
               ${PROJECT_SOURCE_DIR}/wrappers/amgxsolver/leaders.cpp)
target_include_directories(petsc_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(petsc_tests PRIVATE cairn cairnpetsc AmgXWrapper GTest::gtest)
foreach(ranks 1 2 4)
  add_backend_tests(petsc.${ranks}_ranks COMMAND ${launcher} ${ranks} $<TARGET_FILE:petsc_tests> -malloc_debug -malloc_dump
                    ENVIRONMENT ${crowded} CAIRN_SHARED_DIR=${shared_folder})
  foreach(backend ${backends})
    set_property(TEST ${backend}.petsc.${ranks}_ranks PROPERTY FAIL_REGULAR_EXPRESSION "\\] *[0-9]+ bytes ")
  endforeach()
endforeach()

foreach(kind plain other_version other_indices)
  string(TOUPPER ${kind} macro)
  add_executable(petsc_${kind}_client plain_client.c)
  target_compile_definitions(petsc_${kind}_client PRIVATE ${macro})
  target_link_libraries(petsc_${kind}_client PRIVATE cairn_petsc)
endforeach()
add_backend_tests(petsc.programs COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/programs.py
  ENVIRONMENT ${crowded} "CAIRN_MPIEXEC=${launcher_text}" CAIRN_PROGRAMS=$<TARGET_FILE_DIR:petsc_poisson>
              CAIRN_PLUGIN=$<TARGET_FILE:cairnpetsc>)
