"""peak.py COMMAND... runs one rank, and prints a worker's peak memory in kilobytes.

peak.py --growth IDLE BUSY LEAST MOST checks, from two such outputs, how much each worker grew.
"""

import os
import sys
from pathlib import Path


def peaks(output: str) -> list[int]:
    lines = Path(output).read_text().splitlines()
    return [int(line.split()[1]) for line in lines if line.startswith("peak ")]


if sys.argv[1] == "--growth":
    idle, busy = peaks(sys.argv[2]), peaks(sys.argv[3])
    growth = [peak - min(idle) for peak in busy]
    print(growth)
    sys.exit(not growth or min(growth) < int(sys.argv[4]) or max(growth) > int(sys.argv[5]))

_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
if os.environ["OMPI_COMM_WORLD_RANK"] != "0":
    print("peak", usage.ru_maxrss)
sys.exit(status != 0)
