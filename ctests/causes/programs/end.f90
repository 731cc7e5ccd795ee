! Usage: end HOW. As end.c.
program ending
  use mpi
  implicit none
  character(len=16) :: how
  integer :: rank, ranks, value, ierror
  integer, allocatable, volatile :: ballast(:)
  integer, pointer, volatile :: nowhere => null()

  call get_command_argument(1, how)
  if (how == 'early') call smooth(8 * 1024 * 1024)
  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
  value = 0
  call MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, ierror) ! [allreduce]
  if (how == 'array') call smooth(512 * 1024)
  if (rank == ranks - 1) then
    if (how == 'null') nowhere = 1 ! [null]
    if (how == 'kill') call kill(getpid(), 9)
    if (how == 'hang') call sleep(1000)
    if (how == 'memory') allocate (ballast(256 * 1024 * 1024), source=1)
    if (how == 'exit') stop 3 ! [exit]
    if (how == 'abort') call MPI_Abort(MPI_COMM_WORLD, 7, ierror) ! [abort]
    if (how == 'fatal') call MPI_Send(value, 1, MPI_INTEGER, 999, 0, MPI_COMM_WORLD, ierror) ! [fatal]
  end if
  call MPI_Recv(value, 1, MPI_INTEGER, ranks - 1, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
end program ending

subroutine smooth(n)
  implicit none
  integer, intent(in) :: n
  double precision :: work(n)
  call random_number(work) ! [array]
  if (sum(work) < 0) print *, work
end subroutine smooth
