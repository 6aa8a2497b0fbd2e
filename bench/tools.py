#!/usr/bin/env python3
"""Measures what the tools around Poly cost and gain.

  routes   a product built through LTO and through MLIR, beside the ordinary build
  tune     what `poly tune` gains on each case, timed again in fresh builds
"""

from __future__ import annotations

import argparse
import os
import shlex
import sys
import tempfile
from pathlib import Path

from workshop import BENCH, HARNESS, Failure, Workshop, call, poly, run, sizes

EXAMPLES = BENCH.parent / "examples"
TUNED = (
    "dense/gemm dense/syrk dense/lu dense/cholesky dense/covariance dense/floyd_warshall "
    "dense/matvec_pair dense/transpose_add stencil/jacobi_2d stencil/heat_3d"
)


def speeds(programs: list[Path], size: int, rounds: int) -> list[float]:
    """Each program's speed over that of the first. They run in turns."""
    turns = [[run(program, "time", size, 3).seconds for program in programs] for _ in range(rounds)]
    best = [min(times) for times in zip(*turns)]
    return [best[0] / seconds for seconds in best]


def routes(shop: Workshop, options: argparse.Namespace) -> None:
    gemm, product = BENCH / "dense/gemm.c", HARNESS / "any_product.c"
    flags = ["-fno-lto", "-flto=thin", "-flto"]
    programs = [shop.link(gemm, poly(flag, flag)) for flag in flags]
    for flag, speed in zip(flags, speeds(programs, sizes(gemm, "large")[0], options.rounds)):
        print(f"gemm.c {flag:24} {speed:5.0%}")

    mlir = EXAMPLES / "mlir"
    call(["make", "-C", shop.scratch, "-f", mlir / "Makefile", f"VPATH={mlir}", "linalg.o"])
    # MLIR's products and sums are separate operations, as they are in C under this flag.
    builds = [
        poly("product.c", str(EXAMPLES / "product.c")),
        poly("product.c -ffp-contract=off", str(EXAMPLES / "product.c"), "-ffp-contract=off"),
        poly("linalg.matmul", str(mlir / "wrapper.c"), str(shop.scratch / "linalg.o")),
    ]
    programs = [shop.link(product, build) for build in builds]
    for build, speed in zip(builds, speeds(programs, sizes(product, "large")[0], options.rounds)):
        print(f"{build.name:31} {speed:5.0%}")


def tune(shop: Workshop, options: argparse.Namespace) -> None:
    for case in options.cases or [BENCH / f"{name}.c" for name in TUNED.split()]:
        size, program = sizes(case, "large")[0], shop.scratch / case.stem
        schedule = shop.scratch / f"{case.stem}.yaml"
        build = [*shop.command(case, poly("default"), program), shop.harness, "-lm"]
        command = [
            *("poly", "tune", f"--seconds={options.seconds}", f"-o={schedule}"),
            f"--build={shlex.join(map(str, build))}",
            f"--run={shlex.quote(str(program))} time {size} 2",
            "--time-from=([^ ]+)$",
        ]
        if os.spawnvp(os.P_WAIT, "poly", command):
            raise Failure(f"{case.name} could not be tuned")
        builds = [poly("default"), poly("tuned", f"--poly-schedule={schedule}")]
        _, gain = speeds([shop.link(case, build) for build in builds], size, options.rounds)
        print(f"{schedule.read_text()}{case.name:31} {gain:.2f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=["routes", "tune"])
    parser.add_argument("cases", nargs="*", type=Path, help="for tune; ten by default")
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="Poly's programs")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=120, help="for tuning each case")
    options = parser.parse_intermixed_args()
    os.environ["PATH"] = f"{options.bin.resolve()}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as scratch:
        try:
            shop = Workshop(Path(scratch), options.bin, "native")
            {"routes": routes, "tune": tune}[options.mode](shop, options)
        except Failure as failure:
            sys.exit(f"error: {failure}")


if __name__ == "__main__":
    main()
