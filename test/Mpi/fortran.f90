! REQUIRES: mpi, flang
! RUN: poly-flang -cpp -O3 --poly-target=mpi --poly-force --poly-trace "%s" -o "%t"
! RUN: mpirun -n 3 "%t" 2> "%t.err" | FileCheck %s --match-full-lines --implicit-check-not={{.}}
! RUN: FileCheck %s --check-prefix=TRACE < "%t.err"
! CHECK: 41 1640 736400
! TRACE: {{.*}}: ran mpi
!
! RUN: not poly-flang -O3 --poly-target=mpi -cpp -DOWN -c "%s" -o /dev/null 2>&1 | FileCheck %s --check-prefix=OWN
! OWN: calls mpi_init_, but
subroutine outer(n, x, a)
  integer :: n, x(n), a(n, n), i, j
  do i = 1, n
    do j = 1, n
      a(i, j) = a(i, j) + x(i) * x(j)
    end do
  end do
end subroutine

program main
  integer :: x(40), a(40, 40), i
  integer, volatile :: n = 40
#ifdef OWN
  call mpi_init(i)
#endif
  x = [(i, i = 1, 40)]
  a = 40
  call outer((n), x, a)
  print '(I0, 1X, I0, 1X, I0)', a(1, 1), a(40, 40), sum(a)
end program
