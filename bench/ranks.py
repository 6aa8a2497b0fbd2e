#!/usr/bin/env python3
"""Measures the mpi target on this machine, with Open MPI's mpirun and one thread a rank.

  speed    two ranks beside one, on a product and a stencil, with all transfers counted
  traffic  the stencil's bytes beside its halo's, a worker's memory, and a run over TCP
  model    the counted bytes beside formulas, and what those give for 1,024 ranks
"""

from __future__ import annotations

import argparse
import math
import os
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

from workshop import BENCH, PLAIN, Failure, Result, Workshop, poly, run

PRODUCT, PLATE = BENCH / "dense/gemm.c", BENCH / "mpi/plate.c"
PEAK = BENCH / "mpi/peak.py"
DEFAULT = poly("mpi", "--poly-target=mpi", "--poly-trace")
FORCED = poly("forced", *DEFAULT.flags, "--poly-force")
SHARED_MEMORY = ("--mca", "btl", "self,vader")
LOOPBACK = ("--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo")
WORD = 8


@dataclass(frozen=True)
class Sent:
    messages: float
    inputs: float
    exchanged: float
    results: float


def launch(ranks: int, program: Path, size: int, how: Sequence[str] = SHARED_MEMORY) -> Result:
    local = ["--mca", "pml", "ob1", "--mca", "oob_tcp_if_include", "lo"]
    anyone = ["--oversubscribe", *(["--allow-run-as-root"] if os.geteuid() == 0 else [])]
    return run(Path("mpirun"), "-n", ranks, *anyone, *local, *how, program, "time", size, 1)


def sent(result: Result) -> Sent:
    counts = r"sent (\d+) messages, \d+ bytes \((\d+) inputs, (\d+) exchanged, (\d+) results\)"
    found = re.search(counts, result.messages)
    if not found:
        raise Failure(f"nothing was distributed: {result.messages}")
    return Sent(*map(int, found.groups()))


def speed(shop: Workshop, options: argparse.Namespace) -> None:
    for case, size in ((PRODUCT, options.product), (PLATE, options.plate)):
        program = shop.link(case, DEFAULT)
        rounds = [[launch(n, program, size) for n in (1, 2)] for _ in range(options.rounds)]
        if len({result.bits for pair in rounds for result in pair}) > 1:
            raise Failure(f"{case.name}: wrong result")
        sent(rounds[0][1])
        one, two = (min(pair[side].seconds for pair in rounds) for side in (0, 1))
        print(f"{case.name}, size {size}: {one:.2f} s on one rank, {two:.2f} s on two,"
              f" {one / two:.2f}x")


def worker_kilobytes(program: Path, size: int) -> list[int]:
    result = launch(8, program, size, (*SHARED_MEMORY, sys.executable, str(PEAK)))
    return [int(peak) for peak in re.findall(r"peak (\d+)", result.messages)]


def traffic(shop: Workshop, options: argparse.Namespace) -> None:
    size, program = options.plate // 2, shop.link(PLATE, DEFAULT)
    # In each sweep one row crosses the border each way.
    halo = 2 * (size // 4) * 2 * size * WORD
    counted = sent(launch(2, program, size))
    print(f"two ranks exchange {counted.exchanged:,.0f} bytes; the halo is {halo:,};"
          f" {counted.exchanged / halo:.1%}")

    grown = max(worker_kilobytes(program, size)) - min(worker_kilobytes(program, 0))
    arrays = 2 * (size + 2) ** 2 * WORD / 1024
    print(f"of 8 ranks a worker grows by {grown:,} KB; the arrays are {arrays:,.0f};"
          f" {grown / arrays:.1%}")

    over_tcp = launch(2, shop.link(PLATE, FORCED), 1000, LOOPBACK)
    sent(over_tcp)
    if over_tcp.bits != run(shop.link(PLATE, PLAIN), "time", 1000, 1).bits:
        raise Failure("wrong result over TCP")
    print("over TCP the bits are the plain build's")


def band_steps(side: int, n: int) -> int:
    return min(32, max(2, n // side // 32))


def plate_bytes(side: int, n: int) -> Sent:
    """On a square of ranks. Only the first grid is read before it is written."""
    steps, band, workers = n // 4, band_steps(side, n), side**2 - 1
    halo, bands = 2 * band, math.ceil(steps / band)
    borders, corners = 4 * side * (side - 1), 4 * (side - 1) ** 2
    each_band = borders * halo * n / side + corners * halo**2
    shares = n**2 * workers / side**2
    inputs = shares + each_band * workers / side**2
    exchanged = (bands - 1) * each_band
    return Sent((bands - 1) * (borders + corners), WORD * inputs, WORD * exchanged,
                2 * WORD * shares)


def product_bytes(side: int, n: int) -> Sent:
    workers, block = side**2 - 1, (n / side) ** 2
    return Sent(0, WORD * workers * (2 * n**2 / side + block), 0, WORD * workers * block)


@dataclass(frozen=True)
class Problem:
    case: Path
    formula: Callable[[int, int], Sent]
    # What a rank computes, on a square of ranks with so many on a side.
    instances: Callable[[int, int], float]
    # What an instance is taken to cost, in seconds.
    pace: float


PROBLEMS = [
    Problem(PRODUCT, product_bytes, lambda side, n: n**3 / side**2, 50e-12),
    Problem(PLATE, plate_bytes,
            lambda side, n: n / 2 * (n / side + (side > 1) * 2 * band_steps(side, n)) ** 2,
            500e-12),
]


def model(shop: Workshop, options: argparse.Namespace) -> None:
    small = 1024
    for problem in PROBLEMS:
        program = shop.link(problem.case, FORCED)
        for side in (2, 4):
            counted, foreseen = sent(launch(side**2, program, small)), problem.formula(side, small)
            print(f"{problem.case.name}, size {small}, {side**2} ranks: counted", counted)
            print("  the formula gives", foreseen)
        project(problem)


def project(problem: Problem) -> None:
    size, latency, bandwidth = 65536, 2e-6, 12.5e9
    alone = problem.pace * problem.instances(1, size)
    print(f"MODEL, size {size}: {alone:.0f} s alone")
    for side in (4, 8, 16, 32):
        foreseen = problem.formula(side, size)
        compute = problem.pace * problem.instances(side, size)
        ends = (foreseen.inputs + foreseen.results) / bandwidth
        halos = (foreseen.messages * latency + foreseen.exchanged / bandwidth) / side**2
        print(f"  {side**2:5} ranks: {compute:7.1f} s computing, {ends:6.1f} s through rank 0,"
              f" {halos:5.2f} s of halos, {alone / (compute + ends + halos):4.0f}x")


def main() -> int:
    modes = {"speed": speed, "traffic": traffic, "model": model}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("mode", choices=modes)
    add("--bin", type=Path, default=Path("build/bin"), help="where poly-clang is")
    add("--march", default="native", help="the processor to compile for")
    add("--product", type=int, default=5000, help="the size of the product")
    add("--plate", type=int, default=4096, help="the size of the stencil; traffic halves it")
    add("--rounds", type=int, default=2, help="speed: keep the best of so many")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            modes[options.mode](Workshop(Path(scratch), options.bin, options.march), options)
        except Failure as failure:
            print(f"FAIL: {failure}")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
