// What a CUDA programmer would write in place of the cases' kernels: cuBLAS for
// the product, and for a stencil one launch for each sweep, with one thread for
// each point, or for each vector of bytes. Linked with a case, a function here
// replaces the weak one there.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cublas_v2.h>
#include <type_traits>

namespace {

void need(int status) {
  if (status) {
    fprintf(stderr, "CUDA error %d\n", status);
    exit(1);
  }
}

/// A host array's copy on the device, which goes back unless it is const.
template <typename T> struct Mirror {
  Mirror(T *host, long count) : host(host), bytes(count * sizeof(T)) {
    need(cudaMalloc((void **)&data, bytes));
    need(cudaMemcpy((void *)data, host, bytes, cudaMemcpyHostToDevice));
  }
  ~Mirror() {
    if constexpr (!std::is_const_v<T>)
      need(cudaMemcpy(host, data, bytes, cudaMemcpyDeviceToHost));
    need(cudaFree((void *)data));
  }
  operator T *() const { return data; }

  T *host, *data;
  size_t bytes;
};

template <typename Work> double seconds(Work work) {
  cudaEvent_t start, stop;
  need(cudaEventCreate(&start));
  need(cudaEventCreate(&stop));
  need(cudaEventRecord(start));
  work();
  need(cudaEventRecord(stop));
  need(cudaEventSynchronize(stop));
  need(cudaGetLastError());
  float milliseconds;
  need(cudaEventElapsedTime(&milliseconds, start, stop));
  return milliseconds / 1e3;
}

/// The bytes read and written in a second by a large copy.
double copyBandwidth() {
  const size_t bytes = size_t(1) << 30;
  char *both;
  need(cudaMalloc(&both, 2 * bytes));
  auto copy = [&] {
    need(cudaMemcpyAsync(both, both + bytes, bytes, cudaMemcpyDeviceToDevice));
  };
  copy();
  double time = seconds(copy);
  need(cudaFree(both));
  return 2 * bytes / time;
}

/// Times launches that must move at least so many bytes.
template <typename Work> void report(double bytes, Work work) {
  double time = seconds(work);
  static const double bandwidth = copyBandwidth();
  fprintf(stderr, "peer: kernel-seconds=%.9f bandwidth=%.3f\n", time,
          bytes / time / bandwidth);
}

template <typename Body> __global__ void points(int n, Body body) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x < n)
    body(int(blockIdx.z), int(blockIdx.y), x);
}

/// Launches body(plane, row, column) for each point of a box.
template <typename Body> void sweep(int planes, int m, int n, Body body) {
  const int threads = 256;
  points<<<dim3((n + threads - 1) / threads, m, planes), threads>>>(n, body);
}

} // namespace

#define POINT [=] __device__(int z, int y, int x)

void relaxLine(int n, const double *u, double *v) {
  sweep(
      1, 1, n - 2,
      POINT { v[x + 1] = 0.5 * u[x + 1] + 0.25 * (u[x] + u[x + 2]); });
}

void relaxPlate(int m, int n, const double *u, double *v) {
  sweep(
      1, m - 2, n - 2, POINT {
        int at = (y + 1) * n + x + 1;
        v[at] = 0.25 * (u[at - n] + u[at + n] + u[at - 1] + u[at + 1]);
      });
}

void heatPlate(int m, int n, double rate, const double *u, double *v) {
  sweep(
      1, m - 2, n - 2, POINT {
        int at = (y + 1) * n + x + 1;
        v[at] = u[at] + rate * (u[at - n] + u[at + n] + u[at - 1] + u[at + 1] -
                                4.0 * u[at]);
      });
}

void heatBox(int nz, int ny, int nx, double rate, const double *u, double *v) {
  sweep(
      nz - 2, ny - 2, nx - 2, POINT {
        int plane = ny * nx, at = (z + 1) * plane + (y + 1) * nx + x + 1;
        v[at] =
            u[at] + rate * (u[at - plane] + u[at + plane] + u[at - nx] +
                            u[at + nx] + u[at - 1] + u[at + 1] - 6.0 * u[at]);
      });
}

void leap(int nz, int ny, int nx, const float *courant2, const float *u,
          float *v) {
  sweep(
      nz - 4, ny - 4, nx - 4, POINT {
        int plane = ny * nx, at = (z + 2) * plane + (y + 2) * nx + x + 2;
        auto ring = [&](int d) {
          return u[at - d * plane] + u[at + d * plane] + u[at - d * nx] +
                 u[at + d * nx] + u[at - d] + u[at + d];
        };
        v[at] = 2.0f * u[at] - v[at] +
                courant2[at] * (4.0f / 3.0f * ring(1) - 1.0f / 12.0f * ring(2) -
                                7.5f * u[at]);
      });
}

/// A thread for each byte reaches a fifth of the bandwidth. So this one takes
/// sixteen, and adds four at a time. The rows are `pitch` vectors apart.
void generation(int m, int n, int pitch, const uint4 *a, uint4 *b) {
  sweep(
      1, m - 2, (n + 15) / 16, POINT {
        int at = (y + 1) * pitch + x;
        uint32_t own[4], sums[6] = {};
        for (int row = -1; row <= 1; row++) {
          const uint4 *from = a + at + row * pitch;
          uint4 v = *from;
          uint32_t words[6] = {x ? from[-1].w : 0, v.x, v.y, v.z, v.w,
                               from[1].x};
          for (int k = 0; k < 6; k++)
            sums[k] += words[k];
          for (int k = 0; k < 4 && !row; k++)
            own[k] = words[k + 1];
        }
        uint32_t next[4];
        for (int k = 0; k < 4; k++) {
          uint32_t around = __funnelshift_l(sums[k], sums[k + 1], 8) +
                            __funnelshift_r(sums[k + 1], sums[k + 2], 8) +
                            sums[k + 1] - own[k];
          uint32_t misses = (around | own[k]) ^ 0x03030303;
          next[k] = ~(misses + 0x0f0f0f0f) >> 4 & 0x01010101;
        }
        // The border and the padding keep their values.
        if (x == 0 || 16 * x + 16 >= n) {
          uint32_t old[4] = {b[at].x, b[at].y, b[at].z, b[at].w};
          for (int k = 0; k < 16; k++)
            if (16 * x + k == 0 || 16 * x + k >= n - 1)
              next[k / 4] ^= (next[k / 4] ^ old[k / 4]) & 0xffu << k % 4 * 8;
        }
        b[at] = {next[0], next[1], next[2], next[3]};
      });
}

