// The same work on each field of a pixel becomes one loop over all fields.
//
// RUN: %print regions | FileCheck %s
// RUN: %compare %small-caches
#include "harness.h"

struct Pixel {
  uint8_t r, g, b;
};

// CHECK-LABEL: region same_fields:
// CHECK: rank 2, 1 bytes
// CHECK: statement { S0[i0, i1] : 0 <= i0 < 3n
// CHECK-NOT: statement { S3
KERNEL void same_fields(int n, int taps, const struct Pixel *a, struct Pixel *b) {
  for (int x = 0; x < n; x++)
    for (int y = 0; y < n; y++) {
      int red = 0, green = 0, blue = 0;
      for (int t = 0; t < taps; t++) {
        struct Pixel p = a[(y + t) * n + x + 1];
        red += p.r, green += p.g, blue += p.b;
      }
      b[y * n + x] = (struct Pixel){red / taps, green / taps, blue / taps};
    }
}

// CHECK-LABEL: region unlike_fields:
// CHECK: rank 3, 1 bytes
KERNEL void unlike_fields(int n, const struct Pixel *a, struct Pixel *b) {
  for (int x = 0; x < n; x++)
    for (int y = 0; y < n; y++) {
      struct Pixel p = a[y * n + x];
      b[y * n + x] = (struct Pixel){p.r + 1, p.g + 1, p.b + 2};
    }
}

void run(int n) {
  struct Pixel *image = (struct Pixel *)NEW(uint8_t, 3 * (n + 3) * n + 3);
  same_fields(n, 3 + n % 2, image, (struct Pixel *)NEW(uint8_t, 3 * n * n));
  unlike_fields(n, image, (struct Pixel *)NEW(uint8_t, 3 * n * n));
}
