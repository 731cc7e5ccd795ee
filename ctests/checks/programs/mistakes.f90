! Makes the mistake that its argument names. The tests find each call's line by the comment on it.
program mistakes
  use mpi
  use omp_lib
  implicit none
  character(32) :: name
  integer :: rank, ierr, level, i, request, made, values(4), results(4)
  real :: reals(4)

  call get_command_argument(1, name)
  call MPI_Init_thread(MPI_THREAD_FUNNELED, level, ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  values = 0
  do i = 1, 3
    call MPI_Allreduce(values, results, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr) ! warm-up
    call MPI_Allreduce(values, results, 1, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, ierr)
  end do
  select case (name)
  case ('two-roots')
    call MPI_Bcast(values, 1, MPI_INTEGER, rank, MPI_COMM_WORLD, ierr) ! two-roots
  case ('op')
    call MPI_Allreduce(values, results, 1, MPI_INTEGER, merge(MPI_MAX, MPI_SUM, rank == 1), MPI_COMM_WORLD, ierr) ! op
  case ('overlap')
    !$omp parallel num_threads(2) private(ierr) if (rank == 0)
    call MPI_Recv(values, 1, MPI_INTEGER, 1 - rank, omp_get_thread_num(), MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr) ! overlap
    !$omp end parallel
  case ('signature')
    if (rank == 0) call MPI_Send(values, 4, MPI_INTEGER, 1, 3, MPI_COMM_WORLD, ierr) ! signature
    if (rank == 1) call MPI_Recv(reals, 4, MPI_REAL, 0, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr) ! signature last
  case ('leaks')
    call MPI_Type_contiguous(2, MPI_REAL, made, ierr) ! leaked type
    call MPI_Irecv(values, 1, MPI_INTEGER, 0, 1, MPI_COMM_WORLD, request, ierr) ! leaked request
  end select
  call MPI_Finalize(ierr)
  if (rank == 0) print '(a)', 'finished'
end program
