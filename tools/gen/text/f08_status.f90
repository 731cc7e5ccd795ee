  type, public, bind(C) :: MPI_Status
    integer(c_int) :: count_lo, count_hi_and_cancelled
    integer(c_int) :: MPI_SOURCE, MPI_TAG, MPI_ERROR
  end type

  public :: MPI_Status_f2f08, MPI_Status_f082f, PMPI_Status_f2f08, PMPI_Status_f082f
  interface MPI_Status_f2f08
    subroutine MPI_Status_f2f08_f08(f_status, f08_status, ierror)
      import
      implicit none
      integer, intent(in) :: f_status(5)
      type(MPI_Status), intent(out) :: f08_status
      integer, optional, intent(out) :: ierror
    end subroutine
  end interface
  interface MPI_Status_f082f
    subroutine MPI_Status_f082f_f08(f08_status, f_status, ierror)
      import
      implicit none
      type(MPI_Status), intent(in) :: f08_status
      integer, intent(out) :: f_status(5)
      integer, optional, intent(out) :: ierror
    end subroutine
  end interface
  procedure(MPI_Status_f2f08_f08) :: PMPI_Status_f2f08
  procedure(MPI_Status_f082f_f08) :: PMPI_Status_f082f
