! A profiler sees each call once, whatever the shape of its buffer, and the data passes through it.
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

program profiled
  use mpi_f08
  use checks
  use profile
  implicit none
  integer :: a(4, 4), got(8), i

  call start_test()
  a = reshape([(i, i=1, size(a))], shape(a))
  if (rank == 0) then
    call MPI_Send(a(1, 1), 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD)
    call MPI_Send(a(:, 2:3), 8, MPI_INTEGER, 1, 0, MPI_COMM_WORLD)
    call MPI_Send(a(2:3, 4:4), 2_MPI_COUNT_KIND, MPI_INTEGER, 1, 0, MPI_COMM_WORLD)
    call MPI_Send(a(1, :), 4, MPI_INTEGER, 1, 0, MPI_COMM_WORLD)
    call check_equal([sends], [3], 'the profile, which lacks the large-count form')
  else
    call expect([1], 'an element')
    call expect([(i, i=5, 12)], 'whole columns')
    call expect([14, 15], 'a part of one')
    call expect([1, 5, 9, 13], 'a section with gaps')
  end if
  call finish_test()

contains

  subroutine expect(want, what)
    integer, intent(in) :: want(:)
    character(len=*), intent(in) :: what
    call MPI_Recv(got, size(want), MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call check_equal(got(:size(want)), want, what)
  end subroutine
end program
