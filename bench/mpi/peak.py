"""Runs a command as one of Open MPI's ranks, and tells a worker's peak memory in kilobytes."""

import os
import sys

_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
if os.environ["OMPI_COMM_WORLD_RANK"] != "0":
    os.write(2, f"peak {usage.ru_maxrss}\n".encode())
sys.exit(status != 0)
