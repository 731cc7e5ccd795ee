! For gprof. It alternates between MPI and a hot routine, and prints the processor time that the
! routine took on all ranks while the profiler was on. Its argument is the length of the routine's loop.
module kernels
  implicit none
contains
  subroutine hot_routine(steps, x)
    integer, intent(in) :: steps
    double precision, intent(inout) :: x
    integer :: i
    do i = 1, steps
      x = x * 0.999999d0 + 1d0 / i
    end do
  end subroutine

  subroutine warm_up(steps, x)
    integer, intent(in) :: steps
    double precision, intent(inout) :: x
    integer :: i
    do i = 1, steps
      x = x * 0.999998d0 + 2d0 / i
    end do
  end subroutine
end module

program profiled
  use, intrinsic :: iso_c_binding, only: c_int, c_long
  use kernels
  use mpi
  implicit none
  interface
    subroutine moncontrol(mode) bind(c)
      import :: c_int
      integer(c_int), value :: mode
    end subroutine
    integer(c_int) function clock_gettime(clock, time) bind(c)
      import :: c_int, c_long
      integer(c_int), value :: clock
      integer(c_long), intent(out) :: time(2)
    end function
  end interface
  integer, parameter :: rounds = 10
  character(len=16) :: argument
  logical :: controlled
  integer :: ierror, rank, steps, round
  double precision :: x, before, after, hot_seconds

  call get_command_argument(1, argument)
  read (argument, *) steps
  call get_command_argument(2, argument)
  controlled = argument == 'moncontrol'

  call mpi_init(ierror)
  call mpi_comm_rank(MPI_COMM_WORLD, rank, ierror)
  x = rank
  if (controlled) call moncontrol(0)
  call warm_up(steps, x)
  ! This installs the profiler's signal handler again, now that the library has been loaded.
  if (controlled) call moncontrol(1)

  hot_seconds = 0
  do round = 1, rounds
    before = profiling_clock()
    call hot_routine(steps, x)
    after = profiling_clock()
    hot_seconds = hot_seconds + after - before
    call communicate()
  end do
  call mpi_allreduce(MPI_IN_PLACE, hot_seconds, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierror)
  call mpi_finalize(ierror)
  if (rank == 0) print '(a, f0.4)', 'hot seconds: ', hot_seconds

contains

  ! The clock that drives the profiler's timer. It counts the kernel's ticks, so on a busy machine it can be
  ! far from cpu_time, but never from the number of signals.
  double precision function profiling_clock()
    integer(c_int), parameter :: cpuclock_prof_of_this_process = -8
    integer(c_long) :: time(2)
    if (clock_gettime(cpuclock_prof_of_this_process, time) /= 0) error stop 'no profiling clock'
    profiling_clock = time(1) + time(2) * 1d-9
  end function

  ! It drops enough objects to keep the library's collector running.
  subroutine communicate()
    integer :: comm, info, i
    do i = 1, 500
      call mpi_info_create(info, ierror)
      call mpi_info_set(info, 'key', repeat('x', 1000), ierror)
      call mpi_info_free(info, ierror)
    end do
    call mpi_comm_dup(MPI_COMM_WORLD, comm, ierror)
    call mpi_allreduce(MPI_IN_PLACE, x, 1, MPI_DOUBLE_PRECISION, MPI_MIN, comm, ierror)
    call mpi_comm_free(comm, ierror)
  end subroutine
end program
