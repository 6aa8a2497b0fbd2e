"""Compares the profiles that emulator.c leaves in files that begin with the argument."""

import re
import sys
from pathlib import Path

N = 128
GRID_BYTES = 4 * N * N
PRODUCT, FEW_STEPS, MANY_STEPS, PLANES = range(4)


def jobs(suffix: str) -> list[dict[str, int]]:
    """The counts of each offloaded call."""
    text = Path(f"{sys.argv[1]}.{suffix}").read_text()
    return [
        {name: int(value) for name, value in re.findall(r"([a-z-]+)=(\d+)\s", job)}
        for job in re.findall(r"launches=.*\n.*\n", text)
    ]


auto, untiled, split, hexagonal = map(jobs, ["counts", "none", "split", "hexagonal"])
assert 32 * auto[PRODUCT]["global-loads"] < untiled[PRODUCT]["global-loads"]

for way in ("bytes-in", "bytes-out"):
    assert auto[FEW_STEPS][way] == auto[MANY_STEPS][way] <= 2 * GRID_BYTES
assert auto[PRODUCT]["bytes-in"] == 3 * GRID_BYTES
assert auto[PRODUCT]["bytes-out"] == GRID_BYTES
assert auto[PLANES]["bytes-in"] == auto[PLANES]["bytes-out"] == 2 * GRID_BYTES

for kind in ("launches", "barriers"):
    assert 0 < split[MANY_STEPS][kind] <= hexagonal[MANY_STEPS][kind]
assert split[MANY_STEPS]["launches"] < untiled[MANY_STEPS]["launches"]

assert auto[PLANES]["busy-threads"] == 2 * N * N
assert jobs("uncollapsed")[PLANES]["busy-threads"] == 2 * N

# The harness calls everything twice, and the second time finds all its buffers.
assert auto[PRODUCT]["allocations"] == 3
assert [job["allocations"] for job in auto[4:]] == [0] * 4
