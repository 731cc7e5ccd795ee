! Strings and sentinels in the calls for dynamic processes, through mpif.h or the mpi module.
program spawn
#ifndef WITH_INCLUDE
  use mpi
#endif
  implicit none
#ifdef WITH_INCLUDE
  include 'mpif.h'
#endif
  character(len=300) :: commands(2)
  character(len=8) :: lists(2, 3), words(3)
  character(len=40) :: text
  character(len=MPI_MAX_PORT_NAME) :: port, found
  integer :: parent, other, codes(2), ierror, i

  call MPI_Init(ierror)
  call MPI_Comm_get_parent(parent, ierror)
  if (parent /= MPI_COMM_NULL) then
    text = ''
    do i = 1, command_argument_count()
      call get_command_argument(i, words(1))
      text = trim(text)//'['//trim(words(1))//']'
    end do
    call MPI_Send(text, len(text), MPI_CHARACTER, 0, 0, parent, ierror)
    if (text == '[call][me now]') then
      call MPI_Lookup_name('fortran  ', MPI_INFO_NULL, found, ierror)
      call MPI_Comm_connect(found, MPI_INFO_NULL, 0, MPI_COMM_WORLD, other, ierror)
      call MPI_Comm_disconnect(other, ierror)
    end if
    call MPI_Comm_disconnect(parent, ierror)
  else
    call get_command_argument(0, commands(1))
    commands(2) = commands(1)
    call MPI_Open_port(MPI_INFO_NULL, port, ierror)
    call MPI_Publish_name('fortran', MPI_INFO_NULL, port, ierror)
    words = [character(len=8) :: ' call', 'me now', '']
    call MPI_Comm_spawn(commands(1), words, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, parent, MPI_ERRCODES_IGNORE, ierror)
    call MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, other, ierror)
    call MPI_Comm_disconnect(other, ierror)
    call MPI_Unpublish_name('fortran', MPI_INFO_NULL, port, ierror)
    call MPI_Close_port(port, ierror)
    call hear(1)

    codes = -1
    call MPI_Comm_spawn(commands(1), MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, parent, codes, ierror)
    if (any(codes /= [MPI_SUCCESS, -1])) error stop 'wrong codes'
    call hear(1)

    lists = ''
    lists(1, 1:2) = ['a', 'b']
    lists(2, 1) = 'c'
    call MPI_Comm_spawn_multiple(2, commands, lists, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], 0, MPI_COMM_WORLD, &
                                 parent, codes, ierror)
    call hear(2)
    call MPI_Comm_spawn_multiple(1, commands, MPI_ARGVS_NULL, [1], [MPI_INFO_NULL], 0, MPI_COMM_WORLD, &
                                 parent, MPI_ERRCODES_IGNORE, ierror)
    call hear(1)
  end if
  call MPI_Finalize(ierror)

contains

  subroutine hear(children)
    integer, intent(in) :: children
    do i = 0, children - 1
      call MPI_Recv(text, len(text), MPI_CHARACTER, i, 0, parent, MPI_STATUS_IGNORE, ierror)
      print '(a)', trim(text)//'.'
    end do
    call MPI_Comm_disconnect(parent, ierror)
  end subroutine
end program
