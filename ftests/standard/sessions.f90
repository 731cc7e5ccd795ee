! Sessions, partitioned communication and generalized requests, with the callbacks that they take.
module callbacks
  use mpi
  implicit none
  integer :: failed_session = -1, failure = -1, frees = 0
  logical :: was_complete = .false.
contains
  subroutine note_failure(session, code)
    integer :: session, code
    failed_session = session
    failure = code
  end subroutine

  subroutine query(state, status, ierr)
    integer(kind=MPI_ADDRESS_KIND) :: state
    integer :: status(MPI_STATUS_SIZE), ierr
    status(MPI_TAG) = int(state)
    call MPI_STATUS_SET_CANCELLED(status, .false., ierr)
    call MPI_STATUS_SET_ELEMENTS(status, MPI_INTEGER, 3, ierr)
  end subroutine

  subroutine release(state, ierr)
    integer(kind=MPI_ADDRESS_KIND) :: state
    integer :: ierr
    frees = frees + int(state)
    state = 0
    ierr = MPI_SUCCESS
  end subroutine

  subroutine cancel(state, complete, ierr)
    integer(kind=MPI_ADDRESS_KIND) :: state
    logical :: complete
    integer :: ierr
    was_complete = complete .and. state == 42
    ierr = MPI_SUCCESS
  end subroutine
end module

program sessions
  use mpi
  use checks
  use callbacks
  implicit none
  integer :: ierr

  call start_test()
  call test_session()
  call test_generalized()
  call test_partitioned()
  call finish_test()

contains

  subroutine test_session()
    character(len=MPI_MAX_PSET_NAME_LEN) :: name
    integer :: session, handler, group, comm, sets, n, length, total
    logical :: found
    call MPI_SESSION_CREATE_ERRHANDLER(note_failure, handler, ierr)
    call MPI_SESSION_INIT(MPI_INFO_NULL, handler, session, ierr)
    call MPI_SESSION_CALL_ERRHANDLER(session, MPI_ERR_OTHER, ierr)
    call check_equal([failed_session, failure], [session, MPI_ERR_OTHER], 'what the handler got')
    call MPI_SESSION_GET_NUM_PSETS(session, MPI_INFO_NULL, sets, ierr)
    found = .false.
    do n = 0, sets - 1
      length = len(name)
      call MPI_SESSION_GET_NTH_PSET(session, MPI_INFO_NULL, n, length, name, ierr)
      found = found .or. name == 'mpi://WORLD'
    end do
    call check(found, 'the world among the process sets')
    call MPI_GROUP_FROM_SESSION_PSET(session, 'mpi://WORLD  ', group, ierr)
    call MPI_COMM_CREATE_FROM_GROUP(group, 'tag' // repeat(' ', rank), MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, comm, ierr)
    call MPI_ALLREDUCE(1, total, 1, MPI_INTEGER, MPI_SUM, comm, ierr)
    call check_equal(total, nranks, 'ranks in the session')
    call MPI_COMM_FREE(comm, ierr)
    call MPI_GROUP_FREE(group, ierr)
    call MPI_SESSION_FINALIZE(session, ierr)
    call check_equal(session, MPI_SESSION_NULL, 'the finalized session')
  end subroutine

  subroutine test_generalized()
    integer(kind=MPI_ADDRESS_KIND), volatile :: state = 42
    integer :: request, status(MPI_STATUS_SIZE), count
    call MPI_GREQUEST_START(query, release, cancel, state, request, ierr)
    call MPI_GREQUEST_COMPLETE(request, ierr)
    call MPI_CANCEL(request, ierr)
    call check(was_complete, 'what the cancel function got')
    call MPI_WAIT(request, status, ierr)
    call MPI_GET_COUNT(status, MPI_INTEGER, count, ierr)
    call check_equal([status(MPI_TAG), count, frees, int(state)], [42, 3, 42, 0], 'the generalized request')
  end subroutine

  subroutine test_partitioned()
    integer(kind=MPI_COUNT_KIND), parameter :: two = 2
    integer, asynchronous :: sent(4), received(4)
    integer :: requests(2)
    logical, volatile :: arrived ! Open MPI's module says that MPI_PARRIVED only reads it
    call MPI_PSEND_INIT(sent, 2, two, MPI_INTEGER, right, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests(1), ierr)
    call MPI_PRECV_INIT(received, 2, two, MPI_INTEGER, left, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests(2), ierr)
    call MPI_STARTALL(2, requests, ierr)
    sent = [1, 2, 3, 4] + rank
    call MPI_PREADY(1, requests(1), ierr)
    call MPI_PREADY_LIST(1, [0], requests(1), ierr)
    arrived = .false.
    do while (.not. arrived)
      call MPI_PARRIVED(requests(2), 0, arrived, ierr)
    end do
    call MPI_WAITALL(2, requests, MPI_STATUSES_IGNORE, ierr)
    call check_equal(received, [1, 2, 3, 4] + left, 'the partitions')
    call MPI_REQUEST_FREE(requests(1), ierr)
    call MPI_REQUEST_FREE(requests(2), ierr)
  end subroutine

end program
