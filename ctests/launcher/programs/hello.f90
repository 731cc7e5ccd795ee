! Prints the same line as hello.c. It avoids the module, which only one version of gfortran can read.
program hello
  implicit none
  include 'mpif.h'
  integer :: rank, ranks, total, length, ierror
  character(len=MPI_MAX_LIBRARY_VERSION_STRING) :: version

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
  total = rank
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
  call MPI_Get_library_version(version, length, ierror)
  print '(a, 3(a, i0), a)', version(1:index(version, ' ') - 1), &
    ' rank ', rank, ' of ', ranks, ' sum ', total, ' app 0'
  call MPI_Finalize(ierror)
end program hello
