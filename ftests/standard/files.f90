! Files: handles, names, offsets of their own kind, and the callbacks that only they have.
module file_callbacks
  use mpi
  implicit none
  integer :: handled_file = -1, handled_code = MPI_SUCCESS

contains

  subroutine handle(file, code)
    integer :: file, code
    handled_file = file
    handled_code = code
  end subroutine

  subroutine add_state(user, datatype, count, stored, position, state, ierror)
    integer :: user(*), datatype, count, stored(*), ierror
    integer(kind=MPI_OFFSET_KIND) :: position
    integer(kind=MPI_ADDRESS_KIND) :: state
    stored(:count) = user(position + 1:position + count) + int(state)
    ierror = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER)
  end subroutine

  subroutine same_extent(datatype, extent, state, ierror)
    integer :: datatype, ierror
    integer(kind=MPI_ADDRESS_KIND) :: extent, state, lb
    call MPI_TYPE_GET_EXTENT(datatype, lb, extent, ierror)
    if (state /= 100) ierror = MPI_ERR_ARG
  end subroutine

end module

program files
  use mpi
  use checks
  use file_callbacks
  implicit none
  integer, parameter :: OFFSET = MPI_OFFSET_KIND, SCRATCH = MPI_MODE_CREATE + MPI_MODE_DELETE_ON_CLOSE
  character(len=80) :: path
  integer :: ierr

  call start_test()
  write (path, '(a, i0)') '/tmp/dunlin-fortran-file-', getpid()
  call MPI_BCAST(path, len(path), MPI_CHARACTER, 0, MPI_COMM_WORLD, ierr)
  call test_handlers()
  call MPI_FILE_SET_ERRHANDLER(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL, ierr)
  call test_views()
  call test_sequential()
  if (.not. on_mpich()) call test_representation() ! it takes no conversion functions
  call finish_test()

