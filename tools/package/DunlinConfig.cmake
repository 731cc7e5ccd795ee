# find_package(Dunlin) gives these targets:
#   Dunlin::MPI       the library, for C, C++ and Fortran
#   Dunlin::MPI_ABI   the library with the MPI 5.0 standard ABI, for C and C++
#   Dunlin::mpiexec   the launcher
# Dunlin's own CMakeLists.txt includes this file too, with _dunlin_prefix set to a tree still to be built.
if(NOT TARGET Dunlin::MPI)
  if(DEFINED _dunlin_prefix)
    set(_dunlin_scope GLOBAL)
  else()
    # The .deb links this folder into CMake's search path.
    get_filename_component(_dunlin_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
    get_filename_component(_dunlin_prefix "${_dunlin_prefix}/../../.." ABSOLUTE)
    if(CMAKE_Fortran_COMPILER_LOADED)
      # The wrapper knows where the modules for this compiler are.
      execute_process(COMMAND "${_dunlin_prefix}/bin/mpifort" "-fc=${CMAKE_Fortran_COMPILER}" -showme:incdirs
        OUTPUT_VARIABLE _dunlin_includes OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
      separate_arguments(_dunlin_includes UNIX_COMMAND "${_dunlin_includes}")
    endif()
  endif()
  list(APPEND _dunlin_includes "${_dunlin_prefix}/include")
  list(REMOVE_DUPLICATES _dunlin_includes)

  add_library(Dunlin::MPI SHARED IMPORTED ${_dunlin_scope})
  set_target_properties(Dunlin::MPI PROPERTIES
    IMPORTED_LOCATION "${_dunlin_prefix}/lib/libmpi.so.12"
    INTERFACE_INCLUDE_DIRECTORIES "${_dunlin_includes}")

  add_library(Dunlin::MPI_ABI SHARED IMPORTED ${_dunlin_scope})
  set_target_properties(Dunlin::MPI_ABI PROPERTIES
    IMPORTED_LOCATION "${_dunlin_prefix}/lib/libmpi_abi.so.1"
    INTERFACE_INCLUDE_DIRECTORIES "${_dunlin_prefix}/include/mpi_abi")

  add_executable(Dunlin::mpiexec IMPORTED ${_dunlin_scope})
  set_target_properties(Dunlin::mpiexec PROPERTIES IMPORTED_LOCATION "${_dunlin_prefix}/bin/mpiexec")
endif()
unset(_dunlin_prefix)
unset(_dunlin_includes)
unset(_dunlin_scope)
