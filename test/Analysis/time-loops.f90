! Array syntax, whole-array assignment, move_alloc and pointer assignment keep a
! time loop in one region.
!
! REQUIRES: flang
! RUN: mkdir -p "%t.modules"
! RUN: flang -O3 -ffp-contract=off "%s" -o "%t.plain" -module-dir "%t.modules"
! RUN: poly-flang -O3 -ffp-contract=off -gline-tables-only --poly-force --poly-trace "%s" \
! RUN:   -o "%t" -module-dir "%t.modules"
! RUN: "%t.plain" > "%t.expected"
! RUN: "%t" 2> "%t.trace" | diff - "%t.expected"
! RUN: FileCheck %s < "%t.trace"
module kernels
  implicit integer(i-n, s)
contains
  subroutine sections(u, n, steps)
    real(8) :: u(:)
    ! CHECK-DAG: sections:{{[0-9]+}}: ran cpu, wavefront
    do i = 1, steps
      u(2:n-1) = 0.5d0 * (u(1:n-2) + u(3:n))
    end do
  end subroutine

  subroutine assigned(u, v, n, steps)
    real(8), allocatable :: u(:, :), v(:, :)
    ! CHECK-DAG: assigned:{{[0-9]+}}: ran cpu
    ! CHECK-DAG: assigned:{{[0-9]+}}: original (an array is allocated anew)
    do k = 1, steps
      do j = 1, n
        do i = 1, n
          v(i, j) = 0.5d0 * (u(i - 1, j) + u(i, j + 1))
        end do
      end do
      u = v
    end do
  end subroutine

  subroutine moved(u, v, n, steps)
    real(8), allocatable :: u(:), v(:), spare(:)
    ! CHECK-DAG: moved:{{[0-9]+}}: ran cpu, wavefront
    do k = 1, steps
      do i = 1, n
        v(i) = 0.5d0 * (u(i - 1) + u(i + 1))
      end do
      call move_alloc(u, spare)
      call move_alloc(v, u)
      call move_alloc(spare, v)
    end do
  end subroutine

  subroutine pointed(u, v, n, steps)
    real(8), pointer :: u(:), v(:), spare(:)
    ! CHECK-DAG: pointed:{{[0-9]+}}: ran cpu, wavefront
    ! CHECK-DAG: pointed:{{[0-9]+}}: original (a bound changes)
    do k = 1, steps
      do i = 1, n
        v(i) = 0.5d0 * (u(i - 1) + u(i + 1))
      end do
      spare => u
      u => v
      v => spare
    end do
  end subroutine
end module

program main
  use kernels
  real(8), allocatable :: a(:, :), b(:, :), x(:), y(:)
  real(8), pointer :: p(:), q(:)
  n = 20 + command_argument_count()
  do k = 1, 4
    allocate (a(0:n + 1 + k / 4, 0:n + 1), b(0:n + 1, 0:n + 1))
    allocate (x(0:n + 1), y(0:n + 3), p(0:n + 1), q(-(k / 4):n + 2))
    a = reshape([(i * i, i = 1, size(a))], shape(a))
    b(:, :) = 1
    x(:) = a(0:n + 1, 1)
    y(:) = 2
    p = x
    q = 3
    !dir$ noinline
    call sections(x, n, k)
    !dir$ noinline
    call assigned(a, b, n, k)
    !dir$ noinline
    call moved(x, y, n, k)
    !dir$ noinline
    call pointed(p, q, n, k)
    print *, a, b, x, y, p, q, shape(a), ubound(x), lbound(p), ubound(p), ubound(q)
    deallocate (a, b, x, y, p, q)
  end do
end program
