! Its reduction makes the mistake that the argument names.
module mistakes
  use, intrinsic :: iso_c_binding
  implicit none
contains
  subroutine faulty_product(in, inout, length, datatype)
    integer, intent(in) :: length, datatype
    double precision, intent(in) :: in(length)
    double precision, intent(inout) :: inout(length)
    double precision, pointer :: nowhere
    character(len=16) :: mistake
    call get_command_argument(1, mistake)
    call c_f_pointer(transfer(4096_c_intptr_t, c_null_ptr), nowhere)
    if (mistake == 'pointer') nowhere = datatype
    inout = in * inout
  end subroutine
end module

program faulty_op
  use mistakes
  use mpi
  implicit none
  double precision :: a(1), b(1)
  integer :: ierror, op

  call mpi_init(ierror)
  call mpi_op_create(faulty_product, .true., op, ierror)
  a = huge(1d0)
  b = a
  call mpi_reduce_local(a, b, 1, MPI_DOUBLE_PRECISION, op, ierror)
  call mpi_finalize(ierror)
end program
