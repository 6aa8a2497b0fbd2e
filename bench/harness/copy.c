// A copy of so many bytes.
#include "harness.h"

#include <string.h>

void run(int bytes) {
  uint8_t *from = new_u8(bytes), *to = new_u8(bytes);
  TIMED(memcpy(to, from, bytes));
  digest_bytes(to, bytes);
}
