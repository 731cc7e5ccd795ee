! Logical arguments and arrays of them, in start-up, communicators and topologies.
program communicators
  use mpi
  use checks
  implicit none
  integer :: ierr, level
  logical :: flag

  call MPI_INITIALIZED(flag, ierr)
  call check(.not. flag, 'initialized too early')
  call MPI_INIT_THREAD(MPI_THREAD_FUNNELED, level, ierr)
  call find_place()
  call MPI_IS_THREAD_MAIN(flag, ierr)
  call check(flag .and. level >= MPI_THREAD_FUNNELED, 'thread level')
  call test_groups()
  if (nranks > 1) call test_merge()
  call test_cartesian()
  call test_unweighted_graph()
  call finish_test()
  call MPI_FINALIZED(flag, ierr)
  call check(flag, 'finalized')

contains

  subroutine test_groups()
    integer :: world, reversed, comm, translated(2), new_rank
    call MPI_COMM_GROUP(MPI_COMM_WORLD, world, ierr)
    call MPI_GROUP_RANGE_INCL(world, 1, reshape([nranks - 1, 0, -1], [3, 1]), reversed, ierr)
    call MPI_GROUP_TRANSLATE_RANKS(reversed, 2, [0, MPI_PROC_NULL], world, translated, ierr)
    call check_equal(translated, [nranks - 1, MPI_PROC_NULL], 'translated ranks')
    call MPI_COMM_CREATE(MPI_COMM_WORLD, reversed, comm, ierr)
    call MPI_COMM_RANK(comm, new_rank, ierr)
    call check_equal(new_rank, nranks - 1 - rank, 'rank in a reversed communicator')
    call MPI_COMM_FREE(comm, ierr)
    call MPI_GROUP_FREE(reversed, ierr)
    call MPI_GROUP_FREE(world, ierr)
    call check_equal([comm, world], [MPI_COMM_NULL, MPI_GROUP_NULL], 'freed handles')
  end subroutine

  subroutine test_merge()
    integer :: part, inter, merged, new_rank
    call MPI_COMM_SPLIT(MPI_COMM_WORLD, min(rank, 1), rank, part, ierr)
    call MPI_INTERCOMM_CREATE(part, 0, MPI_COMM_WORLD, 1 - min(rank, 1), 0, inter, ierr)
    call MPI_COMM_TEST_INTER(inter, flag, ierr)
    call check(flag, 'MPI_COMM_TEST_INTER')
    call MPI_INTERCOMM_MERGE(inter, rank == 0, merged, ierr)
    call MPI_COMM_RANK(merged, new_rank, ierr)
    call check_equal(new_rank, left, 'rank after a merge that puts rank 0 last')
    call MPI_COMM_FREE(merged, ierr)
    call MPI_COMM_FREE(inter, ierr)
    call MPI_COMM_FREE(part, ierr)
  end subroutine

  subroutine test_cartesian()
    integer :: dims(2), coords(2), grid, ring, source, destination, got(2)
    logical :: periods(2)
    dims = [1, 0]
    call MPI_DIMS_CREATE(nranks, 2, dims, ierr)
    call MPI_CART_CREATE(MPI_COMM_WORLD, 2, dims, [.false., .true.], .false., grid, ierr)
    call MPI_CART_GET(grid, 2, dims, periods, coords, ierr)
    call check_equal([dims, coords], [1, nranks, 0, rank], 'shape of the grid')
    call check(all(periods .eqv. [.false., .true.]), 'periods')
    call MPI_CART_SHIFT(grid, 1, 1, source, destination, ierr)
    call check_equal([source, destination], [left, right], 'shift; directions count from zero')
    call MPI_CART_SUB(grid, [.false., .true.], ring, ierr)
    call MPI_NEIGHBOR_ALLGATHER(rank, 1, MPI_INTEGER, got, 1, MPI_INTEGER, ring, ierr)
    call check_equal(got, [left, right], 'neighbours in a ring')
    call MPI_COMM_FREE(ring, ierr)
    call MPI_COMM_FREE(grid, ierr)
  end subroutine

  subroutine test_unweighted_graph()
    integer(MPI_ADDRESS_KIND), parameter :: origin(1) = 0
    integer :: graph, sources, destinations, got
    call MPI_DIST_GRAPH_CREATE_ADJACENT(MPI_COMM_WORLD, 1, [left], MPI_UNWEIGHTED, 1, [right], MPI_UNWEIGHTED, &
                                        MPI_INFO_NULL, .false., graph, ierr)
    call MPI_DIST_GRAPH_NEIGHBORS_COUNT(graph, sources, destinations, flag, ierr)
    call check(sources == 1 .and. destinations == 1 .and. .not. flag, 'MPI_UNWEIGHTED')
    call MPI_NEIGHBOR_ALLTOALLW(rank, [1], origin, [MPI_INTEGER], got, [1], origin, [MPI_INTEGER], graph, ierr)
    call check_equal(got, left, 'neighbour alltoallw')
    call MPI_COMM_FREE(graph, ierr)
  end subroutine

end program
