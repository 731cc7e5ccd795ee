! Statuses, logical flags and the 1-based indices of the wait and test families.
program point_to_point
  use mpi
  use checks
  implicit none
  integer :: ierr, style

  call start_test()
  call test_modes()
  do style = 1, 4
    call test_indices(style)
  end do
  call test_probes()
  call test_persistent_and_cancel()
  call test_array_sections()
  call finish_test()

contains

  subroutine check_status(status, source, tag, count, what)
    integer, intent(in) :: status(MPI_STATUS_SIZE), source, tag, count
    character(len=*), intent(in) :: what
    integer :: received
    call MPI_GET_COUNT(status, MPI_INTEGER, received, ierr)
    call check_equal([status(MPI_SOURCE), status(MPI_TAG), received], [source, tag, count], what)
  end subroutine

  subroutine test_modes()
    integer, asynchronous :: got(4), buffer(1000)
    integer :: requests(4), statuses(MPI_STATUS_SIZE, 4), tag, bytes
    call MPI_BUFFER_ATTACH(buffer, 4000, ierr)
    do tag = 1, 4
      call MPI_IRECV(got(tag), 1, MPI_INTEGER, left, tag, MPI_COMM_WORLD, requests(tag), ierr)
    end do
    call MPI_BARRIER(MPI_COMM_WORLD, ierr)
    call MPI_SEND(10, 1, MPI_INTEGER, right, 1, MPI_COMM_WORLD, ierr)
    call MPI_SSEND(20, 1, MPI_INTEGER, right, 2, MPI_COMM_WORLD, ierr)
    call MPI_BSEND(30, 1, MPI_INTEGER, right, 3, MPI_COMM_WORLD, ierr)
    call MPI_RSEND(40, 1, MPI_INTEGER, right, 4, MPI_COMM_WORLD, ierr)
    call MPI_WAITALL(4, requests, statuses, ierr)
    call check_equal(got, [10, 20, 30, 40], 'send modes')
    do tag = 1, 4
      call check_status(statuses(:, tag), left, tag, 1, 'status of each mode')
    end do
    call MPI_BUFFER_DETACH(buffer, bytes, ierr)
    call check_equal(bytes, 4000, 'size of the detached buffer')
  end subroutine

  ! Each style is one of the four calls; it returns a count of 0 or 1 here, or MPI_UNDEFINED.
  subroutine complete_some(style, requests, done, indices, statuses)
    integer, intent(in) :: style
    integer, intent(inout) :: requests(3)
    integer, intent(out) :: done, indices(3), statuses(MPI_STATUS_SIZE, 3)
    logical :: flag
    flag = .true.
    select case (style)
    case (1)
      call MPI_WAITANY(3, requests, indices(1), statuses(:, 1), ierr)
    case (2)
      call MPI_TESTANY(3, requests, indices(1), flag, statuses(:, 1), ierr)
    case (3)
      call MPI_WAITSOME(3, requests, done, indices, statuses, ierr)
    case (4)
      call MPI_TESTSOME(3, requests, done, indices, statuses, ierr)
    end select
    if (style > 2) return
    done = merge(1, 0, flag)
    if (flag .and. indices(1) == MPI_UNDEFINED) done = MPI_UNDEFINED
  end subroutine

  subroutine test_indices(style)
    integer, intent(in) :: style
    integer, asynchronous :: got
    integer :: requests(3), indices(3), statuses(MPI_STATUS_SIZE, 3), slot, done
    requests = MPI_REQUEST_NULL
    do slot = 1, 3
      call MPI_IRECV(got, 1, MPI_INTEGER, left, slot, MPI_COMM_WORLD, requests(slot), ierr)
      call MPI_SEND(slot, 1, MPI_INTEGER, right, slot, MPI_COMM_WORLD, ierr)
      done = 0
      do while (done == 0)
        call complete_some(style, requests, done, indices, statuses)
      end do
      call check_equal([done, indices(1), requests(slot)], [1, slot, MPI_REQUEST_NULL], 'index')
      call check_status(statuses(:, 1), left, slot, 1, 'status of the completed request')
    end do
    call complete_some(style, requests, done, indices, statuses)
    call check_equal(done, MPI_UNDEFINED, 'no active request')
  end subroutine

  subroutine test_probes()
    integer, parameter :: sent(3) = [7, 8, 9]
    integer :: status(MPI_STATUS_SIZE), got(3), request, message
    logical :: found
    call MPI_IPROBE(left, 99, MPI_COMM_WORLD, found, status, ierr)
    call check(.not. found, 'probe for nothing')
    call MPI_ISEND(sent, 3, MPI_INTEGER, right, 5, MPI_COMM_WORLD, request, ierr)
    do while (.not. found)
      call MPI_IPROBE(MPI_ANY_SOURCE, 5, MPI_COMM_WORLD, found, status, ierr)
    end do
    call check_status(status, left, 5, 3, 'status of MPI_IPROBE')
    call MPI_MPROBE(left, MPI_ANY_TAG, MPI_COMM_WORLD, message, MPI_STATUS_IGNORE, ierr)
    call MPI_MRECV(got, 3, MPI_INTEGER, message, status, ierr)
    call check_equal([got, message], [sent, MPI_MESSAGE_NULL], 'matched receive')
    call MPI_WAIT(request, MPI_STATUS_IGNORE, ierr)

    call MPI_RECV(got, 3, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, status, ierr)
    call check_status(status, MPI_PROC_NULL, MPI_ANY_TAG, 0, 'status from MPI_PROC_NULL')
  end subroutine

  subroutine test_persistent_and_cancel()
    integer, asynchronous :: sent, got
    integer :: requests(2), status(MPI_STATUS_SIZE), round
    logical :: flag
    call MPI_RECV_INIT(got, 1, MPI_INTEGER, left, 6, MPI_COMM_WORLD, requests(1), ierr)
    call MPI_SEND_INIT(sent, 1, MPI_INTEGER, right, 6, MPI_COMM_WORLD, requests(2), ierr)
    do round = 1, 3
      sent = round
      call MPI_STARTALL(2, requests, ierr)
      flag = .false.
      do while (.not. flag)
        call MPI_TESTALL(2, requests, flag, MPI_STATUSES_IGNORE, ierr)
      end do
      call check_equal(got, round, 'persistent receive')
    end do
    call MPI_START(requests(1), ierr)
    call MPI_CANCEL(requests(1), ierr)
    call MPI_WAIT(requests(1), status, ierr)
    call MPI_TEST_CANCELLED(status, flag, ierr)
    call check(flag, 'cancelled receive')
    call MPI_REQUEST_FREE(requests(1), ierr)
    call MPI_REQUEST_FREE(requests(2), ierr)
  end subroutine

  ! The compiler copies a strided section in and out around a blocking call.
  subroutine test_array_sections()
    integer :: grid(2, 3)
    grid = reshape([rank, -1, 10, -1, 20, -1], [2, 3])
    call MPI_SENDRECV(grid(1, :), 3, MPI_INTEGER, right, 7, grid(2, :), 3, MPI_INTEGER, left, 7, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)
    call check_equal(grid(2, :), [left, 10, 20], 'array section')
  end subroutine

end program
