! The mpi_f08 module, as far as every vendor has it.
module f08_callbacks
  use mpi_f08
  use iso_c_binding, only: c_ptr, c_f_pointer
  use checks
  implicit none
  integer :: deleted = 0, handled = MPI_SUCCESS
contains
  subroutine add_pairs(invec, inoutvec, len, datatype)
    type(c_ptr), value :: invec, inoutvec
    integer :: len
    type(MPI_Datatype) :: datatype
    integer, pointer :: a(:), b(:)
    call check(datatype == MPI_2INTEGER, 'the datatype that an operation gets')
    call c_f_pointer(invec, a, [2*len])
    call c_f_pointer(inoutvec, b, [2*len])
    b = a + b
  end subroutine

  subroutine count_deletion(comm, comm_keyval, attribute_val, extra_state, ierror)
    type(MPI_Comm) :: comm
    integer :: comm_keyval, ierror
    integer(MPI_ADDRESS_KIND) :: attribute_val, extra_state
    call check(comm /= MPI_COMM_NULL .and. comm_keyval /= MPI_KEYVAL_INVALID, 'what a delete function gets')
    deleted = deleted + int(attribute_val + extra_state)
    ierror = MPI_SUCCESS
  end subroutine

  subroutine note_error(comm, error_code)
    type(MPI_Comm) :: comm
    integer :: error_code
    call check(comm == MPI_COMM_SELF, 'the communicator that a handler gets')
    call MPI_Error_class(error_code, handled)
  end subroutine
end module

program f08
  use mpi_f08
  use iso_c_binding, only: c_ptr, c_f_pointer, c_loc
  use checks
  use f08_callbacks
  implicit none
  integer :: provided

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
  call check(provided >= MPI_THREAD_FUNNELED, 'the thread level')
  call find_place()
  call messages()
  call collectives()
  call callbacks()
  call strings()
  call addresses()
  call window()
  call graph()
  call polymorphic(MPI_COMM_WORLD)
  call finish_test()

