! A cross-section of the wide scene in Fortran, through `use mpi`, or with F08 defined through mpi_f08.
! It serves tools/bench through the pipes in the folder that is its argument, as server.go describes.
#ifdef F08
#define BINDING mpi_f08
#define HANDLE(kind) type(kind)
#define STATUS type(MPI_Status)
#else
#define BINDING mpi
#define HANDLE(kind) integer
#define STATUS integer, dimension(MPI_STATUS_SIZE)
#endif
#define WORLD MPI_COMM_WORLD
#define REAL8 MPI_DOUBLE_PRECISION
#define OUTGOING out, n, REAL8, partner, tag, WORLD
#define INCOMING in, n, REAL8, partner, tag, WORLD
#define SUM out, in, n, REAL8, MPI_SUM

! A batch passes through every case's loop, and steps_of gives all but the chosen one no steps.
module batches
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use BINDING
  implicit none
  integer, parameter :: largest = 256, room = 2*largest + 8, tag = 7
  real(real64), parameter :: untouched = -1
  integer :: rank, partner, n, steps, wrong, e, replies, batch = 0
  real(real64), asynchronous :: out(room), in(room)
  real(real64) :: datum(room, 0:1), expected(room), seconds
  character(128) :: order = ''
  logical :: listing, found, running = .false.
  integer(int64) :: started
contains
  subroutine refresh()
    integer :: i
    batch = mod(batch + 1, 1000)
    datum(:, 0) = [(3*i + batch, i=1, room)]
    datum(:, 1) = datum(:, 0) + 50000
    out = datum(:, rank)
    in = untouched
    expected = untouched
  end subroutine

  ! The entry is "GOAL SIZES NAME". The result is how `in` should begin after the batch.
  integer function steps_of(entry, result)
    character(*), intent(in) :: entry
    real(real64), intent(in), optional :: result(:)
    integer :: name
    call stop_clock()
    steps_of = 0
    if (listing) write (replies, '(a)') entry
    name = index(entry, ' ') + 1
    name = name + index(entry(name:), ' ')
    if (entry(name:) /= order) return
    if (present(result)) expected(:size(result)) = result
    steps_of = steps
    found = .true.
    running = .true.
    call MPI_Barrier(WORLD, e)
    call system_clock(started)
  end function

  subroutine stop_clock()
    integer(int64) :: now, rate
    if (.not. running) return
    call system_clock(now, rate)
    seconds = real(now - started, real64)/real(rate, real64)
    running = .false.
    call MPI_Barrier(WORLD, e)
  end subroutine

  ! Whether to set up for the family's cases.
  logical function wanted(family)
    character(*), intent(in) :: family
    wanted = listing .or. index(order, family) == 1
  end function

  subroutine expect(holds)
    logical, value :: holds
    if (.not. holds) wrong = wrong + 1
  end subroutine

  function only_at(root, values)
    integer, intent(in) :: root
    real(real64), intent(in) :: values(:)
    real(real64) :: only_at(size(values))
    only_at = merge(values, untouched, rank == root)
  end function
end module

module cases
  use batches
  implicit none
  HANDLE(MPI_Comm) :: ring
  HANDLE(MPI_Request) :: requests(2)
  STATUS :: status
