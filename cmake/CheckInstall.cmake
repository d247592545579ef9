# A test, run by cmake -P: installs BUILD, moves the tree, and builds and runs the examples against it.
set(scratch ${BUILD}/install-check)
set(prefix ${scratch}/moved)
set(libraries ${prefix}/${LIBDIR})

function(run)
  execute_process(COMMAND ${ARGV} WORKING_DIRECTORY ${scratch} COMMAND_ECHO STDOUT COMMAND_ERROR_IS_FATAL ANY
                  OUTPUT_VARIABLE output ECHO_OUTPUT_VARIABLE)
  set(output "${output}" PARENT_SCOPE)
endfunction()

function(require_exports library pattern)
  execute_process(COMMAND ${NM} -D --defined-only ${library} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE "[0-9a-f]+ [A-Za-z] ${pattern}[a-z0-9_]+\n" "" others "${symbols}")
  if(others)
    message(FATAL_ERROR "${library} exports private names:\n${others}")
  endif()
endfunction()

file(REMOVE_RECURSE ${scratch})
file(COPY ${CMAKE_CURRENT_LIST_DIR}/../examples DESTINATION ${scratch})
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${scratch}/installed)
file(RENAME ${scratch}/installed ${prefix})

run(${prefix}/bin/cairn solve gallery:poisson7:10)
require_exports(${libraries}/libcairn.so cairn_)
require_exports(${libraries}/cairn/amgx/lib/libamgxsh.so AMGX_)

run(${CMAKE_COMMAND} -S examples -B by-package -G ${GENERATOR} -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_C_COMPILER=${CC})
run(${CMAKE_COMMAND} --build by-package)
run(by-package/poisson)

set(ENV{PKG_CONFIG_PATH} ${libraries}/pkgconfig)
run(pkg-config --cflags --libs cairn)
separate_arguments(flags UNIX_COMMAND "${output}")
run(${CC} examples/poisson.c ${flags} -lm -Wl,-rpath,${libraries} -o by-pkg-config)
run(./by-pkg-config)

set(amgx ${libraries}/cairn/amgx)
file(WRITE ${scratch}/amgx.c "#include <amgx_c.h>\nint main(void) { return AMGX_initialize() || AMGX_finalize(); }\n")
run(${CC} amgx.c -I${amgx}/include -L${amgx}/lib -lamgxsh -Wl,-rpath,${amgx}/lib -o amgx-client)
run(./amgx-client)

if(EXISTS ${libraries}/libcairn_fortran.a)
  run(${CMAKE_COMMAND} -S examples/fortran -B with-fortran -G ${GENERATOR} -DCMAKE_PREFIX_PATH=${prefix}
      -DCMAKE_Fortran_COMPILER=${FC} -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON)
  run(${CMAKE_COMMAND} --build with-fortran)
  run(with-fortran/fortran_poisson)
endif()

if(EXISTS ${libraries}/libcairnpetsc.so)
  require_exports(${libraries}/libcairnpetsc.so "(cairn_|PetscDLLibraryRegister_)")
  run(${CMAKE_COMMAND} -S examples/petsc -B with-petsc -G ${GENERATOR} -DCMAKE_PREFIX_PATH=${prefix}
      -DCMAKE_C_COMPILER=${CC})
  run(${CMAKE_COMMAND} --build with-petsc --target petsc_poisson)
  run(with-petsc/petsc_poisson -side 8)
endif()