contains

  subroutine messages()
    integer, asynchronous :: out(3), in(3)
    integer :: round, count, ierror
    logical :: flag
    type(MPI_Request) :: requests(2)
    type(MPI_Status) :: status, statuses(2)
    type(MPI_Message) :: message
    do round = 1, 4 ! a repeated call takes the shortest path
      out = [rank, round, 7]
      ierror = -1
      call MPI_Irecv(in, 3, MPI_INTEGER, left, round, MPI_COMM_WORLD, requests(1), ierror)
      call check_equal(ierror, MPI_SUCCESS, 'ierror')
      call PMPI_Isend(request=requests(2), comm=MPI_COMM_WORLD, tag=round, dest=right, datatype=MPI_INTEGER, count=3, buf=out)
      if (mod(round, 2) == 0) then
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
      else
        call MPI_Waitall(2, requests, statuses)
        call MPI_Get_count(statuses(1), MPI_INTEGER, count)
        call check_equal([statuses(1)%MPI_SOURCE, statuses(1)%MPI_TAG, count], [left, round, 3], 'a status')
      end if
      call check_equal(in, [left, round, 7], 'a message')
      call check(requests(1) == MPI_REQUEST_NULL .and. requests(2) == MPI_REQUEST_NULL, 'finished requests')
    end do
    call MPI_Isend(out, 2, MPI_INTEGER, right, 9, MPI_COMM_WORLD, requests(1))
    call MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, message, status)
    call MPI_Mrecv(in, 3, MPI_INTEGER, message, MPI_STATUS_IGNORE)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    call MPI_Test_cancelled(status, flag)
    call check(status%MPI_TAG == 9 .and. .not. flag .and. message == MPI_MESSAGE_NULL, 'a matched probe')
    call check_equal([MPI_STATUS_IGNORE%MPI_TAG, MPI_STATUSES_IGNORE(1)%MPI_TAG], [0, 0], 'ignored statuses')
  end subroutine

  subroutine collectives()
    integer :: total, i, gathered(nranks), scattered(nranks)
    type(MPI_Datatype) :: types(nranks)
    do i = 1, 3
      total = rank + i
      call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD)
      call check_equal(total, nranks - 1 + i, 'a reduction in place')
    end do
    types = MPI_INTEGER
    scattered = [(100*rank + i, i=0, nranks - 1)]
    call MPI_Alltoallw(scattered, [(1, i=1, nranks)], [(4*i, i=0, nranks - 1)], types, &
                       gathered, [(1, i=1, nranks)], [(4*i, i=0, nranks - 1)], types, MPI_COMM_WORLD)
    call check_equal(gathered, [(100*i + rank, i=0, nranks - 1)], 'MPI_Alltoallw')
  end subroutine

  subroutine callbacks()
    type(MPI_Op) :: op
    type(MPI_Comm) :: comm, copy
    type(MPI_Errhandler) :: handler
    integer :: pair(2), key, ierror
    integer(MPI_ADDRESS_KIND) :: value
    logical :: flag
    call MPI_Op_create(add_pairs, .true., op)
    call MPI_Allreduce([1, 2], pair, 1, MPI_2INTEGER, op, MPI_COMM_WORLD)
    call check_equal(pair, [nranks, 2*nranks], "the program's operation")
    call MPI_Op_free(op)
    call check(op == MPI_OP_NULL, 'a freed operation')

    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, count_deletion, key, 100_MPI_ADDRESS_KIND)
    call MPI_Comm_dup(MPI_COMM_WORLD, comm)
    call MPI_Comm_set_attr(comm, key, 5_MPI_ADDRESS_KIND)
    call MPI_Comm_dup(comm, copy)
    call MPI_Comm_get_attr(copy, key, value, flag)
    call check(flag .and. value == 5, 'a copied attribute')
    call MPI_Comm_free(copy)
    call MPI_Comm_free(comm)
    call check_equal(deleted, 210, 'deleted attributes')
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, flag)
    call check(flag .and. value >= 32767, 'MPI_TAG_UB')

    call MPI_Comm_create_errhandler(note_error, handler)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, handler)
    call MPI_Send(pair, 1, MPI_INTEGER, 5, 0, MPI_COMM_SELF, ierror)
    call check(handled == MPI_ERR_RANK .and. ierror /= MPI_SUCCESS, 'an error')
    call MPI_Send(pair, -1, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
    call check_equal(handled, MPI_ERR_COUNT, 'an error without ierror')
  end subroutine

  subroutine strings()
    character(len=MPI_MAX_OBJECT_NAME) :: name
    character(len=8) :: value
    type(MPI_Info) :: info
    integer :: length
    logical :: flag
    call MPI_Comm_set_name(MPI_COMM_SELF, 'alone  ')
    call MPI_Comm_get_name(MPI_COMM_SELF, name, length)
    call check(name == 'alone' .and. length == 5, 'a name')
    call MPI_Info_create(info)
    call MPI_Info_set(info, 'colour', 'grey')
    call MPI_Info_get(info, 'colour', len(value), value, flag)
    call check(flag .and. value == 'grey', 'an info value')
    call MPI_Info_free(info)
    call MPI_Initialized(flag)
    call check(flag, 'MPI_Initialized')
    call check(MPI_Wtick() > 0, 'MPI_Wtick')
  end subroutine

  subroutine addresses()
    integer, target :: values(4), space(1000)
    integer, pointer :: block(:)
    integer :: got, bytes
    integer(MPI_ADDRESS_KIND) :: first, third
    type(MPI_Datatype) :: absolute
    type(c_ptr) :: address
    values = [1, 2, rank, 4]
    call MPI_Get_address(values, first)
    call MPI_Get_address(values(3), third)
    call check(MPI_Aint_diff(third, first) == 8, 'addresses')
    call MPI_Type_create_struct(1, [1], [third], [MPI_INTEGER], absolute)
    call MPI_Type_commit(absolute)
    call MPI_Buffer_attach(space, 4000)
    call MPI_Bsend(MPI_BOTTOM, 1, absolute, right, 0, MPI_COMM_WORLD)
    call MPI_Recv(got, 1, MPI_INTEGER, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call check_equal(got, left, 'a message from MPI_BOTTOM')
    call MPI_Buffer_detach(address, bytes)
    call check(transfer(address, first) == transfer(c_loc(space), first) .and. bytes == 4000, 'a detached buffer')
    call MPI_Type_free(absolute)
    call MPI_Sizeof(1d0, bytes)
    call check_equal(bytes, 8, 'MPI_Sizeof')
    call MPI_Alloc_mem(40_MPI_ADDRESS_KIND, MPI_INFO_NULL, address)
    call c_f_pointer(address, block, [10])
    block = 1
    call MPI_Free_mem(block)
  end subroutine

  subroutine window()
    integer, pointer, asynchronous :: cells(:)
    integer, asynchronous :: mine
    type(c_ptr) :: base
    type(MPI_Win) :: win
    call MPI_Win_allocate(8_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win)
    call c_f_pointer(base, cells, [2])
    cells = -1
    mine = rank
    call MPI_Win_fence(0, win)
    call MPI_Put(mine, 1, MPI_INTEGER, right, 1_MPI_ADDRESS_KIND, 1, MPI_INTEGER, win)
    call MPI_Win_fence(MPI_MODE_NOSUCCEED, win)
    call check_equal(cells, [-1, left], 'a put')
    call MPI_Win_free(win)
  end subroutine

  subroutine graph()
    type(MPI_Comm) :: ring
    integer :: in, out
    logical :: weighted
    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [left], MPI_UNWEIGHTED, 1, [right], MPI_UNWEIGHTED, &
                                        MPI_INFO_NULL, .false., ring)
    call MPI_Dist_graph_neighbors_count(ring, in, out, weighted)
    call check(in == 1 .and. out == 1 .and. .not. weighted, 'an unweighted graph')
    call MPI_Comm_free(ring)
  end subroutine

  ! This needs the compiler's description of the type.
  subroutine polymorphic(handle)
    class(*), intent(in) :: handle
    class(*), allocatable :: copy
    allocate (copy, source=handle)
    call check(storage_size(copy) == 32 .and. same_type_as(copy, handle), 'a handle as CLASS(*)')
  end subroutine

end program
