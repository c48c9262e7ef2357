"""The host back end beside MPI and beside a bare loop."""

import json
import re
import statistics
import tempfile
from functools import partial
from pathlib import Path
from typing import Callable, Optional

from launching import SIZES, Rig, Times, least, output_of
from plot import Curves
from tables import figure, print_heading, print_row, size_label

OPS = ["all-reduce", "all-gather", "reduce-scatter", "all-to-all"]
FORMS = {"threads": None, "processes": "shm"}
MPI_OVER_TCP = ["--mca", "pml", "ob1", "--mca", "btl", "self,tcp"]
Sides = dict[str, Callable[[], Times]]


def print_sizes(title: str) -> None:
    print_heading(title, "", [*map(size_label, SIZES), "geometric mean"])


def print_times(name: str, times: Times) -> None:
    print_row(f"{name}, µs", *map(figure, times), "")


def print_ratios(name: str, slower: Times, quicker: Times) -> list[float]:
    ratios = [a / b for a, b in zip(slower, quicker)]
    print_row(name, *(f"{ratio:.2f}×" for ratio in ratios), f"**{statistics.geometric_mean(ratios):.2f}×**")
    return ratios


def both_forms(rig: Rig, op: str, *options: str, ranks: int = 2) -> Sides:
    return {form: partial(rig.tutti, op, *options, ranks=ranks, transport=way) for form, way in FORMS.items()}


def collectives(rig: Rig) -> Curves:
    mpis = {mpi.name(): mpi for mpi in rig.all_mpis()}
    curves: Curves = {}
    print_sizes(f"Speed-up over the fastest of {', '.join(mpis)}")
    for op in OPS:
        times = rig.race(both_forms(rig, op) | {name: partial(rig.mpi, mpi, op) for name, mpi in mpis.items()})
        fastest = least(*(times[name] for name in mpis))
        print_times(f"{op}: MPI", fastest)
        curves[op] = {form: print_ratios(form, fastest, times[form]) for form in FORMS}
    print()
    for form in FORMS:
        ratios = [ratio for op in OPS for ratio in curves[op][form]]
        print(f"- As {form}: **{statistics.geometric_mean(ratios):.2f}×** over all {len(ratios)} points, "
              f"and at least {min(ratios):.2f}×.")
    return curves


def other_all_reduces(rig: Rig) -> None:
    mpi = rig.system_mpi()
    print_sizes(f"Other all-reduces, beside {mpi.name()}")
    times = rig.race(both_forms(rig, "all-reduce", "--in-place") |
                     {way: partial(rig.mpi, mpi, way) for way in ["in-place", "swapping"]})
    times["MPI"] = least(times["in-place"], times["swapping"])
    crowded = rig.race(both_forms(rig, "all-reduce", ranks=8) | {"MPI": partial(rig.mpi, mpi, "all-reduce", ranks=8)})
    for title, each in [("output as next input", times), ("8 ranks", crowded)]:
        print_times(f"{title}: MPI", each["MPI"])
        for form in FORMS:
            print_ratios(form, each["MPI"], each[form])
    sides: Sides = {"tutti": partial(rig.tutti, "all-reduce", transport="tcp"),
                    "MPI": partial(rig.mpi, mpi, "all-reduce", *MPI_OVER_TCP)}
    times = rig.race(sides)
    print_times("TCP on loopback: MPI", times["MPI"])
    print_ratios("processes", times["MPI"], times["tutti"])


def limits(rig: Rig) -> None:
    sides = both_forms(rig, "all-reduce") | {"bf16": partial(rig.tutti, "all-reduce", "--type", "bf16")}
    if (rig.binaries / "bare_loop").exists():
        sides["bare"] = partial(rig.peer, rig.binaries / "bare_loop")
    times = rig.race(sides)
    print_sizes("The all-reduce beside a bare loop, and in bf16")
    if "bare" in times:
        print_times("bare loop", times["bare"])
        for form in FORMS:
            print_ratios(f"time of {form} over that", times[form], times["bare"])
    print_ratios("bytes a second of bf16 over f32's", times["threads"], times["bf16"])


def flat_schedule(rig: Rig) -> None:
    """The ranks are threads, so this needs no MPI."""
    print_sizes("Speed-up from the flat schedule")
    for op in OPS:
        sides: Sides = {state: partial(rig.tutti, op, "--backend-option", f"flat_schedule={state}")
                        for state in ["on", "off"]}
        times = rig.race(sides)
        print_times(f"{op}: without it", times["off"])
        print_ratios("with it", times["off"], times["on"])


def run_loop(rig: Rig, trips: int, scratch: str, tracer: Optional[list[str]] = None) -> float:
    """Gives the time of a trip."""
    data = {"name": "x", "op": "parameter", "shape": "f32[16]"}
    body = [data, {"name": "sum", "op": "all-reduce", "operands": ["x"], "reduce": "sum"}]
    loop = {"name": "loop", "op": "while", "operands": ["x"], "body": "body", "trip_count": trips}
    path = Path(scratch, "loop.json")
    path.write_text(json.dumps({"replicas": 2, "computations": {"body": body}, "instructions": [data, loop]}))
    result = output_of([*(tracer or []), rig.binaries / "tutti", "run", path, "--format", "json"])
    return float(json.loads(result)["time_us"]) / trips


def count_system_calls(rig: Rig, trips: int, scratch: str) -> int:
    log = Path(scratch, "calls")
    run_loop(rig, trips, scratch, ["strace", "-f", "-c", "-U", "calls", "-o", str(log)])
    return int(re.findall(r"(\d+) total", log.read_text())[0])


def steady_state(rig: Rig) -> None:
    trips = 1_000_000
    with tempfile.TemporaryDirectory() as scratch:
        sides: Sides = {"bench": lambda: rig.tutti("all-reduce")[:1], "loop": lambda: [run_loop(rig, trips, scratch)]}
        times = rig.race(sides)
        calls = [min(count_system_calls(rig, count, scratch) for _ in range(rig.launches)) for count in (1, trips)]
    print(f"\n- A loop of 64-byte all-reduces takes {times['loop'][0]:.3f} µs a trip, and `tutti bench` reports "
          f"{times['bench'][0]:.3f} µs for one.")
    print(f"- The whole process makes {calls[0]:,} system calls for one trip, and {calls[1]:,} for {trips:,}.")
