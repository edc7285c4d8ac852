! Times ScaLAPACK's pdpotrf for each block size, and checks the factor.
!
!   gfortran -O2 scalapack_cholesky.f90 -l:libscalapack-openmpi.so.2.2 -o scalapack-cholesky
!   mpirun -n 4 hyla-run ./scalapack-cholesky N BLOCK...

module panel
  integer :: width
end module panel

! PBLAS asks this function how wide to cut its solves and updates. ScaLAPACK's own says 32 whatever
! the block size, and products so thin are not worth moving to a GPU.
integer function pilaenv(context, precision)
  use panel
  integer :: context
  character :: precision
  pilaenv = width
end function pilaenv

program scalapack_cholesky
  use panel
  implicit none
  integer, external :: numroc, indxl2g
  integer :: rank, ranks, context, rows, columns, row, column, n, argument

  call blacs_pinfo(rank, ranks)
  rows = int(sqrt(real(ranks)))
  do while (mod(ranks, rows) /= 0)
    rows = rows - 1
  end do
  call blacs_get(-1, 0, context)
  call blacs_gridinit(context, 'Row', rows, ranks / rows)
  call blacs_gridinfo(context, rows, columns, row, column)

  n = positive_argument(1)
  do argument = 2, max(2, command_argument_count())
    width = positive_argument(argument)
    call factor(width)
  end do
  call blacs_exit(0)

contains

  integer function positive_argument(position) result(value)
    integer, intent(in) :: position
    character(32) :: text
    integer :: status
    call get_command_argument(position, text)
    read (text, *, iostat=status) value
    if (status /= 0 .or. value < 1) error stop 'Usage: scalapack-cholesky N BLOCK...'
  end function positive_argument

  ! The matrix min(i, j) has a factor of ones.
  subroutine factor(block)
    integer, intent(in) :: block
    integer :: layout(9), info, i, j
    integer(8) :: start, finish, ticks
    integer, allocatable :: global_row(:), global_column(:)
    double precision, allocatable :: a(:, :)
    double precision :: seconds

    global_row = [(indxl2g(i, block, row, 0, rows), i=1, numroc(n, block, row, 0, rows))]
    global_column = [(indxl2g(j, block, column, 0, columns), &
                      j=1, numroc(n, block, column, 0, columns))]
    allocate (a(size(global_row), size(global_column)))
    do j = 1, size(a, 2)
      a(:, j) = min(global_row, global_column(j))
    end do
    call descinit(layout, n, n, block, block, 0, 0, context, max(1, size(a, 1)), info)

    call blacs_barrier(context, 'All')
    call system_clock(start, ticks)
    call pdpotrf('Lower', n, a, 1, 1, layout, info)
    call blacs_barrier(context, 'All')
    call system_clock(finish)

    do j = 1, size(a, 2)
      if (info /= 0 .or. .not. all(abs(a(:, j) - 1) < 1d-9 .or. global_row < global_column(j))) &
        error stop 'wrong factor'
    end do
    seconds = dble(finish - start) / ticks
    if (rank == 0) print '(a, i6, f10.3, a, i8, a)', 'block', block, seconds, ' s', &
      nint(dble(n)**3 / 3d9 / seconds), ' Gflop/s'
  end subroutine factor

end program scalapack_cholesky
