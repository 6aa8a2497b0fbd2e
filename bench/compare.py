#!/usr/bin/env python3
"""Builds cases with Poly and with its peers, and compares results and speed.

  check    every Poly build must print the plain build's bits
  reach    on how many cases code that Poly generated really runs
  time     speed-up of Poly over the fastest peer on each case
  blas     dense/gemm.c beside OpenBLAS's dgemm
  shapes   each shape of time tiles on each case: milliseconds, and barriers
  zoids    split tiles beside cache-oblivious trapezoids
  compile  the time and the peak memory that Poly adds to the compiler

Options that start with --poly- go to poly-clang. The last line printed is the figure.
"""

from __future__ import annotations

import argparse
import re
import sys
import tempfile
from operator import attrgetter
from pathlib import Path
from statistics import geometric_mean
from typing import Callable, TypeVar

from workshop import BENCH, HARNESS, PLAIN, Build, Failure, Result, Workshop, poly, run, sizes
from workshop import widen_openblas

T = TypeVar("T")

GRAPHITE = Build("gcc", "gcc", ("-floop-nest-optimize",))
POLLY = Build("polly", "clang", ("-mllvm", "-polly"))
TUNING = ("-mllvm", "-polly-position=early", "-mllvm", "-polly-invariant-load-hoisting")
POLLY_TUNED = Build("tuned", "clang", (*POLLY.flags, *TUNING))
THREADED_PEERS = [
    Build(f"{peer.name}-omp", "clang", (*peer.flags, "-mllvm", "-polly-parallel", "-lgomp"))
    for peer in (POLLY, POLLY_TUNED)
]
SHAPES = ("wavefront", "split", "diamond", "hexagonal", "overlapped")


def over(cases: list[Path], measure: Callable[[Path], T]) -> dict[Path, T]:
    """The measure of each case that does not fail."""
    results = {}
    for case in cases:
        try:
            results[case] = measure(case)
        except Failure as failure:
            print(f"FAIL {case.name}: {failure}")
    return results


def is_close(result: Result, wanted: Result) -> bool:
    """Peers may reorder sums."""
    return result.bits == wanted.bits or abs(result.total - wanted.total) <= 1e-4 * wanted.total


def timed_poly(options: argparse.Namespace) -> Build:
    target = "openmp" if options.threads > 1 else "cpu"
    return poly("poly", f"--poly-target={target}", *options.flags)


def check(shop: Workshop, options: argparse.Namespace) -> bool:
    builds = [
        poly("default", *options.flags),
        poly("forced", "--poly-force", *options.flags),
        poly("openmp", "--poly-force", "--poly-target=openmp", *options.flags),
    ]

    def agrees(case: Path) -> None:
        plain = shop.link(case, PLAIN)
        wanted = {n: run(plain, "check", n).bits for n in sizes(case, "check")}
        for build in builds:
            program = shop.link(case, build)
            for n, bits in wanted.items():
                if run(program, "check", n, threads=3).bits != bits:
                    raise Failure(f"wrong result from the {build.name} build at size {n}")

    passed = len(over(options.cases, agrees))
    print(f"{passed} passed, {len(options.cases) - passed} failed")
    return passed == len(options.cases)


def reach(shop: Workshop, options: argparse.Namespace) -> bool:
    """A check passes if Poly does nothing. This shows that it did what the options asked."""
    build = poly("traced", "--poly-force", "--poly-trace", *options.flags)
    asked = set(re.findall(r"--poly-(?:target|tiling)=(\S+)", " ".join(options.flags))) - {"auto"}

    def reaches(case: Path) -> None:
        trace = run(shop.link(case, build), "check", max(sizes(case, "check")), threads=3).messages
        regions = re.findall(r"(?m)^poly: (.+):\d+: ran (.+)$", trace)
        if not any(name != "run" and asked <= set(how.split(", ")) for name, how in regions):
            raise Failure("not reached")

    reached = len(over(options.cases, reaches))
    print(f"reached {reached} of {len(options.cases)}")
    return reached == len(options.cases)