contains
  subroutine queries()
    integer :: i, x, y
    integer(MPI_ADDRESS_KIND) :: lower, value
    logical :: flag
    do i = 1, steps_of('local 0 queries: Comm_rank')
      call MPI_Comm_rank(WORLD, x, e)
      call expect(x == rank)
    end do
    do i = 1, steps_of('local 0 queries: Wtime')
      call expect(MPI_Wtime() >= 0)
    end do
    do i = 1, steps_of('local 0 queries: Type_get_extent')
      call MPI_Type_get_extent(REAL8, lower, value, e)
      call expect(value == 8)
    end do
    do i = 1, steps_of('local 0 queries: Cart_shift')
      call MPI_Cart_shift(ring, 0, 1, x, y, e)
      call expect(x == partner .and. y == partner)
    end do
    do i = 1, steps_of('local 0 attributes: Comm_get_attr, MPI_TAG_UB')
      call MPI_Comm_get_attr(WORLD, MPI_TAG_UB, value, flag, e)
      call expect(flag .and. value >= 32767)
    end do
  end subroutine

  subroutine objects()
    HANDLE(MPI_Comm) :: comm
    HANDLE(MPI_Group) :: group
    HANDLE(MPI_Info) :: info
    integer :: i, x
    do i = 1, steps_of('local 0 objects: Comm_group, Group_size, Group_free')
      call MPI_Comm_group(ring, group, e)
      call MPI_Group_size(group, x, e)
      call MPI_Group_free(group, e)
      call expect(x == 2)
    end do
    do i = 1, steps_of('local 0 objects: Info_create, Info_set, Info_get_nkeys, Info_free')
      call MPI_Info_create(info, e)
      call MPI_Info_set(info, 'colour', 'grey', e)
      call MPI_Info_get_nkeys(info, x, e)
      call MPI_Info_free(info, e)
      call expect(x == 1)
    end do
    do i = 1, steps_of('moves 0 objects: Comm_split, Comm_rank, Comm_free')
      call MPI_Comm_split(WORLD, 0, partner, comm, e)
      call MPI_Comm_rank(comm, x, e)
      call MPI_Comm_free(comm, e)
      call expect(x == partner)
    end do
  end subroutine

  subroutine datatypes()
    HANDLE(MPI_Datatype) :: vector
    real(real64) :: space(largest)
    integer :: i, x, y
    do i = 1, steps_of('vector 32 datatypes: make, commit and free vector')
      call MPI_Type_vector(n, 1, 2, REAL8, vector, e)
      call MPI_Type_commit(vector, e)
      call MPI_Type_size(vector, x, e)
      call MPI_Type_free(vector, e)
      call expect(x == 8*n)
    end do
    do i = 1, steps_of('local 8,1000 datatypes: Pack, Unpack doubles', datum(:n, rank))
      x = 0
      y = 0
      call MPI_Pack(out, n, REAL8, space, 8*largest, x, WORLD, e)
      call MPI_Unpack(space, x, y, in, n, REAL8, WORLD, e)
    end do
    call MPI_Type_vector(n, 1, 2, REAL8, vector, e)
    call MPI_Type_commit(vector, e)
    do i = 1, steps_of('moves 32,1000 datatypes: Sendrecv vector into doubles', datum(:2*n:2, partner))
      call MPI_Sendrecv(out, 1, vector, partner, tag, INCOMING, status, e)
    end do
    do i = 1, steps_of('moves 32,1000 datatypes: Sendrecv an array section', datum(:2*n:2, partner))
      call MPI_Sendrecv(out(:2*n:2), n, REAL8, partner, tag, INCOMING, status, e)
    end do
    call MPI_Type_free(vector, e)
  end subroutine

  subroutine messages()
    HANDLE(MPI_Message) :: message
    integer :: i, x
    logical :: flag
    do i = 1, steps_of('moves 8,104,2048 messages: ping-pong by Send', datum(:n, partner))
      if (rank == 0) call MPI_Send(OUTGOING, e)
      call MPI_Recv(INCOMING, MPI_STATUS_IGNORE, e)
      if (rank == 1) call MPI_Send(OUTGOING, e)
    end do
    do i = 1, steps_of('moves 8,1000 messages: Irecv, Isend, Waitall', datum(:n, partner))
      call MPI_Irecv(INCOMING, requests(1), e)
      call MPI_Isend(OUTGOING, requests(2), e)
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
    end do
    do i = 1, steps_of('moves 8,1000 messages: Irecv, Issend, Waitany', datum(:n, partner))
      call MPI_Irecv(INCOMING, requests(1), e)
      call MPI_Issend(OUTGOING, requests(2), e)
      call MPI_Waitany(2, requests, x, status, e)
      call MPI_Waitany(2, requests, x, status, e)
    end do
    do i = 1, steps_of('moves 8,1000 messages: Irecv, Send, Test', datum(:n, partner))
      call MPI_Irecv(INCOMING, requests(1), e)
      call MPI_Send(OUTGOING, e)
      flag = .false.
      do while (.not. flag)
        call MPI_Test(requests(1), flag, status, e)
      end do
    end do
    do i = 1, steps_of('moves 8,1000 messages: Isend, Mprobe, Mrecv', datum(:n, partner))
      call MPI_Isend(OUTGOING, requests(1), e)
      call MPI_Mprobe(partner, tag, WORLD, message, status, e)
      call MPI_Get_count(status, REAL8, x, e)
      call MPI_Mrecv(in, x, REAL8, message, status, e)
      call MPI_Wait(requests(1), status, e)
    end do
    do i = 1, steps_of('local 0 messages: Iprobe with nothing there')
      call MPI_Iprobe(partner, tag, WORLD, flag, status, e)
      call expect(.not. flag)
    end do
    call MPI_Recv_init(INCOMING, requests(1), e)
    call MPI_Send_init(OUTGOING, requests(2), e)
    do i = 1, steps_of('moves 8,1000 messages: Startall, Waitall of Send_init', datum(:n, partner))
      call MPI_Startall(2, requests, e)
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
    end do
    call MPI_Request_free(requests(1), e)
    call MPI_Request_free(requests(2), e)
  end subroutine

  subroutine collectives()
    integer :: i, counts(2), starts(2), first
    real(real64) :: sums(n), both(2*n), swapped(2*n)
    counts = n
    starts = [0, n]
    first = rank*n + 1
    sums = datum(:n, 0) + datum(:n, 1)
    both = [datum(:n, :)]
    swapped = [datum(first:first + n - 1, :)]
    do i = 1, steps_of('moves 0 collectives: Barrier')
      call MPI_Barrier(WORLD, e)
    end do
    do i = 1, steps_of('moves 8,1000 collectives: Bcast', only_at(1, datum(:n, 0)))
      if (rank == 0) call MPI_Bcast(out, n, REAL8, 0, WORLD, e)
      if (rank == 1) call MPI_Bcast(in, n, REAL8, 0, WORLD, e)
    end do
    do i = 1, steps_of('moves 8,1000 collectives: Reduce', only_at(0, sums))
      call MPI_Reduce(SUM, 0, WORLD, e)
    end do
    do i = 1, steps_of('moves 8,104,2048 collectives: Allreduce', sums)
      call MPI_Allreduce(SUM, WORLD, e)
    end do
    do i = 1, steps_of('moves 8,1000 collectives: Iallreduce', sums)
      call MPI_Iallreduce(SUM, WORLD, requests(1), e)
      call MPI_Wait(requests(1), status, e)
    end do
    do i = 1, steps_of('moves 8,1000 collectives: Gatherv', only_at(0, both))
      call MPI_Gatherv(out, n, REAL8, in, counts, starts, REAL8, 0, WORLD, e)
    end do
    do i = 1, steps_of('moves 8,1000 collectives: Allgather', both)
      call MPI_Allgather(out, n, REAL8, in, n, REAL8, WORLD, e)
    end do
    do i = 1, steps_of('moves 8,1000 collectives: Alltoallv', swapped)
      call MPI_Alltoallv(out, counts, starts, REAL8, in, counts, starts, REAL8, WORLD, e)
    end do
    do i = 1, steps_of('moves 8 collectives: Neighbor_allgather', [datum(:n, partner), datum(:n, partner)])
      call MPI_Neighbor_allgather(out, n, REAL8, in, n, REAL8, ring, e)
    end do
  end subroutine

