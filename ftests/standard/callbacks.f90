! Attribute callbacks and error handlers that are written in Fortran.
module recorders
  use mpi
  use checks
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: wide = 2_MPI_ADDRESS_KIND**40
  integer(MPI_ADDRESS_KIND), volatile :: deleted_value
  integer, volatile :: seen_handle, seen_key, seen_code

contains

  subroutine add_state(handle, key, state, old, new, keep, ierr)
    integer :: handle, key, ierr
    integer(MPI_ADDRESS_KIND) :: state, old, new
    logical :: keep
    seen_handle = handle
    seen_key = key
    new = old + state
    keep = .true.
    ierr = MPI_SUCCESS
  end subroutine

  subroutine record_deletion(handle, key, value, state, ierr)
    integer :: handle, key, ierr
    integer(MPI_ADDRESS_KIND) :: value, state
    call check(state == wide, 'extra state')
    seen_handle = handle
    seen_key = key
    deleted_value = value
    ierr = MPI_SUCCESS
  end subroutine

  subroutine record_error(comm, code)
    integer :: comm, code
    seen_handle = comm
    seen_code = code
  end subroutine

end module

program callbacks
  use recorders
  implicit none
  integer(MPI_ADDRESS_KIND) :: value
  integer :: ierr
  logical :: found

  call start_test()
  call test_predefined_attribute()
  call test_communicator_attributes()
  call test_datatype_attributes()
  call test_errors()
  call finish_test()

contains

  ! Fortran gets the value where C gets a pointer to it.
  subroutine test_predefined_attribute()
    call MPI_COMM_GET_ATTR(MPI_COMM_WORLD, MPI_TAG_UB, value, found, ierr)
    call check(found .and. value >= 32767 .and. value <= huge(0), 'MPI_TAG_UB')
  end subroutine

  subroutine test_communicator_attributes()
    integer :: keys(3), copy, freed, i
    call MPI_COMM_CREATE_KEYVAL(add_state, record_deletion, keys(1), wide, ierr)
    call MPI_COMM_CREATE_KEYVAL(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, keys(2), wide, ierr)
    call MPI_COMM_CREATE_KEYVAL(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, keys(3), wide, ierr)
    do i = 1, 3
      call MPI_COMM_SET_ATTR(MPI_COMM_WORLD, keys(i), wide + i, ierr)
    end do
    call MPI_COMM_DUP(MPI_COMM_WORLD, copy, ierr)
    call check_equal([seen_handle, seen_key], [MPI_COMM_WORLD, keys(1)], 'arguments of the copy callback')
    call MPI_COMM_GET_ATTR(copy, keys(1), value, found, ierr)
    call check(found .and. value == 2 * wide + 1, 'value from the copy callback')
    call MPI_COMM_GET_ATTR(copy, keys(2), value, found, ierr)
    call check(found .and. value == wide + 2, 'MPI_COMM_DUP_FN')
    call MPI_COMM_GET_ATTR(copy, keys(3), value, found, ierr)
    call check(.not. found, 'MPI_COMM_NULL_COPY_FN')

    freed = copy
    call MPI_COMM_FREE(copy, ierr)
    call check(seen_handle == freed .and. deleted_value == 2 * wide + 1, 'arguments of the delete callback')
    do i = 1, 3
      call MPI_COMM_DELETE_ATTR(MPI_COMM_WORLD, keys(i), ierr)
      call MPI_COMM_FREE_KEYVAL(keys(i), ierr)
    end do
  end subroutine

  subroutine test_datatype_attributes()
    integer :: key, copy
    call MPI_TYPE_CREATE_KEYVAL(add_state, record_deletion, key, wide, ierr)
    call MPI_TYPE_SET_ATTR(MPI_REAL, key, -wide - 5, ierr)
    call MPI_TYPE_DUP(MPI_REAL, copy, ierr)
    call MPI_TYPE_GET_ATTR(copy, key, value, found, ierr)
    call check(found .and. value == -5 .and. seen_handle == MPI_REAL, 'copied datatype attribute')
    call MPI_TYPE_FREE(copy, ierr)
    call check(deleted_value == -5, 'deleted datatype attribute')
    call MPI_TYPE_DELETE_ATTR(MPI_REAL, key, ierr)
    call MPI_TYPE_FREE_KEYVAL(key, ierr)
  end subroutine

  subroutine test_errors()
    integer :: comm, handler, code, class
    call MPI_COMM_DUP(MPI_COMM_WORLD, comm, ierr)
    call MPI_COMM_SET_ERRHANDLER(comm, MPI_ERRORS_RETURN, ierr)
    call MPI_SEND(rank, -1, MPI_INTEGER, right, 0, comm, code)
    call MPI_ERROR_CLASS(code, class, ierr)
    call check_equal(class, MPI_ERR_COUNT, 'class of a returned error')

    call MPI_COMM_CREATE_ERRHANDLER(record_error, handler, ierr)
    call MPI_COMM_SET_ERRHANDLER(comm, handler, ierr)
    call MPI_ERRHANDLER_FREE(handler, ierr)
    call MPI_SEND(rank, 1, MPI_INTEGER, nranks, 0, comm, ierr)
    call MPI_ERROR_CLASS(seen_code, class, ierr)
    call check_equal([seen_handle, class], [comm, MPI_ERR_RANK], 'arguments of the handler')
    call MPI_COMM_CALL_ERRHANDLER(comm, MPI_ERR_OTHER, ierr)
    call check_equal(seen_code, MPI_ERR_OTHER, 'MPI_COMM_CALL_ERRHANDLER')
    call MPI_COMM_FREE(comm, ierr)
  end subroutine

end program
