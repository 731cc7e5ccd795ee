  interface
    subroutine MPI_Sizeof(x, size, ierror) bind(C, name="dunlin_sizeof")
      use, intrinsic :: iso_c_binding, only: c_int
      implicit none
      type(*), intent(in) :: x(..)
      integer(c_int), intent(out) :: size, ierror
    end subroutine
    subroutine MPI_F_sync_reg(buf)
      implicit none
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: buf
      type(*) :: buf(*)
    end subroutine
  end interface
