! C = C + A * B, over assumed-shape arrays.
program example
  implicit none
  integer, parameter :: n = 600
  real(8), allocatable :: a(:, :), b(:, :), c(:, :)
  integer :: i

  allocate (a(n, n), b(n, n), c(n, n), source=0d0)
  do i = 1, n
    a(i, :) = mod(i - 1, 7)
    b(:, i) = mod(i - 1, 5)
  end do
  !dir$ noinline
  call multiply(a, b, c)
  print '(a, i0)', 'sum ', int(sum(c), 8)

contains

  subroutine multiply(a, b, c)
    real(8), intent(in) :: a(:, :), b(:, :)
    real(8), intent(inout) :: c(:, :)
    integer :: i, j, k
    do i = 1, size(c, 1)
      do j = 1, size(c, 2)
        do k = 1, size(a, 2)
          c(i, j) = c(i, j) + a(i, k) * b(k, j)
        end do
      end do
    end do
  end subroutine
end program