def best_seconds(
    shop: Workshop, case: Path, builds: list[Build], options: argparse.Namespace
) -> dict[Build, float]:
    """Times the builds in turn, the plain one first. A peer that fails drops out."""
    n, repeats = sizes(case, options.size)[0], 1 if options.size == "large" else 500
    programs: dict[Build, Path] = {}
    results: dict[Build, list[Result]] = {build: [] for build in builds}
    for build in builds * options.rounds:
        if build not in results:
            continue
        try:
            programs[build] = programs.get(build) or shop.link(case, build)
            result = run(programs[build], "time", n, repeats, threads=options.threads)
            results[build].append(result)
            plain = results[PLAIN][0]
            if not (result.bits == plain.bits if build.is_poly else is_close(result, plain)):
                raise Failure(f"wrong result from the {build.name} build")
        except Failure:
            if build.is_poly or build == PLAIN:
                raise
            del results[build]
    return {build: min(result.seconds for result in runs) for build, runs in results.items()}


def race(shop: Workshop, options: argparse.Namespace) -> bool:
    peers = [GRAPHITE, POLLY, POLLY_TUNED] + (THREADED_PEERS if options.threads > 1 else [])
    ours = timed_poly(options)
    builds = [PLAIN, *([] if options.plain_only else peers), ours]
    names = (f"{build.name:>9}" for build in builds[1:])
    print(f"{'speed-up over plain':28}{'plain s':>10}", *names, "poly/best")

    def gains(case: Path) -> tuple[float, float]:
        """Over the fastest peer, and over the plain build."""
        seconds = best_seconds(shop, case, builds, options)
        lead = min(value for build, value in seconds.items() if build != ours) / seconds[ours]
        cells = (
            f"{seconds[PLAIN] / seconds[build]:9.2f}" if build in seconds else f"{'-':>9}"
            for build in builds[1:]
        )
        print(f"{case.name:28}{seconds[PLAIN]:10.4g}", *cells, f"{lead:9.2f}")
        return lead, seconds[PLAIN] / seconds[ours]

    rows = over(options.cases, gains)
    if rows:
        lead, gain = (geometric_mean(column) for column in zip(*rows.values()))
        worst = min(rows, key=lambda case: rows[case])
        print(
            f"poly: {lead:.2f}x the fastest peer, {gain:.2f}x plain, on {len(rows)} cases;"
            f" worst {rows[worst][0]:.2f}x ({worst.name})"
        )
    return len(rows) == len(options.cases)


def beside_blas(shop: Workshop, options: argparse.Namespace) -> bool:
    widen_openblas()
    case = BENCH / "dense" / "gemm.c"
    n = sizes(case, options.size)[0]
    programs = [
        shop.link(case, timed_poly(options)),
        shop.link(HARNESS / "openblas_gemm.c", Build("openblas", "clang", ("-lopenblas",))),
    ]
    rounds = [
        [run(program, "time", n, 10, threads=options.threads) for program in programs]
        for _ in range(options.rounds)
    ]
    ours, theirs = (min(runs, key=attrgetter("seconds")) for runs in zip(*rounds))
    if not is_close(ours, theirs):
        raise Failure("Poly and OpenBLAS disagree")
    gigaflops = 2e-9 * (n + 1) * (n + 3) * (n + 11)
    print(
        f"gemm of size {n}, {options.threads} thread(s):"
        f" Poly {gigaflops / ours.seconds:.1f} GFLOP/s,"
        f" OpenBLAS ({theirs.messages.split()[0]}) {gigaflops / theirs.seconds:.1f} GFLOP/s:"
        f" {theirs.seconds / ours.seconds:.0%}"
    )
    return True


def fastest(programs: list[Path], case: Path, options: argparse.Namespace) -> list[Result]:
    """The best run of each program, which must all give the same bits."""
    n = sizes(case, options.size)[0]
    rounds = [
        [run(program, "time", n, 1, threads=options.threads) for program in programs]
        for _ in range(options.rounds)
    ]
    if len({result.bits for results in rounds for result in results}) > 1:
        raise Failure("the builds disagree")
    return [min(runs, key=attrgetter("seconds")) for runs in zip(*rounds)]


