! Windows through mpif.h, with integer base pointers.
program one_sided_mpif
  use checks
  use iso_c_binding, only: c_f_pointer, c_null_ptr
  implicit none
  include 'mpif.h'
  integer, parameter :: ak = MPI_ADDRESS_KIND
  double precision, target, volatile :: own(2)
  double precision, pointer :: cells(:)
  integer(ak) :: base, queried, size
  integer :: win, unit, key, ierr

  call start_test()
  call MPI_WIN_CREATE(own, 16_ak, 8, MPI_INFO_NULL, MPI_COMM_WORLD, win, ierr)
  call MPI_WIN_CREATE_KEYVAL(MPI_WIN_NULL_COPY_FN, MPI_WIN_NULL_DELETE_FN, key, 0_ak, ierr)
  call MPI_WIN_SET_ATTR(win, key, 1_ak, ierr)
  cells => own
  call add_up(nranks)

  call MPI_WIN_ALLOCATE(16_ak, 8, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, ierr)
  call c_f_pointer(transfer(base, c_null_ptr), cells, [2])
  call add_up(nranks)

  call MPI_WIN_ALLOCATE_SHARED(16_ak, 8, MPI_INFO_NULL, MPI_COMM_SELF, base, win, ierr)
  call MPI_WIN_SHARED_QUERY(win, MPI_PROC_NULL, size, unit, queried, ierr)
  call check(size == 16 .and. unit == 8 .and. queried == base, 'MPI_WIN_SHARED_QUERY')
  call c_f_pointer(transfer(base, c_null_ptr), cells, [2])
  call add_up(1)
  call finish_test()

contains

  ! Every member adds to every member's second cell, in each kind of epoch. Then the window is freed.
  subroutine add_up(members)
    integer, intent(in) :: members
    integer :: group
    cells = 1
    call MPI_WIN_FENCE(0, win, ierr)
    call add_to_all(members)
    call MPI_WIN_FENCE(MPI_MODE_NOSUCCEED, win, ierr)

    call MPI_WIN_LOCK_ALL(0, win, ierr)
    call add_to_all(members)
    call MPI_WIN_UNLOCK_ALL(win, ierr)
    call MPI_BARRIER(MPI_COMM_WORLD, ierr)

    call MPI_WIN_GET_GROUP(win, group, ierr)
    call MPI_WIN_POST(group, 0, win, ierr)
    call MPI_WIN_START(group, 0, win, ierr)
    call add_to_all(members)
    call MPI_WIN_COMPLETE(win, ierr)
    call MPI_WIN_WAIT(win, ierr)
    call check_equal(nint(cells), [1, 1 + 6 * members], 'the sum')
    call MPI_WIN_FREE(win, ierr)
  end subroutine

  subroutine add_to_all(members)
    integer, intent(in) :: members
    double precision, save :: two(1) = 2
    integer :: member
    do member = 0, members - 1
      call MPI_ACCUMULATE(two, 1, MPI_DOUBLE_PRECISION, member, 1_ak, 1, MPI_DOUBLE_PRECISION, MPI_SUM, win, ierr)
    end do
  end subroutine

end program
