! What every program here shares: checks, and the line that reports success.
! It exports no MPI name, so it suits programs that include mpif.h too.
module checks
  use mpi
  use iso_fortran_env, only: error_unit
  implicit none
  private
  public :: rank, nranks, left, right, start_test, find_place, finish_test, check, check_equal

  ! In MPI_COMM_WORLD; left and right are this rank's neighbours in a ring.
  integer, protected :: rank = -1, nranks, left, right

  interface check_equal
    module procedure check_integer, check_integers
  end interface

contains

  subroutine start_test()
    integer :: ierr
    ierr = -1
    call MPI_INIT(ierr)
    call check_equal(ierr, MPI_SUCCESS, 'ierror of MPI_INIT')
    call find_place()
  end subroutine

  subroutine find_place()
    integer :: ierr
    call MPI_COMM_RANK(MPI_COMM_WORLD, rank, ierr)
    call MPI_COMM_SIZE(MPI_COMM_WORLD, nranks, ierr)
    left = modulo(rank - 1, nranks)
    right = modulo(rank + 1, nranks)
  end subroutine

  ! Finalizes, and reports how many ranks got this far and on which library.
  subroutine finish_test()
    character(len=MPI_MAX_LIBRARY_VERSION_STRING) :: version
    integer :: joined, length, ierr
    call MPI_REDUCE(1, joined, 1, MPI_INTEGER, MPI_SUM, 0, MPI_COMM_WORLD, ierr)
    call MPI_GET_LIBRARY_VERSION(version, length, ierr)
    length = index(version(:length) // new_line('a'), new_line('a')) - 1
    call MPI_FINALIZE(ierr)
    if (rank == 0) print '(a, i0, 2a)', 'passed on ', joined, ' ranks of ', version(:length)
  end subroutine

  subroutine check(condition, what)
    logical, intent(in) :: condition
    character(len=*), intent(in) :: what
    if (condition) return
    write (error_unit, '(a, i0, 2a)') 'rank ', rank, ': check failed: ', what
    stop 1
  end subroutine

  subroutine check_integer(got, want, what)
    integer, intent(in) :: got, want
    character(len=*), intent(in) :: what
    call check_integers([got], [want], what)
  end subroutine

  subroutine check_integers(got, want, what)
    integer, intent(in) :: got(:), want(size(got))
    character(len=*), intent(in) :: what
    if (any(got /= want)) write (error_unit, *) 'got', got, 'want', want
    call check(all(got == want), what)
  end subroutine

end module
