! Automatic and allocatable arrays are temporaries too.
! REQUIRES: flang
! RUN: poly-flang -O3 --poly-trace --poly-print=schedule "%s" -o "%t" 2>&1 | FileCheck %s
! RUN: "%t" 2>&1 | FileCheck %s --check-prefix=RESULT
! CHECK: slot: {{[a-z_0-9]+}}[3][{{[0-9]+}}]
! RESULT: poly: {{.*}}: ran cpu
! RESULT: wrong 0

subroutine smooth(w, h, image, out)
  integer :: w, h
  real :: image(w, h), out(w, h), across(2:w - 1, h)
  real, allocatable :: down(:, :)
  across = image(1:w - 2, :) + 2 * image(2:w - 1, :) + image(3:w, :)
  allocate (down(2:w - 1, 2:h - 1))
  down(:, :) = across(:, 1:h - 2) + 2 * across(:, 2:h - 1) + across(:, 3:h)
  out(2:w - 1, 2:h - 1) = down / 16
end subroutine

program main
  real, save :: image(700, 500), out(700, 500)
  integer, volatile :: w = 700, h = 500
  image = reshape([(real(i), i = 1, w * h)], shape(image))
  out = image
  out(2:w - 1, 2:h - 1) = 0
  call smooth(w + 0, h + 0, image, out)
  print '(a, i0)', 'wrong ', count(out /= image)
end program
