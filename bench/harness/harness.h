// What a benchmark case may call. A case defines run(); harness.c holds main().
#ifndef HARNESS_H
#define HARNESS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The case: builds its inputs for size n, calls its kernel between
/// timer_start() and timer_stop(), and digests every output.
void run(int n);

/// Fill with a repeatable pseudo-random stream: floats in [0.5, 1.5),
/// 32-bit integers in [0, 1000), bytes in [0, 256).
void fill_f64(double *data, long count);
void fill_f32(float *data, long count);
void fill_i32(int32_t *data, long count);
void fill_u8(uint8_t *data, long count);

/// A filled array that lives until run() returns. In a check run it touches an
/// unmapped page, so that a stray access faults.
double *new_f64(long count);
float *new_f32(long count);
int32_t *new_i32(long count);
uint8_t *new_u8(long count);

void timer_start(void);
void timer_stop(void);

/// Add an output to the result that builds are compared by.
void digest_f64(const double *data, long count);
void digest_f32(const float *data, long count);
void digest_bytes(const void *data, long bytes);

#ifdef __cplusplus
}
#endif

#define KERNEL __attribute__((noinline))
#ifndef TIMED
#define TIMED(call) (timer_start(), (call), timer_stop())
#endif

#endif
