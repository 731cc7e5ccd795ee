program stuck
  use mpi
  implicit none
  integer :: rank, ierror
  double precision :: total

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  total = 1
  if (rank == 0) then
    call MPI_Bcast(total, 1, MPI_DOUBLE_PRECISION, 1, MPI_COMM_WORLD, ierror) ! bcast
  else
    call MPI_Recv(total, 1, MPI_DOUBLE_PRECISION, 0, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror) ! receive
  end if
  call MPI_Finalize(ierror)
end program stuck
