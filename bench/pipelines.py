#!/usr/bin/env python3
"""Measures the cases of bench/pipelines.

  halide  blur and Harris beside the faster of Halide's two automatic schedules
  memory  each case's peak memory, over that of its inputs and outputs
"""

from __future__ import annotations

import argparse
import os
import sys
import sysconfig
import tempfile
from pathlib import Path

from compare import is_close, positive
from workshop import BENCH, Build, Failure, Workshop, call, clang, poly, run, sizes

CASES = BENCH / "pipelines"
PEERS = BENCH / "halide"
SCHEDULERS = ("Mullapudi2016", "Adams2019")
HALIDE_HEADERS = "-I/usr/include/halide14"
HALIDE_PLUGINS = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/halide14"


def with_poly(threads: int) -> Build:
    return poly("poly", f"--poly-target={'openmp' if threads > 1 else 'cpu'}")


def beside_halide(shop: Workshop, options: argparse.Namespace) -> None:
    generate = shop.scratch / "generate"
    flags = [HALIDE_HEADERS, f'-DPLUGIN_FOLDER="{HALIDE_PLUGINS}"', "-lHalide14"]
    call([clang(), "--driver-mode=g++", PEERS / "generate.cpp", *flags, "-o", generate])
    for threads in options.threads:
        os.environ["HL_NUM_THREADS"] = str(threads)
        for peer in sorted(PEERS.glob("*.c")):
            case = CASES / peer.name
            n = sizes(case, "large")[0]
            programs = [shop.link(case, with_poly(threads))]
            for scheduler in SCHEDULERS:
                stem = shop.scratch / "pipeline"
                call([generate, peer.stem, scheduler, str(threads), str(n), stem])
                build = Build(scheduler, "clang", (HALIDE_HEADERS, f"{stem}.a"))
                programs.append(shop.link(peer, build))
            rounds = [
                [run(program, "time", n, 1, threads=threads) for program in programs]
                for _ in range(options.rounds)
            ]
            if not all(is_close(result, rounds[0][0]) for result in rounds[0]):
                raise Failure(f"Poly and Halide disagree on {case.name}")
            ours, *theirs = (min(result.seconds for result in runs) for runs in zip(*rounds))
            times = (f"{name} {1e3 * each:.1f} ms" for name, each in zip(SCHEDULERS, theirs))
            print(
                f"{case.name}, {threads} thread(s): Poly {1e3 * ours:.1f} ms, {', '.join(times)}:"
                f" {min(theirs) / ours:.2f}x"
            )


def peak_megabytes(program: Path, n: int, threads: int) -> float:
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    env = {**os.environ, "OMP_NUM_THREADS": str(threads)}
    command = [str(program), "time", str(n), "1"]
    child = os.posix_spawn(program, command, env, file_actions=quiet)
    _, status, usage = os.wait4(child, 0)
    if status:
        raise Failure(f"{program.name} failed")
    return float(usage.ru_maxrss) / 1024


def memory(shop: Workshop, options: argparse.Namespace) -> None:
    # Without its kernel, a case holds only its inputs and outputs.
    idle = Build("idle", "clang", ("-DTIMED(call)=",))
    for case in sorted(CASES.glob("*.c")):
        n = sizes(case, "large")[0]
        data = peak_megabytes(shop.link(case, idle), n, 1)
        builds = [(Build("plain", "clang"), 1), *((with_poly(t), t) for t in options.threads)]
        cells = (
            f"{build.name} on {threads}:"
            f" {peak_megabytes(shop.link(case, build), n, threads) / data - 1:+7.1%}"
            for build, threads in builds
        )
        print(f"{case.name:20} {data:6.0f} MB", *cells, sep="  ")


MODES = {"halide": beside_halide, "memory": memory}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("mode", choices=list(MODES))
    add("--bin", type=Path, default=Path("build/bin"), help="where poly-clang is")
    add("--threads", type=positive, nargs="+", default=[1, 2], help="above 1, use OpenMP")
    add("--rounds", type=positive, default=3, help="keep the best of so many")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            MODES[options.mode](Workshop(Path(scratch), options.bin, "native"), options)
        except Failure as failure:
            print(f"FAIL: {failure}")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
