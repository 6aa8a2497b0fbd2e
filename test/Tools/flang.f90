! REQUIRES: flang
! RUN: poly-flang -O3 --poly-trace --poly-target=openmp -c "%s" -o "%t.o" 2>&1 | count 0
! RUN: poly-flang --poly-target=openmp "%t.o" -o "%t" 2>&1 | count 0
! RUN: env OMP_NUM_THREADS=2 "%t" 2>&1 | FileCheck %s
! RUN: poly-flang -O3 --poly-trace -fopenmp "%s" -o "%t"
! RUN: env OMP_NUM_THREADS=2 "%t" 2>&1 | FileCheck %s
! CHECK: poly: {{.*}}: ran openmp
! CHECK: result 42

! RUN: poly-flang -O3 -Rpass=poly -c "%s" -o "%t.o" 2>&1 | FileCheck %s --check-prefix=REMARK
! REMARK: flang.f90:{{[0-9]+}}:{{[0-9]+}}: remark:

subroutine multiply(n, a, b, c)
  integer :: n, i, j, k
  real(8) :: a(n, n), b(n, n), c(n, n)
  do i = 1, n
    do j = 1, n
      do k = 1, n
        c(i, j) = c(i, j) + a(i, k) * b(k, j)
      end do
    end do
  end do
end subroutine

program main
  integer, parameter :: n = 300
  real(8), save :: a(n, n) = 0, b(n, n) = 0, c(n, n) = 0
  a(1, 2) = 6
  b(2, 3) = 7
  call multiply(n, a, b, c)
  print '(a, i0)', 'result ', int(c(1, 3))
end program
