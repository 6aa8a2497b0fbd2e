"""lit's configuration. README.md lists the substitutions and features."""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import lit.formats

config: Any = globals()["config"]  # lit provides it.


def has_usable_rustc() -> bool:
    if not shutil.which("rustc"):
        return False
    banner = subprocess.run(["rustc", "-vV"], capture_output=True, text=True)
    return "LLVM version: 22." in banner.stdout


def processor_features() -> set[str]:
    flags = re.search(r"(?m)^flags\s*:(.*)", Path("/proc/cpuinfo").read_text())
    return {"avx2", "avx512f"} & set(flags[1].split() if flags else [])


tests = Path(__file__).parent
build = Path(config.poly_build_dir)
llvm = Path(config.llvm_tools_dir)

config.name = "Poly"
config.test_format = lit.formats.ShTest()
config.suffixes = [".c", ".cpp", ".f90", ".ll", ".rs", ".test"]
config.excludes = ["Inputs", "Unit"]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "test")

config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), str(llvm), config.environment["PATH"]]
)
for variable in ("HOME", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"):
    if variable in os.environ:
        config.environment[variable] = os.environ[variable]
# Tests run more threads than there are cores, where spinning is slow.
config.environment["OMP_WAIT_POLICY"] = "passive"
# Open MPI: any number of ranks, for any user, on this machine alone.
config.environment.update(
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_rmaps_base_oversubscribe="1",
    OMPI_MCA_hwloc_base_binding_policy="none",
    OMPI_MCA_pml="ob1",
    OMPI_MCA_btl="self,vader",
    OMPI_MCA_oob_tcp_if_include="lo",
)

is_x86 = platform.machine() == "x86_64"
native = "-march=native" if is_x86 else "-mcpu=native"
pinned = "--target=x86_64-linux-gnu -march=icelake-server -fno-discard-value-names"
harness = shlex.quote(f"-I{tests / 'Inputs'}")
chromium = (
    "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync"
    " --disable-background-networking --disable-component-update"
    + (" --no-sandbox" if os.geteuid() == 0 else "")  # As root it does not start with one.
)
config.substitutions += [
    ("%chromium", chromium),
    ("%{native}", native),
    ("%print ", f"%cc {pinned} -c -o /dev/null %s 2>&1 --poly-force --poly-print="),
    ("%emulate", "%compare --poly-target=gpu-emulated"),
    ("%distribute", "%compare --poly-target=mpi"),
    ("%ptxas", f'sh "{tests}/Gpu/Inputs/assemble.sh" "%t" %cc {pinned} --poly-force "%s"'),
    ("%small-caches", "--poly-l1-cache=2048 --poly-l2-cache=16384"),
    ("%compare", f'poly-compare "%s" {native}'),
    ("%cc", f"poly-clang -O3 -gline-tables-only {harness}"),
    ("%harness", harness),
    ("%{python}", shlex.quote(sys.executable)),
    ("%build", shlex.quote(str(build))),
]
config.recursiveExpansionLimit = 4

config.available_features |= processor_features()
if is_x86:
    config.available_features.add("x86")
if (llvm / "flang").exists():
    config.available_features.add("flang")
if (llvm / "ld.lld").exists():
    config.available_features.add("lld")
if shutil.which("mlir-opt-22"):
    config.available_features.add("mlir")
for program in ("ccache", "chromium", "dpkg-shlibdeps", "ldc2", "meson", "ptxas"):
    if shutil.which(program):
        config.available_features.add(program)
if Path("/usr/local/cuda/nvvm/libdevice/libdevice.10.bc").exists():
    config.available_features.add("libdevice")
if not Path("/dev/nvidiactl").exists():
    config.available_features.add("no-gpu")
if shutil.which("mpirun") and (build / "lib/libPolyMpi.so").exists():
    config.available_features.add("mpi")
if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") > 6 << 30:
    config.available_features.add("big-memory")
if has_usable_rustc():
    config.available_features.add("rustc")
    if shutil.which("cargo"):
        config.available_features.add("cargo")
