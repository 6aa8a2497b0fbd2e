// Narrow products are summed two or four at a time, whatever their signs.
//
// RUN: %compare %small-caches | FileCheck %s --check-prefix=TRACE
//
// DEFINE: %{assembly} = %cc -DFEW -S -o - %s --poly-force -nostdlibinc -DNO_HARNESS
// RUN: %{assembly} --target=x86_64-linux-gnu -march=x86-64-v3 \
// RUN:   | FileCheck %s -DBYTES=vpmaddwd -DSIGNED=vpmaddwd -DHALVES=vpmaddwd
// RUN: %{assembly} --target=x86_64-linux-gnu -march=alderlake \
// RUN:   | FileCheck %s -DBYTES=vpdpbusd -DSIGNED=vpdpbusd -DHALVES=vpdpwssd
// RUN: %{assembly} --target=x86_64-linux-gnu -march=znver4 \
// RUN:   | FileCheck %s -DBYTES=vpdpbusd -DSIGNED=vpdpbusd -DHALVES=vpdpwssd
// RUN: %{assembly} --target=aarch64-linux-gnu -mcpu=neoverse-n1 \
// RUN:   | FileCheck %s -DBYTES=udot -DSIGNED=sdot -DHALVES=smlal
//
// The other processors' code runs here too, with a model of their instructions.
// DEFINE: %{target} =
// DEFINE: %{emulate} = %cc %{target} -nostdlibinc -DNO_HARNESS -mprefer-vector-width=128 \
// DEFINE:   --poly-force -S -emit-llvm -o - %s | sed -E -f %S/Inputs/dots.sed > %t.ll && \
// DEFINE:   grep -q model_ %t.ll && clang -w %t.ll %t.o %S/Inputs/dots.c -o %t && \
// DEFINE:   %t | diff - %t.expected
// RUN: clang -c %harness %s -o %t.o && clang %t.o -o %t && %t > %t.expected
// RUN: llvm-objcopy --weaken %t.o
// REDEFINE: %{target} = --target=x86_64-linux-gnu -march=alderlake
// RUN: %{emulate}
// REDEFINE: %{target} = --target=aarch64-linux-gnu -mcpu=neoverse-n1 -fno-vectorize
// RUN: %{emulate}
//
// CHECK-LABEL: {{^}}u8_u8.poly:
// CHECK: [[BYTES]]
// CHECK-LABEL: {{^}}s8_u8.poly:
// CHECK: [[SIGNED]]
// CHECK-LABEL: {{^}}s16_s16.poly:
// CHECK: [[HALVES]]
#include <stdint.h>
#ifdef NO_HARNESS
#define KERNEL
#define NOINLINE
#else
#define SIZES 0, 1, 2, 4, 7, 70
#include "harness.h"
#endif

#define PRODUCT(name, X, Y, OF_B)                                              \
  KERNEL void name(int n, int p, const X *A, const Y *B, uint32_t C[n][n]) {   \
    for (int i = 0; i < n; i++)                                                \
      for (int j = 0; j < n; j++) {                                            \
        uint32_t sum = 0;                                                      \
        for (int k = 0; k < p; k++)                                            \
          sum += (uint32_t)A[i * p + k] * B[OF_B];                             \
        C[i][j] = sum;                                                         \
      }                                                                        \
  }

PRODUCT(u8_u8, uint8_t, uint8_t, k *n + j)
PRODUCT(s8_u8, int8_t, uint8_t, j *p + k)
PRODUCT(s16_s16, int16_t, int16_t, k *n + j)
#ifndef FEW
PRODUCT(u8_s8, uint8_t, int8_t, k *n + j)
PRODUCT(s8_s8, int8_t, int8_t, j *p + k)
PRODUCT(u16_u16, uint16_t, uint16_t, k *n + j)
PRODUCT(u8_s16, uint8_t, int16_t, j *p + k)

// Its channels are grouped, not its window. A zero point makes a byte a half.
// TRACE: forced: poly: convolve:{{[0-9]+}}: ran cpu
NOINLINE void convolve(int n, int p, uint8_t zero, uint8_t in[p][n + 2],
                     int8_t weight[n][p][3], int32_t out[n][n]) {
  for (int o = 0; o < n; o++)
    for (int c = 0; c < p; c++)
      for (int x = 0; x < n; x++)
        for (int w = 0; w < 3; w++)
          out[o][x] += (in[c][x + w] - zero) * weight[o][c][w];
}
#endif

#ifndef NO_HARNESS
/// Bytes of all values, with runs of the extreme ones.
HARNESS void *bytes(long count) {
  uint8_t *data = NEW(uint8_t, count);
  for (long i = 0; i < count; i++)
    data[i] = i / 16 % 5 == 0   ? i % 2 << 7
              : i / 16 % 5 == 1 ? 255
                                : data[i] * 37 + i;
  return data;
}

void run(int n) {
  int p = n + n / 3;
#define CHECK_PRODUCT(name, a, b)                                              \
  name(n, p, bytes(a *n *p), bytes(b *n *p), NEW(uint32_t, n *n));             \
  checkpoint(#name)
  CHECK_PRODUCT(u8_u8, 1, 1);
  CHECK_PRODUCT(s8_u8, 1, 1);
  CHECK_PRODUCT(s16_s16, 2, 2);
#ifndef FEW
  CHECK_PRODUCT(u8_s8, 1, 1);
  CHECK_PRODUCT(s8_s8, 1, 1);
  CHECK_PRODUCT(u16_u16, 2, 2);
  CHECK_PRODUCT(u8_s16, 1, 2);
  convolve(n, p, 200, bytes(p * (n + 2)), bytes(n * p * 3), NEW(int, n * n));
#endif
}
#endif