#ifdef F08
  subroutine add(from_address, to_address, length, datatype)
    use, intrinsic :: iso_c_binding, only: c_ptr, c_f_pointer
    type(c_ptr), value :: from_address, to_address
    integer :: length
    real(real64), pointer :: from(:), to(:)
    type(MPI_Datatype) :: datatype
    call c_f_pointer(from_address, from, [length])
    call c_f_pointer(to_address, to, [length])
#else
  subroutine add(from, to, length, datatype)
    integer :: length, datatype
    real(real64) :: from(length), to(length)
#endif
    to = to + from
  end subroutine

  subroutine reductions()
    HANDLE(MPI_Op) :: op
    integer :: i
    logical :: any_second
    do i = 1, steps_of('moves 16,1008 reductions: Allreduce MAXLOC', datum(:n, 1))
      call MPI_Allreduce(out, in, n/2, MPI_2DOUBLE_PRECISION, MPI_MAXLOC, WORLD, e)
    end do
    do i = 1, steps_of('moves 4 reductions: Allreduce LOR in place')
      any_second = rank == 1
      call MPI_Allreduce(MPI_IN_PLACE, any_second, 1, MPI_LOGICAL, MPI_LOR, WORLD, e)
      call expect(any_second)
    end do
    call MPI_Op_create(add, .true., op, e)
    do i = 1, steps_of("moves 8,1000 reductions: Allreduce by a user's op", datum(:n, 0) + datum(:n, 1))
      call MPI_Allreduce(out, in, n, REAL8, op, WORLD, e)
    end do
    call MPI_Op_free(op, e)
  end subroutine

  ! The window has a copy of `out` to get from, and then room to put into.
  subroutine windows()
    use, intrinsic :: iso_c_binding, only: c_ptr, c_f_pointer
    integer(MPI_ADDRESS_KIND), parameter :: source = 0, target = largest, length = 16*largest
    HANDLE(MPI_Win) :: window
    type(c_ptr) :: address
    real(real64), pointer, volatile :: memory(:)
    real(real64), volatile :: fetched
    integer :: i
    call MPI_Win_allocate(length, 8, MPI_INFO_NULL, WORLD, address, window, e)
    call c_f_pointer(address, memory, [2*largest])
    memory(:largest) = out(:largest)
    memory(largest + 1:) = 0
    call MPI_Win_fence(0, window, e)
    do i = 1, steps_of('moves 8,1000 windows: Put, Win_fence', datum(:n, partner))
      call MPI_Put(out, n, REAL8, partner, target, n, REAL8, window, e)
      call MPI_Win_fence(0, window, e)
    end do
    call stop_clock()
    call MPI_Win_fence(MPI_MODE_NOSUCCEED, window, e)
    do i = 1, steps_of('moves 8,1000 windows: shared Win_lock, Get, Win_unlock', datum(:n, partner))
      call MPI_Win_lock(MPI_LOCK_SHARED, partner, 0, window, e)
      call MPI_Get(in, n, REAL8, partner, source, n, REAL8, window, e)
      call MPI_Win_unlock(partner, window, e)
    end do
    call MPI_Win_lock_all(0, window, e)
    do i = 1, steps_of('local 8 windows: atomic Fetch_and_op SUM', steps*datum(:n, partner))
      call MPI_Fetch_and_op(out, fetched, REAL8, partner, target, MPI_SUM, window, e)
      call MPI_Win_flush(partner, window, e)
      call expect(fetched == (i - 1)*out(1))
    end do
    call stop_clock()
    call MPI_Win_sync(window, e)
    where (memory(largest + 1:) /= 0) in(:largest) = memory(largest + 1:)
    call MPI_Win_unlock_all(window, e)
    call MPI_Win_free(window, e)
  end subroutine

  subroutine run_batch(length)
    integer, intent(in) :: length
    steps = length
    call refresh()
    if (wanted('queries') .or. wanted('attributes')) call queries()
    if (wanted('objects')) call objects()
    if (wanted('datatypes')) call datatypes()
    if (wanted('messages')) call messages()
    if (wanted('collectives')) call collectives()
    if (wanted('reductions')) call reductions()
    if (wanted('windows')) call windows()
    call stop_clock()
    call expect(all(in == expected))
  end subroutine
