! Calls an extension, and passes Intel's .TRUE., which is -1.
program extensions
  implicit none
  include 'mpif.h'
  integer :: comm, cart, shrunk, class, dims(1), coords(1), ierror
  logical :: periods(1), all_true

  call MPI_Init(ierror)
  call MPI_Comm_dup(MPI_COMM_WORLD, comm, ierror)
  call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN, ierror)
  call MPIX_Comm_shrink(comm, shrunk, ierror)
  call MPI_Error_class((ierror), class, ierror)
  if (class /= MPI_ERR_UNSUPPORTED_OPERATION) error stop 'MPIX_Comm_shrink'

  call MPI_Comm_size(comm, dims(1), ierror)
  call MPI_Cart_create(comm, 1, dims, [-1], -1, cart, ierror)
  call MPI_Cart_get(cart, 1, dims, periods, coords, ierror)
  if (.not. periods(1)) error stop 'periods'
  call MPI_Allreduce(merge(-1, 2, coords(1) == 0), all_true, 1, MPI_LOGICAL, MPI_LAND, comm, ierror)
  if (.not. all_true) error stop 'MPI_LAND'
  call MPI_Finalize(ierror)
end program extensions
