# The package runs from its sources, on the library that is built here.
execute_process(COMMAND ${Python3_EXECUTABLE} -c
  "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, ['scipy', 'matplotlib', 'mpi4py'])))"
  RESULT_VARIABLE lacks_libraries)
if(lacks_libraries)
  message(STATUS "The Python package is not tested: ${Python3_EXECUTABLE} lacks SciPy, matplotlib or mpi4py")
  return()
endif()

set(package ${crowded} PYTHONPATH=${PROJECT_SOURCE_DIR}/wrappers/python CAIRN_LIBRARY=$<TARGET_FILE:cairn>
    CAIRN_CLI=$<TARGET_FILE:cairn_cli> MPLBACKEND=agg)
add_backend_tests(python ENVIRONMENT ${package}
  COMMAND ${Python3_EXECUTABLE} -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR} -p *_test.py)
if(Cairn_WITH_MPI)
  # With -m mpi4py, an exception on one rank ends them all.
  add_backend_tests(python.3_ranks ENVIRONMENT ${package}
    COMMAND ${launcher} 3 ${Python3_EXECUTABLE} -m mpi4py ${CMAKE_CURRENT_SOURCE_DIR}/ranks.py --failfast)
endif()
