! MPI_SIZEOF on scalars and arrays, and datatypes chosen by size or precision.
program kinds
  use mpi
  use checks
  implicit none
  integer(2) :: short = 0
  integer(8) :: long(2) = 0
  real :: single(2, 2, 2) = 0
  double precision :: double = 0
  complex(kind(1d0)) :: pairs(3, 2) = 0
  integer :: bytes(5), datatype, ierr

  call start_test()
  call MPI_SIZEOF(short, bytes(1), ierr)
  call MPI_SIZEOF(long, bytes(2), ierr)
  call MPI_SIZEOF(single, bytes(3), ierr)
  call MPI_SIZEOF(double, bytes(4), ierr)
  call MPI_SIZEOF(pairs, bytes(5), ierr)
  call check_equal(bytes, [2, 8, 4, 8, 16], 'MPI_SIZEOF')

  call MPI_TYPE_MATCH_SIZE(MPI_TYPECLASS_REAL, bytes(4), datatype, ierr)
  call MPI_ALLREDUCE(2d0, double, 1, datatype, MPI_SUM, MPI_COMM_WORLD, ierr)
  call check_equal(nint(double), 2 * nranks, 'sum of a type matched by size')
  call MPI_TYPE_CREATE_F90_REAL(precision(double), range(double), datatype, ierr)
  call MPI_TYPE_SIZE(datatype, bytes(1), ierr)
  call check_equal(bytes(1), 8, 'type chosen by precision')
  call finish_test()
end program
