! Address-sized arguments, MPI_BOTTOM, Fortran's array order and packing.
program datatypes
  use mpi
  use checks
  implicit none
  integer :: ierr

  call start_test()
  call test_bottom()
  call test_subarray()
  call test_wide_arguments()
  call test_pack()
  call finish_test()

contains

  subroutine test_bottom()
    integer, volatile :: number
    double precision, volatile :: values(2)
    integer(MPI_ADDRESS_KIND) :: addresses(2), second, returned(2)
    integer :: datatype, integers(3), members(2)
    number = rank + 1
    values = rank + 2
    call MPI_GET_ADDRESS(number, addresses(1), ierr)
    call MPI_GET_ADDRESS(values(1), addresses(2), ierr)
    call MPI_GET_ADDRESS(values(2), second, ierr)
    call check(MPI_AINT_DIFF(second, addresses(2)) == 8, 'MPI_AINT_DIFF')
    call check(MPI_AINT_ADD(addresses(2), 8_MPI_ADDRESS_KIND) == second, 'MPI_AINT_ADD')
    call MPI_TYPE_CREATE_STRUCT(2, [1, 2], addresses, [MPI_INTEGER, MPI_DOUBLE_PRECISION], datatype, ierr)
    call MPI_TYPE_COMMIT(datatype, ierr)
    call MPI_BCAST(MPI_BOTTOM, 1, datatype, 0, MPI_COMM_WORLD, ierr)
    call check_equal([number, nint(values)], [1, 2, 2], 'broadcast from MPI_BOTTOM')

    call MPI_TYPE_GET_CONTENTS(datatype, 3, 2, 2, integers, returned, members, ierr)
    call check_equal([integers, members], [2, 1, 2, MPI_INTEGER, MPI_DOUBLE_PRECISION], 'contents')
    call check(all(returned == addresses), 'addresses in the contents')
    call MPI_TYPE_FREE(datatype, ierr)
    call check_equal(datatype, MPI_DATATYPE_NULL, 'freed datatype')
  end subroutine

  ! Starts count from zero in Fortran too.
  subroutine test_subarray()
    integer :: grid(4, 3), got(4), patch, i
    grid = reshape([(i, i=1, 12)], [4, 3])
    call MPI_TYPE_CREATE_SUBARRAY(2, [4, 3], [2, 2], [1, 1], MPI_ORDER_FORTRAN, MPI_INTEGER, patch, ierr)
    call MPI_TYPE_COMMIT(patch, ierr)
    call MPI_SENDRECV(grid, 1, patch, right, 0, got, 4, MPI_INTEGER, left, 0, MPI_COMM_WORLD, &
                      MPI_STATUS_IGNORE, ierr)
    call check_equal(got, [grid(2:3, 2:3)], 'subarray')
    call MPI_TYPE_FREE(patch, ierr)
  end subroutine

  subroutine test_wide_arguments()
    integer(MPI_ADDRESS_KIND), parameter :: stride = 2_MPI_ADDRESS_KIND**33
    integer(MPI_ADDRESS_KIND) :: lb, extent
    integer(MPI_COUNT_KIND) :: bytes
    integer :: spread, resized
    call MPI_TYPE_CREATE_HVECTOR(2, 1, stride, MPI_INTEGER, spread, ierr)
    call MPI_TYPE_GET_EXTENT(spread, lb, extent, ierr)
    call check(lb == 0 .and. extent == stride + 4, 'extent beyond 32 bits')
    call MPI_TYPE_CREATE_RESIZED(spread, -stride, 3 * stride, resized, ierr)
    call MPI_TYPE_GET_EXTENT(resized, lb, extent, ierr)
    call check(lb == -stride .and. extent == 3 * stride, 'resized bounds')
    bytes = -1
    call MPI_TYPE_SIZE_X(resized, bytes, ierr)
    call check(bytes == 8, 'MPI_TYPE_SIZE_X')
    call MPI_TYPE_FREE(spread, ierr)
    call MPI_TYPE_FREE(resized, ierr)
  end subroutine

  ! A character buffer adds a hidden length argument, before or after that of the string.
  subroutine test_pack()
    character(len=64) :: packed
    character(len=4) :: word
    integer(MPI_ADDRESS_KIND) :: offset
    integer :: position, number
    position = 0
    call MPI_PACK(42, 1, MPI_INTEGER, packed, len(packed), position, MPI_COMM_WORLD, ierr)
    call MPI_PACK('knot', 4, MPI_CHARACTER, packed, len(packed), position, MPI_COMM_WORLD, ierr)
    position = 0
    call MPI_UNPACK(packed, len(packed), position, number, 1, MPI_INTEGER, MPI_COMM_WORLD, ierr)
    call MPI_UNPACK(packed, len(packed), position, word, 4, MPI_CHARACTER, MPI_COMM_WORLD, ierr)
    call check(number == 42 .and. word == 'knot', 'pack and unpack')

    offset = 0
    call MPI_PACK_EXTERNAL('external32  ', 258, 1, MPI_INTEGER, packed, 64_MPI_ADDRESS_KIND, offset, ierr)
    call check(offset == 4 .and. packed(:4) == char(0) // char(0) // char(1) // char(2), 'external32')
  end subroutine

end program
