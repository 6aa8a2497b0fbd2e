"""Builds and runs benchmark cases."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Sequence

BENCH = Path(__file__).resolve().parent
HARNESS = BENCH / "harness"
LIMIT_S = 120


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Build:
    name: str
    compiler: str  # clang, gcc or poly-clang
    flags: tuple[str, ...] = ()

    @property
    def is_poly(self) -> bool:
        return self.compiler == "poly-clang"


@dataclass(frozen=True)
class Result:
    bits: str
    total: float
    seconds: float
    messages: str


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


PLAIN = Build("plain", "clang")


def poly(name: str, *flags: str) -> Build:
    return Build(name, "poly-clang", flags)


def call(command: Sequence[str | Path], threads: int = 1) -> tuple[str, str]:
    name, count = Path(command[0]).name, str(threads)
    env = {**os.environ, "OMP_NUM_THREADS": count, "OPENBLAS_NUM_THREADS": count}
    try:
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=LIMIT_S)
    except (subprocess.TimeoutExpired, OSError) as error:
        raise Failure(f"{name}: {error}") from error
    if done.returncode:
        raise Failure(f"{name} exited {done.returncode}: {done.stderr[:300]}")
    return done.stdout, done.stderr


@cache
def clang() -> Path:
    folder, _ = call([os.environ.get("LLVM_CONFIG", "llvm-config-22"), "--bindir"])
    return Path(folder.strip()) / "clang"


def sizes(case: Path, kind: str) -> list[int]:
    """The sizes after 'check:', 'small:' or 'large:' in a case's opening comment."""
    found = re.search(rf"\b{kind}:((?: +\d+)+)", case.read_text())
    if not found:
        raise Failure(f"its opening comment has no '{kind}:' sizes")
    return [int(word) for word in found[1].split()]


def run(program: Path, *arguments: object, threads: int = 1) -> Result:
    printed, messages = call([program, *map(str, arguments)], threads)
    fields = printed.split()
    if len(fields) != 3:
        raise Failure("it printed no result")
    return Result(fields[0], float(fields[1]), float(fields[2]), messages)


def widen_openblas() -> None:
    """OpenBLAS takes a narrow kernel on a processor that is newer than itself, or if told to."""
    features = Path("/proc/cpuinfo").read_text().split()
    for feature, core in (("avx2", "Haswell"), ("avx512vl", "SkylakeX")):
        if feature in features:
            os.environ["OPENBLAS_CORETYPE"] = core


class Workshop:
    """Compiles cases in a scratch folder."""

    def __init__(self, scratch: Path, drivers: Path, march: str) -> None:
        self.scratch = scratch
        self.march = march
        self.compilers = {"clang": clang(), "poly-clang": drivers.resolve() / "poly-clang"}
        self.harness = scratch / "harness.o"
        call([clang(), "-O2", "-fPIC", "-c", HARNESS / "harness.c", "-o", self.harness])

    def command(self, case: Path, build: Build, output: Path) -> list[str | Path]:
        compiler = self.compilers.get(build.compiler, build.compiler)
        common = ["-O3", f"-march={self.march}", f"-I{HARNESS}"]
        return [compiler, *common, case, *build.flags, "-o", output]

    def link(self, case: Path, build: Build) -> Path:
        program = Path(tempfile.mkdtemp(dir=self.scratch)) / case.stem
        call([*self.command(case, build, program), self.harness, "-lm"])
        return program

    def compile_cost(self, case: Path, build: Build) -> Cost:
        command = [*map(str, self.command(case, build, self.scratch / "case.o")), "-c"]
        start = time.perf_counter()
        _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
        if status:
            raise Failure(f"the {build.name} build failed")
        return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)
