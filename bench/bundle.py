#!/usr/bin/env python3
"""Builds every case for a machine that has a GPU and CUDA, but no LLVM."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from workshop import BENCH, PLAIN, Build, Failure, Workshop, call, poly, sizes


def offloaded(name: str, *flags: str) -> Build:
    return poly(name, "--poly-target=gpu", "--poly-force", "--poly-trace", *flags)


@dataclass(frozen=True)
class Race:
    size: int  # fills a large device
    builds: tuple[Build, ...] = ()
    has_peer: bool = False


SHAPES = tuple(offloaded(shape, f"--poly-tiling={shape}") for shape in ("split", "hexagonal"))
UNTILED = offloaded("untiled", "--poly-tiling=none")
UNCOLLAPSED = offloaded("uncollapsed", "--poly-tiling=none", "--poly-collapse=false")
UNFUSED = offloaded("unfused", "-ffp-contract=off")
RACES = {
    "sgemm": Race(8192, (UNFUSED,), has_peer=True),
    "int8_matmul": Race(4096, (UNTILED,)),
    "short_product": Race(1024, (UNTILED, UNCOLLAPSED)),
    "checksum": Race(16384),
    "laplace": Race(4096, (UNCOLLAPSED,)),
    "jacobi_1d": Race(8192, SHAPES, has_peer=True),
    "jacobi_2d": Race(8192, SHAPES, has_peer=True),
    "heat_2d_modulo": Race(8192, SHAPES, has_peer=True),
    "fdtd_2d": Race(6144, SHAPES, has_peer=True),
    "life": Race(12288, SHAPES, has_peer=True),
    "heat_3d": Race(400, SHAPES, has_peer=True),
    "wave_3d_order4": Race(400, SHAPES, has_peer=True),
}


def pack(shop: Workshop, case: Path, folder: Path) -> dict[str, object]:
    """Builds a case, and describes it for measure.py."""
    race = RACES.get(case.stem, Race(0))
    builds = [offloaded("gpu"), *race.builds]
    folder.mkdir(parents=True, exist_ok=True)
    for build in [PLAIN, *builds, *[poly("host")] * bool(race.size)]:
        shutil.move(shop.link(case, build), folder / build.name)
    if race.has_peer:
        pragma = shop.scratch / f"{case.stem}.h"
        pragma.write_text(f"#pragma weak {case.stem}\n")
        weak = Build("weak", "clang", ("-c", "-fPIC", "-include", str(pragma)))
        call(shop.command(case, weak, folder / "weak.o"))
    return {
        "check": sizes(case, "check"),
        "large": race.size,
        "peer": race.has_peer,
        # An unfused build has other bits than the plain one.
        "builds": [build.name for build in builds if build != UNFUSED],
        "inexact": [UNFUSED.name] * (UNFUSED in builds),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the folder to fill")
    parser.add_argument("cases", nargs="*", type=Path, help="C files (default: all of bench/)")
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="where poly-clang is")
    parser.add_argument("--march", default="x86-64-v3", help="the processor of that machine")
    options = parser.parse_args()
    cases = options.cases or [c for c in sorted(BENCH.rglob("*.c")) if "check:" in c.read_text()]

    try:
        with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
            shop = Workshop(Path(scratch), options.bin, options.march)
            packed = pool.map(lambda case: pack(shop, case, options.output / case.stem), cases)
            index = {case.stem: entry for case, entry in zip(cases, packed)}
            for file in (shop.harness, BENCH / "gpu/peers.cu", BENCH / "gpu/measure.py"):
                shutil.copy(file, options.output)
    except Failure as failure:
        sys.exit(f"bundle.py: {failure}")
    (options.output / "cases.json").write_text(json.dumps(index, indent=1))
    print(f"Copy {options.output} to the machine with the GPU, and run measure.py in it.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