void maxwell(int m, int n, double ce, double ch, const double *source,
             double *ez, double *hx, double *hy) {
  sweep(
      1, m + 1, n + 1, POINT {
        int at = y * (n + 1) + x;
        if (x < n)
          hx[at - y] -= ch * (ez[at + 1] - ez[at]);
        if (y < m)
          hy[at] += ch * (ez[at + n + 1] - ez[at]);
      });
  sweep(
      1, m - 1, n - 1, POINT {
        int at = (y + 1) * (n + 1) + x + 1, inHx = at - y - 1;
        double next = ez[at] + ce * ((hy[at] - hy[at - n - 1]) -
                                     (hx[inHx] - hx[inHx - 1]));
        ez[at] = y + 1 == m / 2 && x + 1 == n / 2 ? next + *source : next;
      });
}

/// Times steps that sweep from u into v and back.
template <typename T, typename Sweep>
void backAndForth(int steps, long cells, int arrays, T *u, T *v, Sweep once) {
  Mirror<T> first(u, cells), second(v, cells);
  report(2.0 * steps * arrays * first.bytes, [&] {
    for (int t = 0; t < steps; t++) {
      once(first, second);
      once(second, first);
    }
  });
}

extern "C" {

void jacobi_1d(int steps, int n, double *u, double *v) {
  backAndForth(steps, n, 2, u, v,
               [&](double *from, double *to) { relaxLine(n, from, to); });
}

void jacobi_2d(int steps, int m, int n, double *u, double *v) {
  backAndForth(steps, long(m) * n, 2, u, v,
               [&](double *from, double *to) { relaxPlate(m, n, from, to); });
}

void heat_2d_modulo(int steps, int m, int n, double rate, double *levels) {
  long cells = long(m) * n;
  Mirror<double> a(levels, 2 * cells);
  report(double(steps) * a.bytes, [&] {
    for (int t = 0; t < steps; t++)
      heatPlate(m, n, rate, a + t % 2 * cells, a + (t + 1) % 2 * cells);
  });
}

void heat_3d(int steps, int nz, int ny, int nx, double rate, double *u,
             double *v) {
  backAndForth(
      steps, long(nz) * ny * nx, 2, u, v,
      [&](double *from, double *to) { heatBox(nz, ny, nx, rate, from, to); });
}

void wave_3d_order4(int steps, int nz, int ny, int nx, const float *courant2,
                    float *u, float *v) {
  long cells = long(nz) * ny * nx;
  Mirror<const float> speeds(courant2, cells);
  backAndForth(steps, cells, 4, u, v, [&](float *from, float *to) {
    leap(nz, ny, nx, speeds, from, to);
  });
}

void life(int steps, int m, int n, uint8_t *a, uint8_t *b) {
  size_t pitch = (n / 128 + 2) * 128, bytes = m * pitch;
  uint8_t *both, *hosts[] = {a, b};
  need(cudaMalloc(&both, 2 * bytes));
  need(cudaMemset(both, 0, 2 * bytes));
  for (int k = 0; k < 2; k++)
    need(cudaMemcpy2D(both + k * bytes, pitch, hosts[k], n, n, m,
                      cudaMemcpyHostToDevice));
  uint4 *first = (uint4 *)both, *second = (uint4 *)(both + bytes);
  report(4.0 * steps * m * n, [&] {
    for (int t = 0; t < steps; t++) {
      generation(m, n, pitch / 16, first, second);
      generation(m, n, pitch / 16, second, first);
    }
  });
  for (int k = 0; k < 2; k++)
    need(cudaMemcpy2D(hosts[k], n, both + k * bytes, pitch, n, m,
                      cudaMemcpyDeviceToHost));
  need(cudaFree(both));
}

void fdtd_2d(int steps, int m, int n, double ce, double ch,
             const double *source, double *Ez, double *Hx, double *Hy) {
  Mirror<const double> pulse(source, steps);
  Mirror<double> ez(Ez, (m + 1L) * (n + 1)), hx(Hx, (m + 1L) * n),
      hy(Hy, m * (n + 1L));
  report(9.0 * steps * ez.bytes, [&] {
    for (int t = 0; t < steps; t++)
      maxwell(m, n, ce, ch, pulse + t, ez, hx, hy);
  });
}

void sgemm(int m, int n, int p, const float *A, const float *B, float *C) {
  // The default math mode does not use TF32.
  static cublasHandle_t blas;
  if (!blas)
    need(cublasCreate(&blas));
  Mirror<const float> a(A, long(m) * p), b(B, long(p) * n);
  Mirror<float> c(C, long(m) * n);
  const float one = 1;
  report(a.bytes + b.bytes + 2 * c.bytes, [&] {
    need(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, m, p, &one, b, n, a, p,
                     &one, c, n));
  });
}

} // extern "C"
