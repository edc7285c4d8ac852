! An ordinary Fortran user of BLAS and LAPACK.
program solve
  implicit none
  integer, parameter :: n = 50
  double precision :: m(n, n), a(n, n), x(n), b(n)
  integer :: i, info

  call random_number(m)
  a = 0
  do i = 1, n
    a(i, i) = 1
  end do
  call dsyrk('Lower', 'No transpose', n, n, 1d0, m, n, 1d0, a, n)

  x = 1
  call dsymv('Lower', n, 1d0, a, n, x, 1, 0d0, b, 1)
  call dposv('Lower', n, 1, a, n, b, n, info)
  if (info /= 0 .or. .not. all(abs(b - x) < 1d-10)) error stop 'wrong solution'
end program solve
