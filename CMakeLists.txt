# The Makefile has the build rules; this lets CMake drive them, alone or through FetchContent.
cmake_minimum_required(VERSION 3.19)
project(Dunlin LANGUAGES C)

find_program(DUNLIN_MAKE NAMES gmake make REQUIRED)
find_program(DUNLIN_GO go)

set(tree "${CMAKE_CURRENT_BINARY_DIR}/tree")
if(tree MATCHES "[ :]")
  message(FATAL_ERROR "make cannot build Dunlin in \"${tree}\": choose a build folder with no space or colon in its path.")
endif()

set(make "${DUNLIN_MAKE}" -C "${CMAKE_CURRENT_SOURCE_DIR}" "BUILD=${tree}" "CC=${CMAKE_C_COMPILER}")
# Without one, the Makefile says what to install.
if(DUNLIN_GO)
  list(APPEND make "GO=${DUNLIN_GO}")
endif()
# An enclosing project's gfortran must be the one that builds the modules.
if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
  list(APPEND make "FC=${CMAKE_Fortran_COMPILER}")
endif()

# CMake's own make does not pass its job slots on, and its flags (-s, a dead jobserver) are not for ours.
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
set(DUNLIN_JOBS "${cores}" CACHE STRING "How many jobs build Dunlin at once")
add_custom_target(dunlin_tree ALL
  COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS ${make} -s "-j${DUNLIN_JOBS}" all
  BYPRODUCTS "${tree}/lib/libmpi.so.12" "${tree}/lib/libmpi_abi.so.1" "${tree}/bin/mpiexec"
  VERBATIM)

# An imported target's include folder must exist before anything is built.
file(MAKE_DIRECTORY "${tree}/include/mpi_abi")
set(_dunlin_prefix "${tree}")
include(tools/package/DunlinConfig.cmake)
foreach(target IN ITEMS Dunlin::MPI Dunlin::MPI_ABI Dunlin::mpiexec)
  add_dependencies(${target} dunlin_tree)
endforeach()

option(DUNLIN_REPLACE_MPI "Install under other MPIs' names even in a prefix such as /usr/local" OFF)
if(DUNLIN_REPLACE_MPI)
  set(replace yes)
else()
  set(replace no)
endif()
install(CODE "
  execute_process(
    COMMAND [[${CMAKE_COMMAND}]] -E env REPLACE_MPI=${replace}
      [[${CMAKE_CURRENT_SOURCE_DIR}/tools/package/install.sh]] [[${tree}]] \"\${CMAKE_INSTALL_PREFIX}\"
    OUTPUT_VARIABLE files OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE \"\\n\" \";\" files \"\${files}\")
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES \${files})")

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
    set_property(CACHE CMAKE_INSTALL_PREFIX PROPERTY VALUE /opt/dunlin)
  endif()

  file(GLOB example examples/kmeans/*.c)
  add_executable(kmeans ${example})
  target_link_libraries(kmeans Dunlin::MPI m)

  enable_testing()
  add_test(NAME example COMMAND Dunlin::mpiexec -n 4 $<TARGET_FILE:kmeans>)
  add_test(NAME suite COMMAND ${make} test)
  set_tests_properties(suite PROPERTIES TIMEOUT 1800)
endif()