end module

program wide
  use cases
  implicit none
  character(MPI_MAX_LIBRARY_VERSION_STRING) :: library
  character(4096) :: folder
  character(160) :: line
  integer :: orders, length, bytes, problem
  call MPI_Init(e)
  call MPI_Comm_rank(WORLD, rank, e)
  partner = 1 - rank
  call MPI_Cart_create(WORLD, 1, [2], [.true.], .false., ring, e)
  call get_command_argument(1, folder)
  open (newunit=orders, file=trim(folder)//'/orders'//achar(iachar('0') + rank), action='read', status='old')
  open (newunit=replies, file=trim(folder)//'/replies'//achar(iachar('0') + rank), action='write', status='old')
  call MPI_Get_library_version(library, length, e)
  write (replies, '(i0, 1x, a)') getpid(), library(:index(library(:length)//new_line(''), new_line('')) - 1)
  n = 1
  listing = .true.
  call run_batch(0)
  listing = .false.
  write (replies, '(a)') 'end'
  do
    flush (replies)
    read (orders, '(a)', iostat=problem) line
    if (problem /= 0) exit
    read (line, *) length, bytes
    line = line(index(line, ' ') + 1:)
    order = line(index(line, ' ') + 1:)
    n = bytes/8
    wrong = 0
    found = .false.
    call run_batch(length/4 + 1) ! another MPI has had the caches
    call run_batch(length)
    if (.not. found) then
      write (replies, '(a)') 'lacking'
    else if (wrong > 0) then
      write (replies, '(a)') 'wrong data'
    else
      write (replies, '(es12.5)') seconds/length
    end if
  end do
  call MPI_Comm_free(ring, e)
  call MPI_Finalize(e)
end program
