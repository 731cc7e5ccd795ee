! Buffers without gaps take the lane, in any shape, and a profiler sees a call that passes through it.
module profile
  implicit none
  integer :: sends = 0
end module

subroutine MPI_Send_f08ts(buf, count, datatype, dest, tag, comm, ierror)
  use mpi_f08, only: MPI_Datatype, MPI_Comm, PMPI_Send
  use profile
  implicit none
  type(*), intent(in) :: buf(..)
  integer, intent(in) :: count, dest, tag
  type(MPI_Datatype), intent(in) :: datatype
  type(MPI_Comm), intent(in) :: comm
  integer, optional, intent(out) :: ierror
  sends = sends + 1
  call PMPI_Send(buf, count, datatype, dest, tag, comm, ierror)
end subroutine

program lane
  use mpi_f08
  use checks
  use profile
  implicit none
  interface
    integer(c_int) function crossings() bind(C)
      use iso_c_binding, only: c_int
      implicit none
    end function
  end interface
  integer, parameter :: rounds = 20
  integer :: a(4, 4), i, before

  call start_test()
  a = 0
  if (rank == 0) then
    before = crossings()
    do i = 1, rounds
      call MPI_Send(a(1, 1), 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD)
      call MPI_Send(a(:, 2:3), 8, MPI_INTEGER, 1, 0, MPI_COMM_WORLD)
      call MPI_Send(a(2:3, 4:4), 2_MPI_COUNT_KIND, MPI_INTEGER, 1, 0, MPI_COMM_WORLD)
    end do
    call check(crossings() - before < rounds/2, 'few calls enter the core')
    before = crossings()
    call MPI_Send(a(1, :), 4, MPI_INTEGER, 1, 0, MPI_COMM_WORLD)
    call check_equal([crossings() - before, sends], [1, 2*rounds + 1], 'a section with gaps, and the profile')
  else
    do i = 1, 3*rounds + 1
      call MPI_Recv(a, size(a), MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    end do
  end if
  call finish_test()
end program
