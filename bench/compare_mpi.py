#!/usr/bin/env python3
"""Times the f32 all-reduce on 2 ranks, tutti beside Open MPI, and prints a table of ratios.

The two are launched in turn, several times, and each size keeps each side's best launch. With --transport, tutti
runs a rank a process like MPI, and both are held to that transport; otherwise its ranks are threads.
"""

import argparse
import json
import operator
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any, Optional

RANKS = 2
FACTOR = 4
SIZES = [64 * FACTOR**power for power in range(11)]  # 64 B to 64 MiB
MPIRUN = ["mpirun", "-n", str(RANKS), "--bind-to", "core"]
MPI_TRANSPORTS = {"shm": ["--mca", "pml", "ob1", "--mca", "btl", "self,vader"],
                  "tcp": ["--mca", "pml", "ob1", "--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo"]}
Row = dict[str, Any]


def output_of(command: list[str]) -> str:
    permissions = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    return subprocess.run(command, env=os.environ | permissions, stdout=subprocess.PIPE, text=True, check=True).stdout


def run_tutti(binaries: Path, batch_ms: float, transport: Optional[str]) -> list[Row]:
    command = [str(binaries / "tutti"), "bench", "all-reduce", "--ranks", str(RANKS), "--min-bytes", str(SIZES[0]),
               "--max-bytes", str(SIZES[-1]), "--factor", str(FACTOR), "--batch-ms", str(batch_ms), "--format", "json"]
    result = json.loads(output_of([*MPIRUN, *command, "--transport", transport] if transport else command))
    if result["transports"] != ([transport] if transport else []):
        sys.exit(f"tutti ran over {result['transports']}")
    rows: list[Row] = result["rows"]
    return rows


def run_mpi(binaries: Path, batch_ms: float, transport: Optional[str]) -> list[Row]:
    lines = output_of([*MPIRUN, *MPI_TRANSPORTS.get(transport or "", []), str(binaries / "mpi_all_reduce"),
                       str(batch_ms), *map(str, SIZES)])
    return [json.loads(line) for line in lines.splitlines()]


def best_rows(launches: list[list[Row]], side: str) -> list[Row]:
    for rows in launches:
        if [row["bytes"] for row in rows] != SIZES or any(row["wrong"] for row in rows):
            sys.exit(f"{side} gave wrong results or sizes: {rows}")
    return [min(same_size, key=operator.itemgetter("time_us")) for same_size in zip(*launches)]


def size_label(size: int) -> str:
    power = (size.bit_length() - 1) // 10
    return f"{size >> 10 * power} {('B', 'KiB', 'MiB')[power]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path, help="the folder with tutti and mpi_all_reduce")
    parser.add_argument("--launches", type=int, default=3)
    parser.add_argument("--batch-ms", type=float, default=20)
    parser.add_argument("--transport", choices=MPI_TRANSPORTS)
    arguments = parser.parse_args()
    setting = (arguments.binaries, arguments.batch_ms, arguments.transport)
    launches = [(run_tutti(*setting), run_mpi(*setting)) for _ in range(arguments.launches)]
    ours = best_rows([pair[0] for pair in launches], "tutti")
    theirs = best_rows([pair[1] for pair in launches], "MPI")
    ratios = [peer["time_us"] / own["time_us"] for own, peer in zip(ours, theirs)]
    print(output_of(["mpirun", "--version"]).splitlines()[0], end="\n\n")
    print("| size | algorithm | protocol | tutti (µs) | Open MPI (µs) | speed-up |")
    print("| ---: | --- | --- | ---: | ---: | ---: |")
    for own, peer, ratio in zip(ours, theirs, ratios):
        print(f"| {size_label(own['bytes'])} | {own['algorithm']} | {own['protocol']} | {own['time_us']:.2f} "
              f"| {peer['time_us']:.2f} | {ratio:.1f}× |")
    print(f"\ngeometric mean {statistics.geometric_mean(ratios):.2f}×, least {min(ratios):.2f}×")


if __name__ == "__main__":
    main()
