#!/usr/bin/env python3
"""Checks and times the programs of a GPU bundle. It needs a GPU and nvcc, but no LLVM."""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Run:
    bits: str
    total: float
    call_seconds: float
    messages: str

    def figures(self, name: str) -> list[float]:
        return [float(found) for found in re.findall(rf"\b{name}=(\S+)", self.messages)]

    @property
    def kernel_seconds(self) -> float:
        return min(self.figures("kernel-seconds"), default=float("nan"))


def run(program: Path, *arguments: object) -> Run:
    env = {**os.environ, "POLY_GPU_PROFILE": "1"}
    command = [str(program), *map(str, arguments)]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
    if done.returncode:
        sys.exit(f"{' '.join(command)} exited {done.returncode}: {done.stderr[-300:]}")
    bits, total, seconds = done.stdout.split()[-3:]
    return Run(bits, float(total), float(seconds), done.stderr)


def check(cases: dict[str, Any], sizes_kept: int) -> bool:
    def passes(name: str) -> tuple[bool, bool]:
        offloaded = False
        for size in cases[name]["check"][-sizes_kept:]:
            wanted = run(HERE / name / "plain", "check", size).bits
            for build in cases[name]["builds"]:
                got = run(HERE / name / build, "check", size)
                offloaded |= "ran gpu" in got.messages
                if got.bits != wanted:
                    print(f"FAIL {name}, {build} build, size {size}", flush=True)
                    return False, offloaded
        if not offloaded:
            print(f"on the host: {name}", flush=True)
        return True, offloaded

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed, offloaded = zip(*pool.map(passes, cases))
    print(f"{sum(passed)} of {len(passed)} cases pass; {sum(offloaded)} ran on the GPU")
    return all(passed) and any(offloaded)


def link_peers(names: list[str], scratch: Path) -> None:
    nvcc, peers = ["nvcc", "-O3", "-arch=native"], str(scratch / "peers.o")
    compile_flags = ["-std=c++17", "--extended-lambda", "-c", str(HERE / "peers.cu")]
    subprocess.run([*nvcc, *compile_flags, "-o", peers], check=True)

    def link(name: str) -> None:
        objects = [str(HERE / name / "weak.o"), str(HERE / "harness.o"), peers]
        subprocess.run([*nvcc, *objects, "-lcublas", "-o", str(scratch / name)], check=True)

    with ThreadPoolExecutor() as pool:
        list(pool.map(link, names))


def race(cases: dict[str, Any], scratch: Path, calls: int) -> bool:
    """Every build must give the bits of Poly's code for the host, but for unfused ones."""

    def on_host(name: str) -> Run:
        return run(HERE / name / "host", "time", cases[name]["large"], 1)

    with ThreadPoolExecutor(5) as pool:
        linked = pool.submit(link_peers, [name for name in cases if cases[name]["peer"]], scratch)
        hosts = dict(zip(cases, pool.map(on_host, cases)))
        linked.result()

    print(f"{'case':16}{'size':>6} {'build':12}{'kernels ms':>11}{'call ms':>10}  note")
    agreed, leads = True, []
    for name, case in cases.items():
        host, peer = hosts[name], None
        print(f"{name:16}{case['large']:6} {'host':12}{'':11}{1e3 * host.call_seconds:10.1f}")
        for build in ["peer"] * case["peer"] + case["builds"] + case["inexact"]:
            program = scratch / name if build == "peer" else HERE / name / build
            got, note = run(program, "time", case["large"], calls), ""
            if build == "peer":
                peer, note = got, f"{max(got.figures('bandwidth')):.0%} of copy bandwidth"
            elif peer:
                lead = peer.kernel_seconds / got.kernel_seconds
                note = f"{lead:.2f}x the peer"
                leads += [lead] * (build == "gpu" and "split" in case["builds"])
            is_close = abs(got.total - host.total) <= 1e-4 * host.total
            if got.bits != host.bits and not (is_close and build not in case["builds"]):
                agreed, note = False, "WRONG RESULT"
            times = f"{1e3 * got.kernel_seconds:11.3f}{1e3 * got.call_seconds:10.1f}"
            print(f"{'':23}{build:12}{times}  {note}", flush=True)
    if leads:
        print(f"stencils: {geometric_mean(leads):.2f}x plain CUDA, in geometric mean")
    return agreed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="cases (default: all)")
    parser.add_argument("--only", choices=["check", "time"], help="skip the other half")
    parser.add_argument("--sizes", type=int, default=0, help="check only so many of the largest")
    parser.add_argument("--calls", type=int, default=3, help="time the best of so many calls")
    options = parser.parse_args()
    cases = json.loads((HERE / "cases.json").read_text())
    if unknown := set(options.names) - set(cases):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    cases = {name: cases[name] for name in options.names or cases}

    subprocess.run(["nvidia-smi", "--list-gpus"], check=True)
    passed = options.only == "time" or check(cases, options.sizes)
    if options.only != "check":
        with tempfile.TemporaryDirectory() as scratch:
            timed = {name: case for name, case in cases.items() if case["large"]}
            passed &= race(timed, Path(scratch), options.calls)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
