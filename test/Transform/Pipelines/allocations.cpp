// A new version neither allocates nor clears its temporaries. The original
// loops still do, and so does a vector that is used later.
//
// RUN: poly-clang++ -O3 --poly-trace "%s" -o "%t"
// RUN: "%t" 2>&1 | FileCheck %s
// CHECK: poly: smooth({{.*}}: ran cpu
// CHECK-NEXT: 0 allocations, 0 live, sum 7968032
// CHECK-NEXT: poly: smooth({{.*}}: original (too little work)
// CHECK-NEXT: 2 allocations, 0 live, sum 32
// CHECK: 1 allocations, 0 live, sum 1995004
#include <cstdio>
#include <cstdlib>
#include <vector>

static int allocations, live;

[[gnu::noinline]] void *operator new(size_t bytes) {
  ++allocations, ++live;
  return malloc(bytes);
}
[[gnu::noinline]] void operator delete(void *memory, size_t) noexcept {
  --live;
  free(memory);
}

[[gnu::noinline]] void smooth(int h, int w, const int *in, int *out) {
  std::vector<int> across(size_t(h) * w);
  for (int y = 0; y < h; y++)
    for (int x = 1; x < w - 1; x++)
      across[y * w + x] = in[y * w + x - 1] + in[y * w + x + 1];
  std::vector<int> down(across.size());
  for (int y = 1; y < h - 1; y++)
    for (int x = 0; x < w; x++)
      down[y * w + x] = across[(y - 1) * w + x] + across[(y + 1) * w + x];
  for (int y = 1; y < h; y++)
    for (int x = 1; x < w; x++)
      out[y * w + x] = down[(y - 1) * w + x - 1] + down[y * w + x];
}

[[gnu::noinline]] void outlives(int h, int w, const int *in, int *out) {
  std::vector<int> across(size_t(h) * w);
  for (int y = 0; y < h; y++)
    for (int x = 1; x < w - 1; x++)
      across[y * w + x] = in[y * w + x - 1] + in[y * w + x + 1];
  for (int y = 1; y < h; y++)
    for (int x = 0; x < w; x++)
      out[y * w + x] = across[(y - 1) * w + x];
  fflush(stdout);
  out[0] = 500 * across[w * h - 2];
}

[[gnu::optnone]] static void report(decltype(smooth) kernel, int n) {
  int *in = (int *)malloc(sizeof(int) * n * n);
  int *out = (int *)calloc(n * n, sizeof(int));
  for (int i = 0; i < n * n; i++)
    in[i] = 1;
  allocations = live = 0;
  kernel(n, n, in, out);
  long sum = 0;
  for (int i = 0; i < n * n; i++)
    sum += out[i];
  fprintf(stderr, "%d allocations, %d live, sum %ld\n", allocations, live, sum);
}

int main() {
  report(smooth, 1000);
  report(smooth, 4);
  report(outlives, 1000);
}
