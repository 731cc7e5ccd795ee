! Prints the same line as hello.c. It avoids the module, which only one version of gfortran can read.
program hello
  implicit none
  include 'mpif.h'
  integer :: rank, joined, length, ierror
  character(len=MPI_MAX_LIBRARY_VERSION_STRING) :: version

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  joined = 1
  call MPI_Allreduce(MPI_IN_PLACE, joined, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
  call MPI_Get_library_version(version, length, ierror)
  call MPI_Finalize(ierror)
  if (rank == 0) print '(a, i0, 2a)', 'passed on ', joined, ' ranks of ', version(1:length)
end program hello
