! Handles, statuses and attributes cross between Fortran and C; mixed_language.c is the other half.
program mixed_language
  use iso_c_binding, only: c_bool, c_int, c_intptr_t
  use mpi
  use checks
  implicit none

  interface
    subroutine c_send(value, destination, comm) bind(c)
      import
      integer(c_int), value :: value, destination, comm
    end subroutine
    subroutine c_wait(request, status) bind(c)
      import
      integer(c_int) :: request, status(*)
    end subroutine
    integer(c_int) function c_tag_of(status) bind(c)
      import
      integer(c_int) :: status(*)
    end function
    logical(c_bool) function c_is_status_ignore(status) bind(c)
      import
      integer(c_int) :: status(*)
    end function
    integer(c_intptr_t) function c_set_attribute(comm, key) bind(c)
      import
      integer(c_int), value :: comm, key
    end function
    integer(c_intptr_t) function c_read_wide_attribute(comm, key) bind(c)
      import
      integer(c_int), value :: comm, key
    end function
    integer(c_int) function c_read_int_attribute(comm, key) bind(c)
      import
      integer(c_int), value :: comm, key
    end function
    integer(c_int) function c_dup(comm) bind(c)
      import
      integer(c_int), value :: comm
    end function
    integer(c_int) function c_create_adding_op() bind(c)
      import
    end function
    integer(c_int) function c_create_errhandler() bind(c)
      import
    end function
    integer(c_int) function c_blamed() bind(c)
      import
    end function
    subroutine c_raise(comm) bind(c)
      import
      integer(c_int), value :: comm
    end subroutine
    integer(c_int) function c_sum(value) bind(c)
      import
      integer(c_int), value :: value
    end function
  end interface

  integer :: ierr

  call start_test()
  call test_requests_and_statuses()
  call test_attributes()
  call test_op_from_c()
  call test_error_handlers()
  call test_collectives_in_turn()
  call finish_test()

contains

  subroutine test_requests_and_statuses()
    integer, asynchronous :: got
    integer :: request, status(MPI_STATUS_SIZE), count
    call MPI_IRECV(got, 1, MPI_INTEGER, left, MPI_ANY_TAG, MPI_COMM_WORLD, request, ierr)
    call c_send(77, right, MPI_COMM_WORLD)
    call c_wait(request, status)
    call MPI_GET_COUNT(status, MPI_INTEGER, count, ierr)
    call check_equal([got, status(MPI_SOURCE), status(MPI_TAG), count, request], &
                     [77, left, 77, 1, MPI_REQUEST_NULL], 'request completed in C')
    call check_equal(c_tag_of(status), 77, 'status read in C')
    call check(logical(c_is_status_ignore(MPI_STATUS_IGNORE)), 'MPI_F_STATUS_IGNORE')
  end subroutine

  ! Fortran reads a C pointer as an integer; C reads a Fortran value through a pointer.
  subroutine test_attributes()
    integer(MPI_ADDRESS_KIND), parameter :: wide = 2_MPI_ADDRESS_KIND**40 + 3
    integer(MPI_ADDRESS_KIND) :: address, value
    integer :: key, comm, copy, narrow
    logical :: found
    call MPI_COMM_DUP(MPI_COMM_WORLD, comm, ierr)
    call MPI_COMM_CREATE_KEYVAL(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, wide, ierr)
    address = c_set_attribute(comm, key)
    call MPI_COMM_GET_ATTR(comm, key, value, found, ierr)
    call check(found .and. value == address, 'set in C, read in Fortran')

    call MPI_ATTR_PUT(comm, key, -9, ierr)
    call check_equal(c_read_int_attribute(comm, key), -9, 'set by MPI_ATTR_PUT, read in C')
    call MPI_COMM_GET_ATTR(comm, key, value, found, ierr)
    call check(found .and. value == -9, 'a narrow value is sign-extended')

    call MPI_COMM_SET_ATTR(comm, key, wide, ierr)
    call check(c_read_wide_attribute(comm, key) == wide, 'set in Fortran, read in C')
    call MPI_ATTR_GET(comm, key, narrow, found, ierr)
    call check(found .and. narrow == 3, 'a wide value is truncated')

    copy = c_dup(comm)
    call MPI_COMM_GET_ATTR(copy, key, value, found, ierr)
    call check(found .and. value == wide, 'copied by a call from C')
    call MPI_COMM_FREE(copy, ierr)
    call MPI_COMM_FREE(comm, ierr)
    call MPI_COMM_FREE_KEYVAL(key, ierr)
  end subroutine

  subroutine test_op_from_c()
    integer :: op, total
    op = c_create_adding_op()
    call MPI_ALLREDUCE(4, total, 1, MPI_INTEGER, op, MPI_COMM_WORLD, ierr)
    call check_equal(total, 4 * nranks, 'op created in C')
    call MPI_OP_FREE(op, ierr)
  end subroutine

  ! A handler gets its own language's handle, whichever language failed.
  subroutine test_error_handlers()
    integer :: handler
    external :: check_self
    call MPI_COMM_SET_ERRHANDLER(MPI_COMM_SELF, c_create_errhandler(), ierr)
    call MPI_COMM_CALL_ERRHANDLER(MPI_COMM_SELF, MPI_ERR_OTHER, ierr)
    call check_equal(c_blamed(), MPI_COMM_SELF, 'handler made in C')
    call MPI_COMM_CREATE_ERRHANDLER(check_self, handler, ierr)
    call MPI_COMM_SET_ERRHANDLER(MPI_COMM_SELF, handler, ierr)
    call c_raise(MPI_COMM_SELF)
  end subroutine

  ! Ranks may make one collective call in different languages.
  subroutine test_collectives_in_turn()
    integer :: round, total
    do round = 1, 20
      if (mod(round + rank, 3) == 0) then
        total = c_sum(round)
      else
        call MPI_ALLREDUCE(round, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
      end if
      call check_equal(total, round * nranks, 'sum in mixed languages')
    end do
  end subroutine

end program

subroutine check_self(comm, code)
  use mpi
  use checks
  implicit none
  integer :: comm, code
  call check_equal([comm, code], [MPI_COMM_SELF, MPI_ERR_OTHER], 'handler made in Fortran')
end subroutine
