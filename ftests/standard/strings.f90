! Strings go in with their padding stripped, and come out padded with blanks.
program strings
  use mpi
  use checks
  implicit none
  integer :: ierr

  call start_test()
  call test_names()
  call test_info()
  call test_error_strings()
  call finish_test()

contains

  subroutine check_padded(text, length, what)
    character(len=*), intent(in) :: text, what
    integer, intent(in) :: length
    call check(length > 0 .and. len_trim(text) == length .and. scan(text, char(0)) == 0, what)
  end subroutine

  subroutine test_names()
    character(len=MPI_MAX_PROCESSOR_NAME) :: host
    character(len=MPI_MAX_OBJECT_NAME) :: name
    integer :: length, comm
    host = repeat('#', len(host))
    call MPI_GET_PROCESSOR_NAME(host, length, ierr)
    call check_padded(host, length, 'processor name')

    name = repeat('#', len(name))
    call MPI_TYPE_GET_NAME(MPI_DOUBLE_PRECISION, name, length, ierr)
    call check(name == 'MPI_DOUBLE_PRECISION' .and. length == 20, 'datatype name')
    call MPI_COMM_DUP(MPI_COMM_WORLD, comm, ierr)
    call MPI_COMM_SET_NAME(comm, 'two words   ', ierr)
    call MPI_COMM_GET_NAME(comm, name, length, ierr)
    call check(name == 'two words' .and. length == 9, 'communicator name')
    call MPI_COMM_FREE(comm, ierr)
  end subroutine

  ! Info keys and values lose their leading blanks too.
  subroutine test_info()
    character(len=MPI_MAX_INFO_KEY) :: key
    character(len=20) :: value
    integer :: info, length
    logical :: found
    call MPI_INFO_CREATE(info, ierr)
    call MPI_INFO_SET(info, '  habitat  ', '  mud flats  ', ierr)
    key = repeat('#', len(key))
    call MPI_INFO_GET_NTHKEY(info, 0, key, ierr)
    call check(key == 'habitat', 'key')
    call MPI_INFO_GET_VALUELEN(info, key, length, found, ierr)
    call check(found .and. length == 9, 'length of a value')

    value = repeat('#', len(value))
    call MPI_INFO_GET(info, key, len(value), value, found, ierr)
    call check(found .and. value == 'mud flats', 'MPI_INFO_GET')
    call MPI_INFO_GET(info, 'absent', len(value), value, found, ierr)
    call check(.not. found .and. value == 'mud flats', 'an absent key leaves the value alone')

    ! Unlike in C, this length counts no terminator.
    value = repeat('#', len(value))
    length = len(value)
    call MPI_INFO_GET_STRING(info, key, length, value, found, ierr)
    call check(found .and. value == 'mud flats', 'MPI_INFO_GET_STRING')
    call check_equal(length, 9, 'length from MPI_INFO_GET_STRING')

    call MPI_INFO_DELETE(info, key, ierr)
    call MPI_INFO_GET_NKEYS(info, length, ierr)
    call check_equal(length, 0, 'keys after deletion')
    call MPI_INFO_FREE(info, ierr)
  end subroutine

  subroutine test_error_strings()
    character(len=MPI_MAX_ERROR_STRING) :: text
    integer :: length, class, code
    text = repeat('#', len(text))
    call MPI_ERROR_STRING(MPI_ERR_TRUNCATE, text, length, ierr)
    call check_padded(text, length, 'predefined error string')
    call MPI_ADD_ERROR_CLASS(class, ierr)
    call MPI_ADD_ERROR_CODE(class, code, ierr)
    call MPI_ADD_ERROR_STRING(code, 'singular   ', ierr)
    call MPI_ERROR_STRING(code, text, length, ierr)
    call check(text == 'singular' .and. length == 8, 'added error string')
  end subroutine

end program
