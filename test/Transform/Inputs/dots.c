// The dot-product instructions, as their manuals define them.
#include <stdint.h>

#define VECTOR(type) type __attribute__((vector_size(16)))
#define MODEL(name, X, Y)                                                      \
  VECTOR(uint32_t) model_##name(VECTOR(uint32_t) sum, VECTOR(X) a,             \
                                VECTOR(Y) b) {                                 \
    for (unsigned i = 0; i < 16 / sizeof(X); i++)                              \
      sum[i * sizeof(X) / 4] += (uint32_t)a[i] * b[i];                         \
    return sum;                                                                \
  }

MODEL(vpdpbusd, uint8_t, int8_t)
MODEL(vpdpwssd, int16_t, int16_t)
MODEL(sdot, int8_t, int8_t)
MODEL(udot, uint8_t, uint8_t)
