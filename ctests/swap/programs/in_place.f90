! An extension that uses a sentinel, in a process where another has started MPI.
subroutine count_ranks(joined) bind(c)
  implicit none
  include 'mpif.h'
  integer :: joined, ierror

  joined = 1
  call MPI_Allreduce(MPI_IN_PLACE, joined, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
end subroutine count_ranks
