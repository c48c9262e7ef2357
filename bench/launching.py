"""Launches tutti and the baselines alternately, and keeps the best times of each."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Optional, Sequence, TypeVar, Union

FACTOR = 16
SIZES = [64 * FACTOR**power for power in range(6)]  # 64 B to 64 MiB
Command = Sequence[Union[str, Path]]
Times = list[float]  # In µs, by size.
Key = TypeVar("Key")


def output_of(command: Command) -> str:
    settings = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                "OMPI_MCA_btl_tcp_if_include": "lo"}
    return subprocess.run(command, env=os.environ | settings, stdout=subprocess.PIPE, text=True, check=True).stdout


def checked_times(rows: list[dict[str, Any]], command: Command) -> Times:
    if [row["bytes"] for row in rows] != SIZES or any(row["wrong"] for row in rows):
        sys.exit(f"{command} gave wrong results or sizes: {rows}")
    return [row["time_us"] for row in rows]


@dataclass
class Mpi:
    launcher: Command
    program: Path

    def name(self) -> str:
        about = output_of([*self.launcher, "--version"])
        version = re.search(r"\d+\.\d+(\.\d+)?", about)
        return f"{'MPICH' if 'HYDRA' in about else 'Open MPI'} {version[0] if version else ''}"

    def start(self, ranks: int) -> Command:
        """Ranks are pinned if each can have a core. Otherwise Open MPI yields while it waits."""
        fit = ranks <= len(os.sched_getaffinity(0))
        return [*self.launcher, "-n", str(ranks), *(["--bind-to", "core"] if fit else ["--oversubscribe"])]


@dataclass
class Rig:
    binaries: Path
    peers: Path
    launches: int
    batch_ms: float

    def system_mpi(self) -> Mpi:
        return Mpi(["mpirun"], self.binaries / "mpi_collective")

    def all_mpis(self) -> list[Mpi]:
        return [self.system_mpi(), *(Mpi([program.with_name("mpiexec")], program)
                                     for program in sorted(self.peers.glob("*/bin/mpi_collective"), reverse=True))]

    def tutti(self, op: str, *options: str, ranks: int = 2, transport: Optional[str] = None) -> Times:
        """The ranks are threads, unless a transport is named."""
        command: Command = [self.binaries / "tutti", "bench", op, "--ranks", str(ranks), "--min-bytes", str(SIZES[0]),
                            "--max-bytes", str(SIZES[-1]), "--factor", str(FACTOR), "--batch-ms", str(self.batch_ms),
                            "--format", "json", *options]
        if transport:
            command = [*self.system_mpi().start(ranks), *command, "--transport", transport]
        result = json.loads(output_of(command))
        if result["transports"] != ([transport] if transport else []):
            sys.exit(f"tutti ran over {result['transports']}")
        return checked_times(result["rows"], command)

    def peer(self, *start: Union[str, Path]) -> Times:
        command = [*start, str(self.batch_ms), *map(str, SIZES)]
        return checked_times([json.loads(line) for line in output_of(command).splitlines()], command)

    def mpi(self, mpi: Mpi, op: str, *options: str, ranks: int = 2) -> Times:
        return self.peer(*mpi.start(ranks), *options, mpi.program, op)

    def race(self, sides: dict[Key, Callable[[], list[float]]]) -> dict[Key, list[float]]:
        """Runs each side several times, and returns the minimum of each of its figures."""
        rounds = [{name: launch() for name, launch in sides.items()} for _ in range(self.launches)]
        return {name: least(*(each[name] for each in rounds)) for name in sides}


def least(*figures: list[float]) -> list[float]:
    return [min(same_index) for same_index in zip(*figures)]
