"""The host back end beside MPI."""

import math
import statistics
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from os import sched_getaffinity
from typing import Iterator

from launching import SIZES, Command, Rig, Side, Times, least, medians, output_of
from plot import Curves
from tables import figure, print_heading, print_row, size_label

OPS = ["all-reduce", "all-gather", "reduce-scatter", "all-to-all"]
MEMORIES = ["private", "shared"]
MPI_OVER_TCP = ["OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,tcp"]


def print_sizes(title: str) -> None:
    print_heading(title, "", [*map(size_label, SIZES), "geometric mean"])


def print_times(name: str, times: Times) -> None:
    print_row(f"{name}, µs", *map(figure, times), "")


def print_ratios(name: str, slower: Times, quicker: Times) -> list[float]:
    ratios = [a / b for a, b in zip(slower, quicker)]
    print_row(name, *(f"{ratio:.2f}×" for ratio in ratios), f"**{statistics.geometric_mean(ratios):.2f}×**")
    return ratios


def beside_mpi(rig: Rig, tutti: Side, mpis: list[Side], cases: list[str],
               sizes: list[int] = SIZES) -> dict[str, tuple[Times, Times]]:
    """By case: the times of the fastest MPI at each size, and tutti's."""
    own, *others = rig.compare([tutti, *mpis], cases, sizes)
    times = {case: (least(*(each[case] for each in others)), own[case]) for case in cases}
    if any(math.isinf(time) for pair in times.values() for side in pair for time in side):
        sys.exit(f"tutti or every MPI ran out of time in {cases}. Is the machine idle?")
    return times


def print_comparison(title: str, times: dict[str, tuple[Times, Times]], kind: str) -> dict[str, list[float]]:
    """Prints the four collectives in one kind of loop and memory, and returns the speed-ups of each."""
    print_sizes(title)
    ratios = {}
    for op in OPS:
        mpi, tutti = times[f"{op}/{kind}"]
        print_times(f"{op}: MPI", mpi)
        ratios[op] = print_ratios("tutti's speed-up", mpi, tutti)
    points = [ratio for each in ratios.values() for ratio in each]
    print(f"\nOver all {len(points)} points: **{statistics.geometric_mean(points):.2f}×**, and at least "
          f"{min(points):.2f}×.")
    return ratios


def collectives(rig: Rig) -> Curves:
    titles = {"plain/private": "Private memory", "plain/shared": "Shared memory",
              "touched/private": "Private memory, with inputs written and outputs read between calls"}
    print(f"\nMPI is the fastest of {', '.join(mpi.mpi_name() for mpi in rig.mpis())} at each point.")
    times = beside_mpi(replace(rig, launches=rig.launches + 2), rig.tutti(), rig.mpis(),
                       [f"{op}/{kind}" for kind in titles for op in OPS])
    ratios = {kind: print_comparison(title, times, kind) for kind, title in titles.items()}
    return {op: {memory: ratios[f"plain/{memory}"][op] for memory in MEMORIES} for op in OPS}


@contextmanager
def busy_loops() -> Iterator[None]:
    """One on the core of each rank."""
    loops = [subprocess.Popen(["taskset", "-c", str(core), "sh", "-c", "while :; do :; done"])
             for core in sorted(sched_getaffinity(0))[:2]]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def crowded(rig: Rig) -> None:
    cases = [f"{op}/plain/private" for op in OPS]
    two_cores = ["taskset", "-c", ",".join(map(str, sorted(sched_getaffinity(0))[:2]))]
    tutti, *mpis = (replace(side, ranks=8, launcher=[*two_cores, *side.launcher], is_pinned=False)
                    for side in [rig.tutti(), *(mpi.yielding() for mpi in rig.mpis())])
    print_comparison("8 processes on 2 cores", beside_mpi(rig, tutti, mpis, cases), "plain/private")
    # A batch must span several time slices. Whether to yield to a busy loop is not obvious, so MPI tries both.
    with busy_loops():
        times = beside_mpi(replace(rig, batch_ms=5 * rig.batch_ms, launches=1), rig.tutti(),
                           [*rig.mpis(), rig.mpis()[0].yielding()], cases)
    print_comparison("2 processes beside two busy loops", times, "plain/private")


def other_all_reduces(rig: Rig) -> None:
    names = {"output as next input": "all-reduce/in-place/private",
             "one run of a program": "all-reduce/program/private",
             "TCP on loopback": "all-reduce/plain/private"}
    times = beside_mpi(rig, rig.tutti(), rig.mpis(), list(names.values())[:2])
    times |= beside_mpi(rig, replace(rig.tutti(), transport="tcp"),
                        [replace(rig.mpis()[0], settings=MPI_OVER_TCP)], list(names.values())[2:])
    print_sizes("Other all-reduces, in private memory")
    for name, case in names.items():
        print_times(f"{name}: MPI", times[case][0])
        print_ratios("tutti's speed-up", *times[case])
    mpi, tutti = times[names["one run of a program"]]
    print(f"\nOne `tutti_executable_run()` of 64 B in bound memory takes {tutti[0]:.2f} µs, which is "
          f"**{tutti[0] / mpi[0]:.2f}×** MPI's time.")


def overlap(rig: Rig) -> None:
    sizes, case = SIZES[3:], "all-reduce/overlap/private"
    own, *others = (side[case] for side in rig.compare([rig.tutti(), *rig.mpis()], [case], sizes))
    plain = rig.tutti().time(["all-reduce/plain/private"], sizes, rig.batch_ms, 30)
    command: Command = [rig.binaries / "bare_overlap", str(rig.batch_ms), *map(str, plain)]
    bare = medians(list(map(float, output_of(command).split())) for _ in range(rig.launches))
    print_heading("The share of an all-reduce that is hidden while the caller sleeps as long", "",
                  map(size_label, sizes))
    for name, exposed in [("MPI", least(*others)), ("tutti", own), ("a bare thread with work as long", bare)]:
        print_row(name, *(f"{min(max(1 - share, 0), 1):.0%}" for share in exposed))
