# find_package(Dunlin) gives the target Dunlin::MPI, for C, C++ and Fortran.
if(NOT TARGET Dunlin::MPI)
  get_filename_component(_dunlin_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(Dunlin::MPI SHARED IMPORTED)
  set_target_properties(Dunlin::MPI PROPERTIES
    IMPORTED_LOCATION "${_dunlin_prefix}/lib/libmpi.so.12"
    INTERFACE_INCLUDE_DIRECTORIES "${_dunlin_prefix}/include")
  unset(_dunlin_prefix)
endif()
