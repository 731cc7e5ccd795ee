! Array sections with gaps, large counts and the rest of mpi_f08 that not every vendor has right.
! Each check covers the whole array, so it also sees a store into a gap.
program sections
  use mpi_f08
  use checks
  implicit none
  integer, parameter :: untouched = -1
  integer :: i

  call start_test()
  call check(MPI_SUBARRAYS_SUPPORTED, 'MPI_SUBARRAYS_SUPPORTED')
  call nonblocking()
  call persistent()
  call shapes()
  call collectives()
  call local_calls()
  call one_sided()
  call files()
  call large_counts()
  call statuses()
  call refusals()
  call finish_test()

contains

  function numbered(owner) result(a)
    integer, intent(in) :: owner
    integer :: a(6, 5, 4), n
    a = reshape([(1000*owner + n, n=1, size(a))], shape(a))
  end function

  subroutine check_array(got, want, what)
    integer, intent(in) :: got(:, :, :), want(:, :, :)
    character(len=*), intent(in) :: what
    call check_equal(pack(got, .true.), pack(want, .true.), what)
  end subroutine

  subroutine nonblocking()
    integer, asynchronous :: out(6, 5, 4), in(6, 5, 4)
    integer :: want(6, 5, 4), sent(6, 5, 4), flat(24), count
    integer, allocatable, asynchronous :: big(:, :)
    type(MPI_Request) :: requests(2)
    type(MPI_Status) :: status(2)
    type(MPI_Datatype) :: pairs
    out = numbered(rank)
    sent = numbered(left)
    do i = 1, 3
      in = untouched
      want = untouched
      call MPI_Irecv(in(2:5, 1:5:2, 4:3:-1), 24, MPI_INTEGER, left, 0, MPI_COMM_WORLD, requests(1))
      call MPI_Isend(out(1:6:2, 2:3, :), 24, MPI_INTEGER, right, 0, MPI_COMM_WORLD, requests(2))
      call MPI_Waitall(2, requests, status)
      want(2:5, 1:5:2, 4:3:-1) = reshape(sent(1:6:2, 2:3, :), [4, 3, 2])
      call check_array(in, want, 'sections of different shapes')
    end do

    ! The datatype applies to the section as if it had no gaps, and the message is short.
    call MPI_Type_vector(5, 2, 5, MPI_INTEGER, pairs)
    call MPI_Type_commit(pairs)
    in = untouched
    call MPI_Irecv(in(1:6:2, 2:3, :), 1, pairs, left, 0, MPI_COMM_WORLD, requests(1))
    call MPI_Type_free(pairs)
    call MPI_Isend(out(6, :, :), 7, MPI_INTEGER, right, 0, MPI_COMM_WORLD, requests(2))
    call MPI_Waitall(2, requests, status)
    call MPI_Get_count(status(1), MPI_INTEGER, count)
    call check_equal(count, 7, 'the count of a short message')
    flat = untouched
    flat([1, 2, 6, 7, 11, 12, 16]) = [sent(6, :, 1), sent(6, 1:2, 2)]
    want = untouched
    want(1:6:2, 2:3, :) = reshape(flat, [3, 2, 4])
    call check_array(in, want, 'a derived datatype over a section')

    allocate (big(3, 100000))
    big(1, :) = [(i + rank, i=1, 100000)]
    big(2:3, :) = untouched
    call MPI_Irecv(big(3, :), 100000, MPI_INTEGER, left, 0, MPI_COMM_WORLD, requests(1))
    call MPI_Isend(big(1, :), 100000, MPI_INTEGER, right, 0, MPI_COMM_WORLD, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    call check(all(big(3, :) == big(1, :) - rank + left) .and. all(big(2, :) == untouched), 'a long row')
  end subroutine

  subroutine persistent()
    integer, asynchronous :: a(4, 3)
    type(MPI_Request) :: requests(3)
    call MPI_Recv_init(a(2, :), 3, MPI_INTEGER, left, 0, MPI_COMM_WORLD, requests(1))
    call MPI_Send_init(a(1, :), 3, MPI_INTEGER, right, 0, MPI_COMM_WORLD, requests(2))
    call MPI_Allreduce_init(a(1, :), a(3, 3:1:-1), 3, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, MPI_INFO_NULL, requests(3))
    do i = 1, 3
      a = untouched
      a(1, :) = [i, rank, 7]
      call MPI_Startall(3, requests)
      call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE)
      call check_equal([a(2, :), a(3, :), a(4, :)], [i, left, 7, 7, nranks - 1, i, -1, -1, -1], 'persistent requests')
    end do
    do i = 1, 3
      call MPI_Request_free(requests(i))
    end do
  end subroutine

  subroutine replace_assumed_size(a)
    integer :: a(2, *)
    call MPI_Sendrecv_replace(a, 4, MPI_INTEGER, right, 0, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end subroutine

  subroutine replace_assumed_shape(a)
    integer :: a(:)
    call MPI_Sendrecv_replace(a, size(a), MPI_INTEGER, right, 0, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end subroutine

  ! Every way in which the compiler makes a descriptor.
  subroutine shapes()
    type particle
      double precision :: mass
      integer :: id
    end type
    type(particle), target :: particles(3)
    integer, pointer :: ids(:)
    integer :: a(4)
    character(len=3) :: words(3)
    a = rank
    call replace_assumed_size(a)
    call check_equal(a, [left, left, left, left], 'an assumed-size array')
    a = rank
    call replace_assumed_shape(a(1:4:3))
    call replace_assumed_shape(a(3:2:2))
    call check_equal(a, [left, rank, rank, left], 'an assumed-shape array')
    particles = particle(0.5d0, rank)
    ids => particles%id
    call MPI_Sendrecv_replace(ids, 3, MPI_INTEGER, right, 0, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call check(all(particles%id == left .and. abs(particles%mass - 0.5d0) < 1d-9), 'a pointer to components')
    words = '...'
    call MPI_Sendrecv('abcde', 5, MPI_CHARACTER, 0, 0, words(1:3:2), 6, MPI_CHARACTER, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
    call check(all(words == ['abc', '...', 'de.']), 'a message that ends inside an element')
  end subroutine

  subroutine collectives()
    integer, asynchronous :: mine(2, 3), table(2, 3*nranks), want(2, 3*nranks), wide(2, 256)
    type(MPI_Request) :: request
    mine(1, :) = [rank, 10 + rank, 20 + rank]
    mine(2, :) = untouched
    table = untouched
    want = untouched
    call MPI_Iallgather(mine(1, :), 3, MPI_INTEGER, table(2, :), 3, MPI_INTEGER, MPI_COMM_WORLD, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    want(2, :) = [(i, 10 + i, 20 + i, i=0, nranks - 1)]
    call check(all(table == want), 'MPI_Iallgather')

    ! What a collective does not receive stays the program's to change.
    table = untouched
    call MPI_Iallgatherv(mine(1, :), 2, MPI_INTEGER, table(2, :), [(2, i=1, nranks)], [(3*i, i=0, nranks - 1)], &
                         MPI_INTEGER, MPI_COMM_WORLD, request)
    table(2, 3::3) = 99
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    want(2, 3::3) = 99
    call check(all(table == want), 'MPI_Iallgatherv')

    do i = 1, 3 ! a repeated call must still see the gaps
      mine(1, :) = [1, rank, 3]
      call MPI_Allreduce(MPI_IN_PLACE, mine(1, :), 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
      call check_equal([mine(1, :), mine(2, :)], [nranks, nranks*(nranks - 1)/2, 3*nranks, -1, -1, -1], 'a reduction in place')
    end do
    do i = 4, 8 ! copies of these sizes would lie end to end
      wide = 1
      call MPI_Allreduce(wide(1, :2**i), wide(2, :2**i), 2**i, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
      call check_equal(sum(wide(2, :)), 256 + (nranks - 1)*2**i, 'a reduction between two rows')
    end do
    mine(2, :) = rank
    call MPI_Bcast(mine(2, :), 2, MPI_INTEGER, 0, MPI_COMM_WORLD)
    call check_equal(mine(2, :), [0, 0, rank], 'MPI_Bcast')
  end subroutine

  subroutine local_calls()
    integer :: a(6), packed(2, 3), position
    a = [1, 2, 3, 4, 5, 6]
    packed = untouched
    position = 0
    call MPI_Pack(a(1:5:2), 3, MPI_INTEGER, packed(1, :), 12, position, MPI_COMM_WORLD)
    position = 0
    call MPI_Unpack(packed(1, :), 12, position, a(6:2:-2), 3, MPI_INTEGER, MPI_COMM_WORLD)
    call check_equal([a, packed(2, :)], [1, 5, 3, 3, 5, 1, -1, -1, -1], 'packing')
    call MPI_Reduce_local(a(1:5:2), a(2:6:2), 3, MPI_INTEGER, MPI_PROD)
    call check_equal(a, [1, 5, 3, 9, 5, 5], 'MPI_Reduce_local')
  end subroutine

  subroutine one_sided()
    integer, asynchronous :: cells(3), a(4, 3)
    integer(MPI_ADDRESS_KIND), parameter :: start = 0
    type(MPI_Win) :: win
    cells = 0
    a = untouched
    a(1, :) = [rank, 1, 2]
    call MPI_Win_create(cells, 12_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win)
    call MPI_Win_fence(0, win)
    call MPI_Put(a(1, :), 3, MPI_INTEGER, right, start, 3, MPI_INTEGER, win)
    call MPI_Win_fence(0, win)
    call MPI_Get_accumulate(a(1, :), 3, MPI_INTEGER, a(2, :), 3, MPI_INTEGER, right, start, 3, MPI_INTEGER, MPI_SUM, win)
    call MPI_Win_fence(0, win)
    call MPI_Get(a(3, :), 3, MPI_INTEGER, right, start, 3, MPI_INTEGER, win)
    call MPI_Fetch_and_op(a(1, :), a(4, 2:), MPI_INTEGER, right, start + 2, MPI_NO_OP, win)
    call MPI_Win_fence(0, win)
    call check_equal([a(2, :), a(3, :), a(4, :)], [rank, 1, 2, 2*rank, 2, 4, -1, 4, -1], 'one-sided calls')
    call MPI_Win_free(win)
  end subroutine

  subroutine files()
    integer, asynchronous :: a(4, 3)
    integer(MPI_OFFSET_KIND) :: mine, theirs
    integer :: count
    character(len=4096) :: path
    type(MPI_File) :: file
    type(MPI_Request) :: request
    type(MPI_Status) :: status
    call get_command_argument(1, path)
    call MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, file)
    call MPI_File_set_view(file, 0_MPI_OFFSET_KIND, MPI_INTEGER, MPI_INTEGER, 'external32', MPI_INFO_NULL)
    mine = 3*rank
    theirs = 3*left
    a = untouched
    a(1, :) = [rank, 1, 2]
    call MPI_File_iwrite_at_all(file, mine, a(1, :), 3, MPI_INTEGER, request)
    call MPI_Wait(request, status)
    call MPI_Get_count(status, MPI_INTEGER, count)
    call MPI_Barrier(MPI_COMM_WORLD)
    call MPI_File_read_at_all_begin(file, theirs, a(2, :), 3, MPI_INTEGER)
    call MPI_File_read_at_all_end(file, a(2, :), MPI_STATUS_IGNORE)
    call MPI_File_read_at(file, mine, a(3, 3:1:-1), 2, MPI_INTEGER, MPI_STATUS_IGNORE)
    call check_equal([count, a(2, :), a(3, :), a(4, :)], [3, left, 1, 2, -1, 1, rank, -1, -1, -1], 'a file')
    call MPI_File_close(file)
    call check(file == MPI_FILE_NULL, 'a closed file')
  end subroutine

  subroutine large_counts()
    integer(MPI_COUNT_KIND), parameter :: one = 1, many = 3000000000_MPI_COUNT_KIND
    integer(MPI_COUNT_KIND) :: bytes, integers, addresses, counts, types
    integer :: combiner, got(2*nranks)
    type(MPI_Datatype) :: huge_type
    call MPI_Type_contiguous(many, MPI_INTEGER, huge_type)
    call MPI_Type_size(huge_type, bytes)
    call MPI_Type_get_envelope(huge_type, integers, addresses, counts, types, combiner)
    call check(bytes == 4*many .and. counts == 1 .and. combiner == MPI_COMBINER_CONTIGUOUS, 'a large datatype')
    call MPI_Type_free(huge_type)
    do i = 1, 3
      call PMPI_Sendrecv(rank, one, MPI_INTEGER, right, 0, got, one, MPI_INTEGER, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
      call check_equal(got(1), left, 'a large-count message')
    end do
    call MPI_Allgatherv(rank, one, MPI_INTEGER, got(::2), [(one, i=1, nranks)], &
                        [(int(nranks - i, MPI_ADDRESS_KIND), i=1, nranks)], MPI_INTEGER, MPI_COMM_WORLD)
    call check_equal(got(::2), [(nranks - i, i=1, nranks)], 'arrays of large counts')
  end subroutine

  subroutine statuses()
    type(MPI_Status) :: status, back
    integer :: old(MPI_STATUS_SIZE), count, got
    call MPI_Sendrecv(rank, 1, MPI_INTEGER, right, 8, got, 1, MPI_INTEGER, left, 8, MPI_COMM_WORLD, status)
    call MPI_Status_f082f(status, old)
    call MPI_Status_f2f08(old, back)
    call MPI_Get_count(back, MPI_INTEGER, count)
    call check_equal([old(MPI_SOURCE), old(MPI_TAG), back%MPI_TAG, count], [left, 8, 8, 1], 'converted statuses')
  end subroutine

  subroutine refusals()
    integer :: a(6), b(6), errors(6), position
    type(MPI_Request) :: request
    type(MPI_Win) :: win
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN)
    a = 1
    b = untouched
    position = 0
    call MPI_Irecv(b(::2), 4, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request, errors(1))
    call MPI_Allreduce(a, b(::2), 4, MPI_INTEGER, MPI_SUM, MPI_COMM_SELF, errors(2))
    call MPI_Igather(a, 6, MPI_INTEGER, b(::2), 6, MPI_INTEGER, 0, MPI_COMM_SELF, request, errors(3))
    call MPI_Reduce_local(a, b(::2), 4, MPI_INTEGER, MPI_SUM, errors(4))
    call MPI_Pack(a, 4, MPI_INTEGER, b(::2), 16, position, MPI_COMM_SELF, errors(5))
    call MPI_Win_create(b(::2), 12_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_SELF, win, errors(6))
    call check(all(errors == MPI_ERR_BUFFER) .and. all(b == untouched), 'sections that are too short, or are to be a window')
  end subroutine

end program
