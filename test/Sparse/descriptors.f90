! Lists that count from one, in assumed-shape arrays and in a derived type.
!
! REQUIRES: flang
! RUN: mkdir -p "%t.modules"
! RUN: poly-flang -O3 --poly-force --poly-trace "%s" -o "%t" -module-dir "%t.modules"
! RUN: "%t" 2>&1 | FileCheck %s

! CHECK-DAG: times_matrix:{{[0-9]+}}: ran cpu
! CHECK-DAG: times_vector:{{[0-9]+}}: ran cpu
! CHECK-DAG: same T T
module kernels
  type matrix
    integer, allocatable :: start(:), column(:)
    real, allocatable :: value(:)
  end type
contains
  subroutine times_matrix(start, column, value, b, c)
    integer, intent(in) :: start(:), column(:)
    real, intent(in) :: value(:), b(:, :)
    real, intent(out) :: c(:, :)
    integer :: i, j, e
    real :: total
    do i = 1, size(c, 2)
      do j = 1, size(c, 1)
        total = 0
        do e = start(i), start(i + 1) - 1
          total = total + value(e) * b(j, column(e))
        end do
        c(j, i) = total
      end do
    end do
  end subroutine

  subroutine times_vector(m, a, x, y)
    integer, intent(in) :: m
    type(matrix), intent(in) :: a
    real, intent(in) :: x(m)
    real, intent(out) :: y(m)
    integer :: i, e
    do i = 1, m
      y(i) = 0
      do e = a%start(i), a%start(i + 1) - 1
        y(i) = y(i) + a%value(e) * x(a%column(e))
      end do
    end do
  end subroutine
end module

program main
  use kernels
  type(matrix) :: a
  real :: dense(30, 30), b(21, 30), c(21, 30), y(30)
  integer :: i, j
  dense = reshape([(max(0, mod(i * i, 11) - 6), i = 1, 900)], [30, 30])
  dense(:, 4) = 0
  b = reshape([(mod(i, 13), i = 1, 630)], [21, 30])
  a%start = [(1 + count(dense(:, :i - 1) /= 0), i = 1, 31)]
  a%column = pack(spread([(j, j = 1, 30)], 2, 30), dense /= 0)
  a%value = pack(dense, dense /= 0)
  !dir$ noinline
  call times_matrix(a%start, a%column, a%value, b, c)
  !dir$ noinline
  call times_vector(30, a, b(1, :), y)
  print '(a, 2l2)', 'same', all(c == matmul(b, dense)), all(y == c(1, :))
end program
