! Windows through the mpi module, with TYPE(C_PTR) base pointers.
module window_recorders
  use mpi
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: wide = 2_MPI_ADDRESS_KIND**40
  integer(MPI_ADDRESS_KIND), volatile :: deleted_value = 0
  integer, volatile :: seen_window, seen_code

contains

  subroutine record_deletion(window, key, value, state, ierr)
    integer :: window, key, ierr
    integer(MPI_ADDRESS_KIND) :: value, state
    seen_window = window
    seen_code = key
    deleted_value = value + state
    ierr = MPI_SUCCESS
  end subroutine

  subroutine record_error(window, code)
    integer :: window, code
    seen_window = window
    seen_code = code
  end subroutine

end module

program one_sided
  use window_recorders
  use checks
  use iso_c_binding, only: c_ptr, c_f_pointer
  implicit none
  integer, parameter :: ak = MPI_ADDRESS_KIND, cells = 8
  integer(ak), parameter :: bytes = 4 * cells
  integer, pointer, volatile :: mine(:)
  type(c_ptr) :: base
  integer :: win, ierr

  call start_test()
  call MPI_WIN_ALLOCATE(bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, ierr)
  call c_f_pointer(base, mine, [cells])
  mine = 0
  call test_active_target()
  call test_passive_target()
  call test_properties()
  call test_callbacks_and_free()
  call test_shared()
  call test_dynamic()
  call finish_test()

