! Rank 1 aborts with unflushed output, to the screen and to the file named by the argument.
program abort_job
  use mpi
  implicit none
  integer :: rank, ierror
  character(len=4096) :: path

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  if (rank == 1) then
    call get_command_argument(1, path)
    open (10, file=path)
    write (10, '(a)') 'in the file'
    write (*, '(a)', advance='no') 'last words'
    call MPI_Abort(MPI_COMM_WORLD, 42, ierror)
  end if
  call MPI_Barrier(MPI_COMM_WORLD, ierror)
  call MPI_Finalize(ierror)
end program abort_job
