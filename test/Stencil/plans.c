// What `auto` chooses, and the loops of the other shapes.
//
// RUN: %print schedule | FileCheck %s --check-prefix=ALONE
// RUN: %print schedule --poly-target=openmp | FileCheck %s --check-prefix=SPLIT
// RUN: %print schedule --poly-target=openmp --poly-tiling=wavefront | FileCheck %s --check-prefix=WAVEFRONT
// RUN: %print schedule --poly-target=openmp --poly-tiling=diamond | FileCheck %s --check-prefix=NUMBERED
// RUN: %print schedule --poly-target=openmp --poly-tiling=hexagonal | FileCheck %s --check-prefix=NUMBERED
// RUN: %print schedule --poly-target=openmp --poly-tiling=overlapped | FileCheck %s --check-prefix=OVERLAPPED
// RUN: %print schedule --poly-tiling=none | FileCheck %s --check-prefix=NONE

// ALONE: wavefront time tiles
// ALONE-NEXT: tile {{[0-9]+}} _band
// ALONE-NEXT: tile 256 _cut1
// ALONE-NEXT: tile 8 _cut0
// ALONE-NEXT: loop _step
// ALONE: a core beside 0 borders
// ALONE: vector 8 {{.*}} of steps1_rows2_S0_S1

// SPLIT: split time tiles
// SPLIT: parallel tile {{[0-9]+}} _tile0 in two phases, collapsing _tile1 in two phases
// SPLIT-NOT: parallel

// WAVEFRONT: wavefront tile {{[0-9]+}} _tile0 by tile {{[0-9]+}} _stage

// NUMBERED: loop _band
// NUMBERED: parallel loop _tile0
// NUMBERED-NOT: parallel

// OVERLAPPED: parallel tile {{[0-9]+}} _tile0, collapsing
// OVERLAPPED-COUNT-2: buffer {{.*}}_tile[
// OVERLAPPED: copy_to_{{.*}}_tile
// OVERLAPPED: loop _step
// Each step writes v before it reads it, so only u needs a shadow.
// OVERLAPPED: of copy_to_{{.*}}_shadow
// OVERLAPPED-NOT: copy_to_{{.*}}_shadow
// OVERLAPPED: parallel tile

// NONE: schedule:
// NONE-NOT: tile
void relax(int steps, int m, int n, double u[m][n], double v[m][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < m - 1; i++)
      for (int j = 1; j < n - 1; j++)
        v[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
    for (int i = 1; i < m - 1; i++)
      for (int j = 1; j < n - 1; j++)
        u[i][j] = 0.25 * (v[i - 1][j] + v[i + 1][j] + v[i][j - 1] + v[i][j + 1]);
  }
}
