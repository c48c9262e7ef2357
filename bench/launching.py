"""Launches tutti and the baselines in turn, and combines the times of each."""

import json
import math
import os
import re
import statistics
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Callable, Iterable, Sequence, TypeVar, Union

FACTOR = 16
SIZES = [64 * FACTOR**power for power in range(6)]  # 64 B to 64 MiB
SETTINGS = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "OMPI_MCA_btl_tcp_if_include": "lo"}
YIELDING = ["OMPI_MCA_mpi_yield_when_idle=1", "MPIR_CVAR_POLLS_BEFORE_YIELD=1", "MPIR_CVAR_ENABLE_HEAVY_YIELD=1"]
TIMED_OUT = 124  # The exit status of timeout(1).
Command = Sequence[Union[str, Path]]
Times = list[float]  # In µs, by size.
Key = TypeVar("Key")


def output_of(command: Command) -> str:
    return subprocess.run(command, env=os.environ | SETTINGS, stdout=subprocess.PIPE, text=True, check=True).stdout


def checked_times(rows: list[dict[str, Any]], sizes: list[int], command: Command) -> Times:
    if [row["bytes"] for row in rows] != sizes or any(row["wrong"] for row in rows):
        sys.exit(f"{command} gave wrong results or sizes: {rows}")
    return [row["time_us"] for row in rows]


@dataclass
class Side:
    """A build of collective_loop.c, and how to launch it."""
    launcher: Command
    program: Path
    ranks: int = 2
    transport: str = "shm"
    settings: Sequence[str] = ()
    is_pinned: bool = True

    def mpi_name(self) -> str:
        about = output_of([*self.launcher, "--version"])
        version = re.search(r"\d+\.\d+(\.\d+)?", about)
        return f"{'MPICH' if 'HYDRA' in about else 'Open MPI'} {version[0] if version else ''}"

    def yielding(self) -> "Side":
        return replace(self, settings=YIELDING)

    def start(self) -> Command:
        return ["env", "OMPI_MCA_rmaps_base_oversubscribe=1", "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
                *self.settings, *self.launcher, "-n", str(self.ranks),
                "--bind-to", "core" if self.is_pinned else "none"]

    def time(self, cases: list[str], sizes: list[int], batch_ms: float, most_seconds: float) -> Times:
        """By case, then by size. The times that the launch did not reach are infinite."""
        command: Command = ["timeout", str(most_seconds), *self.start(), self.program, self.transport, str(batch_ms),
                            ",".join(map(str, sizes)), *cases]
        done = subprocess.run(command, env=os.environ | SETTINGS, stdin=subprocess.DEVNULL, capture_output=True,
                              text=True)
        if done.returncode not in (0, TIMED_OUT):
            sys.exit(f"{command} failed: {done.stderr}")
        rows = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        wanted = sizes * len(cases)
        missing = len(wanted) - len(rows) if done.returncode else 0
        if missing:
            print(f"{self.program} is left out of {missing} points, after {most_seconds:g} s", file=sys.stderr)
        return checked_times(rows, wanted[:len(wanted) - missing], command) + missing * [math.inf]


@dataclass
class Rig:
    binaries: Path
    peers: Path
    launches: int
    batch_ms: float

    def tutti(self) -> Side:
        return Side(["mpirun"], self.binaries / "tutti_loop")

    def mpis(self) -> list[Side]:
        """The system's comes first."""
        return [Side(["mpirun"], self.binaries / "mpi_loop"),
                *(Side([program.with_name("mpiexec")], program)
                  for program in sorted(self.peers.glob("*/bin/mpi_loop"), reverse=True))]

    def compare(self, sides: list[Side], cases: list[str], sizes: list[int] = SIZES) -> list[dict[str, Times]]:
        """By side, then by case: the median over launches. The largest size is slow and steady, so it has one."""
        def sweep(part: list[int], launches: int) -> list[Times]:
            seconds = len(cases) * (len(part) * self.batch_ms / 25 + 3) + 2
            rounds = [[side.time(cases, part, self.batch_ms, seconds) for side in sides] for _ in range(launches)]
            return [medians(each) for each in zip(*rounds)]

        small, large = [size for size in sizes if size < SIZES[-1]], [size for size in sizes if size >= SIZES[-1]]
        parts = [(part, sweep(part, launches)) for part, launches in [(small, self.launches), (large, 1)] if part]
        return [{case: [time for part, times in parts for time in times[side][i * len(part):(i + 1) * len(part)]]
                 for i, case in enumerate(cases)} for side in range(len(sides))]

    def bench(self, op: str, *options: str, launcher: Command = ()) -> Times:
        """`tutti bench` on 2 ranks, which are threads unless there is a launcher."""
        command: Command = [*launcher, self.binaries / "tutti", "bench", op, "--min-bytes", str(SIZES[0]),
                            "--max-bytes", str(SIZES[-1]), "--factor", str(FACTOR), "--batch-ms", str(self.batch_ms),
                            "--format", "json", *options]
        return checked_times(json.loads(output_of(command))["rows"], SIZES, command)

    def bare_loop(self, work: str, sizes: list[int] = SIZES) -> Times:
        command: Command = [self.binaries / "bare_loop", work, str(self.batch_ms), *map(str, sizes)]
        return checked_times([json.loads(line) for line in output_of(command).splitlines()], sizes, command)

    def take_turns(self, sides: dict[Key, Callable[[], list[float]]]) -> dict[Key, list[list[float]]]:
        """Runs each side several times. The figures are by side, then by launch."""
        rounds = [{name: launch() for name, launch in sides.items()} for _ in range(self.launches)]
        return {name: [each[name] for each in rounds] for name in sides}

    def race(self, sides: dict[Key, Callable[[], list[float]]]) -> dict[Key, list[float]]:
        """The minimum of each of a side's figures."""
        return {name: least(*launches) for name, launches in self.take_turns(sides).items()}


def medians(launches: Iterable[list[float]]) -> list[float]:
    return [statistics.median(same_index) for same_index in zip(*launches)]


def least(*figures: list[float]) -> list[float]:
    return [min(same_index) for same_index in zip(*figures)]