contains

  subroutine test_active_target()
    integer :: column, all, origins, targets
    integer, volatile :: out(2), in(2)
    logical :: done
    call MPI_TYPE_VECTOR(2, 1, 2, MPI_INTEGER, column, ierr)
    call MPI_TYPE_COMMIT(column, ierr)
    out = [rank + 1, rank + 2]
    call MPI_WIN_FENCE(MPI_MODE_NOPRECEDE, win, ierr)
    call MPI_PUT(out, 2, MPI_INTEGER, right, 1_ak, 1, column, win, ierr)
    call MPI_PUT(out, 2, MPI_INTEGER, MPI_PROC_NULL, 0_ak, 2, MPI_INTEGER, win, ierr)
    call MPI_WIN_FENCE(MPI_MODE_NOSTORE + MPI_MODE_NOSUCCEED, win, ierr)
    call check_equal(mine(1:4), [0, left + 1, 0, left + 2], 'MPI_PUT')

    call MPI_WIN_GET_GROUP(win, all, ierr)
    call MPI_GROUP_INCL(all, 1, [left], origins, ierr)
    call MPI_GROUP_INCL(all, 1, [right], targets, ierr)
    call MPI_WIN_POST(origins, MPI_MODE_NOPUT, win, ierr)
    call MPI_WIN_START(targets, 0, win, ierr)
    call MPI_GET(in, 2, MPI_INTEGER, right, 1_ak, 1, column, win, ierr)
    call MPI_WIN_COMPLETE(win, ierr)
    done = .false.
    do while (.not. done)
      call MPI_WIN_TEST(win, done, ierr)
    end do
    call check_equal(in, out, 'MPI_GET')
    call MPI_TYPE_FREE(column, ierr)
  end subroutine

  subroutine test_passive_target()
    integer, volatile :: operands(3), seen(4)
    integer :: requests(2)
    operands = [5, 15, 40]
    call MPI_BARRIER(MPI_COMM_WORLD, ierr)
    call MPI_WIN_LOCK(MPI_LOCK_EXCLUSIVE, right, 0, win, ierr)
    call MPI_ACCUMULATE(operands, 1, MPI_INTEGER, right, 4_ak, 1, MPI_INTEGER, MPI_REPLACE, win, ierr)
    call MPI_FETCH_AND_OP(operands(1), seen(1), MPI_INTEGER, right, 4_ak, MPI_SUM, win, ierr)
    call MPI_GET_ACCUMULATE(operands, 1, MPI_INTEGER, seen(2), 1, MPI_INTEGER, right, 4_ak, 1, MPI_INTEGER, &
                            MPI_SUM, win, ierr)
    call MPI_COMPARE_AND_SWAP(operands(3), operands(2), seen(3), MPI_INTEGER, right, 4_ak, win, ierr)
    call MPI_WIN_FLUSH_LOCAL(right, win, ierr)
    call MPI_FETCH_AND_OP(operands(1), seen(4), MPI_INTEGER, right, 4_ak, MPI_NO_OP, win, ierr)
    call MPI_WIN_UNLOCK(right, win, ierr)
    call check_equal(seen, [5, 10, 15, 40], 'atomic operations')

    call MPI_BARRIER(MPI_COMM_WORLD, ierr)
    call MPI_WIN_LOCK_ALL(MPI_MODE_NOCHECK, win, ierr)
    call MPI_RPUT(operands, 1, MPI_INTEGER, right, 5_ak, 1, MPI_INTEGER, win, requests(1), ierr)
    call MPI_RACCUMULATE(operands, 1, MPI_INTEGER, right, 4_ak, 1, MPI_INTEGER, MPI_SUM, win, requests(2), ierr)
    call MPI_WAITALL(2, requests, MPI_STATUSES_IGNORE, ierr)
    call MPI_WIN_FLUSH(right, win, ierr)
    call MPI_RGET(seen(1), 1, MPI_INTEGER, right, 5_ak, 1, MPI_INTEGER, win, requests(1), ierr)
    call MPI_RGET_ACCUMULATE(operands, 1, MPI_INTEGER, seen(2), 1, MPI_INTEGER, right, 4_ak, 1, MPI_INTEGER, &
                             MPI_PROD, win, requests(2), ierr)
    call MPI_WAITALL(2, requests, MPI_STATUSES_IGNORE, ierr)
    call check_equal(seen(1:2), [5, 45], 'operations with requests')
    call MPI_WIN_FLUSH_LOCAL_ALL(win, ierr)
    call MPI_WIN_FLUSH_ALL(win, ierr)
    call MPI_BARRIER(MPI_COMM_WORLD, ierr)
    call MPI_WIN_SYNC(win, ierr)
    call check_equal(mine(5:6), [225, 5], 'the window after a flush')
    call MPI_WIN_UNLOCK_ALL(win, ierr)
  end subroutine

  ! Fortran gets the value where C gets a pointer to it.
  subroutine check_attribute(key, want, what)
    integer, intent(in) :: key
    integer(ak), intent(in) :: want
    character(len=*), intent(in) :: what
    integer(ak) :: value
    logical :: found
    call MPI_WIN_GET_ATTR(win, key, value, found, ierr)
    call check(found .and. value == want, what)
  end subroutine

  subroutine test_properties()
    character(len=MPI_MAX_OBJECT_NAME) :: text
    integer :: length, info
    logical :: found
    call check_attribute(MPI_WIN_BASE, transfer(base, 0_ak), 'MPI_WIN_BASE')
    call check_attribute(MPI_WIN_SIZE, bytes, 'MPI_WIN_SIZE')
    call check_attribute(MPI_WIN_DISP_UNIT, 4_ak, 'MPI_WIN_DISP_UNIT')
    call check_attribute(MPI_WIN_CREATE_FLAVOR, int(MPI_WIN_FLAVOR_ALLOCATE, ak), 'MPI_WIN_CREATE_FLAVOR')
    call check_attribute(MPI_WIN_MODEL, int(MPI_WIN_UNIFIED, ak), 'MPI_WIN_MODEL')

    call MPI_WIN_SET_NAME(win, 'the halo   ', ierr)
    call MPI_WIN_GET_NAME(win, text, length, ierr)
    call check(text == 'the halo' .and. length == 8, 'the name')

    call MPI_INFO_CREATE(info, ierr)
    call MPI_INFO_SET(info, 'accumulate_ops', 'same_op', ierr)
    call MPI_WIN_SET_INFO(win, info, ierr)
    call MPI_INFO_FREE(info, ierr)
    call MPI_WIN_GET_INFO(win, info, ierr)
    call MPI_INFO_GET(info, 'accumulate_ops', len(text), text, found, ierr)
    call check(found .and. text == 'same_op', 'a hint')
    call MPI_INFO_FREE(info, ierr)
  end subroutine

  subroutine test_callbacks_and_free()
    integer :: handler, current, key, freed
    call MPI_WIN_CREATE_ERRHANDLER(record_error, handler, ierr)
    call MPI_WIN_SET_ERRHANDLER(win, handler, ierr)
    call MPI_WIN_GET_ERRHANDLER(win, current, ierr)
    call check_equal(current, handler, 'the error handler')
    call MPI_WIN_CALL_ERRHANDLER(win, MPI_ERR_OTHER, ierr)
    call check_equal([seen_window, seen_code], [win, MPI_ERR_OTHER], 'arguments of the error handler')

    call MPI_WIN_CREATE_KEYVAL(MPI_WIN_DUP_FN, record_deletion, key, wide, ierr)
    call MPI_WIN_SET_ATTR(win, key, wide + 1, ierr)
    call check_attribute(key, wide + 1, 'an attribute')
    call MPI_WIN_DELETE_ATTR(win, key, ierr)
    call check(deleted_value == 2 * wide + 1 .and. seen_code == key, 'MPI_WIN_DELETE_ATTR')
    call MPI_WIN_SET_ATTR(win, key, wide + 2, ierr)
    freed = win
    call MPI_WIN_FREE(win, ierr)
    call check(deleted_value == 2 * wide + 2 .and. seen_window == freed, 'arguments of the delete callback')
    call check_equal(win, MPI_WIN_NULL, 'a freed window')
    call MPI_WIN_FREE_KEYVAL(key, ierr)
  end subroutine

  subroutine test_shared()
    integer :: host, me, unit
    integer(ak) :: size
    call MPI_COMM_SPLIT_TYPE(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, host, ierr)
    call MPI_COMM_RANK(host, me, ierr)
    call MPI_WIN_ALLOCATE_SHARED(merge(bytes, 0_ak, me == 0), 4, MPI_INFO_NULL, host, base, win, ierr)
    call MPI_WIN_SHARED_QUERY(win, 0, size, unit, base, ierr)
    call check(size == bytes .and. unit == 4, 'MPI_WIN_SHARED_QUERY')
    call c_f_pointer(base, mine, [cells])
    if (me == 0) mine = 77
    call MPI_WIN_FENCE(0, win, ierr)
    call check_equal(mine(cells), 77, 'shared memory')
    call MPI_WIN_FREE(win, ierr)
    call MPI_COMM_FREE(host, ierr)
  end subroutine

  subroutine test_dynamic()
    integer(ak) :: addresses(0:nranks - 1), address
    integer, volatile :: out(1)
    call MPI_ALLOC_MEM(bytes, MPI_INFO_NULL, base, ierr)
    call c_f_pointer(base, mine, [cells])
    call MPI_WIN_CREATE_DYNAMIC(MPI_INFO_NULL, MPI_COMM_WORLD, win, ierr)
    call MPI_WIN_ATTACH(win, mine(1), bytes, ierr)
    call MPI_GET_ADDRESS(mine(cells), address, ierr)
    call MPI_ALLGATHER(address, 1, MPI_AINT, addresses, 1, MPI_AINT, MPI_COMM_WORLD, ierr)
    out = rank + 9
    call MPI_WIN_FENCE(0, win, ierr)
    call MPI_PUT(out, 1, MPI_INTEGER, right, addresses(right), 1, MPI_INTEGER, win, ierr)
    call MPI_WIN_FENCE(0, win, ierr)
    call check_equal(mine(cells), left + 9, 'a dynamic window')
    call MPI_WIN_DETACH(win, mine(1), ierr)
    call MPI_WIN_FREE(win, ierr)
    call MPI_FREE_MEM(mine(1), ierr)
  end subroutine

end program
