! Collectives on Fortran's types, in place, with arrays of handles and with a user op.
program collectives
  use mpi
  use checks
  implicit none
  integer :: ierr, i

  call start_test()
  call test_predefined_ops()
  call test_in_place()
  call test_alltoallw()
  call test_requests()
  call test_user_op()
  call finish_test()

contains

  subroutine test_predefined_ops()
    logical :: flags(3), every(3), odd(3)
    double precision :: pair(2), best(2)
    complex(kind(1d0)) :: sum
    integer(8) :: wide
    flags = [.true., rank == 0, .false.]
    call MPI_ALLREDUCE(flags, every, 3, MPI_LOGICAL, MPI_LAND, MPI_COMM_WORLD, ierr)
    call check(all(every .eqv. [.true., nranks == 1, .false.]), 'MPI_LAND')
    call MPI_ALLREDUCE(flags, odd, 3, MPI_LOGICAL, MPI_LXOR, MPI_COMM_WORLD, ierr)
    call check(all(odd .eqv. [mod(nranks, 2) == 1, .true., .false.]), 'MPI_LXOR')

    pair = [dble(rank / 2), dble(rank)]
    call MPI_ALLREDUCE(pair, best, 1, MPI_2DOUBLE_PRECISION, MPI_MAXLOC, MPI_COMM_WORLD, ierr)
    call check_equal(nint(best), [1, 2] * ((nranks - 1) / 2), 'MPI_MAXLOC')
    call MPI_SCAN((1d0, 2d0), sum, 1, MPI_DOUBLE_COMPLEX, MPI_SUM, MPI_COMM_WORLD, ierr)
    call check_equal(nint([real(sum), aimag(sum)]), [1, 2] * (rank + 1), 'complex scan')
    call MPI_ALLREDUCE(2_8**40, wide, 1, MPI_INTEGER8, MPI_SUM, MPI_COMM_WORLD, ierr)
    call check(wide == nranks * 2_8**40, 'MPI_INTEGER8')
  end subroutine

  subroutine test_in_place()
    integer :: table(0:nranks - 1), ranks(nranks), ones(nranks), mine
    ranks = [(i, i=0, nranks - 1)]
    ones = 1
    table(rank) = rank
    call MPI_ALLGATHER(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, table, 1, MPI_INTEGER, MPI_COMM_WORLD, ierr)
    call check_equal(table, ranks, 'allgather in place')

    table = 100 * rank + ranks
    call MPI_ALLTOALL(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, table, 1, MPI_INTEGER, MPI_COMM_WORLD, ierr)
    call check_equal(table, 100 * ranks + rank, 'alltoall in place')

    table = ranks
    call MPI_REDUCE_SCATTER(MPI_IN_PLACE, table, ones, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
    call check_equal(table(0), rank * nranks, 'reduce-scatter in place')

    ! Displacements count from zero in Fortran too.
    if (rank == 0) then
      table = 10 * ranks
      call MPI_SCATTERV(table, ones, ranks, MPI_INTEGER, MPI_IN_PLACE, 0, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)
      call MPI_GATHERV(MPI_IN_PLACE, 0, MPI_INTEGER, table, ones, ranks, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)
      call check_equal(table, 11 * ranks, 'scatterv and gatherv in place')
    else
      call MPI_SCATTERV(table, ones, ranks, MPI_INTEGER, mine, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)
      call MPI_GATHERV(mine + rank, 1, MPI_INTEGER, table, ones, ranks, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)
    end if
  end subroutine

  subroutine test_alltoallw()
    integer :: sent(nranks), got(nranks), ones(nranks), offsets(nranks), types(nranks)
    sent = [(100 * rank + i, i=0, nranks - 1)]
    ones = 1
    offsets = [(i * storage_size(i) / 8, i=0, nranks - 1)]
    types = MPI_INTEGER
    call MPI_ALLTOALLW(sent, ones, offsets, types, got, ones, offsets, types, MPI_COMM_WORLD, ierr)
    call check_equal(got, [(100 * i + rank, i=0, nranks - 1)], 'alltoallw')
  end subroutine

  subroutine test_requests()
    integer, asynchronous :: total, shared
    integer :: requests(3), round
    call MPI_ALLREDUCE_INIT(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &
                            requests(1), ierr)
    do round = 1, 2
      total = round
      shared = rank + round
      call MPI_START(requests(1), ierr)
      call MPI_IBCAST(shared, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, requests(2), ierr)
      call MPI_IBARRIER(MPI_COMM_WORLD, requests(3), ierr)
      call MPI_WAITALL(3, requests, MPI_STATUSES_IGNORE, ierr)
      call check_equal([total, shared], [round * nranks, round], 'persistent and nonblocking')
    end do
    call MPI_REQUEST_FREE(requests(1), ierr)
  end subroutine

  subroutine test_user_op()
    external :: keep_ends
    integer :: op, ends(2)
    logical :: commutes
    call MPI_OP_CREATE(keep_ends, .false., op, ierr)
    call MPI_OP_COMMUTATIVE(op, commutes, ierr)
    call check(.not. commutes, 'MPI_OP_COMMUTATIVE')
    call MPI_ALLREDUCE([rank, rank], ends, 1, MPI_2INTEGER, op, MPI_COMM_WORLD, ierr)
    call check_equal(ends, [0, nranks - 1], 'order of a user op')
    call MPI_REDUCE_LOCAL([-5, -6], ends, 1, MPI_2INTEGER, op, ierr)
    call check_equal(ends, [-5, nranks - 1], 'MPI_REDUCE_LOCAL')
    call MPI_OP_FREE(op, ierr)
    call check_equal(op, MPI_OP_NULL, 'freed op')
  end subroutine

end program

! Joins two intervals: the first one's start, and the second one's end.
subroutine keep_ends(first, second, length, datatype)
  use mpi
  use checks
  implicit none
  integer :: length, datatype, first(2, length), second(2, length)
  call check_equal(datatype, MPI_2INTEGER, 'datatype given to a user op')
  second(1, :) = first(1, :)
end subroutine
