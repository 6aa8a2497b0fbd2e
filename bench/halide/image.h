// How a case calls the pipeline that generate.cpp has compiled.
#ifndef IMAGE_H
#define IMAGE_H

#include "harness.h"

#include <HalideRuntime.h>

int pipeline(halide_buffer_t *in, halide_buffer_t *out);

/// The floats of an h by w array, less a margin on all sides.
#define IMAGE(data, h, w, margin)                                              \
  &(halide_buffer_t){                                                          \
      .host = (uint8_t *)((data) + (margin) * ((w) + 1)),                      \
      .type = {halide_type_float, 32, 1},                                      \
      .dimensions = 2,                                                         \
      .dim = (halide_dimension_t[]){{margin, (w) - 2 * (margin), 1, 0},        \
                                    {margin, (h) - 2 * (margin), w, 0}},       \
  }

#endif
