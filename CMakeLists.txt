# The Makefile has the build rules; this lets CMake drive them.
cmake_minimum_required(VERSION 3.19)
project(Dunlin LANGUAGES C)

find_program(DUNLIN_MAKE NAMES gmake make REQUIRED)
find_program(DUNLIN_GO go REQUIRED)

set(tree "${CMAKE_CURRENT_BINARY_DIR}/tree")
set(make "${DUNLIN_MAKE}" -C "${CMAKE_CURRENT_SOURCE_DIR}" "BUILD=${tree}" "CC=${CMAKE_C_COMPILER}" "GO=${DUNLIN_GO}")

add_custom_target(dunlin_tree ALL COMMAND ${make} all BYPRODUCTS "${tree}/lib/libmpi.so.12" VERBATIM)

# An imported target's include folder must exist before anything is built.
file(MAKE_DIRECTORY "${tree}/include")
add_library(Dunlin::MPI SHARED IMPORTED GLOBAL)
set_target_properties(Dunlin::MPI PROPERTIES
  IMPORTED_LOCATION "${tree}/lib/libmpi.so.12"
  INTERFACE_INCLUDE_DIRECTORIES "${tree}/include")
add_dependencies(Dunlin::MPI dunlin_tree)

install(DIRECTORY "${tree}/bin" "${tree}/include" "${tree}/lib" DESTINATION . USE_SOURCE_PERMISSIONS)

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  enable_testing()
  add_test(NAME suite COMMAND ${make} test)
  set_tests_properties(suite PROPERTIES TIMEOUT 1800)
endif()
