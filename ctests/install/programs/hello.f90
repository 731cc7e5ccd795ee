! Prints the size of the job and the library's name. It needs both modules.
program hello
  use mpi
  implicit none
  integer :: rank, size, length, ierror
  character(len=MPI_MAX_LIBRARY_VERSION_STRING) :: version
  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call count_ranks(size)
  call MPI_Get_library_version(version, length, ierror)
  if (rank == 0) print '(i0, " ranks of ", a)', size, version(1:6)
  call MPI_Finalize(ierror)
end program

subroutine count_ranks(size)
  use mpi_f08
  implicit none
  integer, intent(out) :: size
  call MPI_Reduce(1, size, 1, MPI_INTEGER, MPI_SUM, 0, MPI_COMM_WORLD)
end subroutine
