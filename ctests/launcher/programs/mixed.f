C     Old Fortran: one routine gets buffers of different types and ranks.
      PROGRAM MIXED
      INCLUDE 'mpif.h'
      INTEGER N, IERR
      DOUBLE PRECISION X(2)
      DATA N, X /7, 1.5D0, 2.5D0/
      CALL MPI_INIT(IERR)
      CALL MPI_BCAST(N, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, IERR)
      CALL MPI_BCAST(X, 2, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD,
     &               IERR)
      WRITE (*, '(I2)') N + NINT(X(1) + X(2))
      CALL MPI_FINALIZE(IERR)
      END
