C     A Fortran program replaces an MPI routine and reaches the library
C     through its PMPI name.
      PROGRAM PROFIL
      USE CHECKS
      IMPLICIT NONE
      INCLUDE 'mpif.h'
      INTEGER CALLS, TOTAL(1), IERR
      COMMON /TALLY/ CALLS
      CALLS = 0
      CALL START_TEST
      CALL MPI_ALLREDUCE([3], TOTAL, 1, MPI_INTEGER, MPI_SUM,
     &                   MPI_COMM_WORLD, IERR)
      CALL CHECK_EQUAL(TOTAL(1), 3 * NRANKS, 'sum')
      CALL FINISH_TEST
      CALL CHECK_EQUAL(CALLS, 1, 'calls seen by the wrapper')
      END

      SUBROUTINE MPI_ALLREDUCE(SBUF, RBUF, N, TYPE, OP, COMM, IERR)
      IMPLICIT NONE
      INTEGER SBUF(*), RBUF(*), N, TYPE, OP, COMM, IERR, CALLS
      COMMON /TALLY/ CALLS
      CALLS = CALLS + 1
      CALL PMPI_ALLREDUCE(SBUF, RBUF, N, TYPE, OP, COMM, IERR)
      END
