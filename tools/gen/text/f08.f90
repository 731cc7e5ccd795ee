! The library knows these by their addresses.
module mpi_f08_link_constants
  use, intrinsic :: iso_c_binding, only: c_int
  use mpi_f08_types
  implicit none
  private :: c_int
  integer(c_int), bind(C, name="MPIR_F08_MPI_BOTTOM"), target :: MPI_BOTTOM
  integer(c_int), bind(C, name="MPIR_F08_MPI_IN_PLACE"), target :: MPI_IN_PLACE
  type(MPI_Status), bind(C, name="MPIR_F08_MPI_STATUS_IGNORE_OBJ"), target :: MPI_STATUS_IGNORE
  type(MPI_Status), bind(C, name="MPIR_F08_MPI_STATUSES_IGNORE_OBJ"), target :: MPI_STATUSES_IGNORE(1)
  integer, target :: MPI_ERRCODES_IGNORE(1), MPI_UNWEIGHTED(1), MPI_WEIGHTS_EMPTY(1), MPI_BUFFER_AUTOMATIC(1)
  character, target :: MPI_ARGV_NULL(1), MPI_ARGVS_NULL(1, 1)
end module

module mpi_f08
  use, intrinsic :: iso_c_binding, only: c_ptr
  use mpi_f08_compile_constants
  use mpi_f08_link_constants
  use mpi_f08_callbacks
  implicit none

  interface MPI_Sizeof
    subroutine MPI_Sizeof_f08ts(x, size, ierror) bind(C, name="dunlin_sizeof_f08")
      use, intrinsic :: iso_c_binding, only: c_int
      implicit none
      type(*), intent(in) :: x(..)
      integer(c_int), intent(out) :: size
      integer(c_int), optional, intent(out) :: ierror
    end subroutine
  end interface
  interface PMPI_Sizeof
    procedure MPI_Sizeof_f08ts
  end interface

  interface MPI_F_sync_reg
    subroutine MPI_F_sync_reg_f08ts(buf)
      implicit none
      type(*), asynchronous, target :: buf(..)
    end subroutine
  end interface
  procedure(MPI_F_sync_reg_f08ts) :: PMPI_F_sync_reg_f08ts
  interface PMPI_F_sync_reg
    procedure PMPI_F_sync_reg_f08ts
  end interface
