#!/usr/bin/env python3
"""Sets tensor cases beside what the processor can do, in the same run.

A case whose opening comment has 'flops:' is set beside OpenBLAS's sgemm. One that has 'bytes:' is
set beside a memcpy of so many. Both numbers are for its large size.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from workshop import BENCH, HARNESS, PLAIN, Build, Workshop, poly, run, sizes, widen_openblas

PRODUCT_SIZE = 1000
ROUNDS = 3


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="where poly-clang is")
    options = parser.parse_args()
    widen_openblas()
    with tempfile.TemporaryDirectory() as scratch:
        shop = Workshop(Path(scratch), options.bin, "native")
        product = shop.link(HARNESS / "openblas_sgemm.c", Build("blas", "clang", ("-lopenblas",)))
        copy = shop.link(HARNESS / "copy.c", PLAIN)
        for case in sorted((BENCH / "tensor").glob("*.c")):
            text = case.read_text()
            if "flops:" in text:
                peer, size, share = product, PRODUCT_SIZE, sizes(case, "flops")[0]
                scale = share / (2 * PRODUCT_SIZE**3)
            elif "bytes:" in text:
                peer, size, scale = copy, sizes(case, "bytes")[0], 1
            else:
                continue
            programs = ((shop.link(case, poly("poly")), sizes(case, "large")[0]), (peer, size))
            rounds = [[run(p, "time", n, 3).seconds for p, n in programs] for _ in range(ROUNDS)]
            ours, theirs = (min(column) for column in zip(*rounds))
            print(f"{case.name:28}{1e3 * ours:7.1f} ms {scale * theirs / ours:5.0%} of {peer.name}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
