! Reduces numbers that raise every floating-point exception inside the library, and none outside.
program numerics
  use mpi
  implicit none
  integer, parameter :: bits = selected_int_kind(18)
  double precision :: values(3), start
  integer :: ierror, info, i

  call mpi_init(ierror)
  start = mpi_wtime()
  do i = 1, 20000 ! the library's collector does arithmetic too
    call mpi_info_create(info, ierror)
    call mpi_info_set(info, 'key', repeat('x', 1000), ierror)
    call mpi_info_free(info, ierror)
  end do

  values = [huge(1d0), tiny(1d0), 2d0**(-530)]
  call mpi_allreduce(MPI_IN_PLACE, values, 3, MPI_DOUBLE_PRECISION, MPI_PROD, MPI_COMM_WORLD, ierror)
  ! Infinity, zero and a denormal number. As bits, since comparing numbers would raise exceptions here.
  if (any(transfer(values, [0_bits]) /= [2047_bits * 2_bits**52, 0_bits, 2_bits**14])) error stop 'wrong products'
  call mpi_allreduce(MPI_IN_PLACE, values, 3, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierror)
  if (mpi_wtime() < start) error stop 'time ran backwards'
  call mpi_finalize(ierror)
  stop
end program
