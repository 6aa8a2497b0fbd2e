! Assumed-shape arrays have strides in bytes, and lower bounds, in descriptors.
!
! REQUIRES: flang
! RUN: mkdir -p "%t.modules"
! RUN: poly-flang -O3 --poly-force --poly-trace --poly-print=regions "%s" -o "%t" \
! RUN:   -module-dir "%t.modules" 2>&1 | FileCheck %s
! RUN: "%t" 2>&1 | FileCheck %s --check-prefix=RESULT

! CHECK: region {{.*}}add_transposed
! CHECK-COUNT-2: rank 2, 8 bytes, at {{.*}}, 8]
! CHECK-NOT: region {{.*}}add_transposed
! RESULT: add_transposed:{{[0-9]+}}: ran cpu
! RESULT: whole T
! RESULT: section T
module kernels
contains
  subroutine add_transposed(a, b)
    real(8), intent(inout) :: a(:, :)
    real(8), intent(in) :: b(:, :)
    integer :: i, j
    do i = 1, size(a, 1)
      do j = 1, size(a, 2)
        a(i, j) = a(i, j) + b(j, i)
      end do
    end do
  end subroutine
end module

program main
  use kernels
  real(8) :: a(40, 30), b(30, 40)
  call random_number(b)
  a = 0
  !dir$ noinline
  call add_transposed(a, b)
  print '(a, l2)', 'whole', all(a == transpose(b))
  a = 0
  !dir$ noinline
  call add_transposed(a(::2, :), b(:, ::2))
  print '(a, l2)', 'section', all(a(::2, :) == transpose(b(:, ::2))) .and. all(a(2::2, :) == 0)
end program
