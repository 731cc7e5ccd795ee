! The Fortran counterpart of mistake.c, with the same arguments.
program mistakes
  use mpi
  implicit none
  integer, parameter :: garbage = int(z'12345678')
  character(len=32) :: mistake, start
  integer :: data(4) = 0, ierror, rank, comm, datatype, i

  call get_command_argument(1, mistake)
  call get_command_argument(2, start)
  if (mistake == 'before-init') call mpi_comm_rank(MPI_COMM_WORLD, rank, ierror)
  call mpi_init(ierror)
  call mpi_comm_rank(MPI_COMM_WORLD, rank, ierror)
  call mpi_comm_dup(MPI_COMM_WORLD, comm, ierror)
  call mpi_type_contiguous(1, MPI_INTEGER, datatype, ierror)
  call mpi_type_commit(datatype, ierror)
  do i = 1, merge(100, 0, start == 'warm')
    call mpi_comm_rank(comm, rank, ierror)
    call mpi_send(data, 1, datatype, 1 - rank, 0, comm, ierror)
    call mpi_recv(data, 1, datatype, 1 - rank, 0, comm, MPI_STATUS_IGNORE, ierror)
  end do
  if (rank == 0 .and. mistake == 'truncation') call mpi_send(data, 4, datatype, 1, 1, comm, ierror)
  if (mistake == 'after-finalize') call mpi_finalize(ierror)
  if (rank == 0) then
    if (mistake /= 'after-finalize') call mpi_barrier(MPI_COMM_WORLD, ierror)
    stop
  end if
  print '(a)', 'before the mistake'
  call free_handles()
  call make_mistake()
  print '(a)', 'the mistake went unnoticed'

contains

  subroutine free_handles()
    integer :: comm_copy, type_copy
    comm_copy = comm
    type_copy = datatype
    if (index(mistake, 'freed-comm') > 0) call mpi_comm_free(comm_copy, ierror)
    if (index(mistake, 'freed-type') > 0) call mpi_type_free(type_copy, ierror)
    if (mistake == 'freed-comm-reused') call mpi_comm_dup(MPI_COMM_SELF, comm_copy, ierror)
    if (mistake == 'freed-type-reused') call mpi_type_dup(MPI_INTEGER, type_copy, ierror)
  end subroutine

  subroutine make_mistake()
    integer :: request
    select case (mistake)
    case ('freed-comm-query')
      call mpi_comm_rank(comm, rank, ierror)
    case ('source')
      call mpi_recv(data, 1, datatype, -7, 0, comm, MPI_STATUS_IGNORE, ierror)
    case ('truncation')
      call mpi_recv(data, 1, datatype, 0, 1, comm, MPI_STATUS_IGNORE, ierror)
    case ('garbage-request')
      request = garbage
      call mpi_wait(request, MPI_STATUS_IGNORE, ierror)
    case ('null-buffer')
      call mpi_send(MPI_BOTTOM, 1, datatype, 0, 0, comm, ierror)
    case default
      call mpi_send(data, merge(-3, 1, mistake == 'count'), merge(garbage, datatype, mistake == 'garbage-type'), &
                    merge(2, 0, mistake == 'dest'), merge(-5, 0, mistake == 'tag'), &
                    merge(garbage, comm, mistake == 'garbage-comm'), ierror)
    end select
  end subroutine
end program
