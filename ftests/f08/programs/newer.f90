! Partitioned and generalized requests, sessions, automatic buffering and spawning, through mpi_f08.
module generalized
  use mpi_f08
  implicit none
  integer :: freed = 0
contains
  subroutine query(extra_state, status, ierror)
    integer(MPI_ADDRESS_KIND) :: extra_state
    type(MPI_Status) :: status
    integer :: ierror
    status%MPI_TAG = int(extra_state)
    call MPI_Status_set_elements(status, MPI_INTEGER, 0, ierror)
  end subroutine

  subroutine release(extra_state, ierror)
    integer(MPI_ADDRESS_KIND) :: extra_state
    integer :: ierror
    freed = int(extra_state)
    ierror = MPI_SUCCESS
  end subroutine

  subroutine cancel(extra_state, complete, ierror)
    integer(MPI_ADDRESS_KIND) :: extra_state
    logical :: complete
    integer :: ierror
    ierror = merge(MPI_SUCCESS, int(extra_state), complete)
  end subroutine
end module

program newer
  use mpi_f08
  use checks
  use generalized
  implicit none
  type(MPI_Comm) :: parent
  integer :: arguments

  call start_test()
  call MPI_Comm_get_parent(parent)
  if (parent /= MPI_COMM_NULL) then
    arguments = command_argument_count()
    call MPI_Send(arguments, 1, MPI_INTEGER, 0, 0, parent)
    call MPI_Comm_disconnect(parent)
    call MPI_Finalize()
    stop
  end if
  call partitions()
  call generalized_request()
  call session()
  call automatic_buffer()
  call spawn()
  call finish_test()

contains

  subroutine partitions()
    integer, asynchronous :: a(3, 6)
    integer :: round, part, i
    logical :: arrived
    type(MPI_Request) :: requests(2)
    call MPI_Precv_init(a(2, :), 2, 3_MPI_COUNT_KIND, MPI_INTEGER, left, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests(1))
    call MPI_Psend_init(a(1, :), 3, 2_MPI_COUNT_KIND, MPI_INTEGER, right, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests(2))
    do round = 1, 2
      a = -1
      call MPI_Startall(2, requests)
      do part = 2, 0, -1
        a(1, 2*part + 1:2*part + 2) = [round, 10*rank + part]
        call MPI_Pready(part, requests(2))
      end do
      arrived = .false.
      do while (.not. arrived)
        call MPI_Parrived(requests(1), 0, arrived)
      end do
      call check_equal(a(2, :3), [round, 10*left, round], 'a partition of a section')
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
      call check_equal([a(2, :), a(3, :)], [(round, 10*left + i, i=0, 2), (-1, i=1, 6)], 'a partitioned section')
    end do
    call MPI_Request_free(requests(1))
    call MPI_Request_free(requests(2))
  end subroutine

  subroutine generalized_request()
    type(MPI_Request) :: request
    type(MPI_Status) :: status
    call MPI_Grequest_start(query, release, cancel, 42_MPI_ADDRESS_KIND, request)
    call MPI_Grequest_complete(request)
    call MPI_Wait(request, status)
    call check_equal([status%MPI_TAG, freed], [42, 42], 'a generalized request')
  end subroutine

  subroutine session()
    type(MPI_Session) :: own
    type(MPI_Group) :: group
    integer :: members
    call MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, own)
    call MPI_Group_from_session_pset(own, 'mpi://WORLD', group)
    call MPI_Group_size(group, members)
    call MPI_Group_free(group)
    call MPI_Session_finalize(own)
    call check(members == nranks .and. own == MPI_SESSION_NULL, 'a session')
  end subroutine

  subroutine automatic_buffer()
    use iso_c_binding, only: c_ptr, c_loc, c_intptr_t
    type(c_ptr) :: address
    integer :: got, bytes
    call MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0)
    call MPI_Bsend(rank, 1, MPI_INTEGER, right, 0, MPI_COMM_WORLD)
    call MPI_Recv(got, 1, MPI_INTEGER, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Buffer_detach(address, bytes)
    call check(transfer(address, 0_c_intptr_t) == transfer(c_loc(MPI_BUFFER_AUTOMATIC), 0_c_intptr_t), 'MPI_BUFFER_AUTOMATIC')
  end subroutine

  subroutine spawn()
    character(len=4096) :: self
    type(MPI_Comm) :: child
    integer :: codes(1)
    if (rank /= 0) return
    call get_command_argument(0, self)
    call MPI_Comm_spawn(self, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, child, MPI_ERRCODES_IGNORE)
    call hear(child, 0)
    call MPI_Comm_spawn_multiple(1, [self], reshape(['a', 'b', ' '], [1, 3]), [1], [MPI_INFO_NULL], 0, MPI_COMM_SELF, child, codes)
    call hear(child, 2)
    call check_equal(codes, [MPI_SUCCESS], 'the codes of a spawn')
  end subroutine

  subroutine hear(child, want)
    type(MPI_Comm), intent(inout) :: child
    integer, intent(in) :: want
    call MPI_Recv(arguments, 1, MPI_INTEGER, 0, 0, child, MPI_STATUS_IGNORE)
    call check_equal(arguments, want, "a child's arguments")
    call MPI_Comm_disconnect(child)
  end subroutine

end program