contains

  logical function on_mpich()
    character(len=MPI_MAX_LIBRARY_VERSION_STRING) :: version
    integer :: length
    call MPI_GET_LIBRARY_VERSION(version, length, ierr)
    on_mpich = version(:5) == 'MPICH'
  end function

  subroutine close_file(file)
    integer, intent(inout) :: file
    call MPI_FILE_CLOSE(file, ierr)
    call check(file == MPI_FILE_NULL, 'a closed file')
    call MPI_BARRIER(MPI_COMM_WORLD, ierr)
  end subroutine

  subroutine test_handlers()
    integer :: file, handler, code, class
    call MPI_FILE_OPEN(MPI_COMM_WORLD, path, MPI_MODE_RDONLY, MPI_INFO_NULL, file, code)
    call MPI_ERROR_CLASS(code, class, ierr)
    call check_equal(class, MPI_ERR_NO_SUCH_FILE, 'a missing file')
    call MPI_FILE_OPEN(MPI_COMM_WORLD, path, SCRATCH + MPI_MODE_RDWR, MPI_INFO_NULL, file, ierr)
    call MPI_FILE_CREATE_ERRHANDLER(handle, handler, ierr)
    call MPI_FILE_SET_ERRHANDLER(file, handler, ierr)
    call MPI_ERRHANDLER_FREE(handler, ierr)
    call MPI_FILE_CALL_ERRHANDLER(file, MPI_ERR_IO, ierr)
    call check_equal(handled_code, MPI_ERR_IO, 'the code for the handler')
    if (.not. on_mpich()) call check_equal(handled_file, file, 'its file') ! MPICH 4 passes C's handle
    call close_file(file)
  end subroutine

  subroutine test_views()
    integer(kind=OFFSET), parameter :: far = 5000000000_OFFSET
    integer :: file, column, etype, filetype, mode, request, count, status(MPI_STATUS_SIZE)
    integer, volatile :: got(3)
    integer(kind=OFFSET) :: disp
    character(len=MPI_MAX_DATAREP_STRING) :: datarep
    logical :: exists
    call MPI_FILE_OPEN(MPI_COMM_WORLD, path, SCRATCH + MPI_MODE_RDWR, MPI_INFO_NULL, file, ierr)
    inquire (file=trim(path), exist=exists)
    call check(exists, 'the name without its blanks')
    call MPI_FILE_GET_AMODE(file, mode, ierr)
    call check_equal(mode, SCRATCH + MPI_MODE_RDWR, 'amode')
    call MPI_TYPE_VECTOR(3, 1, nranks, MPI_INTEGER, column, ierr)
    call MPI_TYPE_COMMIT(column, ierr)
    call MPI_FILE_SET_VIEW(file, far + 4 * rank, MPI_INTEGER, column, 'native  ', MPI_INFO_NULL, ierr)
    call MPI_FILE_WRITE_ALL(file, [1, 2, 3] + 10 * rank, 3, MPI_INTEGER, MPI_STATUS_IGNORE, ierr)
    call MPI_FILE_IREAD_AT(file, 0_OFFSET, got, 3, MPI_INTEGER, request, ierr)
    call MPI_WAIT(request, status, ierr)
    call MPI_GET_COUNT(status, MPI_INTEGER, count, ierr)
    call check_equal([got, count], [[1, 2, 3] + 10 * rank, 3], 'a column')

    datarep = repeat('#', len(datarep))
    call MPI_FILE_GET_VIEW(file, disp, etype, filetype, datarep, ierr)
    call check(disp == far + 4 * rank .and. etype == MPI_INTEGER .and. datarep == 'native', 'the view')
    call MPI_FILE_SEEK(file, -2_OFFSET, MPI_SEEK_CUR, ierr)
    call MPI_FILE_GET_POSITION(file, disp, ierr)
    call check(disp == 1, 'position')
    call MPI_TYPE_FREE(filetype, ierr)
    call MPI_TYPE_FREE(column, ierr)
    call close_file(file)
  end subroutine

  subroutine test_sequential()
    integer :: file, etype, filetype
    integer(kind=OFFSET) :: disp
    character(len=MPI_MAX_DATAREP_STRING) :: datarep
    call MPI_FILE_OPEN(MPI_COMM_WORLD, path, SCRATCH + MPI_MODE_WRONLY + MPI_MODE_SEQUENTIAL, MPI_INFO_NULL, file, ierr)
    call MPI_FILE_WRITE_ORDERED(file, [rank], 1, MPI_INTEGER, MPI_STATUS_IGNORE, ierr)
    call MPI_FILE_SET_VIEW(file, MPI_DISPLACEMENT_CURRENT, MPI_INTEGER, MPI_INTEGER, 'native', MPI_INFO_NULL, ierr)
    call MPI_FILE_GET_VIEW(file, disp, etype, filetype, datarep, ierr)
    call check(disp == 4 * nranks, 'the current displacement')
    call close_file(file)
  end subroutine

  subroutine test_representation()
    external :: MPI_CONVERSION_FN_NULL ! which MPICH 4 does not declare
    integer :: file, got(2)
    call MPI_REGISTER_DATAREP('raised', MPI_CONVERSION_FN_NULL, add_state, same_extent, 100_MPI_ADDRESS_KIND, ierr)
    call MPI_FILE_OPEN(MPI_COMM_WORLD, path, SCRATCH + MPI_MODE_RDWR, MPI_INFO_NULL, file, ierr)
    call MPI_FILE_SET_VIEW(file, 8_OFFSET * rank, MPI_INTEGER, MPI_INTEGER, 'raised', MPI_INFO_NULL, ierr)
    call MPI_FILE_WRITE(file, [rank, 7], 2, MPI_INTEGER, MPI_STATUS_IGNORE, ierr)
    call MPI_FILE_READ_AT(file, 0_OFFSET, got, 2, MPI_INTEGER, MPI_STATUS_IGNORE, ierr)
    call check_equal(got, [rank, 7] + 100, 'converted only on the way out')
    call close_file(file)
  end subroutine

end program
