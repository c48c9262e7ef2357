"""Times JAX's psum across CPU processes on tutti and on Gloo, over loopback.

It needs a Python with JAX, and the package on its path. A time is that of one jitted call and block_until_ready().
"""

import argparse
import functools
import json
import os
import socket
import statistics
import subprocess
import sys
import time

from tables import figure, print_heading, print_row, size_label

import tutti.jax

SIZES = [64 << shift for shift in range(0, 21, 2)]
SECONDS_PER_SIZE = 0.2
LEAST_CALLS = 5


def measure(library: str, coordinator: str, processes: int, process: int) -> list[float]:
    """Gives this process's median for each size, in microseconds."""
    import jax
    import numpy as np
    from jax.experimental.multihost_utils import broadcast_one_to_all
    from jaxlib import _jax

    # Gloo would listen on the address of the host's name.
    _jax.make_gloo_tcp_collectives = functools.partial(_jax.make_gloo_tcp_collectives, hostname="127.0.0.1")
    initialize = jax.distributed.initialize if library == "gloo" else tutti.jax.initialize
    initialize(coordinator, processes, process, cluster_detection_method="deactivate",
               coordinator_bind_address=coordinator)
    mesh = jax.sharding.Mesh(jax.devices(), "i")
    psum = jax.jit(jax.shard_map(lambda x: jax.lax.psum(x, "i"), mesh=mesh, in_specs=jax.P("i"), out_specs=jax.P()))
    medians = []
    for size in SIZES:
        x = jax.make_array_from_process_local_data(jax.NamedSharding(mesh, jax.P("i")), np.ones(size // 4, np.float32))

        def call() -> float:
            began = time.perf_counter()
            psum(x).block_until_ready()
            return time.perf_counter() - began

        if not (np.asarray(psum(x)) == processes).all():
            sys.exit(f"{library} gives a wrong sum of {size} bytes")
        times = [call() for _ in range(LEAST_CALLS)]
        calls = int(broadcast_one_to_all(np.int32(SECONDS_PER_SIZE / statistics.median(times))))
        medians.append(statistics.median(times + [call() for _ in range(calls - LEAST_CALLS)]) * 1e6)
    return medians


def run_job(library: str, processes: int, transport: str = "auto") -> list[float]:
    """Gives the slowest process's medians."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        coordinator = f"127.0.0.1:{server.getsockname()[1]}"
    job = [subprocess.Popen([sys.executable, "-B", __file__, "--process", library, coordinator, str(processes),
                             str(process)], stdout=subprocess.PIPE, env={**os.environ, "TUTTI_TRANSPORT": transport})
           for process in range(processes)]
    try:
        return [max(each) for each in zip(*(json.loads(each.communicate()[0].splitlines()[-1]) for each in job))]
    finally:
        for each in job:
            each.kill()


def print_table(processes: int, transports: list[str]) -> list[list[str]]:
    """Gives a row of the summary for each transport."""
    gloo = run_job("gloo", processes)
    columns = [run_job("tutti", processes, transport) for transport in transports]
    print_heading(f"JAX's psum of f32, {processes} processes on {len(os.sched_getaffinity(0))} cores", "size",
                  ["Gloo, µs", *(name for each in transports for name in (f"tutti on {each}, µs", "ratio"))])
    for size, theirs, *ours in zip(SIZES, gloo, *columns):
        print_row(size_label(size), figure(theirs), *(figure(cell) for own in ours for cell in (own, theirs / own)))
    ratios = ([theirs / own for theirs, own in zip(gloo, column)] for column in columns)
    return [[f"{processes} processes over `{transport}`", f"**{statistics.geometric_mean(each):.1f}×**",
             *(f"{figure(ratio)}×" for ratio in (min(each), each[0], each[-1]))]
            for transport, each in zip(transports, ratios)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, nargs="+", default=[2, 4], help="a table for each of these counts")
    parser.add_argument("--transports", nargs="+", default=["shm", "tcp"])
    parser.add_argument("--process", nargs=4, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.process:
        library, coordinator, processes, process = arguments.process
        print(json.dumps(measure(library, coordinator, int(processes), int(process))))
        return
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    summary = [row for processes in arguments.processes for row in print_table(processes, arguments.transports)]
    print_heading("JAX's psum: Gloo's time over tutti's", "set-up",
                  ["geometric mean", "least", size_label(SIZES[0]), size_label(SIZES[-1])])
    for row in summary:
        print_row(*row)


if __name__ == "__main__":
    main()
