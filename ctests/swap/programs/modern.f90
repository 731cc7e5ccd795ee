program modern
  use mpi_f08
  implicit none
  call MPI_Init()
  call MPI_Finalize()
end program modern
