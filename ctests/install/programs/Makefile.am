bin_PROGRAMS = hello_c hello_cxx hello_fortran
hello_c_SOURCES = hello.c
hello_cxx_SOURCES = hello.cpp
hello_fortran_SOURCES = hello.f90
# With flags of its own, each program gets an object file of its own.
hello_cxx_CXXFLAGS = -Wall
hello_fortran_FCFLAGS = -Wall