def shapes(shop: Workshop, options: argparse.Namespace) -> bool:
    counter = (str(HARNESS / "count_barriers.c"), "-Wl,--wrap=__kmpc_push_num_threads")
    common = ("--poly-target=openmp", "--poly-trace", *counter, *options.flags)
    builds = [poly(shape, f"--poly-tiling={shape}", *common) for shape in SHAPES]
    print(f"{'ms (barriers)':28}{'plain':>12}", *(f"{shape:>12}" for shape in SHAPES))

    def cell(shape: str, result: Result) -> str:
        barriers = re.findall(r"barriers: (\d+)", result.messages)[0]
        applies = f", {shape}" in result.messages
        return f"{1e3 * result.seconds:.0f} ({barriers})" if applies else "-"

    def split_over_diamond(case: Path) -> float:
        plain, *results = fastest([shop.link(case, b) for b in (PLAIN, *builds)], case, options)
        row = dict(zip(SHAPES, results))
        cells = (f"{cell(shape, result):>12}" for shape, result in row.items())
        print(f"{case.name:28}{1e3 * plain.seconds:12.0f}", *cells)
        applies = cell("split", row["split"]) != "-"
        return row["diamond"].seconds / row["split"].seconds if applies else 0

    rows = over(options.cases, split_over_diamond)
    if ratios := [ratio for ratio in rows.values() if ratio]:
        print(f"split: {geometric_mean(ratios):.2f}x diamond, on {len(ratios)} cases")
    return len(rows) == len(options.cases)


def beside_trapezoids(shop: Workshop, options: argparse.Namespace) -> bool:
    split = poly("split", "--poly-target=openmp", "--poly-tiling=split", *options.flags)
    walk = Build("trapezoids", "clang", ("-fopenmp", "-mprefer-vector-width=512"))
    gains = []
    for peer in sorted((BENCH / "trapezoid").glob("*.c")):
        case = BENCH / "stencil" / peer.name
        ours, theirs = fastest([shop.link(case, split), shop.link(peer, walk)], case, options)
        gains.append(theirs.seconds / ours.seconds)
        print(
            f"{case.name:28} split {1e3 * ours.seconds:.0f} ms,"
            f" trapezoids {1e3 * theirs.seconds:.0f} ms"
        )
    print(f"split: {geometric_mean(gains):.2f}x the trapezoids, on {len(gains)} cases")
    return True


def compile_cost(shop: Workshop, options: argparse.Namespace) -> bool:
    print(f"{'compiler':28}", *(f"{h:>9}" for h in ("plain s", "poly s", "plain MB", "poly MB")))

    def added(case: Path) -> tuple[float, float]:
        plain, ours = (
            min(
                (shop.compile_cost(case, build) for _ in range(options.rounds)),
                key=attrgetter("seconds"),
            )
            for build in (PLAIN, timed_poly(options))
        )
        print(
            f"{case.name:28} {plain.seconds:9.2f} {ours.seconds:9.2f}"
            f" {plain.megabytes:9.0f} {ours.megabytes:9.0f}"
        )
        return ours.seconds - plain.seconds, ours.megabytes - plain.megabytes

    rows = over(options.cases, added)
    if rows:
        seconds, megabytes = (max(column) for column in zip(*rows.values()))
        print(f"poly adds up to {seconds:.2f} s and {megabytes:.0f} MB, on {len(rows)} cases")
    return len(rows) == len(options.cases)


MODES = {
    "check": check,
    "reach": reach,
    "time": race,
    "blas": beside_blas,
    "shapes": shapes,
    "zoids": beside_trapezoids,
    "compile": compile_cost,
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("give a number above zero")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("mode", choices=list(MODES))
    add("paths", nargs="*", type=Path, default=[BENCH / "dense"], help="cases, or folders of them")
    add("--bin", type=Path, default=Path("build/bin"), help="where poly-clang is")
    add("--march", default="native", help="the processor to compile for")
    add("--size", choices=["small", "large"], default="large", help="time, blas: which size")
    add("--threads", type=positive, default=1, help="time, blas: above 1, use OpenMP")
    add("--rounds", type=positive, help="keep the best of so many (2; 80 if small)")
    add("--plain-only", action="store_true", help="time: the plain build is the only peer")
    flags = [word for word in sys.argv[1:] if word.startswith("--poly-")]
    options = parser.parse_intermixed_args([word for word in sys.argv[1:] if word not in flags])
    options.flags = flags
    # A small run is shorter than a burst of noise from the machine, so it needs many rounds.
    options.rounds = options.rounds or (80 if options.size == "small" else 2)

    options.cases = []
    for path in options.paths:
        found = [path] if path.is_file() else sorted(path.glob("*.c"))
        if not found:
            parser.error(f"no case at {path}")
        options.cases += found
    if not (options.bin / "poly-clang").exists():
        parser.error(f"no poly-clang in {options.bin}: run make, or pass --bin")
    return options


def main() -> int:
    options = parse_options()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            shop = Workshop(Path(scratch), options.bin, options.march)
            return 0 if MODES[options.mode](shop, options) else 1
        except Failure as failure:
            print(f"FAIL: {failure}")
            return 1


if __name__ == "__main__":
    sys.exit(main())
